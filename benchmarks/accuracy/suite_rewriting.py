"""Rewrites a library's test file so that it does not reveal which statements raise."""

from __future__ import annotations

import ast
import re
from typing import Any

RAISES_FUNCTION = re.compile(r"(assert_)?raises(_regex)?|external_error_raised")
MESSAGE_VARIABLE = re.compile(r"msg|mess|match|pat|regex|err", re.IGNORECASE)
SUPPRESSION_COMMENT = re.compile(rb"# *(type|ty|pyright|pyrefly): *ignore(\[[^]\n]*\])?|# *pylint:")
RELATIVE_IMPORT = re.compile(rb"from\s*\.+[\w.]*")
HEADER_END = re.compile(rb"(#[^\n]*\n|[^:#])*:")


def is_raises_call(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    return bool(RAISES_FUNCTION.fullmatch(getattr(node.func, "attr", getattr(node.func, "id", ""))))


def collect_names(node: ast.AST | None) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)} if node else set()


def flatten_path(relative_path: str) -> str:
    """Return a file name for the copy, so that it cannot shadow the installed package."""
    return relative_path.replace("/", "__")


def rewrite_test_source(source: bytes, relative_path: str) -> bytes:
    """Remove the expected errors and make imports absolute, keeping every line number."""
    tree = ast.parse(source)
    line_offsets = [0, 0]
    for line in source.splitlines(keepends=True):
        line_offsets.append(line_offsets[-1] + len(line))

    def get_span(node: Any) -> tuple[int, int]:
        return (
            line_offsets[node.lineno] + node.col_offset,
            line_offsets[node.end_lineno] + node.end_col_offset,
        )

    # Start, end, and the text before and after the newlines of the replaced range.
    edits: list[tuple[int, int, bytes, bytes]] = []
    names_in_raises_calls: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            packages = relative_path.split("/")[: -node.level]
            module = ".".join([*packages, node.module or ""]).rstrip(".")
            start, end = get_span(node)
            if match := RELATIVE_IMPORT.match(source[start:end]):
                edits.append((start, start + match.end(), b"from " + module.encode(), b""))
        elif isinstance(node, ast.With):
            calls = [item.context_expr for item in node.items if is_raises_call(item.context_expr)]
            names_in_raises_calls.update(*map(collect_names, calls))
            if len(calls) < len(node.items):
                # The other context managers must stay, so substitute one that has no effect.
                edits += [(*get_span(call), b'memoryview(b""', b")") for call in calls]
                continue
            end = get_span(node.items[-1].optional_vars or calls[-1])[1]
            if match := HEADER_END.match(source, end):
                edits.append((get_span(node)[0], match.end(), b"if True:", b""))
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Assign)
            and isinstance(target := node.targets[0], ast.Name)
            and target.id in names_in_raises_calls
            and MESSAGE_VARIABLE.search(target.id)
            and any(
                isinstance(getattr(child, "value", None), str) for child in ast.walk(node.value)
            )
        ):
            edits.append((get_span(target)[1], get_span(node)[1], b' = ""', b""))
    for start, end, prefix, suffix in sorted(edits, reverse=True):
        newlines = b"\n" * source.count(b"\n", start, end)
        source = source[:start] + prefix + newlines + suffix + source[end:]
    return SUPPRESSION_COMMENT.sub(b"#", source)
