"""Comprehensions and generator expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.values import Value
from forewarn.languages.python.domain.containers import Dict, HashContainer, List, Set
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import Generator
from forewarn.languages.python.domain.values import NONE
from forewarn.languages.python.interpreter import (
    assignment,
    calls,
    conditions,
    containers,
    expressions,
    generators,
    invalidation,
    loops,
)
from forewarn.languages.python.interpreter.state import CompiledExpression, InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Loop = Callable[[InterpreterState, Frame, Value], Value]

_CONTAINER_TYPES: dict[type, type[HashContainer]] = {ast.SetComp: Set, ast.DictComp: Dict}
# A name that no code can use, so that invalidating a generator reaches its first iterable.
_FIRST_ITERABLE = ".0"


def _create_frame(state: InterpreterState, node: Comprehension) -> Frame:
    outer = state.frame
    frame = Frame(outer.source, outer.module, outer)
    frame.comprehension = node
    frame.caller = outer
    frame.node = node
    return frame


def compile_comprehension(node: Comprehension, source: Source) -> CompiledExpression:
    evaluate_first = expressions.compile_expression(node.generators[0].iter, source)
    loop = _compile_loop(node.generators, _compile_element(node, source), source)
    origins = source.get_origins(node)

    def create_generator(state: InterpreterState, _: Frame) -> Value:
        first, frame = evaluate_first(state, state.frame), _create_frame(state, node)
        frame.variables[_FIRST_ITERABLE] = first
        return Generator(frame, lambda state, frame: loop(state, frame, first))

    def build_container(state: InterpreterState, outer: Frame) -> Value:
        first, frame = evaluate_first(state, outer), _create_frame(state, node)
        result = List((), origins) if isinstance(node, ast.ListComp) else None
        frame.accumulator = accumulator = (
            _CONTAINER_TYPES[type(node)](origins=origins) if result is None else result
        )
        frame.is_checked = outer.is_checked
        state.frame = frame
        savepoint = state.undo_log.create_savepoint()
        try:
            loop(state, frame, first)
        except AnalysisAborted:
            invalidation.invalidate_written_slots(state, state.undo_log.list_writes(savepoint))
            read_values = invalidation.invalidate_variables(
                state, frame, ast_utils.find_referenced_names(node)
            )
            calls.evaluate_opaque_call(state, [first, accumulator, *read_values])
        finally:
            state.frame = outer
        return accumulator

    return create_generator if isinstance(node, ast.GeneratorExp) else build_container


def _compile_element(node: Comprehension, source: Source) -> CompiledExpression:
    evaluate_key = expressions.compile_expression(
        node.key if isinstance(node, ast.DictComp) else node.elt, source
    )
    evaluate_value = (
        expressions.compile_expression(node.value, source)
        if isinstance(node, ast.DictComp)
        else None
    )

    def add_element(state: InterpreterState, frame: Frame) -> Value:
        item, accumulator = evaluate_key(state, frame), frame.accumulator
        if accumulator is None:
            generators.yield_value(state, item)
        elif isinstance(accumulator, List):
            containers.extend_list(state, accumulator, (item,))
        else:
            containers.set_entry(
                state,
                accumulator,
                item,
                item if evaluate_value is None else evaluate_value(state, frame),
            )
        return NONE

    return add_element


def _compile_loop(
    clauses: list[ast.comprehension], innermost: CompiledExpression, source: Source
) -> _Loop:
    clause, *inner = clauses
    body = _compile_nested_loop(inner, innermost, source) if inner else innermost
    for test in reversed(clause.ifs):
        body = conditions.compile_conditional(test, body, lambda state, frame: NONE, source)
    store, cost = assignment.compile_target(clause.target, source), source.step_cost

    def run_loop(state: InterpreterState, frame: Frame, iterable: Value) -> Value:
        def run_iteration(item: Value) -> Value:
            state.budget.consume_step(cost)
            store(state, frame, item)
            return body(state, frame)

        loops.run_for_loop(state, clause, iterable, run_iteration)
        return NONE

    return run_loop


def _compile_nested_loop(
    clauses: list[ast.comprehension], innermost: CompiledExpression, source: Source
) -> CompiledExpression:
    evaluate_iterable = expressions.compile_expression(clauses[0].iter, source)
    loop = _compile_loop(clauses, innermost, source)
    return lambda state, frame: loop(state, frame, evaluate_iterable(state, frame))
