"""Exact and fuzzy matching of a message against a template, without building a regex."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from forewarn.base.types import Template
from forewarn.index.keys import iter_template_variants, split_words

_HEAD_LENGTH, _TAIL_LENGTH = 16_000, 4_000
# The delimiters that may precede and follow a message that is embedded in another.
_OPENERS = (": ", "] ", ") ", ". ", "- ", "'", '"', "`", "(")
_CLOSERS = ("'", '"', "`", ")", ": ", " (", " [", "; ")
_QUOTES = ("'", '"')
_SENTENCE_ENDS = tuple(".!?:")
_ESCAPE = re.compile(r"""\\([nt'"\\])""")
_WORDS_PER_PLACEHOLDER = 2
_MIN_SHARED_WORDS = 5


class Alignment(NamedTuple):
    # The number and the fraction of the message's characters that the template's literals match.
    literal_length: int
    coverage: float
    # False where the message has more text before or after the template.
    is_full_match: bool
    # The length of the rest of the line after the match; 0 if a quotation mark follows it.
    trailing_length: int
    captures: tuple[tuple[str, str], ...]


class Message:
    """A message with whitespace collapsed to single spaces, as wrapping and indentation vary."""

    def __init__(self, text: str) -> None:
        if len(text) > _HEAD_LENGTH + _TAIL_LENGTH:
            text = f"{text[:_HEAD_LENGTH]} {text[-_TAIL_LENGTH:]}"
        lines = [line for raw_line in text.split("\n") if (line := " ".join(raw_line.split()))]
        self.text = " ".join(lines)
        self._line_starts = list(accumulate(len(line) + 1 for line in lines))
        self._original = text

    @cached_property
    def variants(self) -> list[Message]:
        """The message, preceded by its unescaped form if it was printed as a string literal.

        `KeyError` and Rust's `unwrap` print messages that way.
        """
        text = self._original.strip()
        inner = text[1:-1] if text[:1] == text[-1:] and text[:1] in "'\"" else text
        unescaped = _ESCAPE.sub(lambda match: {"n": "\n", "t": " "}.get(match[1], match[1]), inner)
        return [self] if unescaped == text else [Message(unescaped), self]

    @cached_property
    def words(self) -> list[str]:
        return split_words(self.text.lower())

    def align_template(self, template: Template) -> Alignment | None:
        # Most candidates lack even the first word.
        for word in template.literals[0].split(maxsplit=1)[:1]:
            if not any(word in message.text for message in self.variants):
                return None
        alignments = (
            message._align_variant(variant)
            for variant in iter_template_variants(template)
            for message in self.variants
        )
        return next(filter(None, alignments), None)

    def _align_variant(self, template: Template) -> Alignment | None:
        literals = normalize_literals(template)
        if (
            not any(literals)
            or (start := self._find_first_literal(literals[0], len(literals) == 1)) < 0
        ):
            return None
        # The added space lets a trailing placeholder be empty.
        text = f"{self.text} "
        position = start + len(literals[0])
        captures = []
        for index, literal in enumerate(literals[1:], 1):
            earliest = position - (literal[:1] == " " == text[position - 1 : position])
            is_last = index == len(literals) - 1
            # After an empty leading placeholder, the following space has been stripped too.
            if not position and (
                self.text == literal[1:] if is_last else f" {text}".startswith(literal)
            ):
                literal = literal.removeprefix(" ")
            found = (
                self._find_last_literal(literal, earliest)
                if is_last
                else text.find(literal, earliest)
            )
            if found < 0:
                return None
            captures.append((template.placeholders[index - 1], text[position:found].strip()))
            position = found + len(literal)
        literal_length = min(sum(map(len, literals)), len(self.text))
        is_full_match = start == 0 and position >= len(self.text)
        trailing_length = (
            0 if text.startswith(_QUOTES, position) else self._measure_rest_of_line(position)
        )
        return Alignment(
            literal_length,
            literal_length / max(len(self.text), 1),
            is_full_match,
            trailing_length,
            tuple(captures),
        )

    def _measure_rest_of_line(self, position: int) -> int:
        line = bisect_right(self._line_starts, position)
        return self._line_starts[line] - 1 - position if line < len(self._line_starts) else 0

    def _find_first_literal(self, literal: str, is_only_literal: bool) -> int:
        text = f"{self.text} "
        found = text.find(literal)
        while found >= 0:
            is_start_boundary = (
                not found
                or not self._measure_rest_of_line(found - 1)
                or text.endswith(_OPENERS, 0, found)
            )
            if is_start_boundary and (
                not is_only_literal or self._is_end_boundary(literal, found + len(literal))
            ):
                break
            found = text.find(literal, found + 1)
        return found

    def _find_last_literal(self, literal: str, earliest: int) -> int:
        if self.text.endswith(literal) and len(self.text) - len(literal) >= earliest:
            return len(self.text) - len(literal)
        if not literal:
            return len(self.text)
        found = self.text.find(literal, earliest)
        while found >= 0 and not self._is_end_boundary(literal, found + len(literal)):
            found = self.text.find(literal, found + 1)
        return found

    def _is_end_boundary(self, literal: str, end: int) -> bool:
        return (
            not self._measure_rest_of_line(end)
            or self.text.startswith(_CLOSERS, end)
            or (literal.endswith(_SENTENCE_ENDS) and self.text.startswith(" ", end))
        )

    def compute_similarity(self, template: Template) -> float:
        """Return a score from 0 to 1 by the longest common word subsequence with `template`.

        Each placeholder discounts `_WORDS_PER_PLACEHOLDER` unmatched words.
        """
        from rapidfuzz.distance import LCSseq

        best = 0.0
        for variant in iter_template_variants(template):
            words = split_words(" ".join(variant.literals).lower())
            if self.text.endswith(("...", "…")):
                words = words[: len(self.words)]
            shared_count = LCSseq.similarity(words, self.words)
            if shared_count >= _MIN_SHARED_WORDS:
                word_count = max(
                    shared_count,
                    len(self.words) - _WORDS_PER_PLACEHOLDER * len(variant.placeholders),
                )
                best = max(best, 2 * shared_count / (len(words) + word_count))
        return best


def normalize_literals(template: Template) -> list[str]:
    """Return the literals of `template`, with whitespace collapsed as in a `Message`."""
    literals = [" ".join(f".{text}.".split())[1:-1] for text in template.literals]
    literals[0] = literals[0].lstrip()
    literals[-1] = literals[-1].rstrip()
    return literals
