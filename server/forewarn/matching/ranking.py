"""Ranks matches. Libraries repeat their messages, so template scores often tie."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from forewarn.base.types import Match, Site
from forewarn.index.record_rows import get_file_name

MAX_MATCHES = 5
# Code that requires an uninstalled module cannot have run in this environment.
_MISSING_MODULE_FACTOR = 0.88
_MAX_SCORE_GAP = 0.25
# Score bonuses, which affect only the order.
_GUARD_BONUS, _NAME_BONUS, _SHARED_CODE_BONUS = 0.04, 0.04, 0.02
# A word of a name, whether in snake case or camel case.
_WORD = re.compile(r"[A-Z]?[a-z]{2,}")
_NAME = re.compile(r"[A-Za-z_]\w*")
_NEGATED_CONDITION = re.compile(r"^\(?not | != | not in | is not |^$")
_SHARED_NAMES = ("base", "mixin", "generic", "common", "util", "support", "helper", "valid")


def rank_matches(
    matches: Iterable[Match], message: str, can_run: Callable[[Site], bool]
) -> list[Match]:
    words = _split_name_words(message)

    def get_sort_key(match: Match, *, in_package: bool = False) -> tuple[object, ...]:
        bonus = _compute_capture_bonus(match) + _SHARED_CODE_BONUS * (
            in_package and _is_shared_code(match)
        )
        weight = -round(match.score + bonus, 6)
        if (site := match.site) is None:
            return weight, False, True
        return (
            weight,
            match.advice is None,
            False,
            # A message often names the class or the function that it comes from.
            -len(words & _split_name_words(site.function)),
            # A package's core modules are nested less deeply than its special cases.
            site.short_path.count("/"),
            # Most invalid input reaches an `else`, and more of it reaches a guard of few
            # conditions.
            not _NEGATED_CONDITION.search(site.guard.rpartition(" and ")[2]),
            site.guard.count(" and "),
            site.short_path,
            site.line,
        )

    weighted = (
        replace(match, score=match.score * _MISSING_MODULE_FACTOR)
        if match.site and not match.advice and not can_run(match.site)
        else match
        for match in matches
    )
    best: dict[object, Match] = {}
    for match in sorted(weighted, key=get_sort_key):
        best.setdefault((match.site.path, match.site.line) if match.site else match.advice, match)
    # Each package keeps its positions in the ranking, and reorders its own matches among them.
    by_package: dict[str | None, list[Match]] = {}
    for match in sorted(best.values(), key=lambda match: get_sort_key(match, in_package=True)):
        by_package.setdefault(_get_package_name(match), []).append(match)
    kept: list[Match] = []
    for slot in list(best.values())[:MAX_MATCHES]:
        match = by_package[_get_package_name(slot)].pop(0)
        if not kept or match.score >= kept[0].score - _MAX_SCORE_GAP:
            kept.append(replace(match, score=min(other.score for other in (*kept, match))))
    return kept


def _get_package_name(match: Match) -> str | None:
    return match.site.package if match.site else None


def _get_uncommon_site(match: Match) -> Site | None:
    """Return `match.site` unless it has a record or is a model's, as those errors are common."""
    return match.site if match.site and not (match.advice or match.site.model_id) else None


def _compute_capture_bonus(match: Match) -> float:
    """Return the score bonus for captured values that occur in the site's name or guard."""
    if (site := _get_uncommon_site(match)) is None:
        return _NAME_BONUS
    values = _split_name_words(" ".join(value for _, value in match.captures))
    # `dtype category`, in `Categorical`.
    is_named = _has_common_stem(
        values, _split_name_words(f"{get_file_name(site.short_path)} {site.function}")
    )
    return _NAME_BONUS * is_named + _GUARD_BONUS * _score_guard(site.guard, match.captures)


def _is_shared_code(match: Match) -> bool:
    """Return whether `match` is in a base class or helper, which more calls pass through."""
    if (site := _get_uncommon_site(match)) is None:
        return True
    owners = f"{get_file_name(site.short_path)} {site.function.rpartition('.')[0]}".lower()
    return any(name in owners for name in _SHARED_NAMES)


def _score_guard(guard: str, captures: Iterable[tuple[str, str]]) -> int:
    """Return 1 if `guard` requires a captured value, as `isinstance(x, str)` does.

    Return -1 if it excludes one, and otherwise 0.
    """
    for placeholder, value in captures:
        subject = {*_NAME.findall(placeholder)} - {"self", "type"}
        for condition in guard.split(" and ") if _NAME.fullmatch(value) else ():
            names = _NAME.findall(condition)
            if value in names and value not in subject and not subject.isdisjoint(names):
                return -1 if _NEGATED_CONDITION.search(condition) else 1
    return 0


def _has_common_stem(words: set[str], other_words: set[str]) -> bool:
    return not {word[:6] for word in words}.isdisjoint(word[:6] for word in other_words)


def _split_name_words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}
