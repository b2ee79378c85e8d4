"""The environments that belong to a directory: inside it, or in a manager's own storage."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from forewarn.base.filesystem import list_directory, read_metadata
from forewarn.base.types import ForewarnError
from forewarn.languages.python.environment.discovery.candidates import Candidate
from forewarn.project.path_classification import is_environment

ENVIRONMENT_NAMES = (".venv", "venv", ".env", "env", ".conda", ".pixi/envs/default")
_ORIGIN = "its location in the project"

Finder = Callable[[Path], Candidate | None]


def find_project_candidates(start: Path, problems: list[str]) -> Iterator[Candidate]:
    """Yield the environments of `start`, then of each directory above it."""
    for directory in (start, *start.parents):
        for find in _select_finders(directory):
            try:
                if candidate := find(directory):
                    yield candidate
            except ForewarnError as error:
                if str(error) not in problems:
                    problems.append(str(error))
        other_names = list_directory(directory) if directory == start else []
        for name in dict.fromkeys((*ENVIRONMENT_NAMES[1:], *other_names)):
            if name != ".venv" and is_environment(directory / name):
                yield Candidate(_ORIGIN, directory / name)


def _select_finders(directory: Path) -> Iterator[Finder]:
    """Yield finders by priority. A manager's module is imported only where it may be in use."""

    def has_any_file(*names: str) -> bool:
        return any(os.path.isfile(os.path.join(directory, name)) for name in names)

    # These name their manager, which may have been told to ignore `.venv`.
    if os.environ.get("UV_PROJECT_ENVIRONMENT") and has_any_file("pyproject.toml"):
        from forewarn.languages.python.environment.discovery import uv

        yield uv.find_environment
    if has_any_file(".pdm-python"):
        from forewarn.languages.python.environment.discovery import pdm

        yield pdm.find_selected_interpreter
    if has_any_file("poetry.lock", "poetry.toml"):
        from forewarn.languages.python.environment.discovery import poetry

        yield poetry.find_environment
    if has_any_file("Pipfile"):
        from forewarn.languages.python.environment.discovery import pipenv

        yield pipenv.find_environment
    yield _find_dot_venv
    if has_any_file("pyproject.toml", "setup.py", "hatch.toml"):
        from forewarn.languages.python.environment.discovery import hatch, pdm, pipenv, poetry

        yield poetry.find_environment
        yield hatch.find_environment
        yield pipenv.find_environment
        yield pdm.find_environment


def _find_dot_venv(directory: Path) -> Candidate | None:
    """`.venv` is an environment, or a file that holds the path of one (PEP 832)."""
    path = directory / ".venv"
    if is_environment(path):
        return Candidate(_ORIGIN, path)
    if target := read_metadata(path).strip():
        return Candidate(f"the path in {path}", Path(os.path.abspath(directory / target)))
    is_dangling_link = os.path.islink(path) and not os.path.exists(path)
    return Candidate(f"the link {path}", Path(os.path.realpath(path))) if is_dangling_link else None
