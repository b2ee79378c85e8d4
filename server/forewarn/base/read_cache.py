"""Memoises a function that reads files."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, ParamSpec, TypeVar

from forewarn.base.lru_cache import LruCache
from forewarn.base.read_set import ReadSet, get_validator, record_reads, replay_reads

P = ParamSpec("P")
T = TypeVar("T")


class ReadCache(Generic[P, T]):
    """Returns the result of an earlier call until a file that the call read from disk changes."""

    def __init__(self, compute: Callable[P, T], max_size: int = 1) -> None:
        self._compute = compute
        self._entries: LruCache[Hashable, tuple[T, ReadSet]] = LruCache(max_size)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> T:
        """Only the positional `arguments` identify a result."""
        validator, entry = get_validator(), self._entries.pop(arguments, None)
        if entry is not None and validator.is_current(entry[1]):
            replay_reads(entry[1])
        else:
            with record_reads() as reads:
                entry = self._compute(*arguments, **keywords), reads
            validator.mark_current(reads)
        self._entries[arguments] = entry
        return entry[0]
