"""Iterators whose items are known without calling `next`."""

from __future__ import annotations

from collections.abc import Sequence

from forewarn.absint.values import collect_origins
from forewarn.languages.rust.domain.values import Number, Seq, Struct, Value, to_int
from forewarn.languages.rust.interpreter.budget_policy import MAX_ITERATOR_ITEMS
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics.types import Type, is_integer, merge_types


def create_iterator(
    state: InterpreterState, items: Sequence[Value] | int, element: Type, source: Value
) -> Seq:
    for item in () if isinstance(items, int) else items[:1]:
        element = merge_types(item.type, element)
    return Seq(items, state.get_standard_type("iter", "SequenceIter", element), source.origins)


def get_remaining_items(state: InterpreterState, iterator: Value) -> Seq | None:
    """Return the remaining items of `iterator`, or None if that requires evaluating code."""
    if isinstance(iterator, Seq):
        return iterator
    if not (isinstance(iterator, Struct) and iterator.type.is_standard("Range", "RangeInclusive")):
        return None
    bounds = [state.memory.get_part(iterator, name) for name in ("start", "end")]
    start, end = map(to_int, bounds)
    if start is None or end is None or not is_integer(bounds[0].type):
        return None
    type, origins = merge_types(bounds[0].type, bounds[1].type), collect_origins(bounds)
    end += iterator.type.is_standard("RangeInclusive")
    values = [
        Number(number, type, origins)
        for number in range(start, min(end, start + MAX_ITERATOR_ITEMS))
    ]
    result = create_iterator(state, values, type, iterator)
    if end - start > MAX_ITERATOR_ITEMS:
        return create_iterator(state, end - start, type, iterator)
    return result
