"""`forewarn run`: runs a command transparently, then explains its failures."""

from __future__ import annotations

import argparse
import io
import sys
from functools import partial

from forewarn.base.types import ForewarnError
from forewarn.cli.common import (
    TerminalProgress,
    add_project_arguments,
    choose_style,
    open_workspace,
    print_message,
)
from forewarn.cli.record_problems import report_record_problems
from forewarn.render.text import format_count
from forewarn.service.command_run import FinishedRun, run_and_post_traces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project_arguments(parser)
    parser.add_argument("command", metavar="-- CMD...", nargs=argparse.REMAINDER)


def execute_command(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise ForewarnError("name a command to run, as in: forewarn run -- python train.py")
    # Python has no stream for a closed descriptor, and `print` would then use standard output.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    return run_and_post_traces(command, partial(_report_failures, args), _report_error)


def _report_error(message: str) -> None:
    try:
        print_message(f"forewarn: {message}")
    except OSError:
        # Python would fail to flush the message at exit, and change the status to 120.
        sys.stderr = io.StringIO()


def _report_failures(args: argparse.Namespace, finished: FinishedRun) -> None:
    if not finished.traces and not args.records:
        return
    from forewarn.render.failures import format_failures
    from forewarn.render.locations import SourceCache

    workspace = open_workspace(args, finished.root)
    with TerminalProgress("indexing") as progress:
        failures = workspace.explain_traces(finished.traces, finished.cwd, progress=progress)
    finished.post_confirmed_traces(failures)
    if failures:
        text = format_failures(
            failures, SourceCache(workspace.read_document), choose_style(sys.stderr)
        )
        heading = f"forewarn: {format_count(len(failures), 'failure')} in the output"
        print(f"\n{heading}\n{text}", end="", file=sys.stderr, flush=True)
    if failures or args.records:
        report_record_problems(workspace.record_warnings)
