"""The analysis API of the CLI and the server. Arguments and results are immutable data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from forewarn.base.read_set import NO_OPEN_TEXTS, ReadSet, record_reads, share_validation
from forewarn.base.runtime import call_with_large_stack, ensure_recursion_limit
from forewarn.base.types import (
    AnalysisWarning,
    CallReport,
    CancellationCheck,
    Document,
    Edit,
    Failure,
    Finding,
    ForewarnError,
    Frame,
    Site,
    Span,
    WarningHandler,
    ignore_warning,
    never_cancel,
)
from forewarn.languages.protocols import Analyzer, Environment
from forewarn.languages.registry import LANGUAGES, Language, find_language
from forewarn.project.settings import Settings
from forewarn.service.catalog import Catalog
from forewarn.service.dependencies import Dependencies
from forewarn.service.ignore_comments import IGNORE_DIRECTIVE, IgnoreComments, create_ignore_edit
from forewarn.service.source_files import get_language

if TYPE_CHECKING:
    from forewarn.base.trace import Trace

# The maximum number of project files evaluated to infer a call that a log does not show.
MAX_FILES_SEARCHED = 500


class Workspace:
    """One project under one set of settings. One thread uses it at a time."""

    def __init__(
        self, root: Path, settings: Settings, dependencies: Dependencies | None = None
    ) -> None:
        """Pass `dependencies` to share them with another service on the same thread."""
        self.root = root
        self.settings = settings
        self._dependencies = dependencies or Dependencies(root, settings)
        self._analyzers: dict[str, Analyzer] = {}
        self._document_reads: dict[str, ReadSet] = {}

    @property
    def _environments(self) -> Mapping[str, Environment]:
        return self._dependencies.environments

    @property
    def _catalog(self) -> Catalog:
        return self._dependencies.catalog

    def close(self) -> None:
        self._dependencies.close()

    def read_document(self, path: str) -> Document:
        return get_language(path).read_document(path)

    def is_dependency_file(self, path: str) -> bool:
        """Return whether a dependency owns `path`; False if the environment cannot be opened."""
        try:
            return self._dependencies.find_package(path) is not None
        except ForewarnError:
            return False

    def check_document(
        self,
        document: Document,
        open_texts: Mapping[str, str] = NO_OPEN_TEXTS,
        check_cancelled: CancellationCheck = never_cancel,
        on_warning: WarningHandler = ignore_warning,
        *,
        verify_fixes: bool = True,
    ) -> list[Finding]:
        """Return the findings, and pass each reason why some may be missing to `on_warning`.

        Without `verify_fixes`, their fixes are candidates that must not be shown.
        """
        with share_validation(open_texts), record_reads() as reads:
            findings = self._compute_findings(document, open_texts, check_cancelled, on_warning)
            if verify_fixes:
                findings = self._verify_all_fixes(document, findings, open_texts, check_cancelled)
        self._document_reads[document.path] = reads
        return findings

    def find_stale_documents(self, open_texts: Mapping[str, str] = NO_OPEN_TEXTS) -> list[str]:
        """Return the checked documents for which a file or buffer that was read has changed.

        A document's own text is an argument of its check, and so does not count.
        """
        with share_validation(open_texts) as validator:
            checked = self._document_reads.items()
            return [path for path, reads in checked if not validator.is_current(reads)]

    def forget_document(self, path: str) -> None:
        """Stop tracking what the last check of `path` read."""
        self._document_reads.pop(path, None)

    def _compute_findings(
        self,
        document: Document,
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
        on_warning: WarningHandler,
    ) -> list[Finding]:
        language = get_language(document.path)
        analyzer = self._get_analyzer(language)
        warnings: list[AnalysisWarning] = []
        findings = call_with_large_stack(
            lambda: analyzer.check_document(document, open_texts, check_cancelled, warnings.append)
        )
        if warnings and IGNORE_DIRECTIVE in document.text:
            warnings = _remove_ignored_imports(document, warnings)
        if any(warning.kind == "unresolved-import" for warning in warnings):
            warnings += language.explain_unresolved_imports(document, self.settings)
        for warning in warnings:
            on_warning(warning)
        return self._prepare_findings(document, findings, open_texts)

    def find_unparsed_source(self, document: Document) -> list[AnalysisWarning]:
        """Return the syntax errors of a saved `document`. In an unsaved buffer they are routine."""
        return call_with_large_stack(
            lambda: get_language(document.path).find_unparsed_source(document)
        )

    @property
    def record_warnings(self) -> tuple[AnalysisWarning, ...]:
        return self._dependencies.record_warnings

    def verify_fixes(
        self,
        document: Document,
        finding: Finding,
        open_texts: Mapping[str, str] = NO_OPEN_TEXTS,
        check_cancelled: CancellationCheck = never_cancel,
    ) -> Finding:
        """Return `finding`, from a check of `document`, with only the fixes that remove it."""
        with share_validation(open_texts):
            return self._verify_all_fixes(document, [finding], open_texts, check_cancelled)[0]

    def _verify_all_fixes(
        self,
        document: Document,
        findings: list[Finding],
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> list[Finding]:
        if not any(finding.fixes for finding in findings):
            return findings
        analyzer = self._get_analyzer(get_language(document.path))
        return call_with_large_stack(
            lambda: list(analyzer.verify_fixes(document, findings, open_texts, check_cancelled))
        )

    def _prepare_findings(
        self, document: Document, findings: Sequence[Finding], open_texts: Mapping[str, str]
    ) -> list[Finding]:
        """Return `findings` sorted and with advice, without the ignored ones and disabled hints."""
        if not findings:
            return []
        comments = IgnoreComments(document, open_texts, get_language(document.path))
        reportable = [
            replace(
                finding, advice=self._catalog.find_advice(finding.site) if finding.site else None
            )
            for finding in findings
            if (finding.certainty == "certain" or self.settings.hints)
            and not comments.is_ignored(finding)
        ]
        return sorted(reportable, key=lambda finding: finding.location)

    def analyze_call_at(
        self,
        document: Document,
        line: int,
        column: int,
        open_texts: Mapping[str, str] = NO_OPEN_TEXTS,
    ) -> CallReport | None:
        analyzer = self._get_analyzer(get_language(document.path))
        with share_validation(open_texts):
            report = analyzer.analyze_call_at(document, line, column, open_texts)
            return self._attach_advice(report) if report else None

    def analyze_symbol(self, symbol: str) -> CallReport:
        names = [name for name, language in LANGUAGES.items() if language.is_own_symbol(symbol)]
        names = names or list(LANGUAGES)
        with share_validation(NO_OPEN_TEXTS):
            for name in names:
                if report := self._get_analyzer(LANGUAGES[name]).analyze_symbol(symbol):
                    return self._attach_advice(report)
        advice = self._environments[names[0]].create_report().import_advice
        message = f"cannot find a function or class named {symbol} in this environment"
        raise ForewarnError(f"{message}. {advice}" if advice else message)

    def explain_traces(
        self,
        traces: Sequence[Trace],
        cwd: str | None,
        *,
        wait: bool = True,
        progress: Callable[[int, int, str], None] | None = None,
        separately: bool = False,
    ) -> list[Failure]:
        """Return the failures in `traces`. The keyword options are passed to the explainer."""
        from forewarn.explain.explainer import FailureExplainer

        explainer = FailureExplainer(
            self.root, self._catalog, self._environments, self._find_callers
        )
        with share_validation(NO_OPEN_TEXTS):
            return explainer.explain_traces(
                traces, cwd, wait=wait, progress=progress, separately=separately
            )

    def _find_callers(self, site: Site) -> Sequence[Frame]:
        """Return the calls in the project that can reach `site`."""
        from forewarn.project.file_discovery import find_source_files

        language = get_language(site.path)
        paths = find_source_files(self.root, language.suffixes, self.settings)
        documents = []
        for path in islice(paths, MAX_FILES_SEARCHED):
            with suppress(ForewarnError):
                documents.append(language.read_document(path))
        return self._get_analyzer(language).find_callers(site, documents)

    def find_failing_span(self, document: Document, frame: Frame) -> tuple[Span, Span] | None:
        """Return the spans of the call that `frame` points at and of its statement."""
        language = find_language(document.path)
        return self._get_analyzer(language).find_failing_span(document, frame) if language else None

    def build_ignore_edit(self, document: Document, finding: Finding) -> Edit | None:
        """Return the edit that adds a comment to suppress `finding`."""
        return create_ignore_edit(document, finding, get_language(document.path))

    def _get_analyzer(self, language: Language) -> Analyzer:
        if language.name not in self._analyzers:
            ensure_recursion_limit()
            environment = self._environments[language.name]
            self._analyzers[language.name] = language.create_analyzer(
                self.root, environment, self._catalog
            )
        return self._analyzers[language.name]

    def _attach_advice(self, report: CallReport) -> CallReport:
        reachable_sites = [
            replace(reachable, advice=self._catalog.find_advice(reachable.site))
            for reachable in report.reachable_sites
        ]
        reachable_sites.sort(key=lambda reachable: reachable.advice is None)
        return replace(report, reachable_sites=tuple(reachable_sites))


def _remove_ignored_imports(
    document: Document, warnings: Sequence[AnalysisWarning]
) -> list[AnalysisWarning]:
    comments = get_language(document.path).index_comments(document)
    return [
        warning
        for warning in warnings
        if (warning.kind, warning.path) != ("unresolved-import", document.path)
        or IGNORE_DIRECTIVE not in comments.get_comment(warning.line or 0)
    ]
