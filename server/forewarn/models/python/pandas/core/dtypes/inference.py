"""A fast path for the hashability check that every subscript makes, for common key types."""

import numpy as np
from forewarn_model import certainly
from pandas.core.dtypes.inference import is_hashable as real_is_hashable

_HASHABLE = {str: True, int: True, type(None): True, list: False, dict: False, np.ndarray: False}


def is_hashable(obj, allow_slice=True):
    kind = type(obj)
    if certainly(kind in _HASHABLE):
        return _HASHABLE[kind]
    if certainly(kind.__name__ in ("Series", "DataFrame") and hasattr(kind, "_typ")):
        return False
    return real_is_hashable(obj, allow_slice)
