"""Index keys. A template is indexed by its rarest word pairs; a message looks up all of its own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from zlib import crc32

from forewarn.base.types import Template

# Added to a key that serves only to find similar messages.
SIMILAR_KEY_OFFSET = 1 << 32
_KEYS_PER_TEMPLATE = 4
_MAX_COUNTED_KEYS = 400_000
_HEAD_WORDS, _TAIL_WORDS = 300, 100
# A template with placeholders and less literal text than this matches too much to be indexed.
_MIN_LITERAL_LENGTH = 8
_MIN_FIRST_LINE_LENGTH = 20
# Scripts that are written without spaces count each character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
_ANY_WORD = f"[^\\W{_UNSPACED}]+|[{_UNSPACED}]"
_ASCII_WORD = re.compile(r"\w+")


def split_words(text: str) -> list[str]:
    # The general pattern takes milliseconds to compile, and is seldom needed.
    return _ASCII_WORD.findall(text) if text.isascii() else re.findall(_ANY_WORD, text)


def iter_template_variants(template: Template) -> Iterator[Template]:
    """Yield `template`, then its first line alone, because many logs truncate messages there."""
    yield template
    for position, text in enumerate(template.literals):
        head, newline, _ = (text if position else text.lstrip()).partition("\n")
        if newline:
            literals = (*template.literals[:position], head)
            if sum(map(len, literals)) >= _MIN_FIRST_LINE_LENGTH:
                yield Template(literals, template.placeholders[:position])
            return


def list_key_choices(templates: Iterable[Template]) -> list[list[int]]:
    """Return the candidate keys of each variant of each of `templates`, longest term first."""
    return [
        keys
        for template in templates
        for variant in iter_template_variants(template)
        if (keys := _list_template_keys(variant))
    ]


def _list_template_keys(template: Template) -> list[int]:
    if template.placeholders and sum(map(len, template.literals)) < _MIN_LITERAL_LENGTH:
        return []
    last = len(template.literals) - 1
    runs = []
    for position, text in enumerate(template.literals):
        words = split_words(text := text.lower())
        # A word adjacent to a placeholder may be part of a longer word in the message.
        start = bool(position and words and text.startswith(words[0]))
        end = len(words) - bool(position < last and words and text.endswith(words[-1]))
        runs.append(words[start:end])
    pairs = [f"{first} {second}" for run in runs for first, second in pairwise(run)]
    terms = dict.fromkeys(pairs[:_TAIL_WORDS] or chain.from_iterable(runs))
    return list(map(_hash_term, sorted(terms, key=len, reverse=True)))


class KeySelector:
    """Selects the keys that are rarest among all templates passed to it so far."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def select_keys(self, choices: Sequence[Sequence[Sequence[int]]]) -> list[set[int]]:
        """Return the keys of each entry. `choices` holds the `list_key_choices` of each."""
        if len(self._counts) > _MAX_COUNTED_KEYS:
            self._counts = Counter(dict(self._counts.most_common(_MAX_COUNTED_KEYS // 4)))
        self._counts.update(chain.from_iterable(chain.from_iterable(choices)))
        return [self._select_entry_keys(entry) for entry in choices]

    def _select_entry_keys(self, entry: Sequence[Sequence[int]]) -> set[int]:
        chosen: set[int] = set()
        for keys in entry:
            rarest, *others = sorted(keys, key=self._counts.__getitem__)[:_KEYS_PER_TEMPLATE]
            chosen.update([rarest, *(key + SIMILAR_KEY_OFFSET for key in others)])
        return chosen


def compute_message_keys(message: str) -> set[int]:
    words = split_words(message.lower())
    if len(words) > _HEAD_WORDS + _TAIL_WORDS:
        del words[_HEAD_WORDS:-_TAIL_WORDS]
    return {
        *map(_hash_term, words),
        *(_hash_term(f"{first} {second}") for first, second in pairwise(words)),
    }


def compute_class_key(name: str) -> int:
    """Return the key of a site that raises the class `name` and has no template."""
    return _hash_term(f"class:{name}")


def _hash_term(term: str) -> int:
    return crc32(term.encode("utf-8", "surrogatepass"))
