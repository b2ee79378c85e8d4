"""The `.cargo/config.toml` files that apply when Cargo runs in a directory."""

from __future__ import annotations

import os
import re
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

from forewarn.base.filesystem import is_file
from forewarn.base.toml_files import TomlTable
from forewarn.base.types import AnalysisWarning
from forewarn.languages.rust.environment.cargo.tables import (
    UnreadableFileError,
    get_strings,
    join_path,
    read_cargo_file,
)
from forewarn.languages.rust.environment.discovery import list_config_directories

_MAX_FILES = 100
_BUILD_VARIABLE = re.compile(r"(CARGO_(ENCODED|BUILD|TARGET_\w+)_)?RUSTFLAGS|CARGO_BUILD_TARGET")


def get_build_variables() -> dict[str, str]:
    """Return the environment variables that select a target or pass flags to rustc."""
    return {
        name: os.environ[name] for name in sorted(filter(_BUILD_VARIABLE.fullmatch, os.environ))
    }


class CargoConfig:
    def __init__(self, working_directory: Path) -> None:
        self.working_directory = working_directory
        # By path, in descending precedence. An unreadable or absent include is empty.
        self.files: dict[Path, TomlTable] = {}
        self.warnings: list[AnalysisWarning] = []
        for directory in list_config_directories(working_directory):
            # Cargo prefers the name without an extension.
            paths = (directory / "config", directory / "config.toml")
            if path := next(filter(is_file, paths), None):
                self._load_file(path, is_optional=False)

    def _load_file(self, path: Path, *, is_optional: bool) -> None:
        if path in self.files or len(self.files) > _MAX_FILES:
            return
        self.files[path] = {}
        try:
            table = self.files[path] = read_cargo_file(path, is_optional=is_optional)
        except UnreadableFileError as error:
            self.warnings.append(error.warning)
            return
        entries = table.get("include")
        for entry in reversed(entries if isinstance(entries, list) else []):
            include = entry if isinstance(entry, dict) else {"path": entry}
            included_path = join_path(path.parent, include.get("path"))
            self._load_file(included_path, is_optional=bool(include.get("optional")))

    def list_tables(self) -> list[tuple[Path, TomlTable]]:
        """Return each file's table, with the directory that its paths are relative to."""
        return [(path.parent.parent, table) for path, table in self.files.items()]

    @cached_property
    def merged_table(self) -> TomlTable:
        return reduce(_merge_values, reversed(self.files.values()), TomlTable())


def _merge_values(lower: Any, higher: Any) -> Any:
    """Tables are merged and arrays joined; otherwise `higher` replaces `lower`."""
    if isinstance(lower, dict) and isinstance(higher, dict):
        return lower | {key: _merge_values(lower.get(key), value) for key, value in higher.items()}
    return lower + higher if isinstance(lower, list) and isinstance(higher, list) else higher


def get_words(table: TomlTable, key: str) -> list[str]:
    """Return the value of `key`, which is an array or a space-separated string."""
    value = table.get(key)
    return value.split() if isinstance(value, str) else get_strings(table, key)
