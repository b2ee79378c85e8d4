"""Error messages without a stack trace."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forewarn.base.trace import Trace
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.messages import MAX_MESSAGE_LINES, join_message
from forewarn.logs.line_patterns import (
    BOUNDARY,
    ERROR_LINE,
    LEVEL,
    PROGRESS_BAR,
    TIME,
    is_error_name,
    is_record_start,
)

# The fields that loggers and launchers put before a message, in any order.
_LOG_FIELDS = re.compile(
    rf"""(?:
        (?:{TIME})[\dTZ:.,+-]*+ | [IWEF]\d{{4}}\b | \[[^\[\]]{{0,100}}\] | \([^()]{{0,80}}\)
        | (?:{LEVEL})\b(?::[\w.]+:)? | \d+: | [\w.-]++\ ++\| | \d+\ [\w./]+:\d+\] | [-|:]
        | std(?:out|err)\ [FP]\b | [\w.-]++\ [\w./-]++\[\d+\]: | \s
    )*+""",
    re.VERBOSE,
)
_LOGGER_NAME = re.compile(r"[a-z_][\w.:<>-]*(?::| -) ")
_ERROR_LEVEL = re.compile(r"\b(?:ERROR|SEVERE|CRITICAL|FATAL)\b|^E\d{4} ")
_NON_ERROR_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING)\b|^[IW]\d{4} ")
_LABEL = re.compile(r"(?i)(?:fatal |runtime )?(?:error|fatal|panic): ")
_MEASUREMENT = re.compile(
    r"(?i)(?:[-+±~/]{1,3} ?)?(?:\d*\.\d+|\d+(?=$|[%,e]|\s+\W)|nan\b|inf\b)"
    r"|(?:none|null|nil|false|n/a|ok|-)$|tensor\(|\[[-\d\s.,e]+\]$"
)
_NON_METRIC_CLASSES = ("KeyError", "IndexError", "AssertionError", "ValueError", "RuntimeError")
# A CI step's exit status, or a test's description with its result.
_STATUS_LINE = re.compile(
    r"(?:Process|The process|Command) .*exit code|.* \.\.\. (?:ok|skipped|expected failure)"
)
# A value as Rust's `Debug` writes it, which is how `main` reports the error it returns.
_DEBUG_FORM = re.compile(r'[A-Z]\w*(?:\(.*\)| \{.*\})$|".*"$')
_THREE_WORDS = re.compile(r"(?>.*?[^\W\d]{2,}){3}")
_MAX_PASTED_LINES = 2


def parse_traces(stream: LogStream, tail_start: int | None) -> Iterator[Trace]:
    """Yield bare messages. From line number `tail_start` on, any line is a tentative message."""
    is_pasted = (
        tail_start is not None
        and tail_start <= 1
        and sum(map(bool, stream.texts)) <= _MAX_PASTED_LINES
    )
    for index, (number, text) in enumerate(zip(stream.line_numbers, stream.texts, strict=True)):
        is_in_tail = tail_start is not None and number >= tail_start
        if not (
            is_in_tail or "rror" in text or "xception" in text or "ERROR" in text or "FATAL" in text
        ):
            continue
        if text == BOUNDARY or index in stream.captured_indexes:
            continue
        fields, rest = _split_fields(text)
        is_severe = bool(_ERROR_LEVEL.search(fields))
        if _NON_ERROR_LEVEL.search(fields) and not is_severe:
            continue
        # An indented line is more likely source, documentation or a list item.
        is_delimited = bool(fields.strip(" \t-|:")) or not fields or is_pasted
        if is_delimited and (error := _find_error(rest, is_severe=is_severe)):
            message = _read_continuation(stream, index, error["message"])
            is_rust = error["name"] == "Error" and _DEBUG_FORM.match(message)
            yield Trace(number, "rust" if is_rust else None, error["name"], message)
        elif (is_in_tail or is_severe) and _may_be_message(rest):
            message = _strip_label(rest)
            is_labelled = message != rest and not _MEASUREMENT.match(message)
            is_ordinary = not (is_pasted or is_severe or is_labelled)
            yield Trace(number, None, None, message, tentative=True, ordinary=is_ordinary)


def parse_message(number: int, text: str) -> Trace:
    """Parse `text`, which is known to be a message, with or without its error class."""
    fields, rest = _split_fields(text)
    match = ERROR_LINE.match(text) or ERROR_LINE.match(rest)
    is_class = match and match["name"].rpartition(".")[2].lstrip("_")[:1].isupper()
    if match and is_class and (match["message"] is not None or is_error_name(match["name"])):
        return Trace(number, None, match["name"], match["message"] or "")
    return Trace(number, None, None, _strip_label(rest if _ERROR_LEVEL.search(fields) else text))


def _split_fields(text: str) -> tuple[str, str]:
    """Split `text` into the logger's fields and the message."""
    match = _LOG_FIELDS.match(text)
    end = match.end() if match else 0
    if _ERROR_LEVEL.search(text, 0, end) and (name := _LOGGER_NAME.match(text, end)):
        end = name.end()
    return text[:end], text[end:]


def _strip_label(text: str) -> str:
    match = _LABEL.match(text)
    return text[match.end() :] if match else text


def _find_error(text: str, *, is_severe: bool) -> re.Match[str] | None:
    starts = [0]
    if is_severe:
        starts += [match.end() for match in re.finditer(": | - ", text[:200])]
    for start in starts:
        match = ERROR_LINE.match(text, start)
        if match and match["message"] and _is_error(match["name"], match["message"]):
            return match
    return None


def _is_error(name: str, message: str) -> bool:
    # Unqualified, names such as `Timeout` and `Iteration` are settings and counters.
    is_class = is_error_name(name) and ("." in name or name.endswith(("Error", "Exception")))
    if not is_class or _STATUS_LINE.match(message):
        return False
    return name in _NON_METRIC_CLASSES or not _MEASUREMENT.match(message)


def _read_continuation(stream: LogStream, index: int, first_line: str) -> str:
    lines = [first_line]
    while len(lines) < MAX_MESSAGE_LINES:
        text = stream.get_line(index + len(lines))
        if not text or is_record_start(text) or not (text[0].isspace() or lines[-1].endswith(":")):
            break
        lines.append(text)
    stream.consume_lines(index, index + len(lines))
    return join_message(lines)


def _may_be_message(text: str) -> bool:
    return bool(_THREE_WORDS.match(text, 0, 200)) and not PROGRESS_BAR.search(text)
