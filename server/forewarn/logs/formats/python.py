"""Python's native tracebacks, also as logging, loguru, doctest and debugpy print them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from forewarn.base.trace import Trace, format_cell_path
from forewarn.base.types import Frame
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.chains import MAX_CAUSES, TraceSpan, link_chains
from forewarn.logs.formats.messages import join_message, read_message
from forewarn.logs.line_patterns import (
    BOUNDARY,
    ERROR_LINE,
    get_indent,
    is_error_name,
    is_record_start,
)

# The limit on lines of other output interleaved with a traceback.
_MAX_INTERLEAVED_LINES = 8

FRAME = re.compile(
    r'(?P<pad>[ >\t]*)(?:File "(?P<path>[^"]+)", line |Cell In ?\[(?P<cell>\d{1,9})\], line '
    # As IPython shows a syntax error's frames.
    r"|(?<=  )File (?P<unquoted>[^\s\"].*\.py):)"
    r"(?P<line>\d{1,9})(?:,? in (?P<function>.+))?$"
)
_HEADER = re.compile(r"(?:Original )?Traceback (?:with \w+ )?\(most recent call last\):$")
_CRASH = re.compile(r"(?:Fatal Python error|Windows fatal exception): (.+)")
_CRASHED_THREAD = re.compile(r"(?:Current thread 0x|Stack ).*\(most recent call first\):$")
_NON_ERROR_HEADER = re.compile(r"\(most recent call (?:last|first)\):$|Call stack:$")
_MARKERS = re.compile(r" *[~^]+$")
_GROUP_RULER = re.compile(r" *\+-\+-{8}")
_GUTTER = re.compile(r" *(?:\| ?|\+ |(?P<ruler>\+-))")
_ENTRY_FUNCTIONS = ("<module>", "_run_module_as_main", "_bootstrap")
# A numbered source listing, with an arrow at the frame's line.
_LISTING_LINE = re.compile(r"(?:(?P<arrow>-+>)|   ) +(?P<line>\d+)(?: {2,}(?P<source>.*))?$")
_OLD_CELL = re.compile(r"<ipython-input-(\d{1,9})-")


def parse_traces(stream: LogStream) -> list[Trace]:
    examples = list(_parse_doctests(stream))
    return examples + link_chains(
        stream, [*_parse_exception_groups(stream), *_parse_tracebacks(stream)]
    )


def normalize_frame_path(path: str) -> str:
    cell = _OLD_CELL.match(path)
    return format_cell_path(int(cell[1])) if cell else path


def get_underlined_text(source: str, markers: str) -> str | None:
    """Return the part of `source` that the `markers` line below it underlines."""
    if not _MARKERS.match(markers):
        return None
    return source[get_indent(markers) : len(markers)].strip() or None


def _parse_tracebacks(stream: LogStream) -> Iterator[TraceSpan]:
    end = line = 0
    for index, first in stream.find_matches(FRAME):
        if index < end:
            continue
        margin = first["pad"][:-2].replace(">", " ")
        above = stream.find_nonblank(index - 1, -1)
        header = _find_header(stream, above, line)
        frames, end = _parse_frames(
            stream, index, margin, is_unindented=not first["pad"], has_header=header is not None
        )
        if _CRASHED_THREAD.match(stream.get_line(above)):
            yield from _parse_crash(stream, above, frames, end)
            continue
        error = ERROR_LINE.match(stream.get_line(end)[len(margin) :])
        if not error or (
            header is None and not _is_raised_class(error["name"], frames, stream.get_line(above))
        ):
            continue
        if header is None and _is_innermost_first(frames, stream.get_line(above)):
            frames.reverse()
        line, start = end, index if header is None else header
        message, end = _read_error_message(stream, line, error, margin)
        trace = Trace(stream.line_numbers[line], "python", error["name"], message, tuple(frames))
        if stream.get_line(start - 1) == '"""' and "RemoteTraceback" in stream.get_line(start - 2):
            start -= 2
        yield TraceSpan(
            trace, start, end, is_remote=stream.get_line(stream.find_nonblank(end)) == '"""'
        )


def _find_header(stream: LogStream, index: int, earliest: int) -> int | None:
    """Return the index of the header at or above `index`, skipping interleaved output."""
    for above in range(index, max(index - _MAX_INTERLEAVED_LINES, earliest - 1), -1):
        text = stream.get_line(above)
        if _HEADER.search(text) or re.search(r"ray::.*\(pid=\d+", text):
            return above
        if text == BOUNDARY or FRAME.match(text) or _NON_ERROR_HEADER.search(text):
            break
    return None


def _read_error_message(
    stream: LogStream, index: int, error: re.Match[str], margin: str
) -> tuple[str, int]:
    if error["message"] is None:
        return "", index + 1
    return read_message(stream, index, _HEADER.sub("", error["message"]), margin)


def _parse_frames(
    stream: LogStream, index: int, margin: str, *, is_unindented: bool, has_header: bool
) -> tuple[list[Frame], int]:
    """Return the frames that start at `index`, and the index of the line after them.

    `is_unindented` is for a log that has lost its indentation.
    """
    frames: list[Frame] = []
    interleaved_count, first_interleaved = 0, None
    is_interleaved = bool(
        _HEADER.search(stream.get_line(index - 2)) and _HEADER.search(stream.get_line(index - 1))
    )
    while (text := stream.get_line(index := stream.find_nonblank(index))) != BOUNDARY:
        if match := FRAME.match(text):
            frame, index = _parse_frame(stream, index, match, is_unindented=is_unindented)
            frames.append(frame)
            interleaved_count, first_interleaved = 0, None
            continue
        if not text.startswith(margin + " ") and not (is_unindented and _MARKERS.match(text)):
            error = ERROR_LINE.match(text[len(margin) :])
            if error and _is_raised_class(error["name"], frames, ""):
                first_interleaved = None
                break
            if error and first_interleaved is None and not is_record_start(text):
                first_interleaved = index
            interleaved_count += 1
            is_header = bool(_HEADER.search(text))
            if (
                not has_header
                or interleaved_count > _MAX_INTERLEAVED_LINES
                or (is_header and first_interleaved is not None)
            ):
                break
            is_interleaved = is_interleaved or is_header
        index += 1
    if is_interleaved:
        frames = _deduplicate_frames(frames)
    return frames, index if first_interleaved is None else first_interleaved


def _deduplicate_frames(frames: list[Frame]) -> list[Frame]:
    """Remove the repeated `frames` of identical failures that share an unprefixed output."""
    locations = dict.fromkeys((frame.path, frame.line, frame.function) for frame in frames)
    return [Frame(*location) for location in locations]


def _parse_frame(
    stream: LogStream, index: int, match: re.Match[str], *, is_unindented: bool
) -> tuple[Frame, int]:
    printed_path = match["path"] or match["unquoted"]
    path = (
        normalize_frame_path(printed_path) if printed_path else format_cell_path(int(match["cell"]))
    )
    frame = Frame(path, int(match["line"]), match["function"])
    source = stream.get_line(index + 1)
    if FRAME.match(source) or source.lstrip().startswith("[Previous line repeated"):
        return frame, index + 1
    if is_unindented and _LISTING_LINE.match(source):
        while listed := _LISTING_LINE.match(stream.get_line(index := index + 1)):
            frame = replace(frame, source=listed["source"]) if listed["arrow"] else frame
        return frame, index
    if is_unindented:
        error = ERROR_LINE.match(source)
        if source == BOUNDARY or (error and (error["message"] or is_error_name(error["name"]))):
            return frame, index + 1
        return replace(frame, source=source.strip() or None), index + 2
    if get_indent(source) <= len(match["pad"]):
        return frame, index + 1
    underlined_text = get_underlined_text(source, stream.get_line(index + 2))
    return replace(frame, source=source.strip(), underlined=underlined_text), index + 2


def _is_raised_class(name: str, frames: list[Frame], above: str) -> bool:
    """Return whether `name`, which follows `frames`, is their error class and not other output."""
    if _NON_ERROR_HEADER.search(above):
        return False
    module, _, last = name.rpartition(".")
    if is_error_name(name) or (module and last[0].isupper()):
        return True
    ends = frames[:1] + frames[-1:]
    return any(re.search(rf"\braise [\w.]*\b{re.escape(last)}\b", end.source or "") for end in ends)


def _is_innermost_first(frames: list[Frame], above: str) -> bool:
    """Return whether headerless `frames` are a debugger's stack, not the end of a traceback."""
    first, last = frames[0], frames[-1]
    if last.function is None or above.startswith("  "):
        return False

    def score_order(ordered: list[Frame]) -> int:
        calls = sum(
            f"{inner.function}(" in (outer.source or "") for outer, inner in pairwise(ordered)
        )
        raises = (ordered[-1].source or "").startswith(("raise ", "assert "))
        return calls + 2 * raises + 2 * (ordered[0].function in _ENTRY_FUNCTIONS)

    return first.function is None or score_order(frames[::-1]) >= score_order(frames)


def _parse_crash(
    stream: LogStream, header: int, frames: list[Frame], end: int
) -> Iterator[TraceSpan]:
    """Parse the `faulthandler` report of an interpreter crash."""
    for index in range(header - 1, max(header - 200, -1), -1):
        if match := _CRASH.search(stream.get_line(index)):
            trace = Trace(
                stream.line_numbers[index], "python", None, match[1], tuple(reversed(frames))
            )
            yield TraceSpan(trace, index, end)
            return


def _parse_exception_groups(stream: LogStream) -> Iterator[TraceSpan]:
    """Yield each exception group, with its members at any depth as its causes."""
    for ruler, _ in stream.find_matches(_GROUP_RULER):
        start = end = ruler
        while (gutter := _GUTTER.match(stream.get_line(start - 1))) and not gutter["ruler"]:
            start -= 1
        if start == ruler:
            continue
        blocks: list[tuple[int, list[str]]] = [(start, [])]
        end = start
        while gutter := _GUTTER.match(text := stream.get_line(end)):
            if end > ruler and text.lstrip().startswith("+ "):
                break
            end += 1
            if gutter["ruler"]:
                blocks.append((end, []))
            else:
                blocks[-1][1].append(text[gutter.end() :])
        traces = [
            trace
            for first, texts in blocks
            for trace in _parse_group_member(stream.create_substream(first, texts))
        ]
        stream.consume_lines(start, end)
        if traces:
            yield TraceSpan(replace(traces[0], causes=tuple(traces[1:][:MAX_CAUSES])), start, end)


def _parse_group_member(block: LogStream) -> list[Trace]:
    if traces := link_chains(block, list(_parse_tracebacks(block))):
        return traces
    error = ERROR_LINE.match(block.get_line(0))
    if not error:
        return []
    return [
        Trace(
            block.line_numbers[0],
            "python",
            error["name"],
            _read_error_message(block, 0, error, "")[0],
        )
    ]


def _parse_doctests(stream: LogStream) -> Iterator[Trace]:
    for index, _ in stream.find_matches(re.compile("Failed example:$")):
        location = FRAME.match(stream.get_line(index - 1))
        if not location or not location["path"]:
            continue
        example = Frame(location["path"], int(location["line"]), location["function"])
        end = index + 1
        while re.match(r"    |$|Expected|Got|Exception raised|Differences", stream.get_line(end)):
            end += 1
        body = stream.create_substream(index, stream.texts[index:end])
        stream.consume_lines(index - 1, end)
        if raised := link_chains(body, list(_parse_tracebacks(body))):
            yield replace(raised[-1], frames=(example, *raised[-1].frames))
        else:
            yield Trace(
                stream.line_numbers[index], "python", None, join_message(body.texts), (example,)
            )
