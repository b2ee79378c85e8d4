"""Dtype inference from plain Python values: numbers, strings and None."""

import math

import numpy as np
from forewarn_model import certainly, concrete, known, unknown
from numpy._model import arrays, contents, conversion, dtypes
from pandas._config import using_string_dtype

_BY_KIND = {"b": "boolean", "i": "integer", "u": "integer", "f": "floating", "c": "complex"}
_BY_TYPE = {bool: "boolean", int: "integer", float: "floating", str: "string"}


def _get_plain_values(value):
    if certainly(type(value) is np.ndarray):
        return contents.get_values(value)
    is_concrete = certainly(type(value) in (list, tuple) and len(value) <= contents.MAX_VALUES)
    is_plain = is_concrete and concrete(value) and {type(n) for n in value} <= conversion.CONSTANTS
    return tuple(value) if is_plain else None


def _is_missing(value):
    return value is None or value != value


def infer_dtype(value, skipna=True):
    if certainly(type(value) is not list and type(value) is not tuple):
        dtype = getattr(value, "dtype", None)
        if certainly(type(dtype) is np.dtype) and dtypes.is_numeric(dtype):
            return _BY_KIND[dtype.kind]
        if certainly(type(dtype) is not np.dtype and dtype.type is str and dtype.kind == "O"):
            return "string"
    values = _get_plain_values(value)
    if values is None or not known(skipna) or any(_is_missing(item) for item in values):
        return unknown(value, of=str)
    types = [_BY_TYPE.get(item) for item in {type(item) for item in values}]
    if not values:
        return (
            "string"
            if certainly(type(value) is np.ndarray and value.dtype.kind == "U")
            else "empty"
        )
    return types[0] if len(types) == 1 and types[0] else unknown(value, of=str)


def is_string_array(values, skipna=False):
    stored_values = _get_plain_values(values)
    if not stored_values or not known(skipna):
        return unknown(values, of=bool)
    if all(type(value) is str for value in stored_values):
        return True
    is_other = any(type(value) is not str and not _is_missing(value) for value in stored_values)
    return False if is_other else unknown(values, of=bool)


def ensure_string_array(arr, na_value=math.nan, convert_na_value=True, copy=True, skipna=True):
    values = _get_plain_values(arr)
    if values is not None and certainly(type(arr) is not np.ndarray or (copy and arr.ndim == 1)):
        is_text = all(type(value) is str for value in values)
        return arrays.create_array((len(values),), dtypes.OBJECT, values if is_text else None)
    if values is not None and arr.dtype.kind == "O" and all(type(value) is str for value in values):
        return arrays.create_view(arr, arr.shape, values)
    shape = arr.shape if certainly(type(arr) is np.ndarray) else unknown(of=tuple)
    conversion.create_opaque_result(arr)
    return arrays.create_array(shape, dtypes.OBJECT)


def _create_string_array(values, are_labels):
    from pandas.core.arrays.string_ import StringArray, StringDtype

    dtype = StringDtype(na_value=math.nan)
    stored_values = tuple([math.nan if _is_missing(value) else value for value in values])
    array = arrays.create_array((len(stored_values),), dtypes.OBJECT, stored_values)
    # Label lookup is the same with and without pyarrow storage.
    if are_labels or certainly(dtype.storage == "python"):
        return StringArray._simple_new(array, dtype)
    return dtype.construct_array_type()._from_sequence(array, dtype=dtype)


def from_values(values, may_be_strings, are_labels=False):
    """Return the array that pandas infers for `values`, None for object dtype, or unknown."""
    types = {type(value) for value in values}
    if types == {bool}:
        return arrays.create_array((len(values),), dtypes.BOOL, values)
    if types <= {int, float, type(None)} and types != {type(None)} and values:
        if int in types and any(type(value) is int and abs(value) >= 2**53 for value in values):
            return unknown()
        if types == {int}:
            return arrays.create_array((len(values),), dtypes.INT64, values)
        numbers = tuple([math.nan if value is None else float(value) for value in values])
        return arrays.create_array((len(values),), dtypes.FLOAT64, numbers)
    if str not in types:
        return unknown()
    if not may_be_strings or (
        types != {str} and not all(type(n) is str or _is_missing(n) for n in values)
    ):
        return None
    is_inferred = using_string_dtype()
    if not known(is_inferred):
        return unknown()
    return _create_string_array(values, are_labels) if is_inferred else None


def maybe_convert_objects(
    objects,
    *,
    try_float=False,
    convert_numeric=True,
    convert_non_numeric=False,
    convert_to_nullable_dtype=False,
    dtype_if_all_nat=None,
):
    values = _get_plain_values(objects)
    if not values or not certainly(not try_float and not convert_to_nullable_dtype):
        return conversion.create_opaque_result(objects)
    result = from_values(values, convert_non_numeric)
    if not known(result, convert_numeric):
        return conversion.create_opaque_result(objects)
    return (
        objects
        if result is None or (type(result) is np.ndarray and not convert_numeric)
        else result
    )
