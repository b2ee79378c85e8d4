"""Resolves a path and a front end's options to a project: its root, settings and scope."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from forewarn.base.types import ForewarnError
from forewarn.languages.registry import LANGUAGES
from forewarn.project.roots import find_root
from forewarn.project.settings import Settings, load_settings


class ProjectOptions(NamedTuple):
    """Overrides of the settings file. Paths are relative to the working directory."""

    python: str | None = None
    records: Sequence[str] = ()


class ProjectConfig(NamedTuple):
    root: Path
    settings: Settings


class ScopeResolver:
    """Finds the script or subdirectory that has its own environment, in any language.

    It caches what it reads, so create a new one to see changes.
    """

    def __init__(self, root: Path, settings: Settings) -> None:
        finders = (language.create_scope_finder(root, settings) for language in LANGUAGES.values())
        self._finders = [finder for finder in finders if finder]

    def find_file_scope(self, path: str) -> str | None:
        return next(filter(None, (finder.find_scope(path) for finder in self._finders)), None)

    def find_directory_scope(self, directory: str) -> str | None:
        scopes = (finder.find_directory_scope(directory) for finder in self._finders)
        return next(filter(None, scopes), None)


def load_project_settings(options: ProjectOptions, root: Path) -> Settings:
    """Return the settings of the project at `root`, with `options` applied."""
    python = options.python
    if python and (os.path.dirname(python) or os.path.lexists(python)):
        python = os.path.abspath(os.path.expanduser(python))
    for path in options.records:
        if not os.path.exists(path):
            raise ForewarnError(f"--records {path}: no such file or directory")
    records = [*map(os.path.abspath, options.records)]
    return load_settings(root, {"python": python, "records": records})


def find_project(options: ProjectOptions, start: Path | None = None) -> ProjectConfig:
    """Return the project that contains `start`, by default the working directory."""
    path = os.path.abspath(start or Path.cwd())
    root = find_root(Path(path))
    settings = load_project_settings(options, root)
    if not options.python:
        scopes = ScopeResolver(root, settings)
        find_scope = scopes.find_directory_scope if os.path.isdir(path) else scopes.find_file_scope
        settings = replace(settings, scope=find_scope(path))
    return ProjectConfig(root, settings)
