"""Creates the analyses of one document, with as much project context as they need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from forewarn.base.types import Document
from forewarn.languages.protocols import SiteLookup
from forewarn.languages.python.checker.file_analysis import FileAnalysis
from forewarn.languages.python.checker.file_result import FileAnalysisResult
from forewarn.languages.python.checker.program_context import ProjectFactory
from forewarn.languages.python.checker.suppression import SuppressionAnalysis
from forewarn.languages.python.project_index.index import ProjectView
from forewarn.languages.python.project_index.module_resolution import find_import_root
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax.notebooks import (
    CellOrder,
    extract_python_text,
    find_written_modules,
)
from forewarn.languages.python.syntax.source import Source, SourceKind


@dataclass(slots=True)
class AnalysisFactory:
    """Context only removes findings, so expensive context is added only after a finding."""

    projects: ProjectFactory
    sites: SiteLookup
    document: Document
    open_texts: Mapping[str, str]
    view: ProjectView
    # Whether evaluation includes the effects of the project's other files.
    uses_view: bool
    # Whether libraries are re-evaluated with the environment variables that the project sets.
    sets_variables: bool = False

    def create_analysis(self, text: str) -> FileAnalysis:
        """Return an analysis, not yet run, of the document with `text` as its content."""
        document = replace(self.document, text=text)
        source = Source(document.path, extract_python_text(document), SourceKind.USER)
        index, view = SyntaxIndex(source.tree), self.view if self.uses_view else None
        project = self.projects.create_project(
            source,
            index,
            self.open_texts,
            view,
            sets_variables=self.sets_variables,
            generated_modules=find_written_modules(text),
        )
        result = FileAnalysisResult(
            source, self.sites, SuppressionAnalysis(self.view, source, index, project)
        )
        cell_order = CellOrder(document, source.tree.body) if document.cell_starts else None
        return FileAnalysis(
            result, index, project, find_import_root(Path(document.path))[1], cell_order
        )

    def widen_context(self, analysis: FileAnalysis) -> bool:
        """Add context that `analysis` lacked to later ones. Return whether there was any."""
        if not self.uses_view and self.view.has_context():
            self.uses_view = True
            return True
        if not self.sets_variables and analysis.project.has_assumed_set_variable():
            self.sets_variables = True
            return True
        return False
