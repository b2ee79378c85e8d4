"""Arithmetic and casts. An overflow is unknown, as only some profiles make it panic."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from forewarn.absint.values import Origins, merge_origins
from forewarn.languages.rust.domain.values import Number, Unknown, Value
from forewarn.languages.rust.semantics.types import (
    BITS,
    Bindings,
    Type,
    get_integer_bounds,
    is_float,
    is_integer,
    merge_types,
)

# The values that every integer type can represent.
_COMMON_INTEGER_RANGE = range(128)
_MAX_UNTYPED = 2**128


def divide_truncating(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _divide_floats(left: float, right: float) -> float:
    if right:
        return left / right
    return (
        math.copysign(math.inf, left) * math.copysign(1, right)
        if left > 0 or left < 0
        else math.nan
    )


INTEGER_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide_truncating,
    "%": lambda left, right: left - right * divide_truncating(left, right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_FLOAT_OPERATORS = {name: INTEGER_OPERATORS[name] for name in "+-*"}
_FLOAT_OPERATORS |= {"/": _divide_floats, "%": math.fmod}


def wrap_integer(value: int, type: Type) -> int:
    low, high = get_integer_bounds(type)
    return (value - low) % (high - low + 1) + low


def is_in_range(value: int, type: Type, *, is_type_uncertain: bool) -> bool | None:
    """Return whether `type` can represent `value`, or None if the type is too uncertain to tell."""
    if value in _COMMON_INTEGER_RANGE:
        return True
    if is_type_uncertain or type.head not in BITS:
        return None
    low, high = get_integer_bounds(type)
    return low <= value <= high


def create_number(value: int | float, type: Type, origins: Origins) -> Value:
    """Return `value` converted to `type`, or an unknown if it is out of range."""
    if is_float(type):
        return Number(round_float(value, type), type, origins)
    low, high = get_integer_bounds(type) if type.head in BITS else (-_MAX_UNTYPED, _MAX_UNTYPED)
    if isinstance(value, int) and low <= value <= high:
        return Number(value, type, origins)
    return Unknown(type, origins)


def round_float(value: int | float, type: Type) -> float:
    if type.head != "f32":
        return float(value)
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def apply_operator(symbol: str, left: Number, right: Number) -> Value:
    origins = merge_origins(left.origins, right.origins)
    is_shift = symbol in ("<<", ">>")
    type = left.type if is_shift else merge_types(left.type, right.type)
    if is_float(type) and symbol in _FLOAT_OPERATORS:
        return _apply_float_operator(symbol, left.value, right.value, type, origins)
    are_integers = isinstance(left.value, int) and isinstance(right.value, int)
    is_invalid_shift = is_shift and not 0 <= right.value < BITS.get(type.head, 128)
    if not are_integers or is_invalid_shift or (symbol in "/%" and not right.value):
        return Unknown(type, origins)
    result = INTEGER_OPERATORS[symbol](left.value, right.value)
    return create_number(
        wrap_integer(result, type) if is_shift and type.head in BITS else result, type, origins
    )


def _apply_float_operator(
    symbol: str, left: float, right: float, type: Type, origins: Origins
) -> Value:
    def compute_result(float_type: Type) -> float:
        result = _FLOAT_OPERATORS[symbol](
            round_float(left, float_type), round_float(right, float_type)
        )
        return round_float(result, float_type)

    try:
        # An untyped literal may be `f32` or `f64`, so the result is known only if both agree.
        if type.head == "{float}" and compute_result(Type("f32")) != round_float(
            compute_result(type), Type("f32")
        ):
            return Unknown(type, origins)
        return Number(compute_result(type), type, origins)
    except ValueError:
        return Unknown(type, origins)


def cast_number(value: Number, type: Type) -> Value:
    number = value.value
    if is_float(type) or (type.head == "char" and number in range(256)):
        return create_number(number, type, value.origins)
    if not is_integer(type) or type.head not in BITS:
        return Unknown(type, value.origins)
    if isinstance(number, float):
        low, high = get_integer_bounds(type)
        return Number(
            0 if math.isnan(number) else int(max(low, min(high, number))), type, value.origins
        )
    return Number(wrap_integer(number, type), type, value.origins)


def get_integer_constant(name: str, type: Type, bindings: Bindings) -> Value:
    """Return the constant `name` (`MIN`, `MAX` or `BITS`) of the type bound to `Int`."""
    integer = bindings.get("Int", type)
    if integer.head not in BITS:
        return Unknown(type)
    low, high = get_integer_bounds(integer)
    return Number({"MIN": low, "MAX": high}.get(name, BITS[integer.head]), type)
