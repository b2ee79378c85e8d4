"""Executing statements."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import ScopeExit
from forewarn.absint.truth import NO, YES
from forewarn.absint.values import Value
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.values import NONE
from forewarn.languages.python.interpreter import (
    assignment,
    classes,
    conditions,
    context_managers,
    expressions,
    functions,
    handlers,
    imports,
    loops,
    names,
    patterns,
    raising,
)
from forewarn.languages.python.interpreter.state import CompiledStatement, InterpreterState
from forewarn.languages.python.syntax.source import Source


def execute_block(state: InterpreterState, block: list[ast.stmt]) -> Value:
    if block:
        frame = state.frame
        if frame.is_checked:
            return _execute_checked_block(state, block)
        cache = block[0].__dict__
        if "_block" not in cache:
            cache["_block"] = compile_block(block, frame.source)
        exit_if_returned(frame, cache["_block"](state, frame))
    return NONE


def _execute_checked_block(state: InterpreterState, block: list[ast.stmt]) -> Value:
    assert state.observers
    for node in block:
        state.observers.statements.execute_statement(node, lambda: execute_statement(state, node))  # noqa: B023
    return NONE


def execute_statement(state: InterpreterState, node: ast.stmt) -> None:
    frame = state.frame
    state.budget.consume_step(frame.source.step_cost)
    frame.node = node
    exit_if_returned(frame, _compile_statement(node, frame.source)(state, frame))


def exit_if_returned(frame: Frame, returned: Value | None) -> None:
    if returned is not None:
        raise AnalysisAborted if frame.scope is None else ScopeExit(frame.scope, returned)


class _LazyStatement:
    """A statement that is compiled on its first execution, as most are never reached."""

    __slots__ = ("action", "node")

    def __init__(self, node: ast.stmt) -> None:
        self.node = node
        self.action: CompiledStatement = self._compile_and_run

    def _compile_and_run(self, state: InterpreterState, frame: Frame) -> Value | None:
        self.action = action = _compile_statement(self.node, frame.source)
        return action(state, frame)


def compile_block(block: list[ast.stmt], source: Source) -> CompiledStatement:
    lazy_statements: list[_LazyStatement] = []
    cost = source.step_cost

    def run_block(state: InterpreterState, frame: Frame) -> Value | None:
        if frame.is_checked:
            _execute_checked_block(state, block)
            return None
        if not lazy_statements:
            lazy_statements.extend(map(_LazyStatement, block))
        budget = state.budget
        for statement in lazy_statements:
            budget.spent = spent = budget.spent + cost
            if spent > budget.limit:
                raise AnalysisAborted
            frame.node = statement.node
            action = statement.action
            if (returned := action(state, frame)) is not None:
                return returned
        return None

    return run_block


def _compile_statement(node: ast.stmt, source: Source) -> CompiledStatement:
    cache = node.__dict__
    if "_action" not in cache:
        compiler = _COMPILERS.get(type(node), _compile_generic)
        cache["_action"] = (
            _compile_opaque_statement if node.lineno in source.unparsed_statements else compiler
        )(node, source)
    action: CompiledStatement = cache["_action"]
    return action


def _compile_opaque_statement(node: ast.stmt, source: Source) -> CompiledStatement:
    placeholder = _COMPILERS.get(type(node), _compile_generic)(node, source)

    def run_if_checked(state: InterpreterState, frame: Frame) -> Value | None:
        if not frame.is_checked:
            raise AnalysisAborted
        return placeholder(state, frame)

    return run_if_checked


def _compile_generic(node: ast.stmt, source: Source) -> CompiledStatement:
    """Compile a statement whose execution costs more than the traversal of its syntax."""
    executor = _EXECUTORS.get(type(node))

    def execute_node(state: InterpreterState, frame: Frame) -> None:
        if executor is None:
            raise AnalysisAborted
        executor(state, node)

    return execute_node


def _compile_expression_statement(node: ast.Expr, source: Source) -> CompiledStatement:
    code = expressions.compile_expression(node.value, source)

    def run_expression(state: InterpreterState, frame: Frame) -> None:
        code(state, frame)

    return run_expression


def _compile_assignment(node: ast.Assign, source: Source) -> CompiledStatement:
    code, first = expressions.compile_expression(node.value, source), node.targets[0]
    if len(node.targets) == 1 and isinstance(first, ast.Name):
        name = first.id

        def assign_local(state: InterpreterState, frame: Frame) -> None:
            value, variables = code(state, frame), frame.variables
            if variables.created_at > state.undo_log.savepoint_time:
                variables[name] = value
            else:
                state.undo_log.write_slot(variables, name, value)

        if name not in source.writes.rebound_names:
            return assign_local
    stores = [assignment.compile_target(target, source) for target in node.targets]

    def assign_targets(state: InterpreterState, frame: Frame) -> None:
        value = code(state, frame)
        for store in stores:
            store(state, frame, value)

    return assign_targets


def _execute_annotated_assignment(state: InterpreterState, node: ast.AnnAssign) -> None:
    if node.value is not None:
        value = expressions.evaluate_expression(state, node.value)
        if state.frame.is_checked and state.observers:
            value = state.observers.declarations.apply_annotation(value, node.annotation)
        assignment.assign_target(state, node.target, value)


def _execute_delete(state: InterpreterState, node: ast.Delete) -> None:
    for target in node.targets:
        assignment.delete_target(state, target)


def _compile_return(node: ast.Return, source: Source) -> CompiledStatement:
    return (
        (lambda state, frame: NONE)
        if node.value is None
        else expressions.compile_expression(node.value, source)
    )


def _compile_if(node: ast.If, source: Source) -> CompiledStatement:
    test, then = conditions.compile_condition(node.test, source), compile_block(node.body, source)
    otherwise = compile_block(node.orelse, source) if node.orelse else None

    def run_if(state: InterpreterState, frame: Frame) -> Value | None:
        outcome = test(state, frame)
        if outcome is NO:
            return None if otherwise is None else otherwise(state, frame)
        if outcome is YES:
            return then(state, frame)
        conditions.fork_with_narrowing(
            state,
            node.test,
            partial(_run_branch, state, then),
            _skip_branch if otherwise is None else partial(_run_branch, state, otherwise),
        )
        return None

    return run_if


def _run_branch(state: InterpreterState, action: CompiledStatement) -> Value:
    if (returned := action(state, state.frame)) is not None:
        exit_if_returned(state.frame, returned)
    return NONE


def _skip_branch() -> Value:
    return NONE


def _execute_function_def(
    state: InterpreterState, node: ast.FunctionDef | ast.AsyncFunctionDef
) -> None:
    names.assign_name(state, node.name, functions.define_function(state, node))


def _execute_class_def(state: InterpreterState, node: ast.ClassDef) -> None:
    names.assign_name(state, node.name, classes.define_class(state, node))


_COMPILERS: dict[type, Callable[[Any, Source], CompiledStatement]] = {
    ast.Expr: _compile_expression_statement,
    ast.Assign: _compile_assignment,
    ast.Return: _compile_return,
    ast.If: _compile_if,
    ast.For: lambda node, source: loops.compile_for(node, source),
    ast.AsyncFor: lambda node, source: loops.compile_for(node, source),
}
_EXECUTORS: dict[type, Callable[[InterpreterState, Any], object]] = {
    ast.AnnAssign: _execute_annotated_assignment,
    ast.Delete: _execute_delete,
    ast.FunctionDef: _execute_function_def,
    ast.AsyncFunctionDef: _execute_function_def,
    ast.ClassDef: _execute_class_def,
    ast.Pass: lambda state, node: None,
    # These entries are lambdas, as their modules and this one import each other.
    ast.AugAssign: lambda state, node: assignment.execute_augmented_assignment(state, node),
    ast.While: lambda state, node: loops.run_while(state, node),
    ast.Break: lambda state, node: loops.execute_loop_exit(state, node),
    ast.Continue: lambda state, node: loops.execute_loop_exit(state, node),
    ast.Raise: lambda state, node: raising.run_raise(state, node),
    ast.Assert: lambda state, node: raising.run_assert(state, node),
    ast.Try: lambda state, node: handlers.run_try(state, node),
    ast.With: lambda state, node: context_managers.run_with(state, node),
    ast.AsyncWith: lambda state, node: context_managers.run_with(state, node),
    ast.Match: lambda state, node: patterns.run_match(state, node),
    ast.Import: lambda state, node: imports.execute_import(state, node),
    ast.ImportFrom: lambda state, node: imports.execute_import(state, node),
    ast.Global: lambda state, node: names.declare_names(state, node),
    ast.Nonlocal: lambda state, node: names.declare_names(state, node),
}
