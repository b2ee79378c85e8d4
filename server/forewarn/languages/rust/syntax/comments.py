"""Finds Rust's comments in the syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from forewarn.base.types import Document, Span
from forewarn.languages.rust.syntax.parsing import SourceFile

_COMMENT_OPENER = re.compile(rb"/(?=[/*])")
_COMMENTS = ("line_comment", "block_comment")
_MULTILINE_TOKENS = ("string_literal", "raw_string_literal", "block_comment")
# Nodes whose children are statements, items or match arms.
_STATEMENT_LISTS = ("block", "match_block", "declaration_list", "source_file")


class RustComments:
    def __init__(self, document: Document) -> None:
        self._file = SourceFile(document.path, document.text)

    def get_comment(self, line: int) -> str:
        start, end = self._get_line_range(line)
        # A comment either starts on this line or is open at its start.
        openers = _COMMENT_OPENER.finditer(self._file.data, start, end)
        offsets = (start, *(opener.start() for opener in openers))
        nodes = (node for offset in offsets for node in self._iterate_ancestors(offset))
        comments = dict.fromkeys(node for node in nodes if node.type in _COMMENTS)
        parts = (self._file.data[max(c.start_byte, start) : min(c.end_byte, end)] for c in comments)
        return b" ".join(parts).decode(errors="replace")

    def find_comment_line(self, line: int) -> int | None:
        data = self._file.data
        for number in range(line, len(self._file.lines) + 1):
            _, end = self._get_line_range(number)
            # For rustc, a lone carriage return does not end a line comment.
            is_line_end = end == len(data) or data.startswith((b"\n", b"\r\n"), end)
            ancestors = self._iterate_ancestors(end)
            if is_line_end and not any(node.type in _MULTILINE_TOKENS for node in ancestors):
                return number
        return None

    def get_statement_lines(self, span: Span) -> tuple[int, int]:
        for node in self._iterate_ancestors(self._file.get_offset(span.line, span.column)):
            if node.parent is not None and node.parent.type in _STATEMENT_LISTS:
                ends_with_block = self._file.data.endswith(b"}", 0, node.end_byte)
                last_line = (
                    span.end_line if ends_with_block else self._file.get_line_number(node.end_byte)
                )
                return self._file.get_line_number(node.start_byte), last_line
        return span.line, span.end_line

    def _get_line_range(self, line: int) -> tuple[int, int]:
        """Return the byte offsets of the start and end of `line`, without its line ending."""
        end_column = len(self._file.lines.get_line(line)) + 1
        return self._file.get_offset(line, 1), self._file.get_offset(line, end_column)

    def _iterate_ancestors(self, offset: int) -> Iterator[Node]:
        """Yield the nodes that contain the byte at `offset`, innermost first."""
        node = self._file.root.descendant_for_byte_range(offset, offset + 1)
        while node is not None:
            yield node
            node = node.parent
