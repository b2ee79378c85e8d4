"""Classes, and the one `Class` that represents each built-in type."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, Final, Protocol
from weakref import WeakSet

from forewarn.absint.undo_log import LIBRARY_TIME, Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.syntax.source import Source


class ClassNamespace(Protocol):
    """A class body whose members are evaluated on demand."""

    def get_value(self, name: str) -> Value | None: ...

    def list_names(self) -> list[str]: ...

    @property
    def has_calls(self) -> bool: ...


class ClassStore(Store):
    """A class's slots. A write clears the lookup caches of the class and its subclasses."""

    __slots__ = ("subclasses",)

    def __init__(self) -> None:
        super().__init__()
        self.subclasses: WeakSet[Class] = WeakSet()

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        self.clear_lookup_caches()

    def pop(self, name: str, default: Any = None, /) -> Any:
        self.clear_lookup_caches()
        return super().pop(name, default)

    def clear_lookup_caches(self) -> None:
        for subclass in self.subclasses:
            subclass.member_cache.clear()
            subclass.non_data_members.clear()


class Class(Mutable):
    __slots__ = (
        "__weakref__",
        "bases",
        "fields",
        "has_opaque_base",
        "has_opaque_metaclass",
        "host",
        "member_cache",
        "metaclass",
        "module",
        "mro",
        "name",
        "namespace",
        "non_data_members",
        "opaque_base",
        "query_cache",
        "source",
    )
    slots: ClassStore

    def __init__(self, name: str, module: str, source: Source | None = None) -> None:
        super().__init__()
        self.slots = ClassStore()
        self.name = name
        self.module = module
        self.source = source
        self.bases: Sequence[Value] = ()
        self.mro: Sequence[Class] = (self,)
        self.metaclass: Class | None = None
        # The body of a top-level class, evaluated lazily by name.
        self.namespace: ClassNamespace | None = None
        # The annotated names of its body, with their annotations.
        self.fields: dict[str, ast.expr] = {}
        self.host: type | None = None
        # If this class is a placeholder for an opaque base, the value of that base.
        self.opaque_base: Value | None = None
        # This class or one of its ancestors is such a placeholder.
        self.has_opaque_base = False
        # A metaclass that was not evaluated may have changed any member.
        self.has_opaque_metaclass = False
        # The results of lookups along the MRO, by name.
        self.member_cache: dict[str, Value | None] = {}
        # The part of `member_cache` for which an instance's own field takes precedence.
        self.non_data_members: dict[str, Value | None] = {}
        # Memoized queries whose results cannot change.
        self.query_cache: dict[Hashable, Any] = {}

    def mark_frozen(self, time: int = LIBRARY_TIME) -> None:
        super().mark_frozen(time)
        self.slots.clear_lookup_caches()


def _create_builtin_class(host: type) -> Class:
    cls = Class(host.__name__, host.__module__)
    cls.host = host
    cls.is_frozen = True
    cls.bases = [get_builtin_class(base) for base in host.__bases__]
    cls.mro = [cls, *(get_builtin_class(base) for base in host.__mro__[1:])]
    return cls


get_builtin_class: Callable[[type], Class] = cache(_create_builtin_class)

OBJECT: Final = get_builtin_class(object)
TYPE: Final = get_builtin_class(type)
STR: Final = get_builtin_class(str)
INT: Final = get_builtin_class(int)
FLOAT: Final = get_builtin_class(float)
BOOL: Final = get_builtin_class(bool)
TUPLE: Final = get_builtin_class(tuple)

# The base of each model of a compiled class: a member that the model omits is unknown, not absent.
COMPILED: Final = Class("Compiled", "forewarn_model")
COMPILED.is_frozen = True
COMPILED.bases = [OBJECT]
COMPILED.mro = [COMPILED, OBJECT]
