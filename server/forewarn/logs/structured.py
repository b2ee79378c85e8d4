"""Converts JSON log records to the text that they contain."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from forewarn.logs.line_patterns import BOUNDARY
from forewarn.logs.prefilter import has_trigger

_TEXT_KEYS = ("log", "message", "msg", "textpayload", "line", "body", "text", "event", "output")
_LEVEL_KEYS = ("level", "levelname", "severity", "log.level")
_WRITER_KEYS = ("stream", "rank", "pid", "_pid", "pod", "pod_name", "container_name", "test")
_RECORD_KEYS = frozenset(("log", "textpayload", "ts", *_LEVEL_KEYS, *_WRITER_KEYS))
_STACK_KEYS = ("stack", "stack_trace", "stacktrace", "error.stack_trace", "error.stack")
_ERROR_KEYS = ("panic", "error", "err", "error.message", "message", "msg")
_MAX_DEPTH = 6


def parse_record_lines(line: str) -> list[str] | None:
    """Return the lines in the JSON record `line`, each with its prefix; None for other text."""
    start = line.find('{"')
    prefix = line[:start]
    # JSON inside a message, or inside a line of source, is not a record.
    if not line.rstrip().endswith("}") or has_trigger(prefix) or prefix.startswith(("  ", "E ")):
        return None
    try:
        record = json.loads(line[start:])
    except (ValueError, RecursionError):
        return None
    fields = {key.lower(): value for key, value in record.items()}
    text = next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)
    blocks = [block for block in _find_multiline_texts(record, _MAX_DEPTH) if has_trigger(block)]
    if blocks:
        return [
            prefix + part for block in blocks for part in (BOUNDARY, *block.split("\n"), BOUNDARY)
        ]
    if text is None or (prefix and not prefix.rstrip().endswith(("]", "|", ":", ")", "Z"))):
        return None
    # A server's reply, quoted in an error, has a message too, but no time or level.
    if not any(key in _RECORD_KEYS or "time" in key for key in fields):
        return None
    text = text.rstrip("\r\n")
    if text.startswith('{"') and (inner := parse_record_lines(text)) is not None:
        return [prefix + part for part in inner]
    level = next((str(fields[key]) for key in _LEVEL_KEYS if key in fields), "").upper()
    tags = [str(fields[key]) for key in _WRITER_KEYS if key in fields]
    tag = "".join(f"[{value[:80]}] " for value in (*tags, level[:10]) if value)
    return [prefix + tag + part for part in text.split("\n")]


def _find_multiline_texts(value: Any, depth: int) -> Iterator[str]:
    """Yield each multi-line text in `value`, down to `depth` levels."""
    if isinstance(value, str):
        if "\n" in value.rstrip():
            yield value
    elif depth and isinstance(value, dict):
        if traceback := _format_traceback(value):
            yield traceback
        else:
            for child in value.values():
                yield from _find_multiline_texts(child, depth - 1)
    elif depth and isinstance(value, list):
        if len(value) > 1 and all(isinstance(child, str) for child in value):
            yield "\n".join(child.rstrip("\n") for child in value)
        else:
            for child in value:
                yield from _find_multiline_texts(child, depth - 1)


def _complete_stack(fields: dict[str, Any]) -> str | None:
    """Combine a stack with the error in its sibling `fields`, as ECS and Go's `slog` log them."""
    stack = _get_string_field(fields, _STACK_KEYS).rstrip()
    message = _get_string_field(fields, _ERROR_KEYS)
    if stack.startswith("goroutine ") and "\npanic(" in stack:
        return f"panic: {message}\n\n{stack}"
    name = _get_string_field(fields, ("type", "kind", "error.type", "error.kind"))
    if name and stack.startswith('  File "') and stack.rpartition("\n")[2].startswith(" "):
        return f"Traceback (most recent call last):\n{stack}\n{name}: {message}"
    return None


def _get_string_field(fields: dict[str, Any], keys: Iterable[str]) -> str:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str)), "")


def _format_traceback(value: dict[str, Any]) -> str | None:
    """Format the structured error `value`, from structlog or AWS Lambda, as a Python traceback."""
    if completed := _complete_stack(value):
        return completed
    name = value.get("exc_type") or value.get("errorType")
    message = value.get("exc_value") or value.get("errorMessage") or ""
    frames = value.get("frames") or value.get("stackTrace")
    if not name or not isinstance(frames, list):
        return None
    frame_lines = [
        f'  File "{frame.get("filename")}", line {frame.get("lineno")}, in {frame.get("name")}'
        if isinstance(frame, dict)
        else str(frame).rstrip("\n")
        for frame in frames
    ]
    return "\n".join(["Traceback (most recent call last):", *frame_lines, f"{name}: {message}"])
