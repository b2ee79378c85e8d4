"""Reading and binding variables."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from forewarn.absint.undo_log import MISSING
from forewarn.absint.values import Value
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import PossiblyUnbound, ProbableValue, Unknown
from forewarn.languages.python.domain.values import Const
from forewarn.languages.python.interpreter import imports, invalidation
from forewarn.languages.python.interpreter.state import (
    CompiledExpression,
    CompiledTarget,
    InterpreterState,
)
from forewarn.languages.python.modules import exports
from forewarn.languages.python.syntax.source import Source, SourceKind


def compile_read(name: str, source: Source) -> CompiledExpression:
    """Return the code that reads `name`, shared by all of its occurrences in `source`."""
    readers = source.name_readers
    if name not in readers:
        readers[name] = _create_reader(
            name, may_cache=source.kind in (SourceKind.LIBRARY, SourceKind.MODEL)
        )
    code: CompiledExpression = readers[name]
    return code


def _create_reader(name: str, *, may_cache: bool) -> CompiledExpression:
    cached: Value | None = None
    # A model's own definitions cannot be patched.
    is_constant = False

    def read_name(state: InterpreterState, frame: Frame) -> Value:
        nonlocal cached, is_constant
        value: Value | None = frame.variables.get(name)
        if value is not None:
            return value
        while frame.parent is not None and frame.cursor is None:
            frame = frame.parent
            enclosed: Value | None = frame.variables.get(name)
            if enclosed is not None:
                return enclosed
        if frame.cursor is not None:
            return lookup_name(state, name)
        if cached is not None and (
            is_constant
            or (name not in state.escapes.invalidated_names and name not in frame.module.slots)
        ):
            return cached
        found, module = lookup_name(state, name), frame.module
        if may_cache and imports.is_cacheable(state, module, name, found, is_global=True):
            cached, model = found, module.model if frame.source.is_model else None
            is_constant = model is not None and model.get_value(name) is found
        return found

    return read_name


def compile_write(name: str, source: Source) -> CompiledTarget:
    if name in source.writes.rebound_names:
        return lambda state, frame, value: assign_name(state, name, value)
    return lambda state, frame, value: state.undo_log.write_slot(frame.variables, name, value)


def lookup_name(state: InterpreterState, name: str) -> Value:
    scope: Frame | None = state.frame
    value: Value | None
    while scope is not None:
        if name in scope.variables:
            current: Value = scope.variables[name]
            return current
        if scope.cursor is not None:
            value = scope.cursor.lookup_name(name)
            break
        scope = scope.parent
    else:
        module = state.frame.module
        if state.frame.source.is_model and module.model:
            value = module.model.get_value(name)
        else:
            value = imports.get_global(state, module, name)
    return _lookup_fallback(state, state.frame.module, name) if value is None else value


def _lookup_fallback(state: InterpreterState, module: Module, name: str) -> Value:
    if name == "__name__":
        return Const(module.name)
    # Treating one of these as unknown would hide its effect on the variables.
    may_be_starred = name not in ("exec", "eval", "globals", "locals", "vars", "super")
    if may_be_starred and (value := imports.lookup_star_imports(state, module, name)) is not None:
        return value
    builtins = module.registry.libraries.load_module("builtins")
    if builtins is not None and (value := exports.get_definition(builtins, name)) is not None:
        return value
    # A model sees the real module's names, but they do not shadow the built-in ones.
    if state.frame.source.is_model and (value := exports.get_definition(module, name)) is not None:
        return value
    value = exports.find_implicit_attribute(module, name)
    return state.create_unknown() if value is None or type(value) is PossiblyUnbound else value


def assign_name(state: InterpreterState, name: str, value: Value) -> None:
    frame = state.frame
    slots = frame.variables
    if frame.declared is not None and name in frame.declared:
        declared_store = frame.declared[name]
        if declared_store is None:
            # A name that is declared `global` anywhere is never known, so there is nothing to set.
            invalidation.invalidate_reachable(state, [value])
            return
        slots = declared_store
    elif slots is frame.module.slots and name in frame.source.writes.rebound_names:
        invalidation.invalidate_reachable(state, [value])
        value = ProbableValue(value, value.origins)
    if state.escapes.variables and (id(slots), name) in state.escapes.variables:
        invalidation.invalidate_reachable(state, [value])
        value = Unknown(value.origins)
    state.undo_log.write_slot(slots, name, value)


def delete_name(state: InterpreterState, name: str) -> None:
    state.undo_log.write_slot(state.frame.variables, name, MISSING)


def invalidate_names(state: InterpreterState, names: Iterable[str]) -> None:
    """Invalidate the variables `names` and their values, which an alias may have mutated."""
    for name in names:
        current = state.frame.variables.get(name)
        if current is not None:
            invalidation.invalidate_reachable(state, [current])
        if type(current) is not Unknown or current.not_none:
            assign_name(state, name, Unknown(() if current is None else current.origins))


def declare_names(state: InterpreterState, node: ast.Global | ast.Nonlocal) -> None:
    frame = state.frame
    if frame.function is None:
        return
    frame.declared = declared = frame.declared or {}
    for name in node.names:
        scope = frame.parent if isinstance(node, ast.Nonlocal) else None
        while scope is not None and name not in scope.variables:
            scope = scope.parent
        declared[name] = None if scope is None else scope.variables
