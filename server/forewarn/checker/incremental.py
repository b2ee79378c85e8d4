"""Keeps the outcomes of a file's functions across edits that change no part that they read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Part(NamedTuple):
    """A part of a file that an evaluation can read, such as a function or the bindings of a name.

    Its key and `signature` do not depend on its position, so that it can move.
    """

    signature: Hashable
    # The keys of the parts that reading this one may lead to.
    references: Collection[Hashable] = ()


class OutcomeCache(Generic[T]):
    """The outcomes for one version of a file, which consists of `parts`."""

    def __init__(self, parts: Mapping[Hashable, Part]) -> None:
        self._parts = parts
        self._outcomes: dict[Hashable, tuple[T, Collection[Hashable]]] = {}

    def __len__(self) -> int:
        return len(self._outcomes)

    def get_outcome(self, function: Hashable) -> T | None:
        entry = self._outcomes.get(function)
        return entry[0] if entry else None

    def store_outcome(self, function: Hashable, outcome: T, read: Collection[Hashable]) -> None:
        """Store the `outcome` of an evaluation that read the parts with the keys `read`."""
        self._outcomes[function] = outcome, read

    def inherit_outcomes(self, previous: OutcomeCache[T]) -> None:
        """Add the outcomes of `previous` that still hold, given that no other input changed."""
        unchanged = self._parts.keys() - self._iter_changed_keys(previous._parts)
        for function, (outcome, read) in previous._outcomes.items():
            if unchanged.issuperset(read):
                self._outcomes[function] = outcome, read

    def _iter_changed_keys(self, previous: Mapping[Hashable, Part]) -> Iterator[Hashable]:
        """Yield the keys of the parts that differ from `previous`, or lead to one that does."""
        referrers = defaultdict(list)
        for key, part in self._parts.items():
            for reference in part.references:
                referrers[reference].append(key)
        changed = [key for key, part in self._parts.items() if previous.get(key) != part]
        for key in changed:
            yield key
            changed += referrers.pop(key, ())
