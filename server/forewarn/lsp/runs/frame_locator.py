"""Finds the call that a failure's frame points at, in a file that may have changed since."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from forewarn.base.positions import LineIndex
from forewarn.base.trace import parse_execution_count
from forewarn.base.types import Document, Failure, Frame, Span
from forewarn.lsp.runs.runtime_diagnostics import RuntimeDiagnostic
from forewarn.lsp.state.documents import Buffer, read_saved_text

_MAX_INFERRED_FRAMES = 3


def find_user_frame(failure: Failure) -> Frame | None:
    """Return the user frame of `failure`, or of a cause, as for a launcher's or worker's error."""
    return next(
        (error.user_frame for error in (failure, *failure.causes) if error.user_frame), None
    )


class LocatedFrame(NamedTuple):
    """A frame of `failure`, with its path and line mapped onto `document`."""

    failure: Failure
    document: Document
    frame: Frame
    is_inferred: bool

    def create_diagnostic(self, stream: str, spans: tuple[Span, Span] | None) -> RuntimeDiagnostic:
        """`spans` are those of the call and its statement. If it is None, the line is used."""
        call, statement = spans or 2 * (
            _get_line_span(LineIndex(self.document.text), self.frame.line),
        )
        return RuntimeDiagnostic(
            stream, self.failure, self.document.path, call, statement, self.is_inferred
        )


@dataclass(frozen=True, slots=True)
class FrameLocator:
    """Locates the frames of a stream's failures. It reads files, so use it on an executor."""

    buffers: Mapping[str, Buffer]
    stream: str
    # The time at which the run ended; None for a live stream.
    end_time: float | None

    def locate_frames(self, failure: Failure) -> Iterator[LocatedFrame]:
        user_frame = find_user_frame(failure)
        frames, is_inferred = (
            ([user_frame], False) if user_frame else (list(failure.inferred_frames), True)
        )
        for frame in frames[:_MAX_INFERRED_FRAMES]:
            execution_count = parse_execution_count(frame)
            location = (
                self._locate_in_file(frame)
                if execution_count is None
                else self._locate_in_cell(frame, execution_count)
            )
            if location:
                document, line = location
                moved = replace(frame, path=document.path, line=line)
                yield LocatedFrame(failure, document, moved, is_inferred)

    def _locate_in_file(self, frame: Frame) -> tuple[Document, int] | None:
        """Return the document and line of `frame`, preferring the saved file, which is what ran."""
        buffer = self.buffers.get(frame.path)
        if frame.path.endswith(".ipynb") and buffer is None:
            return None
        if self._is_modified_since_run(frame.path):
            return None
        documents = [Document(frame.path, read_saved_text(frame.path))]
        documents += [buffer.document] if buffer and frame.source else []
        for document in documents:
            if _is_frame_source(LineIndex(document.text).get_line(frame.line), frame):
                return document, frame.line
        matching_lines = _find_source_lines(LineIndex(documents[-1].text), frame)
        return (documents[-1], matching_lines[0]) if len(matching_lines) == 1 else None

    def _locate_in_cell(self, frame: Frame, execution_count: int) -> tuple[Document, int] | None:
        """Return the notebook and line of `frame`, whose cell may have been rerun or moved."""
        notebooks = [buffer for buffer in self.buffers.values() if buffer.is_notebook]
        stream_notebooks = [
            notebook
            for notebook in notebooks
            if any(part.uri == self.stream for part in notebook.parts)
        ]
        ranked: dict[tuple[bool, bool, bool], list[tuple[Document, int]]] = {}
        for notebook in stream_notebooks or notebooks:
            for part, start in zip(notebook.parts, notebook.start_lines, strict=True):
                has_same_count = part.execution_count == execution_count
                is_same_line = _is_frame_source(part.lines.get_line(frame.line), frame) and (
                    has_same_count or frame.source
                )
                for line in [frame.line] if is_same_line else _find_source_lines(part.lines, frame):
                    rank = has_same_count, bool(is_same_line), part.uri == self.stream
                    ranked.setdefault(rank, []).append((notebook.document, start + line - 1))
        best = ranked[max(ranked)] if ranked else []
        return best[0] if len(best) == 1 else None

    def _is_modified_since_run(self, path: str) -> bool:
        try:
            return self.end_time is not None and os.path.getmtime(path) > self.end_time
        except OSError:
            return True


def _is_frame_source(line: str, frame: Frame) -> bool:
    """Return whether `line` is the source of `frame`, which the log may have truncated."""
    compact_line = "".join(line.split())
    printed = "".join((frame.source or "").partition("\n")[0].split()).removesuffix("…")
    return bool(compact_line) and compact_line.startswith(printed)


def _find_source_lines(lines: LineIndex, frame: Frame) -> list[int]:
    printed = (frame.source or "").partition("\n")[0].strip()
    numbers = range(1, len(lines) + 1) if printed else ()
    return [number for number in numbers if lines.get_line(number).strip() == printed]


def _get_line_span(lines: LineIndex, line_number: int) -> Span:
    text = lines.get_line(line_number).rstrip()
    return Span(line_number, len(text) - len(text.lstrip()) + 1, line_number, len(text) + 1)
