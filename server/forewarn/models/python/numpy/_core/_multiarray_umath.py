"""numpy's compiled core."""

from numpy._model import IS_MODELLED

if IS_MODELLED:
    from numpy._model.compiled import *
    from numpy._model.conversion import _array_converter
    from numpy._model.einsum import c_einsum
    from numpy._model.products import correlate
    from numpy._model.reductions import count_nonzero
    from numpy._model.searching import interp
    from numpy._model.shapes import normalize_axis_index

    correlate2 = correlate
