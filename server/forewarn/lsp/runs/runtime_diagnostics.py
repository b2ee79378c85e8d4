"""Diagnostics from runs. They move with the code, and are removed when their statement changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from forewarn.base.line_mapping import LineChange
from forewarn.base.types import Failure, Span

# Above this many changed lines, only a statement that occurs exactly once is tracked.
_MAX_DIFF_LINES = 500
_MAX_DIAGNOSTICS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class RuntimeDiagnostic:
    stream: str
    failure: Failure
    path: str
    call: Span
    statement: Span
    # The log showed no user frame; this call can reach the raise site.
    is_inferred: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for one failure from two streams, such as a debugger pause and a traceback."""
        failure = self.failure
        return self.path, self.call.line, failure.message.partition("\n")[0]


class DiagnosticRelocator(LineChange):
    """Maps diagnostics through a text change, even one that modifies their lines."""

    def relocate_diagnostic(self, diagnostic: RuntimeDiagnostic) -> RuntimeDiagnostic | None:
        first, last = diagnostic.statement.line, diagnostic.statement.end_line
        if last > len(self._old_lines):
            return None
        if statement := self.map_span(diagnostic.statement):
            shift: int | None = statement.line - first
        else:
            shift = self._shift_through_change(first, last)
        if shift is None:
            return None
        return replace(
            diagnostic,
            call=self._shift_indented_span(diagnostic.call, shift),
            statement=self._shift_indented_span(diagnostic.statement, shift),
        )

    def _shift_through_change(self, first: int, last: int) -> int | None:
        """Return the line shift of lines `first` to `last` after a reformat, move or reindent."""
        start = min(self._prefix_length, first - 1)
        tail = min(self._suffix_length, len(self._old_lines) - last)
        old, new = (
            [line.strip() for line in lines[start : len(lines) - tail]]
            for lines in (self._old_lines, self._new_lines)
        )
        low, high = first - 1 - start, last - start
        if max(len(old), len(new)) <= _MAX_DIFF_LINES:
            for old_start, new_start, size in SequenceMatcher(None, old, new).get_matching_blocks():
                if old_start <= low and high <= old_start + size:
                    return new_start - old_start
        statement = old[low:high]
        indexes = _find_occurrences(statement, new)
        return (
            indexes[0] - low
            if len(indexes) == 1 == len(_find_occurrences(statement, old))
            else None
        )

    def _shift_indented_span(self, span: Span, shift: int) -> Span:
        def shift_column(line: int, old_column: int) -> int:
            indent_change = _measure_indent(self._new_lines[line + shift - 1]) - _measure_indent(
                self._old_lines[line - 1]
            )
            return max(1, old_column + indent_change)

        return Span(
            span.line + shift,
            shift_column(span.line, span.column),
            span.end_line + shift,
            shift_column(span.end_line, span.end_column),
        )


class RuntimeDiagnosticStore:
    """All runtime diagnostics, oldest first. Those of one file refer to the same text."""

    def __init__(self) -> None:
        self._diagnostics: list[RuntimeDiagnostic] = []
        self._texts: dict[str, str] = {}

    def __iter__(self) -> Iterator[RuntimeDiagnostic]:
        return iter(self._diagnostics)

    def list_for_file(self, path: str) -> list[RuntimeDiagnostic]:
        if path not in self._texts:
            return []
        return [diagnostic for diagnostic in self._diagnostics if diagnostic.path == path]

    def add_diagnostic(self, diagnostic: RuntimeDiagnostic, text: str) -> None:
        """Add `diagnostic`, whose spans refer to `text`, the file's current content."""
        self.apply_text_change(diagnostic.path, text)
        others = [other for other in self._diagnostics if other.identity != diagnostic.identity]
        self._texts[diagnostic.path] = text
        self._set_diagnostics([*others, diagnostic][-_MAX_DIAGNOSTICS:])

    def remove_diagnostics(self, diagnostics: Iterable[RuntimeDiagnostic]) -> set[str]:
        """Remove `diagnostics`, and return the paths of their files."""
        removed = set(diagnostics)
        self._set_diagnostics(
            [diagnostic for diagnostic in self._diagnostics if diagnostic not in removed]
        )
        return {diagnostic.path for diagnostic in removed}

    def update_failures(self, stream: str, update_failure: Callable[[Failure], Failure]) -> None:
        """Apply `update_failure` to the failures of `stream`, keeping their diagnostics' spans."""
        self._diagnostics = [
            replace(diagnostic, failure=update_failure(diagnostic.failure))
            if diagnostic.stream == stream
            else diagnostic
            for diagnostic in self._diagnostics
        ]

    def apply_text_change(
        self, path: str, text: str, first_changed_line: int | None = None
    ) -> None:
        old_text = self._texts.get(path)
        if old_text is None or old_text == text:
            return
        relocator = DiagnosticRelocator(old_text, text, first_changed_line)
        self._texts[path] = text
        moved = (
            relocator.relocate_diagnostic(diagnostic) if diagnostic.path == path else diagnostic
            for diagnostic in self._diagnostics
        )
        self._set_diagnostics([diagnostic for diagnostic in moved if diagnostic])

    def _set_diagnostics(self, diagnostics: list[RuntimeDiagnostic]) -> None:
        self._diagnostics = diagnostics
        self._texts = {diagnostic.path: self._texts[diagnostic.path] for diagnostic in diagnostics}


def _find_occurrences(pattern: list[str], lines: list[str]) -> list[int]:
    starts = (index for index, line in enumerate(lines) if line == pattern[0])
    return [index for index in starts if lines[index : index + len(pattern)] == pattern]


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip())
