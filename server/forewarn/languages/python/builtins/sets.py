"""The methods of `set` and `frozenset`."""

from __future__ import annotations

import ast
from collections.abc import Callable

from forewarn.absint.truth import MAYBE, NO
from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.domain.containers import ANY_ENTRIES, EMPTY, HashContainer, Set
from forewarn.languages.python.domain.mutable import ITEMS
from forewarn.languages.python.domain.values import NONE, from_truth
from forewarn.languages.python.interpreter import containers, invalidation
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.set_operations import (
    combine_sets,
    compare_sets,
    to_set_entries,
)
from forewarn.languages.python.interpreter.state import InterpreterState


def _create_combining_method(operator: type) -> Callable[..., Value]:
    def call_combining_method(state: InterpreterState, self: Set, *others: Value) -> Value:
        entries = self.entries
        for other in others:
            entries = combine_sets(state, operator, entries, to_set_entries(state, other))
        return type(self)(entries, collect_origins((self, *others)))

    return call_combining_method


def _create_updating_method(operator: type) -> Callable[..., Value]:
    def update_set(state: InterpreterState, self: Set, *others: Value) -> Value:
        state.undo_log.write_slot(
            self.slots,
            ITEMS,
            containers.get_entries(_create_combining_method(operator)(state, self, *others)),
        )
        return NONE

    return update_set


def _create_comparison_method(operator: type) -> Callable[..., Value]:
    def call_comparison_method(state: InterpreterState, self: Set, other: Value) -> Value:
        other_entries = to_set_entries(state, other)
        # The lookups record the compared strings, from which spelling fixes are proposed.
        combine_sets(
            state,
            ast.Sub,
            *(
                (self.entries, other_entries)
                if operator is ast.LtE
                else (other_entries, self.entries)
            ),
        )
        return from_truth(compare_sets(operator, self.entries, other_entries), self, other)

    return call_comparison_method


def _is_disjoint(state: InterpreterState, self: Set, other: Value) -> Value:
    common = Set(combine_sets(state, ast.BitAnd, self.entries, to_set_entries(state, other)))
    return from_truth(containers.is_empty(common), self, other)


def _add_item(state: InterpreterState, self: Set, item: Value) -> Value:
    containers.set_entry(state, self, item, item)
    return NONE


def _discard_item(state: InterpreterState, self: Set, item: Value) -> Value:
    containers.remove_entry(state, self, item)
    return NONE


def _remove_item(state: InterpreterState, self: Set, item: Value) -> Value:
    present, _ = containers.find_entry(state, self.entries, item)
    if present is NO:
        state.raise_error(KeyError, item)
    state.evidence.opaque_operation_count += present is MAYBE
    return _discard_item(state, self, item)


def _pop_item(state: InterpreterState, self: Set) -> Value:
    known, complete = self.entries
    if complete and len(known) == 1:
        state.undo_log.write_slot(self.slots, ITEMS, EMPTY)
        return next(iter(known.values()))[0]
    invalidation.invalidate_reachable(state, [self])
    state.undo_log.write_slot(self.slots, ITEMS, ANY_ENTRIES)
    return state.create_unknown(self)


def clear_entries(state: InterpreterState, self: HashContainer) -> Value:
    # An invalidated container may be refilled through an alias.
    state.undo_log.write_slot(self.slots, ITEMS, EMPTY if self.entries.complete else ANY_ENTRIES)
    return NONE


METHODS: FunctionTable = {
    "union": _create_combining_method(ast.BitOr),
    "intersection": _create_combining_method(ast.BitAnd),
    "difference": _create_combining_method(ast.Sub),
    "symmetric_difference": _create_combining_method(ast.BitXor),
    "copy": _create_combining_method(ast.BitOr),
    "update": _create_updating_method(ast.BitOr),
    "__init__": _create_updating_method(ast.BitOr),
    "intersection_update": _create_updating_method(ast.BitAnd),
    "difference_update": _create_updating_method(ast.Sub),
    "issubset": _create_comparison_method(ast.LtE),
    "issuperset": _create_comparison_method(ast.GtE),
    "isdisjoint": _is_disjoint,
    "add": _add_item,
    "discard": _discard_item,
    "remove": _remove_item,
    "pop": _pop_item,
    "clear": clear_entries,
}
