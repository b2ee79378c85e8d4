"""Syntactic checks on the code around an expression that decide whether a fix is safe."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence

from forewarn.base.types import Span
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source

_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@ast_utils.cache_on_node
def _get_parents(tree: ast.Module) -> dict[ast.AST, ast.AST]:
    """Map each node of `tree` to its parent, except for the top-level statements."""
    return {
        child: node
        for node in ast.walk(tree)
        for child in ast_utils.list_children(node)
        if node is not tree
    }


def is_mutated(source: Source, expression: ast.expr, *, through_aliases: bool = False) -> bool:
    """Return whether `expression` is written to in place, so that a copy cannot replace it.

    With `through_aliases`, also follow it into attributes, method results and variables.
    """
    pending, seen = [expression], {expression}
    while pending:
        node = pending.pop()
        if _is_write_target(node, source.tree):
            return True
        aliases = _find_aliases(node, source.tree) if through_aliases else []
        pending += (alias for alias in aliases if alias not in seen)
        seen.update(aliases)
    return False


def _is_in_place(call: ast.Call) -> bool:
    name = ast_utils.get_last_name(call.func)
    has_flag = any(keyword.arg == "inplace" for keyword in call.keywords)
    return has_flag or (name.endswith("_") and not name.endswith("__"))


def _is_write_target(node: ast.expr, tree: ast.Module) -> bool:
    parents = _get_parents(tree)
    match parents.get(node):
        case ast.AugAssign(target=target):
            return target is node
        case (
            ast.Subscript(value=value, ctx=ast.Store())
            | ast.Attribute(value=value, ctx=ast.Store())
        ):
            return value is node
        case ast.keyword(arg="out"):
            return True
        case ast.Attribute() as method:
            call = parents.get(method)
            return isinstance(call, ast.Call) and call.func is method and _is_in_place(call)
        case ast.Call(args=[first, *_]) as call if first is node and _is_in_place(call):
            # A function such as `init.zeros_(x)` writes its argument; `x.add_(y)` does not.
            root = ast_utils.get_root_name(call.func)
            return isinstance(call.func, ast.Name) or root in get_imported_names(tree)
    return False


def get_imported_names(tree: ast.Module) -> set[str]:
    aliases = (node for node in _get_parents(tree) if isinstance(node, ast.alias))
    return set(map(ast_utils.get_imported_name, aliases))


def _find_aliases(node: ast.expr, tree: ast.Module) -> list[ast.expr]:
    """Return the expressions that may share memory with `node`, one step away."""
    parents = _get_parents(tree)
    match parents.get(node):
        case ast.Subscript(value=value) | ast.Attribute(value=value) as parent if value is node:
            is_copy = ast_utils.get_last_name(parent) in ("clone", "copy")
            return [] if is_copy else [parent]
        case ast.Call(func=func) as call if func is node:
            return [call]
        case ast.Tuple() | ast.List() | ast.IfExp() as container:
            return [container]
        case ast.Assign(targets=targets, value=value) if value is node:
            return [use for target in targets for use in _find_later_uses(target, node, tree)]
        case ast.AnnAssign() | ast.NamedExpr() | ast.For() as binding if binding.target is not node:
            return _find_later_uses(binding.target, node, tree)
    return []


def _find_later_uses(target: ast.expr, value: ast.expr, tree: ast.Module) -> list[ast.expr]:
    """Return the uses after `value` of the variables and attributes that `target` binds."""
    if isinstance(target, (ast.Tuple, ast.List)):
        return [use for element in target.elts for use in _find_later_uses(element, value, tree)]
    if (name := ast_utils.get_dotted_name(target)) is None:
        return []
    last_line = _find_rebinding_line(name, target, tree)
    scope: ast.AST = target if isinstance(target, ast.Name) else tree
    while not isinstance(scope, _SCOPES):
        scope = _get_parents(tree).get(scope, tree)
    return [
        node
        for node in ast_utils.walk_tree(scope)
        if isinstance(node, (ast.Name, ast.Attribute))
        and ast_utils.get_dotted_name(node) == name
        and (node.lineno, node.col_offset) > (value.lineno, value.col_offset)
        and (last_line is None or node.lineno <= last_line)
    ]


def _find_rebinding_line(name: str, target: ast.expr, tree: ast.Module) -> int | None:
    """Return the last line of the next assignment to `name` in the block that binds `target`."""
    for block, index in ast_utils.find_enclosing_statements(tree.body, target)[-1:]:
        for statement in block[index + 1 :]:
            if isinstance(statement, ast.Assign) and name in map(
                ast_utils.get_dotted_name, statement.targets
            ):
                return statement.end_lineno
    return None


def has_other_readers(source: Source, literal: Span, failing_calls: Sequence[Span]) -> bool:
    """Return whether code besides `failing_calls` may read the constant written at `literal`."""
    if any(call.contains(literal.line, literal.column) for call in failing_calls):
        return False
    parents = _get_parents(source.tree)
    constants = (n for n in parents if isinstance(n, ast.Constant) and n.lineno == literal.line)
    constant = next((node for node in constants if source.get_span(node) == literal), None)
    binding = None if constant is None else _find_binding(constant, parents[constant])
    if binding is None:
        return True
    readers = (
        source.get_span(node)
        for node in parents
        if isinstance(node, (ast.Name, ast.Attribute, ast.Constant))
        and node is not binding
        and not isinstance(getattr(node, "ctx", None), ast.Store)
        and _get_identifier(node) == _get_identifier(binding)
    )
    return any(
        not any(call.contains(reader.line, reader.column) for call in failing_calls)
        for reader in readers
    )


def _find_binding(constant: ast.Constant, parent: ast.AST) -> ast.AST | None:
    """Return the variable, attribute, parameter or dict key that `constant` is stored under."""
    match parent:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return target if isinstance(target, (ast.Name, ast.Attribute)) else None
        case ast.Dict(keys=keys, values=values) if constant in values:
            return keys[values.index(constant)]
        case ast.keyword():
            return parent
        case ast.arguments(defaults=defaults) if constant in defaults:
            return [*parent.posonlyargs, *parent.args][defaults.index(constant) - len(defaults)]
        case ast.arguments(kw_defaults=keyword_defaults):
            return parent.kwonlyargs[keyword_defaults.index(constant)]
    return None


def _get_identifier(node: ast.AST) -> object:
    if isinstance(node, (ast.arg, ast.keyword)):
        return node.arg
    return node.value if isinstance(node, ast.Constant) else ast_utils.get_last_name(node)


def resolve_global(source: Source, name: str, expression: ast.expr) -> str | None:
    """Return how code at `expression` spells the module or built-in `name`; None if it cannot."""
    parents = _get_parents(source.tree)
    scope: ast.AST = expression
    while scope is not source.tree:
        scope = parents.get(scope, source.tree)
        if not isinstance(scope, _SCOPES):
            continue
        body = scope.body if isinstance(scope, ast.Module) else ast_utils.get_body(scope)
        nodes = list(ast_utils.walk_scope(body))
        imports = (n for n in nodes if isinstance(n, ast.Import) and n.lineno <= expression.lineno)
        for alias in (alias for statement in imports for alias in statement.names):
            if alias.name == name or (
                not alias.asname and ast_utils.get_imported_name(alias) == name
            ):
                return ast_utils.get_imported_name(alias)
        if isinstance(scope, ast.Module):
            bound_names = frozenset().union(*map(ast_utils.find_stored_names, scope.body))
        else:
            bound_names = ast_utils.find_local_names(scope)
        if name in bound_names:
            return None
    return name if hasattr(builtins, name) else None
