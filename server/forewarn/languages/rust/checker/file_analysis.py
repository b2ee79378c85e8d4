"""Computes the findings of a file, and verifies their fixes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from forewarn.base.lru_cache import LruCache
from forewarn.base.read_set import ignore_reads, record_reads, replay_reads
from forewarn.base.types import CancellationCheck, Document, Finding, Span, WarningHandler
from forewarn.checker.fix_verification import MAX_FIX_CANDIDATES
from forewarn.languages.rust.checker import fixes
from forewarn.languages.rust.checker.analysis_warnings import list_environment_warnings
from forewarn.languages.rust.checker.evaluation import evaluate_standalone
from forewarn.languages.rust.checker.findings import OutcomeCollector, SiteFinder
from forewarn.languages.rust.checker.fix_verification import verify_fixes
from forewarn.languages.rust.checker.function_discovery import (
    find_function_at,
    list_functions,
    load_functions,
)
from forewarn.languages.rust.checker.handler_search import HandlerSearch
from forewarn.languages.rust.checker.incremental import FileOutcomes, copy_other_reads
from forewarn.languages.rust.checker.outcomes import FunctionOutcome, list_file_findings
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.items import FunctionItem

_MAX_CACHED_FILES = 32


class RustFileChecker:
    def __init__(self, crate_graph: CrateGraph, finder: SiteFinder) -> None:
        self._crate_graph = crate_graph
        self._site_finder = finder
        self._outcome_caches: LruCache[str, FileOutcomes] = LruCache(_MAX_CACHED_FILES)

    def check_document(
        self,
        document: Document,
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
        on_warning: WarningHandler,
    ) -> Sequence[Finding]:
        functions = list(load_functions(self._crate_graph, document, open_texts))
        unit = self._crate_graph.get_module(document.path).unit
        for warning in list_environment_warnings(self._crate_graph.environment, unit, document):
            on_warning(warning)
        if not functions:
            return []
        cache = self._update_cache(document.path, functions)
        outcomes = self._collect_outcomes(functions, cache, check_cancelled)
        for warning in filter(None, (outcome.warning for outcome in outcomes)):
            on_warning(warning)
        search = HandlerSearch(
            functions[0].span.file, unit, self._crate_graph.open_texts, check_cancelled
        )
        findings = [
            finding
            for finding in list_file_findings(outcomes, document.path)
            if not search.is_handled(finding)
        ]
        return self._filter_by_other_targets(findings, document, check_cancelled)

    def verify_fixes(
        self,
        document: Document,
        findings: Sequence[Finding],
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> Sequence[Finding]:
        functions = list(load_functions(self._crate_graph, document, open_texts))
        if not functions:
            return [replace(finding, fixes=()) for finding in findings]
        cache = self._update_cache(document.path, functions)
        outcomes = self._collect_outcomes(functions, cache, check_cancelled)

        def evaluate_edited(edited: Document, call: Span) -> list[FunctionOutcome]:
            # The edited text is never current, so the result must not depend on it.
            with ignore_reads(), record_reads() as reads:
                function = find_function_at(
                    self._crate_graph, edited, open_texts, call.line, call.column
                )
                results = [self._check_function(function, check_cancelled)] if function else []
            cache.reads.included[copy_other_reads(reads, document.path)] = None
            return results

        return verify_fixes(findings, outcomes, document, evaluate_edited)

    def _filter_by_other_targets(
        self, findings: list[Finding], document: Document, check_cancelled: CancellationCheck
    ) -> list[Finding]:
        """Return the `findings` that hold in every target that has `document` as a module."""
        for module in (
            islice(self._crate_graph.list_modules(document.path), 1, None) if findings else ()
        ):
            outcomes = [
                self._check_function(function, check_cancelled)
                for function in list_functions(module)
                if any(
                    function.span.location.span.contains(finding.call.line, finding.call.column)
                    for finding in findings
                )
            ]
            calls = {finding.call for finding in list_file_findings(outcomes, document.path)}
            findings = [finding for finding in findings if finding.call in calls]
        return findings

    def _update_cache(self, path: str, functions: Sequence[FunctionItem]) -> FileOutcomes:
        """Return a cache for `functions`, with the still valid outcomes of the last check of
        `path`.
        """
        cache = FileOutcomes(functions)
        if previous := self._outcome_caches.pop(path, None):
            cache.inherit_outcomes(previous, self._crate_graph.validator)
        self._outcome_caches[path] = cache
        return cache

    def _collect_outcomes(
        self,
        functions: Sequence[FunctionItem],
        cache: FileOutcomes,
        check_cancelled: CancellationCheck,
    ) -> list[FunctionOutcome]:
        with record_reads(cache.reads):
            replay_reads(functions[0].module.unit.reads)
            return [
                cache.get_outcome(function)
                or cache.store_outcome(function, self._check_function(function, check_cancelled))
                for function in functions
                if not _is_exempt(function)
            ]

    def _check_function(
        self, function: FunctionItem, check_cancelled: CancellationCheck
    ) -> FunctionOutcome:
        check_cancelled()
        collector = OutcomeCollector(self._site_finder)
        collector.finish_outcome(state := evaluate_standalone(function, collector, check_cancelled))
        outcome = collector.outcome
        if state.depends_on_profile and outcome.findings:
            debug_collector = OutcomeCollector(self._site_finder)
            debug_collector.finish_outcome(
                evaluate_standalone(
                    function, debug_collector, check_cancelled, is_debug_profile=True
                )
            )
            outcome = outcome.intersect_findings(debug_collector.outcome)
        candidates = {
            location: tuple(
                dict.fromkeys(islice(fixes.propose_fixes(evidence), MAX_FIX_CANDIDATES))
            )
            for location, evidence in collector.evidence.items()
        }
        outcome.findings = [
            (replace(finding, fixes=candidates[finding.location]), is_inevitable)
            for finding, is_inevitable in outcome.findings
        ]
        return outcome


def _is_exempt(function: FunctionItem) -> bool:
    """Return whether `function` is a skipped test, or expects or catches a panic."""
    attributes = function.attributes
    return b"catch_unwind" in (function.node.text or b"") or any(
        attributes.get_arguments(name) is not None or attributes.list_conditional(name)
        for name in ("should_panic", "ignore")
    )
