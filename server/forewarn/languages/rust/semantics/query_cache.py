"""Memoized type queries, evicted with the compilation units that they refer to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
_ABSENT = object()


class QueryCache:
    def __init__(self) -> None:
        self._results: dict[tuple[Any, ...], Any] = {}
        # For each editable unit, the keys of the queries that refer to it.
        self._keys_by_unit: dict[object, list[tuple[Any, ...]]] = defaultdict(list)

    def run_query(
        self, function: Callable[..., T], *arguments: Any, cycle_result: Any = _ABSENT
    ) -> T:
        """Return `function(*arguments)`, memoized. A cyclic query returns `cycle_result`."""
        key = (function, *arguments)
        result: T = self._results.get(key, _ABSENT)
        if result is _ABSENT:
            for unit in _collect_units(arguments):
                if unit.is_editable:
                    self._keys_by_unit[unit].append(key)
            self._results[key] = cycle_result
            try:
                result = function(*arguments)
            finally:
                self._results[key] = result
        return result

    def evict_unit(self, unit: object) -> None:
        for key in self._keys_by_unit.pop(unit, ()):
            self._results.pop(key, None)


def _collect_units(arguments: Iterable[object]) -> set[Any]:
    units, parts = set(), list[Any](arguments)
    for part in parts:
        if part is None or type(part) is str:
            continue
        if hasattr(part, "__iter__"):
            parts += part.values() if type(part) is dict else part
        elif unit := getattr(getattr(part, "module", part), "unit", None):
            units.add(unit)
    return units
