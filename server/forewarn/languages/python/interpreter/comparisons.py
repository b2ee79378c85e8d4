"""Identity, equality, order and membership."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, to_truth
from forewarn.absint.values import Value, merge_origins
from forewarn.languages.python.domain.callables import BoundMethod, Builtin, Function
from forewarn.languages.python.domain.classes import BOOL, FLOAT, INT, STR, Class
from forewarn.languages.python.domain.containers import Dict, HashContainer, List, Set, Slice, Tuple
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.domain.unknowns import UNKNOWN_TYPES, Native, Unknown
from forewarn.languages.python.domain.values import (
    FALSE,
    TRUE,
    Const,
    Instance,
    from_truth,
    is_none,
    unwrap_payload,
)
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import (
    attributes,
    calls,
    classes,
    conditions,
    containers,
    folding,
    iteration,
    operators,
    set_operations,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState

# Each comparison's method, its reflected method, and its host implementation.
RICH_COMPARISONS: dict[type, tuple[str, str, Callable[[Any, Any], Any]]] = {
    ast.Eq: ("__eq__", "__eq__", operator.eq),
    ast.NotEq: ("__ne__", "__ne__", operator.ne),
    ast.Lt: ("__lt__", "__gt__", operator.lt),
    ast.LtE: ("__le__", "__ge__", operator.le),
    ast.Gt: ("__gt__", "__lt__", operator.gt),
    ast.GtE: ("__ge__", "__le__", operator.ge),
}
_NEGATIVE = frozenset({ast.NotIn, ast.IsNot, ast.NotEq})
_SINGLETONS = (type(None), bool, type(...), type(NotImplemented))
_NUMBERS = (BOOL, INT, FLOAT)


def decide_comparison(state: InterpreterState, kind: type, left: Value, right: Value) -> Truth:
    """Return the truth of the comparison `kind` of `left` and `right`."""
    if kind is ast.In or kind is ast.NotIn:
        outcome = has_item(state, right, left)
    elif kind is ast.Is or kind is ast.IsNot:
        outcome = is_identical(left, right)
    elif (
        type(left) is Const
        and type(right) is Const
        and type(left.value) is int is type(right.value)
    ):
        return YES if RICH_COMPARISONS[kind][2](left.value, right.value) else NO
    elif (kind is ast.Eq or kind is ast.NotEq) and type(left) is Const is type(right):
        outcome = _is_builtin_equal(state, left, right)
    else:
        return conditions.get_truth(state, evaluate_comparison(state, kind, left, right))
    if outcome is MAYBE:
        state.evidence.opaque_operation_count += 1
    elif kind in _NEGATIVE:
        return NO if outcome is YES else YES
    return outcome


def evaluate_comparison(state: InterpreterState, kind: type, left: Value, right: Value) -> Value:
    if kind is ast.Is or kind is ast.IsNot:
        same = is_identical(left, right)
        if same is MAYBE:
            # A test for None does not count as a check of any other property of the value.
            return from_truth(same) if is_none(right) else from_truth(same, left, right)
        is_true = (same is YES) is (kind is ast.Is)
        if left.origins or right.origins:
            return Const(is_true, merge_origins(left.origins, right.origins))
        return TRUE if is_true else FALSE
    if kind is ast.In or kind is ast.NotIn:
        found = has_item(state, right, left)
        return from_truth(found if kind is ast.In else ~found, left, right)
    if type(left) is Const is type(right) and (
        kind is ast.Eq or type(left.value) is int is type(right.value)
    ):
        return from_truth(decide_comparison(state, kind, left, right), left, right)
    if type(left) is Instance or type(right) is Instance:
        if (result := _dispatch_comparison(state, kind, left, right)) is not None:
            return result
        if (
            unwrap_payload(left) is left
            and unwrap_payload(right) is right
            and kind in (ast.Eq, ast.NotEq)
        ):
            same = (
                is_identical(left, right)
                if _has_known_equality(left) and _has_known_equality(right)
                else MAYBE
            )
            return _create_equality_result(state, kind, same, left, right)
    return compare_builtins(state, kind, unwrap_payload(left), unwrap_payload(right))


def _dispatch_comparison(
    state: InterpreterState, kind: type, left: Value, right: Value
) -> Value | None:
    name, reflected, _ = RICH_COMPARISONS[kind]
    result = operators.dispatch_operator(state, left, right, name, reflected)
    if result is None and kind is ast.NotEq:
        result = operators.dispatch_operator(state, left, right, "__eq__", "__eq__")
        return (
            None
            if result is None
            else from_truth(~conditions.get_truth(state, result), left, right)
        )
    return result


def _has_known_equality(value: Value) -> bool:
    """Return whether `value` cannot have an opaque `__eq__`."""
    return not isinstance(value, (Unknown, Native)) or type_relations.get_class(value) is not None


def _create_equality_result(
    state: InterpreterState, kind: type, same: Truth, left: Value, right: Value
) -> Value:
    if same is MAYBE and not (_has_known_equality(left) and _has_known_equality(right)):
        # An array's `==` returns an array.
        return state.create_unknown(left, right)
    return from_truth(same if kind is ast.Eq else ~same, left, right)


def compare_builtins(state: InterpreterState, kind: type, left: Value, right: Value) -> Value:
    if kind is ast.Eq or kind is ast.NotEq:
        return _create_equality_result(
            state, kind, _is_builtin_equal(state, left, right), left, right
        )
    compute = RICH_COMPARISONS[kind][2]
    if isinstance(left, Const) and isinstance(right, Const):
        return folding.fold_constant(state, partial(compute, left.value, right.value), left, right)
    if isinstance(left, (Tuple, List)) and isinstance(right, type(left)):
        if left.items is not None and right.items is not None:
            return _compare_sequences(state, kind, left.items, right.items)
    elif isinstance(left, (Set, View)) and isinstance(right, (Set, View)):
        ordered = set_operations.compare_sets(
            kind,
            set_operations.to_set_entries(state, left),
            set_operations.to_set_entries(state, right),
        )
        return from_truth(ordered, left, right)
    elif type(left) not in UNKNOWN_TYPES and type(right) not in UNKNOWN_TYPES:
        names = (
            f"{type_relations.get_class_name(left)!r} and {type_relations.get_class_name(right)!r}"
        )
        state.raise_error(TypeError, f"comparison is not supported between instances of {names}")
    is_boolean = _has_known_equality(left) and _has_known_equality(right)
    return state.create_unknown(left, right, cls=BOOL if is_boolean else None)


def _compare_sequences(
    state: InterpreterState, kind: type, left: Sequence[Value], right: Sequence[Value]
) -> Value:
    for first, second in zip(left, right, strict=False):
        same = is_equal(state, first, second)
        if same is MAYBE:
            return state.create_unknown(first, second, cls=BOOL)
        if same is NO:
            return evaluate_comparison(state, kind, first, second)
    return Const(RICH_COMPARISONS[kind][2](len(left), len(right)))


def is_identical(left: Value, right: Value) -> Truth:
    if type(left) not in UNKNOWN_TYPES and type(right) not in UNKNOWN_TYPES:
        if left is right:
            return YES
        if type(left) is Class or (type(left) is not type(right) and type(right) is Const):
            return NO
        if type(right) is Const and right.value is None:
            return YES if is_none(left) else NO
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        if not isinstance(left, Unknown):
            left, right = right, left
        assert isinstance(left, Unknown)
        if left.not_none and is_none(right):
            return NO
        other = type_relations.get_class(right)
        is_sentinel = isinstance(right, Native) and left.cls is not None and left.cls is not BOOL
        differs = left.cls is not None and other is not None and other is not left.cls
        return NO if differs or is_sentinel else MAYBE
    if left is right:
        return YES
    if isinstance(left, Const) and isinstance(right, Const):
        if type(left.value) is not type(right.value):
            return NO
        if isinstance(left.value, _SINGLETONS):
            return to_truth(left.value is right.value)
        return NO if repr(left.value) != repr(right.value) else MAYBE
    if isinstance(right, Native):
        left, right = right, left
    if isinstance(left, Native):
        return _is_identical_to_native(left, right)
    if type(left) is not type(right):
        return (
            MAYBE
            if _may_be_same_function(left, right) or _may_be_same_function(right, left)
            else NO
        )
    if isinstance(left, Instance) and isinstance(right, Instance):
        return MAYBE if (left.may_alias or right.may_alias) and left.cls is right.cls else NO
    if isinstance(left, (List, HashContainer)) and isinstance(right, Mutable):
        # An invalidated container may alias the other.
        return MAYBE if MAYBE in map(containers.is_empty, (left, right)) else NO
    return NO if isinstance(left, Mutable) else MAYBE


def _may_be_same_function(builtin: Value, other: Value) -> bool:
    """Return whether `other`, which was read as Python source, may be `builtin` at run time."""
    if type(builtin) is not Builtin:
        return False
    return type(other) is BoundMethod or (
        type(other) is Function and builtin.name.endswith(other.name)
    )


def _is_identical_to_native(native: Native, other: Value) -> Truth:
    """Return the truth of `native is other`, taking `native` for a sentinel, callable or flag."""
    if isinstance(other, Const):
        return MAYBE if isinstance(other.value, bool) else NO
    if isinstance(other, Instance):
        is_opaque = other.cls.has_opaque_base
        return MAYBE if is_opaque or (classes.is_compiled(other.cls) and other.is_frozen) else NO
    if isinstance(other, (Function, Class)):
        return MAYBE if other.source is not None and other.source.is_model else NO
    return MAYBE if isinstance(other, (Native, Builtin)) else NO


def is_equal(state: InterpreterState, left: Value, right: Value) -> Truth:
    """Return the truth of `left == right` as containers test it: identity implies equality."""
    if left is right and not isinstance(left, Unknown):
        return YES
    if type(left) is Class is type(right):
        return NO
    return decide_comparison(state, ast.Eq, left, right)


def _is_builtin_equal(state: InterpreterState, left: Value, right: Value) -> Truth:
    if type(left) is Const and type(right) is Const:
        if type(left.value) is str and (left.origins or right.origins):
            state.evidence.record_comparison(left, (right,))
            state.evidence.record_comparison(right, (left,))
        return YES if left.value == right.value else NO
    if isinstance(left, Native) or isinstance(right, Native):
        return YES if left is right else NO if is_none(left) or is_none(right) else MAYBE
    first, second = type_relations.get_class(left), type_relations.get_class(right)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        if first is None or second is None or first is second:
            return MAYBE
        is_text_or_none = STR in (first, second) or is_none(left) or is_none(right)
        return NO if is_text_or_none or (first in _NUMBERS) != (second in _NUMBERS) else MAYBE
    if isinstance(left, (Tuple, List)) and isinstance(right, type(left)):
        if left.items is None or right.items is None:
            return MAYBE
        return _are_sequences_equal(state, left.items, right.items)
    if isinstance(left, Slice) and isinstance(right, Slice):
        return _are_sequences_equal(state, left.parts, right.parts)
    if isinstance(left, (Set, View)) and isinstance(right, (Set, View)):
        members = (
            set_operations.to_set_entries(state, left),
            set_operations.to_set_entries(state, right),
        )
        is_subset = set_operations.compare_sets(ast.LtE, *members)
        return reduce_and((is_subset, set_operations.compare_sets(ast.GtE, *members)))
    if isinstance(left, (Dict, InstanceDict)) and isinstance(right, (Dict, InstanceDict)):
        return _are_mappings_equal(state, left, right)
    if isinstance(left, BoundMethod) or isinstance(right, BoundMethod):
        return MAYBE if type(left) is type(right) else NO
    return is_identical(left, right)


def _are_sequences_equal(
    state: InterpreterState, left: Sequence[Value], right: Sequence[Value]
) -> Truth:
    state.budget.consume_step()
    if len(left) != len(right):
        return NO
    return reduce_and(map(partial(is_equal, state), left, right))


def _are_mappings_equal(state: InterpreterState, left: Value, right: Value) -> Truth:
    first, second = containers.get_entries(left), containers.get_entries(right)
    if not (first.complete and second.complete):
        return MAYBE
    if first.known.keys() != second.known.keys():
        return NO
    return _are_sequences_equal(
        state, *([entries.known[key][1] for key in first.known] for entries in (first, second))
    )


def has_item(state: InterpreterState, container: Value, item: Value) -> Truth:
    if type(container) is Tuple:
        return _is_among(state, container.items, item)
    if (
        type(container) is Const
        and type(item) is Const
        and type(item.value) is str is type(container.value)
    ):
        return YES if item.value in container.value else NO
    if type(container) in (Dict, Set):
        return _has_key(state, container, item)
    if (result := calls.call_special_method(state, container, "__contains__", item)) is not None:
        return conditions.get_truth(state, result)
    return has_builtin_item(state, container, item)


def has_builtin_item(state: InterpreterState, container: Value, item: Value) -> Truth:
    inner = (
        container
        if attributes.find_special_method(state, container, "__iter__") is not None
        else unwrap_payload(container)
    )
    if isinstance(inner, (HashContainer, InstanceDict)) or (
        isinstance(inner, View) and inner.kind == "keys"
    ):
        return _has_key(state, inner, item)
    if isinstance(inner, Const):
        needle = unwrap_payload(item)
        # Searching a range for a non-integer iterates over all of it.
        if not isinstance(needle, Const) or (
            type(inner.value) is range and type(needle.value) is not int
        ):
            state.evidence.opaque_operation_count += 1
            return MAYBE
        return conditions.get_truth(
            state, folding.fold_constant(state, lambda: needle.value in inner.value)
        )
    stream = iteration.open_stream(state, inner)
    found = _is_among(state, stream.items, item)
    return found if found is YES or (stream.complete and stream.error is None) else MAYBE


def _has_key(state: InterpreterState, container: Value, key: Value) -> Truth:
    present, _ = containers.find_entry(state, containers.get_entries(container), key)
    state.evidence.opaque_operation_count += present is MAYBE
    return present


def _is_among(state: InterpreterState, items: Sequence[Value], item: Value) -> Truth:
    found: Truth = NO
    for element in items:
        if type(element) is Const and type(item) is Const and element is not item:
            same = _is_builtin_equal(state, element, item)
        else:
            same = is_equal(state, element, item)
        if same is YES:
            return YES
        if same is MAYBE:
            found = MAYBE
    return found
