"""What the evaluation of one function observed, and the findings that several outcomes give."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from forewarn.base.line_mapping import SpanMapping, map_finding
from forewarn.base.types import AnalysisWarning, Finding, Location, Span
from forewarn.checker.collector import FindingCollector


@dataclass(slots=True, eq=False)
class FunctionOutcome:
    """The results of evaluating one function."""

    successful_calls: set[Span] = field(default_factory=set)
    # Each finding, with its unverified fixes, and whether it is inevitable.
    findings: list[tuple[Finding, bool]] = field(default_factory=list)
    handled_locations: set[Location] = field(default_factory=set)
    # The keys of the file's parts that this outcome depends on.
    read_parts: set[str] = field(default_factory=set)
    # How often the file has each word that a fix binds or relies on.
    word_counts: dict[str, int] = field(default_factory=dict)
    # Whether each verified fix removes its finding.
    fix_results: dict[tuple[int, int], bool] = field(default_factory=dict)
    # Set if an internal error aborted the evaluation. Such an outcome is never reused.
    warning: AnalysisWarning | None = None

    def intersect_findings(self, other: FunctionOutcome) -> FunctionOutcome:
        """Return this outcome with only the findings that `other`, of another build, has too."""
        shared = {(finding.call, finding.certainty) for finding, _ in other.findings}
        return replace(
            self,
            successful_calls=self.successful_calls | other.successful_calls,
            findings=[
                entry for entry in self.findings if (entry[0].call, entry[0].certainty) in shared
            ],
            handled_locations=self.handled_locations | other.handled_locations,
            read_parts=self.read_parts | other.read_parts,
            warning=self.warning or other.warning,
        )

    def get_fix_key(self, finding: Finding, fix_index: int) -> tuple[int, int]:
        """Return a key for the fix of `finding` at `fix_index` that is stable when lines move."""
        return [other.location for other, _ in self.findings].index(finding.location), fix_index

    def move_lines(self, change: SpanMapping, path: str) -> FunctionOutcome:
        """Return this outcome after `change` to the file at `path`, which removed none of it."""
        findings = (
            (map_finding(finding, change), is_inevitable)
            for finding, is_inevitable in self.findings
        )
        handled = (change.map_location(location, path) for location in self.handled_locations)
        return replace(
            self,
            successful_calls=set(filter(None, map(change.map_span, self.successful_calls))),
            findings=[(finding, is_inevitable) for finding, is_inevitable in findings if finding],
            handled_locations=set(filter(None, handled)),
        )


def count_word(word: str, text: str) -> int:
    return len(re.findall(rf"\b{word}\b", text))


def merge_findings(outcomes: Iterable[FunctionOutcome]) -> list[Finding]:
    collector = FindingCollector()
    for outcome in outcomes:
        for call in outcome.successful_calls:
            collector.record_pass(call)
        for finding, is_inevitable in outcome.findings:
            collector.record_raise(finding, is_inevitable=is_inevitable)
        collector.record_handled(tuple(outcome.handled_locations))
    return collector.list_findings()


def list_file_findings(outcomes: Iterable[FunctionOutcome], path: str) -> list[Finding]:
    """Return the findings of `outcomes` that are located in the file at `path`."""
    return [finding for finding in merge_findings(outcomes) if finding.location.path == path]
