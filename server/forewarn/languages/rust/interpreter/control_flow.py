"""Evaluates blocks, branches, loops and jumps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from forewarn.absint.control_flow import Scope, ScopeExit, Unreachable
from forewarn.absint.truth import MAYBE, NO, YES
from forewarn.languages.rust.domain.memory import enumerate_options
from forewarn.languages.rust.domain.values import (
    UNDECIDED,
    UNIT,
    Bool,
    Constraint,
    MutableReference,
    Seq,
    Struct,
    Unknown,
    Value,
)
from forewarn.languages.rust.interpreter import budget_policy, calls, patterns
from forewarn.languages.rust.interpreter.coercion import PlacedValue, coerce_value
from forewarn.languages.rust.interpreter.dispatch import EvaluatorTable
from forewarn.languages.rust.interpreter.expressions import (
    evaluate_condition,
    evaluate_place,
    expand_macro,
)
from forewarn.languages.rust.interpreter.iteration import get_remaining_items
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics.method_resolution import (
    create_trait_type,
    get_standard_item,
    get_trait_target,
)
from forewarn.languages.rust.semantics.trait_resolution import resolve_associated_type
from forewarn.languages.rust.semantics.types import UNKNOWN, Type, merge_types
from forewarn.languages.rust.syntax import tree

EVALUATORS = EvaluatorTable()


@EVALUATORS.register(tree.LazyMacroCall)
@EVALUATORS.register(tree.ProfileDependent)
def _evaluate_macro_call(state: InterpreterState, node: tree.Expression, expected: Type) -> Value:
    return state.evaluate(expand_macro(state, node), expected)


@EVALUATORS.register(tree.Conditional)
def _evaluate_conditional(state: InterpreterState, node: tree.Conditional, expected: Type) -> Value:
    state.fork_paths([lambda: state.evaluate(node.statement, expected), Unknown])
    return Unknown()


@EVALUATORS.register(tree.OpaqueExpression)
def _evaluate_opaque(state: InterpreterState, node: tree.OpaqueExpression, expected: Type) -> Value:
    variables = state.frame.variables
    state.memory.invalidate_variables(variables, node.referenced_locals)
    # The opaque code may also redeclare these variables.
    for local in node.referenced_locals if node.may_return else ():
        if local.slot in variables and not local.slot.startswith("self "):
            old_value = variables[local.slot]
            state.memory.undo_log.write_slot(
                variables, local.slot, Unknown(old_value.type, old_value.origins)
            )
    if node.may_return:
        if state.summary:
            state.summary.is_complete = False
        exits = [scope for _, scope, _ in state.frame.loops]
        jumps = [partial(_exit_scope, scope, Unknown()) for scope in exits]
        state.fork_paths(
            [lambda: state.return_value(Unknown(state.frame.return_type)), *jumps, Unknown]
        )
    return Unknown()


def _exit_scope(scope: Scope[Value], value: Value) -> Value:
    raise ScopeExit(scope, value)


@EVALUATORS.register(tree.BlockExpression)
def _evaluate_block(state: InterpreterState, node: tree.BlockExpression, expected: Type) -> Value:
    if node.label is None:
        return _evaluate_statements(state, node, expected)
    scope, loops = state.paths.open_scope(), state.frame.loops
    loops.append((node.label, scope, None))
    try:
        return state.paths.run_scope(scope, partial(_evaluate_statements, state, node, expected))
    finally:
        loops.pop()


def _evaluate_statements(
    state: InterpreterState, node: tree.BlockExpression, expected: Type
) -> Value:
    for statement in node.statements:
        state.budget.consume_step()
        state.evaluate(statement)
    return state.evaluate(node.tail, expected) if node.tail else UNIT


def _evaluate_scrutinee(
    state: InterpreterState, node: tree.Expression, arm_patterns: Sequence[tree.Pattern]
) -> PlacedValue:
    located = evaluate_place(state, node, mutable=any(map(_has_mutable_borrow, arm_patterns)))
    if state.frame.is_entry:
        state.monitor.mark_handled(located[0])
    return located


def _has_mutable_borrow(pattern: tree.Pattern | None) -> bool:
    if isinstance(pattern, tree.BindingPattern):
        return pattern.borrow == "&mut" or _has_mutable_borrow(pattern.inner)
    if isinstance(pattern, tree.StructPattern):
        return any(_has_mutable_borrow(inner) for _, inner in pattern.fields)
    if isinstance(pattern, tree.SlicePattern):
        return any(map(_has_mutable_borrow, [*pattern.before, pattern.rest, *pattern.after]))
    return isinstance(pattern, tree.OrPattern) and any(map(_has_mutable_borrow, pattern.options))


@EVALUATORS.register(tree.Let)
def _evaluate_let(state: InterpreterState, node: tree.Let, expected: Type) -> Value:
    type = state.resolve_type(node.type) if node.type else UNKNOWN
    if node.value is None:
        patterns.bind_pattern(state, node.pattern, Unknown(type), None)
    elif otherwise := node.otherwise:
        condition = _evaluate_let_condition(
            state, tree.LetCondition(node.span, node.pattern, node.value), UNKNOWN
        )
        state.record_guard(node.span, condition.reads, is_decided=condition.truth is not MAYBE)
        state.evaluate_branch(
            condition, lambda: UNIT, lambda: _evaluate_diverging(state, otherwise)
        )
    else:
        value, place = evaluate_place(
            state, node.value, mutable=_has_mutable_borrow(node.pattern), expected=type
        )
        patterns.bind_pattern(state, node.pattern, coerce_value(state, value, type), place)
    return UNIT


def _evaluate_diverging(state: InterpreterState, node: tree.Expression) -> Value:
    state.evaluate(node)
    raise Unreachable


@EVALUATORS.register(tree.LetCondition)
def _evaluate_let_condition(
    state: InterpreterState, node: tree.LetCondition, expected: Type
) -> Bool:
    value, place = _evaluate_scrutinee(state, node.value, [node.pattern])
    result = patterns.match_pattern(state, node.pattern, value, place)
    if result.truth is not NO:
        result.declare_bindings(state)
    return result.condition.replace_reads([(node.value.span, value)])


@EVALUATORS.register(tree.If)
def _evaluate_if(state: InterpreterState, node: tree.If, expected: Type) -> Value:
    condition = evaluate_condition(state, node.condition)
    state.record_guard(
        node.condition.span, condition.reads, is_decided=condition.truth is not MAYBE
    )
    otherwise = node.otherwise
    return state.evaluate_branch(
        condition,
        lambda: state.evaluate(node.then, expected),
        lambda: state.evaluate(otherwise, expected) if otherwise else UNIT,
    )


@EVALUATORS.register(tree.MatchExpression)
def _evaluate_match(state: InterpreterState, node: tree.MatchExpression, expected: Type) -> Value:
    value, place = _evaluate_scrutinee(state, node.value, [arm.pattern for arm in node.arms])
    reads = [(node.value.span, value)]

    def evaluate_arm(
        arm: tree.Arm, result: patterns.PatternMatch, constraints: Sequence[Constraint]
    ) -> Value:
        state.memory.assume_constraints(constraints)
        result.declare_bindings(state)
        if arm.guard:
            condition = evaluate_condition(state, arm.guard)
            if condition.truth is NO:
                raise Unreachable
            state.record_guard(arm.guard.span, condition.reads, is_decided=False)
            state.memory.assume_constraints(condition.if_true)
        return state.evaluate(arm.body, expected)

    branches: list[Callable[[], Value]] = []
    excluded: list[Constraint] = []
    for arm in node.arms:
        state.budget.consume_step()
        result = patterns.match_pattern(state, arm.pattern, value, place)
        if result.truth is NO:
            continue
        if arm.guard and result.truth is YES and not branches:
            result.declare_bindings(state)
            condition = evaluate_condition(state, arm.guard)
            reads = [*condition.reads, *reads]
            if condition.truth is NO:
                continue
            if condition.truth is YES:
                arm = tree.Arm(arm.pattern, None, arm.body)
        matched = result.condition
        branches.append(partial(evaluate_arm, arm, result, [*excluded, *matched.if_true]))
        if not arm.guard:
            excluded += matched.if_false
            if result.truth is YES:
                break
    # The arms cover every value, so if only one can match, it does.
    state.record_guard(node.value.span, reads, is_decided=len(branches) == 1)
    if not branches:
        return calls.evaluate_opaque_call(state, [value], UNKNOWN)
    return branches[0]() if len(branches) == 1 else state.fork_paths(branches)


@EVALUATORS.register(tree.Jump)
def _evaluate_jump(state: InterpreterState, node: tree.Jump, expected: Type) -> Value:
    frame = state.frame
    expected_type = frame.return_type if node.kind == "return" else UNKNOWN
    value = state.evaluate(node.value, expected_type) if node.value else UNIT
    if node.kind == "return":
        return state.return_value(coerce_value(state, value, expected_type))
    for label, break_scope, continue_scope in reversed(frame.loops):
        if label == node.label if node.label else continue_scope:
            raise ScopeExit(
                continue_scope if continue_scope and node.kind == "continue" else break_scope, value
            )
    raise Unreachable


@EVALUATORS.register(tree.Try)
def _evaluate_try(state: InterpreterState, node: tree.Try, expected: Type) -> Value:
    expected_operand = (
        Type("unwrapped", (expected,)) if expected.head not in ("?", "unwrapped") else UNKNOWN
    )
    value = state.memory.narrow_value(state.evaluate(node.value, expected_operand))
    if state.monitor.record_try(state, node, value):
        return Unknown(value.type.get_arg(), state.get_origins(node.span))
    options: Sequence[Value] = [value]
    if isinstance(value, Unknown) and value.type.is_standard("Option", "Result"):
        options = enumerate_options(value)

    def unwrap_or_return(option: Value) -> Value:
        if not isinstance(option, Struct) or not option.type.is_standard("Option", "Result"):
            state.evaluate_speculatively(lambda: state.return_value(_create_unknown_failure(state)))
            return calls.evaluate_opaque_call(state, [option], UNKNOWN)
        if option.is_failed:
            return state.return_value(_convert_failure(state, option))
        return state.memory.get_part(option.attach_origins(value.origins), "0")

    if len(options) == 1:
        return unwrap_or_return(options[0])
    for option in options:
        if isinstance(option, Struct) and option.is_failed:
            state.evaluate_speculatively(partial(unwrap_or_return, option))
        else:
            success_variant = option
    return unwrap_or_return(success_variant)


def _create_unknown_failure(state: InterpreterState) -> Value:
    return_type = state.frame.return_type
    if return_type.is_standard("Result"):
        return state.create_variant("Err", Unknown(return_type.get_arg(1))).replace_type(
            return_type
        )
    return (
        state.create_variant("None").replace_type(return_type)
        if return_type.is_standard("Option")
        else Unknown(return_type)
    )


def _convert_failure(state: InterpreterState, failed: Struct) -> Value:
    """Return `failed`, an `Err` or a `None`, converted to the current function's return type."""
    return_type = state.frame.return_type
    if return_type.head != "?" and return_type.item is not failed.type.item:
        return Unknown(return_type)
    result = failed.copy()
    result.type = merge_types(
        return_type, Type("data", (UNKNOWN,) * len(failed.type.args), failed.type.item)
    )
    if failed.type.is_standard("Result"):
        error, error_type = state.memory.get_part(failed, "0"), return_type.get_arg(1)
        if error.type.item is None or error.type.item is not error_type.item:
            target = get_trait_target(
                create_trait_type(get_standard_item(state.crate_graph, "convert", "From")),
                error_type,
                "from",
            )
            is_convertible = (
                target and isinstance(error, Struct) and error_type.item and state.frame.scope
            )
            error = (
                calls.call_target(state, target, [error])
                if target and is_convertible
                else Unknown(error_type)
            )
        result.fields = {"0": error}
    return result


@EVALUATORS.register(tree.Loop)
def _evaluate_loop(state: InterpreterState, node: tree.Loop, expected: Type) -> Value:
    loop = _LoopEvaluator(state, node)
    return state.paths.run_scope(
        loop.scope, loop.evaluate_for if node.source else loop.evaluate_while
    )


class _LoopEvaluator:
    """Unrolls the iterations that are certain; one abstract iteration represents the rest."""

    def __init__(self, state: InterpreterState, node: tree.Loop) -> None:
        self._state = state
        self._node = node
        self.scope = state.paths.open_scope()
        self._max_iterations = (
            budget_policy.get_user_iterations(state.budget, is_nested=bool(state.frame.loops))
            if state.frame.is_entry
            else budget_policy.get_callee_iterations(is_conditional=state.is_conditional)
        )

    def _run_iteration(self, item: Value | None = None) -> Value:
        state, node = self._state, self._node
        state.budget.consume_step()
        if node.source and item is not None:
            patterns.bind_pattern(state, node.source.pattern, item, None)
        continue_scope, loops = state.paths.open_scope(), state.frame.loops
        loops.append((node.label, self.scope, continue_scope))
        try:
            return state.paths.run_scope(continue_scope, lambda: state.evaluate(node.body))
        finally:
            loops.pop()

    def _run_abstract_iteration(self, item: Value | None = None) -> Value:
        self._run_iteration(item)
        raise Unreachable

    def _evaluate_condition(self) -> Bool:
        node = self._node.condition
        if node is None:
            return Bool(YES)
        condition = evaluate_condition(self._state, node)
        self._state.record_guard(
            node.span, condition.reads, is_decided=condition.truth is not MAYBE
        )
        return condition

    def evaluate_while(self) -> Value:
        state = self._state
        for _ in range(self._max_iterations):
            truth = self._evaluate_condition().truth
            if truth is NO:
                return UNIT
            if truth is MAYBE:
                break
            pending_path_count = len(state.paths.pending_exits)
            self._run_iteration()
            if len(state.paths.pending_exits) > pending_path_count:
                break
        state.memory.invalidate_variables(state.frame.variables, self._node.referenced_locals)
        return state.evaluate_branch(
            self._evaluate_condition(), self._run_abstract_iteration, lambda: UNIT
        )

    def evaluate_for(self) -> Value:
        state, node = self._state, self._node
        assert node.source
        source = state.memory.narrow_value(state.evaluate(node.source.value))
        if not source.type.is_standard("Range", "RangeInclusive", "SequenceIter"):
            source = self._call_iterator_method("IntoIterator", "into_iter", source.type, source)
        items = get_remaining_items(state, source)
        if items is None:
            if self._unroll_iterator(source):
                return UNIT
        else:
            iteration_count = (
                items.length if items.length <= self._max_iterations else int(state.frame.is_entry)
            )
            for index in range(iteration_count):
                self._run_iteration(items.get_item(index))
            if iteration_count == items.length:
                return UNIT
            state.memory.invalidate_reachable([source])
        return self._approximate_remaining(source, items)

    def _call_iterator_method(
        self, trait: str, method: str, subject: Type, argument: Value
    ) -> Value:
        state, source = self._state, self._node.source
        assert source
        evaluate_call = partial(calls.call_trait, state, "iter", trait, method, subject, [argument])
        return state.monitor.monitor_call(state, source, [(source.span, argument)], evaluate_call)

    def _unroll_iterator(self, iterator: Value) -> bool:
        """Iterate while the results of `next` are known; return whether `iterator` is exhausted."""
        state = self._state
        if not isinstance(iterator, Struct) or iterator.type.is_standard("Range", "RangeInclusive"):
            state.memory.invalidate_reachable([iterator])
            return False
        cursor = MutableReference(state.memory.allocate_temporary(iterator), iterator.type)
        for _ in range(self._max_iterations):
            next_result = self._call_iterator_method("Iterator", "next", iterator.type, cursor)
            if not isinstance(next_result, Struct):
                break
            if next_result.is_failed:
                return True
            self._run_iteration(state.memory.get_part(next_result, "0"))
        state.memory.invalidate_reachable([cursor])
        return False

    def _approximate_remaining(self, source: Value, items: Seq | None) -> Value:
        state, node = self._state, self._node
        state.memory.invalidate_variables(state.frame.variables, node.referenced_locals)
        if not (node.may_exit or state.frame.is_entry or state.summary):
            return UNIT
        iterator = create_trait_type(get_standard_item(state.crate_graph, "iter", "Iterator"))
        type = (
            items.type.get_arg()
            if items is not None
            else resolve_associated_type(source.type, iterator, "Item")
        )
        item = Unknown(type, source.origins or state.get_origins(node.span))
        return state.evaluate_branch(
            UNDECIDED, partial(self._run_abstract_iteration, item), lambda: UNIT
        )
