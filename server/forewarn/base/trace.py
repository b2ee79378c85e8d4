"""An error parsed from a log, before its paths are mapped to the workspace."""

from __future__ import annotations

import re
from dataclasses import dataclass

from forewarn.base.types import Frame

_CELL = re.compile(r"Cell In\[(\d+)\]")


@dataclass(frozen=True, slots=True)
class Trace:
    # The line of the log on which the message starts.
    log_line: int
    # None if the text does not identify the language, as with a bare `Error: ...`.
    language: str | None
    error_class: str | None
    message: str
    # Outermost first, with paths as they were printed.
    frames: tuple[Frame, ...] = ()
    # The rest of a chain, the nearest first, or the members of a group.
    causes: tuple[Trace, ...] = ()
    # The line prefix of the rank or container that wrote it; empty if there is none.
    writer: str = ""
    # Not in an error format: a failure only if a record or a site matches the message exactly.
    tentative: bool = False
    # Tentative, and indistinguishable from normal output. Only a record can make it a failure, so
    # that parsing an error-free log never waits for the index.
    ordinary: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class CellFrame(Frame):
    """A frame in a cell of a saved notebook. `line` counts within the cell, and is 0 if unknown."""

    # None for a notebook on standard input.
    notebook_path: str | None
    # Among the code cells, from 1.
    cell_number: int
    execution_count: int | None


def format_cell_path(execution_count: int) -> str:
    """Return the frame path of the notebook cell with `execution_count`."""
    return f"Cell In[{execution_count}]"


def parse_execution_count(frame: Frame) -> int | None:
    """Return the execution count in the path of `frame`, or None if it is not a notebook cell."""
    match = _CELL.fullmatch(frame.path)
    return int(match[1]) if match else None
