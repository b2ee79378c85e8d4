"""Dispatch from functions such as `numpy.sum` to array methods, without the fallback call."""

from numpy._core.fromnumeric import _wrapfunc as real_wrapfunc
from numpy._model import conversion


def _wrapit(obj, method, *arguments, **options):
    array = conversion.to_operand(obj)
    if array is None:
        return conversion.create_opaque_result(obj, options)
    return getattr(array, method)(*arguments, **options)


def _wrapfunc(obj, method, *arguments, **options):
    call = _wrapit if conversion.is_plain(obj) else real_wrapfunc
    return call(obj, method, *arguments, **options)
