"""An undo log of writes, so that both branches of an undecided condition can be run and joined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, Final

# The value of a slot before its first write.
MISSING: Final[Any] = object()
# In a path's `Changes`: the slot was written with an unknown value.
INVALIDATED: Final[Any] = object()

# The creation times of lazily created state that every path can see: a library's, or the project's.
LIBRARY_TIME: Final = -1
PROJECT_TIME: Final = -2

_clock = count()


def next_timestamp() -> int:
    return next(_clock)


class Store(dict[str, Any]):
    """Mutable state: a frame's variables or an object's fields. The stored values are immutable."""

    __slots__ = ("created_at",)

    def __init__(self) -> None:
        self.created_at = next(_clock)

    def mark_preexisting(self, time: int = LIBRARY_TIME) -> None:
        """Log all later writes, for state that is created lazily but is visible to every path."""
        if self.created_at >= 0:
            self.created_at = time


def _set_slot(slots: Store, name: str, value: Any) -> None:
    if value is MISSING:
        slots.pop(name, None)
    else:
        slots[name] = value


class LibraryWrites(dict[tuple[int, str], tuple[Store, Any]]):
    """Each slot of a library's object that a program has written, with its value after import."""

    __slots__ = ()

    def list_changes(self) -> list[tuple[Store, str, Any]]:
        """Return the slots that now have another value, with that value."""
        return [
            (slots, name, current)
            for (_, name), (slots, original) in self.items()
            if (current := slots.get(name, MISSING)) != original
        ]

    @contextmanager
    def hide_changes(self, *, is_import: bool) -> Iterator[None]:
        """Run the block on the state after import. Its own writes last only if `is_import`."""
        changes = self._revert_changes()
        try:
            yield
        finally:
            if is_import:
                self.update({(id(s), name): (s, value) for s, name, value in self.list_changes()})
            else:
                self._revert_changes()
            for change in changes:
                _set_slot(*change)

    def _revert_changes(self) -> list[tuple[Store, str, Any]]:
        changes = self.list_changes()
        for slots, name, _ in changes:
            _set_slot(slots, name, self[id(slots), name][1])
        return changes


class Savepoint:
    """A position in the undo log, to compute changes from or to roll back to."""

    __slots__ = ("entry_count", "previous_time", "time")

    def __init__(self, undo_log: UndoLog) -> None:
        self.entry_count = len(undo_log.entries)
        self.previous_time = undo_log.savepoint_time
        self.time = undo_log.savepoint_time = next(_clock)


class Changes:
    """The writes of one path since a savepoint, keyed by the store's `id` and the slot name."""

    __slots__ = ("time", "writes")

    def __init__(self, writes: dict[tuple[int, str], tuple[Store, Any]], time: int) -> None:
        self.writes = writes
        self.time = time


# Joins the values that a slot has at the end of each path.
SlotJoin = Callable[[Store, str, list[Any]], Any]


class UndoLog:
    __slots__ = ("entries", "library_writes", "savepoint_time")

    def __init__(self) -> None:
        self.library_writes = LibraryWrites()
        self.entries: list[tuple[Store, str, Any]] = []
        # The time of the last savepoint. No other path can see a newer store, so its writes are not
        # logged.
        self.savepoint_time = next(_clock)

    def write_slot(self, slots: Store, name: str, value: Any) -> None:
        """Set `slots[name]` to `value`, or delete it if `value` is `MISSING`."""
        if slots.created_at < self.savepoint_time:
            self.entries.append((slots, name, before := slots.get(name, MISSING)))
            if slots.created_at == LIBRARY_TIME:
                self.library_writes.setdefault((id(slots), name), (slots, before))
        if value is MISSING:
            slots.pop(name, None)
        else:
            slots[name] = value

    def create_savepoint(self) -> Savepoint:
        return Savepoint(self)

    def release_savepoint(self, savepoint: Savepoint) -> None:
        """Discard the entries needed only by `savepoint` and later ones, which become invalid."""
        self.savepoint_time = latest = savepoint.previous_time
        if len(self.entries) > savepoint.entry_count:
            self.entries[savepoint.entry_count :] = self._filter_entries(savepoint, latest)

    def _filter_entries(self, savepoint: Savepoint, time: int) -> list[tuple[Store, str, Any]]:
        """Return the writes since `savepoint` to the stores that are older than `time`."""
        writes = []
        for entry in self.entries[savepoint.entry_count :]:
            if entry[0].created_at < time:
                writes.append(entry)
        return writes

    def get_changes(self, savepoint: Savepoint) -> Changes:
        writes = {}
        for slots, name, _ in self.entries[savepoint.entry_count :]:
            writes[id(slots), name] = (slots, slots.get(name, MISSING))
        return Changes(writes, next(_clock))

    def list_writes(
        self, savepoint: Savepoint, end: Savepoint | None = None
    ) -> list[tuple[Store, str, Any]]:
        """Return the writes from `savepoint` to `end` to older stores, with the previous values."""
        entries = self.entries[savepoint.entry_count : end.entry_count if end else None]
        return entries and [entry for entry in entries if entry[0].created_at < savepoint.time]

    def commit_new_objects(self, savepoint: Savepoint) -> None:
        """Exempt objects created since `savepoint` from rollback, as no other path can see them."""
        self.entries[savepoint.entry_count :] = self._filter_entries(savepoint, savepoint.time)

    def rollback_to(self, savepoint: Savepoint) -> None:
        entries = self.entries
        while len(entries) > savepoint.entry_count:
            slots, name, old = entries.pop()
            if old is MISSING:
                slots.pop(name, None)
            else:
                slots[name] = old

    def merge_changes(
        self, paths: Sequence[Changes], join: SlotJoin, dead_variables: Store | None = None
    ) -> None:
        """Write the join of `paths`. The state must have been rolled back to their savepoint."""
        written: dict[tuple[int, str], tuple[Store, Any]] = {}
        for path in paths:
            written.update(path.writes)
        conflicts = []
        for key, (slots, last) in written.items():
            name = key[1]
            if slots is dead_variables and last is not INVALIDATED:
                self.write_slot(slots, name, last)
                continue
            before, values = (slots, slots.get(name, MISSING)), []
            for path in paths:
                if slots.created_at < path.time:
                    values.append(path.writes.get(key, before)[1])
            for value in values:
                if value is not values[0] or value is INVALIDATED:
                    conflicts.append((slots, name, values))
                    break
            else:
                self.write_slot(slots, name, values[0])
        # `join` may read or invalidate other objects, so it runs after their state is written.
        for slots, name, values in conflicts:
            self.write_slot(slots, name, join(slots, name, values))
