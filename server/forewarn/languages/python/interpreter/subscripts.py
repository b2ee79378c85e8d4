"""`x[key]`: reading, assigning and deleting."""

from __future__ import annotations

from typing import Any

from forewarn.absint.truth import MAYBE, YES
from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import STR, TUPLE, Class
from forewarn.languages.python.domain.containers import Dict, List, Slice, Tuple
from forewarn.languages.python.domain.unknowns import Native, ProbableValue, Unknown
from forewarn.languages.python.domain.values import Const, Instance, unwrap_payload
from forewarn.languages.python.domain.views import InstanceDict
from forewarn.languages.python.interpreter import (
    calls,
    containers,
    folding,
    invalidation,
    iteration,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState


def get_item(state: InterpreterState, owner: Value, key: Value) -> Value:
    if type(owner) is Tuple:
        return _get_sequence_item(state, owner, key)
    if type(owner) is Dict:
        return _get_mapping_item(state, owner, owner, key)
    if (result := calls.call_special_method(state, owner, "__getitem__", key)) is not None:
        return (
            ProbableValue(owner) if isinstance(owner, Class) and type(result) is Unknown else result
        )
    return get_builtin_item(state, owner, key)


def get_builtin_item(state: InterpreterState, owner: Value, key: Value) -> Value:
    inner = unwrap_payload(owner)
    if isinstance(inner, (Dict, InstanceDict)):
        return _get_mapping_item(state, owner, inner, key)
    if isinstance(inner, (Tuple, List)):
        return _get_sequence_item(state, inner, key)
    if isinstance(inner, Const):
        index = to_host_index(state, key)
        if index is None and isinstance(key, Const):
            index = key.value
        if index is not None:
            return folding.fold_constant(state, lambda: inner.value[index], inner, key)
    if isinstance(owner, Class):
        # A generic alias, such as `list[int]`.
        return ProbableValue(owner)
    if isinstance(inner, (Unknown, Native, Const)):
        return state.create_unknown(
            owner, key, cls=STR if type_relations.get_class(inner) is STR else None
        )
    state.raise_error(
        TypeError, f"{type_relations.get_class_name(owner)!r} object is not subscriptable"
    )


def _get_mapping_item(
    state: InterpreterState, owner: Value, mapping: Dict | InstanceDict, key: Value
) -> Value:
    entries = containers.get_entries(mapping)
    present, value = containers.find_entry(state, entries, key)
    if value is not None:
        return value
    if present is MAYBE:
        if isinstance(owner, Instance):
            # `__missing__` may add the key.
            invalidation.invalidate_reachable(state, [mapping])
        return containers.get_unknown_entry(state, entries, key)
    if (default := calls.call_special_method(state, owner, "__missing__", key)) is not None:
        return default
    state.raise_error(KeyError, key, key)


def _get_sequence_item(state: InterpreterState, sequence: Tuple | List, key: Value) -> Value:
    items, index = sequence.items, to_host_index(state, key)
    if items is None or index is None:
        if isinstance(key, Const) and index is None:
            state.raise_error(
                TypeError,
                f"indices must be integers or slices, not {type_relations.get_class_name(key)}",
            )
        invalidation.invalidate_reachable(state, items or ())
        if isinstance(key, Slice):
            return (
                List(None)
                if isinstance(sequence, List)
                else state.create_unknown(sequence, cls=TUPLE)
            )
        return state.create_unknown(sequence, key)
    if isinstance(index, slice):
        return type(sequence)(items[index], sequence.origins)
    if not -len(items) <= index < len(items):
        state.raise_error(
            IndexError, f"{type_relations.get_class_name(sequence)} index out of range"
        )
    return items[index]


def to_host_index(state: InterpreterState, key: Value) -> int | slice | None:
    """Return `key` as a host integer or slice, or None if it is not known to be one."""
    if type(key) is Const and type(key.value) is int:
        return key.value
    if isinstance(key, Slice):
        parts = [unwrap_payload(part) for part in key.parts]
        bounds = [
            part.value
            for part in parts
            if isinstance(part, Const) and isinstance(part.value, int | None)
        ]
        return slice(*bounds) if len(bounds) == 3 and bounds[2] != 0 else None
    if isinstance(key, Instance) and key.payload is None:
        key = _default_to_unknown(calls.call_special_method(state, key, "__index__"))
    key = unwrap_payload(key)
    return key.value if isinstance(key, Const) and isinstance(key.value, int) else None


def _default_to_unknown(value: Value | None) -> Value:
    return Unknown() if value is None else value


def set_item(state: InterpreterState, owner: Value, key: Value, value: Value) -> None:
    if calls.call_special_method(state, owner, "__setitem__", key, value) is None:
        set_builtin_item(state, owner, key, value)


def set_builtin_item(state: InterpreterState, owner: Value, key: Value, value: Value) -> None:
    inner = unwrap_payload(owner)
    if isinstance(inner, (Dict, InstanceDict)):
        containers.set_entry(state, inner, key, value)
    elif isinstance(inner, List):
        _edit_list(state, inner, key, value)
    elif isinstance(inner, (Unknown, Native)):
        state.evidence.opaque_operation_count += 1
        invalidation.invalidate_reachable(state, [value])
    else:
        state.raise_error(
            TypeError,
            f"{type_relations.get_class_name(owner)!r} object does not support item assignment",
        )


def delete_item(state: InterpreterState, owner: Value, key: Value) -> None:
    if calls.call_special_method(state, owner, "__delitem__", key) is None:
        delete_builtin_item(state, owner, key)


def delete_builtin_item(state: InterpreterState, owner: Value, key: Value) -> None:
    inner = unwrap_payload(owner)
    if isinstance(inner, (Dict, InstanceDict)):
        present, _ = containers.find_entry(state, containers.get_entries(inner), key)
        if present is not YES and present is not MAYBE:
            state.raise_error(KeyError, key)
        state.evidence.opaque_operation_count += present is MAYBE
        containers.remove_entry(state, inner, key)
    elif isinstance(inner, List):
        _edit_list(state, inner, key, None)
    else:
        state.evidence.opaque_operation_count += 1


def _edit_list(state: InterpreterState, target: List, key: Value, value: Value | None) -> None:
    index = to_host_index(state, key)
    new: Any = value
    if isinstance(index, slice) and value is not None:
        stream = iteration.exhaust_iterable(state, value)
        new, index = stream.items, index if stream.complete else None
    if target.items is None or index is None:
        state.evidence.opaque_operation_count += 1
        invalidation.invalidate_reachable(state, [] if value is None else [value])
        containers.set_items(state, target, None)
        return
    items = list(target.items)
    try:
        if value is None:
            del items[index]
        else:
            items[index] = new
    except (IndexError, ValueError) as error:
        state.raise_error(type(error), str(error))
    containers.set_items(state, target, items)
