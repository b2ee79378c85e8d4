"""`forewarn index`: indexes the environment's raise sites ahead of time."""

from __future__ import annotations

import argparse

from forewarn.cli.common import (
    TerminalProgress,
    add_project_arguments,
    find_selected_project,
    print_message,
)
from forewarn.render.text import format_count
from forewarn.service.indexing import index_dependencies


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project_arguments(parser)


def execute_command(args: argparse.Namespace) -> int:
    project = find_selected_project(args)
    with TerminalProgress("indexing") as progress:
        total, cached, problems = index_dependencies(project, progress)
    for problem in problems:
        print_message(problem)
    print(f"{format_count(total, 'package')} indexed: {total - cached} new, {cached} up to date")
    return 0
