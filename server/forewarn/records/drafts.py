"""Drafts of new records, from a raise site or from a message that a program printed."""

from __future__ import annotations

import re
from typing import Any

from forewarn.base.redaction.credentials import REDACTED, redact_credentials
from forewarn.base.types import Site, Template
from forewarn.records.schema import compute_errlookup_id
from forewarn.records.templates import format_template

Draft = dict[str, Any]

# Values that vary between runs and may be private: quoted text, paths, addresses, numbers and keys.
_VALUE = re.compile(
    r"""(?<=(?<!\w)')[^']+(?=')|(?<=(?<!\w)")[^"]+(?=")|(?<==)[^\s,;)'"]+"""
    r"""|(?<![^\s(\[])[^\s,;()\[\]'"=]*[\d/\\@][^\s,;()\[\]'"=]*(?<![.:])"""
)
_MAX_MESSAGE_LENGTH = 500


def create_site_draft(site: Site, template: Template, repo: str | None) -> Draft:
    location: Draft = {"filePath": site.short_path, "lineNumber": site.line}
    if site.model_id:
        location = {"siteIds": [site.model_id]}
    return {
        **_create_draft(template, site.error_class, repo or "", location.get("filePath", "")),
        "package": site.package,
        **location,
        "triggerScenarios": f"In {site.function}, when {site.guard}" if site.guard else "",
    }


def create_message_draft(error_class: str | None, message: str) -> Draft:
    """Return a draft for the first line of `message`, with placeholders for its values."""
    # Redact before truncating, since part of a credential may not be recognised as one.
    first_line = (
        redact_credentials(message).strip().partition("\n")[0].strip()[:_MAX_MESSAGE_LENGTH]
    )
    literals = [part for text in _VALUE.split(first_line) for part in text.split(REDACTED)]
    # Merge adjacent placeholders, whose boundary would be ambiguous.
    literals[1:-1] = filter(None, literals[1:-1])
    return _create_draft(
        Template(tuple(literals), ("",) * (len(literals) - 1)), error_class, "", ""
    )


def _create_draft(template: Template, error_class: str | None, repo: str, file_path: str) -> Draft:
    message, pattern = format_template(template)
    return {
        "id": compute_errlookup_id(repo, message, file_path),
        "repo": repo,
        "errorMessage": message,
        "messagePattern": pattern,
        "errorClass": None if error_class == "panic" else error_class,
        "errorType": "panic" if error_class == "panic" else "exception",
    }
