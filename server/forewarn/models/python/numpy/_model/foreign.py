"""Predicates for other libraries' arrays. The real ones inspect `sys.modules`."""

from forewarn_model import certainly, known, unknown

import numpy

_PLAIN = (numpy.ndarray, numpy.generic, list, tuple, range, int, float, complex, str, type(None))


def _issubclass_fast(cls, modname, clsname):
    if not known(cls):
        return unknown(cls, of=bool)
    if modname == "numpy":
        return issubclass(cls, getattr(numpy, clsname))
    return False if certainly(issubclass(cls, _PLAIN)) else unknown(cls, of=bool)


def exclude_plain_values(test):
    return lambda value: False if certainly(isinstance(value, _PLAIN)) else test(value)
