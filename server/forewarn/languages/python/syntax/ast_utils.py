"""Syntax tree queries that need no evaluation."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, wraps
from typing import TypeVar

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

N = TypeVar("N", bound=ast.AST)
T = TypeVar("T")

MUTATING_METHODS = frozenset(
    "append appendleft extend insert remove pop popitem popleft clear update add discard "
    "setdefault sort reverse difference_update intersection_update __setitem__".split()
)

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_NOT_ENTERED = frozenset({*_SCOPES, ast.Name, ast.Constant})
_COMPOUND = frozenset(
    {ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith}
    | {ast.Try, ast.TryStar, ast.Match}
)
_YIELDS = frozenset({ast.Yield, ast.YieldFrom})
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def cache_on_node(compute: Callable[[N], T]) -> Callable[[N], T]:
    """Cache the result of `compute` on the node, so that it is freed with the tree."""
    key = f"_{compute.__name__}"

    @wraps(compute)
    def get_cached(node: N) -> T:
        attributes = node.__dict__
        if key not in attributes:
            attributes[key] = compute(node)
        result: T = attributes[key]
        return result

    return get_cached


def list_children(node: ast.AST) -> list[ast.AST]:
    """Return the children of `node` but contexts and operators, twice as fast as `ast` does."""
    nodes: list[ast.AST] = []
    fields = node.__dict__
    for name in _filter_child_fields(node._fields):
        child = fields.get(name)
        if type(child) is list:
            for item in child:
                if isinstance(item, ast.AST):
                    nodes.append(item)
        elif isinstance(child, ast.AST):
            nodes.append(child)
    return nodes


@cache
def _filter_child_fields(fields: tuple[str, ...]) -> tuple[str, ...]:
    leaves = ("ctx", "op", "ops", "id", "attr", "arg", "type_comment", "kind")
    return tuple(name for name in fields if name not in leaves)


def walk_tree(node: ast.AST) -> list[ast.AST]:
    """Return `node` and its descendants, breadth first."""
    nodes = [node]
    for current in nodes:
        if type(current) is not ast.Name and type(current) is not ast.Constant:
            nodes += list_children(current)
    return nodes


def walk_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield `nodes` and their descendants, without entering nested functions and classes."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if type(node) not in _NOT_ENTERED:
            pending += list_children(node)


def has_blocks(statement: ast.stmt) -> bool:
    return hasattr(statement, "body") or isinstance(statement, ast.Match)


def iter_blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """Yield the statement lists directly inside `statement`, in order."""
    yield getattr(statement, "body", [])
    for part in getattr(statement, "handlers", None) or getattr(statement, "cases", ()):
        yield part.body
    yield getattr(statement, "orelse", [])
    yield getattr(statement, "finalbody", [])


def walk_statements(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield each statement of `block` at any depth, except in nested functions and classes."""
    pending = list(block)[::-1]
    while pending:
        yield (statement := pending.pop())
        if type(statement) in _COMPOUND:
            for inner in reversed(list(iter_blocks(statement))):
                pending += inner[::-1]


def get_first_line(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", None)
    return int(decorators[0].lineno) if decorators else statement.lineno


def get_body(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.AST]:
    return [node.body] if isinstance(node, ast.Lambda) else list(node.body)


def get_imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


@cache_on_node
def find_stored_names(statement: ast.AST) -> frozenset[str]:
    """Return the names that `statement`, or any inside it, binds in its own scope."""
    names: set[str] = set()
    comprehension_targets: set[ast.AST] = set()
    for node in walk_scope([statement]):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load) and node not in comprehension_targets:
                names.add(node.id)
        elif isinstance(node, _COMPREHENSIONS):
            comprehension_targets.update(
                n for generator in node.generators for n in walk_tree(generator.target)
            )
        elif isinstance(node, ast.alias):
            names.add(get_imported_name(node))
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):
            names.add(name)
    return frozenset(names)


@cache_on_node
def find_referenced_names(node: ast.AST) -> frozenset[str]:
    """Return every name that occurs in `node`, including in nested functions."""
    return frozenset(child.id for child in walk_tree(node) if isinstance(child, ast.Name))


def list_parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = [parameter for parameter in (arguments.vararg, arguments.kwarg) if parameter]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


@cache_on_node
def find_local_names(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> frozenset[str]:
    names = {parameter.arg for parameter in list_parameters(node.args)}
    names.update(*map(find_stored_names, get_body(node)))
    for statement in [] if isinstance(node, ast.Lambda) else walk_statements(node.body):
        if isinstance(statement, (ast.Global, ast.Nonlocal)):
            names.difference_update(statement.names)
    return frozenset(names)


@cache_on_node
def find_free_names(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> frozenset[str]:
    return find_referenced_names(node) - find_local_names(node)


@cache_on_node
def has_closures(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> bool:
    """Return whether a nested scope may read the variables of `node` after it has returned."""
    return any(isinstance(child, (*_SCOPES, ast.GeneratorExp)) for child in walk_tree(node)[1:])


@cache_on_node
def find_nonlocal_attribute_writes(
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda,
) -> frozenset[str]:
    """Return the attributes that the function `node` assigns on objects of an enclosing scope."""
    stores = (child for child in walk_tree(node) if isinstance(child, ast.Attribute))
    return frozenset(
        store.attr
        for store in stores
        if isinstance(store.ctx, ast.Store) and get_root_name(store) not in find_local_names(node)
    )


@cache_on_node
def is_generator(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> bool:
    if isinstance(node, ast.Lambda):
        return False
    # A `yield` is in practice a statement's whole value, or an argument of a call that is.
    for statement in walk_statements(node.body):
        value = getattr(statement, "value", None)
        if not _YIELDS.isdisjoint(map(type, value.args if type(value) is ast.Call else [value])):
            return True
    return False


def get_dotted_name(node: ast.AST) -> str | None:
    """Return `a.b.c` if `node` is a name or a chain of attributes on one."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := get_dotted_name(node.value)):
        return f"{owner}.{node.attr}"
    return None


def get_last_name(node: ast.AST | None) -> str:
    """Return `c` if `node` is `a.b.c` or `c`, otherwise an empty string."""
    return getattr(node, "attr", None) or getattr(node, "id", None) or ""


def get_root_name(node: ast.AST) -> str | None:
    """Return `a` if `node` is `a.b[c].d`."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def find_enclosing_statements(
    block: list[ast.stmt], target: ast.expr | ast.stmt
) -> list[tuple[list[ast.stmt], int]]:
    """Return (block, index) for each statement that encloses `target`, outermost first."""
    position = (target.lineno, target.col_offset)
    for index, statement in enumerate(block):
        end = (statement.end_lineno or 0, statement.end_col_offset or 0)
        if (statement.lineno, statement.col_offset) <= position < end:
            inner = (find_enclosing_statements(nested, target) for nested in iter_blocks(statement))
            return [(block, index), *next(filter(None, inner), [])]
    return []


@cache_on_node
def find_mutated_names(node: ast.AST) -> frozenset[str]:
    """Return the names whose object `node` may mutate, by a write or a mutating method."""
    changed = set()
    for child in walk_tree(node):
        if isinstance(child, (ast.Attribute, ast.Subscript)):
            mutating = isinstance(child, ast.Attribute) and child.attr in MUTATING_METHODS
            if mutating or not isinstance(child.ctx, ast.Load):
                changed.add(get_root_name(child))
    return frozenset(filter(None, changed))


def find_identifiers(text: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*", text)


def find_possibly_bound_names(unparsed: str) -> list[str]:
    """Return the names that the unparsable statement `unparsed` may bind."""
    if re.match(r"\s*(import|from|type|del)\b", unparsed) or ":=" in unparsed:
        return find_identifiers(unparsed)
    if match := re.match(r"\s*(?:async\s+)?(?:def|class|for)\s+([\w\s,]*)", unparsed):
        return find_identifiers(match[1].partition(" in ")[0])
    targets, assigns, _ = unparsed.partition("(")[0].rpartition("=")
    return find_identifiers(targets if assigns else "") + re.findall(r"\bas\s+(\w+)", unparsed)


@cache_on_node
def find_unhandled_raise_lines(
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda,
) -> list[int]:
    """Return the lines of the `raise` statements of `node` that are outside its `try` bodies."""
    statements = [] if isinstance(node, ast.Lambda) else list(walk_statements(node.body))
    tries = (
        statement
        for statement in statements
        if isinstance(statement, ast.Try) and statement.handlers
    )
    guarded = {inner for statement in tries for inner in walk_statements(statement.body)}
    raises = (
        statement for statement in statements if isinstance(statement, ast.Raise) and statement.exc
    )
    return [statement.lineno for statement in raises if statement not in guarded]
