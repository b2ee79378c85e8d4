"""A fast path for `linspace` of two Python numbers, which avoids a dozen array operations."""

from forewarn_model import certainly

from numpy._core.function_base import linspace as real_linspace
from numpy._model import creation, shapes


def linspace(start, stop, num=50, endpoint=True, *rest, **options):
    count = shapes.to_integer(num)
    is_simple = not rest and not options and certainly({type(start), type(stop)} <= {int, float})
    if is_simple and not certainly(count < 0):
        return creation.create_linspace(start, stop, count, endpoint)
    return real_linspace(start, stop, num, endpoint, *rest, **options)
