"""`functools`, without the caches and the copying of documentation. Checked on Python 3.11."""

from forewarn_model import Compiled, bind_method, call_memoized, invalidate, known, unknown


def update_wrapper(wrapper, wrapped, assigned=None, updated=None):
    name = getattr(wrapped, "__name__", None)
    if known(name) and name is not None:
        wrapper.__name__ = name
    if known(wrapped) and type(wrapped) is type(wraps) and updated is None:
        for key, value in wrapped.__dict__.items():
            setattr(wrapper, key, value)
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped, assigned=None, updated=None):
    return lambda wrapper: update_wrapper(wrapper, wrapped, assigned, updated)


class partial(Compiled):
    _immutable_fields = ("func", "args", "_keywords")

    def __init__(self, func, /, *args, **keywords):
        self.func = func
        self.args = args
        self._keywords = tuple(keywords.items())

    def __call__(self, /, *args, **keywords):
        return self.func(*self.args, *args, **{**dict(self._keywords), **keywords})

    def __bool__(self):
        return True


class _cached(Compiled):
    _immutable_fields = ("__wrapped__",)

    def __init__(self, function):
        self.__wrapped__ = function

    def __call__(self, /, *args, **keywords):
        result = call_memoized(self.__wrapped__, args, keywords)
        # An earlier call may have returned the same object, which may have been mutated since.
        invalidate(result)
        return result

    def __get__(self, instance, owner=None):
        return self if instance is None else bind_method(self, instance)


def lru_cache(maxsize=128, typed=False):
    if not known(maxsize):
        # It may be a size or the function itself.
        return unknown()
    return _cached(maxsize) if callable(maxsize) else _cached


cache = _cached


class cached_property:
    def __init__(self, func):
        self.func = func
        self.attrname = None

    def __set_name__(self, owner, name):
        self.attrname = name

    def __get__(self, instance, owner=None):
        if instance is None:
            return self
        value = instance.__dict__[self.attrname or unknown()] = self.func(instance)
        return value


def total_ordering(cls):
    for name in ("__lt__", "__le__", "__gt__", "__ge__"):
        if getattr(cls, name) is getattr(object, name):
            setattr(cls, name, unknown())
    return cls


def singledispatch(func):
    # Any module may register another implementation.
    return unknown(func)


singledispatchmethod = singledispatch
