"""Removes repeats of one failure, as printed by each rank, by a logger or in a summary."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from forewarn.base.trace import Trace

_NUMBER = re.compile(r"0x[\da-f]+|\d+")
_ADDRESS = re.compile(r"0x[\da-f]{6,}")


class _TraceOccurrence(NamedTuple):
    trace: Trace
    first_line: str
    locations: frozenset[tuple[str, int]]

    @staticmethod
    def from_trace(trace: Trace) -> _TraceOccurrence:
        locations = frozenset((frame.path, frame.line) for frame in trace.frames)
        return _TraceOccurrence(trace, _ADDRESS.sub("0", _get_first_line(trace)), locations)

    def is_duplicate_of(self, fuller: _TraceOccurrence) -> bool:
        """Return whether `fuller` subsumes this trace. Their messages differ at most in numbers."""
        is_same = self.first_line == fuller.first_line or self.trace.writer != fuller.trace.writer
        # A trace gains outer frames as the error propagates through each handler that logs it.
        return is_same and self.locations <= fuller.locations


def deduplicate_traces(traces: Sequence[Trace]) -> list[Trace]:
    """Return the most complete of `traces` for each failure, in log order."""
    groups: dict[tuple[str, str], list[_TraceOccurrence]] = defaultdict(list)
    occurrences = [_TraceOccurrence.from_trace(trace) for trace in traces if trace.frames]
    for occurrence in sorted(occurrences, key=lambda candidate: -len(candidate.locations)):
        kept = groups[_get_class_name(occurrence.trace), _NUMBER.sub("0", occurrence.first_line)]
        if not any(occurrence.is_duplicate_of(fuller) for fuller in kept):
            kept.append(occurrence)
    result = [occurrence.trace for kept in groups.values() for occurrence in kept]
    has_frames = bool(result)
    reported_keys = [
        _get_message_key(member) for trace in result for member in (trace, *trace.causes)
    ]
    for trace in sorted(traces, key=lambda trace: trace.tentative):
        if trace.frames or (trace.tentative and has_frames):
            continue
        key = _get_message_key(trace)
        if not any(_is_repeated_message(key, earlier) for earlier in reported_keys):
            result.append(trace)
            reported_keys += [_get_message_key(member) for member in (trace, *trace.causes)]
    return sorted(result, key=lambda trace: trace.log_line)


def _is_repeated_message(key: tuple[str, str], earlier: tuple[str, str]) -> bool:
    (name, line), (earlier_name, earlier_line) = key, earlier
    if name not in ("", "Error", earlier_name):
        return False
    if line.endswith("..."):
        return earlier_line.startswith(line.removesuffix("..."))
    return line == earlier_line


def _get_message_key(trace: Trace) -> tuple[str, str]:
    return _get_class_name(trace), _get_first_line(trace)


def _get_class_name(trace: Trace) -> str:
    return (trace.error_class or "").rpartition(".")[2]


def _get_first_line(trace: Trace) -> str:
    return trace.message.partition("\n")[0]
