"""Attributes reads to the object whose cached state depends on them."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from forewarn.base.read_set import ReadSet, record_reads


class _Reader(Protocol):
    reads: ReadSet


P = ParamSpec("P")
R = TypeVar("R", bound=_Reader)
T = TypeVar("T")


def record_own_reads(method: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """Record the reads of `method` in the `reads` of its object, which the caller depends on."""

    @wraps(method)
    def call_recording(reader: R, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with record_reads(reader.reads):
            return method(reader, *arguments, **keywords)

    return call_recording
