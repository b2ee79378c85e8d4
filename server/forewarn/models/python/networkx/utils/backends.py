"""Dispatch calls networkx's own code unless a backend is requested. Checked on networkx 3.6."""

from functools import wraps

from forewarn_model import invalidate, unknown


def _dispatchable(func=None, *, implemented_by_nx=True, **options):
    def decorate_function(func):
        @wraps(func)
        def dispatch_call(*args, backend=None, **kwargs):
            if backend is not None or not implemented_by_nx:
                invalidate(args, kwargs)
                return unknown()
            return func(*args, **kwargs)

        return dispatch_call

    return decorate_function if func is None else decorate_function(func)
