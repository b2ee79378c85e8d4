"""Indexes a file's functions, calls and expected failures in one syntactic pass."""

from __future__ import annotations

import ast
import re
from typing import cast

from forewarn.languages.python.syntax import ast_utils, name_heuristics
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.source import Definition, Source

EnclosingScopes = tuple[FunctionNode | ast.ClassDef, ...]

_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef})
_DEFINED_NAME = re.compile(r"^[ \t]*(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_INDEXED_NODE_TYPES = frozenset({ast.Call, ast.With, ast.Try})


class FileIndex:
    def __init__(self, source: Source) -> None:
        self.enclosing: dict[FunctionNode, EnclosingScopes] = {}
        self.calls: list[ast.Call] = []
        # Names and lambdas that are used where an error is caught or expected.
        self._handled_references: set[str | ast.AST] = set()
        self._defined_names = frozenset(_DEFINED_NAME.findall(source.text))
        self._index_tree(source.tree)

    def expects_failure(self, node: FunctionNode) -> bool:
        if isinstance(node, ast.Lambda):
            return node in self._handled_references
        is_nested = any(not isinstance(scope, ast.ClassDef) for scope in self.enclosing[node])
        decorators = (
            getattr(scope, "decorator_list", ()) for scope in (*self.enclosing[node], node)
        )
        decorator_callees = (
            getattr(decorator, "func", decorator)
            for decorator_list in decorators
            for decorator in decorator_list
        )
        return (
            # `__getattr__` raises to signal a missing attribute.
            node.name == "__getattr__"
            or f"<passed> {node.name}" in self._handled_references
            or (is_nested and node.name in self._handled_references)
            or any(
                self._is_failure_expected(callee, ast_utils.get_dotted_name(callee) or "")
                for callee in decorator_callees
            )
        )

    def find_function_at(self, line: int, column: int) -> FunctionNode | None:
        """Return the innermost function whose body contains `line`, `column` (a UTF-8 offset)."""
        found = None
        for node in self.enclosing:
            first = node.body if isinstance(node, ast.Lambda) else node.body[0]
            end = (node.end_lineno or 0, node.end_col_offset or 0)
            if (first.lineno, first.col_offset) <= (line, column) < end:
                found = node if found is None or found in self.enclosing[node] else found
        return found

    def find_enclosing_function(self, first: int, last: int) -> Definition | None:
        """Return the innermost `def` that starts before line `first` and contains line `last`."""
        enclosing_functions = (
            node
            for node in self.enclosing
            if not isinstance(node, ast.Lambda)
            and node.lineno < first
            and last <= (node.end_lineno or 0)
        )
        return max(enclosing_functions, key=lambda node: node.lineno, default=None)

    def _index_tree(self, tree: ast.AST) -> None:
        regions: list[tuple[list[ast.AST], EnclosingScopes, bool]] = [([tree], (), False)]
        while regions:
            nodes, enclosing, is_handled = regions.pop()
            for node in nodes:
                if type(node) is ast.Name:
                    if is_handled:
                        self._handled_references.add(node.id)
                elif type(node) in _DEFINITIONS:
                    self._record_definition(node, enclosing, is_handled)
                    inner_scopes = (*enclosing, cast("FunctionNode | ast.ClassDef", node))
                    regions.append((ast_utils.list_children(node), inner_scopes, is_handled))
                elif (
                    type(node) in _INDEXED_NODE_TYPES and self._record_node(node) and not is_handled
                ):
                    regions.append((ast_utils.list_children(node), enclosing, True))
                elif type(node) is not ast.Constant:
                    nodes += ast_utils.list_children(node)

    def _record_definition(
        self, node: ast.AST, enclosing: EnclosingScopes, is_handled: bool
    ) -> None:
        if isinstance(node, FunctionNode):
            self.enclosing[node] = enclosing
        if is_handled:
            self._handled_references.add(getattr(node, "name", node))

    def _record_node(self, node: ast.AST) -> bool:
        """Record `node` if it is a call. Return whether errors in it are caught or expected."""
        if type(node) is ast.Call:
            self.calls.append(node)
            if self._handles_errors(node):
                self._handled_references.update(
                    f"<passed> {ast_utils.get_last_name(argument)}" for argument in node.args
                )
        return self._handles_errors(node)

    def _handles_errors(self, node: ast.AST) -> bool:
        if isinstance(node, ast.With):
            return any(self._handles_errors(item.context_expr) for item in node.items)
        if isinstance(node, ast.Call):
            return self._is_failure_expected(node.func, ast_utils.get_last_name(node.func))
        return isinstance(node, ast.Try) and bool(node.handlers)

    def _is_failure_expected(self, callee: ast.expr, name: str) -> bool:
        own_name = (ast_utils.get_dotted_name(callee) or "").removeprefix("self.")
        return name_heuristics.expects_failure(
            name, is_defined_by_user=own_name in self._defined_names
        )
