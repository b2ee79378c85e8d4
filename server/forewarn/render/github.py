"""Formats findings as the workflow commands that GitHub Actions turns into annotations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from forewarn.base.types import Finding
from forewarn.render.locations import SourceCache, find_repository_root, format_path
from forewarn.render.text import format_finding_message, sanitize_text
from forewarn.render.warnings import WarningSummary

_MESSAGE_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | {ord(":"): "%3A", ord(","): "%2C"}


def format_workflow_commands(
    findings: Sequence[Finding],
    skipped: Mapping[str, str],
    sources: SourceCache,
    warnings: Sequence[WarningSummary] = (),
) -> str:
    base = find_repository_root()
    commands = []
    for finding in findings:
        cell, span = sources.locate_in_cell(finding.location)
        location: dict[str, object] = {"file": _format_path(finding.location.path, base)}
        if cell is None:
            location |= {"line": span.line, "endLine": span.end_line}
            # GitHub accepts columns only for a single line, and its end column is inclusive.
            if span.line == span.end_line:
                location |= {"col": span.column, "endColumn": max(span.column, span.end_column - 1)}
        is_certain = finding.certainty == "certain"
        title = f"forewarn: {'will' if is_certain else 'may'} raise {finding.error_class}"
        message = format_finding_message(finding, sources, base)
        commands.append(
            _format_command("error" if is_certain else "notice", location, title, message)
        )
    for skipped_path, reason in skipped.items():
        commands.append(
            _format_command(
                "warning", {"file": _format_path(skipped_path, base)}, "forewarn: skipped", reason
            )
        )
    for warning in warnings:
        path, line = warning.get_first_location(sources)
        location = {"file": _format_path(path, base)} if path else {}
        location |= {"line": line} if line else {}
        commands.append(
            _format_command("warning", location, f"forewarn: {warning.kind}", warning.message)
        )
    return "".join(commands)


def _format_path(path: str, base: str) -> str:
    return Path(format_path(path, base)).as_posix()


def _format_command(level: str, location: Mapping[str, object], title: str, message: str) -> str:
    properties = ",".join(
        f"{name}={sanitize_text(str(value)).translate(_PROPERTY_ESCAPES)}"
        for name, value in {**location, "title": title}.items()
    )
    return f"::{level} {properties}::{sanitize_text(message).translate(_MESSAGE_ESCAPES)}\n"
