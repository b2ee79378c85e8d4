"""The methods of `dict`."""

from __future__ import annotations

from forewarn.absint.truth import MAYBE, NO
from forewarn.absint.values import Value
from forewarn.languages.python.builtins import sets
from forewarn.languages.python.domain.containers import ANY_ENTRIES, Dict, Entries
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE, Const
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import containers, invalidation, iteration
from forewarn.languages.python.interpreter.builtin_calls import evaluate_unmodelled_call
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.state import InterpreterState

Mapping = Dict | InstanceDict


def _convert_to_entries(state: InterpreterState, source: Value) -> Entries:
    """Return the entries of `dict(source)`."""
    is_mapping = containers.is_mapping(state, source)
    if is_mapping is MAYBE:
        invalidation.invalidate_reachable(state, [source])
        state.evidence.opaque_operation_count += 1
        return ANY_ENTRIES
    if is_mapping is not NO:
        return containers.unpack_mapping(state, source)
    stream = iteration.exhaust_iterable(state, source)
    pairs = []
    for item in stream.items:
        pair = iteration.list_items(state, item)
        pairs.append(
            (pair[0], pair[1]) if pair and len(pair) == 2 else (state.create_unknown(), Unknown())
        )
    if not stream.complete:
        pairs.append((Unknown(), Unknown()))
    return containers.build_entries(state, pairs)


def update_dict(
    state: InterpreterState, self: Mapping, source: Value | None = None, /, **keywords: Value
) -> Value:
    if source is not None:
        containers.update_entries(state, self, _convert_to_entries(state, source))
    containers.update_entries(
        state, self, containers.build_entries(state, [(Const(k), v) for k, v in keywords.items()])
    )
    return NONE


def _get_value(state: InterpreterState, self: Mapping, key: Value, default: Value = NONE) -> Value:
    entries = containers.get_entries(self)
    present, value = containers.find_entry(state, entries, key)
    if present is MAYBE:
        invalidation.invalidate_reachable(state, [default])
        return containers.get_unknown_entry(state, entries, key)
    return default if value is None else value


def _pop_value(
    state: InterpreterState, self: Mapping, key: Value, default: Value | None = None
) -> Value:
    if default is None and containers.find_entry(state, containers.get_entries(self), key)[0] is NO:
        state.raise_error(KeyError, key, key)
    value = _get_value(state, self, key, NONE if default is None else default)
    containers.remove_entry(state, self, key)
    return value


def _set_default(
    state: InterpreterState, self: Mapping, key: Value, default: Value = NONE
) -> Value:
    value = _get_value(state, self, key, default)
    containers.set_entry(state, self, key, value)
    return value


def _clear_dict(state: InterpreterState, self: Mapping) -> Value:
    return (
        sets.clear_entries(state, self)
        if isinstance(self, Dict)
        else evaluate_unmodelled_call(state, self)
    )


def from_keys(state: InterpreterState, keys: Value, value: Value = NONE) -> Value:
    stream = iteration.exhaust_iterable(state, keys)
    return Dict(
        containers.build_entries(
            state, [(k, value) for k in stream.items], complete=stream.complete
        )
    )


METHODS: FunctionTable = {
    "__init__": update_dict,
    "update": update_dict,
    "get": _get_value,
    "pop": _pop_value,
    "setdefault": _set_default,
    "clear": _clear_dict,
    "copy": lambda state, self: Dict(containers.get_entries(self), self.origins),
    "keys": lambda state, self: View(self, "keys"),
    "values": lambda state, self: View(self, "values"),
    "items": lambda state, self: View(self, "items"),
}
