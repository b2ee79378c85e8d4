"""Cargo's version requirements."""

from __future__ import annotations

import re

_COMPARATOR = re.compile(r"\s*(>=|<=|[=><~^])?\s*(\d{1,20}(?:\.\d{1,20}){0,2})(\.[*xX])?")


def matches_requirement(version: str, requirement: str) -> bool:
    """Return whether `version` satisfies `requirement`, such as `>=1.2, <2`.

    Pre-release tags are ignored, and text that is no comparator, such as `*`, matches everything.
    """
    if (parsed := _COMPARATOR.match(version)) is None:
        return True
    comparators = filter(None, map(_COMPARATOR.match, requirement.split(",")))
    return all(_matches_comparator(_parse_numbers(parsed), match) for match in comparators)


def _parse_numbers(match: re.Match[str]) -> list[int]:
    return [int(number) for number in match[2].split(".")]


def _matches_comparator(version: list[int], comparator: re.Match[str]) -> bool:
    bound = _parse_numbers(comparator)
    operator = comparator[1] or ("=" if comparator[3] else "^")
    prefix = version[: len(bound)]
    if operator in ("^", "~"):
        first_nonzero = next((index for index, number in enumerate(bound) if number), 2)
        fixed_count = 2 if operator == "~" else first_nonzero + 1
        return prefix >= bound and prefix[:fixed_count] == bound[:fixed_count]
    if prefix == bound:
        # Without their tags, `1.0.0-rc.1` and `1.0.0` are equal, so either order may hold.
        return "=" in operator or "-" in comparator.string
    return operator[0] == (">" if prefix > bound else "<")
