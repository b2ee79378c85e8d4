"""Reads a source file in the language that its suffix selects."""

from __future__ import annotations

from forewarn.base.types import Document, ForewarnError
from forewarn.languages.registry import LANGUAGES, Language, find_language


def get_language(path: str) -> Language:
    """Return the language of `path`. Raises `ForewarnError` if it has none."""
    if language := find_language(path):
        return language
    raise ForewarnError(f"{path}: not a file of a language that forewarn reads")


def find_language_name(path: str) -> str | None:
    language = find_language(path)
    return language.name if language else None


def find_default_suffix(language_name: str) -> str | None:
    language = LANGUAGES.get(language_name)
    return language.suffixes[0] if language else None


def read_document(path: str) -> Document:
    """Read `path` from disk. Raises `ForewarnError` with the cause if it cannot be read."""
    return get_language(path).read_document(path)


def detect_encoding(path: str, data: bytes) -> str:
    """Return the encoding in which `read_document` decodes `path`, whose content is `data`."""
    return get_language(path).detect_encoding(data)
