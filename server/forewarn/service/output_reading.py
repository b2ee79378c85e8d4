"""Reads the traces in terminal output that a front end receives, whole or as a stream.

The reader is imported on first use, which keeps it out of a server's start-up.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass

from forewarn.base.trace import Trace

MAX_TRACES = 200


def read_traces(text: str) -> list[Trace]:
    """Return the traces in `text`, which need not end with a newline."""
    from forewarn.logs.reader import OutputReader

    reader = OutputReader()
    reader.feed_text(text + "\n")
    return reader.get_traces()


@dataclass(frozen=True, slots=True)
class StreamTraces:
    """The traces of a stream's latest burst of failures or, once it is done, of all of them."""

    traces: tuple[Trace, ...] = ()
    burst_index: int = 0
    is_done: bool = False


class BurstReader:
    """Splits a stream into bursts, since a shell's repeated failure must be reported again.

    The text after a failure is also fed to a second reader. If that reader finds a complete trace,
    a new burst has begun; otherwise the text may only continue the last trace.
    """

    def __init__(self) -> None:
        from forewarn.logs.reader import OutputReader

        self._create_reader = OutputReader
        self._current_reader = OutputReader()
        self._following_reader: OutputReader | None = None
        self._earlier_traces: deque[Trace] = deque(maxlen=MAX_TRACES)
        self._burst_index = 0

    def feed_text(self, text: str) -> None:
        self._current_reader.feed_text(text)
        if self._following_reader:
            self._following_reader.feed_text(text)

    def read_latest_burst(self) -> StreamTraces:
        traces = self._current_reader.get_traces()
        if self._following_reader and (
            following_keys := _collect_definite_keys(self._following_reader.get_traces())
        ):
            if following_keys <= _collect_definite_keys(traces):
                self._earlier_traces.extend(
                    trace for trace in traces if _get_trace_key(trace) not in following_keys
                )
                self._current_reader, self._burst_index = (
                    self._following_reader,
                    self._burst_index + 1,
                )
                traces = self._current_reader.get_traces()
            self._following_reader = None
        if self._following_reader is None and _collect_definite_keys(traces):
            self._following_reader = self._create_reader()
        return StreamTraces(tuple(traces[-MAX_TRACES:]), self._burst_index)

    def read_all_bursts(self) -> StreamTraces:
        traces = (*self._earlier_traces, *self._current_reader.get_traces())
        return StreamTraces(traces[-MAX_TRACES:], self._burst_index, is_done=True)


def _collect_definite_keys(traces: list[Trace]) -> set[Hashable]:
    return {_get_trace_key(trace) for trace in traces if not trace.tentative}


def _get_trace_key(trace: Trace) -> Hashable:
    return trace.error_class, trace.message.partition("\n")[0], trace.frames
