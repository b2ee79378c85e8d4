"""Finds the values that an error's guards read, and the call arguments that supplied them."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from forewarn.absint.values import MAX_ORIGINS, Origin, Origins, Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import BoundMethod, Builtin, Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Dict
from forewarn.languages.python.domain.errors import PythonError, TracebackEntry
from forewarn.languages.python.domain.frames import Node
from forewarn.languages.python.domain.iterators import Generator
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import budget_policy, invalidation
from forewarn.languages.python.syntax import ast_utils


class GuardOperand(NamedTuple):
    """A value that a guard read, with the name that the guard uses for it."""

    name: str
    value: Value
    origins: Origins
    # The value of the root variable if `name` is dotted, else `value` itself.
    root_value: Value


class Argument(NamedTuple):
    node: ast.expr
    value: Value
    keyword: ast.keyword | None = None
    name: str | None = None
    is_receiver: bool = False
    # Whether `value` is one of several values that the user's branches assign.
    is_alternative: bool = False


def find_guards(step: TracebackEntry) -> list[ast.expr]:
    """Return the conditions under which `step` is reached, innermost first."""
    function = step.frame.function
    if function is None or isinstance(function.node, ast.Lambda):
        return []
    enclosing, earlier = [], []
    for block, index in reversed(
        ast_utils.find_enclosing_statements(function.node.body, step.node)
    ):
        statement = block[index]
        if isinstance(statement, (ast.If, ast.While, ast.Assert)):
            enclosing.append(statement.test)
        elif isinstance(statement, ast.Match):
            enclosing.append(statement.subject)
        elif isinstance(statement, ast.Try):
            is_in_handler = step.node.lineno > (statement.body[-1].end_lineno or 0)
            enclosing += _list_try_expressions(statement.body) if is_in_handler else []
        earlier += [stmt.test for stmt in reversed(block[:index]) if _is_early_exit(stmt)]  # type: ignore[attr-defined]
    return enclosing or earlier


def _list_try_expressions(block: list[ast.stmt]) -> list[ast.expr]:
    """Return the expressions of the `try` body `block`, any of which may have raised."""
    parts = (
        part
        for statement in ast_utils.walk_statements(block)
        for part in ast_utils.list_children(statement)
    )
    return [p for p in parts if isinstance(p, ast.expr) and not isinstance(p, ast.Name)]


def _is_early_exit(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and any(
        isinstance(nested, (ast.Return, ast.Continue, ast.Break))
        for nested in ast_utils.walk_statements([statement])
    )


def find_guard_operands(error: PythonError, *, all_guards: bool = False) -> list[GuardOperand]:
    """Return the innermost user-supplied guard operands of `error`, else the innermost ones."""
    if error.is_implicit:
        return [
            GuardOperand(name, value, value.origins, value)
            for name, value in error.offending_operands
        ]
    fallback: list[GuardOperand] = []
    for depth, step in enumerate(error.traceback[:-1]):
        variables = step.frame.variables if depth else error.variables
        guards = find_guards(step)
        nodes: list[ast.AST] = [*guards, step.node] if not (all_guards and guards) else [*guards]
        if guards and not all_guards:
            # After the innermost guard, the values in the message are the most relevant.
            nodes = [guards[0], step.node, *_find_true_guard(step, guards[1:])]
        for group in (nodes, guards):
            operands = _read_operands(group, variables, hide_private=step.frame.source.is_model)
            if any(operand.origins for operand in operands):
                return operands
            fallback = fallback or operands
    return fallback


def _find_true_guard(step: TracebackEntry, guards: list[ast.expr]) -> list[ast.expr]:
    """Return the first of `guards` whose `if` body, not its `else`, contains `step`, if any."""
    function = step.frame.function
    if function is None or isinstance(function.node, ast.Lambda):
        return []
    enclosing = (
        block[index]
        for block, index in ast_utils.find_enclosing_statements(function.node.body, step.node)
    )
    true_tests = [
        s.test
        for s in enclosing
        if isinstance(s, ast.If) and ast_utils.find_enclosing_statements(s.body, step.node)
    ]
    return [guard for guard in guards if guard in true_tests][:1]


def _read_operands(
    nodes: Sequence[ast.AST], variables: Mapping[str, Value], *, hide_private: bool
) -> list[GuardOperand]:
    operands = {}
    for chain in (chain for node in nodes for chain in _iter_dotted_names(node)):
        name = chain.partition("._")[0] if hide_private else chain
        if name not in operands and (operand := _read_operand(name, variables)) is not None:
            operands[name] = operand
    keys = {n.value for node in nodes for n in ast.walk(node) if isinstance(n, ast.Constant)}
    expanded = (
        part
        for operand in operands.values()
        for part in _extract_dict_entries(operand, keys) or [operand]
    )
    return list({operand.name: operand for operand in expanded}.values())


def _extract_dict_entries(operand: GuardOperand, keys: Collection[object]) -> list[GuardOperand]:
    """Return the entries of the dict `operand` under `keys`, as read by `kwargs.get("size")`."""
    entries = operand.value.entries.known if isinstance(operand.value, Dict) else {}
    selected = ((key, value) for key, (_, value) in entries.items() if key in keys)
    return [GuardOperand(str(key), value, value.origins, value) for key, value in selected]


def _iter_dotted_names(node: ast.AST) -> Iterator[str]:
    if name := ast_utils.get_dotted_name(node):
        yield name
    else:
        for child in ast.iter_child_nodes(node):
            yield from _iter_dotted_names(child)


def _read_operand(name: str, variables: Mapping[str, Value]) -> GuardOperand | None:
    """Resolve the longest known prefix of the dotted `name`, without executing code."""
    first, *rest = name.split(".")
    root_value = value = variables.get(first)
    if (
        root_value is None
        or value is None
        or isinstance(value, (Function, Class, Module, Builtin, BoundMethod))
    ):
        return None
    origins, resolved_parts = value.origins, [first]
    for part in rest:
        field = value.slots.get(part) if isinstance(value, Instance) else None
        if field is None and not (
            isinstance(value, Unknown) or (isinstance(value, Instance) and value.may_alias)
        ):
            break
        parts = tuple(origin.get_child(part) for origin in origins)
        value = Unknown() if field is None else field
        origins = value.origins or parts
        resolved_parts.append(part)
    if not origins and first != "self":
        origins = tuple(collect_origins(value, 2))[:MAX_ORIGINS]
    return GuardOperand(".".join(resolved_parts), value, origins, root_value)


def pair_operands(node: Node, values: Sequence[Value]) -> list[Argument]:
    """Pair each operand expression of the operator `node` with its entry in `values`."""
    expressions: Sequence[ast.expr] = ()
    if isinstance(node, ast.BinOp):
        expressions = node.left, node.right
    elif isinstance(node, ast.Subscript):
        expressions = node.value, node.slice
    return [
        Argument(expression, value) for expression, value in zip(expressions, values, strict=False)
    ]


def pair_arguments(node: ast.expr, callee: Value, operands: Arguments) -> list[Argument]:
    """Pair each argument expression of the call `node` with its value; the receiver is last."""
    if not isinstance(node, ast.Call):
        return []
    starred = next(
        (i for i, argument in enumerate(node.args) if isinstance(argument, ast.Starred)), None
    )
    arguments = [
        Argument(node.args[index if starred is None else min(index, starred)], value)
        for index, value in enumerate(operands.positional)
    ]
    keyword_nodes = {keyword.arg: keyword for keyword in node.keywords}
    for name, value in operands.keywords.items():
        keyword = keyword_nodes.get(name) or keyword_nodes[None]
        arguments.append(Argument(keyword.value, value, keyword if keyword.arg else None, name))
    if isinstance(node.func, ast.Attribute) and isinstance(callee, BoundMethod):
        arguments.append(Argument(node.func.value, callee.receiver, is_receiver=True))
    return arguments


def collect_origins(
    value: Value, depth: int = budget_policy.MAX_ARGUMENT_DEPTH
) -> dict[Origin, None]:
    """Return the origins of `value`, then those of its contents up to `depth` levels."""
    origins = dict.fromkeys(value.origins)
    if depth and not getattr(value, "is_frozen", False):
        inner: list[object] = list(invalidation.list_contents(value))
        if isinstance(value, Instance):
            inner += [*value.slots.values(), value.payload]
        elif isinstance(value, Generator):
            inner += value.frame.variables.values()
        for part in inner[: budget_policy.MAX_ARGUMENT_ELEMENTS]:
            origins |= collect_origins(part, depth - 1) if isinstance(part, Value) else {}
    return origins


def find_source_argument(operand: GuardOperand, arguments: Sequence[Argument]) -> Argument | None:
    """Return the element of `arguments` from which `operand` derives."""
    if not operand.origins:
        return None
    for argument in arguments:
        if argument.value is operand.root_value or argument.value is operand.value:
            return argument
    lineage = {ancestor for origin in operand.origins for ancestor in origin.list_ancestors()}
    for depth in (0, budget_policy.MAX_ARGUMENT_DEPTH):
        for argument in arguments:
            if not lineage.isdisjoint(collect_origins(argument.value, depth)):
                return argument
    return None
