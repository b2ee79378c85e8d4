"""Finds the root directory of the project that contains a path."""

from __future__ import annotations

import os
from pathlib import Path

from forewarn.base.filesystem import iter_enclosing_directories, read_metadata

_ROOT_MARKERS = ("forewarn.toml", "pyproject.toml", "setup.py", "Cargo.toml", ".forewarn", ".git")


def find_root(start: Path) -> Path:
    """Return the root of the project that contains `start`, or else its import root."""
    directory = Path(os.path.abspath(start))
    if not os.path.isdir(directory):
        directory = directory.parent
    if root := find_marked_root(directory):
        return root
    while os.path.isfile(directory / "__init__.py") and directory != directory.parent:
        directory = directory.parent
    return directory


def find_marked_root(directory: Path) -> Path | None:
    """Return the nearest ancestor of `directory`, or itself, that contains a root marker.

    For a crate, return the root of its Cargo workspace.
    """
    for candidate in (directory, *directory.parents):
        markers = [name for name in _ROOT_MARKERS if os.path.exists(os.path.join(candidate, name))]
        if markers == ["Cargo.toml"]:
            ancestors = iter_enclosing_directories(candidate)
            workspaces = (
                path for path in ancestors if "[workspace" in read_metadata(path / "Cargo.toml")
            )
            return next(workspaces, candidate)
        if markers:
            return candidate
    return None
