"""Source lines that the spool stores redacted, matched with the file that they came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from forewarn.base.redaction.credentials import REDACTED
from forewarn.base.types import Frame


def matches_redacted(text: str, redacted: str) -> bool:
    """Return whether `redacted` is `text` with one or more parts redacted."""
    if REDACTED not in redacted:
        return False
    first, *middle, last = redacted.split(REDACTED)
    position = len(first)
    for part in middle:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return text.startswith(first) and text.endswith(last) and position <= len(text) - len(last)


def restore_source(frame: Frame, lines: Sequence[str]) -> Frame:
    """Replace the redacted text of `frame` from `lines`, so that editors can find its call."""
    if REDACTED not in (source := frame.source or ""):
        return frame
    candidates = [*lines[frame.line - 1 : frame.line], *lines]
    if not (line := next((text for text in candidates if matches_redacted(text, source)), None)):
        return frame
    underlined = frame.underlined
    if underlined and REDACTED in underlined:
        before, _, after = source.partition(underlined)
        is_determined = REDACTED not in before and REDACTED not in after
        underlined = line[len(before) : len(line) - len(after)] if is_determined else None
    return replace(frame, source=line, underlined=underlined)
