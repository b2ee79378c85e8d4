"""Scores how well a template explains a message. A false match is worse than none."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from forewarn.base.types import Template
from forewarn.index.keys import compute_class_key, compute_message_keys
from forewarn.languages.failure_rules import FailureRules
from forewarn.languages.registry import is_builtin_class, list_failure_rules
from forewarn.matching.templates import Alignment, Message

MatchKind = Literal["exact", "similar"]

# A match is accepted if its literals reach this coverage, this length, or this prefix length.
_MIN_COVERAGE, _DISTINCTIVE_LENGTH, _DISTINCTIVE_PREFIX = 0.5, 24, 15
_MIN_PARTIAL_LENGTH, _DISTINCTIVE_SUFFIX = 12, 6
_MIN_SIMILARITY = 0.85
# An exact match scores above 0.5. These are the maximum scores of similar matches.
_LOOSE_SCORE, _SIMILAR_SCORE, _CLASS_ONLY_SCORE = 0.5, 0.45, 0.2
_OTHER_CLASS_FACTOR = 0.8
# The weight of a one-word capture relative to literal text. A template that contains the value as a
# literal is only slightly more probable than one with a placeholder for it.
_ONE_WORD_WEIGHT = 0.75
_PLACEHOLDER_FORMATS = [
    pair for rules in list_failure_rules() for pair in rules.placeholder_formats
]
_PROSE_START = r"[A-Z]?[a-z]+ [a-z]+(?:$| [a-z]+\b)"
_NEXT_SENTENCE = r"[.,] [A-Z]?[a-z]+ [a-z]+ [a-z]+\b"
_PROSE_PLACEHOLDER = r"(?i)m(?:sg|essage)|err|exc|reason|desc|text|detail|info|hint|^e$|^\.{3}$|^$"
# Words that a program prints before a message, which name no class.
_GENERIC_PREFIXES = frozenset({"", "Error", "error", "panic", "ERROR"})


class TemplateMatch(NamedTuple):
    score: float
    # None if only the exception class matched.
    template: Template | None
    captures: tuple[tuple[str, str], ...] = ()


class MessageScorer:
    """Scores templates against one message."""

    def __init__(self, error_class: str | None, message: str) -> None:
        name = _unqualify_class_name(error_class)
        self._class_name = None if name in _GENERIC_PREFIXES else name
        # A library's own class narrows the choice far more than `ValueError` does.
        self._is_library_class = bool(self._class_name) and not is_builtin_class(name)
        self.message = Message(message)
        self.keys = {
            key for variant in self.message.variants for key in compute_message_keys(variant.text)
        }
        self.class_keys = {compute_class_key(name)} if self._is_library_class else set()

    @cached_property
    def _runtime_rules(self) -> FailureRules | None:
        """The rules of the language whose runtime produces this message, if there is one."""
        for rules in () if self._is_library_class else list_failure_rules():
            for pattern in rules.runtime_messages:
                literals = tuple(pattern.split("{}"))
                if max(literals, key=len).strip() in self.message.text:
                    alignment = self.message.align_template(
                        Template(literals, ("",) * (len(literals) - 1))
                    )
                    if alignment and alignment.is_full_match:
                        return rules
        return None

    @property
    def is_runtime_message(self) -> bool:
        return self._runtime_rules is not None

    @property
    def callee(self) -> str | None:
        """`f()`, in a runtime's message about an incorrect call of `f`."""
        return self._runtime_rules.find_callee(self.message.text) if self._runtime_rules else None

    def is_other_class(self, name: str | None) -> bool:
        return bool(
            self._class_name
            and name
            and _unqualify_class_name(name) not in (self._class_name, *_GENERIC_PREFIXES)
        )

    def is_same_class(self, name: str | None) -> bool:
        return _unqualify_class_name(name) == self._class_name

    def match_template(self, templates: Sequence[Template]) -> TemplateMatch | None:
        """Return the best match among `templates` at any coverage, for an identified site."""
        alignments = ((template, self.message.align_template(template)) for template in templates)
        return _select_best(
            [
                _score_exact_match(template, alignment)
                for template, alignment in alignments
                if alignment
            ]
        )

    def score_templates(
        self, templates: Sequence[Template], error_class: str | None, kind: MatchKind
    ) -> TemplateMatch | None:
        """Return the best match of `kind`. `error_class` is the templates' class, if comparable."""
        is_other_class = self.is_other_class(error_class)
        is_class_match = self._is_library_class and self.is_same_class(error_class)
        alignments = [
            (template, alignment)
            for template in templates
            if (alignment := self.message.align_template(template))
        ]
        alignments = [
            (template, alignment)
            for template, alignment in alignments
            if is_class_match or _has_valid_captures(template, alignment)
        ]
        if kind == "exact":
            is_accepted = _is_conclusive_match if is_other_class else _is_confident_match
            best = _select_best(
                [
                    _score_exact_match(t, alignment)
                    for t, alignment in alignments
                    if is_class_match or is_accepted(t, alignment)
                ]
            )
            return (
                best._replace(score=best.score * _OTHER_CLASS_FACTOR)
                if best and is_other_class
                else best
            )
        if is_other_class:
            return None
        matches = [
            TemplateMatch(
                _SIMILAR_SCORE + (_LOOSE_SCORE - _SIMILAR_SCORE) * alignment.coverage,
                template,
                alignment.captures,
            )
            for template, alignment in alignments
            if _is_plausible(template, alignment)
        ]
        for template in templates:
            if (similarity := self.message.compute_similarity(template)) >= _MIN_SIMILARITY:
                matches.append(TemplateMatch(_SIMILAR_SCORE * similarity, template))
        return _select_best(matches) or (
            TemplateMatch(_CLASS_ONLY_SCORE, None) if is_class_match and not templates else None
        )


def _score_exact_match(template: Template, alignment: Alignment) -> TemplateMatch:
    word_length = sum(len(value) for _, value in alignment.captures if " " not in value)
    coverage = min(
        alignment.coverage
        * (1 + _ONE_WORD_WEIGHT * word_length / max(alignment.literal_length, 1)),
        1,
    )
    return TemplateMatch(
        0.5 + coverage * (0.5 if alignment.is_full_match else 0.48), template, alignment.captures
    )


def _has_valid_captures(template: Template, alignment: Alignment) -> bool:
    """Return whether each capture suits its placeholder.

    A count must be a number and, if `template` has little literal text, no value may be prose.
    """
    is_loose = (
        alignment.literal_length < _DISTINCTIVE_LENGTH
        and len(template.literals[-1]) < _DISTINCTIVE_SUFFIX
    )
    for before, (placeholder, value) in zip(template.literals, alignment.captures, strict=False):
        if is_loose and _is_unexpected_prose(before, placeholder, value):
            return False
        # The last placeholder also captures any output that follows the message.
        if (placeholder, value) == alignment.captures[-1]:
            value = value.partition(" ")[0].rstrip(".,")
        if any(
            re.fullmatch(name_pattern, placeholder) and not re.fullmatch(value_pattern, value)
            for name_pattern, value_pattern in _PLACEHOLDER_FORMATS
        ):
            return False
    return True


def _is_unexpected_prose(before: str, placeholder: str, value: str) -> bool:
    if " " not in value or re.search(_PROSE_PLACEHOLDER, placeholder):
        return False
    is_delimited = before.endswith((": ", "'", '"', "`", "="))
    return bool(
        re.search(_NEXT_SENTENCE, value) or (not is_delimited and re.match(_PROSE_START, value))
    )


def _select_best(matches: list[TemplateMatch]) -> TemplateMatch | None:
    return max(matches, key=lambda match: match.score, default=None)


def _is_confident_match(template: Template, alignment: Alignment) -> bool:
    if alignment.trailing_length > alignment.literal_length / 2:
        return False
    if alignment.literal_length >= _DISTINCTIVE_LENGTH:
        return True
    if alignment.is_full_match:
        return (
            alignment.coverage >= _MIN_COVERAGE
            or _measure_prefix(template, alignment) >= _DISTINCTIVE_PREFIX
        )
    return alignment.coverage >= _MIN_COVERAGE and alignment.literal_length >= _MIN_PARTIAL_LENGTH


def _measure_prefix(template: Template, alignment: Alignment) -> int:
    """Return the length of the literal that starts the message or follows a leading identifier."""
    first, *rest = template.literals
    follows_name = rest and not first and alignment.captures[0][1].isidentifier()
    return len(rest[0] if follows_name else first)


def _is_conclusive_match(_: Template, alignment: Alignment) -> bool:
    return alignment.literal_length >= _DISTINCTIVE_LENGTH and alignment.coverage >= _MIN_COVERAGE


def _is_plausible(template: Template, alignment: Alignment) -> bool:
    """Reject templates such as `{} is invalid for {}`, which are anchored at neither end."""
    anchor_length = len(template.literals[0].strip()) + len(template.literals[-1].strip())
    return alignment.literal_length >= _DISTINCTIVE_LENGTH or (
        alignment.is_full_match
        and alignment.literal_length >= _MIN_PARTIAL_LENGTH
        and anchor_length > 5
    )


def _unqualify_class_name(name: str | None) -> str:
    return (name or "").replace("::", ".").rpartition(".")[2]
