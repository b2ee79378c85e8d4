"""The dtypes that pandas itself registers, whose registry is filled as modules are imported."""

import numpy as np
from forewarn_model import certainly, concrete, known
from numpy._model import dtypes
from pandas.core.dtypes.common import pandas_dtype as real_pandas_dtype

_MASKED = (
    *("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64"),
    *("Float32", "Float64"),
)


def _find_dtype_by_name(name):
    import pandas

    if name in _MASKED:
        return getattr(pandas, f"{name}Dtype")()
    if name == "category":
        return pandas.CategoricalDtype(ordered=None)
    if name == "boolean":
        return pandas.BooleanDtype()
    if name == "string":
        return pandas.StringDtype()
    found = dtypes.look_up_dtype(name)
    return found if known(found.name) else None


def pandas_dtype(dtype):
    if certainly(type(dtype) is np.dtype):
        return dtype
    found = _find_dtype_by_name(dtype) if concrete(dtype) and type(dtype) is str else None
    return real_pandas_dtype(dtype) if found is None else found
