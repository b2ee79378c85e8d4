"""Keeps the proposed fixes that remove their finding when the file is evaluated again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from forewarn.base.positions import LineIndex
from forewarn.base.types import Finding, Fix, ForewarnError, Span
from forewarn.checker.fix_verification import filter_fixes
from forewarn.languages.python.checker.file_analysis import FileAnalysis

# Verifying a fix reparses the file, so in a very large file only the first findings get fixes.
MAX_REPARSED_CHARACTERS = 3_000_000
# The number of lines evaluated after a safe fix's call, to check that it causes no later error.
FOLLOWING_LINE_COUNT = 50


def verify_fixes(
    analysis: FileAnalysis,
    findings: Iterable[Finding],
    text: str,
    create_analysis: Callable[[str], FileAnalysis],
    evaluate: Callable[[FileAnalysis, Span], object],
) -> list[Finding]:
    """Return `findings`, from `analysis` of `text`, with only their verified fixes."""
    all_findings, attempts = analysis.result.collector.list_findings(), count()

    def verify_fix(fix: Fix, finding: Finding) -> Fix | None:
        if next(attempts) * len(text) > MAX_REPARSED_CHARACTERS:
            return None
        try:
            edited = create_analysis(LineIndex(text).apply_edits(fix.edits))
        except ForewarnError:
            return None
        if len(edited.result.source.unparsed_statements) > len(
            analysis.result.source.unparsed_statements
        ):
            return None
        call, is_safe = finding.call, fix.applicability == "safe"
        evaluate(edited, replace(call, end_line=call.end_line + FOLLOWING_LINE_COUNT * is_safe))
        other_findings = [other for other in all_findings if other.call != call]
        remaining = edited.result.collector.list_findings()
        if _count_messages(remaining, call) - _count_messages(other_findings, call):
            return None
        known_errors = {other.site or other.message for other in other_findings}
        has_new_error = any(
            other.certainty == "certain" and (other.site or other.message) not in known_errors
            for other in remaining
        )
        # In a loop, the fix also applies to the values of the other iterations.
        if is_safe and (has_new_error or analysis.result.collector.has_varying_outcome(finding)):
            return replace(fix, applicability="unsafe")
        return fix

    return [filter_fixes(finding, verify_fix) for finding in findings]


def _count_messages(findings: Iterable[Finding], call: Span) -> Counter[str]:
    """Count the messages of those `findings` whose call includes the first line of `call`."""
    return Counter(f.message for f in findings if f.call.line <= call.line <= f.call.end_line)
