"""Taking from an ndarray, which the real function does with a compiled kernel for each dtype."""

import math

import numpy as np
from forewarn_model import certainly, concrete, known, unknown
from numpy._model import arrays, contents, dtypes, shapes
from pandas.core.array_algos.take import _take_nd_ndarray as real_take


def _can_hold_fill_value(dtype, fill_value):
    if certainly(dtype.kind == "O"):
        return True
    if not concrete(fill_value):
        return False
    if certainly(dtype.kind == "f"):
        return type(fill_value) is float and math.isnan(fill_value)
    return certainly(dtype.kind == "i") and type(fill_value) is int and fill_value == -1


def _take_known_values(arr, positions, axis, shape):
    values = contents.get_values(arr)
    if (
        values is None
        or not contents.is_small(shape)
        or max(positions, default=0) >= arr.shape[axis]
    ):
        return None
    choices = shapes.replace_axis(tuple([range(size) for size in arr.shape]), axis, positions)
    return contents.gather_values(values, choices, contents.get_strides(arr.shape))


def _take_nd_ndarray(arr, indexer, axis, fill_value, allow_fill):
    is_plain = certainly(type(arr) is np.ndarray and type(indexer) is np.ndarray)
    if not is_plain or not certainly(indexer.ndim == 1 and 0 <= axis < arr.ndim):
        return real_take(arr, indexer, axis, fill_value, allow_fill)
    shape = shapes.replace_axis(arr.shape, axis, indexer.shape[0])
    positions = contents.get_values(indexer) if certainly(indexer.dtype is dtypes.INT64) else None
    if positions is not None and min(positions, default=0) >= 0:
        return arrays.create_array(
            shape, arr.dtype, _take_known_values(arr, positions, axis, shape)
        )
    keeps_type = (known(allow_fill) and certainly(not allow_fill)) or _can_hold_fill_value(
        arr.dtype, fill_value
    )
    return arrays.create_array(shape, arr.dtype if keeps_type else unknown())
