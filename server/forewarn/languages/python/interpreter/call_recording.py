"""Records what one call from the user's code into a library reads and does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from typing import Any

from forewarn.absint.undo_log import LIBRARY_TIME, MISSING, Store
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import PythonError, TracebackEntry
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.interpreter.escapes import EFFECT_FIELDS, EscapeState
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.replay.call_cache import CallRecord, RecordedError, RecordedWrite
from forewarn.languages.python.replay.heap_graph import (
    Description,
    HeapGraph,
    UnsupportedValue,
    get_store,
    remove_contents,
)
from forewarn.languages.python.replay.heap_template import HeapTemplate
from forewarn.languages.python.replay.project_reads import Answers, LoggingNames, LoggingScanner

# The sets of names that the interpreter tests. It adds to the first two only.
_ESCAPE_FIELDS = ("invalidated_names", "unresolved_attribute_writes", "opened_owners")
_NO_NAMES = frozenset[str]()
_MAX_OUTPUT_NODES = 5_000


def list_name_sets(escapes: EscapeState) -> list[Any]:
    effects = escapes.effects
    return [
        *(getattr(escapes, field) for field in _ESCAPE_FIELDS),
        *(getattr(effects, field) for field in EFFECT_FIELDS),
    ]


def require_unescaped_frames(escapes: EscapeState, graph: HeapGraph) -> None:
    if escapes.variables:
        escaped_ids = {store_id for store_id, _ in escapes.variables}
        if any(type(node) is Frame and id(node.variables) in escaped_ids for node in graph.nodes):
            raise UnsupportedValue("a closure whose variables have escaped")


class CallRecording:
    """Puts logging stand-ins into `state` until it is stopped."""

    def __init__(
        self, state: InterpreterState, graph: HeapGraph, inputs: Sequence[Description]
    ) -> None:
        self._state, self._graph, self._inputs = state, graph, inputs
        self.answers: Answers = {}
        self._tested_names: set[str] = set()
        escapes, evidence, budget = state.escapes, state.evidence, state.budget
        self._effects = escapes.effects
        self._name_sets = [LoggingNames(s, self._tested_names) for s in list_name_sets(escapes)]
        for field, names in zip(_ESCAPE_FIELDS, self._name_sets, strict=False):
            setattr(escapes, field, names)
        logged: Any = zip(EFFECT_FIELDS, self._name_sets[len(_ESCAPE_FIELDS) :], strict=True)
        escapes.effects = escapes.effects._replace(**dict(logged))
        self._scanners = [(source, source.writes) for source in graph.sources.values()]
        for source, scanner in self._scanners:
            vars(source)["writes"] = LoggingScanner(scanner, source.path, self.answers)
        for node in graph.nodes if len(graph.sources) else ():
            # A cached lookup would hide its questions to the scanner.
            if type(node) is Class:
                node.query_cache.clear()
                node.member_cache.clear()
                node.non_data_members.clear()
        self._outer_strings, self._outer_calls = evidence.compared_strings, state.cached_calls
        evidence.compared_strings, state.cached_calls = {}, {}
        self._compared_strings, self._memoized_calls = evidence.compared_strings, state.cached_calls
        self._error_count = len(evidence.possible_exceptions)
        self._unreached_count = len(evidence.unreached_raises)
        self._opaque_counts = evidence.opaque_operation_count, evidence.opaque_call_count
        self._granted_steps, budget.required_call_steps = budget.get_library_call_steps(), 0
        self._steps = budget.spent, budget.refunded_steps
        self._variable_count = len(escapes.variables)
        self.savepoint = state.undo_log.create_savepoint()
        self._is_complete = True
        state.recording = self

    def abandon_recording(self) -> None:
        """Stop, as the call depends on something that is not logged, such as the user's code."""
        self.stop_recording()
        self._is_complete = False

    def stop_recording(self) -> None:
        state, escapes = self._state, self._state.escapes
        if state.recording is not self:
            return
        state.recording = None
        for field, names in zip(_ESCAPE_FIELDS, self._name_sets, strict=False):
            if getattr(escapes, field) is names:
                setattr(escapes, field, names.names)
            else:
                self._is_complete = False
        escapes.effects = self._effects
        for source, scanner in self._scanners:
            source.writes = scanner
        state.evidence.compared_strings, state.cached_calls = self._outer_strings, self._outer_calls
        for origin, strings in self._compared_strings.items():
            self._outer_strings.setdefault(origin, {}).update(strings)
        for function, calls in self._memoized_calls.items():
            self._outer_calls.setdefault(function, []).extend(calls)

    def create_record(self, result: object) -> CallRecord:
        """Return the record of the call, which has returned `result`."""
        state, graph, input_count = self._state, self._graph, len(self._inputs)
        evidence, budget = state.evidence, state.budget
        if not self._is_complete:
            raise UnsupportedValue("a call that reads or changes state that is not logged")
        owners = {
            id(store): token
            for token, store in enumerate(map(get_store, graph.nodes))
            if store is not None
        }
        written = state.undo_log.list_writes(self.savepoint)
        self._require_logged_changes({id(store) for store, _, _ in written})
        final_values = {
            (id(store), name): (store, name, store.get(name, MISSING)) for store, name, _ in written
        }
        self._require_reproducible_order(written)
        writes = self._describe_writes(final_values.values(), owners)
        errors = self._describe_errors(evidence.possible_exceptions[self._error_count :], owners)
        compared = [(graph[origin], strings) for origin, strings in self._compared_strings.items()]
        memoized = [(graph[f], graph.encode_data(c)) for f, c in self._memoized_calls.items()]
        encoded_result = graph.encode_data(result)
        template = HeapTemplate(
            graph, input_count, self.savepoint.time, input_count + _MAX_OUTPUT_NODES
        )
        escaped = list(state.escapes.variables.values())[self._variable_count :]
        if any(store.created_at < self.savepoint.time for store in escaped):
            raise UnsupportedValue("an older closure whose variables escape")
        require_unescaped_frames(state.escapes, graph)
        tested, refunded = frozenset(self._tested_names), budget.refunded_steps - self._steps[1]
        return CallRecord(
            tested_names=tested,
            present_names=[
                (tested & names.names) - names.inserted or _NO_NAMES for names in self._name_sets
            ],
            answers=self.answers,
            granted_steps=self._granted_steps,
            required_steps=budget.required_call_steps,
            exhausted_refund=None if budget.refundable_steps else refunded,
            template=template,
            result=encoded_result,
            writes=writes,
            errors=errors,
            added_names=[frozenset(names.added) or _NO_NAMES for names in self._name_sets[:2]],
            compared_strings=compared,
            memoized_calls=memoized,
            unreached_raises=evidence.unreached_raises[self._unreached_count :],
            opaque_operation_count=evidence.opaque_operation_count - self._opaque_counts[0],
            opaque_call_count=evidence.opaque_call_count - self._opaque_counts[1],
            spent_steps=budget.spent - self._steps[0],
            refunded_steps=refunded,
        )

    def _require_logged_changes(self, written_ids: Set[int]) -> None:
        """Reject the call if it changed an input other than through the undo log."""
        for node, before in zip(self._graph.nodes, self._inputs, strict=False):
            if type(node) is tuple or (after := self._graph.describe_node(node)) == before:
                continue
            is_written = id(get_store(node)) in written_ids
            if not is_written or remove_contents(after) != remove_contents(before):
                raise UnsupportedValue(f"a direct change to a {type(node).__name__}")

    def _require_reproducible_order(self, written: list[tuple[Store, str, Any]]) -> None:
        """Reject the call if writing only the final values would reorder a store's names."""
        added: dict[int, tuple[Store, list[str]]] = {}
        seen: set[tuple[int, str]] = set()
        for store, name, before in written:
            if before is MISSING and name in store:
                if (id(store), name) in seen:
                    raise UnsupportedValue("a slot that is deleted and set again")
                added.setdefault(id(store), (store, []))[1].append(name)
            seen.add((id(store), name))
        if any(list(store)[-len(names) :] != names for store, names in added.values()):
            raise UnsupportedValue("slots that are reordered")

    def _describe_writes(
        self, writes: Iterable[tuple[Store, str, object]], owners: dict[int, int]
    ) -> list[RecordedWrite]:
        described = []
        for store, name, value in writes:
            if store.created_at != LIBRARY_TIME and id(store) not in owners:
                raise UnsupportedValue("a write to an object that is not an input")
            owner = owners.get(id(store), store)
            described.append(RecordedWrite(owner, name, self._graph.encode_data(value)))
        return described

    def _describe_errors(
        self, errors: list[PythonError], owners: dict[int, int]
    ) -> list[RecordedError]:
        state, described = self._state, []
        guard = state.guard_savepoint if errors else None
        earlier_count = len(state.undo_log.list_writes(guard, end=self.savepoint)) if guard else 0
        frames: dict[Frame, Frame] = {}
        for error in errors:
            if error.depends_on_user_branch:
                raise UnsupportedValue("an error under a branch of the user's")
            if state.observers and state.observers.operations.inspects_error(error):
                raise UnsupportedValue("an error whose variables may be reported")
            traceback = []
            for frame, node in error.traceback:
                if frame.source.is_user:
                    break
                if frame not in frames:
                    frames[frame] = _strip_frame(frame)
                traceback.append(TracebackEntry(frames[frame], node))
            written = self._describe_writes(error.written[earlier_count:], owners) if guard else ()
            class_token = self._graph[error.cls]
            described.append(RecordedError(class_token, error.is_placeholder, traceback, written))
        return described


def _strip_frame(frame: Frame) -> Frame:
    """Return a copy of `frame` that keeps none of the evaluation's values alive."""
    stripped, function = Frame(frame.source, frame.module), frame.function
    if function is not None and not function.is_frozen:
        function = Function(function.node, function.name, frame.source, frame.module, None, {})
    stripped.function = function
    return stripped
