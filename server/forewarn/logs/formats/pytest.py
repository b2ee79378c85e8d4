"""pytest's own styles: long, short, line, and the summary alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats import python
from forewarn.logs.formats.chains import CHAIN_SEPARATOR, add_cause
from forewarn.logs.formats.messages import join_message
from forewarn.logs.line_patterns import ERROR_LINE, get_indent, is_error_name

_BANNER = re.compile(r"=+ (.+?) =+$")
_TITLE = re.compile(r"_+ (?!_ )(.+?) _+$")
_CAPTURED = re.compile(r"-+ (?:Captured|generated|coverage)")
_LOCATION = re.compile(
    r"(?P<path>(?:[A-Z]:)?[^\s:>][^:]*?\.\w+|<[^>]+>):(?P<line>\d{1,9}):"
    r"(?: in (?P<function>\S+)| (?P<rest>.+))?$"
)
_FIXTURE_REQUEST = re.compile(r"file (.+), line (\d{1,9})$")
_ERROR_ROW = re.compile(r"E(?:   |$)")
_SUMMARY = re.compile(r"(?:FAILED|ERROR) \S+\.py\b.*? - (.+)")
_TRIGGER = re.compile(r"E   |=+ (?:FAILURES|ERRORS) =|_+ \[doctest\]|(?:FAILED|ERROR) \S+\.py")
_NON_FAILURE_BANNERS = ("XFAILURES", "XPASSES", "PASSES", "warnings summary")


def parse_traces(stream: LogStream) -> list[Trace]:
    if not any(map(_TRIGGER.match, stream.texts)):
        return []
    has_reports = any(map(_TITLE.match, stream.texts))
    traces: list[Trace] = []
    for banner, title, start, end in _split_sections(stream):
        if banner.startswith(_NON_FAILURE_BANNERS):
            stream.consume_lines(start, end)
        elif title == "":
            stream.captured_indexes.update(range(start, end))
        elif banner == "FAILURES" and title is None:
            traces += _parse_one_line_reports(stream, start, end)
        elif title and title.startswith("[doctest]"):
            traces += _parse_doctest(stream, start, end)
        else:
            traces += _ReportParser(stream, has_title=title is not None).parse_traces(start, end)
    summary = list(_parse_summary(stream))
    return traces if traces or has_reports else summary


def _split_sections(stream: LogStream) -> Iterator[tuple[str, str | None, int, int]]:
    """Yield (banner, title, start, end) for each section. Captured output has an empty title."""
    banner, title, start = "", None, 0
    for index, text in enumerate(stream.texts):
        heading = _BANNER.match(text) or _TITLE.match(text)
        if heading or _CAPTURED.match(text):
            yield banner, title, start, index
            start = index + 1
            if heading and heading.re is _BANNER:
                banner, title = heading[1], None
            else:
                title = heading[1] if heading else ""
    yield banner, title, start, len(stream.texts)


class _ReportParser:
    """Parses one test's report.

    The long style puts a frame's location after its source, and the short style before it.
    """

    def __init__(self, stream: LogStream, *, has_title: bool) -> None:
        self._stream = stream
        self._has_title = has_title
        self._frames: list[Frame] = []
        self._source_index: int | None = None
        self._start_index: int | None = None
        self._remote_frames: tuple[Frame, ...] = ()

    def parse_traces(self, index: int, end: int) -> list[Trace]:
        stream = self._stream
        traces: list[Trace] = []
        is_chained = False
        while index < end:
            text = stream.texts[index]
            if _ERROR_ROW.match(text) and (
                self._has_title or self._frames or self._source_index is not None
            ):
                trace, index = self._parse_error(index, end)
                traces.append(add_cause(trace, traces.pop()) if is_chained and traces else trace)
                is_chained = False
                continue
            if text == '"""' and stream.get_line(index + 1).startswith("Traceback"):
                index = self._parse_remote_traceback(index, end)
                continue
            is_chained = is_chained or bool(CHAIN_SEPARATOR.match(text))
            self._parse_frame_line(index, text)
            index += 1
        return traces

    def _parse_remote_traceback(self, start: int, limit: int) -> int:
        """Parse a worker's native traceback, which precedes the error that re-raises it."""
        texts = self._stream.texts
        end = next((n for n in range(start + 1, limit) if texts[n] == '"""'), limit)
        if traces := python.parse_traces(self._stream.create_substream(start, texts[start:end])):
            self._remote_frames = traces[-1].frames
            self._stream.consume_lines(start - 1, end + 1)
        return end + 1

    def _parse_frame_line(self, index: int, text: str) -> None:
        if text.startswith(">   "):
            self._source_index = index
        elif match := _FIXTURE_REQUEST.match(text):
            self._frames.append(Frame(match[1], int(match[2])))
        elif (match := _LOCATION.match(text)) and not match["rest"]:
            self._add_frame(match, index + 1 if match["function"] else self._source_index)
        else:
            return
        if self._start_index is None:
            self._start_index = index

    def _add_frame(self, location: re.Match[str], source_index: int | None) -> None:
        frame = Frame(location["path"], int(location["line"]), location["function"])
        source = "" if source_index is None else self._stream.get_line(source_index)
        if source_index is not None and source.startswith((">   ", "    ")) and "???" not in source:
            underlined = python.get_underlined_text(source, self._stream.get_line(source_index + 1))
            frame = replace(frame, source=source[1:].strip(), underlined=underlined)
        self._frames.append(frame)
        self._source_index = None

    def _parse_error(self, start: int, limit: int) -> tuple[Trace, int]:
        stream = self._stream
        end = start
        while end < limit and _ERROR_ROW.match(stream.texts[end]):
            end += 1
        indent = get_indent(stream.texts[start][1:]) + 1
        rows = [text[min(indent, get_indent(text[1:]) + 1) :] for text in stream.texts[start:end]]
        error_class = None
        if self._source_index is not None:
            for index in range(end, limit):
                if (match := _LOCATION.match(stream.texts[index])) and not match["function"]:
                    self._add_frame(match, self._source_index)
                    error_class, end = match["rest"], index + 1
                    break
        trace = _parse_error_rows(stream.create_substream(start, rows), error_class)
        trace = replace(trace, frames=(*self._frames, *trace.frames, *self._remote_frames))
        stream.consume_lines(start if self._start_index is None else self._start_index, end)
        self._frames, self._source_index, self._start_index, self._remote_frames = (
            [],
            None,
            None,
            (),
        )
        return trace, end


def _parse_error_rows(rows: LogStream, error_class: str | None) -> Trace:
    """Parse the `rows` prefixed with `E`, which may hold a syntax error or a worker's traceback."""
    if any(map(python.FRAME.match, rows.texts)):
        texts = rows.texts.copy()
        if python.FRAME.match(texts[0]):
            texts = [text if ERROR_LINE.match(text) else f"  {text}" for text in texts]
        if quoted := python.parse_traces(rows.create_substream(0, texts)):
            return quoted[-1]
    return _parse_error_text(rows.line_numbers[0], join_message(rows.texts), error_class)


def _parse_error_text(log_line: int, text: str, error_class: str | None = None) -> Trace:
    first, newline, rest = text.partition("\n")
    if first.startswith("assert "):
        return Trace(log_line, "python", "AssertionError", text)
    match = ERROR_LINE.match(first)
    if match and (match["message"] is not None or is_error_name(match["name"]) or not rest):
        message = f"{match['message'] or ''}{newline}{rest}".strip()
        return Trace(log_line, "python", match["name"], message)
    return Trace(log_line, "python", error_class, text)


def _parse_one_line_reports(stream: LogStream, start: int, end: int) -> Iterator[Trace]:
    for index in range(start, end):
        if (match := _LOCATION.match(stream.texts[index])) and match["rest"]:
            frame = Frame(match["path"], int(match["line"]))
            yield replace(
                _parse_error_text(stream.line_numbers[index], match["rest"]), frames=(frame,)
            )
            stream.consume_lines(start, index + 1)
            start = index + 1


def _parse_doctest(stream: LogStream, start: int, end: int) -> Iterator[Trace]:
    for index in range(start, end):
        if (match := _LOCATION.match(stream.texts[index])) and match["rest"]:
            example = Frame(match["path"], int(match["line"]))
            body = stream.create_substream(start, stream.texts[start:index])
            message_lines = [text for text in body.texts if not re.match(r"\d{3,}\b", text)]
            if raised := python.parse_traces(body):
                yield replace(raised[-1], frames=(example, *raised[-1].frames))
            else:
                yield Trace(
                    stream.line_numbers[index],
                    "python",
                    None,
                    join_message(message_lines),
                    (example,),
                )
            stream.consume_lines(start, index + 1)
            start = index + 1


def _parse_summary(stream: LogStream) -> Iterator[Trace]:
    for index, match in stream.find_matches(_SUMMARY):
        stream.consume_lines(index, index + 1)
        # Truncated to the terminal's width, a line may end inside the class name.
        if ":" in match[1] or match[1].startswith("assert ") or not match[1].endswith("..."):
            yield _parse_error_text(stream.line_numbers[index], match[1])
