"""The compiled names, which the real module binds with `import *`."""

from numpy._model import IS_MODELLED

if IS_MODELLED:
    from numpy._core._multiarray_umath import (
        c_einsum,
        correlate,
        correlate2,
        count_nonzero,
        interp,
        normalize_axis_index,
    )
    from numpy._model.compiled import *
