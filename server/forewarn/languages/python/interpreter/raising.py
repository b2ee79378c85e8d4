"""`raise` and `assert`."""

from __future__ import annotations

import ast
from typing import NoReturn

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE, Instance
from forewarn.languages.python.interpreter import (
    budget_policy,
    calls,
    conditions,
    expressions,
    names,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax.ast_utils import get_dotted_name


def run_raise(state: InterpreterState, node: ast.Raise) -> NoReturn:
    handled_error = state.frame.handled_error
    if node.exc is None and handled_error is not None:
        raise handled_error
    exception = Unknown() if node.exc is None else _evaluate_exception(state, node.exc)
    if handled_error is not None and exception is handled_error.exception:
        raise handled_error
    _raise_exception(state, node, exception)


def run_assert(state: InterpreterState, node: ast.Assert) -> None:
    def raise_assertion_error() -> NoReturn:
        cls = names.lookup_name(state, "AssertionError")
        arguments = (
            []
            if node.msg is None or state.is_conditional
            else [expressions.evaluate_expression(state, node.msg)]
        )
        _raise_exception(state, node, calls.call_value(state, cls, Arguments(arguments)))

    conditions.run_conditional(state, node.test, lambda: NONE, raise_assertion_error)


def _evaluate_exception(state: InterpreterState, node: ast.expr) -> Value:
    if (
        state.is_conditional
        and not state.frame.is_checked
        and isinstance(node, ast.Call)
        and get_dotted_name(node.func)
    ):
        # A conditional error needs a class but no message.
        cls = expressions.evaluate_expression(state, node.func)
        if isinstance(cls, Class):
            return calls.create_opaque_instance(cls)
    limit = state.budget.limit
    state.budget.limit = max(limit, state.budget.spent + budget_policy.STEPS_PER_MESSAGE)
    try:
        value = expressions.evaluate_expression(state, node)
        return calls.call_value(state, value, Arguments([])) if isinstance(value, Class) else value
    finally:
        state.budget.limit = limit


def _raise_exception(state: InterpreterState, node: ast.stmt, exception: Value) -> NoReturn:
    if not isinstance(exception, (Instance, Unknown)):
        raise AnalysisAborted
    frame = state.frame
    frame.node = node
    error = PythonError(exception, frame)
    error.suggestions = [
        suggestion for owner, suggestion in state.evidence.suggestions if owner is frame
    ]
    raise error
