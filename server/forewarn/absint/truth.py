"""Three-valued truth."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Final, NoReturn


class Truth(Enum):
    NO = 0
    YES = 1
    MAYBE = 2

    def __bool__(self) -> NoReturn:
        raise TypeError("compare a Truth with YES or NO: MAYBE has no boolean value")

    def __invert__(self) -> Truth:
        return MAYBE if self is MAYBE else NO if self is YES else YES


NO: Final = Truth.NO
YES: Final = Truth.YES
MAYBE: Final = Truth.MAYBE


def to_truth(condition: bool) -> Truth:
    return YES if condition else NO


def reduce_or(truths: Iterable[Truth]) -> Truth:
    return _reduce_truths(truths, NO, YES)


def reduce_and(truths: Iterable[Truth]) -> Truth:
    return _reduce_truths(truths, YES, NO)


def _reduce_truths(truths: Iterable[Truth], identity: Truth, absorbing: Truth) -> Truth:
    result = identity
    for truth in truths:
        if truth is absorbing:
            return truth
        if truth is MAYBE:
            result = MAYBE
    return result
