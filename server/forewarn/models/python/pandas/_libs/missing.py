"""`NA`, and the tests for missing values."""

import math

import numpy as np
from forewarn_model import Compiled, certainly, unknown
from numpy._model import arrays, contents, dtypes
from pandas._libs.tslibs.nattype import NaT


class NAType(Compiled):
    _immutable_fields = ()
    _absent_members = (
        "__iter__",
        "__len__",
        "__call__",
        "__array__",
        "_typ",
        "dtype",
        "ndim",
        "shape",
    )

    def __new__(cls):
        return NA

    def __bool__(self):
        raise TypeError("boolean value of NA is ambiguous")  # site: pandas.na.truth

    def __repr__(self):
        return "<NA>"


NA = object.__new__(NAType)


def checknull(val, inf_as_na=False):
    if certainly(val is None or val is NA or val is NaT):
        return True
    if certainly(type(val) is float or isinstance(val, np.floating)):
        return math.isnan(float(val)) if certainly(not inf_as_na) else unknown(val, of=bool)
    is_present = isinstance(val, (str, bytes, int, list, tuple, dict, np.ndarray, np.bool_))
    return False if certainly(is_present or type(val) is np.int64) else unknown(val, of=bool)


def isnaobj(arr, inf_as_na=False):
    values = contents.get_values(arr) if certainly(type(arr) is np.ndarray) else None
    missing = None if values is None else tuple([checknull(value, inf_as_na) for value in values])
    return arrays.create_array(arr.shape, dtypes.BOOL, missing)


isna_string = isnaobj
