"""Assigning to targets, and unpacking."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.values import Value
from forewarn.languages.python.domain.containers import List, Tuple
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE, unwrap_payload
from forewarn.languages.python.interpreter import (
    attribute_writes,
    attributes,
    expressions,
    invalidation,
    iteration,
    names,
    operators,
    subscripts,
)
from forewarn.languages.python.interpreter.state import CompiledTarget, InterpreterState
from forewarn.languages.python.syntax.source import Source


def assign_target(state: InterpreterState, target: ast.expr, value: Value) -> None:
    cache = target.__dict__
    if "_store" not in cache:
        cache["_store"] = compile_target(target, state.frame.source)
    cache["_store"](state, state.frame, value)


def compile_target(target: ast.expr, source: Source) -> CompiledTarget:
    if isinstance(target, ast.Name):
        return names.compile_write(target.id, source)
    if isinstance(target, (ast.Tuple, ast.List)):
        return _compile_unpacking(target, source)
    if isinstance(target, ast.Attribute) and not source.is_user:
        evaluate_owner = expressions.compile_expression(target.value, source)
        name = None if target.attr.startswith("__") else target.attr

        def store_field(state: InterpreterState, frame: Frame, value: Value) -> None:
            owner = evaluate_owner(state, frame)
            frame.node = target
            attribute_writes.set_attribute(
                state, owner, name or expressions.get_mangled_name(state, target), value
            )

        return store_field
    if isinstance(target, ast.Subscript) and not source.is_user:
        evaluate_operands = expressions.compile_expressions([target.value, target.slice], source)

        def store_item(state: InterpreterState, frame: Frame, value: Value) -> None:
            container, key = evaluate_operands(state, frame)
            frame.node = target
            subscripts.set_item(state, container, key, value)

        return store_item
    return lambda state, frame, value: _store_target(
        state, target, _evaluate_target_operands(state, target), value
    )


def _compile_unpacking(target: ast.Tuple | ast.List, source: Source) -> CompiledTarget:
    targets = target.elts
    stores = [
        compile_target(element.value if isinstance(element, ast.Starred) else element, source)
        for element in targets
    ]
    has_no_star = not any(isinstance(element, ast.Starred) for element in targets)

    def store_parts(state: InterpreterState, frame: Frame, value: Value) -> None:
        parts = value
        if not (has_no_star and type(value) is Tuple and len(value.items) == len(stores)):
            parts = expressions.evaluate_operation(
                state, target, [value], partial(_unpack_value, state, targets, value)
            )
        for index, store in enumerate(stores):
            store(
                state, frame, parts.items[index] if type(parts) is Tuple else Unknown(value.origins)
            )

    return store_parts


def _evaluate_target_operands(state: InterpreterState, target: ast.expr) -> Sequence[Value]:
    """Return the owner of the attribute `target`, or the container and key of the item."""
    if isinstance(target, ast.Attribute):
        return [expressions.evaluate_expression(state, target.value)]
    if isinstance(target, ast.Subscript):
        return [
            expressions.evaluate_expression(state, target.value),
            expressions.evaluate_expression(state, target.slice),
        ]
    raise AnalysisAborted


def _store_target(
    state: InterpreterState, target: ast.expr, operands: Sequence[Value], value: Value | None
) -> None:
    """Assign `value` to `target`, or delete `target` if `value` is None."""

    def write_target() -> Value:
        if isinstance(target, ast.Attribute):
            name = expressions.get_mangled_name(state, target)
            if value is None:
                attribute_writes.delete_attribute(state, operands[0], name)
            else:
                attribute_writes.set_attribute(state, operands[0], name, value)
        elif value is None:
            subscripts.delete_item(state, operands[0], operands[1])
        else:
            subscripts.set_item(state, operands[0], operands[1], value)
        return NONE

    expressions.evaluate_operation(
        state, target, operands if value is None else [*operands, value], write_target
    )


def _unpack_value(state: InterpreterState, targets: list[ast.expr], value: Value) -> Value:
    """Return a tuple with one item of `value` for each of `targets`, or an unknown value."""
    items = iteration.list_items(state, value)
    if items is None:
        invalidation.invalidate_reachable(state, invalidation.list_contents(value))
        return state.create_unknown(value)
    star = next((i for i, element in enumerate(targets) if isinstance(element, ast.Starred)), None)
    arity = len(targets) - (star is not None)
    offending_operands = (
        [value]
        if state.frame.is_checked and isinstance(unwrap_payload(value), (Tuple, List))
        else []
    )
    if len(items) < arity:
        counts = f"expected {arity if star is None else f'at least {arity}'}, got {len(items)}"
        state.raise_error(
            ValueError, f"not enough values to unpack ({counts})", *offending_operands
        )
    if star is None:
        if len(items) > arity:
            state.raise_error(
                ValueError, f"too many values to unpack (expected {arity})", *offending_operands
            )
        return Tuple(items)
    end = len(items) - (arity - star)
    return Tuple([*items[:star], List(items[star:end], value.origins), *items[end:]])


def execute_augmented_assignment(state: InterpreterState, node: ast.AugAssign) -> None:
    target = node.target
    operands = () if isinstance(target, ast.Name) else _evaluate_target_operands(state, target)

    def read_target() -> Value:
        if isinstance(target, ast.Name):
            return names.lookup_name(state, target.id)
        if isinstance(target, ast.Attribute):
            return attributes.get_attribute(
                state, operands[0], expressions.get_mangled_name(state, target)
            )
        return subscripts.get_item(state, *operands)

    old = (
        expressions.evaluate_operation(state, target, operands, read_target)
        if operands
        else read_target()
    )
    operand = expressions.evaluate_expression(state, node.value)
    if state.frame.cursor is not None and isinstance(old, List):
        # Earlier lines may already have been evaluated with the list as it was.
        old = List(old.items)
    new = expressions.evaluate_operation(
        state,
        node,
        [old, operand],
        lambda: operators.evaluate_in_place(state, type(node.op), old, operand),
    )
    if isinstance(target, ast.Name):
        names.assign_name(state, target.id, new)
    else:
        _store_target(state, target, operands, new)


def delete_target(state: InterpreterState, target: ast.expr) -> None:
    if isinstance(target, ast.Name):
        names.delete_name(state, target.id)
    elif isinstance(target, (ast.Tuple, ast.List)):
        for element in target.elts:
            delete_target(state, element)
    else:
        _store_target(state, target, _evaluate_target_operands(state, target), None)
