"""Loads a project's settings from `forewarn.toml` or `pyproject.toml`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from forewarn.base.filesystem import iter_enclosing_directories, read_metadata
from forewarn.base.toml_files import read_toml
from forewarn.base.types import ForewarnError

_KEYS = ("python", "records", "risky", "exclude", "hints")


@dataclass(frozen=True, slots=True)
class Settings:
    # An interpreter or a virtual environment.
    python: str | None = None
    # Additional record files and directories.
    records: tuple[str, ...] = ()
    # Ids, tags and packages whose records count as risky.
    risky: tuple[str, ...] = ()
    # Patterns in .gitignore syntax, for files that `check` skips.
    exclude: tuple[str, ...] = ()
    # Whether `possible` findings are shown.
    hints: bool = True
    # The settings file. `exclude` is relative to its directory.
    file: str | None = None
    # The script or subdirectory whose own Python environment is used. No file sets it.
    scope: str | None = None
    # The base of relative `PYTHONPATH` entries, if not this process's directory. No file sets it.
    working_directory: str | None = None


def load_settings(root: Path, overrides: Mapping[str, object]) -> Settings:
    """Load the settings file nearest to `root` and apply `overrides`, whose lists are appended."""
    settings = Settings()
    for directory in iter_enclosing_directories(root):
        if found := _read_settings_table(directory):
            path, table = found
            settings = _apply_table(Settings(file=str(path)), table, directory, str(path))
            break
    # Editors send an unset option as null or as an empty string.
    options = {key: value for key, value in overrides.items() if value not in (None, "")}
    return _apply_table(settings, options, root, "options")


def _read_settings_table(directory: Path) -> tuple[Path, Mapping[str, object]] | None:
    if os.path.exists(path := directory / "forewarn.toml"):
        document = read_toml(path)
        return path, _get_tool_table(path, document) or document
    # A pyproject.toml that does not concern forewarn need not be parsed, nor be valid.
    if "forewarn" in read_metadata(path := directory / "pyproject.toml"):
        table = _get_tool_table(path, read_toml(path))
        return None if table is None else (path, table)
    return None


def _get_tool_table(path: Path, document: Mapping[str, object]) -> Mapping[str, object] | None:
    tools = document.get("tool")
    table = tools.get("forewarn") if isinstance(tools, dict) else None
    if table is None or isinstance(table, dict):
        return table
    raise ForewarnError(f"{path}: tool.forewarn must be a table")


def _apply_table(
    settings: Settings, table: Mapping[str, object], base: Path, origin: str
) -> Settings:
    for key in table:
        if key not in _KEYS:
            raise ForewarnError(f"{origin}: unknown setting {key!r}; there are {', '.join(_KEYS)}")

    def create_type_error(key: str, expected: str) -> ForewarnError:
        return ForewarnError(f"{origin}: {key} must be {expected}, not {table[key]!r}")

    def get_strings(key: str) -> tuple[str, ...]:
        value = table.get(key, ())
        if isinstance(value, list | tuple) and all(_is_valid_string(item) for item in value):
            return tuple(value)
        raise create_type_error(key, "a list of strings")

    def resolve_path(path: str) -> str:
        return os.path.abspath(base / os.path.expanduser(path))

    if "python" in table:
        if not isinstance(python := table["python"], str) or not _is_valid_string(python):
            raise create_type_error("python", "a path")
        # A bare name that is no file here is a command, such as python3.12.
        is_command = os.path.basename(python) == python and not os.path.lexists(base / python)
        settings = replace(settings, python=python if is_command else resolve_path(python))
    if not isinstance(hints := table.get("hints", settings.hints), bool):
        raise create_type_error("hints", "true or false")
    return replace(
        settings,
        hints=hints,
        records=(*settings.records, *map(resolve_path, get_strings("records"))),
        risky=settings.risky + get_strings("risky"),
        exclude=settings.exclude + get_strings("exclude"),
    )


def _is_valid_string(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value
