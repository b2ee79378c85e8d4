"""Monitors the calls in the checked function: sets their budgets and observes their failures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.values import Origin, Origins, merge_origins
from forewarn.base.types import Certainty
from forewarn.languages.rust.domain.values import (
    Closure,
    LibraryFailure,
    Number,
    Operand,
    Place,
    Seq,
    StringValue,
    Struct,
    Unknown,
    UserCall,
    Value,
    get_base_origin,
    walk_value,
)
from forewarn.languages.rust.interpreter import budget_policy, calls
from forewarn.languages.rust.interpreter.state import InterpreterState, MayRaiseSummary, Panicked
from forewarn.languages.rust.semantics import call_resolution
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import UNKNOWN, Type
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange


@dataclass(slots=True)
class Observation:
    """A failure of a call in user code."""

    call: UserCall
    failure: LibraryFailure
    certainty: Certainty
    # The library's `Err` or `None`, if it was unwrapped or propagated.
    source: LibraryFailure | None
    is_panic: bool


class StopEvaluation(Exception):
    """Raised by an observer to stop the evaluation of the function early."""


class Observer(Protocol):
    def record_success(self, source_range: SourceRange) -> None: ...

    def record_failure(self, state: InterpreterState, observation: Observation) -> None: ...

    def is_risky(self, failure: LibraryFailure) -> bool: ...

    def should_summarize(self, node: tree.Expression) -> bool: ...

    def record_summary(
        self, state: InterpreterState, call: UserCall, summary: MayRaiseSummary
    ) -> None: ...


def list_origins(state: InterpreterState, values: Iterable[Value]) -> list[Origin]:
    origins: dict[Origin, None] = {}
    for value in values:
        for descendant in walk_value(state.memory.strip_references(value)):
            origins.update(dict.fromkeys(descendant.origins))
    return list(origins)


def are_related(first: Iterable[Origin], second: Sequence[Origin]) -> bool:
    """Return whether any origin in `first` equals, is part of, or contains one in `second`."""
    ancestors = {ancestor for origin in second for ancestor in origin.list_ancestors()}
    return any(
        origin in ancestors or any(ancestor in second for ancestor in origin.list_ancestors())
        for origin in first
    )


def list_guard_origins(state: InterpreterState, failure: LibraryFailure) -> list[Origin]:
    return list_origins(state, (value for _, value in failure.guard.reads)) if failure.guard else []


@dataclass(slots=True)
class CallMonitor:
    observer: Observer
    undecided_count_at_call: int = 0
    calls: list[UserCall] = field(default_factory=list)
    hints: list[Observation] = field(default_factory=list)
    # Failures that other user functions propagated to this one, with the range of each `?`.
    propagated_failures: list[tuple[LibraryFailure, tuple[SourceRange, ...]]] = field(
        default_factory=list
    )
    # The calls that are certain to fail, for which a hint is redundant.
    failing_calls: set[tree.Expression] = field(default_factory=set)
    # The user's code that runs under `catch_unwind`.
    caught_ranges: list[SourceRange] = field(default_factory=list)
    _tested_origins: list[Origin] = field(default_factory=list)

    def get_call_origins(self, state: InterpreterState) -> Origins:
        """Return the current call's origins, for type-level arguments such as const generics."""
        return state.get_user_origins(state.call.node.span) if state.call else ()

    def monitor_call(
        self,
        state: InterpreterState,
        node: tree.Expression,
        operands: Sequence[Operand],
        evaluate_call: Callable[[], Value],
        mutated_place: Place | None = None,
    ) -> Value:
        frame = state.frame
        frame.call_range = node.span
        if not frame.is_entry:
            return (
                evaluate_call().attach_origins(state.get_origins(node.span))
                if frame.code_kind == "user"
                else evaluate_call()
            )
        call = UserCall(node, operands, state.frame.in_closure)
        self.calls.append(call)
        saved_state = (
            state.call,
            state.budget.limit,
            state.is_width_uncertain,
            self.undecided_count_at_call,
        )
        state.call, self.undecided_count_at_call = call, state.paths.branch_depth
        try:
            if self.observer.should_summarize(node) and not state.summary:
                self._summarize_call(state, call, evaluate_call)
            if saved_state[0] is None:
                has_known_operand = any(_has_known_part(state, value) for _, value in operands)
                state.budget.grant_steps(
                    budget_policy.get_call_steps(state.budget, has_known_operand=has_known_operand)
                )
            self._check_branch_values(state, call, evaluate_call)
            call.result = self._add_call_origin(
                state, node, self._evaluate_with_recovery(state, call, evaluate_call, mutated_place)
            )
            return call.result
        finally:
            (
                state.call,
                state.budget.limit,
                state.is_width_uncertain,
                self.undecided_count_at_call,
            ) = saved_state

    def _evaluate_with_recovery(
        self,
        state: InterpreterState,
        call: UserCall,
        evaluate_call: Callable[[], Value],
        mutated_place: Place | None,
    ) -> Value:
        savepoint = state.memory.undo_log.create_savepoint()
        try:
            value = evaluate_call()
        except Panicked as panic:
            if panic.failure is None or self._get_result_type(call).head == "!":
                raise
            self._report_failure(
                state, Observation(call, panic.failure, "certain", panic.unwrapped, True)
            )
        except AnalysisAborted:
            self.observer.record_success(call.node.span)
        else:
            if not (isinstance(value, Struct) and value.failure):
                self.observer.record_success(call.node.span)
            return value
        # Roll back and treat the call as opaque, to check the rest of the function.
        state.memory.undo_log.rollback_to(savepoint)
        if mutated_place:
            state.memory.invalidate_place(mutated_place)
        return calls.evaluate_opaque_call(
            state, [value for _, value in call.operands], self._get_result_type(call)
        )

    @staticmethod
    def _get_result_type(call: UserCall) -> Type:
        target = call.target
        return (
            substitute_type(call_resolution.get_signature(target.item)[1], target.bindings)
            if target
            else UNKNOWN
        )

    @staticmethod
    def _add_call_origin(state: InterpreterState, node: tree.Expression, value: Value) -> Value:
        origins = state.get_origins(node.span)
        if isinstance(value, Unknown) and not value.parts and not value.options:
            value.origins = merge_origins(origins, value.origins)
        return value.attach_origins(origins)

    def _summarize_call(
        self, state: InterpreterState, call: UserCall, evaluate_call: Callable[[], Value]
    ) -> None:
        state.summary = summary = MayRaiseSummary()
        limit = state.budget.limit
        state.budget.grant_steps(budget_policy.STEPS_PER_SUMMARY)
        spent = state.budget.spent
        try:
            state.evaluate_speculatively(evaluate_call)
        except AnalysisAborted:
            summary.is_complete = False
        state.summary, state.budget.limit, state.budget.spent = None, limit, spent
        self.observer.record_summary(state, call, summary)

    def _check_branch_values(
        self, state: InterpreterState, call: UserCall, evaluate_call: Callable[[], Value]
    ) -> None:
        """Report an operand of `call` that panics for its value on one of the user's branches."""

        def check_option(value: Unknown, option: Value) -> None:
            state.memory.assume_constraints([(value, (option,))])
            try:
                evaluate_call()
            except Panicked as panic:
                failure = panic.failure
                if failure and are_related(list_guard_origins(state, failure), option.origins):
                    self._report_failure(
                        state, Observation(call, failure, "possible", panic.unwrapped, True)
                    )

        for _, operand in call.operands:
            value = state.memory.strip_references(operand)
            if not isinstance(value, Unknown) or not value.is_user_branch or state.summary:
                continue
            if not value.type.is_standard("Option", "Result") and not self._is_tested(
                value.origins
            ):
                for option in value.options:
                    try:
                        state.evaluate_speculatively(partial(check_option, value, option))
                    except AnalysisAborted:
                        return

    def _report_failure(self, state: InterpreterState, observation: Observation) -> None:
        """Report `observation` only if user values decide its guard, which excludes stubs."""
        failure = observation.source or observation.failure
        causes = list_guard_origins(state, failure)
        if state.summary or not causes or not (failure.guard and failure.guard.is_decided):
            return
        operand_origins = list_origins(
            state, (value for _, value in (failure.call or observation.call).operands)
        )
        if not failure.intermediate_calls or are_related(causes, operand_origins):
            if observation.certainty == "certain":
                self.failing_calls.add((failure.call or observation.call).node)
            self.observer.record_failure(state, observation)

    def record_try(self, state: InterpreterState, node: tree.Try, value: Value) -> bool:
        """Record the `?` at `node`; return whether it is certain to fail in the checked function.

        In that case the caller continues the evaluation with an unknown value.
        """
        frame = state.frame
        failure = value.failure if isinstance(value, Struct) else None
        if frame.code_kind != "user":
            return False
        if not frame.is_entry or frame.in_closure:
            for propagated in _list_failures(value):
                self.propagated_failures.append(
                    (propagated, (*propagated.intermediate_calls, node.span.outermost))
                )
            return False
        self.escalate_failures(state, value)
        if failure is None:
            self.observer.record_success(node.span)
            return False
        call = UserCall(node, [(node.value.span, value)])
        self._report_failure(state, Observation(call, failure, "certain", failure, False))
        return True

    def record_catch(self, state: InterpreterState, node: tree.Call) -> None:
        """Record that `node` calls `catch_unwind`, possibly on a closure from the user's call."""
        values = [value for _, value in state.call.operands] if state.call else []
        parts = (
            part for value in values for part in walk_value(state.memory.strip_references(value))
        )
        self.caught_ranges += [part.node.span for part in parts if isinstance(part, Closure)]
        self.caught_ranges.append(node.span)

    def escalate_failures(self, state: InterpreterState, value: Value) -> None:
        for failure in _list_failures(state.memory.strip_references(value)):
            failure.is_escalated = True

    def mark_handled(self, value: Value) -> None:
        """Drop the `Err` hints of the call that returned `value`, which user code inspects."""
        self.hints = [hint for hint in self.hints if hint.is_panic or hint.call.result is not value]

    def mark_tested(self, state: InterpreterState, reads: Sequence[Operand]) -> None:
        """Record that user code tested `reads`. A variant test does not cover the payload."""
        for _, value in reads:
            referent = state.memory.strip_references(value)
            if not (isinstance(referent, Unknown) and referent.options):
                self._tested_origins += map(get_base_origin, referent.origins)

    def _is_tested(self, origins: Iterable[Origin]) -> bool:
        return are_related(origins, self._tested_origins)

    def record_hint(
        self, state: InterpreterState, failure: LibraryFailure, *, is_panic: bool
    ) -> None:
        call = state.call
        if (
            call is None
            or state.summary
            or not failure.guard
            or not self.observer.is_risky(failure)
        ):
            return
        causes = [
            origin
            for origin in list_guard_origins(state, failure)
            if get_base_origin(origin) is origin
        ]
        operand_origins = list_origins(state, (value for _, value in call.operands))
        if are_related(causes, operand_origins) and not self._is_tested(causes):
            self.hints.append(Observation(call, failure, "possible", None, is_panic))

    def record_comparison(
        self, state: InterpreterState, left: StringValue, right: StringValue
    ) -> None:
        if state.call and bool(left.origins) != bool(right.origins):
            state.call.compared_literals.append((right if left.origins else left).text or "")


def _has_known_part(state: InterpreterState, value: Value) -> bool:
    parts = walk_value(state.memory.strip_references(value))
    return any(isinstance(part, Number | StringValue | Seq | Closure) for part in parts)


def _list_failures(value: Value) -> list[LibraryFailure]:
    options = value.options if isinstance(value, Unknown) else [value]
    return [option.failure for option in options if isinstance(option, Struct) and option.failure]
