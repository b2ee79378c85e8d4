"""The methods of `list` and `tuple`, and the built-in functions that consume an iterable."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.domain import host_values
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.classes import INT
from forewarn.languages.python.domain.containers import List, Tuple
from forewarn.languages.python.domain.iterators import ANY_STREAM, Generator, Iterator, Stream
from forewarn.languages.python.domain.mutable import ITEMS
from forewarn.languages.python.domain.unknowns import PartialString, Unknown
from forewarn.languages.python.domain.values import (
    FALSE,
    NONE,
    Const,
    Instance,
    from_truth,
    is_none,
)
from forewarn.languages.python.interpreter import (
    calls,
    comparisons,
    conditions,
    containers,
    folding,
    formatting,
    generators,
    invalidation,
    iteration,
    operators,
    subscripts,
    type_relations,
)
from forewarn.languages.python.interpreter.builtin_calls import evaluate_unmodelled_call
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.state import InterpreterState

ZERO = Const(0)


def _append_item(state: InterpreterState, self: List, item: Value) -> Value:
    containers.extend_list(state, self, [item])
    return NONE


def _extend_list(state: InterpreterState, self: List, source: Value | None = None) -> Value:
    if source is not None:
        stream = iteration.exhaust_iterable(state, source)
        containers.extend_list(state, self, stream.items, complete=stream.complete)
    return NONE


def _insert_item(state: InterpreterState, self: List, index: Value, item: Value) -> Value:
    position = subscripts.to_host_index(state, index)
    if self.items is None or not isinstance(position, int):
        evaluate_unmodelled_call(state, self, Tuple([item]))
        invalidation.invalidate_reachable(state, [item])
    else:
        containers.set_items(state, self, [*self.items[:position], item, *self.items[position:]])
    return NONE


def _pop_item(state: InterpreterState, self: List, index: Value | None = None) -> Value:
    index = Const(-1) if index is None else index
    item = subscripts.get_builtin_item(state, self, index)
    subscripts.delete_builtin_item(state, self, index)
    return item


def _find_index(state: InterpreterState, self: List | Tuple, item: Value) -> Value:
    for position, element in enumerate(self.items or ()):
        is_equal = comparisons.is_equal(state, element, item)
        if is_equal is not NO:
            return (
                Const(position, item.origins)
                if is_equal is YES
                else state.create_unknown(item, cls=INT)
            )
    if self.items is None:
        return state.create_unknown(item, cls=INT)
    state.raise_error(ValueError, "the value is not in the sequence")


def _count_occurrences(state: InterpreterState, self: List | Tuple, item: Value) -> Value:
    equalities = [comparisons.is_equal(state, element, item) for element in self.items or ()]
    if self.items is None or MAYBE in equalities:
        return state.create_unknown(self, item, cls=INT)
    return Const(equalities.count(YES), collect_origins((self, item)))


def _remove_item(state: InterpreterState, self: List, item: Value) -> Value:
    subscripts.delete_builtin_item(state, self, _find_index(state, self, item))
    return NONE


def _create_in_place_method(arrange: Callable[..., Value]) -> Callable[..., Value]:
    def replace_items(state: InterpreterState, self: List, **options: Value) -> Value:
        arranged = arrange(state, self, **options)
        containers.set_items(state, self, arranged.items if isinstance(arranged, List) else None)
        return NONE

    return replace_items


def _compute_sort_keys(
    state: InterpreterState, items: Sequence[Value], key: Value
) -> list[object] | None:
    values = (
        items
        if is_none(key)
        else [calls.call_value(state, key, Arguments([item])) for item in items]
    )
    return (
        [host_values.to_host(value) for value in values]
        if all(map(host_values.is_concrete, values))
        else None
    )


def _sort_items(
    state: InterpreterState, source: Value, *, key: Value = NONE, reverse: Value = FALSE
) -> Value:
    items = iteration.list_items(state, source, in_any_order=True)
    if items is None:
        evaluate_unmodelled_call(state, key)
        return List(None, source.origins)
    keys, is_reversed = _compute_sort_keys(state, items, key), conditions.get_truth(state, reverse)
    if keys is not None and is_reversed is not MAYBE:
        try:
            order = sorted(range(len(items)), key=keys.__getitem__, reverse=is_reversed is YES)  # type: ignore[arg-type]
        except TypeError as error:
            state.raise_error(TypeError, str(error))
        return List([items[index] for index in order], source.origins)
    if len(items) > 1:
        invalidation.invalidate_reachable(state, items)
        items = [state.create_unknown(item) for item in items]
    return List(items, source.origins)


def _find_extremum(
    state: InterpreterState, items: Sequence[Value], comparison: type
) -> Value | None:
    """Return the extremum of `items` under their own `comparison`, as for numpy scalars."""
    if not all(isinstance(item, (Const, Instance)) for item in items):
        return None
    best = items[0]
    for item in items[1:]:
        is_better = comparisons.decide_comparison(state, comparison, item, best)
        if is_better is MAYBE:
            return None
        best = item if is_better is YES else best
    return best


def _create_extremum_function(select: Callable[..., int], comparison: type) -> Callable[..., Value]:
    def select_extremum(
        state: InterpreterState, *arguments: Value, key: Value = NONE, default: Value | None = None
    ) -> Value:
        items = (
            iteration.list_items(state, arguments[0], in_any_order=True)
            if len(arguments) == 1
            else arguments
        )
        if items is None:
            return evaluate_unmodelled_call(state, *arguments, key)
        if not items and default is not None:
            return default
        keys = _compute_sort_keys(state, items, key)
        if (
            keys is None
            and is_none(key)
            and (best := _find_extremum(state, items, comparison)) is not None
        ):
            return best
        if keys is None:
            invalidation.invalidate_native_arguments(state, items)
            classes = {type_relations.get_class(item) for item in items}
            return state.create_unknown(*items, cls=INT if classes == {INT} else None)
        position = folding.fold_constant(
            state, lambda: select(range(len(items)), key=keys.__getitem__)
        )
        return items[int(host_values.to_host(position))]

    return select_extremum


def _create_quantifier(short_circuit_truth: Truth) -> Callable[..., Value]:
    def evaluate_quantifier(state: InterpreterState, source: Value) -> Value:
        stream = iteration.open_stream(state, source, is_uninterrupted=True)
        result = ~short_circuit_truth
        for item in stream.items:
            truth = conditions.get_truth(state, item)
            if truth is short_circuit_truth:
                return from_truth(short_circuit_truth, source, item)
            result = MAYBE if truth is MAYBE else result
        if stream.error is not None and result is not MAYBE:
            raise stream.error
        state.evidence.opaque_operation_count += stream.error is not None
        return from_truth(result if stream.complete else MAYBE, source, *stream.items)

    return evaluate_quantifier


def _sum_items(state: InterpreterState, source: Value, start: Value = ZERO) -> Value:
    items = iteration.list_items(state, source, in_any_order=True)
    if items is None:
        return state.create_unknown(source)
    for item in items:
        state.budget.consume_step()
        start = operators.evaluate_binary(state, ast.Add, start, item)
    return start


def join_strings(state: InterpreterState, separator: Value, source: Value) -> Value:
    """Implement `str.join`."""
    stream = iteration.open_stream(state, source, is_exhaustive=True)
    if stream.error is not None:
        raise stream.error
    if not stream.complete:
        return PartialString(formatting.ELLIPSIS, source.origins)
    parts = [part for item in stream.items for part in (separator, item)][1:]
    state.evidence.opaque_operation_count += any(
        formatting.get_display_text(part) == formatting.ELLIPSIS for part in parts
    )
    return formatting.concatenate_strings(parts, exact=stream.ordered or len(stream.items) < 2)


def _get_iterator(state: InterpreterState, source: Value, sentinel: Value | None = None) -> Value:
    if sentinel is not None or isinstance(source, Unknown):
        return evaluate_unmodelled_call(state, source)
    if isinstance(source, (Generator, Iterator)):
        return source
    if (iterator := calls.call_special_method(state, source, "__iter__")) is not None:
        return iterator
    # Raise immediately if `source` is not iterable.
    iteration.open_stream(state, source)
    return create_lazy_iterator(
        lambda state, **options: iteration.open_stream(state, source, **options), source
    )


def create_lazy_iterator(read: Callable[..., Stream], *sources: Value) -> Iterator:
    iterator = Iterator(read, sources)
    iterator.origins = collect_origins(sources)
    return iterator


def _get_next_item(state: InterpreterState, source: Value, default: Value | None = None) -> Value:
    item: Value | None
    if isinstance(source, Generator):
        item = generators.advance_generator(state, source)
        # The generator cannot be resumed, but none of its body runs before the next `next` call.
        source.written = ()
    elif isinstance(source, Iterator):
        item = _advance_iterator(state, source)
    elif (
        default is None
        and (item := calls.call_special_method(state, source, "__next__")) is not None
    ):
        return item
    else:
        return calls.evaluate_opaque_call(state, [source])
    if item is None and default is None:
        state.raise_error(StopIteration, "")
    return default if item is None else item  # type: ignore[return-value]


def _advance_iterator(state: InterpreterState, iterator: Iterator) -> Value | None:
    stream = iteration.open_stream(state, iterator)
    if not stream.items and stream.error is not None:
        raise stream.error
    if not stream.items or (not stream.ordered and len(stream.items) > 1):
        invalidation.invalidate_reachable(state, stream.items)
        return None if stream.complete and not stream.items else state.create_unknown(iterator)
    state.undo_log.write_slot(iterator.slots, ITEMS, stream._replace(items=stream.items[1:]))
    return stream.items[0]


def _zip_iterables(state: InterpreterState, *sources: Value, strict: Value = FALSE) -> Value:
    def read_stream(state: InterpreterState, **_: bool) -> Stream:
        streams = [iteration.open_stream(state, source) for source in sources]
        length = min((len(stream.items) for stream in streams), default=0)
        if any(not stream.ordered and len(stream.items) > 1 for stream in streams):
            length = -1
        complete_streams = [
            stream for stream in streams if stream.complete and stream.error is None
        ]
        complete = not streams or any(len(stream.items) == length for stream in complete_streams)
        complete = complete and all(stream.error is None for stream in streams)
        has_equal_lengths = len(complete_streams) == len(streams) and all(
            len(stream.items) == length for stream in complete_streams
        )
        if not has_equal_lengths and conditions.get_truth(state, strict) is not NO:
            state.evidence.opaque_operation_count += 1
        if not complete:
            invalidation.invalidate_reachable(
                state, [item for stream in streams for item in stream.items[max(length, 0) :]]
            )
        rows = [Tuple([stream.items[index] for stream in streams]) for index in range(length)]
        return Stream(
            rows, complete, None, frozenset().union(*(stream.read_from for stream in streams))
        )

    return create_lazy_iterator(read_stream, *sources)


def _enumerate_items(state: InterpreterState, source: Value, start: Value = ZERO) -> Value:
    def read_stream(state: InterpreterState, **options: bool) -> Stream:
        stream = iteration.open_stream(state, source, **options)
        first = subscripts.to_host_index(state, start) if stream.ordered else None
        counts = (
            Const(first + index) if isinstance(first, int) else Unknown((), INT)
            for index in range(len(stream.items))
        )
        return stream._replace(
            items=[Tuple(pair) for pair in zip(counts, stream.items, strict=True)]
        )

    return create_lazy_iterator(read_stream, source)


def _reverse_items(state: InterpreterState, source: Value) -> Value:
    if (iterator := calls.call_special_method(state, source, "__reversed__")) is not None:
        return iterator
    items = iteration.list_items(state, source)
    return Iterator(ANY_STREAM if items is None else Stream(items[::-1]), [source])


TUPLE_METHODS: FunctionTable = {"index": _find_index, "count": _count_occurrences}
LIST_METHODS: FunctionTable = {
    **TUPLE_METHODS,
    "__init__": _extend_list,
    "append": _append_item,
    "extend": _extend_list,
    "insert": _insert_item,
    "pop": _pop_item,
    "remove": _remove_item,
    "copy": lambda state, self: List(self.items, self.origins),
    "clear": _create_in_place_method(lambda state, self: List(self.items and ())),
    "reverse": _create_in_place_method(lambda state, self: List(self.items and self.items[::-1])),
    "sort": _create_in_place_method(_sort_items),
}
FUNCTIONS: FunctionTable = {
    "sorted": _sort_items,
    "min": _create_extremum_function(min, ast.Lt),
    "max": _create_extremum_function(max, ast.Gt),
    "any": _create_quantifier(YES),
    "all": _create_quantifier(NO),
    "sum": _sum_items,
    "iter": _get_iterator,
    "next": _get_next_item,
    "zip": _zip_iterables,
    "enumerate": _enumerate_items,
    "reversed": _reverse_items,
}
