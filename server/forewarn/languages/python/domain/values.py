"""Constants and instances, and the helpers that inspect them."""

from __future__ import annotations

from typing import Any, Final

from forewarn.absint.truth import MAYBE, YES, Truth
from forewarn.absint.undo_log import Store
from forewarn.absint.values import Origins, Value, merge_origins
from forewarn.languages.python.domain.classes import BOOL, Class
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.domain.unknowns import Unknown


class Const(Value):
    """An immutable host value: a number, string, range, compiled pattern and the like."""

    __slots__ = ("value",)

    def __init__(self, value: Any, origins: Origins = ()) -> None:
        self.value = value
        self.origins = origins


class Instance(Mutable):
    """`payload` is the underlying built-in value, for a subclass of `dict`, `str` and the like."""

    __slots__ = ("cls", "may_alias", "payload")

    def __init__(self, cls: Class, payload: Value | None = None, origins: Origins = ()) -> None:
        self.origins = origins
        self.slots = Store()
        self.is_frozen = False
        self.cls = cls
        self.payload = payload
        # Another `Instance` may represent the same object.
        self.may_alias = False


NONE: Final = Const(None)
TRUE: Final = Const(True)
FALSE: Final = Const(False)
NOT_IMPLEMENTED: Final = Const(NotImplemented)


def is_none(value: Value) -> bool:
    return type(value) is Const and value.value is None


def is_same_value(first: object, second: object) -> bool:
    """Return whether the two are one value, or equal constants: a replay may exchange those."""
    return first is second or (
        type(first) is Const is type(second)
        and type(first.value) is type(second.value)
        and first.value == second.value
        and (type(first.value) in (int, str) or repr(first.value) == repr(second.value))
    )


def unwrap_payload(value: Value) -> Value:
    """Return the `payload` of `value` if it has one, else `value`."""
    return value.payload if type(value) is Instance and value.payload is not None else value


def get_string(value: Value) -> str | None:
    value = unwrap_payload(value)
    return value.value if type(value) is Const and type(value.value) is str else None


def from_truth(truth: Truth, *operands: Value) -> Value:
    origins: Origins = ()
    for operand in operands:
        if operand.origins:
            origins = merge_origins(origins, operand.origins) if origins else operand.origins
    if truth is MAYBE:
        return Unknown(origins, BOOL)
    if origins:
        return Const(truth is YES, origins)
    return TRUE if truth is YES else FALSE
