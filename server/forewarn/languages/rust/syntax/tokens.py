"""Token trees for macro input and output, and their conversion back to syntax nodes."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Protocol

from tree_sitter import Node

from forewarn.languages.rust.syntax.parsing import (
    SourceFile,
    SourceRange,
    parse_source,
    strip_unstable_syntax,
)

_TOKEN = re.compile(
    rb"""\s*(?://[^\n]*\s*|/\*.*?\*/\s*)*
    ( [bc]?r(\#*)".*?"\2 | [bc]?"(?:[^"\\]|\\.)*"
    | b?'(?:[^'\\\x80-\xff]|[\x80-\xff]+|\\.[^']*)' | '\w+
    | \d\w*(?:\.(?![.A-Za-z_])\w*)?(?:(?<=\d[eE])[+-]\d\w*)?
    | (?:r\#)?[\w\x80-\xff]+
    | \.\.[.=]? | :: | [-=]> | && | \|\| | <<=? | >>=? | [-+*/%^&|=!<>]= | \S | \Z )""",
    re.VERBOSE | re.DOTALL,
)
CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
# Attributes that do not affect evaluation, and make up most of the standard library's macros.
DROPPED_ATTRIBUTES = frozenset(
    {"doc", "stable", "unstable", "rustc_const_stable", "must_use", "inline"}
)


class HygieneMark:
    """Distinguishes the identifiers that one macro expansion introduced."""

    __slots__ = ("call_site", "defining_unit", "outer")

    def __init__(
        self, defining_unit: object, call_site: SourceRange | None, outer: HygieneMark | None
    ) -> None:
        # The crate that `$crate` refers to.
        self.defining_unit = defining_unit
        self.call_site = call_site
        # The mark of the code around the macro's definition.
        self.outer = outer


class Token:
    """One token, or with `inner` a bracketed group whose text is its opening bracket."""

    __slots__ = ("defining_unit", "end", "file", "inner", "mark", "start", "text")

    def __init__(
        self,
        text: str,
        file: SourceFile,
        start: int,
        end: int,
        inner: list[Token] | None = None,
        mark: HygieneMark | None = None,
        defining_unit: object = None,
    ) -> None:
        self.text = text
        self.file = file
        self.start = start
        self.end = end
        self.inner = inner
        self.mark = mark
        # Set on the `crate` token that `$crate` expands to.
        self.defining_unit = defining_unit

    def with_text(self, text: str, inner: list[Token] | None = None) -> Token:
        return Token(text, self.file, self.start, self.end, inner, self.mark)

    @property
    def is_word(self) -> bool:
        return self.text.removeprefix("r#").isidentifier()


def tokenize_range(file: SourceFile, start: int, end: int) -> list[Token]:
    top: list[Token] = []
    current = top
    stack: list[list[Token]] = []
    for match in _TOKEN.finditer(file.data, start, end):
        text = match[1].decode(errors="replace")
        if text in (")", "]", "}") and stack:
            inner, current = current, stack.pop()
            current[-1].end = match.end()
            if (
                inner
                and inner[0].text in DROPPED_ATTRIBUTES
                and current[-2:-1]
                and current[-2].text == "#"
            ):
                del current[-2:]
        elif text:
            current.append(token := Token(text, file, match.start(1), match.end()))
            if text in CLOSING_BRACKETS:
                stack.append(current)
                current = token.inner = []
    return top


def flatten_tokens(tokens: Sequence[Token]) -> Iterator[Token]:
    stack = list(tokens)
    while stack:
        token = stack.pop()
        yield token
        stack += token.inner or ()


def split_tokens(tokens: Sequence[Token], separator: str) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == separator:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces if pieces[-1] else pieces[:-1]


def stringify_tokens(tokens: Sequence[Token]) -> str:
    """Return `tokens` as text, approximately as `stringify!` does."""
    return _TokenWriter(tokens).data.decode().strip()


class NodeSource(Protocol):
    """The origin of parsed nodes: a file, or the output of a macro."""

    @property
    def root(self) -> Node: ...

    def get_span(self, node: Node) -> SourceRange: ...

    def get_first_token(self, node: Node) -> Token | None:
        """Return the first token of `node`; None in a file, where tokens have no hygiene mark."""

    def get_tokens(self, node: Node) -> list[Token]: ...

    def get_body(self, item: Node) -> Node | None: ...


class FileSource:
    def __init__(self, file: SourceFile) -> None:
        self.file = file

    @property
    def root(self) -> Node:
        return self.file.root

    def get_span(self, node: Node) -> SourceRange:
        return SourceRange(self.file, node.start_byte, node.end_byte)

    def get_first_token(self, node: Node) -> Token | None:
        return None

    def get_tokens(self, node: Node) -> list[Token]:
        return tokenize_range(self.file, node.start_byte, node.end_byte)

    def get_body(self, item: Node) -> Node | None:
        return self.file.get_body(item)


class _TokenWriter:
    def __init__(self, tokens: Sequence[Token], prefix: bytes = b"") -> None:
        self.data = bytearray(prefix)
        self.offsets: list[int] = []
        # A group appears twice, once for each bracket.
        self.tokens: list[Token] = []
        self.group_ends: dict[int, int] = {}
        self._write_tokens(tokens)

    def _write_tokens(self, tokens: Sequence[Token]) -> None:
        data, end = self.data, tokens[0].start if tokens else 0
        for token in tokens:
            if token.start != end:
                data += b" "
            end, index = token.end, len(self.tokens)
            self._append_token(token, token.text)
            if token.inner is not None:
                self._write_tokens(token.inner)
                self.group_ends[index] = len(self.tokens)
                self._append_token(token, CLOSING_BRACKETS[token.text])

    def _append_token(self, token: Token, text: str) -> None:
        self.offsets.append(len(self.data))
        self.tokens.append(token)
        self.data += text.encode()


class ExpansionSource:
    """Tokens parsed as code, inside a wrapper that gives them their context."""

    def __init__(
        self, tokens: Sequence[Token], fallback: SourceRange, prefix: str, suffix: str
    ) -> None:
        self._writer = _TokenWriter(tokens, prefix.encode())
        self._fallback = fallback
        self.root = parse_source(strip_unstable_syntax(bytes(self._writer.data) + suffix.encode()))

    def get_body(self, item: Node) -> Node | None:
        return item.child_by_field_name("body")

    def _get_token_index(self, offset: int) -> int:
        return bisect_right(self._writer.offsets, offset) - 1

    def get_span(self, node: Node) -> SourceRange:
        first = self.get_first_token(node)
        if first is None:
            return self._fallback
        last = self._writer.tokens[self._get_token_index(max(node.end_byte - 1, node.start_byte))]
        is_contiguous = (
            last.file is first.file and last.mark is first.mark and last.end > first.start
        )
        call_site = first.mark.call_site if first.mark else None
        return SourceRange(
            first.file, first.start, last.end if is_contiguous else first.end, call_site
        )

    def get_first_token(self, node: Node) -> Token | None:
        index = self._get_token_index(node.start_byte)
        return self._writer.tokens[index] if index >= 0 else None

    def get_tokens(self, node: Node) -> list[Token]:
        tokens = []
        index, last = (
            self._get_token_index(node.start_byte),
            self._get_token_index(node.end_byte - 1),
        )
        while 0 <= index <= last:
            tokens.append(self._writer.tokens[index])
            index = self._writer.group_ends.get(index, index) + 1
        return tokens
