"""Line splitting, and all conversion of columns between code points and encoding units."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal

from forewarn.base.types import Edit, Span

Encoding = Literal["utf-8", "utf-16", "utf-32"]

# Not `str.splitlines`: editors and compilers do not break at a form feed, U+0085 or U+2028.
_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_UNIT_BYTES = {"utf-8": 1, "utf-16": 2}
_CODECS = {"utf-8": "utf-8", "utf-16": "utf-16-le"}


def normalize_newlines(text: str) -> str:
    """Replace each CRLF and CR in `text` with LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Split `text` into lines with their endings. The last has none, and may be empty."""
    if "\r" in text:
        return _LINE_END.split(text)
    *lines, last = text.split("\n")
    return [*(line + "\n" for line in lines), last]


def to_units(line: str, column: int, encoding: Encoding) -> int:
    """Convert a 1-based code point `column` to a 0-based offset in the units of `encoding`."""
    if encoding == "utf-32" or line.isascii():
        return column - 1
    encoded = line[: column - 1].encode(_CODECS[encoding], "surrogatepass")
    return len(encoded) // _UNIT_BYTES[encoding]


def from_units(line: str, units: int, encoding: Encoding) -> int:
    """Invert `to_units`. An offset inside a character maps to that character."""
    if encoding == "utf-32" or line.isascii():
        return min(units, len(line)) + 1
    encoded = line.encode(_CODECS[encoding], "replace")[: units * _UNIT_BYTES[encoding]]
    return len(encoded.decode(_CODECS[encoding], "ignore")) + 1


class LineIndex:
    """A text, addressed by line and column."""

    def __init__(self, text: str) -> None:
        self.text = text
        lines = split_lines(text)
        self._line_offsets = [0, *accumulate(map(len, lines))]
        self._lines = [line.rstrip("\r\n") for line in lines]
        # For a line that is not ASCII, the UTF-8 offset at which each character ends.
        self._byte_offsets: dict[int, array[int]] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def get_line(self, line_number: int) -> str:
        """Return the line at `line_number` without its ending; empty if it is out of range."""
        return self._lines[line_number - 1] if 0 < line_number <= len(self._lines) else ""

    def get_offset(self, line: int, column: int) -> int:
        if line > len(self._lines):
            return len(self.text)
        return self._line_offsets[line - 1] + min(column - 1, len(self.get_line(line)))

    def get_position(self, offset: int) -> tuple[int, int]:
        line = min(bisect_right(self._line_offsets, offset), len(self._lines))
        return line, offset - self._line_offsets[line - 1] + 1

    def get_text(self, span: Span) -> str:
        start = self.get_offset(span.line, span.column)
        return self.text[start : self.get_offset(span.end_line, span.end_column)]

    def convert_byte_span(self, line: int, start: int, end_line: int, end: int) -> Span:
        """Return the span of a range whose `start` and `end` are 0-based UTF-8 columns."""
        return Span(line, self._get_column(line, start), end_line, self._get_column(end_line, end))

    def _get_column(self, line_number: int, byte_offset: int) -> int:
        """Compute `from_units` for UTF-8, without encoding a long line for each of its nodes."""
        line = self.get_line(line_number)
        if line.isascii():
            return min(byte_offset, len(line)) + 1
        if line_number not in self._byte_offsets:
            sizes = (len(character.encode(errors="replace")) for character in line)
            self._byte_offsets[line_number] = array("L", accumulate(sizes))
        return bisect_right(self._byte_offsets[line_number], byte_offset) + 1

    def apply_edits(self, edits: Iterable[Edit]) -> str:
        """Return the text with `edits` applied. They must not overlap."""
        pieces, position = [], 0
        for edit in sorted(edits, key=lambda edit: edit.location.span):
            span = edit.location.span
            pieces += [self.text[position : self.get_offset(span.line, span.column)], edit.text]
            position = self.get_offset(span.end_line, span.end_column)
        return "".join(pieces) + self.text[position:]
