"""Selects the lines of a stream that may hold a trace, at the speed of a substring search.

The selection depends only on the text, never on chunk boundaries.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import NamedTuple

# A longer line keeps its start and its end.
MAX_LINE_LENGTH = 128 * 1024
# Lines are read in excerpts of at most this size, which overlap.
MAX_EXCERPT_LINES = 8000
MAX_EXCERPT_CHARS = 4 * 1024 * 1024
# How many of the stream's last lines may be a message without matching a trigger.
TAIL_LINES = 20
_LOOKBACK_LINES = 60
# Copies of this size stay in the CPU cache, and need no new memory from the system.
_SEGMENT_CHARS = 32 * 1024

_COLOUR = r"(?:(?:\x1b|\^\[)\[[\d;]{0,20}m){0,4}"
_MEASUREMENT = r"[-+]?(?:\d*+\.\d++(?!\.)|\d++(?! [A-Za-z]))"
# (lines before, lines after) that a parser may need, by the name of the group that matched.
_CONTEXT_LINES = {
    "line": (0, 0),
    "message": (3, 12),
    "traceback": (8, 55),
    "stack": (_LOOKBACK_LINES, 55),
    # A format that prints whole functions between one trigger and the next.
    "listing": (_LOOKBACK_LINES, 1500),
}
# Each pattern costs a pass over the text, so triggers with the same first letter share one. Each
# starts with a literal, which `re` finds ten times as fast as an alternation.
_TRIGGERS = [
    re.compile(pattern)
    for pattern in (
        rf'E(?:(?:rror|xception){_COLOUR}(?:: ?+(?!{_MEASUREMENT})| \[|",)(?P<message>)'
        r"|(?:RRORS =|   (?<!\wE   ))(?P<listing>)|RROR(?P<line>)|=(?<=BACKTRACE=)(?P<stack>))",
        rf'F(?:(?:ile {_COLOUR}(?:\\*"|  )|atal Python)(?P<traceback>)|AILURES(?P<listing>)'
        r"|(?:AIL(?:: |  |ED \S+ - |ED\. \d)|ailure')(?P<stack>)|ATAL(?P<line>))",
        r"T(?:raceback(?: \(most recent call last\):(?P<traceback>)|(?P<listing>))"
        r"|he application panicked(?P<stack>))",
        r"at (?:(?<=\tat )|(?<=  at )|(?<=\dmat )|(?<=\\tat )|(?<=#011at )"
        r"|(?<=panicked at ))(?P<stack>)",
        r"goroutine \d(?P<stack>)",
        r">   (?<![^\s:\]|]>   )(?P<listing>)",
        r"`node --trace-uncaught(?P<stack>)",
    )
]

_NON_ERROR_LEVEL = re.compile(r"(?:INFO|DEBUG|WARN(?:ING)?)\b.*[a-z] [\w.]*+$")

Line = tuple[int, str]


class Excerpt(NamedTuple):
    lines: list[Line]
    # The traces of these line numbers belong to this excerpt; the other lines are context.
    owned: range
    # The number of the first line of the stream's tail, if the stream ends here.
    tail_start: int | None = None


def has_trigger(text: str) -> bool:
    return any(trigger.search(text) for trigger in _TRIGGERS)


class Prefilter:
    def __init__(self) -> None:
        self._partial_line = ""
        self._line_count = 0
        self._recent_lines: list[str] = []
        self._lines: list[Line] = []
        self._size = 0
        self._first_owned = 0
        # The latest contiguous range of selected lines.
        self._contiguous_from, self._selected_until = 1, 0
        self._required_until = 0

    def feed_text(self, text: str) -> Iterator[Excerpt]:
        """Yield the excerpts that `text` completes."""
        # With segments this small, only a line continued from the previous one can be too long.
        size = min(_SEGMENT_CHARS, MAX_LINE_LENGTH)
        for start in range(0, len(text), size):
            segment = text[start : start + size]
            first_newline, last_newline = segment.find("\n"), segment.rfind("\n")
            if first_newline < 0:
                self._partial_line = _truncate_line(self._partial_line + segment)
                continue
            block = (
                _truncate_line(self._partial_line + segment[:first_newline])
                + segment[first_newline : last_newline + 1]
            )
            self._partial_line = segment[last_newline + 1 :]
            yield from self._scan_block(block)

    def peek_remainder(self) -> Iterator[Excerpt]:
        """Yield the remaining excerpts as if the stream ended here, without changing `self`."""
        clone = copy.copy(self)
        clone._lines = self._lines.copy()
        if self._partial_line:
            yield from clone.feed_text("\n")
        tail = clone._line_count - TAIL_LINES + 1
        yield from clone._select_lines(
            tail, clone._line_count, clone._recent_lines, clone._line_count
        )
        yield Excerpt(clone._lines, range(clone._first_owned, clone._line_count + 1), tail)

    def _scan_block(self, block: str) -> Iterator[Excerpt]:
        hits = sorted(
            (match.start(), match.lastgroup or "")
            for trigger in _TRIGGERS
            # A single-character search is faster still.
            if trigger.pattern[0] in block
            for match in trigger.finditer(block)
            if match.lastgroup != "message" or not _is_after_non_error_level(block, match.start())
        )
        if not hits and self._required_until <= self._line_count:
            self._line_count += block.count("\n")
            self._recent_lines = (
                self._recent_lines + block.rsplit("\n", _LOOKBACK_LINES + 1)[:-1]
            )[-_LOOKBACK_LINES:]
            return
        buffered = self._recent_lines + block.split("\n")[:-1]
        last_number = self._line_count + len(buffered) - len(self._recent_lines)
        number, position = self._line_count + 1, 0
        for offset, kind in hits:
            number += block.count("\n", position, offset)
            position = offset
            before, after = _CONTEXT_LINES[kind]
            yield from self._select_required_lines(number, buffered, last_number)
            if number - _LOOKBACK_LINES > self._required_until and self._lines:
                yield Excerpt(self._lines, range(self._first_owned, self._selected_until + 1))
                self._lines, self._size = [], 0
            yield from self._select_lines(number - before, number, buffered, last_number)
            self._required_until = max(self._required_until, number + after)
        yield from self._select_required_lines(last_number, buffered, last_number)
        self._line_count, self._recent_lines = last_number, buffered[-_LOOKBACK_LINES:]

    def _select_required_lines(
        self, limit: int, buffered: list[str], last_number: int
    ) -> Iterator[Excerpt]:
        return self._select_lines(
            self._selected_until + 1, min(self._required_until, limit), buffered, last_number
        )

    def _select_lines(
        self, start: int, end: int, buffered: list[str], last_number: int
    ) -> Iterator[Excerpt]:
        """Select lines `start` to `end` from `buffered`, whose last line is `last_number`."""
        start = max(start, 1)
        if start < self._contiguous_from:
            # A later trigger needs more preceding context than an earlier one did.
            while self._lines and self._lines[-1][0] >= start:
                self._size -= len(self._lines.pop()[1])
            self._selected_until = start - 1
            self._contiguous_from = start
        elif start > self._selected_until + 1:
            self._contiguous_from = start
        start = max(start, self._selected_until + 1)
        texts = buffered[
            len(buffered) + start - last_number - 1 : max(len(buffered) + end - last_number, 0)
        ]
        size = self._size + sum(map(len, texts))
        if len(self._lines) + len(texts) < MAX_EXCERPT_LINES and size < MAX_EXCERPT_CHARS:
            self._lines += enumerate(texts, start)
            self._size, self._selected_until = size, end if texts else self._selected_until
            return
        for number, text in enumerate(texts, start):
            self._lines.append((number, text))
            self._size += len(text)
            self._selected_until = number
            if len(self._lines) >= MAX_EXCERPT_LINES or self._size >= MAX_EXCERPT_CHARS:
                yield self._split_excerpt()

    def _split_excerpt(self) -> Excerpt:
        lines = self._lines
        overlap = len(lines) // 8
        owned = range(self._first_owned, lines[-overlap][0])
        self._first_owned = owned.stop
        self._lines = lines[-2 * overlap :]
        self._size = sum(len(text) for _, text in self._lines)
        return Excerpt(lines, owned)


def _is_after_non_error_level(block: str, offset: int) -> bool:
    """Return whether `offset` follows a level below ERROR. A trace there has other triggers."""
    return bool(_NON_ERROR_LEVEL.search(block[max(offset - 200, 0) : offset].rpartition("\n")[2]))


def _truncate_line(line: str) -> str:
    half = MAX_LINE_LENGTH // 2
    return line if len(line) <= MAX_LINE_LENGTH else line[:half] + line[-half:]
