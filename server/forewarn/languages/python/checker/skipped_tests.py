"""Decides whether pytest or unittest skips a test, or expects it to fail."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatch

from forewarn.languages.python.checker.argument_flow import find_fixtures
from forewarn.languages.python.checker.host_conditions import iter_conditions
from forewarn.languages.python.checker.name_resolution import NameResolver, Occurrence
from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.project_index.syntax_index import is_binding, list_strings
from forewarn.languages.python.syntax import ast_utils, name_heuristics
from forewarn.languages.python.syntax.name_heuristics import is_test_file


class SkippedTestAnalysis:
    """`is_importable` tells whether a module is installed, for `pytest.importorskip`."""

    def __init__(self, resolver: NameResolver, is_importable: Callable[[str], bool]) -> None:
        self._resolver = resolver
        self._is_importable = is_importable
        self._scopes: dict[ast.AST, bool] = {}
        self._statements: dict[ast.AST, bool] = {}
        self._helpers: dict[ast.AST, bool] = {}

    def is_skipped(self, use: Occurrence) -> bool:
        """Return whether the test that contains `use` may be skipped before `use` is reached."""
        is_test = is_test_file(use.path) or not {"pytest", "unittest"}.isdisjoint(
            target.partition(".")[0] for target in use.index.imports.values()
        )
        if not is_test:
            return False
        for child, parent in use.index.iter_ancestors(use.node):
            if parent not in self._scopes:
                self._scopes[parent] = self._is_scope_skipped(use.move_to(parent))
            if self._scopes[parent]:
                return True
            if isinstance(child, ast.stmt) and not isinstance(parent, (ast.Module, ast.ClassDef)):
                earlier = map(use.move_to, use.index.list_earlier_statements(child))
                if any(map(self._may_statement_skip, earlier)):
                    return True
        return False

    def _may_statement_skip(self, statement: Occurrence) -> bool:
        if statement.node not in self._statements:
            self._statements[statement.node] = self._may_skip(statement)
        return self._statements[statement.node]

    def _is_scope_skipped(self, scope: Occurrence) -> bool:
        node = scope.node
        decorators = map(scope.move_to, getattr(node, "decorator_list", ()))
        if any(self._may_skip(d) or self._has_skipped_mark(d) for d in decorators):
            return True
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            names = [parameter.arg for parameter in ast_utils.list_parameters(node.args)]
            return self._may_fixtures_skip(scope, names, 0)
        if isinstance(node, ast.Module) and self._is_skipped_by_conftest(scope):
            return True
        return isinstance(node, (ast.Module, ast.ClassDef)) and self._may_setup_skip(scope, 0)

    def _may_setup_skip(self, scope: Occurrence, depth: int) -> bool:
        """Return whether the body of a module or class, or a base class, skips its tests."""
        for statement in map(scope.move_to, getattr(scope.node, "body", ())):
            node = statement.node
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                is_automatic = any("autouse" in ast.unparse(d) for d in node.decorator_list)
                if (
                    node.name in name_heuristics.SETUP_FUNCTIONS or is_automatic
                ) and self._may_body_skip(statement, 0):
                    return True
            elif isinstance(node, ast.stmt) and not isinstance(node, ast.ClassDef):
                # A mark in any other variable has no effect until it is applied.
                is_mark = "pytestmark" in ast_utils.find_stored_names(node)
                if self._may_skip(statement, marks=is_mark):
                    return True
                if is_mark and self._has_skipped_mark(statement):
                    return True
        bases = map(scope.move_to, getattr(scope.node, "bases", ()))
        return depth < budget_policy.MAX_SKIP_HELPER_DEPTH and any(
            self._may_setup_skip(binding, depth + 1)
            for base in bases
            for binding in self._resolver.find_bindings(base)
            if isinstance(binding.node, ast.ClassDef)
        )

    def _may_fixtures_skip(self, use: Occurrence, names: list[str], depth: int) -> bool:
        for fixture in (f for name in names for f in find_fixtures(self._resolver, use, name)):
            assert isinstance(fixture.node, (ast.FunctionDef, ast.AsyncFunctionDef))
            requested = [parameter.arg for parameter in fixture.node.args.args]
            if self._may_body_skip(fixture, 0):
                return True
            if depth < budget_policy.MAX_SKIP_HELPER_DEPTH and self._may_fixtures_skip(
                use, requested, depth + 1
            ):
                return True
        return False

    def _may_body_skip(self, function: Occurrence, depth: int) -> bool:
        statements = map(function.move_to, getattr(function.node, "body", ()))
        return any(self._may_skip(statement, depth) for statement in statements)

    def _may_skip(self, code: Occurrence, depth: int = 0, *, marks: bool = True) -> bool:
        """Return whether `code` skips, directly or through the project's helpers."""
        for node in ast_utils.walk_scope([code.node]):
            if not isinstance(node, (ast.Name, ast.Attribute)) or is_binding(node):
                continue
            use = code.move_to(node)
            name = code.index.qualify_name(node)
            if name.rpartition(".")[2] in name_heuristics.SKIP_FUNCTIONS:
                is_from_framework = name.startswith(("pytest.", "unittest.", "self.skipTest"))
                if (
                    is_from_framework
                    and (marks or ".mark." not in name)
                    and self._may_skip_every_run(use)
                ):
                    return True
            elif (
                marks
                and depth < budget_policy.MAX_SKIP_HELPER_DEPTH
                and self._may_helper_skip(use, depth + 1)
            ):
                return True
        return False

    def _may_helper_skip(self, use: Occurrence, depth: int) -> bool:
        for binding in self._resolver.find_bindings(use):
            if not any(self._resolver.view.filter_containing([binding.path], "test")):
                continue
            if binding.node not in self._helpers:
                self._helpers[binding.node] = False
                self._helpers[binding.node] = self._may_binding_skip(binding, depth)
            if self._helpers[binding.node]:
                return True
        return False

    def _may_binding_skip(self, binding: Occurrence, depth: int) -> bool:
        node, index = binding.node, binding.index
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            # A decorator skips in the wrapper that it defines.
            functions = (n for n in ast_utils.walk_tree(node) if isinstance(n, type(node)))
            return any(self._may_body_skip(binding.move_to(n), depth) for n in functions)
        is_global = isinstance(node, ast.Name) and index.find_function(node) is None
        value = index.find_assigned_value(node) if is_global else None
        return value is not None and self._may_skip(binding.move_to(value), depth)

    def _may_skip_every_run(self, use: Occurrence) -> bool:
        """Return whether the skip function `use` may affect every run of the test."""
        index, call = use.index, use.parent
        if ast_utils.get_last_name(use.node) == "importorskip" and isinstance(call, ast.Call):
            names = list_strings(call)
            return len(names) != 1 or not self._is_importable(names[0])
        enclosing = index.find_call(call) if call else None
        if enclosing is not None and ast_utils.get_last_name(enclosing.func) == "param":
            return False
        # Under a condition on its parameters, a test still runs with other arguments.
        function = index.find_function(use.node)
        is_test = name_heuristics.is_test_function(getattr(function, "name", ""))
        parameters = {p.arg for p in function.args.args} - {"self"} if function else set()
        tests = (test for test, _ in iter_conditions(index, use.node))
        return not is_test or all(
            parameters.isdisjoint(ast_utils.find_referenced_names(t)) for t in tests
        )

    def _iter_conftests(self, use: Occurrence) -> Iterator[Occurrence]:
        for path in self._resolver.view.list_imports(use.path):
            if os.path.basename(path) == "conftest.py" and path != use.path:
                yield self._resolver.parse_file(path)

    def _is_skipped_by_conftest(self, module: Occurrence) -> bool:
        for conftest in self._iter_conftests(module):
            if self._may_setup_skip(conftest, 0):
                return True
            index, directory = conftest.index, os.path.dirname(conftest.path)
            for name in ("collect_ignore", "collect_ignore_glob"):
                ancestors = (index.iter_ancestors(node) for node in index.get_occurrences(name))
                statements = (next(p for _, p in a if isinstance(p, ast.stmt)) for a in ancestors)
                for pattern in (text for node in statements for text in list_strings(node)):
                    if fnmatch(module.path, os.path.join(directory, pattern) + "*"):
                        return True
        return False

    def _has_skipped_mark(self, code: Occurrence) -> bool:
        """Return whether `code` names a mark that a hook in a `conftest.py` turns into a skip."""
        names = (code.index.qualify_name(node) for node in ast_utils.walk_tree(code.node))
        marks = {name.rpartition(".")[2] for name in names if name.startswith("pytest.mark.")}
        marks -= {"parametrize", "filterwarnings", "usefixtures"}
        for conftest in self._iter_conftests(code) if marks else ():
            for hook in conftest.index.get_nodes(ast.FunctionDef):
                is_hook = hook.name.startswith("pytest_")
                mentions_mark = is_hook and not marks.isdisjoint(list_strings(conftest.node))
                if mentions_mark and self._may_body_skip(conftest.move_to(hook), 0):
                    return True
        return False
