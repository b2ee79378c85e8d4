"""One parsed Python file, for the interpreter."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any

from forewarn.absint.values import Origin, Origins
from forewarn.base.positions import LineIndex, normalize_newlines
from forewarn.base.types import Location, Span
from forewarn.languages.python.syntax.bodies import Body, FileOutline
from forewarn.languages.python.syntax.outline import FunctionExtent, find_functions
from forewarn.languages.python.syntax.parsing import (
    pad_fragment,
    parse_and_repair,
    parse_fragment,
)
from forewarn.languages.python.syntax.scan_cache import ScanCache, load_scan_cache
from forewarn.languages.python.syntax.write_scan import WriteScanner

Definition = ast.FunctionDef | ast.AsyncFunctionDef
LocatedNode = ast.expr | ast.stmt | ast.arg | ast.keyword


class SourceKind(Enum):
    USER = auto()
    LIBRARY = auto()
    MODEL = auto()
    # Text that was passed to `exec`.
    GENERATED = auto()


class Source:
    """The user's files are parsed whole; other files in parts, on demand."""

    def __init__(self, path: str, text: str, kind: SourceKind) -> None:
        self.path = path
        self.kind = kind
        self.is_user = kind is SourceKind.USER
        self.is_model = kind is SourceKind.MODEL
        # A model takes many statements for what is one operation of compiled code.
        # A binary fraction, so that sums of steps are exact.
        self.step_cost = 21 / 64 if self.is_model else 1.0
        self.text = normalize_newlines(text)
        # The original text of each statement that could not be parsed, by its first line.
        self.unparsed_statements: dict[int, str] = {}
        # The compiled code that reads each name, which all of its occurrences share.
        self.name_readers: dict[str, Callable[..., Any]] = {}
        self._definitions: dict[int, Definition] = {}
        self._origins: dict[ast.AST, Origins] = {}
        is_installed = kind in (SourceKind.LIBRARY, SourceKind.MODEL)
        self._scans = load_scan_cache(path, self.text) if is_installed else ScanCache()
        self._outline: FileOutline | None = None
        if not self.is_user and self._extents is not None:
            outline = FileOutline(self.text, self._extents, self._scans)
            with suppress(SyntaxError):
                self._body, self._outline = outline.load_module_body(), outline
        if self._outline is None:
            parsed = parse_and_repair(self.text)
            self.tree, self.unparsed_statements = parsed.tree, parsed.unparsed_statements
            self._body = Body(self.tree.body)

    @cached_property
    def tree(self) -> ast.Module:
        """The whole file. Outside the user's code, its functions are stubs."""
        assert self._outline
        is_parsed = self._body.index is None
        return (
            ast.Module(self._body.list_statements(), [])
            if is_parsed
            else self._outline.parse_module()
        )

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def writes(self) -> WriteScanner:
        return WriteScanner(self.text, self._extents or [], self._scans)

    @cached_property
    def _extents(self) -> list[FunctionExtent] | None:
        rows = self._scans.compute_once("functions", partial(find_functions, self.text))
        return None if rows is None else list(map(FunctionExtent._make, rows))

    def get_body(self, definition: ast.ClassDef | None = None) -> Body:
        """Return the body of the class `definition`, which may be a stub, or else the top level."""
        if definition is None:
            return self._body
        body = self._outline.class_bodies.get(definition) if self._outline else None
        return body or Body(definition.body)

    def load_definition(self, node: Definition) -> Definition:
        """Return the function `node` with its signature and body, parsing it if it is a stub."""
        extent = self._outline.stubbed_functions.get(node.lineno) if self._outline else None
        if extent is None:
            return node
        if node.lineno not in self._definitions:
            self._definitions[node.lineno] = self._parse_function(node, extent)
        return self._definitions[node.lineno]

    def get_span(self, node: LocatedNode) -> Span:
        end_line, end = node.end_lineno or node.lineno, node.end_col_offset or 0
        return self.lines.convert_byte_span(node.lineno, node.col_offset, end_line, end)

    def get_location(self, node: LocatedNode) -> Location:
        return Location(self.path, self.get_span(node))

    def get_segment(self, node: LocatedNode) -> str:
        return self.lines.get_text(self.get_span(node))

    def get_origins(self, node: LocatedNode) -> Origins:
        """Return the origins of a value created by `node`; empty outside the user's code."""
        if not self.is_user:
            return ()
        if node not in self._origins:
            self._origins[node] = (Origin(self.get_location(node)),)
        return self._origins[node]

    def _parse_function(self, stub: Definition, extent: FunctionExtent) -> Definition:
        text, is_indented = self.text[extent.start : extent.end] + "\n", stub.col_offset > 0
        try:
            node = parse_fragment(text, stub.lineno, is_indented=is_indented)[0]
        except SyntaxError:
            parsed = parse_and_repair(pad_fragment(text, stub.lineno, is_indented=is_indented))
            self.unparsed_statements.update(parsed.unparsed_statements)
            node = parsed.tree.body[0]
            if isinstance(node, ast.If):
                node = node.body[0]
        if not isinstance(node, Definition):
            placeholder = f"def {stub.name}(*_, **__): return _()"
            node = parse_fragment(placeholder, stub.lineno, is_indented=False)[0]
            assert isinstance(node, Definition)
        node.decorator_list = stub.decorator_list
        if len(node.body) > 1 and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        return node
