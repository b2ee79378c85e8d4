"""Access to the TOML tables of Cargo's files, which may be half-typed."""

from __future__ import annotations

import os
from pathlib import Path

from forewarn.base.filesystem import path_exists
from forewarn.base.toml_files import TomlTable, read_toml
from forewarn.base.types import AnalysisWarning, ForewarnError


class UnreadableFileError(ForewarnError):
    def __init__(self, path: Path, cause: ForewarnError) -> None:
        super().__init__(str(cause))
        detail = f"Rust analysis is incomplete, as a Cargo file cannot be read: {cause}."
        self.warning = AnalysisWarning("unreadable-manifest", detail, str(path))


def read_cargo_file(path: Path, *, is_optional: bool = True) -> TomlTable:
    """Parse the file at `path`. If `is_optional`, one that does not exist is empty."""
    try:
        is_absent = not path_exists(path) and not os.path.islink(path)
        return {} if is_optional and is_absent else read_toml(path)
    except ForewarnError as error:
        raise UnreadableFileError(path, error) from None


def get_table(table: TomlTable, *keys: str) -> TomlTable:
    """Return the table nested under `keys`; empty if it is missing or of another type."""
    for key in keys:
        inner = table.get(key)
        table = inner if isinstance(inner, dict) else {}
    return table


def get_tables(table: TomlTable, key: str) -> list[TomlTable]:
    value = table.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def get_strings(table: TomlTable, key: str) -> list[str]:
    value = table.get(key)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def join_path(directory: Path, relative: object) -> Path:
    return Path(os.path.normpath(directory / str(relative)))
