"""hatch keeps `NAME/HASH/ENVIRONMENT` in its data directory; HASH identifies the project."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from forewarn.base.filesystem import list_directory, read_metadata
from forewarn.base.package_names import normalize_package_name
from forewarn.languages.python.environment.discovery.candidates import (
    Candidate,
    expand_path,
    hash_path,
    list_environments,
    read_text_setting,
)
from forewarn.project.path_classification import is_environment


def find_environment(project: Path) -> Candidate | None:
    """Return the environment that `hatch run` would use, or else one that `hatch test` made."""
    prefix = next(filter(is_environment, _list_prefixes(Path(os.path.realpath(project)))), None)
    return Candidate("hatch", prefix) if prefix else None


def locate_script_environment(script: Path) -> Path:
    path_hash = _hash_project(Path(os.path.realpath(script)))
    return _find_data_directory(script.parent) / "env" / "virtual" / ".scripts" / path_hash


def _list_prefixes(project: Path) -> Iterator[Path]:
    selected = os.environ.get("HATCH_ENV") or "default"
    if path := os.environ.get("HATCH_ENV_TYPE_VIRTUAL_PATH") or _read_path(project, selected):
        yield Path(os.path.abspath(project / path))
        return
    configured = read_text_setting(_find_config_file(), "dirs", "env", "virtual")
    default = _find_data_directory(project) / "env" / "virtual"
    storage = expand_path(configured, project) if configured else default
    if not list_directory(storage):
        return
    name = read_text_setting(project / "pyproject.toml", "project", "name") or project.name
    name = normalize_package_name(name)
    is_shared = storage == Path(os.path.expanduser("~/.virtualenvs"))
    if not is_shared and project not in storage.parents:
        storage = storage / name / _hash_project(project)
    yield storage / (name if selected == "default" else selected)
    if not is_shared:
        # A matrix has one environment for each Python version, and none under its own name.
        for name_prefix in ("py3" if selected == "default" else f"{selected}.", "hatch-test"):
            yield from list_environments(storage, name_prefix)


def _read_path(project: Path, environment: str) -> str | None:
    manifest, keys = project / "pyproject.toml", ("envs", environment, "path")
    if path := read_text_setting(project / "hatch.toml", *keys):
        return path
    has_table = "hatch" in (text := read_metadata(manifest)) and "envs" in text
    return read_text_setting(manifest, "tool", "hatch", *keys) if has_table else None


def _hash_project(path: Path) -> str:
    return hash_path(str(path).casefold() if sys.platform in ("win32", "darwin") else str(path))


def _find_data_directory(base: Path) -> Path:
    from platformdirs import user_data_dir

    path = os.environ.get("HATCH_DATA_DIR") or read_text_setting(
        _find_config_file(), "dirs", "data"
    )
    return expand_path(path or user_data_dir("hatch", appauthor=False), base)


def _find_config_file() -> Path:
    from platformdirs import user_config_path

    path = os.environ.get("HATCH_CONFIG")
    return Path(path) if path else user_config_path("hatch", appauthor=False) / "config.toml"
