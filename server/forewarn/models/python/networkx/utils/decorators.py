"""The wrapper that `argmap` generates on a function's first call. Checked on networkx 3.6."""

from functools import wraps

from forewarn_model import invalidate, known, list_parameters, unknown


def _list_wrapped_parameters(function):
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return list_parameters(function, _list_wrapped_parameters)


class argmap:
    def __init__(self, func, *args, try_finally=False):
        self._func = func
        self._args = args
        self._finally = try_finally

    def __call__(self, f):
        listed = _list_wrapped_parameters(f) if known(f) else unknown()
        if not known(listed):
            return unknown()
        positional = [name for name, kind, _ in listed if kind < 2]
        defaults = {
            name: default for name, _, default in listed if default is not _list_wrapped_parameters
        }
        is_supported = not self._finally and not any(isinstance(a, tuple) for a in self._args)
        mapped = tuple(
            positional[argument] if isinstance(argument, int) else argument
            for argument in self._args
        )
        indices = tuple((n, positional.index(n) if n in positional else None) for n in mapped)
        convert = self._func

        @wraps(f)
        def wrapper(*args, **kwargs):
            if not is_supported or not known(args):
                invalidate(args, kwargs)
                return unknown()
            for name, index in indices:
                if index is not None and index < len(args):
                    args = (*args[:index], convert(args[index]), *args[index + 1 :])
                else:
                    kwargs[name] = convert(kwargs[name] if name in kwargs else defaults[name])
            return f(*args, **kwargs)

        return wrapper
