"""Conversion between abstract values and the host interpreter's own, within size limits."""

from __future__ import annotations

import re
from typing import Any

from forewarn.absint.values import Origins, Value
from forewarn.languages.python.domain.containers import Dict, Entries, List, Tuple
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import Const, unwrap_payload

MAX_STRING_LENGTH = 100_000
MAX_BITS = 10_000
MAX_ITEMS = 2_000

_CONSTANTS = frozenset(
    {type(None), bool, float, complex, range, type(...), type(NotImplemented), re.Pattern, re.Match}
)


class NotConcreteError(Exception):
    """The value cannot be converted to a host value."""


def to_host(value: Value, max_items: int = MAX_STRING_LENGTH) -> Any:
    """Convert `value` to a host value, or raise `NotConcreteError`.

    `max_items` is divided among the items, which bounds the work on a list that contains itself.
    """
    if type(value) is Const or type(value := unwrap_payload(value)) is Const:
        return value.value
    if (
        isinstance(value, (Tuple, List))
        and value.items is not None
        and len(value.items) <= max_items
    ):
        items = [to_host(item, max_items // (len(value.items) + 1)) for item in value.items]
        return items if isinstance(value, List) else tuple(items)
    raise NotConcreteError


def is_concrete(value: Value) -> bool:
    try:
        to_host(value)
    except NotConcreteError:
        return False
    return True


def from_host(host: object, origins: Origins = ()) -> Value:
    if type(host) is int:
        return Unknown(origins) if host.bit_length() > MAX_BITS else Const(host, origins)
    if type(host) is str or type(host) is bytes:
        return Unknown(origins) if len(host) > MAX_STRING_LENGTH else Const(host, origins)
    if type(host) in _CONSTANTS:
        return Const(host, origins)
    if isinstance(host, (tuple, list)) and len(host) <= MAX_ITEMS:
        items = [from_host(item, origins) for item in host]
        return List(items, origins) if isinstance(host, list) else Tuple(items, origins)
    if isinstance(host, dict) and len(host) <= MAX_ITEMS:
        pairs = {key: (from_host(key), from_host(item, origins)) for key, item in host.items()}
        return Dict(Entries(pairs, complete=True), origins)
    return Unknown(origins)
