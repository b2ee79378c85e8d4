"""Signatures, read from the function's own source. `Signature.bind` is read from `inspect`."""

from enum import IntEnum
from inspect import FullArgSpec, Parameter, Signature, _empty

from forewarn_model import get_suspension_kind, known, list_parameters, unknown


class _ParameterKind(IntEnum):
    POSITIONAL_ONLY = 0
    POSITIONAL_OR_KEYWORD = 1
    VAR_POSITIONAL = 2
    KEYWORD_ONLY = 3
    VAR_KEYWORD = 4


def _create_parameter(name, kind, default):
    result = object.__new__(Parameter)
    result._name, result._kind, result._default = name, _ParameterKind._members_[kind], default
    result._annotation = unknown()
    return result


def signature(obj, *, follow_wrapped=True, **options):
    if not known(obj):
        return unknown()
    while follow_wrapped and hasattr(obj, "__wrapped__") and not hasattr(obj, "__self__"):
        obj = obj.__wrapped__
    is_class = isinstance(obj, type)
    listed = list_parameters(obj.__init__ if is_class else obj, _empty)
    if not known(listed) or (not is_class and hasattr(obj, "__wrapped__") and follow_wrapped):
        return unknown()
    result = object.__new__(Signature)
    result._parameters = {
        parameter[0]: _create_parameter(*parameter) for parameter in listed[int(is_class) :]
    }
    result._return_annotation = unknown()
    return result


def getfullargspec(func):
    listed = list_parameters(func, _empty) if known(func) and isfunction(func) else unknown()
    if not known(listed) or hasattr(func, "__signature__"):
        return unknown()

    def get_names(*kinds):
        return [name for name, kind, _ in listed if kind in kinds]

    defaults = {name: default for name, _, default in listed if default is not _empty}
    return FullArgSpec(
        get_names(0, 1),
        (get_names(2) or [None])[0],
        (get_names(4) or [None])[0],
        tuple(defaults[name] for name in get_names(0, 1) if name in defaults) or None,
        get_names(3),
        {name: defaults[name] for name in get_names(3) if name in defaults} or None,
        unknown(),
    )


def _return_unknown(*arguments, **options):
    return unknown()


currentframe = stack = getdoc = getsource = getmodule = _return_unknown


def isfunction(object):
    return isinstance(object, type(signature))


def cleandoc(doc):
    return unknown(of=str)


def isgeneratorfunction(obj):
    return get_suspension_kind(obj) == "generator"


def iscoroutinefunction(obj):
    return get_suspension_kind(obj) == "coroutine"


def isasyncgenfunction(obj):
    return get_suspension_kind(obj) == "async generator"
