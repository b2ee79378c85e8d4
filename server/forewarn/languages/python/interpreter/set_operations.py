"""Set algebra and subset tests on entries that may be incomplete."""

from __future__ import annotations

import ast

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and
from forewarn.absint.values import Value
from forewarn.languages.python.domain.containers import EMPTY, Entries, HashContainer
from forewarn.languages.python.domain.values import unwrap_payload
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import containers, iteration
from forewarn.languages.python.interpreter.state import InterpreterState

OPERATIONS = (ast.BitOr, ast.BitAnd, ast.Sub, ast.BitXor)


def to_set_entries(state: InterpreterState, value: Value) -> Entries:
    """Return the items of the iterable `value` as the entries of a set."""
    inner = unwrap_payload(value)
    if isinstance(inner, (HashContainer, InstanceDict)) or (
        isinstance(inner, View) and inner.kind == "keys"
    ):
        entries = containers.get_entries(inner)
        return Entries(
            {host: (key, key) for host, (key, _) in entries.known.items()}, entries.complete
        )
    stream = iteration.exhaust_iterable(state, value, in_any_order=True)
    return containers.build_entries(
        state, [(item, item) for item in stream.items], complete=stream.complete
    )


def combine_sets(state: InterpreterState, kind: type, left: Entries, right: Entries) -> Entries:
    complete = left.complete and right.complete
    if kind is ast.BitOr:
        return Entries({**left.known, **right.known}, complete)
    if kind is ast.BitXor:
        halves = (
            combine_sets(state, ast.Sub, left, right),
            combine_sets(state, ast.Sub, right, left),
        )
        return combine_sets(state, ast.BitOr, *halves)
    expected = YES if kind is ast.BitAnd else NO
    memberships = {
        host: containers.find_entry(state, right, key)[0] for host, (key, _) in left.known.items()
    }
    kept = {
        host: left.known[host] for host, membership in memberships.items() if membership is expected
    }
    is_empty = kind is ast.BitAnd and right == EMPTY
    return Entries(kept, is_empty or (left.complete and MAYBE not in memberships.values()))


def _is_subset(left: Entries, right: Entries) -> Truth:
    if any(host not in right.known for host in left.known):
        return NO if right.complete and left.complete else MAYBE
    return YES if left.complete else MAYBE


def compare_sets(kind: type, left: Entries, right: Entries) -> Truth:
    if kind in (ast.Gt, ast.GtE):
        left, right = right, left
    is_subset = _is_subset(left, right)
    return (
        is_subset
        if kind in (ast.LtE, ast.GtE)
        else reduce_and((is_subset, ~_is_subset(right, left)))
    )
