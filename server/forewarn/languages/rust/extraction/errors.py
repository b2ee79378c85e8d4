"""Extracts the messages of error types from `#[error]` attributes and `Display` impls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from forewarn.languages.rust.extraction.messages import (
    STRING,
    Piece,
    parse_format_arguments,
    split_arguments,
)
from forewarn.languages.rust.syntax.formats import parse_string_literal

_ATTRIBUTE = re.compile(r"#\[error\(")
_AFTER_ATTRIBUTE = re.compile(
    r"\s*\]\s*(?:(?://[^\n]*|#\[[^\n]*\])\s*)*(?:pub(?:\([^)]*\))?\s+)?(struct\s+|enum\s+)?(\w+)"
)
_ENUM = re.compile(r"enum\s+(\w+)")
_DISPLAY = re.compile(r"Display for (\w+)")
_ERROR_IMPL = re.compile(r"Error for (\w+)")
_ERROR_NAME = re.compile(r"Err|Fail|Invalid|Fault|Exception")
_IN_DISPLAY = re.compile(
    r"//[^\n]*|\b(?P<variant>[A-Z]\w*)\s*(?:\([^()]*\)|\{[^{}]*\})?\s*=>"
    r"|\b(?P<write>write(?:ln)?)!\s*\(|" + STRING,
    re.DOTALL,
)


class ErrorDisplay(NamedTuple):
    """The message of a struct or of one enum variant."""

    type: str
    variant: str
    pieces: list[Piece]
    start: int
    end: int

    @property
    def name(self) -> str:
        return f"{self.type}::{self.variant}" if self.variant else self.type


def extract_error_displays(code: str) -> Iterator[ErrorDisplay]:
    for match in _ATTRIBUTE.finditer(code):
        arguments, end = split_arguments(code, match.end())
        item = _AFTER_ATTRIBUTE.match(code, end)
        if not item or not arguments or is_commented(code, match.start()):
            continue
        enum_match = None if item[1] else _ENUM.match(code, code.rfind("enum ", 0, match.start()))
        pieces: list[Piece] = (
            [("0",)] if arguments[0] == "transparent" else parse_format_arguments(arguments)
        )
        names = (enum_match[1], item[2]) if enum_match else (item[2], "")
        yield ErrorDisplay(*names, pieces, match.start(), item.end())
    yield from _scan_display_impls(code)


def is_commented(code: str, offset: int) -> bool:
    before = code[code.rfind("\n", 0, offset) + 1 : offset]
    return "//" in before and not before.partition("//")[0].count('"') % 2


def _scan_display_impls(code: str) -> Iterator[ErrorDisplay]:
    errors = set(_ERROR_IMPL.findall(code))
    for match in _DISPLAY.finditer(code):
        name = match[1]
        if (name not in errors and not _ERROR_NAME.search(name)) or is_commented(
            code, match.start()
        ):
            continue
        start = code.find("{", match.end()) + 1
        _, end = split_arguments(code, start)
        variant = ""
        while part := _IN_DISPLAY.search(code, start, end):
            start = part.end()
            if part["variant"]:
                variant = part["variant"]
            elif part["write"]:
                arguments, start = split_arguments(code, start)
                yield ErrorDisplay(
                    name, variant, parse_format_arguments(arguments[1:]), part.start(), start
                )
            elif not part[0].startswith("//"):
                yield ErrorDisplay(
                    name, variant, [parse_string_literal(part[0]) or ""], part.start(), start
                )
