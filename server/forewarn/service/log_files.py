"""Reads the traces from a saved log or notebook, or from standard input."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import NamedTuple, cast

from forewarn.base.trace import Trace
from forewarn.base.types import ForewarnError
from forewarn.logs.log_input import DamagedLogError, read_log
from forewarn.logs.reader import OutputReader, parse_lines

# Matches a notebook's first key. A JSON log record may start the same way, so one of the keys in
# `_NOTEBOOK_KEYS` is required too.
_NOTEBOOK_START = r'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor)"\s*:'
_NOTEBOOK_KEYS = ('"cell_type"', '"nbformat"')


class LogContent(NamedTuple):
    traces: list[Trace]
    # The number of traces in the middle that exceeded the limit.
    omitted_count: int
    # The error that truncated the log, if any.
    read_error: ForewarnError | None


def read_log_file(path: str | None, *, by_line: bool = False) -> LogContent:
    """Read `path`, or standard input if it is None. With `by_line`, each line is one message."""
    name = path or "standard input"
    read_error: DamagedLogError | None = None

    def read_chunks() -> Iterator[str]:
        nonlocal read_error
        try:
            with nullcontext(sys.stdin.buffer) if path is None else open(path, "rb") as file:
                yield from read_log(cast(io.BufferedIOBase, file), name)
        except DamagedLogError as error:
            read_error = error
        except OSError as error:
            raise ForewarnError(f"{name}: {error.strerror}") from None

    if by_line:
        traces, omitted_count = list(parse_lines(read_chunks())), 0
    else:
        traces, omitted_count = _read_traces(read_chunks(), name, path)
    return LogContent(traces, omitted_count, read_error)


def _read_traces(chunks: Iterator[str], name: str, path: str | None) -> tuple[list[Trace], int]:
    """Return the traces in `chunks`, and how many more were omitted."""
    head = next(chunks, "")
    if _is_notebook(name, head):
        from forewarn.logs.notebook import read_notebook

        return read_notebook(chain([head], chunks), name, path and os.path.abspath(path)), 0
    reader = OutputReader()
    for chunk in chain([head], chunks):
        reader.feed_text(chunk)
    return reader.get_traces(), reader.get_dropped_count()


def _is_notebook(name: str, head: str) -> bool:
    if name.endswith(".ipynb"):
        # Editors create a new notebook as an empty file.
        return bool(head.strip())
    return any(key in head for key in _NOTEBOOK_KEYS) and bool(re.match(_NOTEBOOK_START, head))
