"""The Python implementation of the `Analyzer` protocol."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from forewarn.base.lru_cache import LruCache
from forewarn.base.positions import to_units
from forewarn.base.runtime import is_single_pass
from forewarn.base.types import (
    CallReport,
    CancellationCheck,
    Document,
    Finding,
    ForewarnError,
    Frame,
    Site,
    Span,
    WarningHandler,
    ignore_warning,
    never_cancel,
)
from forewarn.languages.protocols import SiteLookup
from forewarn.languages.python.checker import callee_exploration
from forewarn.languages.python.checker.analysis_factory import AnalysisFactory
from forewarn.languages.python.checker.file_analysis import FileAnalysis
from forewarn.languages.python.checker.fix_verification import verify_fixes
from forewarn.languages.python.checker.incremental import ErrorFreeFunctions
from forewarn.languages.python.checker.program_context import ProjectFactory
from forewarn.languages.python.checker.unresolved_imports import find_unresolved_imports
from forewarn.languages.python.environment.python_environment import PythonEnvironment
from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.project_index.index import ProjectIndex, ProjectView
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.frames import find_failing_span
from forewarn.languages.python.syntax.notebooks import extract_python_text
from forewarn.languages.python.syntax.parsing import parse_strictly
from forewarn.languages.python.syntax.scan_cache import save_scan_caches
from forewarn.languages.python.syntax.source import Source

MAX_CACHED_ANALYSES = 8

_CALLEE = re.compile(r"(?<![\w.)\]])[^\W\d][\w.]*(?=\s*\()")


class PythonAnalyzer:
    def __init__(self, root: Path, environment: PythonEnvironment, sites: SiteLookup) -> None:
        self._environment = environment
        self._sites = sites
        self._projects = ProjectFactory(root, environment)
        self._index = ProjectIndex(str(root))
        self._latest_analyses: LruCache[str, tuple[Document, FileAnalysis]] = LruCache(
            MAX_CACHED_ANALYSES
        )
        self._latest_checks: LruCache[str, tuple[FileAnalysis, AnalysisFactory]] = LruCache(
            MAX_CACHED_ANALYSES
        )
        self._error_free: LruCache[tuple[str, bool, bool], ErrorFreeFunctions] = LruCache(
            2 * MAX_CACHED_ANALYSES
        )

    def check_document(
        self,
        document: Document,
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
        on_warning: WarningHandler = ignore_warning,
    ) -> Sequence[Finding]:
        analysis, factory = self._evaluate_document(document, open_texts, check_cancelled)
        unresolved = find_unresolved_imports(analysis.index, analysis.project, factory.view)
        for warning in dict.fromkeys((*unresolved, *analysis.result.warnings)):
            on_warning(warning)
        save_scan_caches()
        return analysis.result.collector.list_findings()

    def verify_fixes(
        self,
        document: Document,
        findings: Sequence[Finding],
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> Sequence[Finding]:
        cached = self._latest_checks.get(document.path)
        analysis, factory = (
            cached
            if cached
            and (cached[1].document, cached[1].open_texts) == (document, open_texts)
            and cached[0].project.reads.is_current(open_texts)
            else self._evaluate_document(document, open_texts, check_cancelled)
        )

        def evaluate_fix(edited: FileAnalysis, call: Span) -> None:
            function = _find_function_at(edited, call.line, call.column)
            edited.evaluate_once(function, check_cancelled, call.end_line)

        return verify_fixes(
            analysis, findings, document.text, factory.create_analysis, evaluate_fix
        )

    def analyze_call_at(
        self, document: Document, line: int, column: int, open_texts: Mapping[str, str]
    ) -> CallReport | None:
        cached = self._latest_analyses.get(document.path)
        analysis = (
            cached[1]
            if cached and cached[0] == document and cached[1].project.reads.is_current(open_texts)
            else self._create_analysis(document, open_texts)
        )
        self._latest_analyses[document.path] = (document, analysis)
        source = analysis.result.source
        function = _find_function_at(analysis, line, column)
        call = _find_call_at(analysis, line, column)
        if call is not None:
            analysis.evaluate_through_call(call, function)
        span = source.get_span(call) if call else None
        summary = analysis.result.summaries.get(span) if span else None
        if summary is None:
            # The call is half-typed, or evaluation does not reach it.
            name = (
                ast_utils.get_dotted_name(call.func)
                if call
                else _find_unparsed_callee(source, line, column)
            )
            if name is None:
                return None
            statement = parse_strictly(name).body[0]
            assert isinstance(statement, ast.Expr)
            callee = analysis.evaluate_name(statement.value, function, never_cancel)
            summary = callee_exploration.explore_callee(
                analysis.project, callee, name, budget_policy.STEPS_PER_UNREACHED_CALL
            )
        if summary is None:
            return None
        if span:
            analysis.result.summaries[span] = summary
        arguments = summary.describe_arguments(analysis.create_entry_state(None, never_cancel))
        report = replace(
            summary.create_report(self._environment, self._sites, span), arguments=arguments
        )
        return report if report.reachable_sites or arguments else None

    def analyze_symbol(self, symbol: str) -> CallReport | None:
        project = self._projects.create_root_project()
        callee = callee_exploration.resolve_symbol(project, symbol)
        summary = (
            None if callee is None else callee_exploration.explore_callee(project, callee, symbol)
        )
        if summary is None:
            return None
        module = self._environment.create_finder().find_module(symbol.partition(".")[0])
        summary.path = summary.path or (module.path if module else None)
        return replace(summary.create_report(self._environment, self._sites, None), callee=symbol)

    def find_callers(self, site: Site, documents: Sequence[Document]) -> Sequence[Frame]:
        frames = []
        # Evaluation is expensive, so only files that mention the site's package are searched.
        top_module = re.split(r"[/\\.]", site.short_path)[0]
        for document in (candidate for candidate in documents if top_module in candidate.text):
            try:
                analysis = self._create_analysis(document, {})
            except ForewarnError:
                continue
            analysis.evaluate_file(never_cancel)
            for span, summary in sorted(analysis.result.summaries.items()):
                is_library = summary.path and self._environment.find_package(summary.path)
                reached = (n for path, n in summary.raise_depths if path == site.path)
                if is_library and any(site.line <= number <= site.end_line for number in reached):
                    frames.append(Frame(document.path, span.line, column=span.column))
        return frames

    def find_failing_span(self, document: Document, frame: Frame) -> tuple[Span, Span] | None:
        return find_failing_span(
            self._projects.parse_source(document.path, extract_python_text(document)), frame
        )

    def _create_factory(
        self, document: Document, open_texts: Mapping[str, str], check_cancelled: CancellationCheck
    ) -> AnalysisFactory:
        texts = {**open_texts, document.path: extract_python_text(document)}
        view = ProjectView(self._index, document.path, texts, check_cancelled)
        return AnalysisFactory(
            self._projects,
            self._sites,
            document,
            open_texts,
            view,
            uses_view=view.is_small(),
        )

    def _create_analysis(self, document: Document, open_texts: Mapping[str, str]) -> FileAnalysis:
        return self._create_factory(document, open_texts, never_cancel).create_analysis(
            document.text
        )

    def _evaluate_document(
        self, document: Document, open_texts: Mapping[str, str], check_cancelled: CancellationCheck
    ) -> tuple[FileAnalysis, AnalysisFactory]:
        """Evaluate `document`, and repeat that while a wider context may refute a finding."""
        # An earlier version of a large file takes hundreds of megabytes.
        self._latest_analyses.pop(document.path, None)
        self._latest_checks.pop(document.path, None)
        factory = self._create_factory(document, open_texts, check_cancelled)
        while True:
            analysis = factory.create_analysis(document.text)
            if not is_single_pass():
                # Stored first, so that a cancelled check keeps the functions that it finished.
                key = document.path, factory.uses_view, factory.sets_variables
                self._error_free[key] = analysis.track_functions(self._error_free.get(key))
            analysis.evaluate_file(check_cancelled)
            analysis.evaluate_failing_callees(check_cancelled)
            if not analysis.result.collector.list_findings() or not factory.widen_context(analysis):
                self._latest_analyses[document.path] = (document, analysis)
                self._latest_checks[document.path] = analysis, factory
                return analysis, factory


def _find_function_at(analysis: FileAnalysis, line: int, column: int) -> FunctionNode | None:
    text = analysis.result.source.lines.get_line(line)
    return analysis.file_index.find_function_at(line, to_units(text, column, "utf-8"))


def _find_call_at(analysis: FileAnalysis, line: int, column: int) -> ast.Call | None:
    """Return the innermost call at `line` and `column`, if that position is in its callee."""
    source = analysis.result.source
    if line in source.unparsed_statements:
        return None
    line_calls = [
        c for c in analysis.file_index.calls if c.lineno <= line <= (c.end_lineno or line)
    ]
    enclosing_calls = [call for call in line_calls if source.get_span(call).contains(line, column)]
    innermost = min(enclosing_calls, key=lambda call: len(source.get_segment(call)), default=None)
    return (
        innermost if innermost and source.get_span(innermost.func).contains(line, column) else None
    )


def _find_unparsed_callee(source: Source, line: int, column: int) -> str | None:
    text = source.unparsed_statements.get(line, "").partition("\n")[0]
    names = (match[0] for match in _CALLEE.finditer(text) if match.start() < column <= match.end())
    name = next(names, None)
    return (
        name
        if name
        and all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))
        else None
    )
