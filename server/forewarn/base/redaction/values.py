"""Predicates that classify the text of a possible credential."""

from __future__ import annotations

import re

# A start offset and an exclusive end offset.
Span = tuple[int, int]
# A shorter value is as likely to be an ordinary word or number.
MIN_SECRET_LENGTH = 6
NULL_WORDS = frozenset({"none", "null", "nil", "true", "false", "undefined"})
# What follows a name in prose.
_PROSE_WORDS = NULL_WORDS | frozenset(
    "yes empty unset str string int bool bytes optional "
    "a an the this that it is was are be has have had not no must should can cannot could may will "
    "does did do and or of in on at to for from with without as by if when but you your please "
    "too only now either one invalid incorrect wrong missing unknown bad weak valid error "
    "required expected expired failed denied rejected provided specified given set found used "
    "needed supplied ignored deprecated allowed unable got see use value field argument "
    "token tokens auth authentication authorization credentials header scheme prefix realm "
    "bearer basic digest negotiate".split()
)
_PLACEHOLDER = (
    r"<[^<>]*>|\[[A-Za-z_ ]*\]|\$?\{[^{}]*\}|\$[A-Z_]+|%(?:\(\w+\))?[srv]|[\W_]*|[xX]{3,}"
)


def is_placeholder(value: str) -> bool:
    """Return whether `value` stands for a value, as `<password>`, `${TOKEN}` and `***` do."""
    return bool(re.fullmatch(_PLACEHOLDER, value))


def is_prose(value: str) -> bool:
    return not value or value.lower() in _PROSE_WORDS


def has_letter_and_digit(value: str) -> bool:
    return any(map(str.isalpha, value)) and any(map(str.isdigit, value))


def is_high_entropy(value: str) -> bool:
    return any(map(has_letter_and_digit, re.findall(r"[A-Za-z0-9+]{16,}", value)))
