"""The array API namespace over numpy, which its vendored copies fill through `globals()`."""

import numpy
from numpy import eye, full_like, linspace
from numpy._model.compiled import *
from numpy._model.scalar_names import *
from numpy._model.shortcuts import *


def __getattr__(name):
    return getattr(numpy, name)
