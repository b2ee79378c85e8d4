"""Parses a macro's input or output tokens as items, a type, a block, an expression or a pattern.

The grammar has only one start symbol, so the tokens are wrapped in an item that provides their
context. In each function, `call` locates the nodes that belong to that wrapper.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from forewarn.languages.rust.syntax.expansion import ExpansionError
from forewarn.languages.rust.syntax.parsing import SourceRange, list_children
from forewarn.languages.rust.syntax.tokens import ExpansionSource, NodeSource, Token


class ParsedTokens(NamedTuple):
    """A syntax node, and the source that maps it back to the tokens it was parsed from."""

    source: NodeSource
    node: Node


def get_macro_arguments(source: NodeSource, call: Node) -> list[Token]:
    """Return the tokens between the delimiters of the macro invocation `call`."""
    return source.get_tokens(call)[-1].inner or []


def parse_items(tokens: Sequence[Token], call: SourceRange) -> ParsedTokens:
    """Parse `tokens` as the items of a module. Syntax errors stay in the tree."""
    source = ExpansionSource(tokens, call, "", "")
    return ParsedTokens(source, source.root)


def parse_type(tokens: Sequence[Token], call: SourceRange) -> ParsedTokens:
    """Parse `tokens` as a type, or raise `ExpansionError`."""
    return _parse_field(tokens, call, "type T = ", ";", "type")


def parse_block(tokens: Sequence[Token], call: SourceRange) -> ParsedTokens:
    """Parse `tokens` as the statements of a block, or raise `ExpansionError`."""
    return _parse_field(tokens, call, "fn f(){", "}", "body")


def parse_expression(tokens: Sequence[Token], call: SourceRange) -> ParsedTokens:
    """Parse `tokens` as a parenthesized expression, or raise `ExpansionError`."""
    return _parse_statement(tokens, call, "(", ")")


def parse_array(tokens: Sequence[Token], call: SourceRange) -> ParsedTokens:
    """Parse `tokens` as the inside of an array expression, or raise `ExpansionError`."""
    return _parse_statement(tokens, call, "[", "]")


def parse_pattern(tokens: Sequence[Token], call: SourceRange) -> ParsedTokens:
    """Parse `tokens` as a pattern, or raise `ExpansionError`."""
    source, declaration = _parse_statement(tokens, call, "let ", "=x;")
    if (pattern := declaration.child_by_field_name("pattern")) is None:
        raise ExpansionError
    return ParsedTokens(source, pattern)


def _parse_statement(
    tokens: Sequence[Token], call: SourceRange, prefix: str, suffix: str
) -> ParsedTokens:
    source, body = _parse_field(tokens, call, "fn f(){" + prefix, suffix + "}", "body")
    return ParsedTokens(source, list_children(body)[0])


def _parse_field(
    tokens: Sequence[Token], call: SourceRange, prefix: str, suffix: str, field_name: str
) -> ParsedTokens:
    """Return the field `field_name` of the item that `prefix`, `tokens` and `suffix` form."""
    source = ExpansionSource(tokens, call, prefix, suffix)
    node = source.root.children[0].child_by_field_name(field_name)
    if node is None or source.root.has_error:
        raise ExpansionError
    return ParsedTokens(source, node)
