"""The result of scoring one dataset."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Ratio:
    count: int
    total: int

    def __str__(self) -> str:
        return f"{self.count:,}/{self.total:,}"


@dataclass(frozen=True)
class Score:
    # Errors detected, or cases passed. None if the dataset contains only working code.
    correct: Ratio | None
    # None if the dataset does not measure false positives.
    false_positives: Ratio | None = None
    # Secondary metrics, and `correct` by library or category.
    details: dict[str, Ratio] = field(default_factory=dict)
    miss_descriptions: list[str] = field(default_factory=list)
    false_positive_descriptions: list[str] = field(default_factory=list)


def count_true(outcomes: Iterable[bool]) -> Ratio:
    values = list(outcomes)
    return Ratio(sum(values), len(values))


def count_by_group(attribute: str, outcomes: Iterable[tuple[str, bool]]) -> dict[str, Ratio]:
    """Count the (group, outcome) pairs of `outcomes`, under keys of the form "attribute=group"."""
    groups: dict[str, list[bool]] = defaultdict(list)
    for group, outcome in outcomes:
        groups[group].append(outcome)
    return {f"{attribute}={group}": count_true(groups[group]) for group in sorted(groups)}


def abbreviate_message(message: str) -> str:
    return message.partition("\n")[0][:100]
