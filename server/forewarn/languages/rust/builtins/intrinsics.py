"""Compiler intrinsics, and operations on abstract values that a model cannot write in Rust."""

from __future__ import annotations

from forewarn.languages.rust.builtins.results import to_usize
from forewarn.languages.rust.domain.values import (
    Seq,
    StringValue,
    Struct,
    Unknown,
    Value,
)
from forewarn.languages.rust.interpreter import calls
from forewarn.languages.rust.interpreter.dispatch import NativeCall, NativeTable
from forewarn.languages.rust.semantics.declared_types import get_self_type
from forewarn.languages.rust.semantics.items import EnumItem
from forewarn.languages.rust.semantics.types import BITS, UNKNOWN

NATIVES = NativeTable()
_SIZES = {name: bits // 8 for name, bits in BITS.items()} | {
    "f32": 4,
    "f64": 8,
    "char": 4,
    "bool": 1,
}


@NATIVES.register("", "const_eval_select")
def _call_runtime_variant(call: NativeCall) -> Value | None:
    argument_tuple = call.read_argument()
    arguments = [
        call.state.memory.get_part(argument_tuple, str(i))
        for i in range(len(argument_tuple.type.args))
    ]
    return calls.call_value(call.state, call.arguments[2], arguments)


@NATIVES.register("", "size_of")
def _get_type_size(call: NativeCall) -> Value | None:
    byte_count = _SIZES.get(call.bindings.get("T", UNKNOWN).head)
    return None if byte_count is None or call.state.is_width_uncertain else to_usize(byte_count)


@NATIVES.register("", "with_metadata")
def _attach_metadata(call: NativeCall) -> Value | None:
    """Return a copy of an unknown value with a named entry that `get_metadata` reads."""
    value, name = call.read_argument(), call.read_argument(1)
    if not isinstance(value, Unknown) or not isinstance(name, StringValue):
        return None
    annotated = Unknown(value.type, value.origins, value.options)
    annotated.parts = {**value.parts, f"#{name.text}": call.arguments[2]}
    return annotated


@NATIVES.register("", "get_metadata")
def _get_metadata(call: NativeCall) -> Value | None:
    value, name = call.read_argument(), call.read_argument(1)
    if not isinstance(value, Unknown) or not isinstance(name, StringValue):
        return None
    return call.state.memory.narrow_value(value.get_part(f"#{name.text}", call.result_type))


def _list_variant_names(value: Value) -> list[str]:
    """Return the names of the possible variants of `value`; empty if it is unconstrained."""
    options = value.options if isinstance(value, Unknown) else (value,)
    return [
        option.record.name for option in options if isinstance(option, Struct) and option.record
    ]


@NATIVES.register("", "create_matching_variant")
def _create_matching_variant(call: NativeCall) -> Value | None:
    """Return the variant of the result type that has the same name as the argument's variant."""
    argument, enum = call.read_argument(), call.result_type.item
    names = _list_variant_names(argument)
    if (
        not isinstance(enum, EnumItem)
        or not names
        or not all(name in enum.variants for name in names)
    ):
        return Unknown(call.result_type, argument.origins)
    options = tuple(
        Struct(get_self_type(enum), enum.variants[name], {}, argument.origins) for name in names
    )
    return options[0] if len(options) == 1 else Unknown(call.result_type, argument.origins, options)


@NATIVES.register("", "select_matching_variants")
def _select_matching_variants(call: NativeCall) -> Value | None:
    """Return an unknown over the candidates whose variant name matches the first argument's."""
    names, candidates = _list_variant_names(call.read_argument()), call.read_argument(1)
    items = (candidates.items or ()) if isinstance(candidates, Seq) else ()
    options = tuple(
        item for item in items if not names or set(_list_variant_names(item)) & set(names)
    )
    return Unknown(call.result_type, call.read_argument().origins, options)
