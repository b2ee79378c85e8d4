"""Decides whether a value derives from a version, the platform or an optional import.

Code under such a condition may be meant for another environment than the one that is analysed.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import islice

from forewarn.languages.python.checker.argument_flow import iter_arguments, iter_return_values
from forewarn.languages.python.checker.name_resolution import NameResolver, Occurrence
from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax import ast_utils, name_heuristics
from forewarn.languages.python.syntax.ast_utils import FunctionNode

_INTROSPECTION = frozenset({"hasattr", "getattr", "dir", "vars"})


class Provenance(IntEnum):
    OTHER = 0
    # An environment variable or a test for an attribute, which may select another API.
    SWITCH = 1
    HOST = 2


class HostConditions:
    def __init__(self, resolver: NameResolver) -> None:
        self._resolver = resolver
        self._provenances: dict[ast.AST, Provenance] = {}
        self._sources: dict[ast.AST, list[Occurrence | Provenance]] = {}

    def classify_expression(self, expression: Occurrence) -> Provenance:
        """Return the strongest provenance among the values that flow into `expression`."""
        if expression.node not in self._provenances:
            self._provenances[expression.node] = self._search_sources(expression)
        return self._provenances[expression.node]

    def _search_sources(self, start: Occurrence) -> Provenance:
        """Search breadth-first: a probe is near its flag, and distant matches are coincidental."""
        result, pending, visited = Provenance.OTHER, [start], {start.node}
        for occurrence in islice(pending, budget_policy.MAX_CONDITION_SOURCES):
            if occurrence.node not in self._sources:
                sources = islice(
                    self._iter_sources(occurrence), budget_policy.MAX_CONDITION_SOURCES
                )
                self._sources[occurrence.node] = list(sources)
            for source in self._sources[occurrence.node]:
                if source is Provenance.HOST:
                    return source
                if isinstance(source, Provenance):
                    result = max(result, source)
                elif source.node not in visited:
                    visited.add(source.node)
                    pending.append(source)
        return result

    def _iter_sources(self, use: Occurrence) -> Iterator[Occurrence | Provenance]:
        node = use.node
        if isinstance(node, ast.Call):
            yield from self._iter_call_sources(use, node)
        elif isinstance(node, (ast.Name, ast.Attribute)):
            yield from self._iter_name_sources(use, node)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            for value in iter_return_values(use):
                yield from self._iter_value_sources(value)
        elif isinstance(node, ast.Lambda):
            yield use.move_to(node.body)
        else:
            yield from map(use.move_to, ast_utils.list_children(node))

    def _iter_call_sources(
        self, use: Occurrence, call: ast.Call
    ) -> Iterator[Occurrence | Provenance]:
        callee = use.move_to(call.func)
        yield callee
        if ast_utils.get_dotted_name(call.func) in _INTROSPECTION and call.args:
            if self._is_from_library(use.move_to(call.args[0])):
                yield Provenance.HOST
            elif ast_utils.get_last_name(call.func) in ("hasattr", "dir"):
                yield Provenance.SWITCH
        # A conversion's result derives from its arguments; that of `tensor.to(device)` does not.
        is_conversion = name_heuristics.HOST_VALUE_CONVERSION.fullmatch(
            use.index.qualify_name(call.func)
        )
        is_text_method = isinstance(getattr(call.func, "value", None), ast.Constant)
        defaults = (k.value for k in call.keywords if k.arg in ("default", "default_factory"))
        yield from map(use.move_to, defaults)
        for argument in call.args:
            if is_conversion or is_text_method or self._is_probe(use, argument):
                yield use.move_to(argument)

    def _is_probe(self, use: Occurrence, node: ast.AST) -> bool:
        """Return whether `node`, or a value of the project's names in it, names a host probe."""
        pending, visited = [use.move_to(node)], {node}
        for expression in islice(pending, budget_policy.MAX_PROBED_VALUES):
            is_argument = expression.node is node
            nodes = ast_utils.walk_tree(node) if is_argument else _walk_value(expression.node)
            for child in map(expression.move_to, nodes):
                bindings = self._resolver.find_bindings(child)
                own = [binding for binding in bindings if not isinstance(binding.node, ast.alias)]
                if not own and name_heuristics.HOST_PROBE.search(self._get_foreign_name(child)):
                    return True
                for value in (value for binding in own for value in self._iter_values(binding)):
                    if value.node not in visited:
                        visited.add(value.node)
                        pending.append(value)
        return False

    def _get_foreign_name(self, use: Occurrence) -> str:
        """Return the qualified name of `use` if it is imported, and else its last part."""
        if self._resolver.is_imported(use):
            return use.index.qualify_name(use.node)
        return ast_utils.get_last_name(use.node)

    def _iter_values(self, binding: Occurrence) -> Iterator[Occurrence]:
        """Yield the expressions that `binding` is assigned, is passed or returns."""
        if isinstance(binding.node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield from iter_return_values(binding)
        elif isinstance(binding.node, (ast.arg, ast.expr)):
            yield from iter_arguments(self._resolver, binding)
            if value := binding.index.find_assigned_value(binding.node):
                yield binding.move_to(value)

    def _is_from_library(self, use: Occurrence) -> bool:
        return self._resolver.is_imported(use) and not self._resolver.find_project_modules(use)

    def _iter_name_sources(
        self, use: Occurrence, node: ast.Name | ast.Attribute
    ) -> Iterator[Occurrence | Provenance]:
        call = use.parent if getattr(use.parent, "func", None) is node else None
        is_imported = self._resolver.is_imported(use)
        if self._is_from_library(use):
            yield _classify_library_name(use.index.qualify_name(node), call)
        bindings = self._resolver.find_bindings(use)
        if isinstance(node, ast.Attribute):
            is_foreign = not bindings and not is_imported
            if node.attr == "__version__" or (
                is_foreign and name_heuristics.VERSION_ATTRIBUTE.search(node.attr)
            ):
                yield Provenance.HOST
            if (not is_imported and not bindings) or (
                is_imported and not bindings and not self._is_from_library(use)
            ):
                yield use.move_to(node.value)
        for binding in bindings:
            yield from self._iter_binding_sources(binding, call)

    def _iter_binding_sources(
        self, binding: Occurrence, call: ast.AST | None
    ) -> Iterator[Occurrence | Provenance]:
        node, index = binding.node, binding.index
        if isinstance(node, ast.alias):
            target = index.get_import_target(node)
            if not self._resolver.view.resolve_module(binding.path, target.rpartition(".")[0]):
                yield Provenance.OTHER if target[0] == "." else _classify_library_name(target, call)
            yield from () if call else self._iter_control_sources(binding)
        elif isinstance(node, ast.arg):
            yield from iter_arguments(self._resolver, binding)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield binding
        elif isinstance(node, ast.expr):
            yield from iter_arguments(self._resolver, binding)
            if value := index.find_assigned_value(node):
                yield from self._iter_value_sources(binding.move_to(value))

    def _iter_value_sources(self, value: Occurrence) -> Iterator[Occurrence | Provenance]:
        yield value
        # A constant records which branch was taken.
        if isinstance(value.node, ast.Constant) or ast_utils.get_last_name(value.node).isupper():
            yield from self._iter_control_sources(value)

    def _iter_control_sources(self, target: Occurrence) -> Iterator[Occurrence | Provenance]:
        if any(map(_is_probing_try, target.index.iter_scope_ancestors(target.node))):
            yield Provenance.HOST
        yield from (target.move_to(test) for test, _ in iter_conditions(target.index, target.node))


def _walk_value(expression: ast.AST) -> list[ast.AST]:
    """Return the nodes of `expression`, except the tests that only select a value, as a device."""
    nodes = [expression]
    for node in nodes:
        nodes += (
            (node.body, node.orelse)
            if isinstance(node, ast.IfExp)
            else ast_utils.list_children(node)
        )
    return nodes


def iter_conditions(index: SyntaxIndex, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Yield each test that decides whether `node` is reached in its function.

    The flag is true for a requirement: a test whose other outcome raises or exits.
    """
    for child, parent in index.iter_scope_ancestors(node):
        if isinstance(parent, (ast.If, ast.IfExp, ast.While)) and child is not parent.test:
            yield parent.test, False
        elif isinstance(parent, ast.Match) and child is not parent.subject:
            yield parent.subject, False
        elif isinstance(parent, ast.BoolOp):
            earlier = parent.values[: parent.values.index(child)]  # type: ignore[arg-type]
            yield from ((value, False) for value in earlier)
        if isinstance(child, ast.stmt):
            yield from _iter_early_exits(index.list_earlier_statements(child))


def _iter_early_exits(statements: Iterable[ast.stmt]) -> Iterator[tuple[ast.expr, bool]]:
    for statement in statements:
        if isinstance(statement, ast.Assert):
            yield statement.test, True
        elif isinstance(statement, ast.If):
            for last in (*statement.body[-1:], *statement.orelse[-1:]):
                callee = getattr(getattr(last, "value", None), "func", last)
                if isinstance(last, (ast.Return, ast.Continue, ast.Break)):
                    yield statement.test, False
                elif isinstance(last, ast.Raise) or ast_utils.get_last_name(callee) == "exit":
                    yield statement.test, True


def _classify_library_name(name: str, call: ast.AST | None) -> Provenance:
    # `torch.is_tensor(value)` tests its argument, not the host.
    arguments = getattr(call, "args", ())
    is_flag = all(isinstance(argument, ast.Constant) for argument in arguments)
    is_flag = is_flag and bool(
        (name_heuristics.HOST_FLAG_FUNCTION if call else name_heuristics.HOST_FLAG).search(name)
    )
    if (
        is_flag or name_heuristics.HOST_PROBE.search(name)
    ) and not name_heuristics.LAUNCH_STATE.search(name):
        return Provenance.HOST
    return Provenance.SWITCH if name.startswith(("os.environ", "os.getenv")) else Provenance.OTHER


def _is_probing_try(pair: tuple[ast.AST, ast.AST]) -> bool:
    """Return whether the parent in `pair` is a `try` that tests for a module or a feature."""
    statement = pair[1]
    if not isinstance(statement, ast.Try) or isinstance(pair[0], FunctionNode):
        return False
    caught = (ast.unparse(handler.type) for handler in statement.handlers if handler.type)
    imports = (isinstance(inner, (ast.Import, ast.ImportFrom)) for inner in statement.body)
    return any(map(name_heuristics.PROBING_ERROR.search, caught)) or (
        bool(statement.handlers) and any(imports)
    )
