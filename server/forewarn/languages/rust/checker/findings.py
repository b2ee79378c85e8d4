"""Converts the interpreter's observations in one function to findings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from forewarn.absint.values import Origin
from forewarn.base.types import Cause, Finding, Location, Site, Span
from forewarn.languages.protocols import SiteLookup
from forewarn.languages.rust.checker.analysis_warnings import create_internal_warning
from forewarn.languages.rust.checker.incremental import list_read_parts
from forewarn.languages.rust.checker.outcomes import FunctionOutcome, count_word
from forewarn.languages.rust.domain.values import LibraryFailure, Operand, UserCall, collect_origins
from forewarn.languages.rust.environment.rust_environment import RustEnvironment
from forewarn.languages.rust.extraction.sites import PANIC, create_site
from forewarn.languages.rust.interpreter.formatting import format_value
from forewarn.languages.rust.interpreter.observer import (
    Observation,
    are_related,
    list_guard_origins,
    list_origins,
)
from forewarn.languages.rust.interpreter.state import InterpreterState, MayRaiseSummary
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange

_MAX_CAUSES = 4
_MAX_CAUSE_LENGTH = 60


class SiteFinder:
    def __init__(self, environment: RustEnvironment, sites: SiteLookup) -> None:
        self._environment = environment
        self._sites = sites

    def find_extracted_site(self, failure: LibraryFailure) -> Site | None:
        """Return the extracted site of `failure`, preferring a macro call to the macro's body."""
        source_ranges = failure.source_range.list_expansion_chain() if failure.source_range else []
        return next(
            filter(
                None,
                (
                    self._sites.find_site(source_range.file.path, source_range.line)
                    for source_range in source_ranges
                ),
            ),
            None,
        )

    def find_or_create_site(self, failure: LibraryFailure) -> Site | None:
        """Return the site of `failure`, creating one if it has no message, as for a `None`."""
        if (site := self.find_extracted_site(failure)) or not failure.source_range:
            return site
        source_range = failure.source_range.outermost
        package = self._environment.find_package(source_range.file.path)
        lines = source_range.line, source_range.line
        return (
            create_site(
                package, source_range.file.path, lines, failure.function_label, None, (), ""
            )
            if package
            else None
        )

    def is_risky(self, failure: LibraryFailure) -> bool:
        source_ranges = failure.source_range.list_expansion_chain() if failure.source_range else []
        return any(
            self._sites.is_risky(source_range.file.path, source_range.line)
            for source_range in source_ranges
        )


@dataclass(slots=True)
class FixEvidence:
    """The inputs from which fixes are built."""

    state: InterpreterState
    call: UserCall
    causes: Sequence[Origin]
    offending_operands: Sequence[Operand]
    word_counts: dict[str, int]

    def count_in_file(self, word: str) -> int:
        """Count `word` in the whole file, and make the function's outcome depend on the result."""
        self.word_counts[word] = count_word(word, self.call.node.span.outermost.file.text)
        return self.word_counts[word]


class OutcomeCollector:
    def __init__(self, finder: SiteFinder) -> None:
        self._site_finder = finder
        self.outcome = FunctionOutcome()
        self.evidence: dict[Location, FixEvidence] = {}

    def record_success(self, source_range: SourceRange) -> None:
        self.outcome.successful_calls.add(_get_span(source_range))

    def is_risky(self, failure: LibraryFailure) -> bool:
        return self._site_finder.is_risky(failure)

    def should_summarize(self, node: tree.Expression) -> bool:
        return False

    def record_summary(
        self, state: InterpreterState, call: UserCall, summary: MayRaiseSummary
    ) -> None:
        """Do nothing: a check requests no summary."""

    def record_failure(self, state: InterpreterState, observation: Observation) -> None:
        failure, call = observation.source or observation.failure, observation.call
        # An `unwrap` or a `?` belongs to the call before it in the same expression.
        source_call = failure.call
        if source_call and _contains_range(call.node.span, source_call.node.span):
            call = source_call
        origins = list_guard_origins(state, failure)
        offending_operands = _find_offending_operands(state, call, origins)
        source_range = (
            offending_operands[0][0].outermost if offending_operands else call.node.span.outermost
        )
        site = self._site_finder.find_or_create_site(failure)
        finding = Finding(
            source_range.location,
            _get_span(call.node.span),
            observation.certainty,
            _get_error_class(observation, site),
            _format_message(state, observation, site),
            site,
            _list_causes(state, failure) if failure.guard and failure.guard.is_decided else (),
            tuple(_get_span(operand_range) for operand_range, _ in offending_operands[1:]),
            tuple(call_range.location for call_range in failure.intermediate_calls),
        )
        self.evidence[finding.location] = FixEvidence(
            state, call, origins, offending_operands, self.outcome.word_counts
        )
        is_inevitable = not (
            state.paths.branch_depth or state.paths.pending_exits or state.has_returned
        )
        self.outcome.findings.append((finding, is_inevitable))

    def finish_outcome(self, state: InterpreterState) -> None:
        for hint in state.monitor.hints:
            if hint.call.node not in state.monitor.failing_calls:
                self.record_failure(state, hint)
        for failure, source_ranges in state.monitor.propagated_failures:
            if not failure.is_escalated:
                self.outcome.handled_locations.update(
                    try_range.location for try_range in source_ranges
                )
        caught = [source_range.outermost.location for source_range in state.monitor.caught_ranges]
        for finding, _ in self.outcome.findings:
            path, call = finding.location.path, finding.call
            if any(
                location.path == path and location.span.contains(call.line, call.column)
                for location in caught
            ):
                self.outcome.handled_locations.add(Location(path, call))
        if state.internal_error:
            self.outcome.warning = create_internal_warning(
                state.frames[0].item, state.internal_error
            )
        self.outcome.read_parts = list_read_parts(state.frames[0].item, state.evaluated_items)


def _get_span(source_range: SourceRange) -> Span:
    return source_range.outermost.location.span


def _contains_range(outer: SourceRange, inner: SourceRange) -> bool:
    outer, inner = outer.outermost, inner.outermost
    return outer.file is inner.file and outer.start <= inner.start and inner.end <= outer.end


def _find_offending_operands(
    state: InterpreterState, call: UserCall, origins: Sequence[Origin]
) -> list[Operand]:
    """Return the operands of `call` that the guard read, excluding its receiver."""
    operands = [
        operand
        for operand in call.operands
        if are_related(list_origins(state, [operand[1]]), origins)
    ]
    if (
        isinstance(call.node, tree.MethodCall | tree.Index)
        and operands
        and operands[0] is call.operands[0]
    ):
        return operands[1:]
    return [operand for operand in operands if _contains_range(call.node.span, operand[0])]


def _get_error_class(observation: Observation, site: Site | None) -> str:
    error = observation.failure.value
    if observation.is_panic:
        return PANIC
    if error is None:
        return "None"
    return error.type.item.name if error.type.item else (site and site.error_class) or "Err"


def _format_message(state: InterpreterState, observation: Observation, site: Site | None) -> str:
    value = observation.failure.value
    if value is None:
        return f"{observation.failure.function_label or 'the call'} returns None"
    text = format_value(state, value, debug=False) or format_value(state, value, debug=True)
    if text and not re.fullmatch(r"_|\{[^{}]*\}", text):
        return text
    if site and site.templates:
        return str(site.templates[0])
    outcome = "panics" if observation.is_panic else "returns Err"
    return f"{observation.failure.function_label or 'the call'} {outcome}"


def _list_causes(state: InterpreterState, failure: LibraryFailure) -> tuple[Cause, ...]:
    causes: dict[str, Cause] = {}
    for source_range, value in failure.guard.reads if failure.guard else ():
        text = format_value(state, value, debug=True)
        origins = collect_origins(state.memory.strip_references(value))
        name = source_range.text.lstrip("&*")
        if text and origins and name != text and max(len(name), len(text)) <= _MAX_CAUSE_LENGTH:
            causes.setdefault(name, Cause(name, text, origins[0].location))
    return tuple(causes.values())[:_MAX_CAUSES]
