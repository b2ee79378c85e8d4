"""The `Analyzer` implementation for Rust."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from forewarn.base.read_set import NO_OPEN_TEXTS, get_validator, record_reads, replay_reads
from forewarn.base.runtime import call_with_large_stack
from forewarn.base.types import (
    CallReport,
    CancellationCheck,
    Document,
    Finding,
    Frame,
    Location,
    Site,
    Span,
    WarningHandler,
    ignore_warning,
    never_cancel,
)
from forewarn.languages.protocols import SiteLookup
from forewarn.languages.rust.checker.call_reports import (
    SummarizedCall,
    SummaryCollector,
    can_reach,
    create_call_report,
)
from forewarn.languages.rust.checker.evaluation import evaluate_standalone
from forewarn.languages.rust.checker.file_analysis import RustFileChecker
from forewarn.languages.rust.checker.findings import SiteFinder
from forewarn.languages.rust.checker.function_discovery import find_function_at, load_functions
from forewarn.languages.rust.checker.symbol_lookup import summarize_symbol
from forewarn.languages.rust.environment.rust_environment import RustEnvironment
from forewarn.languages.rust.interpreter.state import MayRaiseSummary
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.items import FunctionItem, Item
from forewarn.languages.rust.semantics.name_resolution import find_macro
from forewarn.languages.rust.syntax import frames, tree
from forewarn.languages.rust.syntax.documents import is_saved
from forewarn.languages.rust.syntax.parsing import SourceFile, SourceRange

P = ParamSpec("P")
T = TypeVar("T")


def _save_caches_after(
    method: Callable[Concatenate[RustAnalyzer, P], T],
) -> Callable[Concatenate[RustAnalyzer, P], T]:
    @wraps(method)
    def call_and_save(analyzer: RustAnalyzer, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        result = method(analyzer, *arguments, **keywords)
        analyzer._crate_graph.save_source_caches()
        return result

    return call_and_save


class RustAnalyzer:
    def __init__(self, environment: RustEnvironment, sites: SiteLookup) -> None:
        self._environment = environment
        self._site_finder = SiteFinder(environment, sites)
        self._crate_graph = CrateGraph(environment, find_macro)
        self._checker = RustFileChecker(self._crate_graph, self._site_finder)

    @_save_caches_after
    def check_document(
        self,
        document: Document,
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
        on_warning: WarningHandler = ignore_warning,
    ) -> Sequence[Finding]:
        return self._checker.check_document(document, open_texts, check_cancelled, on_warning)

    @_save_caches_after
    def verify_fixes(
        self,
        document: Document,
        findings: Sequence[Finding],
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> Sequence[Finding]:
        return self._checker.verify_fixes(document, findings, open_texts, check_cancelled)

    @_save_caches_after
    def analyze_call_at(
        self, document: Document, line: int, column: int, open_texts: Mapping[str, str]
    ) -> CallReport | None:
        def is_at_cursor(node: tree.Expression) -> bool:
            source_range = _get_callee_range(node)
            return bool(
                source_range
                and not source_range.call_site
                and source_range.location.span.contains(line, column)
            )

        if (
            function := find_function_at(self._crate_graph, document, open_texts, line, column)
        ) is None:
            return None
        file = function.span.file
        if (name := frames.find_callee_token(file, file.get_offset(line, column))) is None:
            return None
        key = "report", name.start_byte
        report, reads = function.cache.get(key, (None, None))
        if reads is not None and reads.is_current(self._crate_graph.open_texts):
            replay_reads(reads)
            return cast("CallReport | None", report)
        with record_reads() as reads:
            collector = SummaryCollector(is_at_cursor, is_single_call=True)
            call_with_large_stack(partial(evaluate_standalone, function, collector, never_cancel))
            resolved = [result for result in collector.results if result.call.target]
            merged = self._merge_results(resolved) if resolved else None
        function.cache[key] = merged, reads
        return merged

    def _merge_results(self, results: list[SummarizedCall]) -> CallReport | None:
        last = results[-1]
        assert last.call.target
        report = self._create_report(last.call.target.item, [result.summary for result in results])
        has_same_arguments = all(result.arguments == last.arguments for result in results)
        span = last.call.node.span.outermost.location.span
        report = replace(report, call=span, arguments=last.arguments if has_same_arguments else ())
        return report if report.reachable_sites or report.notes or report.arguments else None

    def _create_report(self, callee: Item, summaries: list[MayRaiseSummary]) -> CallReport:
        core = self._crate_graph.standard.get("core")
        source = core.root.path if core and callee.module.unit.is_standard else None
        package = self._environment.find_package(source or callee.span.file.path)
        return create_call_report(callee, package, summaries, self._site_finder)

    @_save_caches_after
    def analyze_symbol(self, symbol: str) -> CallReport | None:
        self._crate_graph.refresh_units(get_validator(NO_OPEN_TEXTS))
        result = summarize_symbol(self._crate_graph, symbol)
        return self._create_report(result[0], [result[1]]) if result else None

    @_save_caches_after
    def find_callers(self, site: Site, documents: Sequence[Document]) -> Sequence[Frame]:
        caller_frames: dict[Location, Frame] = {}
        texts = {document.path: document.text for document in documents if not is_saved(document)}
        for document in documents:
            for function in (
                load_functions(self._crate_graph, document, texts)
                if self._may_depend_on(document, site)
                else ()
            ):
                collector = SummaryCollector(lambda _: True)
                evaluate_standalone(function, collector, never_cancel)
                for result in collector.results:
                    # Skip calls within the unit: the callee's own library call is more precise.
                    target = result.call.target
                    is_same_unit = target and target.item.module.unit is function.module.unit
                    if not is_same_unit and can_reach(result.summary, site):
                        caller_frames.setdefault(*_create_frame(result.call.node, function))
        return list(caller_frames.values())

    def _may_depend_on(self, document: Document, site: Site) -> bool:
        crate = self._environment.find_crate(document.path)
        crates = [crate] if crate else []
        for dependent in crates:
            crates += [other for other in dependent.dependencies.values() if other not in crates]
        return site.package == "std" or any(linked.name == site.package for linked in crates)

    def find_failing_span(self, document: Document, frame: Frame) -> tuple[Span, Span] | None:
        return frames.find_failing_span(SourceFile(document.path, document.text), frame)


def _get_callee_range(node: tree.Expression) -> SourceRange | None:
    if isinstance(node, tree.MethodCall):
        return node.name_span
    return node.callee.span if isinstance(node, tree.Call) else None


def _create_frame(node: tree.Expression, function: FunctionItem) -> tuple[Location, Frame]:
    """Return a backtrace-style frame for `node`: at its method name, or else at its start."""
    source_range = (node.name_span if isinstance(node, tree.MethodCall) else node.span).outermost
    location = source_range.location
    span = location.span
    source = source_range.file.lines.get_line(span.line).strip()
    return location, Frame(location.path, span.line, function.label, source, column=span.column)
