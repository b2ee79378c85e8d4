"""`forewarn explain`: the failures in a log, and why they happened."""

from __future__ import annotations

import argparse
import os
import sys

from forewarn.base.types import ForewarnError
from forewarn.cli.common import (
    TerminalProgress,
    add_project_arguments,
    choose_style,
    open_workspace,
    print_message,
)
from forewarn.cli.record_problems import report_record_problems
from forewarn.render.failures import format_failures, serialize_failures
from forewarn.render.json import dump_json
from forewarn.render.locations import SourceCache
from forewarn.render.text import format_count
from forewarn.service.log_files import read_log_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="a log or a notebook; - or none for standard input",
    )
    parser.add_argument("--lines", action="store_true", help="treat each line as one message")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_project_arguments(parser)


def execute_command(args: argparse.Namespace) -> int:
    workspace = open_workspace(args)
    if args.file == "-":
        _prompt_for_input()
    log = read_log_file(None if args.file == "-" else args.file, by_line=args.lines)
    traces = log.traces
    if count := log.omitted_count:
        print_message(
            f"forewarn: too many failures; left out {format_count(count, 'trace')} in the middle"
        )
    with TerminalProgress("indexing") as progress:
        failures = (
            workspace.explain_traces(traces, os.getcwd(), progress=progress, separately=args.lines)
            if traces
            else []
        )
    if log.read_error and not failures:
        raise log.read_error
    if args.format == "json":
        sys.stdout.write(dump_json(serialize_failures(failures)))
    elif failures:
        sys.stdout.write(
            format_failures(
                failures, SourceCache(workspace.read_document), choose_style(sys.stdout)
            )
        )
    else:
        print_message("No failure found.")
    sys.stdout.flush()
    if log.read_error:
        print_message(f"forewarn: {log.read_error}")
    if traces or args.records:
        report_record_problems(workspace.record_warnings)
    return 1 if failures else 0


def _prompt_for_input() -> None:
    if sys.stdin is None:
        raise ForewarnError("standard input is closed; name a file")
    if sys.stdin.isatty():
        print_message(f"Paste the output, then press {'Ctrl-Z' if os.name == 'nt' else 'Ctrl-D'}.")
