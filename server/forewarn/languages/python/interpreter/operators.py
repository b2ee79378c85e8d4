"""Arithmetic and bitwise operators."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from forewarn.absint.values import Value, collect_origins, merge_origins
from forewarn.languages.python.domain.classes import BOOL, FLOAT, INT, STR, TUPLE, Class
from forewarn.languages.python.domain.containers import Dict, FrozenSet, List, Set, Tuple
from forewarn.languages.python.domain.host_values import from_host
from forewarn.languages.python.domain.mutable import ITEMS
from forewarn.languages.python.domain.unknowns import Native, Unknown
from forewarn.languages.python.domain.values import Const, Instance, is_none, unwrap_payload
from forewarn.languages.python.domain.views import View
from forewarn.languages.python.interpreter import (
    calls,
    classes,
    containers,
    folding,
    formatting,
    invalidation,
    iteration,
    set_operations,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState


class Operator(NamedTuple):
    name: str
    symbol: str
    compute: Callable[..., Any]


BINARY: dict[type, Operator] = {
    ast.Add: Operator("add", "+", operator.add),
    ast.Sub: Operator("sub", "-", operator.sub),
    ast.Mult: Operator("mul", "*", operator.mul),
    ast.MatMult: Operator("matmul", "@", operator.matmul),
    ast.Div: Operator("truediv", "/", operator.truediv),
    ast.FloorDiv: Operator("floordiv", "//", operator.floordiv),
    ast.Mod: Operator("mod", "%", operator.mod),
    ast.Pow: Operator("pow", "**", operator.pow),
    ast.LShift: Operator("lshift", "<<", operator.lshift),
    ast.RShift: Operator("rshift", ">>", operator.rshift),
    ast.BitOr: Operator("or", "|", operator.or_),
    ast.BitAnd: Operator("and", "&", operator.and_),
    ast.BitXor: Operator("xor", "^", operator.xor),
}
UNARY: dict[type, Operator] = {
    ast.USub: Operator("neg", "-", operator.neg),
    ast.UAdd: Operator("pos", "+", operator.pos),
    ast.Invert: Operator("invert", "~", operator.invert),
}


def is_not_implemented(result: Value | None) -> bool:
    return result is None or (type(result) is Const and result.value is NotImplemented)


def dispatch_operator(
    state: InterpreterState, left: Value, right: Value, name: str, reflected: str
) -> Value | None:
    """Call the methods `name` and `reflected`; return None if neither operand implements them."""
    attempts = [(left, name, right), (right, reflected, left)]
    if isinstance(left, (Unknown, Native)) and type_relations.get_class(left) is None:
        # The method of `left` has priority, and may accept what that of `right` would reject.
        return state.create_unknown(left, right)
    if isinstance(left, Instance) and isinstance(right, Instance) and left.cls is not right.cls:
        overrides = classes.find_member(state, right.cls, reflected) is not classes.find_member(
            state, left.cls, reflected
        )
        if left.cls in right.cls.mro and (overrides or not reflected.startswith("__r")):
            attempts.reverse()
    for receiver, method, other in attempts:
        result = calls.call_special_method(state, receiver, method, other)
        if not is_not_implemented(result):
            return result
    return None


def evaluate_binary(state: InterpreterState, kind: type, left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const and (kind is ast.Add or kind is ast.Sub):
        first, second = left.value, right.value
        if type(first) is int is type(second):
            total = first + second if kind is ast.Add else first - second
            return from_host(total, merge_origins(left.origins, right.origins))
    if type(left) is Instance or type(right) is Instance:
        name = BINARY[kind].name
        is_formatting = kind is ast.Mod and type_relations.get_class(left) is STR
        result = (
            None
            if is_formatting
            else dispatch_operator(state, left, right, f"__{name}__", f"__r{name}__")
        )
        if result is not None:
            return result
    return evaluate_builtin_binary(
        state, kind, unwrap_payload(left), right if kind is ast.Mod else unwrap_payload(right)
    )


def evaluate_builtin_binary(
    state: InterpreterState, kind: type, left: Value, right: Value
) -> Value:
    if kind is ast.Mod and type_relations.get_class(left) is STR:
        return formatting.format_percent(state, left, right)
    right = unwrap_payload(right)
    if type(left) is Const and type(right) is Const:
        if folding.is_too_large(kind, left.value, right.value):
            return state.create_unknown(left, right)
        return folding.fold_constant(
            state, partial(BINARY[kind].compute, left.value, right.value), left, right
        )
    if (result := _evaluate_container_binary(state, kind, left, right)) is not None:
        return result
    first, second = type_relations.get_class(left), type_relations.get_class(right)
    if kind is ast.BitOr and all(
        isinstance(x, (Class, Tuple)) or is_none(x) for x in (left, right)
    ):
        # Sufficient for `isinstance`, the only use for which a union of classes is evaluated.
        return Tuple([type_relations.get_class(x) if is_none(x) else x for x in (left, right)])  # type: ignore[misc]
    if first is STR and second is STR and kind is ast.Add:
        return formatting.concatenate_strings([left, right])
    if first is None or second is None or isinstance(left, Unknown) or isinstance(right, Unknown):
        invalidation.invalidate_reachable(
            state, [*invalidation.list_contents(left), *invalidation.list_contents(right)]
        )
        return state.create_unknown(left, right, cls=_infer_result_class(kind, first, second))
    symbol = BINARY[kind].symbol
    state.raise_error(
        TypeError, f"unsupported operand type(s) for {symbol}: {first.name!r} and {second.name!r}"
    )


def _infer_result_class(kind: type, first: Class | None, second: Class | None) -> Class | None:
    if first is TUPLE and second is TUPLE:
        return TUPLE
    if first not in (INT, BOOL, FLOAT) or second not in (INT, BOOL, FLOAT) or kind is ast.Pow:
        return None
    if kind is ast.Div or FLOAT in (first, second):
        return FLOAT
    return None if first is BOOL and second is BOOL else INT


def _evaluate_container_binary(
    state: InterpreterState, kind: type, left: Value, right: Value
) -> Value | None:
    origins = collect_origins((left, right))
    if kind is ast.Mult and isinstance(right, (Tuple, List)):
        left, right = right, left
    if isinstance(left, (Tuple, List)):
        items: tuple[Value, ...] | None = None
        if kind is ast.Add and isinstance(right, type(left)):
            if left.items is not None and right.items is not None:
                items = left.items + right.items
        elif kind is ast.Mult and type_relations.get_class(right) in (INT, BOOL):
            repeat_count = right.value if isinstance(right, Const) else containers.MAX_ITEMS
            if (
                left.items is not None
                and max(len(left.items), 1) * repeat_count < containers.MAX_ITEMS
            ):
                items = left.items * max(repeat_count, 0)
        else:
            return None
        if items is not None and len(items) < containers.MAX_ITEMS:
            return type(left)(items, origins)
        invalidation.invalidate_reachable(
            state, [*invalidation.list_contents(left), *invalidation.list_contents(right)]
        )
        return List(None, origins) if isinstance(left, List) else Unknown(origins, TUPLE)
    if isinstance(left, Dict) and isinstance(right, Dict) and kind is ast.BitOr:
        merged = Dict(left.entries, origins)
        containers.update_entries(state, merged, right.entries)
        return merged
    is_view = isinstance(left, View) or isinstance(right, View)
    if kind in set_operations.OPERATIONS and (
        is_view or (isinstance(left, Set) and isinstance(right, Set))
    ):
        entries = set_operations.combine_sets(
            state,
            kind,
            set_operations.to_set_entries(state, left),
            set_operations.to_set_entries(state, right),
        )
        return (FrozenSet if isinstance(left, FrozenSet) else Set)(entries, origins)
    return None


def evaluate_in_place(state: InterpreterState, kind: type, left: Value, right: Value) -> Value:
    result = calls.call_special_method(state, left, f"__i{BINARY[kind].name}__", right)
    if result is not None and not is_not_implemented(result):
        return result
    target = unwrap_payload(left)
    if not isinstance(target, (List, Dict, Set)) or isinstance(target, FrozenSet):
        if isinstance(left, Unknown) and left.cls is None:
            invalidation.invalidate_reachable(state, invalidation.list_contents(right))
        return evaluate_binary(state, kind, left, right)
    if isinstance(target, List) and kind is ast.Add:
        added = iteration.exhaust_iterable(state, right)
        containers.extend_list(state, target, added.items, complete=added.complete)
        return left
    combined = evaluate_binary(state, kind, target, right)
    if isinstance(combined, type(target)):
        state.undo_log.write_slot(target.slots, ITEMS, combined.slots[ITEMS])
    else:
        invalidation.invalidate_reachable(state, [target])
    return left


def evaluate_unary(state: InterpreterState, kind: type, operand: Value) -> Value:
    if (result := calls.call_special_method(state, operand, f"__{UNARY[kind].name}__")) is not None:
        return result
    value = unwrap_payload(operand)
    if isinstance(value, Const):
        host = value.value
        number = int(host) if isinstance(host, bool) else host
        return folding.fold_constant(state, lambda: UNARY[kind].compute(number), value)
    cls = type_relations.get_class(value)
    return state.create_unknown(value, cls=cls if cls in (INT, FLOAT) else None)
