"""Draws a progress bar on standard error with rich."""

from __future__ import annotations

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Column

_BAR_WIDTH = 20


class ProgressBar:
    """One terminal line: a label, a bar, a count and the name of the current item."""

    def __init__(self, label: str) -> None:
        console = Console(stderr=True, force_terminal=True, force_interactive=True)
        name_column = Column(no_wrap=True, overflow="crop", ratio=1)
        self._display = Progress(
            TextColumn(label, markup=False),
            BarColumn(_BAR_WIDTH),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False, table_column=name_column),
            console=console,
            auto_refresh=False,
            transient=True,
            expand=True,
            redirect_stdout=False,
        )
        self._task_id = self._display.add_task("", visible=False)
        self._display.start()
        # rich hides the cursor, which would stay hidden if a signal stopped or killed the process.
        console.show_cursor()

    def draw_progress(self, done: int, total: int, name: str) -> None:
        """Show that `done` of `total` items are complete, and that `name` is the current one."""
        self._display.update(
            self._task_id, completed=done, total=total, description=name, visible=True, refresh=True
        )

    def erase_line(self) -> None:
        """Remove the line from the terminal."""
        self._display.stop()
