"""Identifies the user's frames in a trace, and resolves their paths in the workspace."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from forewarn.base.filesystem import MB, is_within, read_bytes
from forewarn.base.trace import CellFrame, parse_execution_count
from forewarn.base.types import ForewarnError, Frame
from forewarn.explain.redacted_source import matches_redacted, restore_source
from forewarn.languages.registry import find_language, get_file_failure_rules
from forewarn.project.path_classification import (
    DEPENDENCY_AND_BUILD_DIRECTORIES,
    ENVIRONMENT_MARKERS,
    is_library_path,
)

if TYPE_CHECKING:
    from forewarn.languages.protocols import Environment

# The limit on workspace files searched to resolve a partial path.
MAX_SEARCHED_FILES = 200_000
_MAX_SOURCE_BYTES = 20 * MB

_ROOTED = re.compile(r"[/~]|[A-Za-z]:/")


class FrameResolver:
    """Resolves frames to workspace files. It caches file contents, so use one for each log."""

    def __init__(
        self, root: Path, cwd: str | None, environments: Mapping[str, Environment]
    ) -> None:
        self._root = os.path.abspath(root)
        self._real_root = os.path.realpath(root)
        self._cwd = cwd or self._root
        self._environments = environments
        self._get_lines = cache(_read_stripped_lines)
        self._resolve_cached = cache(self._resolve_path)

    def find_user_frame(self, frames: Sequence[Frame]) -> tuple[Frame | None, bool]:
        """Return the user's innermost frame, and whether it is the last of `frames`."""
        for depth, frame in enumerate(reversed(frames)):
            if isinstance(frame, CellFrame) or parse_execution_count(frame) is not None:
                return frame, depth == 0
            if path := self._resolve_cached(frame.path, frame.line, frame.source):
                lines = self._get_lines(path)
                if (
                    frame.source is None
                    and get_file_failure_rules(path).omits_source_lines
                    and 0 < frame.line <= len(lines)
                ):
                    frame = replace(frame, source=lines[frame.line - 1])
                return restore_source(replace(frame, path=path), lines), depth == 0
        return None, False

    def make_absolute(self, frame: Frame) -> Frame:
        """Return `frame` with its relative path made absolute, if that file exists."""
        path = os.path.normpath(os.path.join(self._cwd, frame.path))
        return (
            replace(frame, path=path) if path != frame.path and self._is_local_file(path) else frame
        )

    def _resolve_path(self, printed_path: str, line: int, source: str | None) -> str | None:
        path = _to_posix_path(printed_path)
        local = os.path.normpath(os.path.join(self._cwd, os.path.expanduser(path)))
        exists = self._is_local_file(local)
        if exists and (workspace_path := self._to_workspace_path(local)):
            is_rooted = bool(_ROOTED.match(path))
            if not self._is_user_file(workspace_path):
                return None
            # A relative path may be relative to another directory.
            if is_rooted or self._has_source(workspace_path, line, source):
                return workspace_path
        if is_library_path(path) or (exists and self._is_installed(local)):
            return None
        resolved = self._find_by_suffix(path, line, source)
        if resolved and exists and not self._to_workspace_path(local):
            # Another project on this machine, unless it is a copy of this one.
            return resolved if self._get_lines(resolved) == self._get_lines(local) else None
        return resolved or (self._to_workspace_path(local) if exists else None)

    def _is_local_file(self, path: str) -> bool:
        # Windows would contact whichever host a log names.
        is_remote = path.startswith("\\\\") and not is_within(path, self._root)
        return not is_remote and os.path.isfile(path)

    def _to_workspace_path(self, path: str) -> str | None:
        """Return `path` spelt under the workspace root, following symlinks; None if outside."""
        if is_within(path, self._root):
            return path
        real = os.path.realpath(path)
        if is_within(real, self._real_root):
            return os.path.join(self._root, os.path.relpath(real, self._real_root))
        return None

    def _is_user_file(self, path: str) -> bool:
        relative = os.path.relpath(path, self._root).replace(os.sep, "/")
        return not is_library_path(relative) and not self._is_installed(path)

    def _is_installed(self, path: str) -> bool:
        language = find_language(path)
        environment = self._environments.get(language.name) if language else None
        return environment is not None and environment.find_package(path) is not None

    def _find_by_suffix(self, path: str, line: int, source: str | None) -> str | None:
        """Return the workspace file that shares the longest suffix with `path`, if it is unique."""
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        is_rooted = bool(_ROOTED.match(path)) or path.startswith("../")
        ranked: dict[tuple[int, bool, bool], list[str]] = defaultdict(list)
        for candidate in self._files_by_name.get(parts[-1], ()) if parts else ():
            candidate_parts = os.path.relpath(candidate, self._root).split(os.sep)
            shared_count = _count_common_suffix(parts, candidate_parts)
            is_full_match = shared_count == len(candidate_parts)
            # Go names a module's files after the module, such as `example.com/shop/main.go`.
            has_context = shared_count > 1 or "." in parts[0]
            if source is not None:
                is_match = self._has_source(candidate, line, source) or (
                    is_full_match and shared_count > 1
                )
            elif not self._has_line(candidate, line):
                is_match = False
            elif is_rooted:
                is_match = is_full_match or shared_count > 1 or len(parts) <= 2
            else:
                is_match = shared_count == len(parts) or (is_full_match and has_context)
            if is_match and self._is_user_file(candidate):
                is_same_line = source is not None and self._has_source_at(candidate, line, source)
                ranked[shared_count, is_same_line, is_full_match].append(candidate)
        best = ranked[max(ranked)] if ranked else []
        return best[0] if len(best) == 1 else None

    def _has_line(self, path: str, line: int) -> bool:
        return 0 < line <= len(self._get_lines(path))

    def _has_source_at(self, path: str, line: int, source: str) -> bool:
        return self._has_line(path, line) and _is_same_source(
            self._get_lines(path)[line - 1], source
        )

    def _has_source(self, path: str, line: int, source: str | None) -> bool:
        """Return whether `path` contains `source`, at `line` or wherever edits have moved it."""
        if source is None:
            return self._has_line(path, line)
        return self._has_source_at(path, line, source) or any(
            _is_same_source(text, source) for text in self._get_lines(path)
        )

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = defaultdict(list)
        count = 0
        for directory, subdirectories, names in os.walk(self._root):
            is_environment = directory != self._root and not ENVIRONMENT_MARKERS.isdisjoint(
                (*names, *subdirectories)
            )
            subdirectories[:] = sorted(
                name
                for name in subdirectories
                if not (
                    is_environment
                    or name.startswith(".")
                    or name in DEPENDENCY_AND_BUILD_DIRECTORIES
                )
            )
            for name in names:
                files[name].append(os.path.join(directory, name))
            if (count := count + len(names)) > MAX_SEARCHED_FILES:
                break
        return files


def _count_common_suffix(one: list[str], other: list[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _to_posix_path(path: str) -> str:
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(path.removeprefix("file://")))
    return path.replace("\\", "/").replace("\0", "")


def _read_stripped_lines(path: str) -> list[str]:
    try:
        data = read_bytes(path, _MAX_SOURCE_BYTES)
    except ForewarnError:
        return []
    return [line.decode("utf-8-sig", "replace").strip() for line in data.splitlines()]


def _is_same_source(text: str, printed: str) -> bool:
    """Return whether `printed` is `text`, allowing for truncation, redaction and re-encoding."""
    if text == printed or (len(printed) >= 20 and text.startswith(printed)):
        return True
    if matches_redacted(text, printed):
        return True
    return not printed.isascii() and _strip_non_ascii(text) == _strip_non_ascii(printed)


def _strip_non_ascii(text: str) -> bytes:
    return text.encode("ascii", "ignore")
