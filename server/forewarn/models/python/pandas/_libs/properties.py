"""The descriptors behind cached values and the `index` and `columns` attributes."""

from forewarn_model import certainly, invalidate


class cache_readonly:
    _immutable_fields = ("fget", "name")

    def __init__(self, fget):
        self.fget = fget
        self.name = fget.__name__

    def __get__(self, instance, owner=None):
        if instance is None:
            return self
        cache = instance.__dict__.get("_cache")
        if certainly(cache is None):
            cache = instance.__dict__["_cache"] = {}
        if certainly(self.name in cache):
            return cache[self.name]
        is_first = certainly(self.name not in cache)
        value = self.fget(instance)
        if is_first:
            cache[self.name] = value
        else:
            # The cache may hold an earlier result, which may have been mutated since.
            invalidate(value)
        return value

    def __set__(self, instance, value):
        raise AttributeError("Can't set attribute")


class AxisProperty:
    _immutable_fields = ("axis",)

    def __init__(self, axis=0, doc=""):
        self.axis = axis

    def __get__(self, instance, owner=None):
        return self if instance is None else instance._mgr.axes[self.axis]

    def __set__(self, instance, value):
        instance._set_axis(self.axis, value)
