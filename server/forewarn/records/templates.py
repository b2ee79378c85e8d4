"""Parses a record's message into literals and placeholders. Its pattern is never executed."""

from __future__ import annotations

import re

from forewarn.base.types import Template

_PATTERN_WILDCARD = "(.+?)"
_PLACEHOLDER = re.compile(
    r"""( [$\#]?\{ (?: [^{}] | \{[^{}]*\} ){0,200} \}
        | %%
        | % (?:\(\w+\)|\d\$)? [-+\#0]{0,3} \d{0,3} (?:\.\d{1,3})? (?:ll?|z)? [sdifgrvqwxuT]
          (?![a-z])
        )""",
    re.VERBOSE,
)


def parse_template(message: str, pattern: str | None) -> Template:
    return _parse_with_pattern(message, pattern or "") or _parse_placeholders(message)


def format_template(template: Template) -> tuple[str, str]:
    """Return the message and pattern of `template`: the inverse of `parse_template`."""
    names = tuple(name if re.fullmatch(r"[\w.]+", name) else "" for name in template.placeholders)
    escaped = (re.sub(r"[.*+?^${}()|[\]\\]", r"\\\g<0>", text) for text in template.literals)
    return str(Template(template.literals, names)), _PATTERN_WILDCARD.join(escaped)


def _parse_with_pattern(message: str, pattern: str) -> Template | None:
    """Return None unless `pattern` has both literals and wildcards, and matches `message`."""
    if _PATTERN_WILDCARD not in pattern:
        return None
    first, *middle, last = [
        _unescape_pattern(fragment) for fragment in pattern.split(_PATTERN_WILDCARD)
    ]
    literals = (first, *filter(None, middle), last)
    if not any(literals) or not message.startswith(first) or not message.endswith(last):
        return None
    # Prefer the message's own placeholders, since a literal may also occur inside one.
    if (parsed := _parse_placeholders(message)).literals == literals:
        return parsed
    names, position, end = [], len(first), len(message) - len(last)
    for literal in literals[1:-1]:
        index = message.find(literal, position + 1, end)
        if index < 0:
            return None
        names.append(message[position:index])
        position = index + len(literal)
    if position >= end:
        return None
    return Template(literals, tuple(map(_get_placeholder_name, (*names, message[position:end]))))


def _parse_placeholders(message: str) -> Template:
    first, *rest = _PLACEHOLDER.split(message)
    literals, names = [first], list[str]()
    for placeholder, text in zip(rest[::2], rest[1::2], strict=True):
        if placeholder == "%%":
            literals[-1] += "%" + text
        elif names and not literals[-1]:
            # Merge adjacent placeholders, whose boundary would be ambiguous.
            literals[-1] = text
        else:
            names.append(_get_placeholder_name(placeholder))
            literals.append(text)
    return Template(tuple(literals), tuple(names))


def _unescape_pattern(fragment: str) -> str:
    return "\\".join(part.replace("\\", "") for part in fragment.split("\\\\"))


def _get_placeholder_name(placeholder: str) -> str:
    match = re.match(r"[$#]?\{+([^{}:!]*)|%\((\w+)\)", placeholder)
    return (match[1] or match[2] or "").strip() if match else ""
