"""Parsed source files and byte ranges within them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Range

from forewarn.base.positions import LineIndex
from forewarn.base.types import Location, Span
from forewarn.languages.rust.syntax.folding import find_folds

_LINE_END = re.compile(rb"\r\n?|\n")
_NOT_LINE_END = re.compile(rb"[^\r\n]")
# Unstable syntax of the standard library, which the grammar lacks and evaluation does not need.
_UNSTABLE_SYNTAX = [
    (b"const", re.compile(rb"const(?:(?<=\[const)\]|(?<=~const))")),
    (b"const", re.compile(rb"const(?= (?:unsafe )?(?:trait|impl)\b)")),
    (b"const", re.compile(rb"const(?:(?<=impl const)|(?<=> const))(?= [\w$:]+[ <\n:])(?! fn)")),
    (b"safe fn", re.compile(rb"safe(?<= safe)(?= fn)")),
    (b"auto trait", re.compile(rb"auto(?= trait)")),
    (b"macro ", re.compile(rb"\n( *)(?:pub\S* )?macro \w+.*(?:\n(?:\1[ )].*)?)*?\n\1\}")),
]
_EMPTY_BLOCK = re.compile(rb"^([ \t]*)\w[^\n]*\{\r?\n(?!\1[ \t}]|\r?\n)", re.MULTILINE)
_MAX_REPAIRS = 6
_MAX_REPAIR_CANDIDATES = 10
# Each attempt at repair parses the file again.
_MAX_REPARSED_BYTES = 4 * 2**20


@cache
def _get_language() -> Language:
    return Language(tree_sitter_rust.language())


def parse_source(data: bytes) -> Node:
    return Parser(_get_language()).parse(data).root_node


def get_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def list_children(node: Node | None) -> list[Node]:
    """Return the named children of `node`, excluding comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def _blank_out(data: bytes) -> bytes:
    return _NOT_LINE_END.sub(b" ", data)


def strip_unstable_syntax(data: bytes) -> bytes:
    """Replace nightly-only syntax in `data` with spaces, preserving byte offsets."""
    for trigger, pattern in _UNSTABLE_SYNTAX:
        if trigger in data:
            data = pattern.sub(lambda match: _blank_out(match[0]).replace(b" ", b"\v"), data)
    return data.replace(b"[\v", b"  ").replace(b"~\v", b"  ").replace(b"\v", b" ")


class SourceFile:
    """A file, read and parsed on demand. If `folded`, only `get_body` parses an item's body."""

    def __init__(
        self,
        path: str,
        text: str | Callable[[], str],
        *,
        unstable: bool = False,
        folded: bool = False,
    ) -> None:
        self.path = path
        self._text = text
        self._is_unstable = unstable
        self._is_folded = folded
        self._fold_ends: set[int] = set()
        # Incomplete lines that `repair_syntax` excluded from the tree.
        self.gaps: list[SourceRange] = []

    @cached_property
    def text(self) -> str:
        return self._text if isinstance(self._text, str) else self._text()

    @cached_property
    def data(self) -> bytes:
        return self.text.encode(errors="replace")

    @cached_property
    def _parsed(self) -> bytes:
        return strip_unstable_syntax(self.data) if self._is_unstable else self.data

    @cached_property
    def root(self) -> Node:
        end = len(self.data)
        return self._parse_range(0, end, folded_from=0 if self._is_folded else end)

    def parse_item(self, start: int, end: int) -> Node:
        """Parse only the item between the offsets `start` and `end`, with its body folded."""
        line_start = max(self.data.rfind(b"\n", 0, start), 0)
        is_first = not self.data[line_start:start].strip()
        root = self._parse_range(start, end, folded_from=line_start if is_first else start)
        if root.has_error:
            # A fold may have ended in a string.
            root = self._parse_range(start, end, folded_from=end)
        item = root.child(0) if root.child_count else None
        return item.children[0] if item and item.type == "expression_statement" else item or root

    def get_body(self, item: Node) -> Node | None:
        body = item.child_by_field_name("body")
        if body is None or body.end_byte - 1 not in self._fold_ends:
            return body
        folded_from = body.end_byte if item.type == "function_item" else body.start_byte
        reparsed = self._parse_range(item.start_byte, item.end_byte, folded_from=folded_from).child(
            0
        )
        is_complete = reparsed and (reparsed.type, reparsed.end_byte) == (item.type, item.end_byte)
        return reparsed.child_by_field_name("body") if reparsed and is_complete else None

    def _parse_range(self, start: int, end: int, *, folded_from: int) -> Node:
        skipped = list(find_folds(self._parsed, folded_from, end))
        self._fold_ends.update(after for _, after in skipped)
        edges = [start, *(edge for fold in skipped for edge in fold), end]
        # Only offsets are read from the tree, so rows and columns need not be right.
        included_ranges = [
            Range((0, 0), (0, 0), *offsets) for offsets in zip(edges[::2], edges[1::2], strict=True)
        ]
        return (
            Parser(_get_language(), included_ranges=included_ranges).parse(self._parsed).root_node
        )

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in _LINE_END.finditer(self.data))]

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def get_offset(self, line: int, column: int) -> int:
        start = self._line_starts[min(max(line, 1), len(self._line_starts)) - 1]
        return start + len(self.lines.get_line(line)[: column - 1].encode(errors="replace"))

    def get_span(self, start: int, end: int) -> Span:
        line, end_line = self.get_line_number(start), self.get_line_number(end)
        column, end_column = (
            start - self._line_starts[line - 1],
            end - self._line_starts[end_line - 1],
        )
        return self.lines.convert_byte_span(line, column, end_line, end_column)

    def repair_syntax(self) -> None:
        """Blank out incomplete lines, so that the parser's error recovery discards nothing else."""
        data, attempts = self.data, _MAX_REPARSED_BYTES // (len(self.data) + 1)
        while self.root.has_error and len(self.gaps) < _MAX_REPAIRS:
            candidates: list[tuple[int, int, Node, bytes, SourceRange]] = []
            for gap in self._list_repair_candidates(data)[: max(attempts, 0)]:
                attempts -= 1
                repaired = (
                    data[: gap.start] + _blank_out(data[gap.start : gap.end]) + data[gap.end :]
                )
                root = parse_source(repaired)
                candidates.append((_count_error_bytes(root), len(candidates), root, repaired, gap))
                if not root.has_error:
                    break
            if not candidates or min(candidates)[0] >= _count_error_bytes(self.root):
                return
            _, _, self.root, data, gap = min(candidates)
            self.gaps.append(gap)

    def _list_repair_candidates(self, data: bytes) -> list[SourceRange]:
        """Return the lines around the first syntax error, those that look incomplete first."""
        error = next(_iterate_errors(self.root), self.root)
        ends = [*self._line_starts[1:], len(data)]
        ranked = []
        for line in range(
            max(self.get_line_number(error.start_byte) - 2, 0), self.get_line_number(error.end_byte)
        ):
            code = data[self._line_starts[line] : ends[line]].partition(b"//")[0].strip()
            if code.strip(b"{}"):
                is_terminated = code.endswith((b";", b"{", b"}", b",", b"]"))
                is_balanced = code.count(b"(") == code.count(b")") and not code.count(b'"') % 2
                ranked.append((is_terminated + is_balanced, line))
        # An unclosed brace causes an error much later, but has no indented line after it.
        unclosed = (self.get_line_number(match.end(1)) - 1 for match in _EMPTY_BLOCK.finditer(data))
        ranked += [(0, line) for line in unclosed]
        best = sorted(ranked)[:_MAX_REPAIR_CANDIDATES]
        return [SourceRange(self, self._line_starts[line], ends[line]) for _, line in best]


def _iterate_errors(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node.is_error or node.is_missing:
            yield node
        elif node.type != "macro_definition":
            stack += [child for child in reversed(node.children) if child.has_error]


def _count_error_bytes(root: Node) -> int:
    return sum(1 + node.end_byte - node.start_byte for node in _iterate_errors(root))


class SourceRange:
    """A byte range in a file. In a macro expansion, `call_site` is the range of the macro call."""

    __slots__ = ("call_site", "end", "file", "start")

    def __init__(
        self, file: SourceFile, start: int, end: int, call_site: SourceRange | None = None
    ) -> None:
        self.file = file
        self.start = start
        self.end = end
        self.call_site = call_site

    @property
    def text(self) -> str:
        return " ".join(self.file.data[self.start : self.end].decode(errors="replace").split())

    @property
    def line(self) -> int:
        return self.file.get_line_number(self.start)

    @property
    def location(self) -> Location:
        return Location(self.file.path, self.file.get_span(self.start, self.end))

    def list_expansion_chain(self) -> list[SourceRange]:
        """Return the enclosing macro call sites, outermost first, followed by this range."""
        return [*self.call_site.list_expansion_chain(), self] if self.call_site else [self]

    @property
    def outermost(self) -> SourceRange:
        """The outermost macro call site, in the enclosing function's own text, or this range."""
        return self.call_site.outermost if self.call_site else self
