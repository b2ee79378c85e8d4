"""`exec`, `eval`, `globals` and `locals`."""

from __future__ import annotations

import ast

from forewarn.absint.control_flow import Unreachable
from forewarn.absint.values import Value
from forewarn.base.types import ForewarnError
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Dict, Entries, Tuple
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.domain.values import NONE, Const, get_string, is_none
from forewarn.languages.python.interpreter import (
    calls,
    containers,
    expressions,
    imports,
    invalidation,
    statements,
)
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax.source import Source, SourceKind

GENERATED_PATH = "<generated>"


def invalidate_globals(state: InterpreterState, module: Module) -> None:
    """Assume that any data global of `module` was rebound, as by a configuration script."""
    for name, value in list(module.slots.items()):
        if name != imports.STAR_IMPORTS and not isinstance(value, (Function, Class, Module)):
            invalidation.invalidate_reachable(state, [value])
            state.undo_log.write_slot(module.slots, name, ProbableValue(value, value.origins))
    state.undo_log.write_slot(module.slots, imports.STAR_IMPORTS, Tuple([Unknown()]))


def _get_globals(state: InterpreterState) -> Value:
    frame: Frame | None = state.frame
    while frame is not None and frame.cursor is None and frame.comprehension:
        frame = frame.parent
    if frame is not None and frame.cursor is not None and frame.cursor.dynamic_globals is not None:
        return frame.cursor.dynamic_globals
    if state.frame.source.is_user:
        invalidate_globals(state, state.frame.module)
    return state.create_unknown()


def get_locals(state: InterpreterState) -> Value:
    if state.frame.function is None and state.frame.scope is None:
        return _get_globals(state)
    pairs = [(Const(name), value) for name, value in state.frame.variables.items()]
    return Dict(containers.build_entries(state, pairs, complete=state.frame.parent is None))


def _execute_code(
    state: InterpreterState, code: Value, outer: Value, inner: Value, *, is_expression: bool
) -> Value:
    text = get_string(code)
    target = outer if is_none(inner) else inner
    if text is None or not isinstance(outer, Dict) or not isinstance(target, Dict):
        if is_none(outer):
            invalidation.invalidate_reachable(
                state, [*state.frame.variables.values(), _get_globals(state)]
            )
        return calls.evaluate_opaque_call(state, [outer, inner])
    try:
        source = Source(
            GENERATED_PATH, text.strip() if is_expression else text, SourceKind.GENERATED
        )
    except ForewarnError:
        return calls.evaluate_opaque_call(state, [outer, inner])
    body = source.tree.body
    if source.unparsed_statements or (
        is_expression and [type(statement) for statement in body] != [ast.Expr]
    ):
        return calls.evaluate_opaque_call(state, [outer, inner])
    module = Module(state.frame.module.name, state.frame.module.registry, is_temporary=True)
    for namespace in (outer, target):
        module.slots.update((str(name), pair[1]) for name, pair in namespace.entries.known.items())
    original_slots = dict(module.slots)
    frame = Frame(source, module)
    frame.variables = module.slots

    def execute_body(state: InterpreterState, frame: Frame) -> Value:
        if is_expression and isinstance(body[0], ast.Expr):
            return expressions.evaluate_expression(state, body[0].value)
        return statements.execute_block(state, body)

    try:
        result = calls.run_frame(
            state, frame, execute_body, Arguments([outer, inner]), state.undo_log.create_savepoint()
        )
    except Unreachable:
        return calls.evaluate_opaque_call(state, [outer, inner])
    changed = {k: (Const(k), v) for k, v in module.slots.items() if original_slots.get(k) is not v}
    containers.update_entries(state, target, Entries(dict(changed.items()), not frame.is_aborted))
    return result


def _compile_code(state: InterpreterState, text: Value, filename: Value, mode: Value) -> Value:
    """Return `text` to represent the code object. A call with flags may return an AST: opaque."""
    state.evidence.opaque_operation_count += 1
    return text if get_string(text) is not None else state.create_unknown()


FUNCTIONS: FunctionTable = {
    "exec": lambda state, code, outer=NONE, inner=NONE: _execute_code(
        state, code, outer, inner, is_expression=False
    ),
    "eval": lambda state, code, outer=NONE, inner=NONE: _execute_code(
        state, code, outer, inner, is_expression=True
    ),
    "compile": _compile_code,
    "globals": _get_globals,
    "locals": get_locals,
}
