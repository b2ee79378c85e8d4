"""The parts of `typing` that matter when a program runs."""

from abc import ABCMeta
from collections import create_namedtuple_members

from forewarn_model import get_class_annotations, get_own_members, known, unknown

Union = Optional = Any = Callable = Tuple = List = Dict = Type = unknown()


class Generic:
    pass


class Protocol(Generic, metaclass=ABCMeta):
    pass


class _Literal:
    def __init__(self, values):
        self.__args__ = values

    @property
    def __origin__(self):
        return Literal

    def __getitem__(self, values):
        values = values if isinstance(values, tuple) else (values,)
        if not known(*values):
            return unknown()
        parts = [value.__args__ if isinstance(value, _Literal) else (value,) for value in values]
        return _Literal(sum(parts, ()))

    def __or__(self, other):
        return unknown()

    __ror__ = __or__


Literal = _Literal(())


def get_args(tp):
    return tp.__args__ if known(tp) and isinstance(tp, _Literal) else unknown(of=tuple)


def TypeVar(*arguments, **options):
    return unknown()


ParamSpec = TypeVarTuple = TypeVar


def NewType(name, tp):
    return lambda value: value


def _return_unchanged(decorated):
    return decorated


final = override = runtime_checkable = overload = no_type_check = _return_unchanged


class _NamedTupleMeta(type):
    def __init__(cls):
        names = tuple(get_class_annotations(cls))
        if names and not hasattr(cls, "_fields"):
            members = get_own_members(cls)
            defaults = {name: members[name] for name in names if name in members}
            for name, member in create_namedtuple_members(names, defaults).items():
                setattr(cls, name, member)

    def __call__(cls, *arguments, **keywords):
        if cls is NamedTuple:
            return unknown()
        return type.__call__(cls, *arguments, **keywords)


class NamedTuple(tuple, metaclass=_NamedTupleMeta):
    pass


class _TypedDictMeta(type):
    def __call__(cls, *arguments, **keywords):
        return unknown() if cls is TypedDict else dict(*arguments, **keywords)


class TypedDict(dict, metaclass=_TypedDictMeta):
    pass
