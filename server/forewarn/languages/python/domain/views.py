"""Live views of another value's contents."""

from __future__ import annotations

from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.containers import Dict
from forewarn.languages.python.domain.values import Instance


class View(Value):
    """`keys`, `values` or `items` of a dict."""

    __slots__ = ("kind", "owner")

    def __init__(self, owner: Dict | InstanceDict, kind: str) -> None:
        self.owner = owner
        self.kind = kind
        self.origins = owner.origins


class InstanceDict(Value):
    """An instance's `__dict__`."""

    __slots__ = ("owner",)

    def __init__(self, owner: Instance | Function) -> None:
        self.owner = owner
        self.origins = ()
