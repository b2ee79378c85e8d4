"""String literals, and the format syntax inside them."""

from __future__ import annotations

import re
from dataclasses import dataclass

_STRING = re.compile(r'[bc]?(?:r(#*)"(.*)"\1|["\'](.*)["\'])', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-7a-fA-F8-9]{2})|u\{([0-9a-fA-F_]{1,7})\}|\n\s*|(.))", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_PIECE = re.compile(r"\{\{|\}\}|\{\s*([\w#]*)\s*(?::([^{}]*))?\}")

# For each macro: the prefix of its message, and its output when called without arguments.
PANIC_MACROS = {
    "panic": ("", "explicit panic"),
    "unimplemented": ("not implemented: ", "not implemented"),
    "todo": ("not yet implemented: ", "not yet implemented"),
    "unreachable": (
        "internal error: entered unreachable code: ",
        "internal error: entered unreachable code",
    ),
}
COMPARISON_ASSERTS = {"assert_eq": "==", "assert_ne": "!="}


@dataclass(frozen=True, slots=True)
class Placeholder:
    # The index or name of an argument.
    argument: int | str
    spec: str


def parse_string_literal(literal: str) -> str | None:
    """Return the value of a string, byte string or character `literal`, or None."""
    match = _STRING.fullmatch(literal.replace("\r\n", "\n"))
    if not match:
        return None
    return match[2] if match[2] is not None else _ESCAPE.sub(_decode_escape, match[3])


def _decode_escape(match: re.Match[str]) -> str:
    if digits := (match[1] or match[2] or "").replace("_", ""):
        return chr(min(int(digits, 16), 0x10FFFF))
    return _SIMPLE_ESCAPES.get(match[3], match[3]) if match[3] else ""


def parse_format_string(text: str) -> list[str | Placeholder]:
    pieces: list[str | Placeholder] = []
    argument_index = end = 0
    for match in _PIECE.finditer(text):
        pieces.append(text[end : match.start()])
        end, name, spec = match.end(), match[1], match[2] or ""
        if name is None:
            pieces.append(match[0][0])
            continue
        # A precision of `.*` takes an argument before the value does.
        argument_index += ".*" in spec
        pieces.append(Placeholder(int(name) if name.isdecimal() else name or argument_index, spec))
        argument_index += not name
    return [piece for piece in (*pieces, text[end:]) if piece]
