"""`try`. Besides the evaluated path, any operation that may have raised leads to a handler."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import ScopeExit, Unreachable
from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.undo_log import Savepoint, Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.classes import get_builtin_class
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE
from forewarn.languages.python.interpreter import (
    expressions,
    invalidation,
    joins,
    names,
    statements,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils

Termination = PythonError | ScopeExit | Unreachable


def is_error_of_type(error: PythonError, kind: type[BaseException]) -> bool:
    return error.cls is not None and get_builtin_class(kind) in error.cls.mro


def is_caught_by(state: InterpreterState, caught: Value | None, error: PythonError) -> Truth:
    """Return whether `except caught:` catches `error`; `caught` is None for a bare `except`."""
    if caught is None or caught is get_builtin_class(BaseException):
        return YES
    return type_relations.is_instance(state, error.exception, caught)


class BlockOutcome(NamedTuple):
    """The outcome of a block under `try` or `with`."""

    termination: Termination | None
    savepoint: Savepoint
    # The errors that it may have raised, and whether it may have raised any other.
    possible_exceptions: list[PythonError]
    may_raise_any: bool
    # The writes on all of its paths, also those that ended in one of `possible_exceptions`.
    written: list[tuple[Store, str, object]]


def run_guarded_block(state: InterpreterState, run: Callable[[], Value]) -> BlockOutcome:
    savepoint, error_count, opaque_count, outer = (
        state.undo_log.create_savepoint(),
        len(state.evidence.possible_exceptions),
        state.evidence.opaque_operation_count,
        state.guard_savepoint,
    )
    state.guard_savepoint = savepoint
    termination = None
    try:
        run()
    except (PythonError, ScopeExit, Unreachable) as exception:
        termination = exception.with_traceback(None)
    finally:
        state.guard_savepoint = outer
    may_raise_any = (
        state.evidence.opaque_operation_count > opaque_count or state.frame.source.is_user
    )
    errors = state.evidence.possible_exceptions[error_count:]
    written = state.undo_log.list_writes(savepoint)
    written += (write for error in errors for write in error.written)
    if outer is not None and errors:
        earlier = state.undo_log.list_writes(outer, end=savepoint)
        for error in errors:
            error.written = earlier + [w for w in error.written if w[0].created_at < outer.time]
    return BlockOutcome(termination, savepoint, errors, may_raise_any, written)


def join_handler_paths(
    state: InterpreterState,
    outcome: BlockOutcome,
    block: list[ast.stmt],
    main_path: Callable[[], Value],
    alternatives: Sequence[Callable[[], Value]],
) -> None:
    """Continue along `main_path`, and along each of `alternatives` from any point of `block`."""
    if not alternatives:
        main_path()
        return
    termination = run_guarded_block(state, main_path).termination
    undo_log = state.undo_log
    changes = undo_log.get_changes(outcome.savepoint)
    undo_log.rollback_to(outcome.savepoint)

    def replay_main_path() -> Value:
        undo_log.merge_changes(
            [changes], lambda slots, name, values: joins.join_slot(state, slots, name, values)
        )
        if termination is not None:
            raise termination
        return NONE

    def add_invalidation(alternative: Callable[[], Value]) -> Callable[[], Value]:
        def run_alternative() -> Value:
            invalidation.invalidate_written_slots(state, outcome.written)
            names.invalidate_names(
                state, frozenset().union(*map(ast_utils.find_stored_names, block))
            )
            return alternative()

        return run_alternative

    exit_count = len(state.paths.pending_exits)
    is_explicit = isinstance(termination, PythonError) and not termination.is_implicit
    try:
        state.paths.fork_branches([*map(add_invalidation, alternatives), replay_main_path])
    except Unreachable:
        if not is_explicit or len(state.paths.pending_exits) > exit_count:
            raise
        # Every other path also raises, so the error on the main path remains certain.
        state.evidence.possible_exceptions.pop()
        replay_main_path()


def run_try(state: InterpreterState, node: ast.Try) -> None:
    if not node.finalbody:
        _run_try_except(state, node)
        return
    exit_count = len(state.paths.pending_exits)
    termination = None
    try:
        _run_try_except(state, node)
    except (PythonError, ScopeExit, Unreachable) as exception:
        termination = exception
    run_cleanup(state, exit_count, lambda: statements.execute_block(state, node.finalbody))
    if termination is not None:
        raise termination


def run_cleanup(state: InterpreterState, exit_count: int, run: Callable[[], Value]) -> Value:
    """Call `run`, and invalidate its writes in the pending exits after the first `exit_count`."""
    savepoint = state.undo_log.create_savepoint()
    result = run()
    if len(state.paths.pending_exits) > exit_count:
        state.paths.invalidate_pending_exits(exit_count, savepoint)
    return result


def _run_try_except(state: InterpreterState, node: ast.Try) -> None:
    def run_body() -> Value:
        return statements.execute_block(state, node.body)

    if not node.handlers:
        run_body()
        return
    caught: list[Value | None] = []

    def get_caught_classes() -> list[Value | None]:
        if not caught:
            caught.extend(
                expressions.evaluate_expression(state, handler.type) if handler.type else None
                for handler in node.handlers
            )
        return caught

    observers = state.observers if state.frame.is_checked else None
    outcome = run_guarded_block(
        state,
        (lambda: observers.control_flow.run_guarded(get_caught_classes(), run_body))
        if observers
        else run_body,
    )
    pairs = (
        []
        if outcome.termination is None
        and not (outcome.possible_exceptions or outcome.may_raise_any)
        else get_caught_classes()
    )
    handlers = list(zip(node.handlers, pairs, strict=False))

    def continue_main_path() -> Value:
        if outcome.termination is None:
            return statements.execute_block(state, node.orelse)
        if isinstance(outcome.termination, PythonError):
            return _dispatch_error(state, handlers, outcome.termination)
        raise outcome.termination

    join_handler_paths(
        state, outcome, node.body, continue_main_path, _list_handler_paths(state, handlers, outcome)
    )


def _list_handler_paths(
    state: InterpreterState,
    handlers: list[tuple[ast.ExceptHandler, Value | None]],
    outcome: BlockOutcome,
) -> list[Callable[[], Value]]:
    escaping = list(outcome.possible_exceptions)
    alternatives: list[Callable[[], Value]] = []
    for handler, caught in handlers:
        matches = [(error, is_caught_by(state, caught, error)) for error in escaping]
        taken = [error for error, is_caught in matches if is_caught is not NO]
        if not _is_reraising(handler):
            escaping = [error for error, is_caught in matches if is_caught is not YES]
        if taken or (outcome.may_raise_any and not _is_interrupt_handler(state, caught)):
            placeholder = PythonError(Unknown(), state.frame)
            placeholder.is_placeholder = True
            alternatives.append(partial(_run_handler, state, handler, placeholder))
    if len(escaping) < len(outcome.possible_exceptions):
        state.evidence.possible_exceptions[:] = [
            error
            for error in state.evidence.possible_exceptions
            if error in escaping or error not in outcome.possible_exceptions
        ]
    return alternatives


def _is_reraising(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return isinstance(last, ast.Raise) and last.exc is None


def _is_interrupt_handler(state: InterpreterState, caught: Value | None) -> bool:
    return caught is get_builtin_class(KeyboardInterrupt) and not state.frame.source.is_user


def _dispatch_error(
    state: InterpreterState,
    handlers: list[tuple[ast.ExceptHandler, Value | None]],
    error: PythonError,
) -> Value:
    for index, (handler, caught) in enumerate(handlers):
        is_caught = is_caught_by(state, caught, error)
        is_broad = caught is None or caught in (
            get_builtin_class(Exception),
            get_builtin_class(BaseException),
        )
        if is_caught is not NO and is_broad and error.is_implicit and not error.offending_operands:
            # The error is as likely to be an analysis error, which a broad handler would hide.
            raise AnalysisAborted
        if is_caught is YES:
            return _run_handler(state, handler, error)
        if is_caught is MAYBE:
            rest = handlers[index + 1 :]
            taken = partial(_run_handler, state, handler, error)
            return state.paths.fork_branches([taken, partial(_dispatch_error, state, rest, error)])
    raise error


def _run_handler(state: InterpreterState, handler: ast.ExceptHandler, error: PythonError) -> Value:
    frame = state.frame
    if frame.source.is_user and state.observers:
        state.observers.control_flow.record_handled(error)
    if handler.name:
        names.assign_name(state, handler.name, error.exception)
    outer, frame.handled_error = frame.handled_error, error
    try:
        if frame.is_checked and state.observers and error.is_placeholder:
            return state.observers.control_flow.run_fallback(
                handler, lambda: statements.execute_block(state, handler.body)
            )
        return statements.execute_block(state, handler.body)
    finally:
        frame.handled_error = outer
