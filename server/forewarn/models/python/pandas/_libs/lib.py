"""The predicates that pandas' validators call, and the inference of a type from values."""

import numpy as np
from forewarn_model import certainly, concrete, invalidate, known, unknown
from numpy._model import arrays, contents, conversion, dtypes
from pandas._libs.missing import NA
from pandas._libs.tslibs.nattype import NaT
from pandas._libs.tslibs.timedeltas import Timedelta
from pandas._libs.tslibs.timestamps import Timestamp
from pandas._model.inferring import (
    ensure_string_array,
    infer_dtype,
    is_string_array,
    maybe_convert_objects,
)

i8max = 2**63 - 1
u8max = 2**64 - 1


class _NoDefault:
    def __repr__(self):
        return "<no_default>"


no_default = _NoDefault()

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_CONTAINERS = (list, tuple, dict, range, np.ndarray, set, frozenset)


def is_scalar(val):
    kind = type(val)
    if not known(kind):
        return unknown(val, of=bool)
    if kind in _SCALARS or val is NA or val is NaT or kind in (Timestamp, Timedelta):
        return True
    if kind in _CONTAINERS or kind is slice or val is no_default or val is ...:
        return False
    if certainly(isinstance(val, np.generic)):
        return True
    is_other = hasattr(kind, "_typ") or isinstance(val, type) or kind is type(is_scalar)
    return False if certainly(is_other and not isinstance(val, str)) else unknown(val, of=bool)


def is_list_like(obj, allow_sets=True):
    kind = type(obj)
    if not known(kind):
        return unknown(obj, of=bool)
    if kind is np.ndarray:
        return obj.ndim != 0
    if kind in (list, tuple, dict, range):
        return True
    if kind in _SCALARS or isinstance(obj, (str, bytes, type)):
        return False
    if isinstance(obj, (set, frozenset)):
        return bool(allow_sets)
    if getattr(obj, "__iter__", None) is None:
        return False
    is_plain = allow_sets and not (hasattr(obj, "ndim") and obj.ndim == 0)
    return True if certainly(is_plain) else unknown(obj, of=bool)


def is_iterator(obj):
    kind = type(obj)
    if certainly(kind in _SCALARS or kind in _CONTAINERS):
        return False
    return hasattr(kind, "__next__") if known(kind) else unknown(obj, of=bool)


def is_integer(obj):
    return isinstance(obj, (int, np.integer)) and not isinstance(obj, (bool, np.timedelta64))


def is_int_or_none(obj):
    return obj is None or is_integer(obj)


def is_float(obj):
    return isinstance(obj, (float, np.floating))


def is_complex(obj):
    return isinstance(obj, (complex, np.complexfloating))


def is_bool(obj):
    return isinstance(obj, (bool, np.bool_))


def is_decimal(obj):
    return False if certainly(type(obj) in _SCALARS + _CONTAINERS) else unknown(obj, of=bool)


def is_pyarrow_array(obj):
    is_other = type(obj) in _SCALARS + _CONTAINERS or hasattr(obj, "_typ")
    return False if certainly(is_other) else unknown(obj, of=bool)


def is_np_dtype(dtype, kinds=None):
    return isinstance(dtype, np.dtype) and (kinds is None or dtype.kind in kinds)


def item_from_zerodim(val):
    if not known(type(val)) or (type(val) is np.ndarray and not known(val.ndim)):
        return conversion.create_opaque_result(val)
    return val[()] if type(val) is np.ndarray and val.ndim == 0 else val


def is_all_arraylike(obj):
    return all(isinstance(item, (list, np.ndarray)) or hasattr(item, "_data") for item in obj)


def is_bool_list(obj):
    return all(is_bool(item) for item in obj)


def dtypes_all_equal(types):
    return all(dtype == types[0] for dtype in types[1:])


def _get_array_values(array):
    return contents.get_values(array) if certainly(type(array) is np.ndarray) else None


def is_range_indexer(left, n):
    values = _get_array_values(left)
    if values is None or not concrete(n):
        return False if certainly(left.size != n) else unknown(left, of=bool)
    return len(values) == n and values == tuple(range(n))


def is_sequence_range(sequence, step):
    values = _get_array_values(sequence)
    if not values or not certainly(step != 0):
        return unknown(sequence, of=bool)
    return values == tuple(range(values[0], values[0] + step * len(values), step))


def to_object_array(rows, min_width=0):
    widths = {len(row) for row in rows}
    is_rectangular = certainly(len(widths) == 1 and min_width == 0) and concrete(rows)
    if is_rectangular and all(type(cell) in conversion.CONSTANTS for row in rows for cell in row):
        return np.array(rows, dtype=object)
    shape = (len(rows), max(min_width, *widths))
    invalidate(rows)
    return arrays.create_array(shape, dtypes.OBJECT)


to_object_array_tuples = to_object_array


def array_equivalent_object(left, right):
    first, second = _get_array_values(left), _get_array_values(right)
    if first is None or second is None or {type(item) for item in first + second} != {str}:
        return unknown(left, right, of=bool)
    return first == second


def array_equivalent_bytes(left, right):
    first, second = _get_array_values(left), _get_array_values(right)
    if first is None or second is None or not certainly(left.dtype is right.dtype is dtypes.INT64):
        return unknown(left, right, of=bool)
    return first == second and left.shape == right.shape


def maybe_indices_to_slice(indices, max_len):
    values = _get_array_values(indices)
    if certainly(isinstance(max_len, np.integer)):
        max_len = int(max_len)
    if values is None or not concrete(max_len):
        return conversion.create_opaque_result(indices)
    if not values:
        return slice(0, 0)
    first, last = values[0], values[-1]
    if not (0 <= first < max_len and 0 <= last < max_len):
        return indices
    if len(values) == 1:
        return slice(first, first + 1, None)
    step = values[1] - first
    if step == 0 or values != tuple(range(first, first + step * len(values), step)):
        return indices
    return slice(first, last + 1 if step > 0 else last - 1 if last else None, step)


def get_reverse_indexer(indexer, length):
    values, indices = _get_array_values(indexer), None
    if values is not None and contents.is_small((length,)):
        latest = {value: index for index, value in enumerate(values)}
        indices = tuple([latest.get(target, -1) for target in range(length)])
    return arrays.create_array((length,), dtypes.INT64, indices)
