"""Maps locations and findings across an edit, so that the unaffected ones can be kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from forewarn.base.positions import split_lines
from forewarn.base.types import Edit, Finding, Fix, Location, Span


class SpanMapping(ABC):
    @abstractmethod
    def map_span(self, span: Span) -> Span | None:
        """Return the position of `span` after an edit, or None if it has none."""

    def map_location(self, location: Location | None, path: str) -> Location | None:
        """Apply `map_span` to `location` if it is in `path`, the changed file."""
        if location is None or location.path != path:
            return location
        span = self.map_span(location.span)
        return Location(path, span) if span else None


class LineChange(SpanMapping):
    """Maps the line numbers of a text before an edit to those after it."""

    def __init__(self, before: str, after: str, first_changed_line: int | None = None) -> None:
        """Diff `before` and `after`. `first_changed_line` disambiguates runs of equal lines."""
        self._old_lines, self._new_lines = split_lines(before), split_lines(after)
        min_line_count = min(len(self._old_lines), len(self._new_lines))
        limit = (
            min_line_count
            if first_changed_line is None
            else min(min_line_count, first_changed_line - 1)
        )
        self._prefix_length = _count_common_prefix(self._old_lines[:limit], self._new_lines)
        self._suffix_length = _count_common_prefix(
            self._old_lines[::-1][: min_line_count - self._prefix_length], self._new_lines[::-1]
        )

    def map_span(self, span: Span) -> Span | None:
        """Return the new position of `span`, or None if it overlaps the change."""
        if span.end_line <= self._prefix_length:
            return span
        if span.line <= len(self._old_lines) - self._suffix_length:
            return None
        shift = len(self._new_lines) - len(self._old_lines)
        return replace(span, line=span.line + shift, end_line=span.end_line + shift)


def map_finding(finding: Finding, change: SpanMapping) -> Finding | None:
    """Return `finding` at its new position, or None if `change` overlaps its call.

    Causes and fixes that overlap `change` are dropped.
    """

    def map_location(location: Location | None) -> Location | None:
        return change.map_location(location, finding.location.path)

    def map_fix(fix: Fix) -> Fix | None:
        edits = [
            Edit(mapped, edit.text) for edit in fix.edits if (mapped := map_location(edit.location))
        ]
        return replace(fix, edits=tuple(edits)) if len(edits) == len(fix.edits) else None

    location, call = map_location(finding.location), change.map_span(finding.call)
    if location is None or call is None:
        return None
    causes = ((cause, map_location(cause.location)) for cause in finding.causes)
    return replace(
        finding,
        location=location,
        call=call,
        causes=tuple(
            replace(cause, location=mapped)
            for cause, mapped in causes
            if mapped or not cause.location
        ),
        other_arguments=tuple(filter(None, map(change.map_span, finding.other_arguments))),
        intermediate_calls=tuple(filter(None, map(map_location, finding.intermediate_calls))),
        fixes=tuple(filter(None, map(map_fix, finding.fixes))),
    )


def _count_common_prefix(left_lines: Sequence[str], right_lines: Sequence[str]) -> int:
    pairs = enumerate(zip(left_lines, right_lines, strict=False))
    return next((index for index, (left, right) in pairs if left != right), len(left_lines))
