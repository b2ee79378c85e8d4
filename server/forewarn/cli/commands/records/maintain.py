"""`records remove` and `execute_validate`."""

from __future__ import annotations

import argparse

from forewarn.cli.common import get_project_options
from forewarn.cli.record_problems import report_problem
from forewarn.render.locations import format_path
from forewarn.render.text import format_count, sanitize_text
from forewarn.service.records.removal import remove_records
from forewarn.service.records.validation import validate_records


def execute_remove(args: argparse.Namespace) -> int:
    directory, count = remove_records(args.ids, in_project=args.project, on_problem=report_problem)
    print(
        sanitize_text(f"Removed {format_count(count, 'record')} from {format_path(str(directory))}")
    )
    return 0


def execute_validate(args: argparse.Namespace) -> int:
    file_count, valid_count, problems = validate_records(args.paths, get_project_options(args))
    for problem in problems:
        print(sanitize_text(problem))
    valid = format_count(valid_count, "valid record")
    print(
        f"{valid} and {format_count(len(problems), 'problem')} in "
        f"{format_count(file_count, 'file')}"
    )
    return 1 if problems else 0
