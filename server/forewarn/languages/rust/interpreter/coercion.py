"""Coercion of values to their declared types, borrowing and dereferencing."""

from __future__ import annotations

from forewarn.languages.rust.domain.arithmetic import create_number
from forewarn.languages.rust.domain.memory import get_field_type, view_as_slice
from forewarn.languages.rust.domain.values import (
    MutableReference,
    Number,
    Place,
    Seq,
    SharedReference,
    Struct,
    Unknown,
    Value,
)
from forewarn.languages.rust.interpreter import calls
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics.method_resolution import get_deref_target
from forewarn.languages.rust.semantics.types import Type, merge_types

_MAX_DEREFS = 5

# A value and, if it is writable, its place.
PlacedValue = tuple[Value, Place | None]


def coerce_value(state: InterpreterState, value: Value, type: Type) -> Value:
    if isinstance(value, Unknown):
        value = state.memory.narrow_value(value)
    if type.head == "?" or value.type == type:
        return value
    if type.head in ("*", "*mut"):
        state.memory.invalidate_reachable([value] if type.head == "*mut" else [])
        return Unknown(type, value.origins)
    if _is_erased(value.type, type):
        # From here on, the same variable or list may hold values of other types.
        state.memory.invalidate_reachable([value])
        return Unknown(type, value.origins)
    if type.is_reference and value.type.is_reference:
        return _coerce_reference(state, value, type)
    merged_type = merge_types(value.type, type)
    if isinstance(value, Unknown) and value.type.head == "?" and type.is_reference:
        # It may be a reference to something that only dereferences to this.
        return Unknown(type, value.origins)
    if merged_type == value.type:
        return value
    if isinstance(value, Number):
        return create_number(value.value, merged_type, value.origins)
    if isinstance(value, Unknown):
        value.type = merged_type
        return value
    result = value.replace_type(merged_type)
    if isinstance(result, Seq) and result.items:
        result.items = tuple(
            coerce_value(state, item, merged_type.get_arg()) for item in result.items
        )
    elif isinstance(result, Struct):
        result.fields = {
            name: coerce_value(state, field_value, get_field_type(merged_type, result.record, name))
            for name, field_value in result.fields.items()
        }
    return result


def _is_erased(actual: Type, declared: Type) -> bool:
    """Return whether coercing `actual` to `declared` puts a known type behind a `dyn` pointer."""
    if not actual.args or not declared.args:
        return False
    is_pointer = declared.is_reference or declared.is_standard("Box", "Arc", "Rc")
    if is_pointer and declared.get_arg().head == "dyn":
        return actual.get_arg().head not in ("dyn", "?")
    return any(map(_is_erased, actual.args, declared.args))


def _coerce_reference(state: InterpreterState, reference: Value, type: Type) -> Value:
    expected, mutable = type.get_arg(), type.head == "&mut"
    target, place = dereference_value(state, reference, None, mutable=mutable)
    for _ in range(_MAX_DEREFS):
        actual = target.type
        if expected.head in ("?", "dyn") or actual.head[0] == "{":
            break
        if (actual.head, actual.item) == (expected.head, expected.item):
            break
        if get_deref_target(state.crate_graph, actual) is None:
            state.memory.invalidate_reachable([reference] if mutable else [])
            return Unknown(type, reference.origins)
        target, place = dereference_value(state, target, place, mutable=mutable)
    if not mutable:
        return SharedReference(coerce_value(state, target, expected))
    return MutableReference(
        place or state.memory.allocate_temporary(target),
        merge_types(target.type, expected),
        target.origins,
    )


def borrow_value(state: InterpreterState, value: Value, place: Place | None, kind: str) -> Value:
    if kind == "&mut":
        return MutableReference(
            place or state.memory.allocate_temporary(value), value.type, value.origins
        )
    return SharedReference(value) if kind else value


def dereference_value(
    state: InterpreterState, value: Value, place: Place | None, *, mutable: bool
) -> PlacedValue:
    """Evaluate `*value`. A `value` that cannot be dereferenced is returned unchanged."""
    if isinstance(value, SharedReference):
        return state.memory.narrow_value(value.target), None
    type = value.type
    if type.is_reference:
        return state.memory.read_referent(value), value.place if isinstance(
            value, MutableReference
        ) else None
    if type.head in ("*", "*mut"):
        return Unknown(type.get_arg()), None
    if type.head == "array" or type.is_standard("Vec"):
        return view_as_slice(value, Type("slice", type.args[:1])), place
    if type.is_standard("String"):
        return view_as_slice(value, Type("str")), place
    if type.is_standard("Box", "Arc", "Rc"):
        return state.memory.get_part(value, "0"), place.add_projection("0") if place else None
    target = get_deref_target(state.crate_graph, type)
    if target is None:
        if type.head in ("?", "dyn", "data") and mutable and place:
            state.memory.invalidate_place(place)
        return (Unknown(origins=value.origins) if type.head in ("dyn", "data") else value), None
    trait, method = ("DerefMut", "deref_mut") if mutable else ("Deref", "deref")
    receiver = borrow_value(state, value, place, "&mut" if mutable else "&")
    reference = calls.call_trait(state, "ops", trait, method, type, [receiver])
    if not reference.type.is_reference:
        return Unknown(target, value.origins), None
    return dereference_value(state, reference, None, mutable=mutable)
