"""Node's and Java's traces: an error's line, then a line that starts with `at` for each frame."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.chains import MAX_CAUSES
from forewarn.logs.formats.messages import MAX_MESSAGE_LINES, join_message
from forewarn.logs.line_patterns import BOUNDARY, CLASS_NAME, get_indent, is_error_name

_AT_LINE = re.compile(r"\s*(?:at|\u276f) (\S.*)")
_OMITTED = re.compile(r"\s*\.\.\. \d+ ")
_JAVA_FRAME = re.compile(
    r"(?:[\w.@-]*/){0,2}(?P<function>[\w$.]+\.[\w$<>-]+) ?"
    r"\((?P<file>[\w$-]+\.(?:java|kt|scala|groovy)):(?P<line>\d{1,9})\)"
)
_NODE_FRAME = re.compile(
    r"(?:async )?(?:(?P<function>[^(]+) \(|(?P<name>\S+) (?=\S+$))?"
    r"(?P<path>[^\s(].*?):(?P<line>\d{1,9}):(?P<column>\d{1,9})\)?(?: \{|,)?$"
)
_ERROR = re.compile(
    r"\s*(?P<lead>(?P<cause>Caused by: |Suppressed: |\[?cause\]?: )|Exception in thread \".*\" "
    r"|Uncaught |=> )?"
    rf"(?P<name>{CLASS_NAME})(?: \[\w+\])?(?::(?: |$)(?P<message>.*))?$"
)
# An error that follows a logger's prefix on the same line.
_ERROR_AFTER_PREFIX = re.compile(r".*?[\s:](?=[\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::|$))")
# What a test runner puts above a message that may name no class.
_TEST_TITLE = re.compile(r"\s*(?:● (?!Console)|FAIL  |Message:$)")
_CODE_EXCERPT = re.compile(r"\s*>? *\d* \|")
_THROW_LOCATION = re.compile(r"(\S.*\.[cm]?[jt]sx?):(\d{1,9})$")
_NO_STACK = re.compile(r"\(Use `node --trace-uncaught")
_TAP_STACK = re.compile(r"( +)stack: \|-?$")
_TAP_FIELD = re.compile(r" +(error|name): (.*)")


class _Heading(NamedTuple):
    index_: int
    error_class: str | None
    message: str
    is_cause: bool


def parse_traces(stream: LogStream) -> list[Trace]:
    return [*_parse_stacks(stream), *_parse_tap_reports(stream), *_parse_thrown_values(stream)]


def _parse_stacks(stream: LogStream) -> list[Trace]:
    traces: list[Trace] = []
    # The indentation of the last error, if its properties follow it in braces.
    open_indent = None
    for start, _ in stream.find_matches(_AT_LINE):
        end = start
        while _AT_LINE.match(stream.get_line(end)) or _OMITTED.match(stream.get_line(end)):
            end += 1
        locations = [match[1] for match in map(_AT_LINE.match, stream.texts[start:end]) if match]
        java_frames = [frame for location in locations if (frame := _parse_java_frame(location))]
        frames = java_frames or [
            frame for location in locations if (frame := _parse_node_frame(location))
        ]
        heading = _find_heading(stream, start) if frames else None
        stream.consume_lines(start, end)
        if heading is None:
            continue
        first = heading.index_
        if heading.error_class == "SyntaxError":
            frames = [*_parse_throw_location(stream, first), *frames]
        indent = get_indent(stream.texts[first])
        is_cause = heading.is_cause or (open_indent is not None and indent > open_indent)
        if not is_cause:
            open_indent = indent if locations[-1].endswith(" {") else None
        stream.consume_lines(first, start)
        language = "java" if java_frames else "node"
        trace = Trace(
            stream.line_numbers[first],
            language,
            heading.error_class,
            heading.message,
            (*frames[::-1],),
        )
        if is_cause and traces:
            traces[-1] = replace(traces[-1], causes=(*traces[-1].causes, trace)[:MAX_CAUSES])
        elif not (heading.error_class or "").endswith(("Warning", "Trace")):
            traces.append(trace)
    return traces


def _find_heading(stream: LogStream, stack_index: int) -> _Heading | None:
    """Return the error above `stack_index`. Lines of its message may resemble other errors."""
    fallback = None
    for index in range(stack_index - 1, stack_index - MAX_MESSAGE_LINES, -1):
        text = stream.get_line(index)
        if text == BOUNDARY:
            break
        if _TEST_TITLE.match(text):
            return _Heading(index, None, _read_message(stream, index, "", stack_index), False)
        match = _ERROR.match(text)
        if (
            not match
            and (inside := _ERROR_AFTER_PREFIX.match(text))
            and not _CODE_EXCERPT.match(text)
        ):
            match = _ERROR.match(text, inside.end())
        if not match:
            continue
        name = match["name"]
        message = _read_message(stream, index, match["message"] or "", stack_index)
        heading = _Heading(index, name, message, bool(match["cause"]))
        if match["lead"] or is_error_name(name) or re.search(r"\.[A-Z]|Warning$", name):
            return heading
        if index == stack_index - 1 and name[0].isupper() and match["message"]:
            fallback = heading
    return fallback


def _read_message(stream: LogStream, index: int, first_line: str, stack_index: int) -> str:
    indent = get_indent(stream.texts[index])
    rest = [text for text in stream.texts[index + 1 : stack_index] if not _CODE_EXCERPT.match(text)]
    if rest and rest[-1].strip() == "Stack:":
        rest.pop()
    return join_message([first_line, *(text[min(indent, get_indent(text)) :] for text in rest)])


def _parse_java_frame(location: str) -> Frame | None:
    match = _JAVA_FRAME.match(location)
    if not match:
        return None
    package = match["function"].split(".")[:-2]
    return Frame("/".join([*package, match["file"]]), int(match["line"]), match["function"])


def _parse_node_frame(location: str) -> Frame | None:
    match = _NODE_FRAME.match(location)
    if not match or match["path"].endswith(".rs"):
        return None
    path, function = match["path"], match["function"] or match["name"]
    if match["name"] and re.search(r"[/\\]", match["name"]):
        path, function = f"{match['name']} {path}", None
    return Frame(path, int(match["line"]), function, column=int(match["column"]))


def _parse_throw_location(stream: LogStream, heading: int) -> list[Frame]:
    """Return the location that Node prints above `heading`, which a syntax error's stack omits."""
    match = _THROW_LOCATION.match(stream.get_line(heading - 4))
    return [Frame(match[1], int(match[2]))] if match else []


def _parse_thrown_values(stream: LogStream) -> Iterator[Trace]:
    """Yield each thrown value that is not an error, which has a location but no stack."""
    for index, _ in stream.find_matches(_NO_STACK):
        if frames := _parse_throw_location(stream, index):
            message = stream.texts[index - 1]
            stream.consume_lines(index - 4, index + 1)
            yield Trace(stream.line_numbers[index - 1], "node", None, message, tuple(frames))


def _parse_tap_reports(stream: LogStream) -> Iterator[Trace]:
    """Yield the failures that `node --test` prints when its output is not a terminal."""
    for stack_index, match in stream.find_matches(_TAP_STACK):
        start = stack_index
        while start > stack_index - 200 and stream.get_line(start).strip() not in ("---", BOUNDARY):
            start -= 1
        fields: dict[str, tuple[int, str]] = {}
        for index in range(max(start, 0), stack_index):
            if field := _TAP_FIELD.match(stream.texts[index]):
                block = _read_indented_block(stream, index + 1, len(match[1]))
                value = join_message(block) if field[2].startswith("|") else field[2][1:-1]
                fields.setdefault(field[1], (index, value))
        locations = _read_indented_block(stream, stack_index + 1, len(match[1]))
        frames = tuple(
            frame for location in reversed(locations) if (frame := _parse_node_frame(location))
        )
        if frames and "error" in fields:
            index, message = fields["error"]
            name = fields["name"][1] if "name" in fields else "Error"
            stream.consume_lines(start, stack_index + 1 + len(locations))
            yield Trace(stream.line_numbers[index], "node", name, message, frames)


def _read_indented_block(stream: LogStream, index: int, margin: int) -> list[str]:
    lines: list[str] = []
    while not (text := stream.get_line(index + len(lines))) or get_indent(text) > margin:
        lines.append(text.strip())
    return lines
