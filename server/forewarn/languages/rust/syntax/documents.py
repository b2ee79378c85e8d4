"""Reads Rust source files."""

from __future__ import annotations

from forewarn.base.filesystem import MB, read_bytes
from forewarn.base.types import Document, ForewarnError

# Above the largest generated bindings in common use.
MAX_SOURCE_BYTES = 8 * MB


def read_source(path: str) -> str:
    try:
        return read_bytes(path, MAX_SOURCE_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ForewarnError(f"{path}: Rust source must be UTF-8: {error}") from None


def read_source_or_empty(path: str) -> str:
    try:
        return read_source(path)
    except ForewarnError:
        return ""


def read_document(path: str) -> Document:
    return Document(path, read_source(path))


def is_saved(document: Document) -> bool:
    try:
        return read_source(document.path) == document.text
    except ForewarnError:
        return False
