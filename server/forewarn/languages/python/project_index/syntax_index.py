"""Parent links and occurrences by name for one syntax tree."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import cast

from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode

NamedScope = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_NAME_FIELDS = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.FunctionDef: "name",
    ast.AsyncFunctionDef: "name",
    ast.ClassDef: "name",
}


class SyntaxIndex:
    def __init__(self, tree: ast.AST) -> None:
        self.tree = tree
        self.parents: dict[ast.AST, ast.AST] = {}
        self._by_type: dict[type, list[ast.AST]] = defaultdict(list)
        self._by_name: dict[str, list[ast.AST]] = defaultdict(list)
        self._bindings: dict[str, dict[FunctionNode | None, list[ast.AST]]] = {}
        nodes = [tree]
        for node in nodes:
            kind = type(node)
            self._by_type[kind].append(node)
            if kind in _NAME_FIELDS:
                self._by_name[getattr(node, _NAME_FIELDS[kind])].append(node)
            if kind is not ast.Name and kind is not ast.Constant:
                for child in ast_utils.list_children(node):
                    self.parents[child] = node
                    nodes.append(child)
        # The dotted name that each import binds, with a leading dot per relative level.
        self.imports: dict[str, str] = {}
        for alias in self.get_nodes(ast.alias):
            name = ast_utils.get_imported_name(alias)
            self._by_name[name].append(alias)
            self.imports.setdefault(name, self.get_import_target(alias))

    def get_nodes(self, kind: type[ast_utils.N]) -> list[ast_utils.N]:
        return self._by_type.get(kind, [])  # type: ignore[return-value]

    def get_occurrences(self, name: str) -> list[ast.AST]:
        """Return each variable, attribute, parameter, definition and import called `name`."""
        return self._by_name.get(name, [])

    def get_import_target(self, alias: ast.alias) -> str:
        statement = self.parents[alias]
        if isinstance(statement, ast.ImportFrom):
            return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))
        return alias.name if alias.asname else alias.name.partition(".")[0]

    def qualify_name(self, node: ast.AST) -> str:
        """Return the dotted name of `node`, if any, with an imported root spelt out."""
        root, dot, rest = (ast_utils.get_dotted_name(node) or "").partition(".")
        return self.imports.get(root, root) + dot + rest

    def iter_ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Yield (child, parent) pairs from `node` up to the root."""
        while (parent := self.parents.get(node)) is not None:
            yield node, parent
            node = parent

    def iter_scope_ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Like `iter_ancestors`, but end with the function whose call runs `node`."""
        for child, parent in self.iter_ancestors(node):
            yield child, parent
            if _is_function_body(child, parent):
                return

    def list_earlier_statements(self, statement: ast.stmt) -> list[ast.stmt]:
        """Return the statements before `statement` in its block."""
        blocks = ast_utils.iter_blocks(cast("ast.stmt", self.parents[statement]))
        block = next(block for block in blocks if statement in block)
        return block[: block.index(statement)]

    def find_function(self, node: ast.AST) -> FunctionNode | None:
        """Return the innermost function whose body contains `node`."""
        for child, parent in self.iter_ancestors(node):
            if isinstance(parent, FunctionNode) and _is_function_body(child, parent):
                return parent
        return None

    def find_class(self, node: ast.AST) -> ast.ClassDef | None:
        parents = (parent for _, parent in self.iter_ancestors(node))
        return next((parent for parent in parents if isinstance(parent, ast.ClassDef)), None)

    def find_scope(self, node: ast.AST, name: str) -> FunctionNode | None:
        """Return the function that owns the variable `name` as seen from `node`; None if global."""
        function = self.find_function(node)
        if isinstance(node, ast.arg):
            owner = self.parents[self.parents[node]]
            function = owner if isinstance(owner, FunctionNode) else None
        while function is not None and name not in ast_utils.find_local_names(function):
            function = self.find_function(function)
        return function

    def find_bindings(self, name: str, scope: FunctionNode | None) -> list[ast.AST]:
        """Return the nodes that bind the variable `name` of `scope`."""
        if name not in self._bindings:
            by_scope = self._bindings[name] = defaultdict(list)
            for node in self.get_occurrences(name):
                if not isinstance(node, ast.Attribute) and is_binding(node):
                    by_scope[self.find_scope(node, name)].append(node)
        return self._bindings[name].get(scope, [])

    def find_assigned_value(self, target: ast.AST) -> ast.expr | None:
        """Return the expression from which the assignment target `target` gets its value."""
        for _, parent in self.iter_ancestors(target):
            if not isinstance(parent, (ast.Tuple, ast.List, ast.Starred)):
                fields = (getattr(parent, name, None) for name in ("value", "iter", "context_expr"))
                return next((field for field in fields if isinstance(field, ast.expr)), None)
        return None

    def find_call(self, argument: ast.AST) -> ast.Call | None:
        """Return the call that is passed `argument`, directly or in a literal or comprehension."""
        for child, parent in self.iter_ancestors(argument):
            if isinstance(parent, ast.Call):
                return None if child is parent.func else parent
            if not isinstance(parent, _ARGUMENT_WRAPPERS):
                break
        return None


_ARGUMENT_WRAPPERS = (ast.keyword, ast.Starred, ast.List, ast.Tuple, ast.ListComp, ast.GeneratorExp)


def is_binding(node: ast.AST) -> bool:
    """Return whether the occurrence `node` binds its name, rather than reads it."""
    return not isinstance(getattr(node, "ctx", None), ast.Load)


def list_strings(node: ast.AST) -> list[str]:
    """Return the string literals in `node`, in source order."""
    constants = [child for child in ast_utils.walk_tree(node) if isinstance(child, ast.Constant)]
    constants.sort(key=lambda constant: (constant.lineno, constant.col_offset))
    return [constant.value for constant in constants if isinstance(constant.value, str)]


def _is_function_body(child: ast.AST, parent: ast.AST) -> bool:
    if isinstance(parent, ast.Lambda):
        return child is parent.body
    return isinstance(parent, FunctionNode) and isinstance(child, ast.stmt)
