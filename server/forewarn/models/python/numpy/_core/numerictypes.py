"""The scalar types, which the real module adds through `globals()`."""
# ruff: noqa: F405

import builtins

from numpy._model import IS_MODELLED

if IS_MODELLED:
    from numpy._model.scalar_names import *

    # The real tables also hold the platform's own types, which are unknown wherever they appear.
    sctypes = {
        "int": [int8, int16, int32, int64],
        "uint": [uint8, uint16, uint32, uint64],
        "float": [float16, float32, float64, longdouble],
        "complex": [complex64, complex128, clongdouble],
        "others": [bool_, object_, bytes_, str_, void],
    }
    _ALL = (
        *(scalar_type for kinds in sctypes.values() for scalar_type in kinds),
        datetime64,
        timedelta64,
    )
    allTypes = {scalar_type.__name__: scalar_type for scalar_type in _ALL}
    ScalarType = (int, float, complex, builtins.bool, bytes, str, builtins.memoryview, *_ALL)
