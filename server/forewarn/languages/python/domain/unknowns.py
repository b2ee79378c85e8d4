"""Values that are unknown or only partly known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from forewarn.absint.values import Origins, Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.classes import STR, Class


class Unknown(Value):
    """Any value, or any instance of exactly the built-in class `cls`."""

    __slots__ = ("cls", "copy_of", "not_none")

    def __init__(self, origins: Origins = (), cls: Class | None = None) -> None:
        self.origins = origins
        self.cls = cls
        self.not_none = cls is not None
        # The same unknown value, before the user's code gave it another origin.
        self.copy_of: Unknown | None = None


class PossiblyUnbound(Unknown):
    """An attribute that may not exist at all."""

    __slots__ = ()


class PartialString(Unknown):
    """A partly known string. `text` has an ellipsis for each unknown part."""

    __slots__ = ("text",)

    def __init__(self, text: str, origins: Origins) -> None:
        super().__init__(origins, STR)
        self.text = text


class LiteralUnion(Unknown):
    """One of the constants `options`, selected by branches on `tested_origins` at `time`."""

    __slots__ = ("options", "tested_origins", "time")

    def __init__(
        self, options: Sequence[Value], origins: Origins, tested_origins: Origins, time: int
    ):
        super().__init__(origins)
        self.options = options
        self.tested_origins = tested_origins
        self.time = time


class DeferredMethodCall(Unknown):
    """The result of the user's call of a method on an unknown value, such as `x.float()`."""

    __slots__ = ("arguments", "method", "receiver")

    def __init__(self, receiver: Value, method: str, arguments: Arguments, origins: Origins):
        super().__init__(origins)
        self.receiver = receiver
        self.method = method
        self.arguments = arguments


class ProbableValue(Unknown):
    """Probably `candidate`, but not provably, such as a function under an opaque decorator.

    `is_declared` means that an annotation names its class, so only a subclass can differ, or one of
    the `alternatives` that the annotation also allows.
    """

    __slots__ = ("alternatives", "candidate", "deferred_call", "is_declared")

    def __init__(
        self, candidate: Value, origins: Origins = (), *, is_declared: bool = False
    ) -> None:
        super().__init__(origins)
        self.candidate: Value = (
            candidate.candidate if isinstance(candidate, ProbableValue) else candidate
        )
        self.is_declared = is_declared
        self.alternatives: Sequence[Class] = ()
        self.deferred_call: DeferredMethodCall | None = None


class Native(Value):
    """A member of a compiled module. One object per dotted name, since `is` compares sentinels."""

    __slots__ = ("members", "name")

    def __init__(self, name: str) -> None:
        self.name = name
        self.members: dict[str, Native] = {}
        self.origins = ()

    def get_member(self, name: str) -> Native:
        if name not in self.members:
            self.members[name] = Native(f"{self.name}.{name}")
        return self.members[name]


# A set lookup of a value's type is faster than an `isinstance` that fails.
UNKNOWN_TYPES: Final = frozenset({Unknown, *Unknown.__subclasses__(), Native})


def get_deferred_call(value: Value) -> DeferredMethodCall | None:
    if isinstance(value, ProbableValue):
        return value.deferred_call
    return value if isinstance(value, DeferredMethodCall) else None
