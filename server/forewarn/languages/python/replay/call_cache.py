"""Stores the recorded calls into one set of libraries."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forewarn.absint.undo_log import LibraryWrites, Store
from forewarn.languages.python.domain.errors import TracebackEntry
from forewarn.languages.python.replay.heap_graph import Description, Token
from forewarn.languages.python.replay.heap_template import HeapTemplate
from forewarn.languages.python.replay.project_reads import Answers

# The nodes in the records of one generation. Two generations are kept.
MAX_NODES_PER_GENERATION = 250_000
MAX_RECORDS_PER_KEY = 8
# A call that takes fewer steps is evaluated in about the time of a replay.
MIN_RECORDED_STEPS = 3
# Beside this many steps, the cost of a recording that is never replayed is small.
EXPENSIVE_CALL_STEPS = 100
# Describing this many nodes takes about half the time of a step.
NODES_PER_STEP = 8
INITIAL_NODE_LIMIT = 1_000
# A callee is no longer tried after this many more failures than successes.
MAX_FAILURE_SURPLUS = 3


class RecordedWrite(NamedTuple):
    # The token of the store's owner, or else the store of a library's object.
    owner: Token | Store
    name: str
    value: Description


class RecordedError(NamedTuple):
    """A possible exception, without the variables of its frames."""

    class_token: Token
    is_placeholder: bool
    # The entries in libraries.
    traceback: list[TracebackEntry]
    # The writes of its path, each with the earlier value.
    written: Sequence[RecordedWrite]


@dataclass(slots=True, eq=False)
class CallRecord:
    """What a call read besides its key, and all of its effects."""

    tested_names: frozenset[str]
    # Which of `tested_names` were in each set of the escape state.
    present_names: list[frozenset[str]]
    answers: Answers
    granted_steps: float
    # With this many steps or more, the call always has the same result.
    required_steps: float
    # If the refunds used up the refundable steps, their number; else None.
    exhausted_refund: float | None

    template: HeapTemplate
    result: Description
    writes: list[RecordedWrite]
    errors: list[RecordedError]
    added_names: list[frozenset[str]]
    # `Evidence.compared_strings` and `InterpreterState.cached_calls`, as pairs.
    compared_strings: list[tuple[Token, dict[str, bool]]]
    memoized_calls: list[tuple[Token, Description]]
    unreached_raises: list[tuple[tuple[str, int], int]]
    opaque_operation_count: int
    opaque_call_count: int
    spent_steps: float
    refunded_steps: float


class CalleeProfile:
    """Whether calls of one callee are worth recording. It affects speed only."""

    __slots__ = ("failure_surplus", "max_steps")

    def __init__(self) -> None:
        self.max_steps: float | None = None
        self.failure_surplus = 0

    @property
    def is_expensive(self) -> bool:
        return (self.max_steps or 0) >= EXPENSIVE_CALL_STEPS

    def get_node_limit(self) -> int:
        """Return the size up to which the inputs are worth describing; 0 if they never are."""
        if self.max_steps is None:
            return INITIAL_NODE_LIMIT
        if self.max_steps < MIN_RECORDED_STEPS or self.failure_surplus > MAX_FAILURE_SURPLUS:
            return 0
        return int(NODES_PER_STEP * (self.max_steps + MIN_RECORDED_STEPS))


class CallCache:
    """Records by key. One that is not used for a generation is dropped."""

    def __init__(self) -> None:
        self.library_writes = LibraryWrites()
        self.profiles: dict[Hashable, CalleeProfile] = {}
        self._records: dict[Hashable, list[CallRecord]] = {}
        self._older_records: dict[Hashable, list[CallRecord]] = {}
        self._node_count = 0
        self._name_sets: dict[frozenset[str], frozenset[str]] = {}

    def find_records(self, key: Hashable, input_count: int) -> Sequence[CallRecord]:
        records = self._records.get(key)
        if (
            records is None
            and self._older_records
            and (records := self._older_records.pop(key, None))
        ):
            self._records[key] = records
            self._count_nodes(input_count + sum(len(record.template) for record in records))
        return records or ()

    def add_record(self, key: Hashable, input_count: int, record: CallRecord) -> None:
        # Most calls of one callee test the same names.
        record.tested_names = self._name_sets.setdefault(record.tested_names, record.tested_names)
        records = self._records.setdefault(key, [])
        records[:] = [record, *records[: MAX_RECORDS_PER_KEY - 1]]
        self._count_nodes(input_count + len(record.template))

    def _count_nodes(self, count: int) -> None:
        self._node_count += count
        if self._node_count > MAX_NODES_PER_GENERATION:
            self._older_records, self._records, self._node_count = self._records, {}, 0
            self._name_sets.clear()
