"""Tuples, slices, lists, dicts and sets."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Final, NamedTuple

from forewarn.absint.undo_log import Store
from forewarn.absint.values import Origins, Value
from forewarn.languages.python.domain.mutable import ITEMS, Mutable
from forewarn.languages.python.domain.unknowns import Unknown

MAX_DEEP_SIZE = 10_000


class Tuple(Value):
    __slots__ = ("deep_size", "items")

    def __init__(self, items: Sequence[Value], origins: Origins = ()) -> None:
        self.items = tuple(items)
        self.origins = origins
        # The item count at all depths. `t = (t, t)` doubles it, and the cost of each traversal.
        self.deep_size: int = len(items)
        for item in items:
            if type(item) is Tuple:
                self.deep_size += item.deep_size
        if self.deep_size > MAX_DEEP_SIZE:
            self.items = tuple(
                Unknown() if type(element) is Tuple else element for element in items
            )
            self.deep_size = len(items)


class Slice(Value):
    __slots__ = ("parts",)

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.parts = (start, stop, step)
        self.origins = ()


class List(Mutable):
    __slots__ = ()

    def __init__(self, items: Sequence[Value] | None, origins: Origins = ()) -> None:
        self.origins = origins
        self.slots = Store()
        self.is_frozen = False
        self.slots[ITEMS] = None if items is None else tuple(items)

    @property
    def items(self) -> tuple[Value, ...] | None:
        items: tuple[Value, ...] | None = self.slots[ITEMS]
        return items


class Entries(NamedTuple):
    """A dict's or set's contents: host key to (key, value). There may be more unless `complete`."""

    known: dict[Hashable, tuple[Value, Value]]
    complete: bool


EMPTY: Final = Entries({}, complete=True)
ANY_ENTRIES: Final = Entries({}, complete=False)


class HashContainer(Mutable):
    __slots__ = ()

    def __init__(self, entries: Entries = EMPTY, origins: Origins = ()) -> None:
        self.origins = origins
        self.slots = Store()
        self.is_frozen = False
        self.slots[ITEMS] = entries

    @property
    def entries(self) -> Entries:
        entries: Entries = self.slots[ITEMS]
        return entries


class Dict(HashContainer):
    __slots__ = ()


class Globals(Dict):
    """`globals()` in a module's top-level code. Records the names that any path may add."""

    __slots__ = ("is_unbounded", "maybe_added")

    def __init__(self) -> None:
        super().__init__()
        self.maybe_added: set[Hashable] = set()
        self.is_unbounded = False


class Set(HashContainer):
    __slots__ = ()


class FrozenSet(Set):
    __slots__ = ()
