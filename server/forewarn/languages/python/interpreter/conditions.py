"""Truth testing, and branching on it."""

from __future__ import annotations

import ast
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import NamedTuple

from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.values import Origins, Value, merge_origins
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import List, Tuple
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.unknowns import (
    UNKNOWN_TYPES,
    LiteralUnion,
    PartialString,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import NONE, Const, Instance, from_truth, is_none
from forewarn.languages.python.interpreter import calls, comparisons, containers, expressions
from forewarn.languages.python.interpreter.state import (
    CompiledExpression,
    CompiledTest,
    InterpreterState,
)
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source


def get_truth(state: InterpreterState, value: Value) -> Truth:
    if type(value) is Const:
        return YES if value.value is NotImplemented or value.value else NO
    if type(value) is Unknown:
        state.evidence.opaque_operation_count += 1
        return MAYBE
    if type(value) is Tuple:
        return YES if value.items else NO
    if type(value) is List and (items := value.items) is not None:
        return YES if items else NO
    if type(value) is LiteralUnion and all(isinstance(option, Const) for option in value.options):
        truths = set(map(partial(get_truth, state), value.options))
        return truths.pop() if len(truths) == 1 else MAYBE
    if type(value) is PartialString:
        return YES if value.text.strip("…") else MAYBE
    if type(value) in UNKNOWN_TYPES:
        state.evidence.opaque_operation_count += 1
        return MAYBE
    if isinstance(value, (Instance, Class)):
        for name in ("__bool__", "__len__"):
            if (result := calls.call_special_method(state, value, name)) is not None:
                return get_truth(state, result) if isinstance(result, Const) else MAYBE
        if isinstance(value, Instance) and value.payload is not None:
            return get_truth(state, value.payload)
        return YES
    return ~containers.is_empty(value) if containers.is_container(value) else YES


def get_truth_at(state: InterpreterState, node: ast.expr, value: Value) -> Truth:
    """Return the truth of `value`, the result of `node`, and record an undecided user test."""
    if type(value) is Const:
        return YES if value.value is NotImplemented or value.value else NO
    frame = state.frame
    if frame.is_checked and isinstance(value, Instance):
        value = expressions.evaluate_operation(
            state, node, [value], partial(_convert_to_boolean, state, value)
        )
    result = get_truth(state, value)
    if result is MAYBE and frame.source.is_user:
        state.evidence.test_count += 1
        state.evidence.test_times.update(dict.fromkeys(value.origins, state.evidence.test_count))
        state.evidence.last_test_origins = merge_origins(
            state.evidence.last_test_origins, value.origins
        )
    return result


def _convert_to_boolean(state: InterpreterState, value: Value) -> Value:
    return from_truth(get_truth(state, value), value)


def evaluate_condition(state: InterpreterState, node: ast.expr) -> Truth:
    cache = node.__dict__
    if "_test" not in cache:
        cache["_test"] = compile_condition(node, state.frame.source)
    test: CompiledTest = cache["_test"]
    return test(state, state.frame)


def compile_condition(node: ast.expr, source: Source) -> CompiledTest:
    test = _compile_test(node, source)

    def evaluate_user_test(state: InterpreterState, frame: Frame) -> Truth:
        state.evidence.last_test_origins = ()
        return test(state, frame)

    return evaluate_user_test if source.is_user else test


def _compile_test(node: ast.expr, source: Source) -> CompiledTest:
    """Compile `node` to a test, which is more precise than its value: `unknown and False` is NO."""
    if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
        if type(node.operand) in (ast.Name, ast.Attribute, ast.Call):
            return _compile_value_test(node.operand, source, NO, YES)
        return _negate_test(_compile_test(node.operand, source))
    if type(node) is ast.BoolOp:
        return _compile_boolean_chain(node.values, YES if type(node.op) is ast.Or else NO, source)
    if type(node) is ast.Compare and len(node.ops) == 1 and not source.is_user:
        return _compile_comparison(node, source)
    return _compile_value_test(node, source, YES, NO)


def _compile_value_test(
    node: ast.expr, source: Source, if_true: Truth, if_false: Truth
) -> CompiledTest:
    code = expressions.compile_expression(node, source)

    def test_value(state: InterpreterState, frame: Frame) -> Truth:
        value = code(state, frame)
        if type(value) is Const:
            return if_true if value.value is NotImplemented or value.value else if_false
        truth = get_truth_at(state, node, value)
        return if_true if truth is YES else if_false if truth is NO else MAYBE

    return test_value


def _negate_test(inner: CompiledTest) -> CompiledTest:
    def test_negation(state: InterpreterState, frame: Frame) -> Truth:
        outcome = inner(state, frame)
        return NO if outcome is YES else YES if outcome is NO else MAYBE

    return test_negation


def _compile_comparison(node: ast.Compare, source: Source) -> CompiledTest:
    """Compile a library's comparison to a test, which allocates no result value."""
    kind, other = type(node.ops[0]), node.comparators[0]
    evaluate_left, evaluate_right = (
        expressions.compile_expression(node.left, source),
        expressions.compile_expression(other, source),
    )
    if_none, if_not_none = (NO, YES) if kind is ast.IsNot else (YES, NO)

    local = expressions.get_local_name(node.left)

    def test_for_none(state: InterpreterState, frame: Frame) -> Truth:
        if (value := frame.variables.get(local)) is None:
            value = evaluate_left(state, frame)
        if type(value) is Const:
            return if_none if value.value is None else if_not_none
        if type(value) not in UNKNOWN_TYPES or comparisons.is_identical(value, NONE) is NO:
            return if_not_none
        state.evidence.opaque_operation_count += 1
        return MAYBE

    def test_comparison(state: InterpreterState, frame: Frame) -> Truth:
        if (left := frame.variables.get(local)) is None:
            left = evaluate_left(state, frame)
        right = evaluate_right(state, frame)
        frame.node = node
        return comparisons.decide_comparison(state, kind, left, right)

    is_none_literal = isinstance(other, ast.Constant) and other.value is None
    return test_for_none if is_none_literal and kind in (ast.Is, ast.IsNot) else test_comparison


def _compile_boolean_chain(
    operands: list[ast.expr], short_circuit_on: Truth, source: Source
) -> CompiledTest:
    first = _compile_test(operands[0], source)
    if len(operands) == 1:
        return first
    rest = _compile_boolean_chain(operands[1:], short_circuit_on, source)

    def test_chain(state: InterpreterState, frame: Frame) -> Truth:
        outcome = first(state, frame)
        if outcome is MAYBE:
            return _fork_boolean_chain(state, operands[0], rest, short_circuit_on)
        return outcome if outcome is short_circuit_on else rest(state, frame)

    return test_chain


def _fork_boolean_chain(
    state: InterpreterState, undecided: ast.expr, rest: CompiledTest, short_circuit_on: Truth
) -> Truth:
    outcomes: list[Truth] = []

    def evaluate_rest() -> Value:
        outcomes.append(rest(state, state.frame))
        return NONE

    fork_on_test(state, undecided, state.evidence.last_test_origins, lambda: NONE, evaluate_rest)
    # If `rest` always raises, only the short-circuit path remains.
    return short_circuit_on if not outcomes or outcomes[0] is short_circuit_on else MAYBE


def run_conditional(
    state: InterpreterState,
    test: ast.expr,
    then: Callable[[], Value],
    otherwise: Callable[[], Value],
) -> Value:
    outcome = evaluate_condition(state, test)
    if outcome is YES:
        return then()
    if outcome is NO:
        return otherwise()
    return fork_with_narrowing(state, test, then, otherwise)


def compile_conditional(
    node: ast.expr, then: CompiledExpression, otherwise: CompiledExpression, source: Source
) -> CompiledExpression:
    test = compile_condition(node, source)

    def evaluate_conditional(state: InterpreterState, frame: Frame) -> Value:
        outcome = test(state, frame)
        if outcome is MAYBE:
            return _fork_compiled_branches(state, node, then, otherwise)
        return then(state, frame) if outcome is YES else otherwise(state, frame)

    return evaluate_conditional


def _fork_compiled_branches(
    state: InterpreterState, test: ast.expr, then: CompiledExpression, otherwise: CompiledExpression
) -> Value:
    return fork_with_narrowing(
        state, test, lambda: then(state, state.frame), lambda: otherwise(state, state.frame)
    )


def fork_with_narrowing(
    state: InterpreterState,
    test: ast.expr,
    then: Callable[[], Value],
    otherwise: Callable[[], Value],
) -> Value:
    if narrowings := _list_narrowings(test):
        then = partial(_run_narrowed, state, narrowings, True, then)
        otherwise = partial(_run_narrowed, state, narrowings, False, otherwise)
    return fork_on_test(state, test, state.evidence.last_test_origins, then, otherwise)


def fork_on_test(
    state: InterpreterState, test: ast.expr, tested_origins: Origins, *branches: Callable[[], Value]
) -> Value:
    """Run `branches` of the undecided `test`, and join them."""
    frame, outer = state.frame, state.evidence.branch_origins
    if frame.source.is_user and outer is not None:
        state.evidence.branch_origins = (*outer, *tested_origins)
    try:
        if frame.is_checked and state.observers:
            return state.observers.control_flow.run_branches(
                test, partial(state.paths.fork_branches, branches)
            )
        return state.paths.fork_branches(branches)
    finally:
        state.evidence.branch_origins = outer


class _Narrowing(NamedTuple):
    """If the test's result is `outcome`, the local `name` is None exactly if `is_null`."""

    outcome: bool
    name: str
    is_null: bool


@ast_utils.cache_on_node
def _list_narrowings(test: ast.expr) -> list[_Narrowing]:
    """Return what `test` implies by comparing locals with None, the commonest test in libraries."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = _list_narrowings(test.operand)
        return [narrowing._replace(outcome=not narrowing.outcome) for narrowing in inner]
    if isinstance(test, ast.BoolOp):
        return [
            narrowing
            for operand in test.values
            for narrowing in _list_narrowings(operand)
            if narrowing.outcome == isinstance(test.op, ast.And)
        ]
    if isinstance(test, ast.Compare) and isinstance(test.left, ast.Name) and len(test.ops) == 1:
        other, kind, name = test.comparators[0], type(test.ops[0]), test.left.id
        if isinstance(other, ast.Constant) and other.value is None and kind in (ast.Is, ast.IsNot):
            return [
                _Narrowing(True, name, kind is ast.Is),
                _Narrowing(False, name, kind is ast.IsNot),
            ]
    return []


def _run_narrowed(
    state: InterpreterState, narrowings: list[_Narrowing], is_true: bool, run: Callable[[], Value]
) -> Value:
    for outcome, name, is_null in narrowings:
        if outcome is is_true:
            _narrow_to_none(state, name, is_null=is_null)
    return run()


def _narrow_to_none(state: InterpreterState, name: str, *, is_null: bool) -> None:
    variables = state.frame.variables
    value = variables.get(name)
    if (
        not isinstance(value, Unknown)
        or value.not_none
        or name in state.frame.source.writes.rebound_names
    ):
        return
    if is_null:
        # In the user's code, None would be reported as their error, so the value stays unknown.
        if not state.frame.source.is_user:
            state.undo_log.write_slot(variables, name, NONE)
        return
    narrowed: Unknown
    if isinstance(value, LiteralUnion):
        options = [option for option in value.options if not is_none(option)]
        narrowed = LiteralUnion(options, value.origins, value.tested_origins, value.time)
    elif isinstance(value, ProbableValue):
        narrowed = copy(value)
    elif type(value) is Unknown:
        narrowed = Unknown(value.origins)
    else:
        return
    narrowed.not_none = True
    state.undo_log.write_slot(variables, name, narrowed)
