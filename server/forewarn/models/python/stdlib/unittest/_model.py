"""Wrappers for the assertion functions of testing libraries.

These compare contents, which are seldom known, at a cost of thousands of steps. The real function
is evaluated only for a call that it may reject for another reason.
"""

from functools import wraps

from forewarn_model import certainly, concrete, invalidate, known, list_parameters, unknown

_REQUIRED = object()
_VAR_POSITIONAL, _VAR_KEYWORD = 2, 4


def _wrap_valid_calls(real, summarize):
    """Return a wrapper that calls `summarize` if the arguments certainly bind, and else `real`."""
    inner = real
    while certainly(hasattr(inner, "__wrapped__")):
        inner = inner.__wrapped__
    parameters = list_parameters(inner, _REQUIRED)
    if not known(parameters):
        return real
    kinds = tuple(kind for _, kind, _ in parameters)
    positional = [(name, default) for name, kind, default in parameters if kind < _VAR_POSITIONAL]
    min_count = len([name for name, default in positional if certainly(default is _REQUIRED)])
    max_count = float("inf") if _VAR_POSITIONAL in kinds else len(positional)
    names = tuple(name for name, _, _ in parameters)
    takes_any_keyword = _VAR_KEYWORD in kinds

    @wraps(real)
    def wrapper(*arguments, **options):
        count = len(arguments)
        if certainly(min_count <= count <= max_count) and (
            takes_any_keyword
            or certainly(not options or all([name in names[count:] for name in options]))
        ):
            return summarize(arguments, options)
        return real(*arguments, **options)

    return wrapper


def wrap_comparison(real, *containers):
    """Wrap `real`, which raises if its first arguments differ and does not change `containers`."""

    def compare(arguments, options):
        for value in arguments:
            if not (certainly(type(value) in containers) or concrete(value)):
                # It may be an iterator, or have an `__eq__` with effects.
                invalidate(value)
        invalidate(options)
        # As for any opaque operation, a handler around the call is then reachable.
        unknown()

    return _wrap_valid_calls(real, compare)


def _call_opaquely(arguments, options):
    invalidate(arguments, options)
    return unknown()


def wrap_expectation(real):
    """Wrap `real`, which calls a function, or returns an object, that checks an outcome."""
    return _wrap_valid_calls(real, _call_opaquely)
