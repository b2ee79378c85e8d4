"""The common dtype of strings and numbers, which the real function finds by hashing dtypes."""

import numpy as np
from forewarn_model import certainly, known
from numpy._model import dtypes
from pandas.core.dtypes.cast import find_common_type as real_find_common_type


def _classify_dtype(dtype):
    if certainly(type(dtype) is np.dtype):
        return "number" if dtypes.is_numeric(dtype) else "other"
    return "text" if certainly(type(dtype).__name__ == "StringDtype") else "other"


def find_common_type(types):
    is_concrete = certainly(type(types) is list) and known(len(types))
    if is_concrete and {_classify_dtype(dtype) for dtype in types} == {"number", "text"}:
        return dtypes.OBJECT
    return real_find_common_type(types)
