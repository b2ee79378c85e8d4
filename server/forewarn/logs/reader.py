"""Reads the traces out of one stream of terminal output."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import chain
from types import ModuleType

from forewarn.base.trace import Trace
from forewarn.logs.formats.messages import MAX_MESSAGE_CHARS
from forewarn.logs.line_patterns import BOUNDARY
from forewarn.logs.normalize import normalize_lines, strip_escapes
from forewarn.logs.prefilter import MAX_LINE_LENGTH, Excerpt, Prefilter

# Above this many distinct traces, half of the limit goes to the first and half to the latest.
MAX_TRACES = 1000
MAX_TENTATIVE = 200
# A deeper stack keeps its outermost and innermost frames.
MAX_FRAMES = 400

# Each format's module and its trigger substrings. A format that embeds another comes first.
_FORMATS = {
    "pytest": ("E   ", "= FAILURES =", "= ERRORS =", "[doctest]", ".py::", ".py - "),
    "ipython": (" Traceback (most",),
    "rich": ("─ Traceback (most", "- Traceback (most"),
    "python": (", line ", "+-+-", "  File "),
    "rust": ("panicked", "\nError:", "overflowed", "did not panic", " bytes failed"),
    "go": ("goroutine ", "--- FAIL"),
    "stacks": ("at ", "\u276f ", "stack: |", "--trace-uncaught"),
}


class OutputReader:
    """Parses raw chunks incrementally. The traces do not depend on chunk boundaries."""

    def __init__(self) -> None:
        self._prefilter = Prefilter()
        self._buffer = _TraceBuffer()
        self._snapshot: _TraceBuffer | None = None

    def feed_text(self, text: str) -> None:
        self._snapshot = None
        for excerpt in self._prefilter.feed_text(text):
            self._buffer.add_traces(_parse_owned_traces(excerpt))

    def finish_stream(self) -> None:
        """Finalize the last trace and release the buffered text."""
        self._buffer = self._get_snapshot()
        self._prefilter = Prefilter()

    def get_traces(self) -> list[Trace]:
        """Return the distinct traces in log order, as if the stream ended here."""
        return self._get_snapshot().get_traces()

    def get_dropped_count(self) -> int:
        """Return the number of traces dropped because of `MAX_TRACES`."""
        return self._get_snapshot().dropped_count

    def _get_snapshot(self) -> _TraceBuffer:
        if self._snapshot is None:
            self._snapshot = self._buffer.copy()
            for excerpt in self._prefilter.peek_remainder():
                self._snapshot.add_traces(_parse_owned_traces(excerpt))
        return self._snapshot


def parse_lines(chunks: Iterable[str]) -> Iterator[Trace]:
    """Yield one trace for each non-blank line in `chunks`."""
    number, partial = 0, ""
    for chunk in chain(chunks, ["\n"]):
        *lines, partial = (partial + chunk).split("\n")
        partial = partial[:MAX_LINE_LENGTH]
        for line in lines:
            number += 1
            if text := strip_escapes(line[:MAX_LINE_LENGTH]).strip()[:MAX_MESSAGE_CHARS]:
                yield _import_format("bare").parse_message(number, text)


class _TraceBuffer:
    def __init__(self) -> None:
        self._first: dict[Hashable, Trace] = {}
        self._latest: dict[Hashable, Trace] = {}
        self._tentative: dict[Hashable, Trace] = {}
        self.dropped_count = 0

    def add_traces(self, traces: Iterable[Trace]) -> None:
        for trace in traces:
            key = (trace.error_class, trace.message, trace.frames)
            if trace.tentative:
                _add_latest(self._tentative, key, trace, MAX_TENTATIVE)
            elif len(self._first) < MAX_TRACES // 2 or key in self._first:
                self._first.setdefault(key, trace)
            else:
                self.dropped_count += _add_latest(self._latest, key, trace, MAX_TRACES // 2)

    def copy(self) -> _TraceBuffer:
        other = _TraceBuffer()
        other._first, other._latest = self._first.copy(), self._latest.copy()
        other._tentative, other.dropped_count = self._tentative.copy(), self.dropped_count
        return other

    def get_traces(self) -> list[Trace]:
        kept = [*self._first.values(), *self._latest.values(), *self._tentative.values()]
        return sorted(kept, key=lambda trace: trace.log_line)


def _add_latest(traces: dict[Hashable, Trace], key: Hashable, trace: Trace, limit: int) -> bool:
    """Add `trace` to `traces`, and return whether `limit` evicted the oldest entry."""
    traces.setdefault(key, trace)
    if is_over_limit := len(traces) > limit:
        del traces[next(iter(traces))]
    return is_over_limit


def _parse_owned_traces(excerpt: Excerpt) -> list[Trace]:
    owned = (trace for trace in _parse_excerpt(excerpt) if trace.log_line in excerpt.owned)
    return sorted(owned, key=lambda trace: trace.log_line)


def _parse_excerpt(excerpt: Excerpt) -> Iterator[Trace]:
    for stream in normalize_lines(excerpt.lines):
        text = "\n".join(["", *stream.texts])
        for name, triggers in _FORMATS.items():
            if any(trigger in text for trigger in triggers):
                for trace in _import_format(name).parse_traces(stream):
                    trace = _limit_frames(trace)
                    yield replace(trace, writer=stream.writer) if stream.writer else trace
                text = "\n".join(["", *stream.texts])
        if text.strip(f"{BOUNDARY}\n"):
            yield from _import_format("bare").parse_traces(stream, excerpt.tail_start)


@cache
def _import_format(name: str) -> ModuleType:
    """Import the format `name` lazily, since compiling its patterns dominates a short run."""
    return import_module(f"forewarn.logs.formats.{name}")


def _limit_frames(trace: Trace) -> Trace:
    frames = trace.frames
    if len(frames) <= MAX_FRAMES and not trace.causes:
        return trace
    if len(frames) > MAX_FRAMES:
        frames = frames[: MAX_FRAMES // 2] + frames[-MAX_FRAMES // 2 :]
    return replace(trace, frames=frames, causes=tuple(map(_limit_frames, trace.causes)))
