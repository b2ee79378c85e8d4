"""Poetry keeps `NAME-HASH-pyX.Y` in its cache, where HASH identifies the project's directory."""

from __future__ import annotations

import os
import re
from pathlib import Path

from forewarn.base.filesystem import list_directory
from forewarn.base.package_names import normalize_package_name
from forewarn.languages.python.environment.discovery.candidates import (
    Candidate,
    hash_path,
    read_setting,
    read_text_setting,
    sort_newest_first,
)
from forewarn.languages.python.environment.layout import find_on_path, read_layout
from forewarn.project.path_classification import is_environment


def find_environment(project: Path) -> Candidate | None:
    """Return the environment outside `project` that `poetry run` would use."""
    in_project = str(_read_config(project, "virtualenvs", "in-project")).lower()
    if is_environment(project / ".venv") and in_project not in ("false", "0"):
        return None
    if str(_read_config(project, "virtualenvs", "create")).lower() in ("false", "0"):
        return None
    storage = _find_storage(project)
    if not (names := list_directory(storage)):
        return None
    path_hash = hash_path(os.path.normcase(os.path.realpath(project)))
    if not (names := [name for name in names if f"-{path_hash}-py" in name]):
        return None
    base_name = f"{_read_project_name(project)}-{path_hash}"
    prefixes = [storage / name for name in names if name.startswith(f"{base_name}-py")]
    prefixes = sort_newest_first(filter(is_environment, prefixes))
    if len(prefixes) > 1:
        # `poetry env use` records its choice. Without one, Poetry follows the Python on PATH.
        version = read_text_setting(storage / "envs.toml", base_name, "minor")
        preferred = storage / f"{base_name}-py{version or _find_version_on_path(project)}"
        prefixes = [preferred] if preferred in prefixes else prefixes
    return Candidate("Poetry", prefixes[0]) if prefixes else None


def _read_project_name(project: Path) -> str:
    manifest = project / "pyproject.toml"
    name = read_text_setting(manifest, "project", "name")
    name = name or read_text_setting(manifest, "tool", "poetry", "name") or "non-package-mode"
    return re.sub(r'[ $`!*@"\\\r\n\t]', "_", normalize_package_name(name))[:42]


def _find_version_on_path(project: Path) -> str | None:
    layouts = (read_layout(path, project) for path in find_on_path("python", "python3"))
    return next(("{}.{}".format(*layout.version) for layout in layouts if layout), None)


def _find_storage(project: Path) -> Path:
    from platformdirs import user_cache_dir, user_data_dir

    cache = _read_config(project, "cache-dir") or user_cache_dir("pypoetry", appauthor=False)
    data = _read_config(project, "data-dir") or os.environ.get("POETRY_HOME")
    data = data or user_data_dir("pypoetry", appauthor=False, roaming=True)
    template = str(_read_config(project, "virtualenvs", "path") or "{cache-dir}/virtualenvs")
    path = template.replace("{cache-dir}", str(cache)).replace("{data-dir}", str(data))
    return Path(os.path.abspath(project / os.path.expanduser(path)))


def _read_config(project: Path, *keys: str) -> object:
    """Return the setting `keys` from its variable, `poetry.toml` or the user's configuration."""
    variable = "_".join(("POETRY", *keys)).upper().replace("-", "_")
    if (value := os.environ.get(variable)) is not None:
        return value
    if (value := read_setting(project / "poetry.toml", *keys)) is not None:
        return value
    from platformdirs import user_config_dir

    directory = os.environ.get("POETRY_CONFIG_DIR")
    directory = directory or user_config_dir("pypoetry", appauthor=False, roaming=True)
    return read_setting(Path(directory, "config.toml"), *keys)
