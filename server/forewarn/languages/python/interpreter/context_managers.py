"""`with`, and whether a context manager may suppress an error."""

from __future__ import annotations

import ast
from functools import partial

from forewarn.absint.truth import MAYBE, YES
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import BoundMethod, Function
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.iterators import Generator
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.domain.values import NONE, Instance
from forewarn.languages.python.interpreter import (
    assignment,
    attributes,
    calls,
    concurrency,
    conditions,
    expressions,
    handlers,
    invalidation,
    statements,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils, name_heuristics
from forewarn.languages.python.syntax.ast_utils import FunctionNode


def run_with(state: InterpreterState, node: ast.With | ast.AsyncWith, index: int = 0) -> Value:
    if index == len(node.items):
        return statements.execute_block(state, node.body)
    item = node.items[index]
    expression = item.context_expr
    manager = expressions.evaluate_expression(state, expression)
    if state.frame.source.is_user and (
        type(node) is ast.AsyncWith or type(expression) is not ast.Call
    ):
        # Entering may suspend, or wait for a lock.
        concurrency.invalidate_shared_state(state)
    if isinstance(node, ast.AsyncWith):
        manager = calls.evaluate_opaque_call(state, [manager])
    entered = expressions.evaluate_operation(
        state, expression, [manager], lambda: _enter_manager(state, manager)
    )
    if item.optional_vars:
        assignment.assign_target(state, item.optional_vars, entered)
    may_suppress = _may_suppress(state, expression, manager)
    body = partial(run_with, state, node, index + 1)
    observers = state.observers if state.frame.is_checked and may_suppress else None
    exit_count = len(state.paths.pending_exits)
    is_unknown = state.frame.source.is_user and (
        not isinstance(manager, Instance) or manager.may_alias
    )
    # An open file is not known either, but changes nothing around it.
    is_unknown = is_unknown and _get_callee_name(expression) != "open"
    state.opaque_manager_count += is_unknown
    try:
        outcome = handlers.run_guarded_block(
            state, partial(observers.control_flow.run_guarded, [None], body) if observers else body
        )
    finally:
        state.opaque_manager_count -= is_unknown

    def exit_manager(*exc_info: Value) -> Value:
        def call_exit() -> Value:
            try:
                result = calls.call_special_method(state, manager, "__exit__", *exc_info)
            except PythonError as error:
                # `__exit__` checks all effects of the block, of which only some were evaluated.
                state.add_possible_exception(error)
                result = None
            return calls.evaluate_opaque_call(state, [manager]) if result is None else result

        return handlers.run_cleanup(
            state,
            exit_count,
            lambda: expressions.evaluate_operation(state, expression, [], call_exit),
        )

    def continue_main_path() -> Value:
        error = outcome.termination
        if not isinstance(error, PythonError):
            is_clean = (
                not (outcome.possible_exceptions or outcome.may_raise_any) or not may_suppress
            )
            exit_manager(*[NONE if is_clean else Unknown() for _ in range(3)])
            if error is not None:
                raise error
            return NONE
        cls = type_relations.get_class(error.exception)
        exit_result = exit_manager(Unknown() if cls is None else cls, error.exception, Unknown())
        return _propagate_unless_suppressed(
            state, error, conditions.get_truth(state, exit_result) if may_suppress else None
        )

    def continue_suppressed() -> Value:
        invalidation.invalidate_reachable(state, [manager])
        return NONE

    alternatives = (
        [continue_suppressed]
        if may_suppress and (outcome.possible_exceptions or outcome.may_raise_any)
        else []
    )
    if alternatives and outcome.possible_exceptions:
        state.evidence.possible_exceptions[:] = [
            error
            for error in state.evidence.possible_exceptions
            if error not in outcome.possible_exceptions
        ]
    handlers.join_handler_paths(state, outcome, node.body, continue_main_path, alternatives)
    return NONE


def _propagate_unless_suppressed(
    state: InterpreterState, error: PythonError, is_suppressed: object
) -> Value:
    def raise_error() -> Value:
        raise error

    if is_suppressed is not YES and is_suppressed is not MAYBE:
        raise error
    if state.frame.source.is_user and state.observers:
        state.observers.control_flow.record_handled(error)
    return NONE if is_suppressed is YES else state.paths.fork_branches([lambda: NONE, raise_error])


def _enter_manager(state: InterpreterState, manager: Value) -> Value:
    entered = calls.call_special_method(state, manager, "__enter__")
    if entered is not None:
        return entered
    if isinstance(manager, ProbableValue):
        return ProbableValue(manager.candidate, manager.origins)
    return state.create_unknown(manager)


def _may_suppress(state: InterpreterState, expression: ast.expr, manager: Value) -> bool:
    exit_method = attributes.find_special_method(state, manager, "__exit__")
    if isinstance(manager, Instance) and isinstance(body := manager.slots.get("gen"), Generator):
        function = body.frame.function
        return function is None or _has_handler_around_yield(function.node)
    if isinstance(exit_method, BoundMethod) and isinstance(exit_method.function, Function):
        return _may_return_true(exit_method.function.node) or has_suppressing_name(
            expression, is_defined_by_user=exit_method.function.source.is_user
        )
    # A manager that the user's function receives may be anything, such as `pytest.raises(...)`.
    is_parameter = state.frame.source.is_user and not isinstance(
        expression, (ast.Call, ast.Attribute)
    )
    return is_parameter or has_suppressing_name(expression)


def _get_callee_name(expression: ast.expr) -> str:
    return (
        _get_callee_name(expression.func)
        if isinstance(expression, ast.Call)
        else ast_utils.get_last_name(expression)
    )


def has_suppressing_name(expression: ast.expr, *, is_defined_by_user: bool = False) -> bool:
    name = _get_callee_name(expression)
    return name_heuristics.may_suppress_errors(name, is_defined_by_user=is_defined_by_user)


def may_suppress_errors(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    """Return whether the context manager that `definition` defines may suppress an error."""
    if not isinstance(definition, ast.ClassDef):
        return _has_handler_around_yield(definition)
    methods = (node for node in definition.body if isinstance(node, FunctionNode))
    exits = (node for node in methods if getattr(node, "name", "") in ("__exit__", "__aexit__"))
    return any(map(_may_return_true, exits))


@ast_utils.cache_on_node
def _may_return_true(node: FunctionNode) -> bool:
    if isinstance(node, ast.Lambda):
        return True
    returned = (
        statement.value
        for statement in ast_utils.walk_statements(node.body)
        if isinstance(statement, ast.Return)
    )
    return any(not isinstance(value, ast.Constant) or value.value for value in returned if value)


@ast_utils.cache_on_node
def _has_handler_around_yield(node: FunctionNode) -> bool:
    for statement in ast_utils.walk_statements([] if isinstance(node, ast.Lambda) else node.body):
        if isinstance(statement, ast.Try):
            suppresses = any(
                not isinstance(handler.body[-1], ast.Raise) for handler in statement.handlers
            )
        elif isinstance(statement, ast.With):
            suppresses = any(has_suppressing_name(item.context_expr) for item in statement.items)
        else:
            continue
        inside = ast_utils.walk_scope(statement.body)
        if suppresses and any(isinstance(child, (ast.Yield, ast.YieldFrom)) for child in inside):
            return True
    return False
