"""Slices, vectors, and iterators whose items are known."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from forewarn.absint.truth import MAYBE, NO, YES, reduce_or
from forewarn.absint.values import merge_origins
from forewarn.languages.rust.builtins.results import to_usize
from forewarn.languages.rust.domain.arithmetic import create_number
from forewarn.languages.rust.domain.memory import view_as_slice
from forewarn.languages.rust.domain.values import (
    MAX_ITEMS,
    UNIT,
    Bool,
    MutableReference,
    Number,
    Seq,
    SharedReference,
    StringValue,
    Struct,
    Unknown,
    Value,
    create_tuple,
    to_int,
)
from forewarn.languages.rust.interpreter import calls, comparisons
from forewarn.languages.rust.interpreter.budget_policy import MAX_ITERATOR_ITEMS
from forewarn.languages.rust.interpreter.dispatch import NativeCall, NativeTable
from forewarn.languages.rust.interpreter.expressions import apply_primitive_operator
from forewarn.languages.rust.interpreter.iteration import (
    create_iterator,
    get_remaining_items,
)
from forewarn.languages.rust.semantics.types import (
    UNKNOWN,
    USIZE,
    Type,
    is_float,
    is_integer,
    merge_types,
)

NATIVES = NativeTable()


def _list_items(sequence: Seq) -> list[Value] | None:
    if sequence.length > MAX_ITEMS:
        return None
    return [sequence.get_item(index) for index in range(sequence.length)]


def _drain_iterator(
    call: NativeCall, should_stop: Callable[[Value], bool] = lambda _: False
) -> Seq | None:
    """Return the receiver's items, up to the first for which `should_stop` is true."""
    state, iterator = call.state, call.state.memory.narrow_value(call.arguments[0])
    if (known_items := get_remaining_items(state, iterator)) is not None or not isinstance(
        iterator, Struct
    ):
        return known_items
    cursor = MutableReference(state.memory.allocate_temporary(iterator), iterator.type)
    items: list[Value] = []
    while len(items) < MAX_ITERATOR_ITEMS:
        next_result = calls.call_trait(state, "iter", "Iterator", "next", iterator.type, [cursor])
        if not isinstance(next_result, Struct):
            break
        items += [] if next_result.is_failed else [state.memory.get_part(next_result, "0")]
        if next_result.is_failed or should_stop(items[-1]):
            return create_iterator(state, items, UNKNOWN, iterator)
    state.memory.invalidate_reachable([cursor, *items])
    return None


@NATIVES.register("slice", "len")
@NATIVES.register("Vec", "len")
@NATIVES.register("SequenceIter", "len")
def _get_length(call: NativeCall) -> Value:
    value = call.read_argument()
    if isinstance(value, Seq):
        return to_usize(value.length).attach_origins(value.origins)
    if isinstance(value, Unknown):
        value = view_as_slice(value, Type("slice", value.type.args[:1]))
    if isinstance(value, Unknown):
        return value.get_part("len", USIZE)
    return Unknown(USIZE)


@NATIVES.register("", "convert_collection")
def _convert_collection(call: NativeCall) -> Value | None:
    """Return the argument's items or text with the collection type of the result."""
    value = call.read_argument()
    if isinstance(value, Unknown):
        if value.type.head == "array":
            value = view_as_slice(value, Type("slice", value.type.args[:1]))
        if isinstance(value, Unknown):
            return None
    element = merge_types(call.result_type.get_arg(), value.type.get_arg())
    return value.replace_type(
        Type(
            call.result_type.head,
            (element, *call.result_type.args[1:])[: len(call.result_type.args)],
            call.result_type.item,
        )
    )


@NATIVES.register("", "get_subslice")
def _get_subslice(call: NativeCall) -> Value | None:
    value, start, end = (
        call.read_argument(),
        to_int(call.read_argument(1)),
        to_int(call.read_argument(2)),
    )
    if start is None or end is None or start > end:
        return None
    type = Type("slice", value.type.args[:1])
    return SharedReference(
        value.get_slice(start, end, type) if isinstance(value, Seq) else Seq(end - start, type)
    )


@NATIVES.register("slice", "iter")
def _iterate_slice(call: NativeCall) -> Value | None:
    value = call.read_argument()
    if not isinstance(value, Seq):
        return None
    items = (
        value.length
        if value.items is None
        else [SharedReference(item) for item in _list_items(value) or ()]
    )
    return create_iterator(call.state, items, Type("&", (value.type.get_arg(),)), value)


@NATIVES.register("slice", "iter_mut")
def _iterate_slice_mutably(call: NativeCall) -> Value | None:
    value, place = call.read_argument(), call.receiver_place
    if not isinstance(value, Seq) or place is None or value.length > MAX_ITERATOR_ITEMS:
        return None
    items = [
        MutableReference(place.add_projection(index), value.get_item(index).type)
        for index in range(value.length)
    ]
    return create_iterator(call.state, items, Type("&mut", (value.type.get_arg(),)), value)


@NATIVES.register("slice", "reverse")
def _reverse_slice(call: NativeCall) -> Value | None:
    place = call.receiver_place
    value = call.state.memory.read_place(place) if place else None
    if place is None or not isinstance(value, Seq) or value.items is None:
        return None
    call.state.memory.write_place(place, Seq(value.items[::-1], value.type, value.origins))
    return UNIT


@NATIVES.register("slice", "contains")
def _contains_item(call: NativeCall) -> Value | None:
    value = call.read_argument()
    if not isinstance(value, Seq) or value.items is None:
        return None
    return Bool(
        reduce_or(
            comparisons.evaluate_equality(call.state, item, call.arguments[1]).truth
            for item in value.items
        )
    )


@NATIVES.register("", "copy_if_reference")
def _copy_if_reference(call: NativeCall) -> Value | None:
    item = call.arguments[0]
    if item.type.head != "&" or call.result_type.is_reference:
        return item
    return None if call.result_type.head == "?" else call.state.memory.read_referent(item)


@NATIVES.register("", "position_of")
def _find_key_index(call: NativeCall) -> Value | None:
    entries, key, memory = call.read_argument(), call.read_argument(1), call.state.memory
    if not isinstance(entries, Seq) or entries.items is None:
        return None
    for index, entry in enumerate(entries.items):
        entry_key = memory.strip_references(memory.get_part(entry, "0"))
        are_comparable = isinstance(key, Number | StringValue) and isinstance(
            entry_key, Number | StringValue
        )
        truth = (
            comparisons.evaluate_equality(call.state, entry_key, key).truth
            if are_comparable
            else MAYBE
        )
        if truth is not NO:
            return call.create_option(to_usize(index)) if truth is YES else None
    return call.create_option(None)


@NATIVES.register("Vec", "new", "with_capacity")
def _create_vec(call: NativeCall) -> Value:
    return Seq([], call.result_type)


@NATIVES.register("", "splice_items")
def _splice_items(call: NativeCall) -> Value | None:
    """Replace a range of a vector's items."""
    value, start, end, new = (
        call.read_argument(),
        to_int(call.read_argument(1)),
        to_int(call.read_argument(2)),
        call.read_argument(3),
    )
    place = call.receiver_place
    if (
        not (isinstance(value, Seq) and isinstance(new, Seq))
        or start is None
        or end is None
        or not place
    ):
        return None
    if not 0 <= start <= end <= value.length:
        return None
    old, added = _list_items(value), _list_items(new)
    length = value.length - (end - start) + new.length
    items = length if old is None or added is None else old[:start] + added + old[end:]
    if length > MAX_ITEMS:
        call.state.memory.invalidate_reachable([value, new])
    type = Type(
        value.type.head, (merge_types(value.type.get_arg(), new.type.get_arg()),), value.type.item
    )
    call.state.memory.write_place(
        place, Seq(items, type, merge_origins(value.origins, new.origins))
    )
    return UNIT


@NATIVES.register("SequenceIter", "next", "next_back")
def _advance_iterator(call: NativeCall) -> Value | None:
    value, place = call.read_argument(), call.receiver_place
    if not isinstance(value, Seq) or place is None:
        return None
    if not value.length:
        return call.create_option(None)
    is_front = call.name == "next"
    call.state.memory.write_place(
        place, value.get_slice(is_front, value.length - (not is_front), value.type)
    )
    return call.create_option(value.get_item(0 if is_front else value.length - 1))


@NATIVES.register(
    "Iterator", "rev", "enumerate", "copied", "cloned", "skip", "take", "zip", "chain"
)
def _apply_adapter(call: NativeCall) -> Value | None:
    state, name = call.state, call.name
    source = get_remaining_items(state, state.memory.narrow_value(call.arguments[0]))
    items = _list_items(source) if source is not None else None
    if source is None or items is None:
        return None
    if name in ("skip", "take"):
        if (count := to_int(call.read_argument(1))) is None:
            return None
        items = items[count:] if name == "skip" else items[:count]
    elif name in ("zip", "chain"):
        other = call.arguments[1]
        if not other.type.referent.is_standard(
            "Vec", "SequenceIter", "Range", "RangeInclusive"
        ) and not isinstance(call.read_argument(1), Seq):
            return None
        second = get_remaining_items(
            state, calls.call_trait(state, "iter", "IntoIterator", "into_iter", other.type, [other])
        )
        if second is None or (other_items := _list_items(second)) is None:
            return None
        items = (
            items + other_items
            if name == "chain"
            else [create_tuple(pair) for pair in zip(items, other_items, strict=False)]
        )
    elif name == "enumerate":
        items = [
            create_tuple([to_usize(i).attach_origins(source.origins), item])
            for i, item in enumerate(items)
        ]
    else:
        items = (
            items[::-1] if name == "rev" else [state.memory.read_referent(item) for item in items]
        )
    return create_iterator(state, items, call.result_type.get_arg(), source)


@NATIVES.register("Iterator", "size_hint")
def _get_size_hint(call: NativeCall) -> Value | None:
    """Return the size hint of a range only: an adapter's known items would make it too exact."""
    iterator = call.read_argument()
    items = get_remaining_items(call.state, iterator) if isinstance(iterator, Struct) else None
    return (
        None
        if items is None
        else create_tuple([to_usize(items.length), call.create_option(to_usize(items.length))])
    )


@NATIVES.register("Iterator", "count")
def _count_items(call: NativeCall) -> Value | None:
    items = _drain_iterator(call)
    return None if items is None else to_usize(items.length)


@NATIVES.register("Iterator", "sum", "product")
def _accumulate_items(call: NativeCall) -> Value | None:
    state, source_range = call.state, call.state.frame.call_range
    drained = _drain_iterator(call)
    items = _list_items(drained) if drained is not None else None
    if drained is None or items is None or source_range is None:
        return None
    type = merge_types(call.result_type, drained.type.get_arg().referent)
    if not (is_integer(type) or is_float(type)):
        return None
    symbol, start = ("+", 0) if call.name == "sum" else ("*", 1)

    def combine_item(total: Value, item: Value) -> Value:
        return apply_primitive_operator(
            state, symbol, total, state.memory.strip_references(item), source_range
        )

    return reduce(combine_item, items, create_number(start, type, ()))


@NATIVES.register("Iterator", "max", "min", "last")
def _select_item(call: NativeCall) -> Value | None:
    drained = _drain_iterator(call)
    items = _list_items(drained) if drained is not None else None
    if items is None:
        return None
    selected = items[0] if items else None
    for item in items[1:]:
        symbol = ">=" if call.name == "max" else "<"
        is_preferred = (
            YES
            if call.name == "last" or selected is None
            else comparisons.evaluate_ordering(call.state, symbol, item, selected).truth
        )
        if is_preferred is not YES and is_preferred is not NO:
            call.state.memory.invalidate_reachable(items)
            return call.create_option(Unknown(item.type))
        selected = item if is_preferred is YES else selected
    return call.create_option(selected)


@NATIVES.register("Iterator", "collect")
def _collect_items(call: NativeCall) -> Value | None:
    state, result = call.state, call.result_type
    if result.is_standard("Vec"):
        items = _drain_iterator(call)
        return (
            None
            if items is None
            else items.replace_type(merge_types(result, Type("data", items.type.args, result.item)))
        )
    if not (result.is_standard("Result", "Option") and result.get_arg().is_standard("Vec")):
        return None
    drained = _drain_iterator(call, lambda item: not isinstance(item, Struct) or item.is_failed)
    payloads = []
    for item in (_list_items(drained) if drained is not None else None) or [Unknown()]:
        if not isinstance(item, Struct):
            return None
        if item.is_failed:
            return item.replace_type(result)
        payloads.append(state.memory.get_part(item, "0"))
    collection = Seq(
        payloads,
        merge_types(result.get_arg(), Type("data", (payloads[0].type,), result.get_arg().item)),
    )
    return state.create_variant("Ok" if result.is_standard("Result") else "Some", collection)
