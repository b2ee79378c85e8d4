"""The standard traits as `#[derive]` implements them."""

from __future__ import annotations

import math

from forewarn.absint.truth import NO
from forewarn.languages.rust.domain.arithmetic import create_number
from forewarn.languages.rust.domain.memory import get_field_type
from forewarn.languages.rust.domain.values import (
    Bool,
    Closure,
    MutableReference,
    Struct,
    Value,
    create_tuple,
    walk_value,
)
from forewarn.languages.rust.interpreter import calls, comparisons
from forewarn.languages.rust.interpreter.dispatch import NativeCall, NativeTable
from forewarn.languages.rust.semantics.items import EnumItem, RecordItem
from forewarn.languages.rust.semantics.types import Type, is_float, is_integer

NATIVES = NativeTable()
_ORDERINGS = {-1: "Less", 0: "Equal", 1: "Greater"}


@NATIVES.register("T", "clone")
def _clone_value(call: NativeCall) -> Value | None:
    value = call.state.memory.read_referent(call.arguments[0])
    # A copy of a closure has its own state.
    if any(isinstance(part, Closure | MutableReference) for part in walk_value(value)):
        return None
    return value


@NATIVES.register("T", "eq")
def _compare_equality(call: NativeCall) -> Value:
    return comparisons.evaluate_equality(call.state, *call.arguments)


@NATIVES.register("T", "partial_cmp", "cmp")
def _compare_order(call: NativeCall) -> Value | None:
    sign = comparisons.compare_values(call.state, *call.arguments)
    if sign is None:
        return None
    ordering = None if math.isnan(sign) else call.state.create_variant(_ORDERINGS[int(sign)])
    return ordering if call.name == "cmp" else call.create_option(ordering)


@NATIVES.register("T", "default")
def _create_default(call: NativeCall) -> Value | None:
    type, item = call.result_type, call.result_type.item

    def call_default(part_type: Type) -> Value:
        return calls.call_trait(call.state, "default", "Default", "default", part_type, [])

    if is_integer(type) or is_float(type):
        return create_number(0, type, ())
    if type.head == "()":
        return create_tuple([call_default(element) for element in type.args])
    if isinstance(item, EnumItem):
        default_variants = (
            variant
            for variant in item.variants.values()
            if variant.attributes.get_arguments("default") is not None
        )
        item = next(default_variants, None)
    if isinstance(item, RecordItem):
        return Struct(
            type,
            item,
            {name: call_default(get_field_type(type, item, name)) for name in item.fields},
        )
    return Bool(NO) if type.head == "bool" else None
