"""The results of analysing one file."""

from __future__ import annotations

from dataclasses import dataclass, field

from forewarn.base.types import AnalysisWarning, Span
from forewarn.checker.collector import FindingCollector
from forewarn.languages.protocols import SiteLookup
from forewarn.languages.python.checker.summaries import CallSummary
from forewarn.languages.python.checker.suppression import SuppressionAnalysis
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.source import Source, SourceKind


@dataclass(slots=True)
class FileAnalysisResult:
    source: Source
    sites: SiteLookup
    suppression: SuppressionAnalysis
    warnings: list[AnalysisWarning] = field(default_factory=list)
    collector: FindingCollector = field(default_factory=FindingCollector)
    summaries: dict[Span, CallSummary] = field(default_factory=dict)
    _has_risky_site: dict[FunctionNode, bool] = field(default_factory=dict)

    def has_risky_site(self, function: Function) -> bool:
        node, source = function.node, function.source
        if node not in self._has_risky_site:
            lines = (
                ast_utils.find_unhandled_raise_lines(node)
                if source.kind is SourceKind.LIBRARY
                else []
            )
            self._has_risky_site[node] = any(
                self.sites.is_risky(source.path, line) for line in lines
            )
        return self._has_risky_site[node]
