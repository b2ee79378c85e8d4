"""Copying, without the pickling protocol."""

from forewarn_model import create_opaque_instance, invalidate, known, unknown

_IMMUTABLE_TYPES = (
    type(None),
    bool,
    int,
    float,
    complex,
    str,
    bytes,
    range,
    type,
    type(lambda: None),
)


def _copy_object(x, hook, arguments, inner):
    if not known(x):
        return unknown(x)
    cls = type(x)
    if cls in _IMMUTABLE_TYPES:
        return x
    if cls in (tuple, list):
        return cls([inner(item) for item in x])
    if cls is dict:
        return {key: inner(value) for key, value in x.items()}
    if cls in (set, frozenset):
        return cls(x)
    if hasattr(x, "__next__"):
        # The copy of an iterator may consume the same source.
        invalidate(x)
        return unknown(x)
    if hasattr(x, "_name_"):
        return x
    if hasattr(cls, hook):
        return getattr(x, hook)(*arguments)
    is_plain = not isinstance(x, (tuple, list, dict, set, str, int, float))
    if not is_plain or cls.__reduce_ex__ is not object.__reduce_ex__:
        return unknown(x)
    if cls.__reduce__ is not object.__reduce__ or hasattr(cls, "__setstate__"):
        return create_opaque_instance(cls)
    result = object.__new__(cls)
    result.__dict__.update({name: inner(value) for name, value in x.__dict__.items()})
    return result


def copy(x):
    return _copy_object(x, "__copy__", (), lambda part: part)


def deepcopy(x, memo=None):
    return _copy_object(x, "__deepcopy__", ({},), deepcopy)
