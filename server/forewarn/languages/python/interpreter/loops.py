"""Loops: unrolled while the items are known and the cost is low, then run to a fixpoint."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import Scope, ScopeExit
from forewarn.absint.truth import MAYBE, NO
from forewarn.absint.undo_log import MISSING, Savepoint, Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import INT, get_builtin_class
from forewarn.languages.python.domain.containers import Entries
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import ANY_STREAM, NOT_INDEX_ALIGNED, Stream
from forewarn.languages.python.domain.mutable import ITEMS, STATE
from forewarn.languages.python.domain.unknowns import LiteralUnion, PartialString, Unknown
from forewarn.languages.python.domain.values import NONE, Instance, is_same_value
from forewarn.languages.python.interpreter import (
    assignment,
    budget_policy,
    conditions,
    expressions,
    invalidation,
    iteration,
    names,
    statements,
    type_relations,
)
from forewarn.languages.python.interpreter.state import (
    CompiledExpression,
    CompiledStatement,
    InterpreterState,
)
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source

Loop = ast.For | ast.AsyncFor | ast.While

_RANGE = get_builtin_class(range)


def compile_for(node: ast.For | ast.AsyncFor, source: Source) -> CompiledStatement:
    evaluate_iterable = expressions.compile_expression(node.iter, source)
    store, body = assignment.compile_target(node.target, source), _compile_body(node, source)

    def execute_for(state: InterpreterState, frame: Frame) -> None:
        iterable = evaluate_iterable(state, frame)

        def run_iteration(item: Value) -> Value:
            store(state, frame, item)
            return body(state, frame)

        _run_loop(state, node, lambda: run_for_loop(state, node, iterable, run_iteration))

    return execute_for


def run_while(state: InterpreterState, node: ast.While) -> None:
    if "_body" not in node.__dict__:
        node.__dict__["_body"] = _compile_body(node, state.frame.source)
    body: CompiledExpression = node.__dict__["_body"]

    def run_iterations() -> None:
        def run_iteration() -> Value:
            state.budget.consume_step(0)
            return body(state, state.frame)

        exit_count, last_step = (
            len(state.paths.pending_exits),
            state.budget.spent + budget_policy.EXPENSIVE_ITERATION_STEPS,
        )
        for _ in range(
            budget_policy.MAX_USER_ITERATIONS
            if state.frame.source.is_user
            else budget_policy.MAX_ITERATIONS
        ):
            truth = conditions.evaluate_condition(state, node.test)
            if truth is NO:
                return
            if (
                truth is MAYBE
                or len(state.paths.pending_exits) > exit_count
                or state.budget.spent > last_step
            ):
                break
            _observe_iteration(state, run_iteration, is_certain=True)
        ends: list[bool] = []

        def run_tested_iteration() -> Value:
            truth = conditions.evaluate_condition(state, node.test)
            ends.append(truth is NO or truth is MAYBE)
            return NONE if truth is NO else run_iteration()

        _run_to_fixpoint(
            state, run_tested_iteration, ast_utils.find_stored_names(node), first_is_exact=True
        )
        if not any(ends):
            state.paths.fork_branches([])

    _run_loop(state, node, run_iterations)


def _run_loop(state: InterpreterState, node: Loop, run_iterations: Callable[[], None]) -> None:
    loop, frame = state.paths.open_scope(), state.frame

    def run_body() -> Value:
        is_user, budget = frame.source.is_user, state.budget
        outer_budget = None if is_user else budget.start_nested_code(budget_policy.STEPS_PER_LOOP)
        outer, frame.loop_scopes = frame.loop_scopes, (loop, loop)
        try:
            run_iterations()
        except AnalysisAborted:
            if frame.is_checked or frame.cursor is not None:
                raise
            _skip_loop(state, node, loop)
        finally:
            frame.loop_scopes = outer
            if outer_budget:
                budget.finish_nested_code(outer_budget)
        return statements.execute_block(state, node.orelse)

    state.paths.run_scope(loop, run_body)


def _skip_loop(state: InterpreterState, node: Loop, loop: Scope[Value]) -> None:
    """Invalidate the effects of the aborted loop `node` and continue, as a guard may follow it."""
    frame = state.frame
    node_types = _find_statement_types(node)
    if node_types & {ast.Yield, ast.YieldFrom} or frame.scope is None:
        raise AnalysisAborted
    state.evidence.opaque_call_count += 1
    state.evidence.opaque_operation_count += 1
    invalidation.invalidate_written_slots(state, state.undo_log.list_writes(loop.savepoint))
    referents = invalidation.invalidate_variables(
        state, frame, ast_utils.find_referenced_names(node)
    )
    referents += [
        frame.module.slots[name]
        for name in ast_utils.find_referenced_names(node)
        if name in frame.module.slots
    ]
    for name in ast_utils.find_mutated_names(node):
        owner = frame.variables.get(name)
        referents += (
            invalidation.invalidate_fields(state, owner) if isinstance(owner, Instance) else []
        )
    invalidation.invalidate_reachable(state, referents, frame.source)
    names.invalidate_names(state, ast_utils.find_stored_names(node))
    exit_kinds = [(frame.scope, ast.Return), (loop, ast.Break)]
    exits = (partial(_exit_scope, scope) for scope, kind in exit_kinds if kind in node_types)
    state.paths.fork_branches([*exits, lambda: NONE])


@ast_utils.cache_on_node
def _find_statement_types(loop: Loop) -> set[type]:
    """Return the types of the statements in the body of `loop`, and of their values."""
    body = list(ast_utils.walk_statements(loop.body))
    return {*map(type, body), *(type(getattr(statement, "value", None)) for statement in body)}


def _exit_scope(scope: Scope[Value]) -> Value:
    raise ScopeExit(scope, Unknown())


def _compile_body(node: Loop, source: Source) -> CompiledExpression:
    block = statements.compile_block(node.body, source)

    def run_body(state: InterpreterState, frame: Frame) -> Value:
        statements.exit_if_returned(frame, block(state, frame))
        return NONE

    def run_scoped_body(state: InterpreterState, frame: Frame) -> Value:
        outer, iteration_scope = frame.loop_scopes, state.paths.open_scope()
        assert outer is not None
        frame.loop_scopes = (outer[0], iteration_scope)
        try:
            return state.paths.run_scope(iteration_scope, lambda: run_body(state, frame))
        finally:
            frame.loop_scopes = outer

    return run_scoped_body if ast.Continue in _find_statement_types(node) else run_body


def execute_loop_exit(state: InterpreterState, node: ast.Break | ast.Continue) -> None:
    if state.frame.loop_scopes is None:
        raise AnalysisAborted
    raise ScopeExit(state.frame.loop_scopes[isinstance(node, ast.Continue)], NONE)


def run_for_loop(
    state: InterpreterState,
    loop: ast.For | ast.AsyncFor | ast.comprehension,
    iterable: Value,
    run_iteration: Callable[[Value], Value],
) -> None:
    node = loop.iter
    is_async = loop.is_async if type(loop) is ast.comprehension else type(loop) is ast.AsyncFor
    stream = ANY_STREAM if is_async else _open_iterable(state, node, iterable)
    is_user, spent = state.frame.source.is_user, state.budget.spent
    limit = budget_policy.MAX_ITERATIONS
    if is_user:
        limit = (
            budget_policy.MAX_USER_ITERATIONS
            if len(stream.items) <= budget_policy.MAX_USER_ITERATIONS
            else budget_policy.LONG_USER_LOOP_ITERATIONS
        )
    iteration_count, is_stale, exit_count = 0, False, len(state.paths.pending_exits)
    is_range, read_from = type_relations.get_class(iterable) is _RANGE, stream.read_from
    for item in stream.items[:limit]:
        savepoint = state.undo_log.create_savepoint() if read_from else None
        if is_user:
            _observe_iteration(state, partial(run_iteration, item), is_certain=True)
        else:
            run_iteration(item)
        iteration_count += 1
        if is_stale := (
            savepoint is not None
            and len(state.undo_log.entries) > savepoint.entry_count
            and _is_stream_stale(state, savepoint, read_from, iteration_count)
        ):
            break
        if is_user and state.budget.spent - spent > _get_unroll_budget(
            state, item, iteration_count, is_range=is_range
        ):
            break
    if stream.complete and iteration_count == len(stream.items) and not is_stale:
        if stream.error is not None and len(state.paths.pending_exits) > exit_count:
            # Some path exited the loop before the iterator reached its error.
            state.add_possible_exception(stream.error)
        elif stream.error is not None:
            _raise_stream_error(state, node, stream)
        if not stream.ordered and iteration_count > 1:
            # Which item came last is not known.
            names.invalidate_names(
                state, [name for name in _get_stored_names(loop) if name in state.frame.variables]
            )
        return
    invalidation.invalidate_reachable(state, stream.items[iteration_count:])
    if is_stale or not stream.complete:
        invalidation.invalidate_reachable(state, invalidation.list_contents(iterable))
    state.evidence.opaque_operation_count += 1
    if (
        is_user
        and not state.frame.is_checked
        and state.budget.spent - spent > budget_policy.EXPENSIVE_ITERATION_STEPS
    ):
        raise AnalysisAborted
    origins = state.frame.source.get_origins(node) or iterable.origins
    _run_to_fixpoint(
        state,
        lambda: run_iteration(Unknown(origins, INT if is_range else None)),
        _get_stored_names(loop),
        first_is_exact=not iteration_count,
    )


def _get_unroll_budget(
    state: InterpreterState, item: Value, iteration_count: int, *, is_range: bool
) -> int:
    """Return the steps that a user loop may have spent and still be unrolled further."""
    is_layer = isinstance(item, Instance) and not item.is_frozen
    max_steps = (
        budget_policy.STEPS_PER_CHECKED_LOOP
        if state.frame.is_checked and not is_layer
        else budget_policy.STEPS_PER_USER_LOOP
    )
    return (
        min(max_steps, budget_policy.EXPENSIVE_ITERATION_STEPS * iteration_count)
        if is_range
        else max_steps
    )


def _get_stored_names(loop: ast.AST) -> frozenset[str]:
    return frozenset() if isinstance(loop, ast.comprehension) else ast_utils.find_stored_names(loop)


def _open_iterable(state: InterpreterState, node: ast.expr, iterable: Value) -> Stream:
    if not state.frame.source.is_user:
        state.frame.node = node
        return iteration.open_stream(state, iterable)
    stream = [ANY_STREAM]

    def read_stream() -> Value:
        stream[0] = iteration.open_stream(state, iterable)
        return NONE

    expressions.evaluate_operation(state, node, [iterable], read_stream)
    return stream[0]


def _raise_stream_error(state: InterpreterState, node: ast.expr, stream: Stream) -> None:
    def raise_error() -> Value:
        assert stream.error is not None
        raise stream.error

    expressions.evaluate_operation(state, node, [], raise_error)


def _is_stream_stale(
    state: InterpreterState, savepoint: Savepoint, read_from: frozenset[int], iteration_count: int
) -> bool:
    """Return whether a write since `savepoint` changed the items after `iteration_count`."""
    for slots, name, before in state.undo_log.list_writes(savepoint):
        if id(slots) in read_from:
            current = slots.get(name)
            if (
                NOT_INDEX_ALIGNED in read_from
                or type(before) is not tuple
                or type(current) is not tuple
            ):
                return True
            remaining = before[iteration_count:], current[iteration_count:]
            if len(before) != len(current) or not all(map(is_same_value, *remaining)):
                return True
    return False


def _observe_iteration(
    state: InterpreterState, run: Callable[[], Value], *, is_certain: bool
) -> Value:
    if state.frame.is_checked and state.observers:
        return state.observers.control_flow.run_iteration(run, is_certain=is_certain)
    return run()


def _run_to_fixpoint(
    state: InterpreterState,
    run_iteration: Callable[[], Value],
    stored: frozenset[str],
    *,
    first_is_exact: bool,
) -> None:
    """Run `run_iteration` as an optional iteration, repeatedly until the state is stable."""
    branch_origins, state.evidence.branch_origins = state.evidence.branch_origins, None
    spent, is_user = state.budget.spent, state.frame.source.is_user
    outer_budget = (
        None if is_user else state.budget.start_nested_code(state.budget.get_conditional_limit())
    )
    try:
        if first_is_exact and state.frame.is_checked:
            savepoint = state.undo_log.create_savepoint()
            state.paths.fork_branches(
                [lambda: _observe_iteration(state, run_iteration, is_certain=True), lambda: NONE]
            )
            if _is_stable(state, savepoint):
                return
        if not state.frame.source.is_user:
            names.invalidate_names(state, stored)
        for _ in range(budget_policy.MAX_FIXPOINT_PASSES):
            savepoint = state.undo_log.create_savepoint()
            state.paths.fork_branches(
                [lambda: _observe_iteration(state, run_iteration, is_certain=False), lambda: NONE]
            )
            if _is_stable(state, savepoint):
                return
            if (
                is_user
                and not state.frame.is_checked
                and state.budget.spent - spent > budget_policy.EXPENSIVE_ITERATION_STEPS
            ):
                break
        raise AnalysisAborted
    finally:
        state.evidence.branch_origins = branch_origins
        if outer_budget:
            state.budget.finish_nested_code(outer_budget)
            state.budget.conditional_steps += (
                0 if state.budget.is_in_conditional_call else state.budget.spent - spent
            )


def _is_stable(state: InterpreterState, savepoint: Savepoint) -> bool:
    """Return whether each slot's value at `savepoint` subsumes its current value."""
    seen: set[tuple[int, str]] = set()
    for slots, name, before in state.undo_log.list_writes(savepoint):
        if (id(slots), name) not in seen and not _is_slot_subsumed(state, slots, name, before):
            return False
        seen.add((id(slots), name))
    return True


def _is_slot_subsumed(state: InterpreterState, slots: Store, name: str, before: object) -> bool:
    current = slots.get(name, MISSING)
    if before is current:
        return True
    if name == STATE:
        return bool(before == current)
    if name == ITEMS:
        if isinstance(before, Entries) and isinstance(current, Entries):
            is_same = not before.complete and before.known.keys() == current.known.keys()
            pairs = zip(before.known.values(), current.known.values(), strict=False)
            return is_same and all(_is_value_subsumed(old[1], new[1]) for old, new in pairs)
        return before is None or before == ANY_STREAM
    # A variable that was unset before the iteration was not read before its assignment.
    return (
        slots is state.frame.variables if before is MISSING else _is_value_subsumed(before, current)
    )


def _is_value_subsumed(before: object, current: object) -> bool:
    if is_same_value(before, current):
        return True
    if (
        isinstance(before, (LiteralUnion, PartialString))
        or not isinstance(before, Unknown)
        or not isinstance(current, Unknown)
    ):
        return False
    return before.cls in (None, current.cls) and (current.not_none or not before.not_none)
