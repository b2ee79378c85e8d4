"""The base of the values that have slots, and the slots that the interpreter reserves."""

from __future__ import annotations

from typing import Final

from forewarn.absint.undo_log import LIBRARY_TIME, Store
from forewarn.absint.values import Origins, Value

# Slot names that no attribute can have.
ITEMS: Final = "<items>"
STATE: Final = "<state>"

# The `STATE` of an instance, class or function. If it is absent, every write is known.
ESCAPED: Final = 1  # the attributes that its own source assigns may have been set
CLOBBERED: Final = 2  # any attribute may have been set


class Mutable(Value):
    """`is_frozen` marks a value that was created at import time and reduced to its invariants."""

    __slots__ = ("is_frozen", "slots")

    def __init__(self, origins: Origins = ()) -> None:
        self.origins = origins
        self.slots = Store()
        self.is_frozen = False

    def mark_frozen(self, time: int = LIBRARY_TIME) -> None:
        self.is_frozen = True
        self.slots.mark_preexisting(time)
