"""`records add`."""

from __future__ import annotations

import argparse

from forewarn.cli.common import TerminalProgress, get_project_options
from forewarn.cli.record_problems import report_problem
from forewarn.render.locations import format_path
from forewarn.render.text import format_count, sanitize_text
from forewarn.service.records import addition


def add_records(args: argparse.Namespace) -> int:
    with TerminalProgress("adding") as progress:
        report = addition.add_records(
            args.paths,
            get_project_options(args),
            in_project=args.project,
            replace=args.replace,
            no_risky=args.no_risky,
            on_problem=report_problem,
            progress=progress,
        )
    for message in (*report.notes, *report.conflicts):
        report_problem(message)
    counts = report.outcome_counts
    summary = [
        f"Added {format_count(counts.pop('added', 0), 'record')} to "
        f"{format_path(str(report.directory))}"
    ]
    print(
        sanitize_text(
            "; ".join(summary + [f"{count:,} {outcome}" for outcome, count in counts.items()])
        )
    )
    return 1 if report.has_invalid_input or report.conflicts else 0
