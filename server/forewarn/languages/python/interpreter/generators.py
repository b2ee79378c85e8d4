"""Generators and coroutines. Creating one runs nothing; the first read runs the whole body."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import Unreachable
from forewarn.absint.undo_log import Savepoint
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.iterators import (
    ANY_STREAM,
    NOT_INDEX_ALIGNED,
    Generator,
    Stream,
)
from forewarn.languages.python.domain.mutable import ESCAPED, ITEMS, STATE, Mutable
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE, Const, Instance, is_same_value
from forewarn.languages.python.interpreter import (
    budget_policy,
    call_replay,
    calls,
    concurrency,
    expressions,
    invalidation,
    iteration,
)
from forewarn.languages.python.interpreter.state import InterpreterState


class _Suspended(Exception):
    """Exits a generator's body at a `yield`, bypassing its handlers and `finally` blocks."""

    def __init__(self, value: Value) -> None:
        self.value = value


def evaluate_yield(state: InterpreterState, node: ast.Yield) -> Value:
    yield_value(
        state, NONE if node.value is None else expressions.evaluate_expression(state, node.value)
    )
    return Unknown()


def evaluate_yield_from(state: InterpreterState, node: ast.YieldFrom) -> Value:
    stream = iteration.open_stream(state, expressions.evaluate_expression(state, node.value))
    for item in stream.items:
        yield_value(state, item)
    if not stream.complete or (not stream.ordered and len(stream.items) > 1):
        state.paths.fork_branches([lambda: NONE, lambda: yield_value(state, Unknown())])
    if stream.error is not None:
        raise stream.error
    return Unknown()


def yield_value(state: InterpreterState, value: Value) -> Value:
    frame = state.frame
    if frame.on_yield is not None:
        frame.on_yield(value)
    elif frame.is_checked:
        concurrency.invalidate_shared_state(state)
        # The consumer of the generator may now mutate the value.
        invalidation.invalidate_reachable(state, [value])
    else:
        raise AnalysisAborted
    return NONE


def _start_generator(state: InterpreterState, generator: Generator) -> Savepoint | None:
    """Mark `generator` as started and return a savepoint, or None if it was started before."""
    started = STATE in generator.slots
    if started:
        invalidation.invalidate_reachable(state, [generator])
        state.evidence.opaque_operation_count += 1
    state.undo_log.write_slot(generator.slots, STATE, generator.slots.get(STATE, ESCAPED))
    return None if started else state.undo_log.create_savepoint()


def _run_generator(
    state: InterpreterState, generator: Generator, savepoint: Savepoint
) -> tuple[Value, bool]:
    """Return the result of the body of `generator`, and whether it was evaluated to its end."""
    generator.frame.is_aborted = False
    try:
        result = calls.run_frame(
            state, generator.frame, generator.body, Arguments([generator]), savepoint
        )
    finally:
        state.undo_log.commit_new_objects(savepoint)
    return result, not generator.frame.is_aborted


def _create_certainty_check(state: InterpreterState) -> Callable[[], bool]:
    """Return a predicate for whether no undecided condition has been entered since this call."""
    exit_count = len(state.paths.pending_exits)
    branch_depth = 0 if state.frame.source.is_user else state.paths.branch_depth
    return lambda: (
        state.paths.branch_depth <= branch_depth and len(state.paths.pending_exits) <= exit_count
    )


def drain_generator(
    state: InterpreterState, generator: Generator, *, is_exhaustive: bool, is_uninterrupted: bool
) -> Stream:
    function = generator.frame.function
    if function is None or function.source.is_user or not state.frame.source.is_user:
        return _collect_items(state, generator, is_exhaustive, is_uninterrupted)
    savepoint = state.undo_log.create_savepoint()
    try:
        return call_replay.run_library_call(
            state,
            function,
            [generator],
            (is_exhaustive, is_uninterrupted, Generator),
            lambda: _collect_items(state, generator, is_exhaustive, is_uninterrupted),
        )
    finally:
        # As after a replay, the writes to the generator's new objects are not kept.
        state.undo_log.release_savepoint(savepoint)


def _collect_items(
    state: InterpreterState, generator: Generator, is_exhaustive: bool, is_uninterrupted: bool
) -> Stream:
    savepoint = _start_generator(state, generator)
    if savepoint is None:
        return ANY_STREAM
    read_from = {id(generator.slots), NOT_INDEX_ALIGNED}
    _add_store_ids(generator.frame.variables.values(), budget_policy.MAX_GENERATOR_DEPTH, read_from)
    is_certain = _create_certainty_check(state)
    items: list[Value] = []
    snapshots: list[tuple[Mutable, dict[str, object]]] = []
    is_exact = True

    def collect_item(value: Value) -> None:
        nonlocal is_exact
        is_exact = is_exact and is_certain()
        if len(items) >= budget_policy.MAX_YIELDS:
            raise AnalysisAborted
        if not is_exact:
            invalidation.invalidate_reachable(state, [value])
            return
        items.append(value)
        if isinstance(value, Mutable):
            snapshots.append((value, dict(value.slots)))

    generator.frame.on_yield = collect_item
    error = None
    try:
        is_finished = _run_generator(state, generator, savepoint)[1]
    except PythonError as raised:
        error, is_finished = raised, True
    except Unreachable:
        if is_exhaustive:
            raise
        is_finished = False
    if not is_exhaustive:
        # At run time the consumer is interleaved with the generator, so they must be independent.
        variables = generator.frame.variables
        effects = [
            entry for entry in state.undo_log.list_writes(savepoint) if entry[0] is not variables
        ]
        effects = [
            entry for entry in effects if entry[1] != STATE and not _is_iterator_advance(entry)
        ]
        invalidation.invalidate_written_slots(state, effects)
        is_interleaved = bool(effects) and not is_uninterrupted
        if is_interleaved or any(
            not _is_unchanged(value, snapshot) for value, snapshot in snapshots
        ):
            invalidation.invalidate_reachable(state, items)
            state.evidence.opaque_operation_count += 1
            return ANY_STREAM
    return Stream(items, is_exact and is_finished, error, frozenset(read_from))


def _is_iterator_advance(entry: tuple[object, str, object]) -> bool:
    """Return whether the write `entry` only advanced an iterator."""
    return entry[1] == ITEMS and (isinstance(entry[2], Stream) or callable(entry[2]))


def _is_unchanged(value: Mutable, snapshot: dict[str, object]) -> bool:
    return len(snapshot) == len(value.slots) and all(
        is_same_value(value.slots.get(k), v) for k, v in snapshot.items()
    )


def _add_store_ids(values: Iterable[object], depth: int, store_ids: set[int]) -> None:
    """Add the stores that are reachable from `values` in `depth` references to `store_ids`."""
    for value in values:
        if type(value) is Const or type(value) is Unknown or not isinstance(value, Value):
            continue
        if isinstance(value, Mutable):
            if value.is_frozen:
                continue
            store_ids.add(id(value.slots))
        if depth > 1:
            inner = (
                value.slots.values()
                if type(value) is Instance
                else invalidation.list_contents(value)[:20]
            )
            _add_store_ids(inner, depth - 1, store_ids)


def advance_generator(state: InterpreterState, generator: Generator) -> Value | None:
    """Run `generator` to its first `yield` and return that value, or None if it finishes.

    Its writes stay valid until it is invalidated.
    """
    savepoint = _start_generator(state, generator)
    if savepoint is None:
        return state.create_unknown()
    is_certain = _create_certainty_check(state)

    def suspend_generator(value: Value) -> None:
        raise _Suspended(value) if is_certain() else AnalysisAborted

    generator.frame.on_yield = suspend_generator
    try:
        is_finished = _run_generator(state, generator, savepoint)[1]
    except _Suspended as suspended:
        generator.written = state.undo_log.list_writes(savepoint)
        return suspended.value
    return None if is_finished else state.create_unknown()


def await_value(state: InterpreterState, awaited: Value) -> Value:
    if isinstance(awaited, Generator) and awaited.is_coroutine:
        if not awaited.frame.source.is_user:
            concurrency.invalidate_shared_state(state)
        savepoint = _start_generator(state, awaited)
        return (
            state.create_unknown()
            if savepoint is None
            else _run_generator(state, awaited, savepoint)[0]
        )
    concurrency.invalidate_shared_state(state)
    return calls.evaluate_opaque_call(state, [awaited])
