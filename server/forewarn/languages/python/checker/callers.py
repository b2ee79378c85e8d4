"""Decides whether a function's callers, in any file, handle its error or guard the call."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from forewarn.languages.python.checker.name_resolution import (
    NameResolver,
    Occurrence,
)
from forewarn.languages.python.checker.protection import ProtectionAnalysis, is_called
from forewarn.languages.python.checker.skipped_tests import SkippedTestAnalysis
from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.project_index.index import MAX_REFERENCE_FILES
from forewarn.languages.python.project_index.syntax_index import NamedScope
from forewarn.languages.python.syntax import ast_utils

_CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__"})


@dataclass(slots=True)
class CallerAnalysis:
    resolver: NameResolver
    protection: ProtectionAnalysis
    skipped_tests: SkippedTestAnalysis
    _results: dict[ast.AST, bool] = field(default_factory=dict)

    def is_suppressed(self, use: Occurrence) -> bool:
        """Return whether the error, once it leaves the scope of `use`, is handled or avoided."""
        scope = _find_scope(use)
        if scope.node not in self._results:
            self._results[scope.node] = self._search_callers(scope)
        return self._results[scope.node]

    def _search_callers(self, start: Occurrence) -> bool:
        """Return whether the call chains that lead to `start` end in handlers and guards.

        A chain that reaches a top level unprotected makes the result False. One that ends in a
        function without callers overrides a guard, but not a handler, which shows that the error is
        expected.
        """
        scopes, visited = [start], {start.node}
        has_handler = has_guard = has_other_caller = False
        for scope in islice(scopes, budget_policy.MAX_CALLERS):
            if self._is_scope_protected(scope):
                has_guard = True
                continue
            if isinstance(scope.node, ast.Module):
                return False
            uses = list(self._iter_uses(scope))
            unhandled = [use for use in uses if not self._is_use_handled(scope, use)]
            has_handler = has_handler or len(unhandled) < len(uses)
            has_other_caller = has_other_caller or not uses
            if len(unhandled) < len(uses) and _is_matched_by_name(scope):
                continue
            for use in unhandled:
                if self.protection.is_guarded(use) or self.skipped_tests.is_skipped(use):
                    has_guard = True
                elif (caller := _find_scope(use)).node not in visited:
                    visited.add(caller.node)
                    scopes.append(caller)
        return has_handler or (
            has_guard and not has_other_caller and len(scopes) <= budget_policy.MAX_CALLERS
        )

    def _is_use_handled(self, function: Occurrence, use: Occurrence) -> bool:
        # Reading a property calls its getter.
        is_property = any(
            "property" in ast_utils.get_last_name(d) for d in _get_decorators(function.node)
        )
        return self.protection.is_caught(use) if is_property else self.protection.is_handled(use)

    def _is_scope_protected(self, scope: Occurrence) -> bool:
        """Return whether the module, decorators or definition of `scope` protect all its calls."""
        node, owner = scope.node, scope.parent
        if self._is_import_suppressed(scope, is_top_level=owner is None):
            return True
        if owner is None:
            return False
        if any(
            self.protection.may_decorator_recover(scope.move_to(d)) for d in _get_decorators(node)
        ):
            return True
        if isinstance(node, NamedScope) and self.protection.is_guarded(scope):
            return True
        if not isinstance(owner, ast.ClassDef):
            return False
        instances = self.resolver.find_references(scope.move_to(owner), owner.name)
        return bool(instances) and all(map(self._is_class_use_guarded, instances))

    def _is_class_use_guarded(self, use: Occurrence) -> bool:
        if self.protection.is_guarded(use) or self.protection.is_in_host_table(use):
            return True
        function = use.index.find_function(use.node)
        calls = list(self._iter_uses(use.move_to(function))) if function else []
        return bool(calls) and all(map(self.protection.is_guarded, calls))

    def _iter_uses(self, function: Occurrence) -> Iterator[Occurrence]:
        node, parent = function.node, function.parent
        if not isinstance(node, NamedScope):
            targets = getattr(parent, "targets", [None])
            if isinstance(targets[0], ast.Name):
                yield from self.resolver.find_references(
                    function.move_to(targets[0]), targets[0].id
                )
            else:
                yield function
        elif node.name in _CONSTRUCTORS and isinstance(parent, ast.ClassDef):
            uses = self.resolver.find_references(function.move_to(parent), parent.name)
            yield from (use for use in uses if is_called(use))
        else:
            uses = self.resolver.find_references(function, node.name)
            # Reading `function.__name__` does not call `function`.
            yield from (
                use
                for use in uses
                if not ast_utils.get_last_name(use.parent or node).startswith("__")
            )

    def _is_import_suppressed(self, use: Occurrence, *, is_top_level: bool) -> bool:
        """Return whether every import of the file of `use` is guarded, and there is one."""
        view = self.resolver.view
        if view.has_main_guard(use.path):
            return False
        has_import = False
        for path in islice(view.list_direct_importers(use.path), MAX_REFERENCE_FILES):
            for alias in self._iter_imports(self.resolver.parse_file(path), use.path):
                has_import = True
                if not (
                    self.protection.is_guarded(alias)
                    or (is_top_level and self.protection.is_caught(alias))
                ):
                    return False
        return has_import

    def _iter_imports(self, importer: Occurrence, path: str) -> Iterator[Occurrence]:
        index, view = importer.index, self.resolver.view
        for alias in index.get_nodes(ast.alias):
            statement = index.parents[alias]
            names = [alias.name]
            if isinstance(statement, ast.ImportFrom):
                package = "." * statement.level + (statement.module or "")
                names = [package, index.get_import_target(alias)]
            if any(path in view.resolve_module(importer.path, name) for name in names):
                yield importer.move_to(alias)


def _is_matched_by_name(function: Occurrence) -> bool:
    """Return whether some references to `function` may be to a method of another class."""
    is_method = isinstance(function.parent, ast.ClassDef)
    return is_method and getattr(function.node, "name", "") not in _CONSTRUCTORS


def _find_scope(use: Occurrence) -> Occurrence:
    return use.move_to(use.index.find_function(use.node) or use.index.tree)


def _get_decorators(node: ast.AST) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])
