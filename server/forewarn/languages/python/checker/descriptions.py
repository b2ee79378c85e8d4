"""Formats values, errors and callees as text."""

from __future__ import annotations

from collections.abc import Callable

from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import BoundMethod, Function, MethodWrapper
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import EARLY_EXIT_EXCEPTIONS, PythonError
from forewarn.languages.python.domain.unknowns import ProbableValue
from forewarn.languages.python.domain.values import Instance, get_string
from forewarn.languages.python.interpreter import budget_policy, calls, classes, formatting
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax.source import Source

MAX_VALUE_LENGTH = 60
MAX_MESSAGE_LENGTH = 1_000


def _evaluate_text(state: InterpreterState, run: Callable[[], Value]) -> str:
    savepoint, exception_count, limit = (
        state.undo_log.create_savepoint(),
        len(state.evidence.possible_exceptions),
        state.budget.limit,
    )
    state.budget.grant_steps(budget_policy.STEPS_PER_DESCRIPTION)
    try:
        return formatting.get_display_text(run())
    except EARLY_EXIT_EXCEPTIONS:
        return formatting.ELLIPSIS
    finally:
        state.undo_log.rollback_to(savepoint)
        del state.evidence.possible_exceptions[exception_count:]
        state.budget.limit = limit


def _truncate_text(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + formatting.ELLIPSIS


def format_error_message(state: InterpreterState, error: PythonError) -> str:
    return _truncate_text(
        _evaluate_text(state, lambda: formatting.to_string(state, error.exception)),
        MAX_MESSAGE_LENGTH,
    )


def is_describable(state: InterpreterState, value: Value) -> bool:
    if not isinstance(value, Instance) or not classes.is_compiled(value.cls):
        return False
    return isinstance(classes.find_member(state, value.cls, "_describe_value"), Function)


def copy_instance(instance: Instance) -> Instance:
    """Return a shallow copy of `instance` that later evaluation does not change."""
    copy = Instance(instance.cls, instance.payload)
    copy.slots.update(instance.slots)
    return copy


def describe_modelled_value(state: InterpreterState, value: Value) -> str | None:
    """Return the model's description of `value`, such as a tensor's dtype and shape."""
    if not is_describable(state, value):
        return None
    text = _evaluate_text(state, lambda: calls.call_method(state, value, "_describe_value"))
    return text if text.strip(formatting.ELLIPSIS) else None


def format_value(state: InterpreterState, value: Value) -> str | None:
    text = describe_modelled_value(state, value) or _evaluate_text(
        state, lambda: formatting.to_string(state, value, "r")
    )
    if text == formatting.ELLIPSIS and isinstance(value, Instance) and get_string(value) is None:
        return f"a {value.cls.name}"
    return None if text == formatting.ELLIPSIS else _truncate_text(text, MAX_VALUE_LENGTH)


def describe_callee(callee: Value) -> tuple[str, Source | None] | None:
    """Return the name of `callee` and the source that defines it."""
    while isinstance(callee, (ProbableValue, BoundMethod, MethodWrapper)):
        callee = callee.candidate if isinstance(callee, ProbableValue) else callee.function
    if isinstance(callee, (Instance, Function)) and "__wrapped__" in callee.slots:
        inner = callee.slots["__wrapped__"]
        if inner is not callee and (description := describe_callee(inner)):
            return description
    if isinstance(callee, Instance):
        callee = callee.cls
    if isinstance(callee, Class):
        return callee.name, callee.source
    if isinstance(callee, Function):
        owner = f"{callee.owner.name}." if callee.owner is not None else ""
        return owner + callee.name, callee.source
    return None
