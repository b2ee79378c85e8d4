"""Equality and ordering: structural if derived, and through the impl otherwise."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from forewarn.absint.truth import MAYBE, NO, YES, Truth, to_truth
from forewarn.absint.values import merge_origins
from forewarn.languages.rust.domain.arithmetic import create_number, round_float
from forewarn.languages.rust.domain.memory import enumerate_options
from forewarn.languages.rust.domain.values import (
    Bool,
    Number,
    Seq,
    SharedReference,
    StringValue,
    Struct,
    Unknown,
    Value,
)
from forewarn.languages.rust.interpreter import calls, patterns
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics.items import EnumItem
from forewarn.languages.rust.semantics.trait_resolution import is_structural
from forewarn.languages.rust.semantics.types import Type, is_integer, merge_types

ORDERING_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ORDERING_METHODS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _depends_on_precision(state: InterpreterState, left: Number, right: Number) -> bool:
    """Return whether the order may change if later code makes a float literal an `f32`."""
    is_widened = not state.widened_literals.isdisjoint((left.value, right.value))
    are_literals = left.type.head == right.type.head == "{float}" and left.value != right.value
    return (is_widened or are_literals) and math.isclose(left.value, right.value, rel_tol=2**-22)


def _unify_precision(left: Number, right: Number) -> tuple[float, float]:
    """Return the numbers in `left` and `right`, rounded to `f32` if either has that type."""
    type = merge_types(left.type, right.type)
    if type.head == "f32":
        return round_float(left.value, type), round_float(right.value, type)
    return left.value, right.value


def _zip_fields(
    state: InterpreterState, left: Struct, right: Struct
) -> Iterable[tuple[Value, Value]]:
    names = left.record.fields if left.record else map(str, range(len(left.type.args)))
    return (
        (state.memory.get_part(left, name), state.memory.get_part(right, name)) for name in names
    )


def _compare_pairs(state: InterpreterState, pairs: Iterable[tuple[Value, Value]]) -> Truth:
    result: Truth = YES
    for left, right in pairs:
        truth = evaluate_equality(state, left, right).truth
        if truth is NO:
            return NO
        result = MAYBE if truth is MAYBE else result
    return result


def evaluate_equality(state: InterpreterState, left: Value, right: Value) -> Bool:
    state.budget.consume_step()
    left, right = state.memory.strip_references(left), state.memory.strip_references(right)
    origins = merge_origins(left.origins, right.origins)
    if isinstance(left, Number) and isinstance(right, Number):
        if _depends_on_precision(state, left, right):
            return Bool(MAYBE, origins)
        pair = _unify_precision(left, right)
        return Bool(to_truth(pair[0] == pair[1]), origins)
    if not is_structural(left.type, "PartialEq") and left.type.item:
        arguments = [SharedReference(left), SharedReference(right)]
        result = calls.call_trait(state, "cmp", "PartialEq", "eq", left.type, arguments)
        return state.to_bool(result).attach_origins(origins)
    if right.type.item and not is_structural(right.type, "PartialEq"):
        return Bool(MAYBE, origins)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _compare_with_unknown(state, left, right).attach_origins(origins)
    return Bool(_compare_contents(state, left, right), origins)


def _compare_contents(state: InterpreterState, left: Value, right: Value) -> Truth:
    if (
        isinstance(left, Bool)
        and isinstance(right, Bool)
        and MAYBE not in (left.truth, right.truth)
    ):
        return to_truth(left.truth is right.truth)
    if (
        isinstance(left, StringValue)
        and isinstance(right, StringValue)
        and None not in (left.text, right.text)
    ):
        state.monitor.record_comparison(state, left, right)
        return to_truth(left.text == right.text)
    if isinstance(left, Seq) and isinstance(right, Seq):
        if left.length != right.length:
            return NO
        if left.items is not None and right.items is not None:
            return _compare_pairs(state, zip(left.items, right.items, strict=True))
    if isinstance(left, Struct) and isinstance(right, Struct) and left.type.item is right.type.item:
        return (
            _compare_pairs(state, _zip_fields(state, left, right))
            if left.record is right.record
            else NO
        )
    return MAYBE


def _compare_with_unknown(state: InterpreterState, left: Value, right: Value) -> Bool:
    unknown, other = (left, right) if isinstance(left, Unknown) else (right, left)
    assert isinstance(unknown, Unknown)
    if isinstance(other, Unknown):
        is_reflexive = is_integer(unknown.type) or _has_no_fields(unknown.type)
        return Bool(YES if other is unknown and is_reflexive else MAYBE)
    if isinstance(other, Bool) and other.truth is not MAYBE:
        return state.to_bool(unknown) if other.truth is YES else state.to_bool(unknown).negate()
    if unknown.type.item is other.type.item and (options := enumerate_options(unknown)):
        return patterns.combine_option_truths(
            unknown, [evaluate_equality(state, option, other).truth for option in options]
        )
    if isinstance(other, Number) and is_integer(other.type) and is_integer(unknown.type):
        return Bool(
            MAYBE, (), [(unknown, (create_number(other.value, unknown.type, unknown.origins),))]
        )
    return Bool(MAYBE)


def _has_no_fields(type: Type) -> bool:
    enum = type.item
    return isinstance(enum, EnumItem) and not any(
        variant.fields for variant in enum.variants.values()
    )


def evaluate_ordering(state: InterpreterState, symbol: str, left: Value, right: Value) -> Bool:
    left, right = state.memory.strip_references(left), state.memory.strip_references(right)
    origins = merge_origins(left.origins, right.origins)
    if isinstance(left, Number) and isinstance(right, Number):
        if _depends_on_precision(state, left, right):
            return Bool(MAYBE, origins)
        pair = _unify_precision(left, right)
        return Bool(to_truth(ORDERING_OPERATORS[symbol](*pair)), origins)
    if isinstance(left, Unknown) and left.options and isinstance(right, Number):
        return patterns.combine_option_truths(
            left, [evaluate_ordering(state, symbol, o, right).truth for o in left.options]
        )
    if left.type.item and not is_structural(left.type, "PartialOrd"):
        arguments = [SharedReference(left), SharedReference(right)]
        result = calls.call_trait(
            state, "cmp", "PartialOrd", ORDERING_METHODS[symbol], left.type, arguments
        )
        return state.to_bool(result).attach_origins(origins)
    sign = compare_values(state, left, right)
    return Bool(MAYBE if sign is None else to_truth(ORDERING_OPERATORS[symbol](sign, 0)), origins)


def compare_values(state: InterpreterState, left: Value, right: Value) -> float | None:
    """Return -1, 0 or 1; NaN if `left` and `right` are unordered; None if that is unknown."""
    state.budget.consume_step()
    left, right = state.memory.strip_references(left), state.memory.strip_references(right)
    if isinstance(left, Number) and isinstance(right, Number):
        if _depends_on_precision(state, left, right):
            return None
        pair = _unify_precision(left, right)
        return (
            math.nan if any(operand != operand for operand in pair) else _get_comparison_sign(*pair)
        )
    if (
        isinstance(left, StringValue)
        and isinstance(right, StringValue)
        and None not in (left.text, right.text)
    ):
        return _get_comparison_sign(left.text, right.text)
    if not (isinstance(left, Struct) and isinstance(right, Struct)):
        return None
    enum = left.type.item
    if enum is not right.type.item:
        return None
    if not is_structural(left.type, "PartialOrd"):
        arguments = [SharedReference(left), SharedReference(right)]
        result = calls.call_trait(state, "cmp", "PartialOrd", "partial_cmp", left.type, arguments)
        ordering = state.memory.get_part(result, "0") if isinstance(result, Struct) else None
        name = ordering.record.name if isinstance(ordering, Struct) and ordering.record else ""
        return {"Less": -1, "Equal": 0, "Greater": 1}.get(name)
    if isinstance(enum, EnumItem) and left.record is not right.record:
        records = list(enum.variants.values())
        has_discriminants = any(record.node.child_by_field_name("value") for record in records)
        if has_discriminants or left.record is None or right.record is None:
            return None
        return _get_comparison_sign(records.index(left.record), records.index(right.record))
    signs = (compare_values(state, *pair) for pair in _zip_fields(state, left, right))
    return next((sign for sign in signs if sign != 0), 0)


def _get_comparison_sign(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)
