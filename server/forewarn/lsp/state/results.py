"""What is known about each open buffer, so that the event loop can answer without the worker."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from forewarn.base.line_mapping import LineChange, map_finding
from forewarn.base.lru_cache import LruCache
from forewarn.base.types import CallReport, Finding, Span
from forewarn.lsp.state.documents import Buffer

_MAX_CACHED_REPORTS = 500
_WORD = re.compile(r"\w+")


@dataclass(slots=True, eq=False)
class BufferResult:
    """The findings of one version of a buffer, and the call reports that were requested since."""

    buffer: Buffer
    # Their fixes are unverified candidates.
    findings: Sequence[Finding] = ()
    # By the result of `find_word_span`. None means that there is nothing to report.
    reports: LruCache[Span, CallReport | None] = field(
        default_factory=lambda: LruCache(_MAX_CACHED_REPORTS)
    )
    # The words whose report raised an error. Unlike `reports`, they are retried after an edit.
    failed_words: set[Span] = field(default_factory=set)
    verifications: dict[Finding, asyncio.Task[Finding]] = field(default_factory=dict)

    def find_word_span(self, line: int, column: int) -> Span:
        """Return the word or other character at a point. All of its points have one report."""
        words = _WORD.finditer(self.buffer.lines.get_line(line))
        word = next((word for word in words if word.end() >= column), None)
        if word and word.start() < column:
            return Span(line, word.start() + 1, line, word.end() + 1)
        return Span(line, column, line, column + 1)

    def get_verified_finding(self, finding: Finding) -> Finding:
        """Return `finding` with its verified fixes; with none if they are not verified yet."""
        task = self.verifications.get(finding) if finding.fixes else None
        if task and task.done() and not task.cancelled():
            return task.result()
        return replace(finding, fixes=())

    def cancel_verifications(self) -> None:
        for task in self.verifications.values():
            task.cancel()

    def map_to_buffer(self, buffer: Buffer) -> BufferResult:
        """Return this result for the newer `buffer`, without edited calls and causes."""
        if not (self.findings or self.reports):
            return BufferResult(buffer)
        change = LineChange(self.buffer.document.text, buffer.document.text)
        result = BufferResult(buffer, list(self._map_findings(change)))
        for word, report in self.reports.items():
            if moved_word := change.map_span(word):
                if report is None:
                    result.reports[moved_word] = None
                elif call := report.call and change.map_span(report.call):
                    result.reports[moved_word] = replace(report, call=call)
        return result

    def _map_findings(self, change: LineChange) -> Iterator[Finding]:
        for finding in self.findings:
            moved = map_finding(finding, change)
            if (
                moved
                and len(moved.causes) == len(finding.causes)
                and len(moved.intermediate_calls) == len(finding.intermediate_calls)
            ):
                yield replace(moved, fixes=())


class ResultStore:
    def __init__(self) -> None:
        self._checked: dict[str, BufferResult] = {}
        # For the buffers whose current text has not been checked yet.
        self._provisional: dict[str, BufferResult] = {}

    def get_last_check(self, path: str) -> BufferResult | None:
        return self._checked.get(path)

    def find_result(self, buffer: Buffer) -> BufferResult:
        """Return the result of checking `buffer`, or else the last result mapped to its text."""
        result = self._provisional.get(buffer.path) or self._checked.get(buffer.path)
        if result is None or result.buffer is not buffer:
            result = result.map_to_buffer(buffer) if result else BufferResult(buffer)
            self._provisional[buffer.path] = result
        return result

    def store_check(self, result: BufferResult) -> None:
        self.remove_results(result.buffer.path)
        self._checked[result.buffer.path] = result

    def remove_results(self, path: str) -> None:
        self._provisional.pop(path, None)
        self._checked.pop(path, None)
