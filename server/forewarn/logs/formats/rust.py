"""Rust's panics, and the errors that `main` or a test returns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.chains import MAX_CAUSES
from forewarn.logs.formats.messages import MAX_MESSAGE_LINES, join_message
from forewarn.logs.line_patterns import BOUNDARY, is_record_start

_LOCATION_PATTERN = r"(?P<path>\S.*?\.rs):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
_PANIC = re.compile(
    r".{0,300}?(?:thread '(?P<thread>.*?)' (?:\(\d+\) )?|^)panicked at (?P<rest>.+)"
)
_NEW_FORM = re.compile(rf"{_LOCATION_PATTERN}:(?: (?P<message>.+))?$")
_OLD_FORM_END = re.compile(rf"(?P<message>.*)', {_LOCATION_PATTERN}$")
_REPORTED_PANIC = re.compile(r"The application panicked \(crashed\)")
_ABORT = re.compile(
    r"thread '.*' (?:\(\d+\) )?has overflowed its stack|memory allocation of \d+ bytes failed"
)
# What the runtime adds after a panic that it cannot unwind.
_SECONDARY_PANICS = (
    "panic in a destructor during cleanup",
    "panic in a function that cannot unwind",
)
_NO_PANIC = re.compile(rf"note: (test did not panic as expected)(?: at {_LOCATION_PATTERN})?$")
_ERROR = re.compile(r"Error:(?: (.*))?$")
_SYMBOL = re.compile(r" +\d+: +(?:0x[\da-f]+ - )?(\S.*?)(?:::h[\da-f]{16})?$")
_AT_LINE = re.compile(rf"\s+at {_LOCATION_PATTERN}$")
_LOCATION = re.compile(rf"(?:Location:)? +{_LOCATION_PATTERN}$")
_DEBUG_FRAME = re.compile(r'\{ fn: "([^"]*)", file: "([^"]+)", line: (\d{1,9}) \}')
_CAUSE = re.compile(r" +(?:\d+: )?(\S.*)")
_AFTER_MESSAGE = re.compile(r"note: |(?i:stack backtrace:)|Caused by:$|Location:|fatal runtime")
# The calls that capture an error's backtrace, nested inside the call that created the error.
_CAPTURE_FUNCTION = re.compile(
    r"anyhow::|eyre::|[Bb]acktrace|::bt$|FromResidual|convert::(?:From|Into)"
)
_PASSED_TEST = re.compile(r"test (\S+)(?: - should panic)? \.\.\. ok$")


def parse_traces(stream: LogStream) -> list[Trace]:
    parsers = (
        _parse_missing_panics,
        _parse_panics,
        _parse_reported_panics,
        _parse_returned_errors,
        _parse_aborts,
    )
    return [trace for parser in parsers for trace in parser(stream)]


def _parse_panics(stream: LogStream) -> Iterator[Trace]:
    if not any("panicked at " in text for text in stream.texts):
        return
    # With `--nocapture`, a `should_panic` test prints its panic and passes.
    passed = {match[1] for _, match in stream.find_matches(_PASSED_TEST)}
    for index, match in stream.find_matches(_PANIC):
        if not (header := _parse_panic_header(stream, index, match["rest"])):
            continue
        location, message, end = header
        causes, end = _parse_causes(stream, end)
        frames, end = _parse_backtrace(stream, end)
        is_expected = match["thread"] in passed or (
            "should panic ..." in stream.get_line(index - 1) + match[0]
            and stream.get_line(end) == "ok"
        )
        stream.consume_lines(index, end)
        if not is_expected and not message.startswith(_SECONDARY_PANICS):
            stack = _truncate_frames(frames, _create_frame(location))
            yield Trace(stream.line_numbers[index], "rust", "panic", message, stack, causes)


def _parse_panic_header(
    stream: LogStream, index: int, rest: str
) -> tuple[re.Match[str], str, int] | None:
    """Return a panic's location, message and end. Before Rust 1.73 a quoted message came first."""
    if not rest.startswith("'"):
        location = _NEW_FORM.match(rest)
        if location and not location["message"] and stream.get_line(index + 1) != BOUNDARY:
            return location, *_read_message(stream, index + 1, stream.get_line(index + 1))
        return (location, location["message"] or "", index + 1) if location else None
    lines = [rest[1:], *stream.texts[index + 1 : index + MAX_MESSAGE_LINES]]
    for count, text in enumerate(lines):
        if location := _OLD_FORM_END.match(text):
            return location, join_message([*lines[:count], location["message"]]), index + count + 1
    return None


def _read_message(stream: LogStream, index: int, first_line: str) -> tuple[str, int]:
    lines, end = [first_line], index + 1
    while len(lines) < MAX_MESSAGE_LINES:
        text = stream.get_line(end)
        if _AFTER_MESSAGE.match(text) or _is_backtrace_start(stream, end):
            return join_message(lines), end
        if is_record_start(text) or text.startswith(("---- ", "Error: ")):
            break
        lines.append(text)
        end += 1
    # Without a terminator, a message ends at a blank line.
    count = lines.index("", 1) if "" in lines[1:] else len(lines)
    return join_message(lines[:count]), index + count


def _is_backtrace_start(stream: LogStream, index: int) -> bool:
    match = _SYMBOL.match(stream.get_line(index))
    if not match or not match[0].lstrip().startswith("0:"):
        return False
    return bool(_AT_LINE.match(stream.get_line(index + 1)) or re.match(r"[\w<]\S*::", match[1]))


def _parse_causes(stream: LogStream, index: int) -> tuple[tuple[Trace, ...], int]:
    heading = stream.find_nonblank(index)
    if stream.get_line(heading) != "Caused by:":
        return (), index
    return _parse_cause_list(stream, heading + 1)


def _parse_cause_list(stream: LogStream, index: int) -> tuple[tuple[Trace, ...], int]:
    causes: list[Trace] = []
    while (match := _CAUSE.match(stream.get_line(index))) and not _is_backtrace_start(
        stream, index
    ):
        if causes and not re.match(r" {1,4}\d+: ", match[0]):
            causes[-1] = replace(causes[-1], message=join_message([causes[-1].message, match[1]]))
        else:
            causes.append(Trace(stream.line_numbers[index], "rust", None, match[1]))
        index += 1
    return tuple(causes[:MAX_CAUSES]), index


def _parse_backtrace(stream: LogStream, end: int) -> tuple[list[Frame], int]:
    """Return the frames that start at `end`, outermost first, and the index after them."""
    frames: list[Frame] = []
    function = None
    index = end
    while True:
        text = stream.get_line(index := stream.find_nonblank(index))
        if location := _AT_LINE.match(text) or _LOCATION.match(text):
            frames.append(replace(_create_frame(location), function=function))
        elif match := _SYMBOL.match(text):
            function = match[1]
        elif not _AFTER_MESSAGE.match(text) and not re.match(r"\s+at |\s+\[\.\.\. omitted", text):
            return frames[::-1], end
        end = index = index + 1


def _truncate_frames(frames: list[Frame], location: Frame) -> tuple[Frame, ...]:
    """Return `frames` up to the panic's `location`, without the panic runtime's frames."""
    for index in reversed(range(len(frames))):
        frame = frames[index]
        if frame.line == location.line and _is_same_path_suffix(frame.path, location.path):
            return (*frames[:index], replace(frame, column=location.column))
    non_runtime_frames = [frame for frame in frames if not frame.path.startswith("/rustc/")]
    return (*non_runtime_frames, location)


def _is_same_path_suffix(one: str, other: str) -> bool:
    one, other = (path.replace("\\", "/").removeprefix("./") for path in (one, other))
    return one.endswith(other) or other.endswith(one)


def _create_frame(location: re.Match[str]) -> Frame:
    column = int(location["column"]) if location["column"] else None
    return Frame(location["path"], int(location["line"]), column=column)


def _parse_reported_panics(stream: LogStream) -> Iterator[Trace]:
    """Yield the panics in the format of color-eyre and color-backtrace."""
    for index, _ in stream.find_matches(_REPORTED_PANIC):
        if stream.get_line(index + 1).startswith("Message:"):
            message, end = _read_message(
                stream, index + 1, stream.get_line(index + 1).removeprefix("Message:")
            )
            frames, end = _parse_backtrace(stream, end)
            stream.consume_lines(index, end)
            yield Trace(stream.line_numbers[index + 1], "rust", "panic", message, tuple(frames))


def _parse_returned_errors(stream: LogStream) -> Iterator[Trace]:
    """Yield each `Error: ...` with causes or frames. Without either, its language is unknown."""
    for index, match in stream.find_matches(_ERROR):
        if match[1]:
            message, end = _read_message(stream, index, match[1])
            causes, end = _parse_causes(stream, end)
        else:
            listed, end = _parse_cause_list(stream, index + 1)
            if not listed or not re.match(r" +0: ", stream.get_line(index + 1)):
                continue
            message, causes = listed[0].message, listed[1:]
        frames, end = _parse_backtrace(stream, end)
        if inline := _DEBUG_FRAME.findall(message):
            frames = [Frame(path, int(line), function) for function, path, line in reversed(inline)]
            message = message.partition(", backtrace: ")[0] + " }"
        if frames or causes or not match[1]:
            while len(frames) > 1 and _CAPTURE_FUNCTION.search(frames[-1].function or ""):
                frames.pop()
            stream.consume_lines(index, end)
            yield Trace(stream.line_numbers[index], "rust", "Error", message, tuple(frames), causes)


def _parse_missing_panics(stream: LogStream) -> Iterator[Trace]:
    for index, match in stream.find_matches(_NO_PANIC):
        stream.consume_lines(index, index + 1)
        frames = (_create_frame(match),) if match["path"] else ()
        yield Trace(stream.line_numbers[index], "rust", None, match[1], frames)


def _parse_aborts(stream: LogStream) -> Iterator[Trace]:
    for index, match in stream.find_matches(_ABORT):
        frames, end = _parse_backtrace(stream, index + 1)
        stream.consume_lines(index, end + stream.get_line(end).startswith("fatal runtime error"))
        yield Trace(stream.line_numbers[index], "rust", None, match[0], tuple(frames))
