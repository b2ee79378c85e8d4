"""Locates the call in the user's file that a traceback frame refers to."""

from __future__ import annotations

import ast

from forewarn.base.types import Frame, Span
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source


def find_failing_span(source: Source, frame: Frame) -> tuple[Span, Span] | None:
    statement = _find_innermost_statement(source.tree.body, frame.line)
    if statement is None:
        return None
    inner = {id(child) for block in ast_utils.iter_blocks(statement) for child in block}
    header = [child for child in ast.iter_child_nodes(statement) if id(child) not in inner]
    header = [
        child for child in header if not isinstance(child, ast.ExceptHandler | ast.match_case)
    ]
    parts = [node for child in header for node in ast.walk(child) if isinstance(node, ast.expr)]
    statement_span = source.get_span(statement)
    if inner:
        end = max((source.get_span(child) for child in parts), key=_get_end, default=None)
        line_end = Span(
            statement_span.line,
            1,
            statement_span.line,
            len(source.lines.get_line(statement_span.line)) + 1,
        )
        statement_span = Span(
            statement_span.line, statement_span.column, *_get_end(end or line_end)
        )
    on_line = [node for node in parts if frame.line in (node.lineno, _get_callee_line(node))]
    underlined = (frame.underlined or "").strip()
    indicated = [
        node for node in on_line if underlined and _is_underlined(source, node, underlined)
    ]
    calls = [node for node in on_line if isinstance(node, ast.Call)]
    indicated = indicated or [
        node for node in calls if source.get_span(node).column == frame.column
    ]
    # Python underlines nothing when the whole statement is the call, or is older than 3.11.
    chosen = indicated or ([] if isinstance(statement, ast.Raise | ast.Assert) else calls)
    return (source.get_span(chosen[0]) if chosen else statement_span), statement_span


def _get_end(span: Span) -> tuple[int, int]:
    return span.end_line, span.end_column


def _get_callee_line(node: ast.expr) -> int | None:
    """Return the line of the callee's name, on which a multi-line method call is reported."""
    return node.func.end_lineno if isinstance(node, ast.Call) else None


def _is_underlined(source: Source, node: ast.expr, underlined: str) -> bool:
    first, *rest = source.get_segment(node).split("\n")
    expected = underlined.partition("\n")[0].strip()
    return first.strip() == expected or any(
        line.strip().lstrip(".") == expected.lstrip(".") for line in rest
    )


def _find_innermost_statement(block: list[ast.stmt], line: int) -> ast.stmt | None:
    for statement in block:
        first = ast_utils.get_first_line(statement)
        if first <= line <= (statement.end_lineno or first):
            inner = (
                _find_innermost_statement(nested, line)
                for nested in ast_utils.iter_blocks(statement)
            )
            return next(filter(None, inner), statement)
    return None
