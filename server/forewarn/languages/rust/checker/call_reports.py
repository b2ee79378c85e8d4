"""Builds the report of what a call can raise from its `MayRaiseSummary`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from forewarn.base.types import CallReport, Package, ReachableSite, Site
from forewarn.languages.rust.checker import tensors
from forewarn.languages.rust.checker.findings import SiteFinder
from forewarn.languages.rust.domain.values import LibraryFailure, UserCall
from forewarn.languages.rust.interpreter.observer import Observation, StopEvaluation
from forewarn.languages.rust.interpreter.state import InterpreterState, MayRaiseSummary
from forewarn.languages.rust.semantics.items import FunctionItem, Item
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange

_HEADING = re.compile(r"^#+ +(.*?) *$", re.MULTILINE)
_DOC_LINK = re.compile(r"\[(`[^`]*`|[\w: ]+)\](?:\([^)]*\)|\[[^\]]*\])?")
_MAX_DOC_LINES = 400


@dataclass(slots=True)
class SummarizedCall:
    call: UserCall
    summary: MayRaiseSummary
    # The call's tensor operands, as (source text, description).
    arguments: tuple[tuple[str, str], ...]


class SummaryCollector:
    """An observer that summarizes the selected calls and ignores findings."""

    def __init__(
        self, should_summarize: Callable[[tree.Expression], bool], *, is_single_call: bool = False
    ) -> None:
        """Select calls with `should_summarize`; `is_single_call` means that at most one matches."""
        self.should_summarize = should_summarize
        self._is_single_call = is_single_call
        self.results: list[SummarizedCall] = []

    def record_success(self, source_range: SourceRange) -> None:
        """Only findings need this."""

    def record_failure(self, state: InterpreterState, observation: Observation) -> None:
        """Only findings need this."""

    def is_risky(self, failure: LibraryFailure) -> bool:
        return False

    def record_summary(
        self, state: InterpreterState, call: UserCall, summary: MayRaiseSummary
    ) -> None:
        descriptions = (
            (source_range.outermost.text.lstrip("&"), tensors.describe_tensor(state, value))
            for source_range, value in call.operands
            if tensors.is_tensor(value)
        )
        self.results.append(
            SummarizedCall(call, summary, tuple(pair for pair in descriptions if pair[1]))
        )
        callee = call.target.item if call.target else None
        # The call of an async function is observed again where it is awaited.
        is_async = isinstance(callee, FunctionItem) and callee.is_async
        if self._is_single_call and not (state.frame.loops or call.in_closure or is_async):
            raise StopEvaluation


def list_reachable_sites(
    summaries: list[MayRaiseSummary], finder: SiteFinder
) -> list[ReachableSite]:
    """Return the sites in `summaries`: those with a message first, then by increasing depth."""
    depths: dict[Site, int] = {}
    for failure, depth in (entry for summary in summaries for entry in summary.failures):
        if failure.value is not None and (site := finder.find_extracted_site(failure)):
            depths[site] = min(depth, depths.get(site, depth))
    reachable_sites = [ReachableSite(site, depth) for site, depth in depths.items()]
    return sorted(
        reachable_sites, key=lambda reachable: (not reachable.site.templates, reachable.depth)
    )


def can_reach(summary: MayRaiseSummary, site: Site) -> bool:
    def is_at_site(source_range: SourceRange) -> bool:
        return (
            source_range.file.path == site.path and site.line <= source_range.line <= site.end_line
        )

    source_ranges = (
        source_range
        for failure, _ in summary.failures
        if failure.source_range
        for source_range in failure.source_range.list_expansion_chain()
    )
    if any(map(is_at_site, source_ranges)):
        return True
    # The site may be the message of an error type, or be in a function that was aborted.
    return any(
        item.span.file.path == site.path
        and item.span.line <= site.line <= item.span.file.get_line_number(item.span.end)
        for item in summary.aborted_functions
    ) or any(
        item.label == site.function and item.module.unit.name == site.package.replace("-", "_")
        for item in summary.constructed_records
    )


def create_call_report(
    callee: Item, package: Package | None, summaries: list[MayRaiseSummary], finder: SiteFinder
) -> CallReport:
    reachable_sites = list_reachable_sites(summaries, finder)
    # The standard library's checks of its own invariants are rarely useful to a caller.
    reachable_sites = [
        reachable
        for reachable in reachable_sites
        if reachable.site.package != "std" or callee.module.unit.is_standard
    ]
    unit = callee.module.unit
    return CallReport(
        callee.label,
        package.name if package else unit.name,
        package.version if package else unit.crate.version if unit.crate else "",
        tuple(reachable_sites),
        all(summary.is_complete for summary in summaries),
        notes=extract_failure_notes(callee),
    )


def extract_failure_notes(function: Item) -> tuple[tuple[str, str], ...]:
    """Return the `# Panics` and `# Errors` sections of the documentation of `function`."""
    source_range = function.span
    lines = []
    for line_number in range(source_range.line - 1, max(source_range.line - _MAX_DOC_LINES, 0), -1):
        line = source_range.file.lines.get_line(line_number).strip()
        if line.startswith("///"):
            lines.append(line[3:].removeprefix(" "))
        elif not line or (line.endswith(("}", ";", "{")) and not line.startswith("//")):
            break
    text = re.sub(r"```.*?```|^\[[^\]]*\]: .*?$", "", "\n".join(reversed(lines)), flags=re.S | re.M)
    _, *sections = _HEADING.split(text)
    notes = (
        (heading, " ".join(_DOC_LINK.sub(r"\1", body).split()))
        for heading, body in zip(sections[::2], sections[1::2], strict=True)
        if heading in ("Panics", "Panic", "Errors", "Error")
    )
    return tuple(note for note in notes if note[1])
