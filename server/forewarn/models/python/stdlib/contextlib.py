"""A generator runs up to its `yield`; state that the rest may change is invalidated on exit."""

from contextlib import ContextDecorator
from functools import wraps

from forewarn_model import advance_generator, invalidate, unknown


class _GeneratorContext(ContextDecorator):
    def __init__(self, func, args, keywords):
        self.gen = func(*args, **keywords)
        self.again = lambda: _GeneratorContext(func, args, keywords)

    def _recreate_cm(self):
        return self.again()

    def __enter__(self):
        return advance_generator(self.gen)

    def __exit__(self, kind, error, traceback):
        invalidate(self.gen)
        return kind is not None and unknown(of=bool)


def contextmanager(func):
    @wraps(func)
    def helper(*args, **keywords):
        return _GeneratorContext(func, args, keywords)

    return helper
