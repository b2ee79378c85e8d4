"""Divides a file into parts, so that the outcomes of its functions survive an edit to others."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from forewarn.base.line_mapping import SpanMapping
from forewarn.base.read_set import ReadSet, ReadValidator
from forewarn.base.types import Span
from forewarn.checker.incremental import OutcomeCache, Part
from forewarn.languages.rust.checker.outcomes import FunctionOutcome, count_word
from forewarn.languages.rust.semantics.items import FunctionItem, Item
from forewarn.languages.rust.syntax.parsing import SourceFile
from forewarn.languages.rust.syntax.tokens import FileSource

# The key of the part with everything but the bodies. It may change how any name resolves.
_DECLARATIONS = "<declarations>"
_ITEM_LISTS = ("source_file", "declaration_list")


class FileOutcomes:
    """The outcomes of the functions in one version of a file.

    The lines inside each outermost body are a part, whose keys are the labels of its functions.
    """

    def __init__(self, functions: Sequence[FunctionItem]) -> None:
        self._file = functions[0].span.file
        functions = sorted(functions, key=lambda function: function.span.start)
        parts, self._declaration_lines = _divide_file(self._file, functions)
        # With each outcome, the `_declaration_lines` of the version that it was computed for.
        self._cache: OutcomeCache[tuple[FunctionOutcome, list[int]]] = OutcomeCache(parts)
        label_counts: Counter[str] = Counter()
        self._keys: dict[FunctionItem, tuple[str, int]] = {}
        for function in functions:
            label_counts[function.label] += 1
            self._keys[function] = function.label, label_counts[function.label]
        # What the outcomes depend on.
        self.reads = ReadSet()

    def get_outcome(self, function: FunctionItem) -> FunctionOutcome | None:
        if (entry := self._cache.get_outcome(self._keys[function])) is None:
            return None
        outcome, lines = entry
        text = self._file.text
        if any(count_word(word, text) != count for word, count in outcome.word_counts.items()):
            return None
        if lines == self._declaration_lines:
            return outcome
        return outcome.move_lines(_LineShift(lines, self._declaration_lines), self._file.path)

    def store_outcome(self, function: FunctionItem, outcome: FunctionOutcome) -> FunctionOutcome:
        if outcome.warning is None:
            entry = outcome, self._declaration_lines
            # By reference, since verifying a fix may evaluate more functions.
            self._cache.store_outcome(self._keys[function], entry, outcome.read_parts)
        return outcome

    def inherit_outcomes(self, previous: FileOutcomes, validator: ReadValidator) -> None:
        """Reuse the outcomes in `previous` that read no changed part, if no other file changed."""
        reads = previous.reads
        if not validator.is_current(reads):
            reads = copy_other_reads(reads, self._file.path)
        if validator.is_current(reads):
            self.reads = reads
            self._cache.inherit_outcomes(previous._cache)


def list_read_parts(checked: Item, evaluated: Iterable[Item]) -> set[str]:
    """Return the keys of the parts that the function `checked` read by evaluating `evaluated`."""
    path = checked.span.file.path
    return {_DECLARATIONS} | {
        item.label
        for item in evaluated
        if isinstance(item, FunctionItem)
        and isinstance(item.source, FileSource)
        and item.source.file.path == path
    }


def copy_other_reads(reads: ReadSet, path: str) -> ReadSet:
    """Return one set with all that `reads` includes, except the content of `path`."""
    copy = ReadSet()
    for read_set in reads.list_sets():
        for query, answer in read_set.answers.items():
            if query.path != path or query.kind not in ("file", "text"):
                copy.add_answer(query, answer)
    return copy


def _divide_file(
    file: SourceFile, functions: Sequence[FunctionItem]
) -> tuple[dict[Hashable, Part], list[int]]:
    """Return the parts of `file`, and the numbers of the lines in `_DECLARATIONS`.

    `functions` are in the order of their positions.
    """
    lines = file.data.splitlines(keepends=True)
    gap_lines = {gap.line for gap in file.gaps}
    signatures: dict[Hashable, list[object]] = defaultdict(list)
    body_lines: set[int] = set()
    outer_end = 0
    signature: object = None
    for function in functions:
        if function.span.start >= outer_end:
            assert function.body
            outer_end = function.span.end
            first, last = map(file.get_line_number, function.body.byte_range)
            inside = range(first + 1, last)
            body_lines.update(inside)
            gaps = sorted(line - first for line in gap_lines if line in inside)
            signature = b"".join(lines[first : last - 1]), *gaps
        signatures[function.label].append(signature)
    offsets = [0, *accumulate(map(len, lines))]
    declaration_lines = [
        number
        for number, line in enumerate(lines, 1)
        if number not in body_lines and not _is_between_items(file, line, offsets[number - 1])
    ]
    signatures[_DECLARATIONS] = [lines[number - 1] for number in declaration_lines]
    # The parser's error recovery may affect distant code.
    if file.root.has_error or not gap_lines <= body_lines:
        signatures[_DECLARATIONS].append(file.data)
    return {key: Part(tuple(values)) for key, values in signatures.items()}, declaration_lines


def _is_between_items(file: SourceFile, line: bytes, offset: int) -> bool:
    """Return whether `line`, which starts at `offset`, is blank or a comment, and in no item."""
    code = line.lstrip()
    if code and not code.startswith(b"//"):
        return False
    start = offset + len(line) - len(code) if code else offset
    node = file.root.descendant_for_byte_range(start, start + (2 if code else 1))
    if code and node:
        comment = node if node.type == "line_comment" else node.parent
        node = comment.parent if comment and comment.type == "line_comment" else None
    return node is not None and node.type in _ITEM_LISTS


class _LineShift(SpanMapping):
    """Moves each line with the declaration line at or above it."""

    def __init__(self, old_lines: list[int], new_lines: list[int]) -> None:
        self._old_lines, self._new_lines = old_lines, new_lines

    def _map_line(self, line: int) -> int:
        index = bisect_right(self._old_lines, line) - 1
        return line + self._new_lines[index] - self._old_lines[index]

    def map_span(self, span: Span) -> Span:
        return replace(span, line=self._map_line(span.line), end_line=self._map_line(span.end_line))
