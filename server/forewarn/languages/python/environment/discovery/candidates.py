"""What the modules for each environment manager share."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from forewarn.base.filesystem import get_file_status, list_directory, read_metadata
from forewarn.project.path_classification import is_environment


class Candidate(NamedTuple):
    # Completes the phrase "chosen by".
    origin: str
    # An environment's prefix, or an interpreter.
    path: Path
    # A `__pypackages__` directory that adds to the interpreter's own packages.
    packages_directory: Path | None = None


def read_setting(path: Path, *keys: str) -> Any:
    """Return the value at `keys` in the TOML file `path`, or None if the file or key is absent."""
    # Most files do not mention the key, and need be neither parsed nor valid.
    if keys[-1] not in read_metadata(path):
        return None
    from forewarn.base.toml_files import read_toml

    value: Any = read_toml(path)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def read_text_setting(path: Path, *keys: str) -> str | None:
    """Like `read_setting`, for a value that must be a non-empty string."""
    value = read_setting(path, *keys)
    return value if isinstance(value, str) and value and "\0" not in value else None


def expand_path(path: str, base: Path) -> Path:
    """Expand `~` and variables in `path`, and resolve it against `base`."""
    return Path(os.path.abspath(base / os.path.expanduser(os.path.expandvars(path))))


def hash_path(path: str, algorithm: str = "sha256") -> str:
    """Return the 8 characters by which Poetry, pipenv, hatch and PDM identify a project."""
    import base64
    import hashlib

    digest = hashlib.new(algorithm, os.fsencode(path), usedforsecurity=False).digest()
    return base64.urlsafe_b64encode(digest).decode()[:8]


def list_environments(directory: Path, name_prefix: str) -> list[Path]:
    """Return the environments in `directory` whose names start with `name_prefix`, newest first."""
    paths = (directory / name for name in list_directory(directory) if name.startswith(name_prefix))
    return sort_newest_first(filter(is_environment, paths))


def sort_newest_first(prefixes: Iterable[Path]) -> list[Path]:
    def get_creation_time(prefix: Path) -> float:
        status = get_file_status(prefix / "pyvenv.cfg")
        return status.st_mtime if status else 0

    return sorted(prefixes, key=get_creation_time, reverse=True)
