"""Keeps the proposed fixes that remove their finding when its function is evaluated again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from forewarn.base.positions import LineIndex
from forewarn.base.types import Document, Finding, Fix, Span
from forewarn.checker.fix_verification import filter_fixes
from forewarn.languages.rust.checker.outcomes import FunctionOutcome, list_file_findings

# Findings after this many in one file get no fixes.
_MAX_FINDINGS_WITH_FIXES = 20


def verify_fixes(
    findings: Sequence[Finding],
    outcomes: Sequence[FunctionOutcome],
    document: Document,
    evaluate: Callable[[Document, Span], list[FunctionOutcome]],
) -> list[Finding]:
    """Return `findings`, which come from `outcomes`, with only their verified fixes.

    `evaluate` returns the outcome of the function around a span of an edited `document`, if there
    is one. Each result is cached in the outcome that has the finding.
    """
    outcomes_by_location = {
        finding.location: outcome for outcome in outcomes for finding, _ in outcome.findings
    }

    def verify_fix(fix: Fix, finding: Finding) -> Fix | None:
        # A dependency may have changed since the check that produced `finding`.
        if (outcome := outcomes_by_location.get(finding.location)) is None:
            return None
        if (
            key := outcome.get_fix_key(finding, finding.fixes.index(fix))
        ) not in outcome.fix_results:
            edited = Document(document.path, LineIndex(document.text).apply_edits(fix.edits))
            edited_outcomes = evaluate(edited, finding.call)
            outcome.read_parts.update(*(other.read_parts for other in edited_outcomes))
            outcome.fix_results[key] = _is_finding_removed(finding, outcome, edited_outcomes)
        return fix if outcome.fix_results[key] else None

    return [
        filter_fixes(finding, verify_fix)
        if index < _MAX_FINDINGS_WITH_FIXES
        else replace(finding, fixes=())
        for index, finding in enumerate(findings)
    ]


def _is_finding_removed(
    finding: Finding, original: FunctionOutcome, edited: Sequence[FunctionOutcome]
) -> bool:
    """Return whether `edited` has fewer findings than `original`, in all and at `finding.site`."""
    if any(outcome.warning for outcome in edited):
        return False
    old_sites, new_sites = (
        [other.site for other in list_file_findings(outcomes, finding.location.path)]
        for outcomes in ([original], edited)
    )
    has_fewer_at_site = new_sites.count(finding.site) < old_sites.count(finding.site)
    return has_fewer_at_site and len(new_sites) < len(old_sites)
