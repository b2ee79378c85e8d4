"""Go's panics and failed tests."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.messages import MAX_MESSAGE_LINES, join_message
from forewarn.logs.line_patterns import BOUNDARY, get_indent

_GOROUTINE = re.compile(r"goroutine \d+ (?:gp=.* )?\[.*\]:$")
_PANIC = re.compile(r"(?:.*? )??(?:panic(?: serving \S+| recovered)?|fatal error):(?: (.*))?$")
_RECOVERED = re.compile(r" \[recovered(?:, repanicked)?\]$")
_LOCATION = re.compile(r"\s*(\S.*\.(?:go|s)):(\d{1,9})(?: .*0x[\da-f]+)?$")
_CALL = re.compile(r"(\S+)\(.*\)$|created by |\.\.\.")
_TEST_EVENT = re.compile(r"\s*(?:=== (?:RUN|CONT|NAME) +|--- (?P<verdict>[A-Z]+): )(?P<test>\S+)")
_TEST_LOG = re.compile(r"\s+(\S+\.go):(\d{1,9}):(?: (.*))?$")


def parse_traces(stream: LogStream) -> list[Trace]:
    return [*_parse_panics(stream), *_parse_failed_tests(stream)]


def _parse_panics(stream: LogStream) -> Iterator[Trace]:
    for header, _ in stream.find_matches(_GOROUTINE):
        start = _find_panic_before(stream, header)
        frames, end = _parse_stack(stream, header + 1)
        if start is None or not (panic := _PANIC.match(stream.texts[start])):
            stream.consume_lines(header, end)
            continue
        lines = [_RECOVERED.sub("", panic[1] or "")]
        for text in stream.texts[start + 1 : header]:
            if not text or text.lstrip().startswith(("[signal ", "panic: ")):
                break
            lines.append(text)
        if lines[0].startswith("test timed out"):
            frames = _find_test_stack(stream, end) or frames
        stream.consume_lines(start, end)
        yield Trace(stream.line_numbers[start], "go", "panic", join_message(lines), frames)


def _find_test_stack(stream: LogStream, index: int) -> tuple[Frame, ...]:
    """Return the stack of the test that timed out. The panicking goroutine is only the timer."""
    while _GOROUTINE.match(stream.get_line(index := stream.find_nonblank(index))):
        frames, index = _parse_stack(stream, index + 1)
        if any(frame.path.endswith("_test.go") for frame in frames):
            return frames
    return ()


def _find_panic_before(stream: LogStream, header: int) -> int | None:
    for index in range(header - 1, header - MAX_MESSAGE_LINES, -1):
        text = stream.get_line(index)
        if text == BOUNDARY:
            break
        if not text[:1].isspace() and _PANIC.match(text):
            return index
    return None


def _parse_stack(stream: LogStream, index: int) -> tuple[tuple[Frame, ...], int]:
    frames: list[Frame] = []
    function = None
    while True:
        text = stream.get_line(index)
        if location := _LOCATION.match(text):
            if function == "panic":
                # The preceding frames only recovered the panic and printed it.
                frames.clear()
            elif function:
                frames.append(Frame(location[1], int(location[2]), function))
        elif call := _CALL.match(text):
            function = call[1]
        else:
            return tuple(reversed(frames)), index
        index += 1


def _parse_failed_tests(stream: LogStream) -> Iterator[Trace]:
    """Yield the log lines of failed tests, which follow the result line or with `-v` precede it."""
    failed = {
        match["test"] for _, match in stream.find_matches(_TEST_EVENT) if match["verdict"] == "FAIL"
    }
    if not failed:
        return
    logged: dict[str, list[Trace]] = defaultdict(list)
    test = ""
    for index, text in enumerate(stream.texts):
        if event := _TEST_EVENT.match(text):
            test = event["test"]
        elif match := _TEST_LOG.match(text):
            end = index + 1
            while get_indent(stream.get_line(end)) > get_indent(text) and not _TEST_LOG.match(
                stream.get_line(end)
            ):
                end += 1
            lines = [match[3] or "", *(line.strip() for line in stream.texts[index + 1 : end])]
            frames = (Frame(match[1], int(match[2]), test),)
            logged[test].append(
                Trace(stream.line_numbers[index], "go", None, join_message(lines), frames)
            )
            stream.consume_lines(index, end)
    for test, traces in logged.items():
        if test in failed:
            yield from traces
