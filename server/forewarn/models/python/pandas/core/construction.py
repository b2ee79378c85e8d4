"""A fast path from a list of plain values to an array, which every constructor needs."""

import numpy as np
from forewarn_model import certainly, concrete, known
from numpy._model import contents, conversion, dtypes
from pandas._model import inferring
from pandas.core.construction import sanitize_array as real_sanitize_array


def _infer_plain_array(data, are_labels):
    if type(data) is np.ndarray:
        return data if data.ndim == 1 and dtypes.is_numeric(data.dtype) else None
    if type(data) is range:
        return np.array(data) if len(data) else None
    if type(data) is not list or not certainly(0 < len(data) <= conversion.MAX_ITEMS):
        return None
    types = {type(item) for item in data}
    if certainly(types == {int} or types == {float} or types == {bool}):
        return np.array(data)
    is_plain = concrete(data) and types <= conversion.CONSTANTS and len(data) <= contents.MAX_VALUES
    return inferring.from_values(tuple(data), True, are_labels) if is_plain else None


def _is_plain(data, index):
    if not certainly(type(data) in (list, range, np.ndarray)):
        return False
    # One value is repeated to the length of the index.
    return certainly(getattr(data, "ndim", 1) == 1) and (
        certainly(index is None) or certainly(len(data) != 1) or certainly(len(index) == 1)
    )


def sanitize_array(data, index, dtype=None, copy=False, **options):
    is_plain = certainly(dtype is None) and _is_plain(data, index)
    result = _infer_plain_array(data, certainly(index is None)) if is_plain else None
    if known(result, copy) and result is not None:
        return result.copy() if copy and result is data else result
    return real_sanitize_array(data, index, dtype, copy, **options)
