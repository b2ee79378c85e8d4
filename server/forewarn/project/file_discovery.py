"""Finds the user's source files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from forewarn.base.filesystem import is_within, iter_enclosing_directories, read_metadata
from forewarn.base.read_set import (
    Answer,
    Query,
    compute_stable_fingerprint,
    read_status,
    record_answer,
)
from forewarn.project.path_classification import TOOL_DIRECTORIES, TOOL_MARKERS
from forewarn.project.settings import Settings

ErrorHandler = Callable[[str, OSError], None]

# Name suffixes of files that may set a program's environment variables and search path.
LAUNCH_FILE_SUFFIXES = (
    *(".sh", ".bash", ".sbatch", ".slurm", "akefile", "ustfile", "Dockerfile", ".env", ".envrc"),
    *(".toml", "pytest.ini", "tox.ini", "setup.cfg", ".yml", ".yaml"),
)


class IgnorePatterns:
    """Patterns in .gitignore syntax, relative to `directory`."""

    def __init__(self, directory: str | Path, lines: Iterable[str]) -> None:
        self._directory = os.path.join(directory, "")
        self._spec = None
        if lines := [line for line in lines if line.strip()]:
            from pathspec import GitIgnoreSpec

            try:
                self._spec = GitIgnoreSpec.from_lines(lines)
            except (ValueError, re.error):
                # As in git, a malformed pattern matches nothing and does not affect the others.
                self._spec = GitIgnoreSpec.from_lines(filter(_is_well_formed, lines))

    def match_path(self, path: str, *, is_directory: bool = False) -> bool | None:
        """Return True if `path` is ignored, False if it is re-included, None if nothing matches."""
        if self._spec is None or not is_within(path, self._directory):
            return None
        relative = path[len(self._directory) :] + ("/" if is_directory else "")
        return self._spec.check_file(relative).include


def compile_exclude_patterns(settings: Settings, root: str | Path) -> IgnorePatterns:
    return IgnorePatterns(
        os.path.dirname(settings.file) if settings.file else root, settings.exclude
    )


def find_source_files(
    directory: Path,
    suffixes: tuple[str, ...],
    settings: Settings,
    on_error: ErrorHandler | None = None,
) -> Iterator[str]:
    """Yield the files under `directory` that neither git nor `settings` excludes.

    Symbolic links to directories are not followed. `on_error` receives each directory that cannot
    be listed, with the reason.
    """
    start = str(directory)

    def filter_applicable(rules: Iterable[IgnorePatterns]) -> list[IgnorePatterns]:
        # An explicitly requested directory is searched even if a pattern excludes it entirely.
        return [patterns for patterns in rules if not patterns.match_path(start, is_directory=True)]

    excluded = filter_applicable([compile_exclude_patterns(settings, directory)])
    pending = [(start, filter_applicable(_read_enclosing_ignore_files(directory)))]
    while pending:
        current, ignored = pending.pop()
        entries = list_user_entries(current, is_start=current == start, on_error=on_error)
        if any(entry.name == ".gitignore" for entry in entries):
            ignored = [_read_patterns(current, os.path.join(current, ".gitignore")), *ignored]
        rules = [*excluded, *ignored]
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not _is_ignored(rules, entry.path, is_directory=True):
                    pending.append((entry.path, ignored))
            elif _is_source(entry, suffixes) and not _is_ignored(rules, entry.path):
                yield entry.path


def find_importable_files(
    root: Path, suffixes: tuple[str, ...], max_entries: int
) -> list[str] | None:
    """Return all sources under `root`, even ignored ones; None beyond `max_entries` entries."""
    found: list[str] = []
    pending, seen = [str(root)], {os.path.realpath(root)}
    while pending:
        current = pending.pop()
        entries = list_user_entries(current, is_start=current == str(root))
        if (max_entries := max_entries - len(entries)) < 0:
            return None
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            elif _is_source(entry, suffixes):
                found.append(entry.path)
            elif entry.is_symlink():
                real_path = os.path.realpath(entry)
                if not any(
                    is_within(real_path, path) or is_within(path, real_path) for path in seen
                ):
                    seen.add(real_path)
                    pending.append(entry.path)
    return found


def _is_well_formed(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


def _is_source(entry: os.DirEntry[str], suffixes: tuple[str, ...]) -> bool:
    # `._x.py` is macOS's metadata and `.#x.py` is Emacs's lock.
    return entry.name.endswith(suffixes) and not entry.name.startswith(("._", ".#"))


def list_user_entries(
    directory: str,
    *,
    is_start: bool,
    on_error: ErrorHandler | None = None,
    max_entries: int | None = None,
) -> list[os.DirEntry[str]]:
    """Return the sorted entries of `directory`, without tool output; none for an environment."""
    # Taken first, so that an entry created during the scan changes it.
    fingerprint = compute_stable_fingerprint(read_status(directory))
    record_answer(Query("listing", directory), Answer(fingerprint, None))
    try:
        with os.scandir(directory) as scan:
            entries = {entry.name: entry for entry in islice(scan, max_entries)}
    except OSError as error:
        if on_error:
            on_error(directory, error)
        return []
    if not is_start and not TOOL_MARKERS.isdisjoint(entries):
        return []
    if "Cargo.toml" in entries:
        entries.pop("target", None)
    return [entries[name] for name in sorted(entries) if name not in TOOL_DIRECTORIES]


def _read_enclosing_ignore_files(directory: Path) -> list[IgnorePatterns]:
    directories = list(iter_enclosing_directories(directory))
    if not os.path.exists((top := directories[-1]) / ".git"):
        return []
    nearest_first = [_read_patterns(parent, parent / ".gitignore") for parent in directories[1:]]
    return [*nearest_first, _read_patterns(top, top / ".git" / "info" / "exclude")]


def _read_patterns(directory: str | Path, file: str | Path) -> IgnorePatterns:
    return IgnorePatterns(directory, read_metadata(file).splitlines())


def _is_ignored(rules: Sequence[IgnorePatterns], path: str, *, is_directory: bool = False) -> bool:
    results = (patterns.match_path(path, is_directory=is_directory) for patterns in rules)
    return next((result for result in results if result is not None), False)
