"""The constructors that are written in Python, and the names bound by `import *`."""

from numpy._model import IS_MODELLED

if IS_MODELLED:
    from numpy._model.compiled import *
    from numpy._model.scalar_names import *
    from numpy._model.shortcuts import *
