"""Reorders lazy lookups, so that a cached value does not depend on which name was needed first.

A lookup that is nested too deeply, or that entered a cycle at the wrong name, is unwound and
repeated after another one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from forewarn.absint.values import Value
from forewarn.languages.python.domain.modules import Namespace

K = TypeVar("K")
V = TypeVar("V")


class Lookup(NamedTuple):
    namespace: Namespace
    name: str
    line: int


class Unwinding(BaseException):
    """The statements in progress are abandoned, because `lookup` must be made before them."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup


class NestingTooDeep(Unwinding):
    """It is caught at the outermost statement, where the host stack has room."""


class _WrongCycleEntry(Unwinding):
    def __init__(self, lookup: Lookup, entry: Resolution) -> None:
        super().__init__(lookup)
        self.entry = entry


@dataclass(slots=True, eq=False)
class Resolution:
    """The computation of a name's final value."""

    lookup: Lookup
    # The value before its later mutations, once that is known.
    partial_value: Value | None = None
    # Whether it was unwound, and waits for another name of its cycle.
    is_postponed: bool = False


_resolutions: ContextVar[tuple[Resolution, ...]] = ContextVar("resolutions", default=())


def resolve_in_order(
    lookup: Lookup, in_progress: dict[str, Resolution], resolve: Callable[[], Value | None]
) -> Value | None:
    """Return `resolve()`, with `lookup` listed in `in_progress` while that runs."""
    resolution = in_progress[lookup.name] = Resolution(lookup)
    token = _resolutions.set((*_resolutions.get(), resolution))
    try:
        try:
            return resolve()
        except _WrongCycleEntry as error:
            if error.entry is not resolution:
                raise
            first = error.lookup
        finally:
            del in_progress[lookup.name]
        resolution.is_postponed = True
        first.namespace.get_value(first.name)
    finally:
        _resolutions.reset(token)
    return lookup.namespace.get_value(lookup.name)


def require_canonical_entry(entry: Resolution) -> None:
    """Unwind the cycle that has led back to `entry`, unless it must be entered there.

    The other names of a cycle see its entry as unknown. A name that has a partial value is the best
    entry, and then the one that is bound last.
    """
    resolutions = _resolutions.get()
    postponed = {other.lookup for other in resolutions if other.is_postponed}
    members = [
        other
        for other in resolutions[resolutions.index(entry) :]
        # A class's namespace is lost with the statement that is unwound.
        if other.lookup.namespace.owner is None and other.lookup not in postponed
    ]
    canonical = max(members, key=_get_rank, default=entry)
    if canonical is not entry:
        raise _WrongCycleEntry(canonical.lookup, entry)


def _get_rank(resolution: Resolution) -> tuple[bool, str, bool, int, str]:
    namespace, name, _ = resolution.lookup
    leaves = namespace.bindings.by_name.get(name, ())
    line = leaves[0].statement.lineno if leaves else 0
    has_value = resolution.partial_value is not None
    return has_value, namespace.module.name, namespace.source.is_model, line, name


def resolve_deep_lookup(lookup: Lookup) -> bool:
    """Make `lookup`, after those nested too deeply in it. Return False if they form a cycle."""
    pending = {lookup: None}
    while pending:
        namespace, name, line = next(reversed(pending))
        try:
            namespace.get_value_at(name, line)
        except NestingTooDeep as error:
            if error.lookup in pending:
                return False
            pending[error.lookup] = None
        else:
            pending.popitem()
    return True


@contextmanager
def hold_placeholder(cache: dict[K, V], key: K, placeholder: V) -> Iterator[None]:
    """Answer a cyclic lookup of `key` with `placeholder`, and forget it if the block is unwound."""
    cache[key] = placeholder
    try:
        yield
    except BaseException:
        del cache[key]
        raise
