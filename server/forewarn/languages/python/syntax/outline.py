"""Finds a library file's functions without parsing them, as most are never needed."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

STRING_LITERAL = (
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
    r'|"(?:[^"\\\n]++|\\.)*+"'
    r"|'(?:[^'\\\n]++|\\.)*+'"
)
_DEF = r"[ \t]*+(?:async +)?def +\w"
_UP_TO_DEF = re.compile(
    rf"(?:[^\"'#\n\\]++|{STRING_LITERAL}|#[^\n]*+|\\.|\n(?!{_DEF}))*+", re.DOTALL
)
_HEADER = re.compile(r"([ \t]*)((?:async +)?def +(\w+))")


class FunctionExtent(NamedTuple):
    """A function that is not nested in another, by offsets in the text."""

    start: int
    end: int
    name: str


@cache
def _compile_function_pattern(indent: int) -> re.Pattern[str]:
    continuation = rf"\n(?=[ \t]{{{indent + 1}}}|[ \t]*+[\n#)\]}}])"
    return re.compile(
        rf"(?:[^\"'#\n\\]++|{STRING_LITERAL}|#[^\n]*+|\\.|{continuation})*+", re.DOTALL
    )


def find_functions(text: str) -> list[FunctionExtent] | None:
    """Return the outermost functions of LF-terminated `text`, or None if the scan fails."""
    extents = []
    position = 0
    while True:
        header = _HEADER.match(text, position)
        pattern = _compile_function_pattern(len(header[1])) if header else _UP_TO_DEF
        match = pattern.match(text, header.end() if header else position)
        end = match.end() if match else position
        if header:
            extents.append(FunctionExtent(position, end, header[3]))
        if end >= len(text):
            return extents
        if text[end] != "\n":
            return None
        position = end + 1


def find_name_end(text: str, extent: FunctionExtent) -> int:
    """Return the offset in `text` that follows the name of the function at `extent`."""
    header = _HEADER.match(text, extent.start)
    assert header
    return header.end()


def stub_out_functions(
    text: str, extents: list[FunctionExtent], start: int, end: int, line: int
) -> tuple[str, dict[int, FunctionExtent]]:
    """Return `text[start:end]` with stubs for `extents`, and the extents by first line.

    `line` is the line number at `start`.
    """
    pieces, by_line = [], {}
    position = start
    for extent in extents:
        line += text.count("\n", position, extent.start)
        by_line[line] = extent
        line_count = text.count("\n", extent.start, extent.end)
        pieces += [text[position : find_name_end(text, extent)], "():0", "\n" * line_count]
        position, line = extent.end, line + line_count
    return "".join(pieces) + text[position:end], by_line
