"""Finds the option that a name misspells, and tells a misspelling from a different word."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from itertools import accumulate
from typing import NamedTuple

from forewarn.base.types import Applicability

_MIN_STEM_LENGTH = 3
# One edit of a shorter name too often gives another word.
_MIN_SAFE_LENGTH = 5
_MIN_LENGTH_FOR_TWO_EDITS = 6

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]")
_INNER_SEPARATORS = re.compile(r"(?<=[^\W_])[-_ ]+(?=[^\W_])")
# Two words that differ only in one of these have opposite or complementary meanings.
_POLAR_PREFIXES = ("", *"a anti de dis en ex il im in ir no non not un".split())
_NEGATIONS = frozenset("less no non none not off without".split())
_ANTONYMS = [
    pair.split("/")
    for pair in (
        "min/max in/out on/off up/down pre/post sub/super over/under low/high lower/upper "
        "inner/outer left/right first/last start/stop start/end row/col"
    ).split()
]
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_POSITIONS = {
    key: (row, column + row / 2)
    for row, keys in enumerate(_KEYBOARD_ROWS)
    for column, key in enumerate(keys)
}
_HOMOPHONES = ("aeiouy", "ckq", "csz", "mn")


class Correction(NamedTuple):
    option: str
    applicability: Applicability


def find_correction(
    name: str, options: Iterable[str], data_labels: Container[str] = ()
) -> Correction | None:
    """Return the one of `options` that `name` misspells, or None if none does or several tie.

    The options in `data_labels` name the user's data, where a similar name is often another datum.
    """
    from rapidfuzz.distance import OSA

    normalized = _normalize_name(name)
    neighbors: list[tuple[tuple[int, bool, int], str, Applicability | None]] = []
    for option in set(options) - {name}:
        candidate = _normalize_name(option)
        distance = OSA.distance(normalized, candidate)
        shares_stem = _shares_stem(normalized, candidate)
        if distance <= 2 or shares_stem:
            applicability = _classify_correction(
                name, option, distance, is_label=option in data_labels
            )
            rank = (distance, not shares_stem, OSA.distance(name, option))
            neighbors.append((rank, option, applicability))
    plausible = sorted((rank, option, level) for rank, option, level in neighbors if level)
    if not plausible or (len(plausible) > 1 and plausible[0][0] == plausible[1][0]):
        return None
    (best_distance, _, _), best_option, best_applicability = plausible[0]
    is_ambiguous = any(
        distance <= best_distance + bool(applicability and best_distance)
        for (distance, _, _), option, applicability in neighbors
        if option != best_option
    )
    return Correction(best_option, "unsafe" if is_ambiguous else best_applicability)


def _normalize_name(name: str) -> str:
    """Drop case and inner separators. An outer one has a meaning, as in `add_` or `-x`."""
    return _INNER_SEPARATORS.sub("", name.lower())


def _split_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _shares_stem(first: str, second: str) -> bool:
    """Return whether one abbreviates the other, as `max` does `maximize`."""
    shorter, longer = sorted((first, second), key=len)
    return len(shorter) >= _MIN_STEM_LENGTH and longer.startswith(shorter)


def _classify_correction(
    name: str, option: str, distance: int, *, is_label: bool
) -> Applicability | None:
    """Return the applicability of changing `name` to `option`; None for a different word."""
    first, second = _normalize_name(name), _normalize_name(option)
    if not first or not second or re.findall(r"\d+", name) != re.findall(r"\d+", option):
        return None
    if distance == 0:
        # Case is significant in a short code, such as "m" and "M".
        return "safe" if len(first) > 2 else "unsafe"
    if _are_opposites(name, option):
        return None
    if distance == 1:
        return _classify_single_edit(name, option, is_label=is_label)
    if is_label:
        return None
    if _shares_stem(first, second):
        return "unsafe"
    # Two adjacent edits replace a syllable, which makes another word.
    _, removed, added = _get_difference(first, second)
    is_scattered = max(len(removed), len(added)) > 2
    is_long = len(first) >= _MIN_LENGTH_FOR_TWO_EDITS
    return "unsafe" if is_long and is_scattered and first[0] == second[0] else None


def _get_difference(first: str, second: str) -> tuple[int, str, str]:
    """Return the index at which two strings diverge, and each without their common affixes."""
    from rapidfuzz.distance import Postfix, Prefix

    start = Prefix.similarity(first, second)
    suffix_length = Postfix.similarity(first[start:], second[start:])
    return (
        start,
        first[start : len(first) - suffix_length],
        second[start : len(second) - suffix_length],
    )


def _are_opposites(name: str, option: str) -> bool:
    first, second = _normalize_name(name), _normalize_name(option)
    for left, right in _ANTONYMS:
        if first.replace(left, right) == second or second.replace(left, right) == first:
            return True
    words, option_words = set(_split_words(name)), set(_split_words(option))
    if words & _NEGATIONS != option_words & _NEGATIONS and words & option_words:
        return True
    if second == first + "less" or first == second + "less":
        return True
    if len(words) != len(option_words):
        words, option_words = {first}, {second}
    return not _get_stems(words - option_words).isdisjoint(_get_stems(option_words - words))


def _get_stems(words: Iterable[str]) -> set[str]:
    """Return each of `words` without each polar prefix that it may have."""
    stems = (word.removeprefix(prefix) for word in words for prefix in _POLAR_PREFIXES)
    return {stem for stem in stems if len(stem) >= _MIN_STEM_LENGTH}


def _classify_single_edit(name: str, option: str, *, is_label: bool) -> Applicability | None:
    first, second = _normalize_name(name), _normalize_name(option)
    index, removed, added = _get_difference(first, second)
    length = max(len(first), len(second))
    if length < 3:
        return None
    if len(removed) == 2:
        return "safe" if length > 3 and (removed + added).isalpha() else "unsafe"
    if not (removed + added).isalpha():
        return None
    word_starts = {0, *accumulate(map(len, _split_words(name if removed else option)))}
    is_initial, is_final = index in word_starts, index + 1 in word_starts
    if removed and added:
        # An initial or final letter often selects a variant: xlim and ylim, tril and triu.
        if is_initial or length < 4 or (is_final and (is_label or length < _MIN_SAFE_LENGTH)):
            return None
        is_clear = not is_final and _are_confusable(removed, added)
    else:
        longer = first if removed else second
        if not is_initial and longer[index - 1] == longer[index] and length > 3:
            return "safe"
        # So does an added initial, as in ifft, unless it is a word by itself, as in l-bfgs-b.
        if is_initial and (is_label or index == 0 or not is_final):
            return None
        # A letter added to a valid name may ask for a variant, as in sinh; an `s` is a plural.
        is_clear = not is_initial and not (is_final and removed not in ("", "s"))
    return "safe" if is_clear and length >= _MIN_SAFE_LENGTH and not is_label else "unsafe"


def _are_confusable(first: str, second: str) -> bool:
    """Return whether two letters sound alike or are adjacent on a keyboard."""
    if any(first in letters and second in letters for letters in _HOMOPHONES):
        return True
    if first not in _KEY_POSITIONS or second not in _KEY_POSITIONS:
        return False
    offsets = zip(_KEY_POSITIONS[first], _KEY_POSITIONS[second], strict=True)
    return all(abs(one - other) <= 1 for one, other in offsets)
