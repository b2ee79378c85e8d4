"""Formats a whole record as text for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from forewarn.base.types import Site
from forewarn.render.text import Style, format_site, sanitize_text

# Keyed by the field's name in a record file.
HEADINGS = {
    "documentation": "What it means",
    "solutions": "Solutions",
    "triggerScenarios": "When it happens",
    "commonSituations": "Common situations",
    "exampleFix": "Example fix",
    "handlingStrategy": "Strategy",
    "validationCode": "Example check before the call",
    "typeGuard": "Example type guard",
    "tryCatchPattern": "Example handler",
    "snippets": "Further examples",
    "preventionTips": "Prevention",
    "background": "Background",
    "relatedErrors": "Related errors",
    "sourceCode": "Source when the record was written",
}


def format_record(
    fields: Mapping[str, Any], sites: Sequence[Site], copies: Sequence[str], style: Style
) -> str:
    title = ": ".join(filter(None, (fields.get("errorClass"), fields["errorMessage"])))
    location = ":".join(
        str(fields[name]) for name in ("filePath", "lineNumber") if fields.get(name)
    )
    attributes = {
        "id": fields["id"],
        "code": fields.get("errorCode"),
        "from": " ".join(filter(None, (fields.get("repo") or fields.get("package"), location))),
        "link": fields.get("githubUrl"),
        "tags": ", ".join(fields.get("tags", ())),
        "risky": "yes" if fields.get("risky") else "no",
        "credit": fields["credit"],
    }
    rows = (
        f"  {name:<7}{sanitize_text(value, one_line=True)}"
        for name, value in attributes.items()
        if value
    )
    linked_sites = [f"{format_site(site)} {site.function}".rstrip() for site in sites]
    sections = {
        "Installed sites": "\n".join(linked_sites)
        or "None in this environment. It still matches logs.",
        **{heading: _format_field(name, fields.get(name)) for name, heading in HEADINGS.items()},
        "Copies, the one that wins first": "\n".join(copies),
    }
    blocks = (
        f"{style.format_bold(heading)}\n{textwrap.indent(sanitize_text(body), '  ')}"
        for heading, body in sections.items()
        if body
    )
    return (
        "\n\n".join(("\n".join((style.format_bold(sanitize_text(title)), *rows)), *blocks)) + "\n"
    )


def _format_field(name: str, value: str | Sequence[str] | None) -> str:
    if not value or isinstance(value, str):
        return str(value or "")
    return "\n\n".join(value) if name == "snippets" else "\n".join(f"- {item}" for item in value)
