"""The base class of every language's abstract values, and their origins in the user's code."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NoReturn

from forewarn.base.types import Location

MAX_ORIGINS = 6


class Origin:
    """The location in the user's code that created a value, or an attribute of such a value."""

    __slots__ = ("_children", "location", "name", "parent")

    def __init__(self, location: Location, parent: Origin | None = None, name: str = "") -> None:
        self.location = location
        self.parent = parent
        self.name = name
        self._children: dict[str, Origin] | None = None

    def get_child(self, name: str) -> Origin:
        """Return the origin of the attribute `name`.

        It is the same object for each read, so that a check can be linked to a later guard.
        """
        if self._children is None:
            self._children = {}
        if name not in self._children:
            self._children[name] = Origin(self.location, self, name)
        return self._children[name]

    def list_ancestors(self) -> list[Origin]:
        """Return this origin, followed by its transitive parents."""
        return [self, *self.parent.list_ancestors()] if self.parent else [self]


Origins = tuple[Origin, ...]


def derive_origins(origins: Origins, name: str) -> Origins:
    """Return the origins of the attribute `name` of a value with `origins`."""
    children: Origins = ()
    for origin in origins:
        children += (origin.get_child(name),)
    return children


def merge_origins(first: Origins, second: Origins) -> Origins:
    if not second or first is second:
        return first
    if not first:
        return second
    for origin in second:
        if origin not in first and len(first) < MAX_ORIGINS:
            first = (*first, origin)
    return first


class Value:
    """The abstract result of an expression."""

    __slots__ = ("origins",)
    origins: Origins

    def __bool__(self) -> NoReturn:
        raise TypeError("an abstract value has three-valued truth: evaluate it to a Truth")


def collect_origins(values: Iterable[Value]) -> Origins:
    origins: Origins = ()
    for value in values:
        if value.origins:
            origins = merge_origins(origins, value.origins) if origins else value.origins
    return origins
