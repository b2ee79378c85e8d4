"""Reduces the fixes proposed for a finding to those that a language's checker has verified."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from forewarn.base.types import Finding, Fix

# Each verification parses and evaluates the edited file.
MAX_FIX_CANDIDATES = 4

# Returns the fix to offer, whose applicability may be lowered, or None to reject it.
FixVerifier = Callable[[Fix, Finding], Fix | None]


def filter_fixes(finding: Finding, verify_fix: FixVerifier) -> Finding:
    """Return `finding` with only the fixes that `verify_fix` accepts, the safe ones first.

    Only the first `MAX_FIX_CANDIDATES` distinct fixes are verified.
    """
    candidates = list(dict.fromkeys(finding.fixes))[:MAX_FIX_CANDIDATES]
    verified = filter(None, (verify_fix(fix, finding) for fix in candidates))
    return replace(finding, fixes=tuple(sort_by_applicability(verified)))


def sort_by_applicability(fixes: Iterable[Fix]) -> list[Fix]:
    """Return `fixes` with the safe ones first, and otherwise in the same order."""
    return sorted(fixes, key=lambda fix: fix.applicability != "safe")
