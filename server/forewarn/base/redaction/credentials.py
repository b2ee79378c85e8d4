"""Finds credentials in text by their name or shape, in time linear in the length of the text.

Ordinary error text must come through unchanged, because it is matched against message templates.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain

from forewarn.base.redaction.values import MIN_SECRET_LENGTH, Span

REDACTED = "[REDACTED]"


def redact_credentials(text: str, known_values: Collection[str] = ()) -> str:
    """Replace with `REDACTED` each credential in `text`, and each of `known_values`."""
    return replace_spans(text, find_credentials(text, known_values))


def replace_spans(text: str, spans: Sequence[Span]) -> str:
    """Replace with `REDACTED` each of `spans`, which are ordered and disjoint."""
    bounds = [0, *chain.from_iterable(spans), len(text)]
    return REDACTED.join(text[bounds[i] : bounds[i + 1]] for i in range(0, len(bounds), 2))


def find_credentials(text: str, known_values: Collection[str] = ()) -> list[Span]:
    """Return the ordered, disjoint spans of `text` that hold a credential."""
    # Imported here, because compiling their patterns would slow the start of every `explain`.
    from forewarn.base.redaction.named_values import find_named_values
    from forewarn.base.redaction.shapes import find_shapes

    spans: list[Span] = []
    found = chain(
        find_named_values(text), find_shapes(text), _find_known_values(text, known_values)
    )
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def collect_known_values(environment: Mapping[str, str], command: Sequence[str]) -> set[str]:
    """Return the credentials passed to a program, which it may print without their names."""
    texts = [repr(list(command)), *command]
    texts += (f"{name}={value}" for name, value in environment.items())
    values = {text[start:end] for text in texts for start, end in find_credentials(text)}
    return {value for value in values if len(value) >= MIN_SECRET_LENGTH}


def _find_known_values(text: str, known_values: Collection[str]) -> Iterator[Span]:
    for value in known_values:
        if value in text:
            pattern = rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])"
            yield from (match.span() for match in re.finditer(pattern, text))
