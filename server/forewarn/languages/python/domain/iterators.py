"""Iterators, generators and the items that they produce."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

from forewarn.absint.undo_log import Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.mutable import ITEMS, Mutable


class Stream(NamedTuple):
    """The result of iteration: `items`, then `error`, or unknown items unless `complete`."""

    items: Sequence[Value]
    complete: bool = True
    error: PythonError | None = None
    # The `id` of each store that it was read from. A write to one makes `items` stale.
    read_from: frozenset[int] = frozenset()
    # False for a set's items, whose order is not known.
    ordered: bool = True


# In `read_from`: the items do not correspond by index to those of the source lists.
NOT_INDEX_ALIGNED: Final = 0
ANY_STREAM: Final = Stream((), complete=False)


class Iterator(Mutable):
    """Its `ITEMS` slot holds the remaining stream, or a factory that is called on first use."""

    __slots__ = ("referents",)

    def __init__(
        self, remaining: Stream | Callable[..., Stream], referents: Sequence[Value] = ()
    ) -> None:
        super().__init__()
        self.slots[ITEMS] = remaining
        self.referents = referents


# A compiled function body. Its first argument is the interpreter state.
Body = Callable[[Any, Frame], Value | None]


class Generator(Mutable):
    """A generator or coroutine. `STATE` is set once its body has been started."""

    __slots__ = ("body", "frame", "is_coroutine", "written")

    def __init__(self, frame: Frame, body: Body, *, is_coroutine: bool = False):
        super().__init__()
        self.frame = frame
        self.body = body
        self.is_coroutine = is_coroutine
        # Its writes before it was suspended, which the rest of its body may revert.
        self.written: Sequence[tuple[Store, str, object]] = ()
