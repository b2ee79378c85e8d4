"""The errors in the saved outputs of a Jupyter notebook, located in its cells."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from forewarn.base.filesystem import MB
from forewarn.base.trace import CellFrame, Trace, parse_execution_count
from forewarn.base.types import ForewarnError, Frame
from forewarn.logs.formats.messages import join_message
from forewarn.logs.normalize import strip_escapes
from forewarn.logs.reader import OutputReader

MAX_NOTEBOOK_CHARS = 200 * MB
# The temporary files that ipykernel and Colab compile cells as, which have no execution count.
_KERNEL_FILE = re.compile(r"ipykernel_\d+[/\\]\d+\.py$|ipython-input-\w+\.py$")
# What `%%time` and `%%timeit` compile the rest of their cell as.
_MAGIC_BODIES = ("<timed exec>", "<timed eval>", "<magic-timeit>")
# Inside a JSON string the quotes would be escaped, so this matches keys only.
_OUTPUT_KEY = re.compile(r'"output_type"\s*:')


class _Cell(NamedTuple):
    # Among the code cells, from 1.
    number: int
    execution_count: int | None
    lines: list[str]


def read_notebook(chunks: Iterable[str], name: str, path: str | None) -> list[Trace]:
    """Return the traces in a notebook's outputs. `path` is None for standard input."""
    text = _join_within_limit(chunks, name)
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ForewarnError(f"{name}: not a valid notebook, as it is not JSON: {error}") from None
    try:
        raw_cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        cells = [
            _Cell(number, cell.get("execution_count"), "".join(cell["source"]).split("\n"))
            for number, cell in enumerate(raw_cells, 1)
        ]
        output_lines = _find_output_lines(text)
        outputs = [
            (cell, next(output_lines, 1), output["output_type"], _get_texts(output))
            for cell, raw_cell in zip(cells, raw_cells, strict=True)
            for output in raw_cell.get("outputs") or ()
        ]
    except (AttributeError, KeyError, TypeError):
        raise ForewarnError(f"{name}: not a notebook of format 4") from None
    locator = _CellLocator(cells, name, path)
    return [
        locator.locate_trace(trace, cell, log_line)
        for cell, log_line, output_type, texts in outputs
        for trace in (_read_error(*texts) if output_type == "error" else _read_traces(texts[0]))
    ]


def _join_within_limit(chunks: Iterable[str], name: str) -> str:
    kept, length = [], 0
    for chunk in chunks:
        if (length := length + len(chunk)) > MAX_NOTEBOOK_CHARS:
            raise ForewarnError(f"{name}: over the limit of {MAX_NOTEBOOK_CHARS // MB} MB")
        kept.append(chunk)
    return "".join(kept)


def _find_output_lines(text: str) -> Iterator[int]:
    """Yield the line of `text` on which each output gives its type."""
    line, position = 1, 0
    for key in _OUTPUT_KEY.finditer(text):
        line += text.count("\n", position, key.start())
        position = key.start()
        yield line


def _get_texts(output: dict[str, Any]) -> tuple[str, str, str]:
    """Return the text of `output`, and for an error its class and message."""
    if output["output_type"] == "error":
        traceback = "\n".join(output.get("traceback") or ())
        return traceback, str(output.get("ename") or ""), str(output.get("evalue") or "")
    return "".join(output.get("text") or ()), "", ""


def _read_traces(text: str) -> list[Trace]:
    if not text:
        return []
    reader = OutputReader()
    reader.feed_text(text)
    return [trace for trace in reader.get_traces() if not trace.tentative]


def _read_error(traceback: str, error_class: str, message: str) -> list[Trace]:
    """Return the trace of an error output, even if `traceback` is empty or in an unknown format."""
    traces = _read_traces(traceback)
    if traces and (traces[-1].error_class or "").endswith(error_class):
        return traces[-1:]
    lines = [strip_escapes(line) for line in message.split("\n")]
    return [Trace(1, None, error_class or None, join_message(lines))]


class _CellLocator:
    def __init__(self, cells: Sequence[_Cell], name: str, path: str | None) -> None:
        self._cells = cells
        self._name = name
        self._path = path

    def locate_trace(self, trace: Trace, owner: _Cell, log_line: int) -> Trace:
        """Map the frames of `trace`, which is in the output of `owner`, to the notebook's cells."""
        trace = self._locate_frames(trace, owner, log_line)
        if any(isinstance(frame, CellFrame) for frame in trace.frames):
            return trace
        return replace(trace, frames=(self._create_frame(owner, Frame("", 0)), *trace.frames))

    def _locate_frames(self, trace: Trace, owner: _Cell, log_line: int) -> Trace:
        frames = (self._locate_frame(frame, owner) for frame in trace.frames)
        causes = (self._locate_frames(cause, owner, log_line) for cause in trace.causes)
        return replace(trace, log_line=log_line, frames=tuple(frames), causes=tuple(causes))

    def _locate_frame(self, frame: Frame, owner: _Cell) -> Frame:
        """Map `frame` to a cell, by its source first, since cells are edited and counts restart."""
        count = parse_execution_count(frame)
        if frame.path in _MAGIC_BODIES and owner.lines[0].startswith("%%") and frame.line:
            return self._create_frame(owner, _get_body_frame(owner, frame))
        if count is None and not _KERNEL_FILE.search(frame.path):
            return frame
        is_top_level = frame.function is None or frame.function.startswith(("<module", "<cell"))
        if is_top_level and count in (None, owner.execution_count):
            candidates = [owner]
        else:
            candidates = [cell for cell in self._cells if _find_line(cell, frame)]
            counted = [cell for cell in candidates if count and cell.execution_count == count]
            candidates = [owner] if is_top_level and owner in candidates else counted or candidates
        if len(candidates) != 1:
            # The cell is deleted or ambiguous. Its execution count could identify a different cell.
            return Frame("<cell>", frame.line, frame.function, frame.source)
        (cell,) = candidates
        return self._create_frame(cell, replace(frame, line=_find_line(cell, frame)))

    def _create_frame(self, cell: _Cell, frame: Frame) -> CellFrame:
        return CellFrame(
            f"{self._path or self._name}:cell {cell.number}",
            frame.line,
            frame.function,
            frame.source,
            frame.underlined,
            notebook_path=self._path,
            cell_number=cell.number,
            execution_count=cell.execution_count,
        )


def _get_body_frame(cell: _Cell, frame: Frame) -> Frame:
    """Return `frame`, whose line counts from below the cell magic, with its line in `cell`."""
    if frame.line >= len(cell.lines):
        return replace(frame, line=0)
    return replace(frame, line=frame.line + 1, source=cell.lines[frame.line].strip())


def _find_line(cell: _Cell, frame: Frame) -> int:
    """Return the line of `cell` that `frame` shows, or 0 if it has none or several."""
    if frame.source is None:
        return frame.line if frame.line <= len(cell.lines) else 0
    numbers = [n for n, text in enumerate(cell.lines, 1) if text.strip() == frame.source]
    return frame.line if frame.line in numbers else numbers[0] if len(numbers) == 1 else 0
