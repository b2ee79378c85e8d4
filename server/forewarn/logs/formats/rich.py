"""rich's boxed tracebacks, which typer and structlog print too."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.chains import TraceSpan, add_cause, link_chains
from forewarn.logs.formats.messages import read_message
from forewarn.logs.line_patterns import ERROR_LINE

_TOP_BORDER = re.compile(r"(.{0,200}?)[╭┌+][─-]+ Traceback \(most recent call last\) [─-]+[╮┐+]")
_BORDERS = "│|"
_LOCATION = re.compile(r"(\S.*?):(\d{1,9})(?: ?in ?(\S+))?$")
_CODE = re.compile(r"[ ❱>] +\d+(?: |$)|[❱>] ?\d|[│|╭╰┌└+▲]| ")


def parse_traces(stream: LogStream) -> list[Trace]:
    spans: list[TraceSpan] = []
    for span in _parse_tracebacks(stream):
        # The members of an exception group are in nested boxes.
        if spans and stream.get_line(span.start).lstrip().startswith(tuple(_BORDERS)):
            spans[-1] = spans[-1]._replace(
                trace=add_cause(spans[-1].trace, span.trace), end=span.end
            )
        else:
            spans.append(span)
    return link_chains(stream, spans)


def _parse_tracebacks(stream: LogStream) -> Iterator[TraceSpan]:
    for top, match in stream.find_matches(_TOP_BORDER):
        left, right = match.end(1), match.end()
        rows, index = _read_box(stream, top, left, right)
        frames = list(_parse_frames(rows, right - left - 4))
        if stream.get_line(index)[left : left + 1] in tuple("╭┌+"):
            # A syntax error's location is the first row of a second box.
            rows, index = _read_box(stream, index, left, right)
            if location := _LOCATION.match("".join(rows[:1]).strip()):
                frames.append(Frame(location[1], int(location[2])))
        if error := ERROR_LINE.match(stream.get_line(index)[left:].rstrip(" │")):
            message, end = read_message(stream, index, error["message"] or "", " " * left)
            message = _unwrap_message(message, len(error["name"]) + 2, right - left)
            trace = Trace(
                stream.line_numbers[index], "python", error["name"], message, tuple(frames)
            )
            yield TraceSpan(trace, top, end)


def _read_box(stream: LogStream, index: int, left: int, right: int) -> tuple[list[str], int]:
    """Return the rows of the box whose top border is at `index`, and the index after the box."""
    rows = []
    while (text := stream.get_line(index := index + 1))[left : left + 1] in tuple(_BORDERS):
        rows.append(text[left + 2 : right].rstrip(_BORDERS).rstrip())
    return rows, index + 1


def _parse_frames(rows: list[str], width: int) -> Iterator[Frame]:
    """Yield the frames in `rows`. A frame's heading may wrap over several rows."""
    heading = ""
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        if not row or (not heading and _CODE.match(row)):
            heading = ""
            continue
        heading += row
        match = _LOCATION.match(heading)
        if match and (not following or (match[3] and len(row) < width) or "❱" in following):
            yield Frame(match[1], int(match[2]), match[3])
            heading = ""
        elif re.match(r"in \S+:\d+$", heading):
            heading = ""
        elif len(row) < width:
            heading += " "


def _unwrap_message(message: str, offset: int, width: int) -> str:
    """Undo word wrapping: a row continues if the next word would have exceeded `width`."""
    text, *rows = message.split("\n")
    row_length = offset + len(text)
    for row in rows:
        is_wrapped = row and row_length + 1 + len(row.split(" ", 1)[0]) > width
        text += f" {row}" if is_wrapped else f"\n{row}"
        row_length = len(row)
    return text
