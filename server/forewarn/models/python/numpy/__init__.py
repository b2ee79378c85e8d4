"""The modelled names, bound here so that resolving one does not load most of numpy."""

from numpy._model import IS_MODELLED

if IS_MODELLED:
    from numpy._model.compiled import *
    from numpy._model.scalar_names import *
    from numpy._model.shortcuts import *
