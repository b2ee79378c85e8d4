"""Reading Python files and notebooks from disk."""

from __future__ import annotations

import re
import tokenize

from forewarn.base.filesystem import MB, read_bytes
from forewarn.base.positions import split_lines
from forewarn.base.types import Document, ForewarnError

MAX_SOURCE_BYTES = 5 * MB
# Most of a notebook is its saved output.
MAX_NOTEBOOK_BYTES = 200 * MB


def detect_encoding(data: bytes) -> str:
    # Python also ends a line at a lone carriage return, which `readline` does not.
    lines = (line[0] for line in re.finditer(rb"[^\r\n]*(?:\r\n?|\n)?", data))
    return tokenize.detect_encoding(lambda: next(lines, b""))[0]


def read_source(path: str) -> str:
    """Return the text of `path`, decoded as Python would, with its line endings preserved."""
    data = read_bytes(path, MAX_SOURCE_BYTES)
    if b"\0" in data:
        raise ForewarnError(
            f"{path}: contains null bytes, so it is binary or UTF-16 and not Python"
        )
    try:
        return data.decode(detect_encoding(data))
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise ForewarnError(f"{path}: cannot be decoded: {error}") from None


def read_document(path: str) -> Document:
    if not path.endswith(".ipynb"):
        return Document(path, read_source(path))
    code_cells = _read_code_cells(path)
    cells = [cell if cell.endswith("\n") else cell + "\n" for cell, _ in code_cells]
    starts, line = [], 1
    for cell in cells:
        starts.append(line)
        line += len(split_lines(cell)) - 1
    text = "".join(cells)
    if len(text) > MAX_SOURCE_BYTES:
        raise ForewarnError(f"{path}: its code is over the limit of {MAX_SOURCE_BYTES // MB} MB")
    counts = tuple(count if type(count) is int else None for _, count in code_cells)
    return Document(path, text, tuple(starts), counts if any(counts) else ())


def _read_code_cells(path: str) -> list[tuple[str, object]]:
    """Return the source and the execution count of each code cell of the notebook `path`."""
    import json

    data = read_bytes(path, MAX_NOTEBOOK_BYTES)
    if not data.strip():
        # Editors create a new notebook as an empty file.
        return []
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ForewarnError(f"{path}: not a notebook, as it is not JSON: {error}") from None
    try:
        metadata = notebook.get("metadata") or {}
        language = (metadata.get("kernelspec") or {}).get("language") or (
            metadata.get("language_info") or {}
        ).get("name")
        if language and "python" not in language.lower():
            return []
        return [
            ("".join(cell["source"]), cell.get("execution_count"))
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
        ]
    except (AttributeError, KeyError, TypeError):
        raise ForewarnError(f"{path}: not a notebook of format 4") from None
