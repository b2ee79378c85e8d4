"""The compiled names, which the real module binds with `import *`."""

from numpy._model import IS_MODELLED

if IS_MODELLED:
    from numpy._model.compiled import *
