"""The casts and checks that indexing calls."""

import numpy as np
from forewarn_model import certainly, unknown
from numpy._model import contents


def ensure_platform_int(arr):
    return np.asarray(arr, np.intp)


def ensure_int64(arr):
    return np.asarray(arr, np.int64)


def ensure_float64(arr):
    return np.asarray(arr, np.float64)


def ensure_object(arr):
    if not certainly(type(arr) in (np.ndarray, list)):
        return unknown(arr) if type(arr) is not np.ndarray else arr.astype(object, copy=False)
    return np.asarray(arr, object)


def is_monotonic(arr, timelike):
    values = contents.get_values(arr) if certainly(arr.dtype.kind == "i" and not timelike) else None
    if values is None:
        return unknown(arr, of=bool), unknown(arr, of=bool), unknown(arr, of=bool)
    ordered = sorted(values)
    return list(values) == ordered, list(values) == ordered[::-1], unknown(arr, of=bool)


def validate_limit(nobs, limit=None):
    if limit is None:
        return nobs
    if not isinstance(limit, (int, np.integer)) or isinstance(limit, bool):
        raise ValueError("Limit must be an integer")  # site: pandas.limit.type
    if limit < 1:
        raise ValueError("Limit must be greater than 0")  # site: pandas.limit.range
    return limit
