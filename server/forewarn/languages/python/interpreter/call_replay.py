"""Replays a call from the user's code into a library, if an equivalent one was recorded.

A replay has the effects and the step count of an evaluation, so it changes no finding.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from forewarn.absint.undo_log import LIBRARY_TIME, Store
from forewarn.absint.values import Value
from forewarn.base.runtime import is_single_pass
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.errors import PythonError, list_traceback
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import Instance, is_same_value
from forewarn.languages.python.interpreter.call_recording import (
    CallRecording,
    list_name_sets,
    require_unescaped_frames,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.replay.call_cache import (
    CalleeProfile,
    CallRecord,
    RecordedError,
    RecordedWrite,
)
from forewarn.languages.python.replay.heap_graph import HeapGraph, UnsupportedValue, get_store
from forewarn.languages.python.replay.heap_template import Instantiation
from forewarn.languages.python.replay.project_reads import MENTION, Query, answer_query

T = TypeVar("T")


def run_library_call(
    state: InterpreterState,
    function: Function,
    values: Sequence[Value],
    options: Hashable,
    evaluate: Callable[[], T],
) -> T:
    """Return `evaluate()`, which runs `function` and depends on `values` and `options`."""
    cache, budget = state.modules.libraries.call_cache, state.budget
    receiver = values[0] if values else None
    callee = function.node, receiver.cls.name if type(receiver) is Instance else None
    profile = cache.profiles.get(callee) or cache.profiles.setdefault(callee, CalleeProfile())
    initial_steps = budget.total_steps
    try:
        node_limit = profile.get_node_limit()
        if not node_limit or state.entry_source is None or not _may_recur(state, function, profile):
            return evaluate()
        graph = HeapGraph(can_evaluate=not state.modules.libraries.depth)
        graph.sources[state.entry_source.path] = state.entry_source
        try:
            context = (options, *_describe_context(state, graph, [function, *values]))
            inputs = graph.describe_nodes(0, node_limit)
            require_unescaped_frames(state.escapes, graph)
            key = (context, _describe_ages(state, graph), *inputs)
        except UnsupportedValue:
            profile.failure_surplus += 1
            return evaluate()
        for record in cache.find_records(key, len(inputs)):
            if _is_record_valid(state, graph, record):
                profile.failure_surplus -= 1
                result: T = _replay_record(state, graph, record)
                return result
        profile.failure_surplus += 1
        recording = CallRecording(state, graph, inputs)
        try:
            result = evaluate()
            recording.stop_recording()
            cache.add_record(key, len(inputs), recording.create_record(result))
            profile.failure_surplus -= 2
        except UnsupportedValue:
            pass
        finally:
            recording.stop_recording()
            state.undo_log.release_savepoint(recording.savepoint)
        return result
    finally:
        profile.max_steps = max(profile.max_steps or 0, budget.total_steps - initial_steps)
        budget.start_user_call()


def answer_mention(state: InterpreterState, name: str, *, includes_entry: bool) -> bool:
    """Return whether `name` occurs in the project's other files, or optionally in the entry's."""
    if (source := state.entry_source) is None:
        return False
    query = Query(source.path, MENTION, (name, includes_entry))
    answer = state.modules.query_answers[query] = answer_query(query, source, state.modules)
    if state.recording:
        state.recording.answers[query] = answer
    return bool(answer)


def _may_recur(state: InterpreterState, function: Function, profile: CalleeProfile) -> bool:
    """Return whether the call may be made again often enough: after an edit, or in this check."""
    if not is_single_pass() or profile.is_expensive:
        return True
    callees = vars(state.frame.node).setdefault("_callees", set()) if state.frame.node else set()
    was_called = function.node in callees
    callees.add(function.node)
    return was_called


def _describe_context(
    state: InterpreterState, graph: HeapGraph, values: list[Value]
) -> tuple[Hashable, ...]:
    budget = state.budget
    # The changes that the program has made to libraries' own objects, such as the default dtype.
    writes = state.undo_log.library_writes
    library_state = tuple(
        (id(store), name, graph.encode_data(value))
        for store, name, value in writes.list_changes()
        if getattr(value, "origins", ()) or not is_same_value(value, writes[id(store), name][1])
    )
    return (
        tuple(map(graph.__getitem__, values)),
        library_state,
        tuple(
            [
                key
                for key, store in state.escapes.variables.items()
                if store.created_at == LIBRARY_TIME
            ]
        ),
        state.depth,
        state.is_standalone,
        state.opaque_manager_count > 0,
        state.observers is None,
        state.evidence.branch_origins is None,
        budget.steps_per_conditional_call,
        budget.is_in_conditional_call,
        budget.is_in_prioritized_call,
    )


def _describe_ages(state: InterpreterState, graph: HeapGraph) -> tuple[bool, ...] | None:
    """Return which inputs are older than the enclosing `try` or `with`, if there is one."""
    if (guard := state.guard_savepoint) is None:
        return None
    time = guard.time
    return tuple([store.created_at < time for store in graph.list_stores()])


def _is_record_valid(state: InterpreterState, graph: HeapGraph, record: CallRecord) -> bool:
    granted, refundable = state.budget.get_library_call_steps(), state.budget.refundable_steps
    if (
        granted != record.granted_steps
        and min(granted, record.granted_steps) < record.required_steps
    ):
        return False
    if record.exhausted_refund is None:
        if refundable < record.refunded_steps:
            return False
    elif refundable != record.exhausted_refund:
        return False
    tested = record.tested_names
    if [tested & names for names in list_name_sets(state.escapes)] != record.present_names:
        return False
    known = state.modules.query_answers
    if record.answers.items() <= known.items():
        return True
    for query in record.answers.keys() - known.keys():
        if query.path not in graph.sources:
            return False
        known[query] = answer_query(query, graph.sources[query.path], state.modules)
    return record.answers.items() <= known.items()


def _replay_record(state: InterpreterState, graph: HeapGraph, record: CallRecord) -> Any:
    evidence, budget, escapes = state.evidence, state.budget, state.escapes
    table = record.template.instantiate_nodes(graph.nodes)
    if record.errors:
        evidence.possible_exceptions += _rebuild_errors(state, table, record.errors)
    for write in record.writes:
        state.undo_log.write_slot(*_resolve_write(table, write))
    escapes.invalidated_names |= record.added_names[0]
    escapes.unresolved_attribute_writes |= record.added_names[1]
    for token, strings in record.compared_strings:
        evidence.compared_strings.setdefault(table[token], {}).update(strings)
    for token, calls in record.memoized_calls:
        state.cached_calls.setdefault(table[token], []).extend(table.decode_data(calls))
    evidence.unreached_raises += record.unreached_raises
    evidence.opaque_operation_count += record.opaque_operation_count
    evidence.opaque_call_count += record.opaque_call_count
    budget.spent += record.spent_steps + record.refunded_steps
    budget.refund_steps(record.refunded_steps)
    return table.decode_data(record.result)


def _resolve_write(table: Instantiation, write: RecordedWrite) -> tuple[Store, str, Any]:
    store = write.owner if isinstance(write.owner, Store) else get_store(table[write.owner])
    assert store is not None
    return store, write.name, table.decode_data(write.value)


def _rebuild_errors(
    state: InterpreterState, table: Instantiation, errors: list[RecordedError]
) -> list[PythonError]:
    callers, guard = list_traceback(state.frame), state.guard_savepoint
    earlier_writes = state.undo_log.list_writes(guard) if guard else []
    rebuilt = []
    for class_token, is_placeholder, traceback, written in errors:
        exception = Unknown() if class_token is None else Instance(table[class_token])
        error = PythonError(exception, traceback[0].frame if traceback else state.frame)
        error.traceback, error.is_placeholder = traceback + callers, is_placeholder
        error.written = earlier_writes + [_resolve_write(table, write) for write in written]
        rebuilt.append(error)
    return rebuilt
