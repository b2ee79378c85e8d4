"""The context of an offset in a file: its function, its guard, and whether it is test code."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

from tree_sitter import Node

from forewarn.absint.truth import NO
from forewarn.languages.rust.environment import cfg
from forewarn.languages.rust.extraction.messages import collapse_whitespace, negate_condition
from forewarn.languages.rust.syntax.parsing import get_text

_NOT_CODE = frozenset(
    {"line_comment", "block_comment", "string_literal", "raw_string_literal", "attribute_item"}
    | {"match_pattern", "tuple_struct_pattern", "use_declaration", "enum_item"}
)
_TEST = re.compile(r"#\[(?:\w+::)*(?:test|bench)\b")
_CFG = re.compile(r"#!?\[cfg\((.*)\)\]", re.DOTALL)
_NAMED_SCOPES = frozenset(
    {"function_item", "impl_item", "trait_item", "mod_item", "macro_definition"}
)
_MAX_DEPTH = 200
_MAX_GUARD_LENGTH = 300
_MAX_ARMS = 6


class SiteContext(NamedTuple):
    function: str
    conditions: list[str]
    # The innermost node.
    node: Node

    def format_guard(self, site_condition: str) -> str:
        conditions = (
            [*self.conditions[-2:], site_condition] if site_condition else self.conditions[-3:]
        )
        has_several = len(conditions) > 1
        text = " && ".join(f"({c})" if has_several and "||" in c else c for c in conditions)
        return text if len(text) <= _MAX_GUARD_LENGTH else conditions[-1][:_MAX_GUARD_LENGTH]


def is_excluded_by(attribute: str) -> bool:
    """Return whether `attribute` excludes its item from every build of the library."""
    match = _CFG.fullmatch(attribute)
    if match:
        return cfg.ANY_LIBRARY_BUILD.evaluate_predicate(match[1]) is NO
    return bool(_TEST.match(attribute))


class _Level(NamedTuple):
    node: Node
    end: int
    names: tuple[str, ...]
    conditions: list[str]
    is_code: bool
    children: list[Node]
    starts: list[int]


class ContextCursor:
    """Finds site contexts. Offsets must be queried in order, as the ancestor stack is reused."""

    def __init__(self, root: Node) -> None:
        self._stack = [self._create_level(root, (), [], True)]

    @staticmethod
    def _create_level(
        node: Node, names: tuple[str, ...], conditions: list[str], is_code: bool
    ) -> _Level:
        children = node.children if is_code else []
        starts = [child.start_byte for child in children]
        return _Level(node, node.end_byte, names, conditions, is_code, children, starts)

    def get_context(self, offset: int) -> SiteContext | None:
        """Return the context at `offset`; None inside a comment, string, pattern or test."""
        stack = self._stack
        while len(stack) > 1 and stack[-1].end <= offset:
            stack.pop()
        while (level := stack[-1]).children and len(stack) < _MAX_DEPTH:
            index = bisect_right(level.starts, offset) - 1
            if index < 0 or level.children[index].end_byte <= offset:
                break
            stack.append(self._create_child_level(level, index))
        return (
            SiteContext("::".join(level.names), level.conditions, level.node)
            if level.is_code
            else None
        )

    def is_library_code(self, offset: int) -> bool:
        """Return whether `offset` is outside test code."""
        self.get_context(offset)
        return all(level.is_code or level.node.type not in _NAMED_SCOPES for level in self._stack)

    def _create_child_level(self, level: _Level, index: int) -> _Level:
        node, names, conditions = level.children[index], level.names, level.conditions
        kind, outer = node.type, level.node.type
        is_code = kind not in _NOT_CODE
        if kind in _NAMED_SCOPES:
            is_code = not any(
                map(is_excluded_by, _list_preceding_attributes(level.children, index))
            )
            names, conditions = (*names, _get_scope_name(node)), []
        elif outer == "token_tree":
            if kind == "token_tree":
                names, conditions = _infer_macro_context(level.children, index, names, conditions)
        elif outer in _CONDITION_GETTERS and (
            condition := _CONDITION_GETTERS[outer](level.node, node)
        ):
            conditions = [*conditions, condition]
        return self._create_level(node, names, conditions, is_code)


def _list_preceding_attributes(siblings: list[Node], index: int) -> list[str]:
    attributes = []
    while (index := index - 1) >= 0 and (
        siblings[index].type == "attribute_item" or siblings[index].is_extra
    ):
        if not siblings[index].is_extra:
            attributes.append(get_text(siblings[index]))
    return attributes


def _get_scope_name(node: Node) -> str:
    if node.type != "impl_item":
        return get_text(node.child_by_field_name("name")) + "!" * (node.type == "macro_definition")
    type_text = get_text(node.child_by_field_name("type")).partition("<")[0]
    return type_text.split("::")[-1].split()[-1].lstrip("&") if type_text.strip() else ""


def _get_if_condition(node: Node, branch: Node) -> str:
    condition = node.child_by_field_name("condition")
    if condition is None or branch == condition:
        return ""
    text = collapse_whitespace(get_text(condition))
    return negate_condition(text) if branch.type == "else_clause" else text


def _get_let_else_condition(node: Node, branch: Node) -> str:
    if branch != node.child_by_field_name("alternative"):
        return ""
    value, pattern = (
        get_text(node.child_by_field_name(field_name)) for field_name in ("value", "pattern")
    )
    return collapse_whitespace(f"!matches!({value}, {pattern})")


def _get_arm_condition(block: Node, arm: Node) -> str:
    pattern = get_text(arm.child_by_field_name("pattern"))
    value = get_text(block.parent.child_by_field_name("value") if block.parent else None).lstrip(
        "&*"
    )
    if not re.fullmatch(r"_|[a-z_]\w*", pattern) or pattern in ("true", "false"):
        return collapse_whitespace(f"matches!({value}, {pattern})") if pattern else ""
    arms = (child for child in block.named_children if child.type == "match_arm" and child != arm)
    others = [get_text(other_arm.child_by_field_name("pattern")) for other_arm in arms]
    alternatives = " | ".join(others[:_MAX_ARMS] + ["..."] * (len(others) > _MAX_ARMS))
    return collapse_whitespace(f"!matches!({value}, {alternatives})") if others else ""


_CONDITION_GETTERS = {
    "if_expression": _get_if_condition,
    "let_declaration": _get_let_else_condition,
    "match_block": _get_arm_condition,
}


def _infer_macro_context(
    siblings: list[Node], index: int, names: tuple[str, ...], conditions: list[str]
) -> tuple[tuple[str, ...], list[str]]:
    """Update `names` and `conditions` for a block in a token tree, from the preceding tokens."""
    if siblings[index].children[0].type != "{":
        return names, conditions
    start = index
    while start > max(index - 80, 1) and not get_text(siblings[start - 1]).endswith((";", "}")):
        start -= 1
    text = (siblings[index].parent or siblings[index]).text or b""
    base = siblings[0].start_byte
    header = text[siblings[start].start_byte - base : siblings[index].start_byte - base]
    words = collapse_whitespace(re.sub(r"//.*|#\[.*\]", "", header.decode(errors="replace")))
    if match := re.search(r"\bfn (\$?\w+)", words):
        return (*(name for name in names if not name.endswith("!")), match[1]), []
    if match := re.match(r"(?:unsafe )?impl\b(?:.* for |<.*?> | )(\$?\w+)", words):
        return (match[1],), []
    if match := re.search(r"\bif (.+)", words):
        return names, [*conditions, match[1]]
    return names, conditions
