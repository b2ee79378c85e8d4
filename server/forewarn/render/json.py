"""Serializes findings and call reports as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from forewarn.base.types import AnalysisWarning, CallReport, Finding, Location, Site
from forewarn.render.locations import SourceCache
from forewarn.render.warnings import WarningSummary, get_location

Json = dict[str, object]

_MAX_IMPORTS_LISTED = 200


def dump_json(value: object) -> str:
    """Return `value` as ASCII JSON, which suits any encoding and has no terminal controls."""
    return json.dumps(value, indent=2) + "\n"


def serialize_site(site: Site) -> Json:
    return {
        "package": site.package,
        "version": site.version,
        "path": site.path,
        "line": site.line,
        "end_line": site.end_line,
        "function": site.function,
        "error_class": site.error_class,
        "message": str(site.templates[0]) if site.templates else None,
        "guard": site.guard or None,
    }


def serialize_findings(
    findings: Sequence[Finding],
    skipped: Mapping[str, str],
    sources: SourceCache,
    warnings: Sequence[WarningSummary] = (),
) -> Json:
    return {
        "findings": [_serialize_finding(finding, sources) for finding in findings],
        "skipped": [{"path": path, "reason": reason} for path, reason in skipped.items()],
        "warnings": [_serialize_warning(warning, sources) for warning in warnings],
    }


def _serialize_warning(summary: WarningSummary, sources: SourceCache) -> Json:
    def serialize_location(warning: AnalysisWarning) -> Json:
        if not (location := get_location(warning)):
            return {"path": warning.path, "line": None}
        cell, span = sources.locate_in_cell(location)
        return {"path": warning.path, **({"cell": cell} if cell else {}), "line": span.line}

    row: Json = {"kind": summary.kind, "message": summary.message, "path": None, "line": None}
    if summary.occurrences:
        row |= serialize_location(summary.occurrences[0])
    if summary.environment:
        details = dict(summary.environment.details)
        row["environment"] = {
            "language": summary.environment.language,
            "label": summary.environment.label,
            "path": details.get("environment"),
            "chosen_by": details.get("chosen by"),
        }
        row["imports"] = [
            {"module": warning.detail, **serialize_location(warning)}
            for warning in summary.occurrences[:_MAX_IMPORTS_LISTED]
        ]
    return row


def serialize_call_report(report: CallReport) -> Json:
    return {
        "symbol": report.callee,
        "package": report.package,
        "version": report.version,
        "complete": report.is_complete,
        "raises": [
            {
                "site": serialize_site(reachable.site),
                "depth": reachable.depth,
                "record": reachable.advice.id if reachable.advice else None,
            }
            for reachable in report.reachable_sites
        ],
        "notes": [{"heading": heading, "text": text} for heading, text in report.notes],
    }


def _serialize_finding(finding: Finding, sources: SourceCache) -> Json:
    def serialize_location(location: Location) -> Json:
        cell, span = sources.locate_in_cell(location)
        return {
            "path": location.path,
            **({"cell": cell} if cell else {}),
            "line": span.line,
            "column": span.column,
            "end_line": span.end_line,
            "end_column": span.end_column,
        }

    return {
        **serialize_location(finding.location),
        "certainty": finding.certainty,
        "error_class": finding.error_class,
        "message": finding.message,
        "site": serialize_site(finding.site) if finding.site else None,
        "record": finding.advice.id if finding.advice else None,
        "causes": [
            {
                "name": c.name,
                "value": c.value,
                "set_at": serialize_location(c.location) if c.location else None,
            }
            for c in finding.causes
        ],
        "through": [serialize_location(call) for call in finding.intermediate_calls],
        "fixes": [
            {
                "title": fix.title,
                "applicability": fix.applicability,
                "edits": [{**serialize_location(e.location), "text": e.text} for e in fix.edits],
            }
            for fix in finding.fixes
        ],
    }
