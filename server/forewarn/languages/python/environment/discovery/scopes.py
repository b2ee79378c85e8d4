"""The parts of a project that have an environment of their own: scripts and subdirectories."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from forewarn.base.filesystem import is_within
from forewarn.base.types import AnalysisWarning, Document
from forewarn.project.settings import Settings

_HEAD_SIZE = 64 * 1024
_METADATA_START = "# /// script"
_METADATA_BLOCK = r"(?m)^\ufeff?# /// script[ \t\r]*\n(?:#.*\n)*?# ///[ \t\r]*$"
_DIRECTORY_MARKERS = (".venv", os.path.join("venv", "pyvenv.cfg"), "Pipfile")


def has_inline_metadata(text: str) -> bool:
    """Return whether `text` has the `script` block of PEP 723."""
    return _METADATA_START in text and re.search(_METADATA_BLOCK, text) is not None


def check_script_scope(document: Document, scope: str | None) -> list[AnalysisWarning]:
    """Return a warning if `document` declares its dependencies but `scope` is not its own."""
    is_in_own_environment = scope in (document.path, document.path.removesuffix(".py"))
    if is_in_own_environment or not has_inline_metadata(document.text):
        return []
    detail = (
        "this script declares its own dependencies, but was not checked in an environment of "
        "its own; `uv sync --script FILE` creates one"
    )
    return [AnalysisWarning("environment", detail, document.path)]


class ScopeFinder:
    """Caches what it reads of directories, so make a new one to see changes."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = str(root)
        self._has_python_setting = settings.python is not None
        self._directory_scopes: dict[str, str | None] = {self._root: None}

    def find_scope(self, path: str) -> str | None:
        """Return the script or subdirectory whose environment the source file `path` uses."""
        if not path.endswith((".py", ".ipynb")):
            return None
        return _find_script_scope(path) or self.find_directory_scope(os.path.dirname(path))

    def find_directory_scope(self, directory: str) -> str | None:
        if directory not in self._directory_scopes:
            if self._has_python_setting or not is_within(os.path.dirname(directory), self._root):
                return None
            markers = (os.path.join(directory, name) for name in _DIRECTORY_MARKERS)
            self._directory_scopes[directory] = (
                directory
                if any(map(os.path.exists, markers))
                else self.find_directory_scope(os.path.dirname(directory))
            )
        return self._directory_scopes[directory]


def _read_head(path: str) -> bytes:
    """Read the start of `path` in three system calls, as a cached check does so for every file."""
    # Opening a named pipe would otherwise block.
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
    try:
        return os.read(descriptor, _HEAD_SIZE)
    finally:
        os.close(descriptor)


def _find_script_scope(path: str) -> str | None:
    # The server appends `.py` to the path of an open script that has no suffix.
    for script in (path, path.removesuffix(".py")) if path.endswith(".py") else ():
        with suppress(OSError, ValueError):
            data = _read_head(script)
            if b"# /// script" not in data or not has_inline_metadata(
                data.decode(errors="replace")
            ):
                return None
            from forewarn.languages.python.environment.discovery.scripts import (
                find_script_environment,
            )

            return script if find_script_environment(Path(script)) else None
    return None
