"""Traces serialized on one line: in a JSON record, or with escaped newlines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from forewarn.logs.line_patterns import BOUNDARY, is_record_start
from forewarn.logs.prefilter import Line

_MAX_TERMINAL_WIDTH = 400
_MAX_ROWS, _MAX_ATTEMPTS = 400, 8
# A trace escaped onto one line by `repr`, logfmt or syslog.
_ESCAPED_TRACE = re.compile(r'(\\+n|#012)(?:  File \\*"|(?:    |\\+t|#011)at |goroutine \d)')
# The closing quote, and the record's other fields.
_ESCAPED_TRACE_SUFFIX = re.compile(r"""["'](?:,? [\w.]+=.*)?$""")
_ESCAPE_SEQUENCE = re.compile(r"""\\+(?:r\\+)?n|#012|\\+t|#011|\\+["']|\\{2,}""")


def unwrap_records(lines: list[Line]) -> list[Line]:
    """Join the rows of each JSON record or escaped trace in `lines` that a terminal wrapped."""
    width = max(len(text) for _, text in lines)
    if width > _MAX_TERMINAL_WIDTH:
        return lines
    result, index = [], 0
    while index < len(lines):
        number, text = lines[index]
        rows = [text]
        # Text copied from a screen has lost the trailing spaces of each row.
        if len(text) >= width - 1:
            rows = _find_record_rows(lines, index, width) or _find_escaped_rows(lines, index, width)
            if len(rows) > 1 and _is_serialized(joined_text := _join_rows(rows, width)):
                result.append((number, joined_text))
                index += len(rows)
                continue
        result += lines[index : index + len(rows)]
        index += len(rows)
    return result


def _find_record_rows(lines: list[Line], index: int, width: int) -> list[str]:
    rows: list[str] = []
    if (start := lines[index][1].find('{"')) < 0:
        return rows
    opening, attempts = lines[index][1][start : start + 6], 0
    for _, text in lines[index : index + _MAX_ROWS]:
        if rows and text.startswith(opening, start):
            break
        rows.append(text)
        if text.endswith("}"):
            if _is_json(_join_rows(rows, width)):
                return rows
            if (attempts := attempts + 1) == _MAX_ATTEMPTS:
                break
    return []


def _find_escaped_rows(lines: list[Line], index: int, width: int) -> list[str]:
    end = index
    # Unwrapped lines of equal length start with the same characters.
    if index + 1 < len(lines) and lines[index][1][:4] == lines[index + 1][1][:4]:
        return [lines[index][1]]
    while end + 1 < len(lines) and len(lines[end][1]) >= width - 1:
        if lines[end][1].endswith(("'", '"')) and is_record_start(lines[end + 1][1]):
            break
        end += 1
    rows = [text for _, text in lines[index : end + 1]]
    # A single full-width row is no evidence of wrapping: every text has a longest line.
    return rows if len(rows) > 2 else rows[:1]


def _join_rows(rows: list[str], width: int) -> str:
    return "".join(row.ljust(width) for row in rows).rstrip()


def _is_serialized(text: str) -> bool:
    return _is_json(text) or _is_escaped_trace(text)


def _is_json(text: str) -> bool:
    try:
        json.loads(text[text.index('{"') :])
    except (ValueError, RecursionError):
        return False
    return True


def unescape_trace(text: str) -> Iterator[str]:
    if not _is_escaped_trace(text):
        yield text
        return
    unescaped = _ESCAPE_SEQUENCE.sub(_decode_escape, text).replace(
        "Traceback (most", "\nTraceback (most", 1
    )
    *lines, last = unescaped.split("\n")
    is_quoted = lines[0].endswith(("'", '"'))
    yield from (*lines, _ESCAPED_TRACE_SUFFIX.sub("", last) if is_quoted else last, BOUNDARY)


def _is_escaped_trace(text: str) -> bool:
    """Return whether `text` is an escaped trace, not an error that quotes one, as in asyncio."""
    if not _ESCAPED_TRACE.search(text):
        return False
    is_error = "Traceback (most" in text and re.match(r"[\w.]+(?:Error|Exception): ", text)
    return not is_error and not text.startswith(("future: ", "    ", "E  ", ">  "))


def _decode_escape(match: re.Match[str]) -> str:
    escape = match[0]
    return {"n": "\n", "2": "\n", "t": "\t", "1": "\t"}.get(escape[-1], escape[-1])
