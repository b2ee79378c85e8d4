"""Options, message output and progress reporting that the commands share."""

from __future__ import annotations

import argparse
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO

from forewarn.render.text import Style, sanitize_text

if TYPE_CHECKING:
    from forewarn.cli.progress_bar import ProgressBar
    from forewarn.service.project_config import ProjectConfig, ProjectOptions
    from forewarn.service.workspace import Workspace


def add_project_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--python", metavar="PATH", help="the Python environment: an interpreter or a venv"
    )
    parser.add_argument(
        "--records",
        metavar="PATH",
        action="append",
        default=[],
        help="a file or directory of records to use for this run; may be repeated",
    )


def get_project_options(args: argparse.Namespace) -> ProjectOptions:
    from forewarn.service.project_config import ProjectOptions

    return ProjectOptions(args.python, args.records)


def find_selected_project(args: argparse.Namespace, start: Path | None = None) -> ProjectConfig:
    """Return the project that contains `start`, with the options in `args` applied."""
    from forewarn.service.project_config import find_project

    return find_project(get_project_options(args), start)


def open_workspace(args: argparse.Namespace, start: Path | None = None) -> Workspace:
    from forewarn.service.workspace import Workspace

    project = find_selected_project(args, start)
    return Workspace(project.root, project.settings)


def print_message(message: str) -> None:
    """Print `message`, which is not a result, to standard error with control characters escaped."""
    print(sanitize_text(message), file=sys.stderr)


def choose_style(stream: TextIO) -> Style:
    if os.environ.get("NO_COLOR"):
        return Style(use_color=False)
    return Style(use_color=bool(os.environ.get("FORCE_COLOR")) or _is_terminal(stream))


def _is_terminal(stream: TextIO) -> bool:
    # The legacy Windows console sets none of these variables, and prints escape sequences
    # literally.
    is_modern = os.name != "nt" or any(map(os.environ.get, ("WT_SESSION", "TERM_PROGRAM", "TERM")))
    return is_modern and stream.isatty() and os.environ.get("TERM") != "dumb"


class TerminalProgress:
    """A progress bar on standard error, shown on a terminal only and after `_DELAY_SECONDS`.

    `with TerminalProgress("indexing") as progress: progress(done, total, name)`
    """

    _DELAY_SECONDS, _INTERVAL_SECONDS = 0.3, 0.1

    def __init__(self, label: str) -> None:
        self._label = label
        self._is_enabled = _is_terminal(sys.stderr)
        self._next_draw_time = time.monotonic() + self._DELAY_SECONDS
        self._bar: ProgressBar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.erase_line()

    def __call__(self, done: int, total: int, name: str = "") -> None:
        if not self._is_enabled or time.monotonic() < self._next_draw_time:
            return
        self._next_draw_time = time.monotonic() + self._INTERVAL_SECONDS
        if self._bar is None:
            # Importing rich takes about as long as a cached command.
            from forewarn.cli.progress_bar import ProgressBar

            self._bar = ProgressBar(self._label)
        self._bar.draw_progress(done, total, sanitize_text(name, one_line=True))
