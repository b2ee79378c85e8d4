"""Finds the end of a multi-line message."""

from __future__ import annotations

from forewarn.logs.demultiplex import LogStream
from forewarn.logs.line_patterns import ERROR_LINE, is_error_name, is_record_start

MAX_MESSAGE_LINES = 50
MAX_MESSAGE_CHARS = 8000


def read_message(
    stream: LogStream, index: int, first_line: str, margin: str = ""
) -> tuple[str, int]:
    """Return the message that starts with `first_line` at `index`, and the index after it."""
    lines, end = [first_line], index + 1
    while end - index < MAX_MESSAGE_LINES:
        following = stream.find_nonblank(end)
        text = stream.get_line(following)
        if not text.startswith(margin) or is_record_start(text := text[len(margin) :]):
            break
        if following > end and not _can_span_blank_lines(lines, text, following - end):
            break
        if _is_another_error(text, stream.get_line(index), stream.get_line(following + 1)):
            break
        lines += [*[""] * (following - end), text]
        end = following + 1
    return join_message(lines), end


def join_message(lines: list[str]) -> str:
    return "\n".join(lines[:MAX_MESSAGE_LINES]).strip()[:MAX_MESSAGE_CHARS]


def _can_span_blank_lines(lines: list[str], following: str, blank_count: int) -> bool:
    """Return whether the message `lines` continue with `following` after blank lines.

    One blank line usually ends only a paragraph, unless a single word follows it.
    """
    if blank_count > 1:
        return False
    return not lines[-1] or lines[-1].endswith(":") or " " in following


def _is_another_error(text: str, first_line: str, next_line: str) -> bool:
    """Return whether `text` starts a new error: one of the same class, or one with a stack.

    Any other error line may be quoted by the message.
    """
    match = ERROR_LINE.match(text)
    if not match or not is_error_name(match["name"]):
        return False
    return first_line.lstrip().startswith(match["name"]) or next_line.lstrip().startswith("at ")
