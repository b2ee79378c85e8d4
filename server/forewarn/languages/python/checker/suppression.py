"""Decides from project context whether an error found by evaluation is intended."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cached_property

from forewarn.base.types import Site
from forewarn.languages.python.checker import classification
from forewarn.languages.python.checker.argument_flow import may_have_foreign_class
from forewarn.languages.python.checker.callers import CallerAnalysis
from forewarn.languages.python.checker.host_conditions import HostConditions, Provenance
from forewarn.languages.python.checker.name_resolution import NameResolver, Occurrence
from forewarn.languages.python.checker.protection import ProtectionAnalysis
from forewarn.languages.python.checker.skipped_tests import SkippedTestAnalysis
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.modules.registry import ModuleRegistry
from forewarn.languages.python.project_index.index import ProjectView
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax import notebooks
from forewarn.languages.python.syntax.source import Source


class SuppressionAnalysis:
    """Queried only when there is an error to report, so a file without errors has no overhead."""

    def __init__(
        self, view: ProjectView, source: Source, index: SyntaxIndex, registry: ModuleRegistry
    ) -> None:
        self._source = source
        self._registry = registry
        self._file = Occurrence(source.path, index, index.tree)
        self._resolver = NameResolver(view, index)
        self._conditions = HostConditions(self._resolver)
        self._tests = SkippedTestAnalysis(
            self._resolver, lambda name: registry.load_module(name) is not None
        )
        self._callers: dict[tuple[frozenset[str], bool], CallerAnalysis] = {}

    def is_for_another_host(self, tests: Iterable[ast.expr], error: PythonError) -> bool:
        """Return whether one of the undecided `tests` may keep `error` from being reached."""
        threshold = (
            Provenance.SWITCH if classification.is_missing_name_error(error) else Provenance.HOST
        )
        occurrences = map(self._file.move_to, tests)
        return self._imports_another_platform or any(
            self._conditions.classify_expression(test) >= threshold for test in occurrences
        )

    def is_for_another_version(self, error: PythonError, site: Site | None) -> bool:
        """Return whether the notebook installs a version under which `error` may not occur."""
        if not self._pinned_packages:
            return False
        if site is None:
            return classification.is_missing_name_error(error)
        pinned = self._pinned_packages.get(site.package.lower())
        return pinned is not None and pinned.split(".")[:2] != site.version.split(".")[:2]

    def is_skipped(self, node: ast.AST) -> bool:
        return self._tests.is_skipped(self._file.move_to(node))

    def is_swallowed(self, node: ast.AST, error: PythonError) -> bool:
        return self._get_callers(error).protection.is_swallowed(self._file.move_to(node))

    def is_expected_by_callers(self, node: ast.AST, error: PythonError) -> bool:
        return self._get_callers(error).is_suppressed(self._file.move_to(node))

    def may_be_duck_typed(self, receiver: ast.expr, package: str) -> bool:
        """Return whether callers pass `receiver`, annotated as from `package`, another class."""
        return may_have_foreign_class(self._resolver, self._file.move_to(receiver), package)

    def _get_callers(self, error: PythonError) -> CallerAnalysis:
        class_names = frozenset(cls.name for cls in (() if error.cls is None else error.cls.mro))
        key = class_names, classification.is_missing_name_error(error)
        if key not in self._callers:
            protection = ProtectionAnalysis(self._resolver, self._conditions, *key)
            self._callers[key] = CallerAnalysis(self._resolver, protection, self._tests)
        return self._callers[key]

    @cached_property
    def _pinned_packages(self) -> dict[str, str]:
        return notebooks.find_pinned_packages("\n".join(self._source.unparsed_statements.values()))

    @cached_property
    def _imports_another_platform(self) -> bool:
        names = (
            getattr(statement, "module", None) or alias.name
            for statement in self._source.tree.body
            if isinstance(statement, (ast.Import, ast.ImportFrom))
            for alias in statement.names
        )
        return any(map(self._registry.is_for_another_platform, names))
