"""Python's chained errors, which every format separates with the same two sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from forewarn.base.trace import Trace
from forewarn.logs.demultiplex import LogStream
from forewarn.logs.formats.messages import MAX_MESSAGE_LINES, read_message
from forewarn.logs.line_patterns import BOUNDARY, ERROR_LINE, is_error_name

MAX_CAUSES = 20

CHAIN_SEPARATOR = re.compile(
    r"\s*(?:During handling of the above exception|The above exception was the)"
)
_WRAPPED_SEPARATOR_END = re.compile(r"[a-z ,]*(?:occurred|exception):$")
# How pools, data loaders and spawners introduce a worker's traceback inside their own message.
_WORKER_PREAMBLE = re.compile(r"(?i)\b(?:worker|process|replica|thread|remote)\b.*[:.]$|^$|pid=\d")


class TraceSpan(NamedTuple):
    trace: Trace
    start: int
    end: int
    # Whether it is a worker's copy of the error that follows.
    is_remote: bool = False


def link_chains(stream: LogStream, spans: Iterable[TraceSpan]) -> list[Trace]:
    """Merge each chain among `spans` into one trace, and consume its lines in `stream`."""
    chains: list[TraceSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        previous = chains[-1] if chains else None
        separator = _find_separator_before(stream, span.start)
        if separator is not None and previous and _is_before_separator(stream, previous, separator):
            chains[-1] = span._replace(
                trace=_link_cause(span.trace, previous), start=previous.start
            )
        elif separator is not None and (cause := _find_frameless_cause(stream, separator)):
            chains.append(span._replace(trace=_link_cause(span.trace, cause), start=cause.start))
        elif previous and _is_worker_wrapper(stream, previous, span):
            frames = previous.trace.frames + span.trace.frames
            chains[-1] = span._replace(
                trace=replace(span.trace, frames=frames), start=previous.start
            )
        else:
            chains.append(span)
    for span in chains:
        stream.consume_lines(span.start, span.end)
    return [span.trace for span in chains]


def add_cause(trace: Trace, cause: Trace) -> Trace:
    causes = (*trace.causes, replace(cause, causes=()), *cause.causes)
    return replace(trace, causes=causes[:MAX_CAUSES])


def _link_cause(trace: Trace, cause: TraceSpan) -> Trace:
    if cause.is_remote:
        return replace(trace, frames=trace.frames + cause.trace.frames, causes=cause.trace.causes)
    return add_cause(trace, cause.trace)


def _find_separator_before(stream: LogStream, start: int) -> int | None:
    index = stream.find_nonblank(start - 1, -1)
    if _WRAPPED_SEPARATOR_END.match(stream.get_line(index)) and CHAIN_SEPARATOR.match(
        stream.get_line(index - 1)
    ):
        return index - 1
    return index if CHAIN_SEPARATOR.match(stream.get_line(index)) else None


def _is_before_separator(stream: LogStream, previous: TraceSpan, separator: int) -> bool:
    """Return whether only the rest of a long message lies between `previous` and `separator`."""
    between = stream.texts[previous.end : separator]
    return len(between) < 2 * MAX_MESSAGE_LINES and BOUNDARY not in between


def _find_frameless_cause(stream: LogStream, separator: int) -> TraceSpan | None:
    """Return the error above `separator` that was set as a cause but never raised."""
    for index in range(separator - 1, separator - MAX_MESSAGE_LINES, -1):
        if stream.get_line(index) == BOUNDARY:
            break
        if (match := ERROR_LINE.match(stream.get_line(index))) and is_error_name(match["name"]):
            message, end = read_message(stream, index, match["message"] or "")
            trace = Trace(stream.line_numbers[index], "python", match["name"], message)
            return TraceSpan(trace, index, end)
    return None


def _is_worker_wrapper(stream: LogStream, outer: TraceSpan, inner: TraceSpan) -> bool:
    """Return whether `outer` only re-raises `inner` from a worker."""
    if stream.find_nonblank(outer.end) < inner.start:
        return False
    if inner.start < outer.end:
        return True
    last_line = outer.trace.message.rpartition("\n")[2]
    wrapper_hint = last_line or re.search("Remote|Process|Worker", outer.trace.error_class or "")
    return bool(
        wrapper_hint
        and _WORKER_PREAMBLE.search(last_line)
        and _is_worker_preamble(stream, inner, last_line)
    )


def _is_worker_preamble(stream: LogStream, inner: TraceSpan, last_line: str) -> bool:
    """Return whether `last_line` introduces `inner`.

    A message that only mentions a process may be followed by an unrelated traceback.
    """
    return not last_line.endswith(".") or not stream.get_line(inner.start).startswith("Traceback")
