"""The open files and notebooks, and the conversion of positions to the client's encoding."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls import uris

from forewarn.base.positions import Encoding, LineIndex, from_units, to_units
from forewarn.base.types import Document, ForewarnError, Span
from forewarn.service.source_files import find_default_suffix, find_language_name, read_document

Change = types.TextDocumentContentChangePartial | types.TextDocumentContentChangeWholeDocument


def uri_to_path(uri: str) -> str | None:
    """Return the normalized path of `uri`, or None if it is not a valid `file:` URI."""
    path = uris.to_fs_path(uri)
    return os.path.abspath(path) if path and "\0" not in path else None


def path_to_uri(path: str) -> str:
    return Path(path).absolute().as_uri()


def read_saved_text(path: str) -> str:
    try:
        return read_document(path).text
    except ForewarnError:
        return ""


@dataclass(frozen=True)
class BufferPart:
    """An LSP text document: a whole file, or one cell of a notebook."""

    uri: str
    text: str
    version: int | None = None
    # Tracebacks identify a cell by this number.
    execution_count: int | None = None

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def to_point(self, position: types.Position, encoding: Encoding) -> tuple[int, int]:
        line = position.line + 1
        return line, from_units(self.lines.get_line(line), position.character, encoding)

    def to_position(self, line: int, column: int, encoding: Encoding) -> types.Position:
        return types.Position(line - 1, to_units(self.lines.get_line(line), column, encoding))

    def apply_changes(
        self, changes: Iterable[Change], version: int, encoding: Encoding
    ) -> BufferPart:
        part = replace(self, version=version)
        for change in changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = (change.range.start, change.range.end)
                start, end = sorted(
                    part.lines.get_offset(*part.to_point(position, encoding)) for position in ends
                )
                text = part.text[:start] + text + part.text[end:]
            part = replace(part, text=text)
        return part


@dataclass(frozen=True, eq=False)
class Buffer:
    """A snapshot of a file, or of a notebook's code cells in order."""

    path: str
    parts: tuple[BufferPart, ...]
    encoding: Encoding
    is_notebook: bool = False

    @cached_property
    def document(self) -> Document:
        if not self.is_notebook:
            return Document(self.path, self.parts[0].text)
        text = "".join(part.text + "\n" for part in self.parts)
        return Document(
            self.path, text, self.start_lines, tuple(part.execution_count for part in self.parts)
        )

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.document.text) if self.is_notebook else self.parts[0].lines

    @cached_property
    def start_lines(self) -> tuple[int, ...]:
        """Each part's first line in the document."""
        return tuple(accumulate((len(part.lines) for part in self.parts[:-1]), initial=1))

    def to_point(self, uri: str, position: types.Position) -> tuple[int, int]:
        index = next(index for index, part in enumerate(self.parts) if part.uri == uri)
        line, column = self.parts[index].to_point(position, self.encoding)
        return min(line, len(self.parts[index].lines) + 1) + self.start_lines[index] - 1, column

    def to_location(self, span: Span) -> types.Location:
        index = max(bisect_right(self.start_lines, span.line) - 1, 0)
        part, line_offset = self.parts[index], self.start_lines[index] - 1
        start = part.to_position(span.line - line_offset, span.column, self.encoding)
        end = part.to_position(span.end_line - line_offset, span.end_column, self.encoding)
        return types.Location(part.uri, types.Range(start, end))


@dataclass(slots=True)
class _Notebook:
    path: str
    # Includes Markdown cells, since the indexes in change notifications count them.
    cell_uris: list[str]


class DocumentStore:
    """The open buffers in supported languages, by path.

    Each mutating method returns the path of the affected buffer, or None if there is none.
    """

    def __init__(self, encoding: Encoding, untitled_directory: Path) -> None:
        self._encoding = encoding
        # The directory that buffers without a file are assigned to.
        self._untitled_directory = untitled_directory
        self._buffers: dict[str, Buffer] = {}
        self._paths: dict[str, str] = {}
        self._notebooks: dict[str, _Notebook] = {}
        self._code_cells: dict[str, BufferPart] = {}

    def __iter__(self) -> Iterator[Buffer]:
        return iter(self._buffers.values())

    def get_buffer(self, path: str) -> Buffer | None:
        return self._buffers.get(path)

    def find_by_uri(self, uri: str) -> Buffer | None:
        return self._buffers.get(self._paths.get(uri, ""))

    def read_buffer(self, path: str) -> Buffer:
        """Return the open buffer for `path`, or else the file on disk; empty if unreadable."""
        if buffer := self._buffers.get(path):
            return buffer
        return Buffer(path, (BufferPart(path_to_uri(path), read_saved_text(path)),), self._encoding)

    def collect_texts(self) -> dict[str, str]:
        return {buffer.path: buffer.document.text for buffer in self}

    def open_document(self, item: types.TextDocumentItem) -> str | None:
        path = self._resolve_path(item.uri)
        suffix = find_default_suffix(_get_language_id(item))
        if suffix and not find_language_name(path) and not path.endswith(".pyi"):
            # A script with no suffix, or an untitled buffer: the added suffix selects its language.
            path += suffix
        if not find_language_name(path) or path.endswith(".ipynb"):
            return None
        part = BufferPart(item.uri, item.text, item.version)
        return self._store_buffer(Buffer(path, (part,), self._encoding))

    def change_document(self, uri: str, version: int, changes: Sequence[Change]) -> str | None:
        buffer = self.find_by_uri(uri)
        if buffer is None or buffer.is_notebook:
            return None
        part = buffer.parts[0].apply_changes(changes, version, self._encoding)
        return self._store_buffer(replace(buffer, parts=(part,)))

    def close_document(self, uri: str) -> str | None:
        buffer = self.find_by_uri(uri)
        return self._remove_buffer(buffer.path) if buffer and not buffer.is_notebook else None

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> str | None:
        opened = params.notebook_document
        path = self._resolve_path(opened.uri).removesuffix(".ipynb") + ".ipynb"
        self._notebooks[opened.uri] = _Notebook(path, [cell.document for cell in opened.cells])
        self._open_cells(params.cell_text_documents)
        self._update_execution_counts(opened.cells)
        return self._rebuild_notebook_buffer(self._notebooks[opened.uri])

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> str | None:
        notebook, change = self._notebooks.get(params.notebook_document.uri), params.change.cells
        if notebook is None or change is None:
            return None
        if structure := change.structure:
            array = structure.array
            added = [cell.document for cell in array.cells or ()]
            notebook.cell_uris[array.start : array.start + array.delete_count] = added
            # A cell whose language changes is closed and opened in one change.
            for closed in structure.did_close or ():
                self._code_cells.pop(closed.uri, None)
            self._open_cells(structure.did_open or ())
            self._update_execution_counts(array.cells or ())
        self._update_execution_counts(change.data or ())
        for edit in change.text_content or ():
            if cell := self._code_cells.get(edit.document.uri):
                changed = cell.apply_changes(edit.changes, edit.document.version, self._encoding)
                self._code_cells[cell.uri] = changed
        return self._rebuild_notebook_buffer(notebook)

    def close_notebook(self, uri: str) -> str | None:
        notebook = self._notebooks.pop(uri, None)
        if notebook is None:
            return None
        for cell in notebook.cell_uris:
            self._code_cells.pop(cell, None)
        return self._remove_buffer(notebook.path)

    def _open_cells(self, items: Iterable[types.TextDocumentItem]) -> None:
        for item in items:
            if _get_language_id(item) == "python":
                self._code_cells[item.uri] = BufferPart(item.uri, item.text, item.version)

    def _update_execution_counts(self, cells: Iterable[types.NotebookCell]) -> None:
        for cell in cells:
            if cell.execution_summary and (part := self._code_cells.get(cell.document)):
                execution_count = cell.execution_summary.execution_order
                self._code_cells[part.uri] = replace(part, execution_count=execution_count)

    def _rebuild_notebook_buffer(self, notebook: _Notebook) -> str:
        parts = tuple(
            self._code_cells[uri] for uri in notebook.cell_uris if uri in self._code_cells
        )
        if not parts:
            return self._remove_buffer(notebook.path)
        return self._store_buffer(Buffer(notebook.path, parts, self._encoding, is_notebook=True))

    def _resolve_path(self, uri: str) -> str:
        return uri_to_path(uri) or str(self._untitled_directory / quote(uri, safe="")[-200:])

    def _store_buffer(self, buffer: Buffer) -> str:
        self._remove_buffer(buffer.path)
        self._buffers[buffer.path] = buffer
        self._paths.update((part.uri, buffer.path) for part in buffer.parts)
        return buffer.path

    def _remove_buffer(self, path: str) -> str:
        if buffer := self._buffers.pop(path, None):
            for part in buffer.parts:
                self._paths.pop(part.uri, None)
        return path


def _get_language_id(item: types.TextDocumentItem) -> str:
    language = item.language_id
    return language.value if isinstance(language, types.LanguageKind) else language
