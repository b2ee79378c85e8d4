"""Methods of integers and floats."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from forewarn.languages.rust.builtins.results import to_rust_bool
from forewarn.languages.rust.domain import arithmetic
from forewarn.languages.rust.domain.values import Number, Value, create_tuple, to_int
from forewarn.languages.rust.interpreter.dispatch import NativeCall, NativeTable
from forewarn.languages.rust.semantics.types import BITS, Type, get_integer_bounds, is_integer

NATIVES = NativeTable()
_MAX_EXPONENT = 200


def _compute_power(base: int, exponent: int) -> int:
    """Return `base**exponent`; raise OverflowError if it is far outside every type's range."""
    if abs(base) > 1 and exponent > _MAX_EXPONENT:
        raise OverflowError
    return int(base**exponent)


_INTEGER_METHODS: dict[str, Callable[..., int]] = {
    "add": arithmetic.INTEGER_OPERATORS["+"],
    "sub": arithmetic.INTEGER_OPERATORS["-"],
    "mul": arithmetic.INTEGER_OPERATORS["*"],
    "div": arithmetic.INTEGER_OPERATORS["/"],
    "rem": arithmetic.INTEGER_OPERATORS["%"],
    "pow": _compute_power,
    "neg": lambda value: -value,
    "abs": abs,
    "unsigned_abs": abs,
    "signum": lambda value: (value > 0) - (value < 0),
    "min": min,
    "max": max,
    "abs_diff": lambda left, right: abs(left - right),
    "rem_euclid": lambda left, right: left % abs(right),
    "div_euclid": lambda left, right: (left - left % abs(right)) // right,
    "div_ceil": lambda left, right: -(-left // right),
    "next_power_of_two": lambda value: 1 << max(value - 1, 0).bit_length(),
}
_INTEGER_PREDICATES: dict[str, Callable[..., bool]] = {
    "is_power_of_two": lambda value: value.bit_count() == 1,
    "is_positive": lambda value: value > 0,
    "is_negative": lambda value: value < 0,
    "is_multiple_of": lambda left, right: not (left % right if right else left),
}
_FLOAT_METHODS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "sqrt": lambda value: math.sqrt(value) if value >= 0 else math.nan,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": lambda value: math.copysign(math.floor(abs(value) + 0.5), value),
    "min": lambda left, right: right if right < left or math.isnan(left) else left,
    "max": lambda left, right: right if right > left or math.isnan(left) else left,
    "is_nan": math.isnan,
    "is_finite": math.isfinite,
    "is_infinite": math.isinf,
    "is_sign_negative": lambda value: math.copysign(1, value) < 0,
    "is_sign_positive": lambda value: math.copysign(1, value) > 0,
}
_OVERFLOW_POLICIES = ("checked", "saturating", "wrapping", "overflowing")


def _apply_function(call: NativeCall, function: Callable[..., Any]) -> Any:
    """Apply `function` to the arguments; return None if one is unknown or outside its domain."""
    operands = [call.read_argument(index) for index in range(len(call.arguments))]
    numbers = [operand.value for operand in operands if isinstance(operand, Number)]
    try:
        return function(*numbers) if len(numbers) == len(operands) else None
    except (ArithmeticError, ValueError, AttributeError):
        return None


@NATIVES.register("Int", *_INTEGER_METHODS)
def _call_integer_method(call: NativeCall) -> Value | None:
    result = _apply_function(call, _INTEGER_METHODS[call.name])
    type = call.result_type
    if (
        call.name in ("abs_diff", "unsigned_abs")
        and (receiver_type := call.read_argument().type).head in BITS
    ):
        type = Type("u" + receiver_type.head[1:])
    return None if result is None else arithmetic.create_number(result, type, ())


@NATIVES.register(
    "Int", *(f"{policy}_{name}" for policy in _OVERFLOW_POLICIES for name in _INTEGER_METHODS)
)
def _call_with_overflow_policy(call: NativeCall) -> Value | None:
    policy, _, name = call.name.partition("_")
    type = call.read_argument().type
    if policy == "checked" and name in ("div", "rem") and to_int(call.read_argument(1)) == 0:
        return call.create_option(None)
    result = _apply_function(call, _INTEGER_METHODS[name])
    is_representable = (
        None
        if result is None
        else arithmetic.is_in_range(result, type, is_type_uncertain=call.state.is_width_uncertain)
    )
    if is_representable is None:
        return None
    if policy == "checked":
        return call.create_option(Number(result, type) if is_representable else None)
    if not is_representable:
        low, high = get_integer_bounds(type)
        result = (
            max(low, min(high, result))
            if policy == "saturating"
            else arithmetic.wrap_integer(result, type)
        )
    number = Number(result, type)
    return (
        create_tuple([number, to_rust_bool(not is_representable)])
        if policy == "overflowing"
        else number
    )


@NATIVES.register("Int", *_INTEGER_PREDICATES)
def _call_integer_predicate(call: NativeCall) -> Value | None:
    result = _apply_function(call, _INTEGER_PREDICATES[call.name])
    return None if result is None else to_rust_bool(result)


@NATIVES.register("Int", "count_ones", "leading_zeros", "trailing_zeros")
def _count_bits(call: NativeCall) -> Value | None:
    value, width = to_int(call.read_argument()), BITS.get(call.read_argument().type.head)
    if value is None or width is None or call.state.is_width_uncertain:
        return None
    value %= 2**width
    counts = {
        "count_ones": value.bit_count(),
        "leading_zeros": width - value.bit_length(),
        "trailing_zeros": (value & -value).bit_length() - 1 if value else width,
    }
    return Number(counts[call.name], call.result_type)


@NATIVES.register("Float", *_FLOAT_METHODS)
def _call_float_method(call: NativeCall) -> Value | None:
    result = _apply_function(call, _FLOAT_METHODS[call.name])
    if result is None:
        return None
    return (
        to_rust_bool(result)
        if call.name.startswith("is_")
        else arithmetic.create_number(result, call.result_type, ())
    )


@NATIVES.register("", "increment_integer")
def _increment_integer(call: NativeCall) -> Value | None:
    value = to_int(call.read_argument())
    return (
        Number(value + 1, call.result_type)
        if value is not None and is_integer(call.result_type)
        else None
    )


@NATIVES.register("", "fits_in")
def _can_fit_in_type(call: NativeCall) -> Value | None:
    value = to_int(call.read_argument())
    type = call.bindings["T"]
    is_width_unknown = type.head in ("usize", "isize") and not call.state.is_64_bit
    is_representable = (
        None
        if value is None
        else arithmetic.is_in_range(value, type, is_type_uncertain=is_width_unknown)
    )
    return None if is_representable is None else to_rust_bool(is_representable)
