"""Format strings, split into their text and their fields."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from string import Formatter
from typing import NamedTuple

_PERCENT = re.compile(r"%(?:\((\w*)\))?([-#0 +]{0,5}(?:\*|\d{0,9})(?:\.(?:\*|\d{0,9}))?)[hlL]?(.)")


class FormatField(NamedTuple):
    # The position or the name of the argument that fills it.
    key: int | str
    # Whether a string argument appears in it unchanged.
    is_plain: bool
    # What follows the argument's name, such as `.shape`.
    accessor: str = ""


def parse_percent_format(text: str, positions: count[int]) -> Iterator[str | FormatField]:
    end = 0
    for match in _PERCENT.finditer(text):
        name, format_spec, kind = match.groups()
        yield text[end : match.start()]
        end = match.end()
        for _ in range(format_spec.count("*")):
            next(positions)
        yield (
            "%"
            if kind == "%"
            else FormatField(name or next(positions), kind == "s" and not format_spec)
        )
    yield text[end:]


def parse_brace_format(text: str, positions: count[int]) -> Iterator[str | FormatField]:
    try:
        parsed = list(Formatter().parse(text))
    except ValueError:
        parsed = [(text, None, None, None)]
    for literal, field, format_spec, conversion in parsed:
        yield literal
        if field is not None:
            name = re.split(r"[.\[]", field)[0]
            key = int(name) if name.isdecimal() and len(name) < 9 else name or next(positions)
            is_plain = name == field and not format_spec and conversion in (None, "s")
            yield FormatField(key, is_plain, field[len(name) :])
