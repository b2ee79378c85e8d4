"""Classifies, from syntax alone, how the code around a call uses its result.

It also works inside macro arguments, which the parser leaves as tokens.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from forewarn.languages.rust.syntax.parsing import SourceFile, get_text

# How an `Err` or a `None` is handled.
ResultUse = Literal["returned", "unwrapped", "discarded", "inspected"]

_ARGUMENTS_START = re.compile(rb"\s*(?:::\s*<[^(){};]*>)?\s*\(")
_ADAPTER = re.compile(
    rb"\s*\.\s*(?:await\b|(?:map|map_err|and_then|inspect|inspect_err|context|with_context"
    rb"|wrap_err|wrap_err_with|ok|ok_or|ok_or_else|into)\s*(?P<arguments>\())"
)
_QUESTION_MARK = re.compile(rb"\s*\?")
_UNWRAP = re.compile(rb"\s*\.\s*(?:unwrap|expect)\s*\(")
_CALLEE = re.compile(rb"(\w+)\s*(?:!|::\s*<[^(){};]*>)?\s*\Z")
_QUALIFIER = re.compile(rb"(?:(\w+)\s*(?:::\s*<[^(){};]*>\s*)?::|(>)\s*::|(?<!\.)(\.))\s*\Z")
_CALL_KINDS = ("call_expression", "await_expression")
_LOOKBEHIND_BYTES = 200


def find_identifiers(file: SourceFile, name: str, scope: Node | None = None) -> Iterator[Node]:
    """Yield each occurrence of `name` in the code of `scope`, or else of all of `file`."""
    pattern = re.compile(rb"(?<!\w)%s(?!\w)" % re.escape(name.encode()))
    for match in pattern.finditer(file.data, *(scope or file.root).byte_range):
        node = file.root.descendant_for_byte_range(*match.span())
        if node and node.type in ("identifier", "field_identifier"):
            yield node


def list_ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def find_enclosing_item(node: Node) -> Node | None:
    """Return the innermost function or macro definition around `node`."""
    kinds = ("function_item", "macro_definition")
    return next((ancestor for ancestor in list_ancestors(node) if ancestor.type in kinds), None)


def list_attribute_texts(item: Node) -> Iterator[str]:
    while (previous := item.prev_sibling) and (
        previous.type == "attribute_item" or previous.is_extra
    ):
        if not previous.is_extra:
            yield get_text(previous)
        item = previous


def list_enclosing_callees(file: SourceFile, node: Node) -> Iterator[str]:
    """Yield the name of each function, method or macro that has `node` in its arguments."""
    for ancestor in list_ancestors(node):
        is_arguments = ancestor.type in ("arguments", "token_tree")
        if is_arguments and (match := _search_before(_CALLEE, file, ancestor)):
            yield match[1].decode()


def get_qualifier(file: SourceFile, name: Node) -> str:
    """Return the path segment before `name`, or `.` for a method, `>` for `<T>::`, or nothing."""
    match = _search_before(_QUALIFIER, file, name)
    return match[match.lastindex or 0].decode() if match else ""


def find_call_end(file: SourceFile, name: Node) -> int | None:
    """Return the offset after the arguments that follow `name`; None if it is not called."""
    match = _ARGUMENTS_START.match(file.data, name.end_byte)
    return _find_group_end(file, match.end() - 1) if match else None


def classify_result_use(file: SourceFile, name: Node, end: int) -> ResultUse:
    """Return how the value of the expression that contains `name` and ends at `end` is used."""
    while match := _ADAPTER.match(file.data, end):
        end = _find_group_end(file, match.end() - 1) if match["arguments"] else match.end()
    if _UNWRAP.match(file.data, end):
        return "unwrapped"
    expressions = [ancestor for ancestor in list_ancestors(name) if ancestor.end_byte == end]
    outer = [ancestor.type for ancestor in list_ancestors(expressions[-1])] if expressions else []
    if (
        _QUESTION_MARK.match(file.data, end)
        or outer[:2] == ["block", "function_item"]
        or any(expression.type == "return_expression" for expression in expressions)
    ):
        return "returned"
    is_statement = outer[:1] == ["expression_statement"] and expressions[-1].type in _CALL_KINDS
    return "discarded" if is_statement else "inspected"


def _find_group_end(file: SourceFile, start: int) -> int:
    bracket = file.root.descendant_for_byte_range(start, start + 1)
    return max(bracket.parent.end_byte if bracket and bracket.parent else 0, start + 1)


def _search_before(
    pattern: re.Pattern[bytes], file: SourceFile, node: Node
) -> re.Match[bytes] | None:
    return pattern.search(file.data, max(node.start_byte - _LOOKBEHIND_BYTES, 0), node.start_byte)
