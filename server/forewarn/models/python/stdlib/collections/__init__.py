"""The compiled containers, and `namedtuple`. Checked on Python 3.11."""

from forewarn_model import Compiled, concrete, invalidate, known, unknown


class OrderedDict(dict):
    def copy(self):
        return type(self)(self)

    def move_to_end(self, key, last=True):
        invalidate(self)

    def popitem(self, last=True):
        invalidate(self)
        return unknown()


class defaultdict(dict):
    def __init__(self, default_factory=None, /, *arguments, **keywords):
        self.default_factory = default_factory
        dict.__init__(self, *arguments, **keywords)

    def __missing__(self, key):
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value

    def copy(self):
        return type(self)(self.default_factory, self)


class deque(Compiled):
    _virtual_bases = ("MutableSequence", "Sequence")

    def __init__(self, iterable=(), maxlen=None):
        if known(maxlen) and isinstance(maxlen, int) and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        invalidate(list(iterable))


def _count_elements(mapping, iterable):
    for item in iterable:
        mapping[item] = mapping.get(item, 0) + 1


def _create_field_property(position):
    return property(lambda self: tuple.__getitem__(self, position))


def _replace(self, /, **changes):
    return type(self)(**{**self._asdict(), **changes})


def create_namedtuple_members(names, defaults):
    listed = "".join(f"{name}, " for name in names)
    signature = ", ".join(f"{n}=_defaults[{n!r}]" if n in defaults else n for n in names)
    new = eval(
        f"lambda _cls, {signature}: _new(_cls, ({listed}))",
        {"_defaults": defaults, "_new": tuple.__new__},
    )
    return {
        "__new__": staticmethod(new),
        "_fields": tuple(names),
        "_field_defaults": defaults,
        "_make": classmethod(lambda cls, iterable: tuple.__new__(cls, iterable)),
        "_asdict": lambda self: dict(zip(names, self)),
        "_replace": _replace,
        **{name: _create_field_property(position) for position, name in enumerate(names)},
    }


def namedtuple(typename, field_names, *, rename=False, defaults=None, module=None):
    if rename or not concrete(field_names):
        return unknown()
    names = field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names
    field_defaults = dict(zip(reversed(names), reversed(tuple(defaults or ()))))
    return type(typename, (tuple,), create_namedtuple_members(tuple(names), field_defaults))
