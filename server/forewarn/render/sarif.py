"""Serializes findings as a SARIF 2.1.0 log."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from forewarn import __version__
from forewarn.base.filesystem import is_within
from forewarn.base.types import Finding, Fix, Location, Span
from forewarn.render.json import Json
from forewarn.render.locations import SourceCache, find_repository_root
from forewarn.render.text import format_finding_message, format_fix_title
from forewarn.render.warnings import WarningSummary

_BASE_ID = "SRCROOT"
_RULES = {
    "certain": ("error", "This call raises whenever it is reached, and nothing handles it."),
    "possible": ("note", "This call may raise, on the evidence of the code around it."),
}


def build_sarif_log(
    findings: Sequence[Finding],
    skipped: Mapping[str, str],
    sources: SourceCache,
    warnings: Sequence[WarningSummary] = (),
) -> Json:
    builder = _SarifBuilder(sources, find_repository_root())
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for rule, (level, text) in _RULES.items()
    ]
    notifications: list[Json] = [
        {
            "level": "warning",
            "message": _create_message(f"skipped: {reason}"),
            "locations": [
                {"physicalLocation": {"artifactLocation": builder.create_artifact_location(path)}}
            ],
        }
        for path, reason in skipped.items()
    ]
    notifications += map(builder.create_notification, warnings)
    run = {
        "tool": {"driver": {"name": "forewarn", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {
            _BASE_ID: {"uri": Path(builder.base).as_uri().removesuffix("/") + "/"}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [builder.create_result(finding) for finding in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


class _SarifBuilder:
    def __init__(self, sources: SourceCache, base: str) -> None:
        self._sources = sources
        self.base = base

    def create_result(self, finding: Finding) -> Json:
        related = [(c.location, f"{c.name} = {c.value}") for c in finding.causes if c.location]
        related += [(call, "the call passes through here") for call in finding.intermediate_calls]
        fixes = [fix for fix in dict.fromkeys(finding.fixes) if self._can_express(fix)]
        return {
            "ruleId": finding.certainty,
            "level": _RULES[finding.certainty][0],
            "message": _create_message(format_finding_message(finding, self._sources, self.base)),
            "locations": [self._create_location(finding.location)],
            "relatedLocations": [
                {"id": number, **self._create_location(location), "message": _create_message(text)}
                for number, (location, text) in enumerate(related)
            ],
            "fixes": [self._create_fix(fix) for fix in fixes],
            "properties": {
                "errorClass": finding.error_class,
                "record": finding.advice.id if finding.advice else None,
            },
        }

    def create_notification(self, warning: WarningSummary) -> Json:
        notification: Json = {
            "level": "warning",
            "descriptor": {"id": warning.kind},
            "message": _create_message(warning.message),
        }
        path, line = warning.get_first_location(self._sources)
        if path:
            region = {"region": {"startLine": line}} if line else {}
            location = {"artifactLocation": self.create_artifact_location(path), **region}
            notification["locations"] = [{"physicalLocation": location}]
        return notification

    def create_artifact_location(self, path: str) -> Json:
        if not is_within(path, self.base):
            return {"uri": Path(path).as_uri()}
        relative = Path(os.path.relpath(path, self.base)).as_posix()
        return {"uri": quote(os.fsencode(relative)), "uriBaseId": _BASE_ID}

    def _create_location(self, location: Location) -> Json:
        # Cell line numbers do not apply to the notebook file, so the message names the cell
        # instead.
        span = Span(1, 1, 1, 1) if self._sources.locate_in_cell(location)[0] else location.span
        artifact = self.create_artifact_location(location.path)
        return {"physicalLocation": {"artifactLocation": artifact, "region": _create_region(span)}}

    def _can_express(self, fix: Fix) -> bool:
        return bool(fix.edits) and not any(
            self._sources.locate_in_cell(e.location)[0] for e in fix.edits
        )

    def _create_fix(self, fix: Fix) -> Json:
        replacements: dict[str, list[Json]] = {}
        for edit in fix.edits:
            replacements.setdefault(edit.location.path, []).append(
                {
                    "deletedRegion": _create_region(edit.location.span),
                    "insertedContent": {"text": edit.text},
                }
            )
        changes = [
            {
                "artifactLocation": self.create_artifact_location(path),
                "replacements": file_replacements,
            }
            for path, file_replacements in replacements.items()
        ]
        return {
            "description": _create_message(format_fix_title(fix)),
            "artifactChanges": changes,
            "properties": {"applicability": fix.applicability},
        }


def _create_region(span: Span) -> Json:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }


def _create_message(text: str) -> Json:
    """Return `text` as a message, escaping SARIF's link `[a](b)` and placeholder `{0}` syntax."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", text)}
