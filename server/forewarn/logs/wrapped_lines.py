"""Joins rows that a terminal wrapped at its width without a continuation marker."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise, starmap
from unicodedata import combining, east_asian_width

from forewarn.logs.line_patterns import BOUNDARY, is_record_start
from forewarn.logs.prefilter import Line

_MIN_WIDTH = 20
_MAX_FRAME_LENGTH = 1000
_COMMON_WIDTHS = (80, 100, 120, 132, 160)

# Rulers, borders and progress bars, which fill the terminal's width without wrapping.
_FULL_WIDTH_END = re.compile(r"(?:[=_*!─━-]{3}|_ _ ?|[│╮╯┐┘|]|--\+|%\]|/s\] *|   )$")
# IPython pads each header of a chain to one width, which looks like a terminal's.
_IPYTHON_HEADER_END = "  Traceback (most recent call last)"
_COMPLETE_FRAME = re.compile(r'File ".*", line \d+(?:,? in \S.*)?$')
_COMPLETE_PANIC = re.compile(r"panicked at \S.{0,500}:\d+:\d+:$")
_COMPLETE_GO_LOCATION = re.compile(r"\.go:\d+(?: \+0x[\da-f]+)?$")
_GO_CALL = re.compile(r"\S+\.\S*\(|created by |panic\(")
_TRUNCATED_NAME = re.compile(r" [a-z]+\.[a-z.]*$")
_FRAME_END = re.compile(r"[\w<>]+|\d*,?(?: in \S+)?")
_MARKERS = re.compile(r" *[~^]+ *$")
_TRACE_LINE_START = re.compile(
    r'[ |]*File "|\s+at \S|E  |>  |\s+\d+: |(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?::|$)'
    r"|(?:[a-z_]\w*\.)+[A-Z]\w+: |note: |stack backtrace:|\S+\.py:\d+: |\t| {8}\S*/"
)
_TRACE_KEYWORDS = (
    'File "',
    "Error",
    "Exception",
    "Traceback",
    "raise ",
    "panic",
    "thread ",
    " at ",
)
_LOCATION = re.compile(r"\.\w+:\d")
_TRUNCATED_FRAME = re.compile(
    r""" *File "(?!.*", line \d+(?:$|,? in \S))|thread '.*panicked at (?!.*\.rs:\d)"""
)
_COLUMN_HEADER = re.compile(r"( {8,})Traceback \(most recent")
_WORD_WRAPPED_FRAME = re.compile(r'  File(?! ".*", line \d+, in \S)')
_LINE_START = re.compile(r"  |[\w.]*[A-Z]\w*:(?: |$)|[\w.]*(?:Error|Exception|Interrupt)$")
_DIGITS = re.compile(r"\d+")


def unwrap_lines(lines: list[Line]) -> list[Line]:
    widths = [len(text) if text.isascii() else _get_display_width(text) for _, text in lines]
    width = max(widths, default=0)
    widest = [
        text for (_, text), line_width in zip(lines, widths, strict=True) if line_width >= width - 1
    ]
    if width < _MIN_WIDTH or not (
        _has_trace_text(widest) or _count_unclosed_brackets("".join(widest))
    ):
        return lines
    wrapped_indexes: set[int] = set()
    accumulated = ""
    for index, (line, next_line) in enumerate(pairwise(lines)):
        if widths[index] < width - 1:
            continue
        accumulated = (
            accumulated[-_MAX_FRAME_LENGTH:] if index - 1 in wrapped_indexes else ""
        ) + line[1]
        if _is_continued(accumulated, line, next_line, is_full=widths[index] == width):
            wrapped_indexes.add(index)
    pairs = [(lines[index][1], lines[index + 1][1]) for index in wrapped_indexes]
    if not (
        any(starmap(_is_certainly_wrapped, pairs)) or _is_wrap_width(width, [r for r, _ in pairs])
    ):
        return lines
    rows: list[tuple[int, list[str]]] = []
    for index, (number, text) in enumerate(lines):
        if index - 1 in wrapped_indexes:
            rows[-1][1].append(text)
        else:
            rows.append((number, [text]))
    return [(number, "".join(parts)) for number, parts in rows]


def unwrap_table_column(lines: list[Line]) -> list[Line]:
    """Undo word wrapping in a traceback that a logger has formatted as a table column."""
    result: list[Line] = []
    end = 0
    for start, match in enumerate(map(_COLUMN_HEADER.match, (text for _, text in lines))):
        if not match or start < end:
            continue
        result += lines[end:start]
        margin, end = match[1], start
        while end < len(lines) and (lines[end][1].startswith(margin) or not lines[end][1]):
            end += 1
        rows = [(number, text[len(margin) :]) for number, text in lines[start:end]]
        is_wrapped = any(_WORD_WRAPPED_FRAME.match(text) for _, text in rows)
        result += (
            [*_join_word_wrapped_rows(rows), (rows[-1][0], BOUNDARY)]
            if is_wrapped
            else lines[start:end]
        )
    return result + lines[end:]


def _join_word_wrapped_rows(rows: list[Line]) -> list[Line]:
    width = max(len(text) for _, text in rows)
    lines, previous = rows[:1], rows[0][1]
    for number, text in rows[1:]:
        if not text or not previous or _LINE_START.match(text):
            lines.append((number, text))
        else:
            # Only a word longer than the column is split.
            is_split = len(previous) == width and " " not in previous
            first, start = lines[-1]
            lines[-1] = first, start + (text if is_split else " " + text.lstrip())
        previous = text
    return lines


def _has_trace_text(rows: Iterable[str]) -> bool:
    text = "\n".join(["", *rows])
    return any(word in text for word in (*_TRACE_KEYWORDS, "\nE  ")) or bool(_LOCATION.search(text))


def _count_unclosed_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _is_certainly_wrapped(row: str, following: str) -> bool:
    """Return whether `following` completes a frame or closes a bracket that `row` starts."""
    if _COMPLETE_FRAME.search(row):
        return " in " in following
    is_formatted = following.startswith("  ") or row.endswith(tuple("([{,"))
    return (
        not is_formatted
        and _count_unclosed_brackets(row) > 0
        and not _count_unclosed_brackets(row + following)
    )


def _is_wrap_width(width: int, rows: list[str]) -> bool:
    """Return whether `rows` are evidence of wrapping at `width`, not just the longest lines."""
    if not _has_trace_text(rows):
        return False
    if width in _COMMON_WIDTHS or any(
        _TRUNCATED_FRAME.match(row) or row[-1] == " " for row in rows
    ):
        return True
    return len({_DIGITS.sub("0", row) for row in rows}) > 1


def _is_continued(accumulated: str, line: Line, next_line: Line, *, is_full: bool) -> bool:
    (number, row), (next_number, following) = line, next_line
    # Text copied from a screen has no tabs.
    if not following or next_number != number + 1 or "\t" in row:
        return False
    if not is_full:
        # A wide character does not fit in the last cell.
        return _get_display_width(following[0]) == 2
    if row.endswith(_IPYTHON_HEADER_END) and not following.startswith(":"):
        return False
    if _MARKERS.match(following):
        return not row.strip(" ~^")
    if (_FULL_WIDTH_END.search(row[-8:]) and row.strip()) or _has_same_prefix(row, following):
        return False
    if _COMPLETE_PANIC.search(accumulated) or (
        _GO_CALL.match(following) and _COMPLETE_GO_LOCATION.search(row)
    ):
        return False
    if _COMPLETE_FRAME.search(accumulated):
        return bool(_FRAME_END.fullmatch(following)) and not _TRACE_LINE_START.match(following)
    if _TRUNCATED_FRAME.match(accumulated) or (
        following[0].islower() and _TRUNCATED_NAME.search(row)
    ):
        return True
    return not (_TRACE_LINE_START.match(following) or is_record_start(following))


def _has_same_prefix(row: str, following: str) -> bool:
    one, other = (_DIGITS.sub("0", text.lstrip()[:40]) for text in (row, following))
    first_word = one.partition(" ")[0]
    if first_word.endswith((":", "]")) and other.partition(" ")[0] == first_word:
        return True
    return bool(one) and one[:6] == other[:6]


def _get_display_width(text: str) -> int:
    return sum(
        2 if east_asian_width(char) in "WF" else 0 if combining(char) else 1 for char in text
    )
