"""Computes what a function can raise when all its arguments are unknown."""

from __future__ import annotations

import builtins

from forewarn.absint.control_flow import Unreachable
from forewarn.absint.values import Value
from forewarn.languages.python.checker import descriptions
from forewarn.languages.python.checker.summaries import CallSummary
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import (
    ABORT_EXCEPTIONS,
    EARLY_EXIT_EXCEPTIONS,
    PythonError,
)
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import Generator
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import Native, ProbableValue, Unknown
from forewarn.languages.python.interpreter import attributes, budget_policy, calls, iteration
from forewarn.languages.python.interpreter.entry import create_state
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules.registry import ModuleRegistry
from forewarn.languages.python.syntax.source import Source, SourceKind


def _create_standalone_state(project: ModuleRegistry, steps: int) -> InterpreterState:
    state = create_state(Frame(Source("<asked>", "", SourceKind.USER), Module("__main__", project)))
    state.budget.grant_steps(steps)
    state.budget.ceiling = state.budget.steps_per_library_call = steps
    state.budget.steps_per_conditional_call = min(
        budget_policy.STEPS_PER_EXPLORED_CONDITIONAL_CALL, steps // 20
    )
    state.is_standalone = True
    return state


def resolve_symbol(project: ModuleRegistry, symbol: str) -> Value | None:
    """Return the value of the dotted name `symbol`, such as `pandas.DataFrame.merge` or `open`."""
    first, *rest = symbol.removesuffix("()").replace(":", ".").split(".")
    state = _create_standalone_state(project, budget_policy.STEPS_PER_EXPLORATION)
    value: Value | None = project.load_module(first)
    if value is None and hasattr(builtins, first):
        value, rest = project.load_module("builtins"), [first, *rest]
    try:
        for name in rest:
            if value is None:
                return None
            owner = value.candidate if isinstance(value, ProbableValue) else value
            value = attributes.lookup_attribute(
                state,
                calls.create_opaque_instance(owner)
                if isinstance(owner, Class) and owner.host is None
                else owner,
                name,
            )
    except EARLY_EXIT_EXCEPTIONS:
        return None
    return value


def explore_callee(
    project: ModuleRegistry,
    callee: Value,
    name: str,
    steps: int = budget_policy.STEPS_PER_EXPLORATION,
) -> CallSummary | None:
    """Return the summary of calling `callee`, or None if it is not callable."""
    described = descriptions.describe_callee(callee)
    if described is None:
        return CallSummary(name, None, complete=False) if isinstance(callee, Native) else None
    summary = CallSummary(described[0], described[1].path if described[1] else None)
    state = _create_standalone_state(project, steps)
    savepoint = state.undo_log.create_savepoint()
    candidate = callee.candidate if isinstance(callee, ProbableValue) else callee
    try:
        result = calls.call_value(
            state, candidate, Arguments([], has_unknown_positional=True, has_unknown_keywords=True)
        )
        if isinstance(result, Generator):
            iteration.exhaust_iterable(state, result)
    except PythonError as error:
        state.evidence.possible_exceptions.append(error)
    except Unreachable:
        pass
    except ABORT_EXCEPTIONS:
        state.evidence.opaque_call_count += 1
    finally:
        state.undo_log.rollback_to(savepoint)
    summary.add_errors(state.evidence.possible_exceptions, state.evidence.unreached_raises)
    summary.complete = not state.evidence.opaque_call_count and not isinstance(callee, Unknown)
    return summary
