"""State that a thread, task or callback may change while the evaluated code waits."""

from __future__ import annotations

import ast

from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import BoundMethod, Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import List, Tuple
from forewarn.languages.python.domain.iterators import Generator
from forewarn.languages.python.domain.unknowns import Native, ProbableValue, Unknown
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import budget_policy, classes, invalidation
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils, name_heuristics


def observe_call(
    state: InterpreterState, node: ast.expr, callee: Value, arguments: Arguments
) -> None:
    """Account for the call `node`, which the user's code is about to make."""
    if _is_user_code(callee):
        return
    values = arguments.list_values()
    if isinstance(callee, BoundMethod) and _is_thread(callee.receiver):
        _record_escape(state, [callee.receiver])
    elif any(_is_user_code(value) or _has_user_code(value) for value in values):
        _record_escape(state, values)
    name = ast_utils.get_last_name(getattr(node, "func", node))
    receiver = callee.receiver if isinstance(callee, BoundMethod) else None
    is_builtin_method = receiver is not None and not isinstance(receiver, (Instance, Class))
    may_call_back = state.escapes.has_escaped_writer and isinstance(callee, (Unknown, Native))
    if may_call_back or (name in name_heuristics.BLOCKING_FUNCTIONS and not is_builtin_method):
        invalidate_shared_state(state)


def observe_store(state: InterpreterState, value: Value) -> None:
    """Account for `value`, which the user's code stores on an object that is not known."""
    if _is_user_code(value):
        _record_escape(state, [value])


def invalidate_shared_state(state: InterpreterState) -> None:
    """Make unknown what other code may have changed while the current code was suspended."""
    state.abandon_recording()
    invalidation.invalidate_reachable(state, state.escapes.concurrent_values.values())
    # A standalone function may run concurrently with any thread.
    if state.is_standalone or state.escapes.concurrent_values:
        for owner, name in state.escapes.global_writes:
            value = owner.slots.get(name)
            if value is not None and not isinstance(value, Unknown):
                invalidation.invalidate_reachable(state, [value])
                state.undo_log.write_slot(owner.slots, name, ProbableValue(value, value.origins))


def _record_escape(state: InterpreterState, values: list[Value]) -> None:
    for value in values:
        if len(state.escapes.concurrent_values) < budget_policy.MAX_ESCAPED_VALUES:
            state.escapes.concurrent_values[id(value)] = value
        # A callback may also run inside any later call, without a wait.
        function = value.function if isinstance(value, BoundMethod) else value
        if isinstance(function, Function) and function.source.is_user:
            changed = ast_utils.find_mutated_names(function.node) & ast_utils.find_free_names(
                function.node
            )
            state.escapes.has_escaped_writer = state.escapes.has_escaped_writer or bool(changed)
            if isinstance(value, BoundMethod):
                state.escapes.add_unresolved_writes(_list_attributes_written(function.node))


@ast_utils.cache_on_node
def _list_attributes_written(function: ast.AST) -> list[str]:
    names = []
    for node in ast_utils.walk_tree(function):
        if isinstance(node, (ast.Attribute, ast.Subscript)):
            is_store = not isinstance(node.ctx, ast.Load)
            if is_store and isinstance(node, ast.Attribute):
                names.append(node.attr)
            elif is_store or ast_utils.get_last_name(node) in ast_utils.MUTATING_METHODS:
                names.append(getattr(node.value, "attr", ""))
    return names


def _is_user_code(value: Value) -> bool:
    value = value.candidate if isinstance(value, ProbableValue) else value
    value = value.function if isinstance(value, BoundMethod) else value
    if isinstance(value, Generator):
        return value.is_coroutine and value.frame.source.is_user
    return isinstance(value, Function) and value.source.is_user


def _has_user_code(value: Value) -> bool:
    if isinstance(value, Instance) and value.cls.name == "partial":
        return any(
            _is_user_code(field) for field in value.slots.values() if isinstance(field, Value)
        )
    return isinstance(value, (List, Tuple)) and any(map(_is_user_code, (value.items or ())[:20]))


def _is_thread(value: Value) -> bool:
    is_user = isinstance(value, Instance) and classes.is_user_class(value.cls)
    return is_user and any(name_heuristics.is_thread_class(cls.name) for cls in value.cls.mro[1:])  # type: ignore[attr-defined]
