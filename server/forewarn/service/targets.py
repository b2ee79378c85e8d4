"""Expands the paths on the command line to files, each with the project that it belongs to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from forewarn.base.types import ForewarnError
from forewarn.languages.registry import LANGUAGES, find_language
from forewarn.project.file_discovery import (
    ErrorHandler,
    IgnorePatterns,
    compile_exclude_patterns,
    find_source_files,
)
from forewarn.project.roots import find_marked_root, find_root
from forewarn.project.settings import Settings
from forewarn.service.project_config import ProjectConfig, ScopeResolver

SUFFIXES = tuple(suffix for language in LANGUAGES.values() for suffix in language.suffixes)


class CheckTarget(NamedTuple):
    project: ProjectConfig
    path: str


def find_targets(
    paths: Sequence[str],
    load_settings: Callable[[Path], Settings],
    *,
    force_exclude: bool,
    use_scopes: bool = True,
    on_error: ErrorHandler | None = None,
) -> list[CheckTarget]:
    """Return the files under `paths`, each with its nearest project, sorted by path.

    With `use_scopes`, a script or subdirectory that has its own environment is checked in that.
    `on_error` receives each directory that cannot be listed.
    """

    @cache
    def find_nearest_root(directory: str) -> Path | None:
        return find_marked_root(Path(directory))

    @cache
    def load_project(root: Path) -> tuple[ProjectConfig, IgnorePatterns]:
        settings = load_settings(root)
        return ProjectConfig(root, settings), compile_exclude_patterns(settings, root)

    def iterate_targets(start: Path) -> Iterator[CheckTarget]:
        outer_project, _ = load_project(find_root(start))
        for path in find_source_files(start, SUFFIXES, outer_project.settings, on_error):
            project, exclude_patterns = load_project(
                find_nearest_root(os.path.dirname(path)) or outer_project.root
            )
            if (
                project.settings.file == outer_project.settings.file
                or not exclude_patterns.match_path(path)
            ):
                yield CheckTarget(project, path)

    targets: dict[str, CheckTarget] = {}
    for path_argument in paths:
        path = os.path.abspath(path_argument)
        if os.path.isdir(path):
            targets.update((target.path, target) for target in iterate_targets(Path(path)))
        elif not os.path.lexists(path):
            raise ForewarnError(f"{path_argument}: no such file or directory")
        elif not find_language(path):
            raise ForewarnError(
                f"{path_argument}: forewarn checks {', '.join(SUFFIXES)} files only"
            )
        else:
            project, exclude_patterns = load_project(find_root(Path(path)))
            if not (force_exclude and exclude_patterns.match_path(path)):
                targets[path] = CheckTarget(project, path)
    ordered = [targets[path] for path in sorted(targets)]
    return list(_apply_scopes(ordered)) if use_scopes else ordered


def _apply_scopes(targets: Sequence[CheckTarget]) -> Iterator[CheckTarget]:
    resolvers: dict[Path, ScopeResolver] = {}
    for target in targets:
        project, path = target
        if project.root not in resolvers:
            resolvers[project.root] = ScopeResolver(project.root, project.settings)
        if scope := resolvers[project.root].find_file_scope(path):
            yield CheckTarget(
                ProjectConfig(project.root, replace(project.settings, scope=scope)), path
            )
        else:
            yield target
