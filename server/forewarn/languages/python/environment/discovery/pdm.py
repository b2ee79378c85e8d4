"""PDM records its interpreter in `.pdm-python`, and may keep `DIRECTORY-HASH-NAME` elsewhere."""

from __future__ import annotations

import os
from pathlib import Path

from forewarn.base.filesystem import list_directory, read_metadata
from forewarn.languages.python.environment.discovery.candidates import (
    Candidate,
    expand_path,
    hash_path,
    list_environments,
    read_text_setting,
)
from forewarn.project.path_classification import is_environment


def find_selected_interpreter(project: Path) -> Candidate | None:
    path = Path(read_metadata(project / ".pdm-python").strip())
    if not path.is_absolute():
        return None
    packages = project / "__pypackages__"
    uses_packages = os.path.isdir(packages) and not is_environment(path.parent.parent)
    return Candidate("PDM's .pdm-python", path, packages if uses_packages else None)


def find_environment(project: Path) -> Candidate | None:
    """Return an environment that `pdm venv create` made outside `project`."""
    if not list_directory(storage := _find_storage(project)):
        return None
    directory = Path(os.path.realpath(project))
    path_hash = hash_path(directory.as_posix(), "md5")
    prefixes = list_environments(storage, f"{directory.name}-{path_hash}-")
    return Candidate("PDM", prefixes[0]) if prefixes else None


def locate_script_environment(script: Path) -> Path:
    import hashlib

    path = os.fsencode(os.path.realpath(script))
    return _find_storage(script.parent) / hashlib.md5(path, usedforsecurity=False).hexdigest()


def _find_storage(base: Path) -> Path:
    from platformdirs import user_config_path, user_data_path

    config = Path(os.environ.get("PDM_CONFIG_FILE") or user_config_path("pdm") / "config.toml")
    location = read_text_setting(config, "venv", "location")
    return expand_path(location, base) if location else user_data_path("pdm") / "venvs"
