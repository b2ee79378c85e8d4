"""The items that iteration over a value produces."""

from __future__ import annotations

from collections.abc import Sequence

from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import HashContainer, List, Set, Tuple
from forewarn.languages.python.domain.iterators import ANY_STREAM, Generator, Iterator, Stream
from forewarn.languages.python.domain.mutable import ITEMS
from forewarn.languages.python.domain.unknowns import Native, Unknown
from forewarn.languages.python.domain.values import Const, Instance, unwrap_payload
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import (
    attributes,
    budget_policy,
    calls,
    containers,
    generators,
    invalidation,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState


def open_stream(
    state: InterpreterState,
    value: Value,
    *,
    is_exhaustive: bool = False,
    is_uninterrupted: bool = False,
) -> Stream:
    """Consume the iterable `value`. Unless `is_exhaustive`, an iterator's position becomes unknown.

    `is_uninterrupted` means that the consumer runs no code of its own between items.
    """
    if type(value) is Tuple or type(value) is List:
        return iterate_builtin(state, value)
    if isinstance(value, (Instance, Class)):
        iterator = calls.call_special_method(state, value, "__iter__")
        if isinstance(iterator, (Instance, Unknown)) or (
            iterator is None and _is_indexable(state, value)
        ):
            # Iteration through `__next__` or `__getitem__` is not evaluated.
            invalidation.invalidate_reachable(
                state, [value] if iterator is None else [value, iterator]
            )
            state.evidence.opaque_operation_count += 1
            return ANY_STREAM
        value = unwrap_payload(value) if iterator is None else iterator
    if isinstance(value, Generator):
        return generators.drain_generator(
            state, value, is_exhaustive=is_exhaustive, is_uninterrupted=is_uninterrupted
        )
    if isinstance(value, Iterator):
        return _consume_iterator(state, value, is_exhaustive=is_exhaustive)
    return iterate_builtin(state, value)


def _is_indexable(state: InterpreterState, value: Value) -> bool:
    return (
        unwrap_payload(value) is value
        and attributes.find_special_method(state, value, "__getitem__") is not None
    )


def _consume_iterator(
    state: InterpreterState, iterator: Iterator, *, is_exhaustive: bool
) -> Stream:
    remaining = iterator.slots[ITEMS]
    state.undo_log.write_slot(iterator.slots, ITEMS, ANY_STREAM)
    stream: Stream = (
        remaining
        if isinstance(remaining, Stream)
        else remaining(state, is_exhaustive=is_exhaustive)
    )
    if is_exhaustive and stream.complete:
        state.undo_log.write_slot(iterator.slots, ITEMS, Stream(()))
    state.evidence.opaque_operation_count += not stream.complete
    return stream._replace(read_from=stream.read_from | {id(iterator.slots)})


def iterate_builtin(state: InterpreterState, value: Value) -> Stream:
    if type(value) is Tuple:
        return Stream(value.items)
    if type(value) is List:
        items = value.items
        return (
            ANY_STREAM if items is None else Stream(items, True, None, frozenset({id(value.slots)}))
        )
    if isinstance(value, (HashContainer, View, InstanceDict)):
        return _iterate_entries(state, value)
    if isinstance(value, Const) and isinstance(value.value, (str, bytes, range)):
        head = value.value[: budget_policy.MAX_ITERATED_LENGTH + 1]
        if len(head) > budget_policy.MAX_ITERATED_LENGTH:
            return Stream([Const(item, value.origins) for item in head[:2]], complete=False)
        return Stream([Const(item, value.origins) for item in head])
    if isinstance(value, (Unknown, Native)):
        state.evidence.opaque_operation_count += 1
        return ANY_STREAM
    state.raise_error(
        TypeError, f"{type_relations.get_class_name(value)!r} object is not iterable", value
    )


def _iterate_entries(state: InterpreterState, value: HashContainer | View | InstanceDict) -> Stream:
    entries = containers.get_entries(value)
    if not entries.complete:
        invalidation.invalidate_reachable(
            state, [part for pair in entries.known.values() for part in pair]
        )
        return ANY_STREAM
    kind = value.kind if isinstance(value, View) else "keys"
    pairs = entries.known.values()
    items = [Tuple(pair) if kind == "items" else pair[kind == "values"] for pair in pairs]
    owner = value.owner if isinstance(value, View) else value
    slots = owner.owner.slots if isinstance(owner, InstanceDict) else owner.slots
    return Stream(items, read_from=frozenset({id(slots)}), ordered=not isinstance(value, Set))


def exhaust_iterable(
    state: InterpreterState, value: Value, *, in_any_order: bool = False
) -> Stream:
    """Read `value` to its end, and raise the error that its iteration raises, if any."""
    stream = open_stream(state, value, is_exhaustive=True)
    if stream.error is not None:
        raise stream.error
    if not stream.ordered and len(stream.items) > 1 and not in_any_order:
        # A set's order differs from run to run.
        invalidation.invalidate_reachable(state, stream.items)
        return stream._replace(items=[Unknown(item.origins) for item in stream.items])
    return stream


def list_items(
    state: InterpreterState, value: Value, *, in_any_order: bool = False
) -> Sequence[Value] | None:
    """Return all items of the iterable `value`, or None if they are not all known."""
    stream = exhaust_iterable(state, value, in_any_order=in_any_order)
    if stream.complete:
        return stream.items
    invalidation.invalidate_reachable(state, stream.items)
    return None
