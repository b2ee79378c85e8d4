"""The compiled backend dispatch: scipy's own backend, unless the project sets another."""

from functools import wraps

from forewarn_model import is_name_mentioned, unknown
from scipy.fft import _basic_backend

_SETTERS = ("set_backend", "set_global_backend", "register_backend")


def _dispatch(func):
    default = getattr(_basic_backend, func.__name__)

    @wraps(default)
    def call_backend(*args, **kwargs):
        if any([is_name_mentioned(setter, here=True) for setter in _SETTERS]):
            return unknown()(*args, **kwargs)
        return default(*args, **kwargs)

    return call_backend
