"""Evaluating expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from forewarn.absint import undo_log
from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import TUPLE
from forewarn.languages.python.domain.containers import EMPTY, Dict, List, Set, Slice, Tuple
from forewarn.languages.python.domain.frames import Frame, Node
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE, Const, Instance, from_truth
from forewarn.languages.python.interpreter import (
    attributes,
    call_sites,
    calls,
    comparisons,
    comprehensions,
    conditions,
    containers,
    formatting,
    functions,
    generators,
    invalidation,
    iteration,
    names,
    operators,
    subscripts,
)
from forewarn.languages.python.interpreter.state import CompiledExpression, InterpreterState
from forewarn.languages.python.syntax.source import Source


def evaluate_expression(state: InterpreterState, node: ast.expr) -> Value:
    cache = node.__dict__
    if "_code" not in cache:
        cache["_code"] = compile_expression(node, state.frame.source)
    code: CompiledExpression = cache["_code"]
    return code(state, state.frame)


def compile_expression(node: ast.expr, source: Source) -> CompiledExpression:
    return _COMPILERS.get(type(node), _compile_generic)(node, source)


def get_local_name(node: ast.expr) -> str:
    """Return the variable that `node` reads, or else a name that no variable has.

    The hottest closures look it up in the frame first, which saves a call for most operands.
    """
    return node.id if type(node) is ast.Name else ""


def evaluate_operation(
    state: InterpreterState, node: Node, operands: Sequence[Value], run: Callable[[], Value]
) -> Value:
    """Call `run` for `node`, an operation other than a call that may run a library's code."""
    frame = state.frame
    frame.node = node
    if not frame.source.is_user:
        return run()
    start_time = undo_log.next_timestamp()
    result = (
        state.observers.operations.evaluate_operation(node, operands, run)
        if frame.is_checked and state.observers
        else run()
    )
    return (
        calls.attach_origin(state, node, result, start_time)
        if isinstance(result, Instance)
        else result
    )


def _compile_generic(node: ast.expr, source: Source) -> CompiledExpression:
    """Compile an expression whose evaluation costs more than the traversal of its syntax."""
    compute = _EVALUATORS.get(type(node))

    def evaluate_node(state: InterpreterState, frame: Frame) -> Value:
        if compute is None:
            raise AnalysisAborted
        return compute(state, node)

    return evaluate_node


def _compile_constant(node: ast.Constant, source: Source) -> CompiledExpression:
    value = node.value
    if not source.is_user and (value is None or (isinstance(value, int) and 0 <= value < 256)):
        return _compile_interned_constant(value)
    return _compile_value(Const(value, source.get_origins(node)))


@lru_cache(maxsize=None, typed=True)
def _compile_interned_constant(value: int | None) -> CompiledExpression:
    return _compile_value(Const(value))


def _compile_value(value: Value) -> CompiledExpression:
    return lambda state, frame: value


def get_mangled_name(state: InterpreterState, node: ast.Attribute) -> str:
    name, owner = node.attr, state.frame.owner
    if name.startswith("__") and not name.endswith("__") and owner is not None:
        return f"_{owner.name.lstrip('_')}{name}"
    return name


def _compile_attribute(node: ast.Attribute, source: Source) -> CompiledExpression:
    evaluate_owner, name = compile_expression(node.value, source), node.attr
    if source.is_user or name.startswith("__"):
        return lambda state, frame: evaluate_attribute(state, node, evaluate_owner(state, frame))

    local = get_local_name(node.value)

    def read_attribute(state: InterpreterState, frame: Frame) -> Value:
        if (owner := frame.variables.get(local)) is None:
            owner = evaluate_owner(state, frame)
        frame.node = node
        return attributes.get_attribute(state, owner, name)

    return read_attribute


def evaluate_attribute(state: InterpreterState, node: ast.Attribute, owner: Value) -> Value:
    frame = state.frame
    name = get_mangled_name(state, node) if node.attr[0] == "_" else node.attr
    frame.node = node
    if frame.is_checked and state.observers:
        value = state.observers.operations.evaluate_operation(
            node, [owner], partial(attributes.get_attribute, state, owner, name)
        )
        is_option = isinstance(value, Const) and type(value.value) in (int, float, str)
        if isinstance(value, Const) and is_option and not value.origins:
            # For the user, a library's constant originates at this expression.
            return Const(value.value, frame.source.get_origins(node))
        return value
    return attributes.get_attribute(state, owner, name)


def compile_expressions(
    nodes: list[ast.expr], source: Source
) -> Callable[[InterpreterState, Frame], list[Value]]:
    """Compile `nodes`, none of which may be starred, to a function that returns their values."""
    codes = [compile_expression(element, source) for element in nodes]
    # A comprehension would cost an extra host frame.
    match codes:
        case []:
            return lambda state, frame: []
        case [only]:
            return lambda state, frame: [only(state, frame)]
        case [first, second]:
            return lambda state, frame: [first(state, frame), second(state, frame)]
        case [first, second, third]:
            return lambda state, frame: [
                first(state, frame),
                second(state, frame),
                third(state, frame),
            ]
    return lambda state, frame: [code(state, frame) for code in codes]


def has_star(nodes: list[ast.expr]) -> bool:
    return ast.Starred in map(type, nodes)


def evaluate_elements(
    state: InterpreterState, nodes: list[ast.expr], *, in_any_order: bool = False
) -> tuple[list[Value], bool]:
    """Return the values of `nodes` up to a star of unknown length, and whether that is all."""
    values: list[Value] = []
    known_count: int | None = None
    for node in nodes:
        if type(node) is not ast.Starred:
            values.append(evaluate_expression(state, node))
            continue
        stream = iteration.exhaust_iterable(
            state, evaluate_expression(state, node.value), in_any_order=in_any_order
        )
        values += stream.items
        if not stream.complete and known_count is None:
            known_count = len(values)
    if known_count is None:
        return values, True
    invalidation.invalidate_reachable(state, values[known_count:])
    return values[:known_count], False


def _compile_sequence(node: ast.Tuple | ast.List, source: Source) -> CompiledExpression:
    if has_star(node.elts):
        return _compile_generic(node, source)
    origins, evaluate_items = source.get_origins(node), compile_expressions(node.elts, source)
    if isinstance(node, ast.List):
        return lambda state, frame: List(evaluate_items(state, frame), origins)
    constants = [element for element in node.elts if isinstance(element, ast.Constant)]
    if len(constants) < len(node.elts):
        return lambda state, frame: Tuple(evaluate_items(state, frame), origins)
    return _compile_value(
        Tuple([Const(element.value, source.get_origins(element)) for element in constants], origins)
    )


def _evaluate_tuple(state: InterpreterState, node: ast.Tuple) -> Value:
    items, complete = evaluate_elements(state, node.elts)
    if complete:
        return Tuple(items, state.frame.source.get_origins(node))
    invalidation.invalidate_reachable(state, items)
    return Unknown(state.frame.source.get_origins(node), TUPLE)


def _evaluate_list(state: InterpreterState, node: ast.List) -> Value:
    items, complete = evaluate_elements(state, node.elts)
    if not complete:
        invalidation.invalidate_reachable(state, items)
    return List(items if complete else None, state.frame.source.get_origins(node))


def _evaluate_set(state: InterpreterState, node: ast.Set) -> Value:
    items, complete = evaluate_elements(state, node.elts, in_any_order=True)
    entries = containers.build_entries(state, [(item, item) for item in items], complete=complete)
    return Set(entries, state.frame.source.get_origins(node))


def _evaluate_dict(state: InterpreterState, node: ast.Dict) -> Value:
    result = Dict(EMPTY, state.frame.source.get_origins(node))
    if not node.keys:
        return result
    pairs: list[tuple[Value, Value]] = []
    for key, value in zip(node.keys, node.values, strict=True):
        if key is not None:
            pairs.append((evaluate_expression(state, key), evaluate_expression(state, value)))
            continue
        containers.update_entries(state, result, containers.build_entries(state, pairs))
        containers.update_entries(
            state, result, containers.unpack_mapping(state, evaluate_expression(state, value))
        )
        pairs = []
    containers.update_entries(state, result, containers.build_entries(state, pairs))
    return result


def _compile_subscript(node: ast.Subscript, source: Source) -> CompiledExpression:
    return _compile_operation(node, node.value, node.slice, _get_item, ast.Subscript, source)


def _get_item(state: InterpreterState, kind: type, owner: Value, key: Value) -> Value:
    if type(owner) is Tuple and type(key) is Const and type(index := key.value) is int:
        items = owner.items
        if -len(items) <= index < len(items):
            return items[index]
    return subscripts.get_item(state, owner, key)


def _compile_operation(
    node: ast.expr,
    first: ast.expr,
    second: ast.expr,
    apply: Callable[[InterpreterState, type, Value, Value], Value],
    kind: type,
    source: Source,
) -> CompiledExpression:
    evaluate_left, evaluate_right = (
        compile_expression(first, source),
        compile_expression(second, source),
    )

    local = get_local_name(first)

    def apply_in_library(state: InterpreterState, frame: Frame) -> Value:
        if (left := frame.variables.get(local)) is None:
            left = evaluate_left(state, frame)
        right = evaluate_right(state, frame)
        frame.node = node
        return apply(state, kind, left, right)

    def apply_in_user_code(state: InterpreterState, frame: Frame) -> Value:
        left, right = evaluate_left(state, frame), evaluate_right(state, frame)
        return evaluate_operation(
            state, node, (left, right), lambda: apply(state, kind, left, right)
        )

    return apply_in_user_code if source.is_user else apply_in_library


def _evaluate_slice(state: InterpreterState, node: ast.Slice) -> Value:
    parts = (node.lower, node.upper, node.step)
    return Slice(*[NONE if part is None else evaluate_expression(state, part) for part in parts])


def _compile_binary(node: ast.BinOp, source: Source) -> CompiledExpression:
    return _compile_operation(
        node, node.left, node.right, operators.evaluate_binary, type(node.op), source
    )


def _compile_unary(node: ast.UnaryOp, source: Source) -> CompiledExpression:
    kind, operand_node = type(node.op), node.operand
    if (
        kind is ast.USub
        and isinstance(operand_node, ast.Constant)
        and type(operand_node.value) in (int, float)
    ):
        # To the user, `-1` is a single literal.
        return _compile_value(
            Const(operators.UNARY[kind].compute(operand_node.value), source.get_origins(node))
        )
    evaluate_operand = compile_expression(operand_node, source)

    def evaluate_not(state: InterpreterState, frame: Frame) -> Value:
        operand = evaluate_operand(state, frame)
        return from_truth(~conditions.get_truth_at(state, operand_node, operand), operand)

    def evaluate_unary(state: InterpreterState, frame: Frame) -> Value:
        operand = evaluate_operand(state, frame)
        return evaluate_operation(
            state, node, (operand,), lambda: operators.evaluate_unary(state, kind, operand)
        )

    return evaluate_not if kind is ast.Not else evaluate_unary


def _compile_comparison(node: ast.Compare, source: Source) -> CompiledExpression:
    if len(node.ops) > 1:
        return _compile_generic(node, source)
    kind = type(node.ops[0])
    return _compile_operation(
        node, node.left, node.comparators[0], comparisons.evaluate_comparison, kind, source
    )


def _evaluate_comparison_chain(
    state: InterpreterState, node: ast.Compare, start: int = 0, left: Value | None = None
) -> Value:
    first = evaluate_expression(state, node.left) if left is None else left
    second = evaluate_expression(state, node.comparators[start])
    kind = type(node.ops[start])
    result = evaluate_operation(
        state,
        node,
        (first, second),
        lambda: comparisons.evaluate_comparison(state, kind, first, second),
    )
    if start + 1 == len(node.ops):
        return result
    return _evaluate_short_circuit(
        state,
        node,
        result,
        lambda state, _: _evaluate_comparison_chain(state, node, start + 1, second),
        NO,
    )


def _compile_boolean(node: ast.BoolOp, source: Source, start: int = 0) -> CompiledExpression:
    operand, short_circuit_on = node.values[start], YES if type(node.op) is ast.Or else NO
    first = compile_expression(operand, source)
    if start + 1 == len(node.values):
        return first
    rest = _compile_boolean(node, source, start + 1)
    short_circuit_value = short_circuit_on is YES

    def evaluate_boolean(state: InterpreterState, frame: Frame) -> Value:
        value = first(state, frame)
        if type(value) is Const and type(value.value) is bool:
            return value if value.value is short_circuit_value else rest(state, frame)
        return _evaluate_short_circuit(state, operand, value, rest, short_circuit_on)

    return evaluate_boolean


def _evaluate_short_circuit(
    state: InterpreterState,
    node: ast.expr,
    value: Value,
    rest: CompiledExpression,
    short_circuit_on: Truth,
) -> Value:
    truth = conditions.get_truth_at(state, node, value)
    if truth is not MAYBE:
        return value if truth is short_circuit_on else rest(state, state.frame)
    return conditions.fork_on_test(
        state, node, value.origins, lambda: value, lambda: rest(state, state.frame)
    )


def _compile_conditional(node: ast.IfExp, source: Source) -> CompiledExpression:
    then, otherwise = compile_expression(node.body, source), compile_expression(node.orelse, source)
    return conditions.compile_conditional(node.test, then, otherwise, source)


def _evaluate_named_expression(state: InterpreterState, node: ast.NamedExpr) -> Value:
    value = evaluate_expression(state, node.value)
    frame = state.frame
    while state.frame.comprehension and state.frame.parent is not None:
        state.frame = state.frame.parent
    try:
        names.assign_name(state, node.target.id, value)
    finally:
        state.frame = frame
    return value


def _evaluate_await(state: InterpreterState, node: ast.Await) -> Value:
    awaited = evaluate_expression(state, node.value)
    call = node.value if isinstance(node.value, ast.Call) else node
    return evaluate_operation(
        state, call, (awaited,), lambda: generators.await_value(state, awaited)
    )


# Some entries are lambdas, as their modules and this one import each other.
_COMPILERS: dict[type, Callable[[Any, Source], CompiledExpression]] = {
    ast.Name: lambda node, source: names.compile_read(node.id, source),
    ast.Constant: _compile_constant,
    ast.Attribute: _compile_attribute,
    ast.Call: lambda node, source: call_sites.compile_call(node, source),
    ast.Tuple: _compile_sequence,
    ast.List: _compile_sequence,
    ast.Subscript: _compile_subscript,
    ast.BinOp: _compile_binary,
    ast.UnaryOp: _compile_unary,
    ast.Compare: _compile_comparison,
    ast.BoolOp: _compile_boolean,
    ast.IfExp: _compile_conditional,
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
        lambda node, source: comprehensions.compile_comprehension(node, source),
    ),
}
_EVALUATORS: dict[type, Callable[[InterpreterState, Any], Value]] = {
    ast.Tuple: _evaluate_tuple,
    ast.List: _evaluate_list,
    ast.Set: _evaluate_set,
    ast.Dict: _evaluate_dict,
    ast.Slice: _evaluate_slice,
    ast.Compare: _evaluate_comparison_chain,
    ast.NamedExpr: _evaluate_named_expression,
    ast.Await: _evaluate_await,
    ast.Lambda: lambda state, node: functions.create_function(state, node),
    ast.JoinedStr: lambda state, node: formatting.evaluate_f_string(state, node),
    ast.Yield: lambda state, node: generators.evaluate_yield(state, node),
    ast.YieldFrom: lambda state, node: generators.evaluate_yield_from(state, node),
}
