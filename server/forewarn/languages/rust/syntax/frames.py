"""Locates the call that a backtrace frame or a cursor offset refers to."""

from __future__ import annotations

from tree_sitter import Node

from forewarn.base.types import Frame, Span
from forewarn.languages.rust.syntax.parsing import SourceFile

_FALLIBLE_NODES = frozenset(
    {"call_expression", "macro_invocation", "index_expression", "binary_expression"}
    | {"compound_assignment_expr", "try_expression", "await_expression"}
)
_STATEMENT_LISTS = frozenset({"block", "source_file", "declaration_list", "match_block"})


def find_failing_span(file: SourceFile, frame: Frame) -> tuple[Span, Span] | None:
    line = file.lines.get_line(frame.line)
    if not line.strip():
        return None
    start = len(line) - len(line.lstrip()) + 1
    column = frame.column if frame.column and start <= frame.column <= len(line) else None
    offset = file.get_offset(frame.line, column or start)
    node = file.root.descendant_for_byte_range(offset, offset + 1)
    call: Node | None = None
    while node and node.parent and node.parent.type not in _STATEMENT_LISTS:
        node = node.parent
        if call is None and column and node.type in _FALLIBLE_NODES:
            call = node
    if node is None:
        return None
    statement = file.get_span(node.start_byte, node.end_byte)
    if call is None:
        return Span(frame.line, start, frame.line, len(line.rstrip()) + 1), statement
    return file.get_span(call.start_byte, call.end_byte), statement


def find_callee_token(file: SourceFile, offset: int) -> Node | None:
    """Return the token at `offset`, or None if it cannot be part of a callee's name."""
    token = node = file.root.descendant_for_byte_range(offset, offset + 1)
    while node and node.parent and node.type != "block":
        parent = node.parent
        if parent.type == "field_expression" and node != parent.child_by_field_name("field"):
            return None
        if parent.type == "call_expression":
            return token if node == parent.child_by_field_name("function") else None
        if parent.type == "token_tree":
            return None if token and token.child_count else token
        node = parent
    return None
