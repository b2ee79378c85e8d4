"""pipenv keeps `DIRECTORY-HASH` in `WORKON_HOME`, where HASH identifies the manifest's path."""

from __future__ import annotations

import os
import re
from pathlib import Path

from forewarn.base.filesystem import list_directory, read_metadata
from forewarn.languages.python.environment.discovery.candidates import (
    Candidate,
    expand_path,
    hash_path,
    list_environments,
    read_setting,
)
from forewarn.project.path_classification import is_environment


def find_environment(project: Path) -> Candidate | None:
    """Return the environment outside `project` that `pipenv run` would use."""
    storage, dot_venv = _find_storage(project), project / ".venv"
    if not list_directory(storage):
        return None
    has_pipfile = os.path.isfile(project / "Pipfile")
    if redirect := read_metadata(dot_venv).strip():
        # A bare name that is no environment in the project is one in the storage.
        is_stored = os.path.basename(redirect) == redirect and is_environment(storage / redirect)
        is_local = is_environment(project / redirect)
        return Candidate("pipenv", storage / redirect) if is_stored and not is_local else None
    if is_environment(dot_venv) and _is_in_project(project):
        return None
    if has_pipfile and (name := os.environ.get("PIPENV_CUSTOM_VENV_NAME")):
        return Candidate("pipenv", storage / name) if is_environment(storage / name) else None
    directory = Path(os.path.realpath(project))
    name = re.sub(r'[ &$`!*@"()\[\]\\\r\n\t]', "_", directory.name)[:42]
    name += "-" + hash_path(str(directory / ("Pipfile" if has_pipfile else "pyproject.toml")))
    python = os.environ.get("PIPENV_PYTHON")
    preferred = storage / (f"{name}-{os.path.basename(python)}" if python else name)
    prefixes = [preferred] if is_environment(preferred) else list_environments(storage, name)
    return Candidate("pipenv", prefixes[0]) if prefixes else None


def _is_in_project(project: Path) -> bool:
    if value := os.environ.get("PIPENV_VENV_IN_PROJECT"):
        return value.lower() in ("1", "true", "yes", "on")
    return bool(read_setting(project / "Pipfile", "pipenv", "venv_in_project"))


def _find_storage(project: Path) -> Path:
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    default = "~/.virtualenvs" if os.name == "nt" else f"{data}/virtualenvs"
    return expand_path(os.environ.get("WORKON_HOME") or default, project)
