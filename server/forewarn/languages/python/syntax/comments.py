"""Finds Python's comments. `tokenize` rejects magics, half-typed code and newer f-strings."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import pairwise

from forewarn.base.positions import LineIndex, normalize_newlines
from forewarn.base.types import Document, Span

_STRING_START = r"""(?P<prefix>(?<!\w)[A-Za-z]{1,2})?(?P<quote>"{3}|'{3}|["'])"""
_CODE_TOKEN = re.compile(rf"#[^\n]*|{_STRING_START}|\\\n|[][(){{}}\n:]")
_STRING_TOKEN = re.compile(r"""\\[^{]|\{\{?|["'\n]""")
_TEMPLATE_PREFIX = re.compile(r"r?[ft]|[ft]r", re.IGNORECASE)
# A shell escape or a magic takes the rest of its line as text, unless it runs that as Python.
_MAGIC_LINE = re.compile(
    r"[ \t]*(?:[\w., ]+=[ \t]*)?(?:!|%(?!%?(?:time|timeit|prun)\b))(?:\\\n|[^\n])*"
)
_MAX_FIELD_DEPTH = 50


class PythonComments:
    def __init__(self, document: Document) -> None:
        self._lines = LineIndex(normalize_newlines(document.text))
        self._comments: dict[int, str] = {}
        # The lines that end outside any string, continuation or magic.
        self._open_ended_lines: set[int] = set()
        self._statement_starts: list[int] = []
        # Each cell is compiled alone, so a string or bracket cannot run into the next.
        offsets = [self._lines.get_offset(line, 1) for line in document.cell_starts or (1,)]
        for start, end in pairwise([*offsets, len(self._lines.text)]):
            while start < end:
                self._statement_starts.append(self._get_line(start))
                magic = _MAGIC_LINE.match(self._lines.text, start, end)
                start = magic.end() + 1 if magic else self._scan_statement(start, end)
        if self._lines.text.endswith("\n"):
            self._statement_starts.append(len(self._lines))

    def get_comment(self, line: int) -> str:
        return self._comments.get(line, "")

    def find_comment_line(self, line: int) -> int | None:
        _, last_line = self.get_statement_lines(Span(line, 1, line, 1))
        return next((n for n in range(line, last_line + 1) if n in self._open_ended_lines), None)

    def get_statement_lines(self, span: Span) -> tuple[int, int]:
        starts = self._statement_starts
        index = bisect_right(starts, span.line)
        next_start = starts[index] if index < len(starts) else len(self._lines) + 1
        return starts[index - 1] if index else 1, next_start - 1

    def _get_line(self, offset: int) -> int:
        return self._lines.get_position(offset)[0]

    def _scan_statement(self, offset: int, end: int) -> int:
        """Record the comments of the logical line at `offset`, and return the offset after it."""
        text, depth = self._lines.text, 0
        while token := _CODE_TOKEN.search(text, offset, end):
            offset = token.end()
            if token["quote"]:
                offset, is_closed = _skip_string(text, token, end)
                if not is_closed:
                    return offset
            elif token[0].startswith("#"):
                self._comments[self._get_line(token.start())] = token[0]
            elif token[0] == "\n":
                self._open_ended_lines.add(self._get_line(token.start()))
                if depth <= 0:
                    return offset
            else:
                depth += (token[0] in "([{") - (token[0] in ")]}")
        if not text.endswith("\\", offset, end) and not text.endswith("\n", 0, end):
            self._open_ended_lines.add(self._get_line(end))
        return end


def _skip_string(text: str, start: re.Match[str], end: int, depth: int = 0) -> tuple[int, bool]:
    """Return the offset after the string that `start` opens, and whether it is terminated."""
    quote, offset = start["quote"], start.end()
    has_fields = _TEMPLATE_PREFIX.fullmatch(start["prefix"] or "") and depth < _MAX_FIELD_DEPTH
    while token := _STRING_TOKEN.search(text, offset, end):
        offset = token.end()
        if text.startswith(quote, token.start(), end):
            return token.start() + len(quote), True
        if token[0] == "\n" and len(quote) == 1:
            return offset, False
        if token[0] == "{" and has_fields:
            offset = _skip_field(text, offset, end, depth + 1)
    return end, False


def _skip_field(text: str, offset: int, end: int, depth: int) -> int:
    """Return the offset after the f-string replacement field whose expression is at `offset`."""
    bracket_depth = 0
    while token := _CODE_TOKEN.search(text, offset, end):
        offset = token.end()
        if token["quote"]:
            offset, is_closed = _skip_string(text, token, end, depth)
            if not is_closed:
                # The field is half-typed, and this quote ends the enclosing string.
                return token.start("quote")
        elif bracket_depth <= 0 and token[0] in ("}", ":"):
            # A format specification is literal text, with fields of its own.
            return offset
        else:
            bracket_depth += (token[0] in "([{") - (token[0] in ")]}")
    return end
