"""Restores the lines that a program printed from the text of a terminal or a log collector."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forewarn.logs.demultiplex import LogStream, split_streams
from forewarn.logs.line_patterns import BOUNDARY, PROGRESS_BAR
from forewarn.logs.prefilter import Line, has_trigger
from forewarn.logs.wrapped_lines import unwrap_lines

# Longer than any line of a trace, and short enough for every pattern that parsers run on it.
MAX_TEXT_LENGTH = 4000
_MAX_DECODING_DEPTH = 3
_SERIALIZATION_MARKERS = ("{", "\\", "#")

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]"
    r"|[\]P_^X][^\x07\x1b]*+(?:\x07|\x1b\\)?"
    r"|[ -/]*+[0-~])"
    r"|[\x00-\x08\x0e-\x1f\x7f\ufeff]"
    # Colours in caret notation, as `cat -v` and Pygments 3 print them.
    r"|\^\[\[[\d;]*+[mK]"
)
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")


def normalize_lines(lines: list[Line]) -> list[LogStream]:
    # Most excerpts need few of these steps, so each has a fast precheck.
    text = "".join([text for _, text in lines])
    if not _is_plain(text):
        lines = [(number, part) for number, text in lines for part in _apply_carriage_returns(text)]
    if any(marker in text for marker in _SERIALIZATION_MARKERS):
        from forewarn.logs.escaped_traces import unwrap_records

        lines = [(n, part) for n, text in unwrap_records(lines) for part in _decode_line(text)]
    spaced = _remove_double_spacing(
        [(n, t if len(t) <= MAX_TEXT_LENGTH else _truncate_text(t)) for n, t in lines]
    )
    if len(spaced) == 1:
        return [LogStream([spaced[0][0]], [spaced[0][1].rstrip()])]
    if (rows := unwrap_lines(spaced)) is not spaced:
        rows = [(number, _truncate_text(text)) for number, text in rows]
    return split_streams([(number, text.rstrip()) for number, text in rows])


def _is_plain(text: str) -> bool:
    return text.isprintable() and "^[[" not in text


def strip_escapes(text: str) -> str:
    if _is_plain(text):
        return text
    # An editor's chunk may end between the halves of a surrogate pair, and JSON may hold one half.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    # Text copied from a web page has no-break spaces.
    return _ESCAPE.sub("", _TO_FIRST_COLUMN.sub("\r", text)).replace("\xa0", " ")


def _apply_carriage_returns(text: str) -> list[str]:
    """Return the part of `text` after its last carriage return, and earlier parts with errors."""
    text = strip_escapes(text).rstrip("\r")
    if "\r" not in text:
        return [text]
    *earlier, last = text.split("\r")
    kept = [part for part in earlier if has_trigger(part) or not PROGRESS_BAR.search(part)]
    if not has_trigger("\n".join(kept)):
        return [last]
    return [*kept, last]


def _decode_line(text: str, depth: int = _MAX_DECODING_DEPTH) -> Iterator[str]:
    """Yield the lines serialized in `text`, as a JSON record or with escaped newlines."""
    if '{"' in text and depth:
        from forewarn.logs.structured import parse_record_lines

        if (lines := parse_record_lines(text)) is not None:
            for line in lines:
                for part in [line] if line.endswith(BOUNDARY) else _apply_carriage_returns(line):
                    yield from _decode_line(part, depth - 1)
            return
    if "\\n" in text or "#012" in text:
        from forewarn.logs.escaped_traces import unescape_trace

        yield from unescape_trace(text)
    else:
        yield text


def _remove_double_spacing(lines: list[Line]) -> list[Line]:
    """Remove the blank line after every line that converting line endings twice produces."""
    nonblank_numbers = {number for number, text in lines if text}
    parities = {number % 2 for number in nonblank_numbers}
    if len(nonblank_numbers) > 3 and len(parities) == 1:
        return [line for line in lines if line[0] % 2 in parities]
    return lines


def _truncate_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        return f"{text[: MAX_TEXT_LENGTH // 2]}…{text[-MAX_TEXT_LENGTH // 2 :]}"
    return text
