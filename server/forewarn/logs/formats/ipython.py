"""IPython's tracebacks, as its shell and Jupyter's cells show them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from forewarn.base.trace import Trace, format_cell_path
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.chains import TraceSpan, link_chains
from forewarn.logs.formats.messages import read_message
from forewarn.logs.formats.python import normalize_frame_path
from forewarn.logs.line_patterns import BOUNDARY, CLASS_NAME, ERROR_LINE

_HEADER = re.compile(rf"({CLASS_NAME}) +Traceback \(most recent call last\)$")
_CELL = re.compile(r"\s*(?:Cell|Input) In ?\[(\d{1,9})\](?:,? line (\d{1,9}))?(?:, in ([^(]+))?")
_FILE = re.compile(r"\s*File (\S.*?):(\d{1,9})(?:, in ([^(]+).*)?$")
_OLD_FILE = re.compile(r"(\S.*?(?:\.py|\.pyx|>))() in ([^(]+)")
_ARROW = re.compile(r"-*> *(\d{1,9}) (.*)")


def parse_traces(stream: LogStream) -> list[Trace]:
    return link_chains(stream, list(_parse_tracebacks(stream)))


def _parse_tracebacks(stream: LogStream) -> Iterator[TraceSpan]:
    for header, header_match in stream.find_matches(_HEADER):
        frames: list[Frame] = []
        index = header + 1
        while (text := stream.get_line(index)) != BOUNDARY and not _HEADER.match(text):
            error = ERROR_LINE.match(text)
            if error and error["name"].rpartition(".")[2] == header_match[1].rpartition(".")[2]:
                message, end = read_message(stream, index, error["message"] or "")
                located = tuple(frame for frame in frames if frame.line)
                trace = Trace(stream.line_numbers[index], "python", error["name"], message, located)
                yield TraceSpan(
                    trace, header - stream.get_line(header - 1).startswith("-----"), end
                )
                break
            if (arrow := _ARROW.match(text)) and frames:
                frames[-1] = replace(frames[-1], line=int(arrow[1]), source=arrow[2].strip())
            elif match := _CELL.match(text):
                frames.append(Frame(format_cell_path(int(match[1])), int(match[2] or 0), match[3]))
            elif match := _FILE.match(text) or _OLD_FILE.match(text):
                frames.append(Frame(normalize_frame_path(match[1]), int(match[2] or 0), match[3]))
            index += 1
