"""Traces with their credentials redacted, for storing."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from forewarn.base.redaction.credentials import find_credentials, redact_credentials, replace_spans
from forewarn.base.trace import Trace
from forewarn.base.types import Frame


def redact_trace(trace: Trace, known_values: Collection[str]) -> Trace:
    return replace(
        trace,
        message=redact_credentials(trace.message, known_values),
        writer=redact_credentials(trace.writer, known_values),
        frames=tuple(_redact_frame(frame, known_values) for frame in trace.frames),
        causes=tuple(redact_trace(cause, known_values) for cause in trace.causes),
    )


def _redact_frame(frame: Frame, known_values: Collection[str]) -> Frame:
    if "://" in frame.path:
        frame = replace(frame, path=redact_credentials(frame.path, known_values))
    if frame.function:
        # Some formats print the arguments after the name.
        frame = replace(frame, function=redact_credentials(frame.function))
    source, underlined = frame.source or "", frame.underlined or ""
    spans = find_credentials(source, known_values)
    if (offset := source.find(underlined)) >= 0:
        # The underlined part may hold a value without the name that shows it to be a credential.
        clipped = [(max(a - offset, 0), min(b - offset, len(underlined))) for a, b in spans]
        underlined = replace_spans(underlined, [(a, b) for a, b in clipped if a < b])
    else:
        underlined = "" if spans else redact_credentials(underlined, known_values)
    return replace(
        frame, source=frame.source and replace_spans(source, spans), underlined=underlined or None
    )
