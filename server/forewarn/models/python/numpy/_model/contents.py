"""The values of small arrays: a flat tuple in C order, or None if unknown.

An array and its views share one `_memory` list, which a possible write to any of them invalidates.
"""

import math

from forewarn_model import certainly, concrete, invalidate, unknown

from numpy._model import dtypes

MAX_VALUES = 32
UNSHARED, SHARED = 1, 2
# Integers up to this limit are exact in every floating type.
_MAX_EXACT_INTEGER = 2048
_REAL_TYPES = {bool, int, float}
_STORAGE_TYPES = {"b": bool, "i": int, "u": int, "f": float}


def get_values(array):
    return array._values if certainly(array._memory) and concrete(array._values) else None


def store_values(array, positions, values):
    """Record a write of `values` at `positions`. An `array` that ever had a view is invalidated."""
    is_known = positions is not None and values is not None and is_small(array.shape)
    if not is_known or not certainly(array._memory == [UNSHARED]):
        invalidate(array)
        return
    stored_values = list(array._values or (unknown(),) * math.prod(array.shape))
    for position, value in zip(positions, values):
        stored_values[position] = value
    array.__dict__["_values"] = tuple(stored_values)


def is_small(shape):
    return concrete(shape) and math.prod(shape) <= MAX_VALUES


def are_integral(values):
    return all(abs(value) < 2**40 and value % 1 == 0 for value in values)


def cast_values(values, dtype):
    """Return `values` as `dtype` stores them, or None if that involves rounding or wrapping."""
    if values is None or not concrete(values, kind := dtype.kind) or len(values) > MAX_VALUES:
        return None
    types = set(map(type, values))
    if kind == "O" or not values or (types == {float} and certainly(dtype is dtypes.FLOAT64)):
        return tuple(values)
    if kind == "U" or not types <= _REAL_TYPES or kind not in "biuf":
        return tuple(values) if kind == "U" and types == {str} else None
    if kind == "f" and dtype.itemsize < 8 and not all(_is_exact(value) for value in values):
        return None
    stored = _STORAGE_TYPES[kind]
    if types != {stored}:
        if stored is int and not all(math.isfinite(value) for value in values):
            return None
        values = [stored(value) for value in values]
    if stored is int:
        low, high = dtypes.get_bounds(dtype)
        return tuple(values) if low <= min(values) and max(values) <= high else None
    return tuple(values)


def _is_exact(number):
    return not math.isfinite(number) or (
        abs(number) * 4 <= _MAX_EXACT_INTEGER and number * 4 % 1 == 0
    )


def get_strides(shape):
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def gather_values(values, choices, strides):
    """Return the `values` at the Cartesian product of `choices`, which has indices per axis."""
    positions = [0]
    for chosen, stride in zip(choices, strides):
        positions = [start + index * stride for start in positions for index in chosen]
    return tuple([values[position] for position in positions])


def broadcast_values(values, own, shape):
    """Return the `values` of an array of shape `own`, broadcast to `shape`."""
    if values is None or not is_small(shape) or not concrete(own):
        return None
    if own == shape:
        return values
    if len(values) == 1:
        return values * math.prod(shape)
    own = (1,) * (len(shape) - len(own)) + own
    strides = [0 if size == 1 else stride for size, stride in zip(own, get_strides(own))]
    return gather_values(values, [range(size) for size in shape], strides)


def permute_values(values, shape, order):
    if values is None or not concrete(shape):
        return None
    strides = get_strides(shape)
    return gather_values(
        values, [range(shape[axis]) for axis in order], [strides[axis] for axis in order]
    )
