"""Formats locations for display: a relative path and, in a notebook, the cell."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from forewarn.base.filesystem import is_within, iter_enclosing_directories
from forewarn.base.positions import LineIndex
from forewarn.base.types import Document, ForewarnError, Location, Span


def format_path(path: str, base: str | None = None) -> str:
    """Return `path` relative to `base`, by default the working directory, if it is inside it."""
    base = base or os.getcwd()
    return os.path.relpath(path, base) if is_within(path, base) else path


def find_repository_root() -> str:
    """Return the base of a code host's paths: the git root, or else the working directory."""
    *_, root = iter_enclosing_directories(Path.cwd())
    return str(root) if os.path.exists(root / ".git") else os.getcwd()


class SourceCache:
    """The source files that results refer to, each read once on first use."""

    def __init__(self, read_document: Callable[[str], Document]) -> None:
        self._read_document = read_document
        self._documents: dict[str, tuple[Document, LineIndex]] = {}

    def get_document(self, path: str) -> Document:
        return self._load_file(path)[0]

    def get_lines(self, path: str) -> LineIndex:
        return self._load_file(path)[1]

    def locate_in_cell(self, location: Location) -> tuple[int | None, Span]:
        """Return the 1-based code cell of `location`, or None in a plain file, and its span."""
        span = location.span
        starts = self.get_document(location.path).cell_starts if _is_notebook(location) else ()
        if not (cell := bisect_right(starts, span.line)):
            return None, span
        line_offset = starts[cell - 1] - 1
        return cell, replace(
            span, line=span.line - line_offset, end_line=span.end_line - line_offset
        )

    def format_location(self, location: Location, base: str | None = None) -> str:
        """Return `location` in the form `train.py:12` or `train.ipynb:cell 3:2`."""
        cell, span = self.locate_in_cell(location)
        path = format_path(location.path, base)
        return f"{path}:cell {cell}:{span.line}" if cell else f"{path}:{span.line}"

    def _load_file(self, path: str) -> tuple[Document, LineIndex]:
        if path not in self._documents:
            try:
                document = self._read_document(path)
            except ForewarnError:
                # The file was removed after the check; its results are still reported.
                document = Document(path, "")
            self._documents[path] = document, LineIndex(document.text)
        return self._documents[path]


def _is_notebook(location: Location) -> bool:
    return location.path.endswith(".ipynb")
