"""Parses TOML 1.1, which Cargo and uv accept and `tomllib` before Python 3.15 does not."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from forewarn.base.filesystem import MB, read_bytes
from forewarn.base.types import ForewarnError

TomlTable = dict[str, Any]

MAX_TOML_SIZE = 10 * MB


def parse_toml(text: str, origin: str) -> TomlTable:
    """Parse `text`, or raise a `ForewarnError` that names `origin` and the syntax error."""
    # Imported here, as most commands start without reading any TOML.
    import tomli

    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise ForewarnError(f"{origin}: not valid TOML: {error}") from None


def read_toml(path: str | Path) -> TomlTable:
    """Parse the file at `path`, or raise a `ForewarnError` if it is missing or invalid."""
    try:
        text = read_bytes(path, MAX_TOML_SIZE).decode("utf-8-sig")
    except UnicodeError:
        raise ForewarnError(f"{path}: not UTF-8, which TOML requires") from None
    return parse_toml(text, str(path))
