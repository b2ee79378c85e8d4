"""Reports invalid records on standard error."""

from __future__ import annotations

from collections.abc import Sequence

from forewarn.base.types import AnalysisWarning
from forewarn.cli.common import print_message
from forewarn.render.text import format_count

_MAX_REPORTED = 5


def report_problem(message: str) -> None:
    print_message(f"forewarn: {message}")


def report_record_problems(warnings: Sequence[AnalysisWarning]) -> None:
    for warning in warnings[:_MAX_REPORTED]:
        report_problem(warning.detail)
    if remaining := warnings[_MAX_REPORTED:]:
        print_message(
            f"forewarn: and {format_count(len(remaining), 'more problem')}; run `records validate`"
        )
