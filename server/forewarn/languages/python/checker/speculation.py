"""Evaluates calls speculatively, and rolls back their effects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from forewarn.absint.values import Value
from forewarn.languages.python.checker import classification, evidence, library_search
from forewarn.languages.python.checker.evidence import Argument
from forewarn.languages.python.checker.finding_filter import FindingFilter
from forewarn.languages.python.checker.step_budget import StepBudget
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import BoundMethod
from forewarn.languages.python.domain.errors import ABORT_EXCEPTIONS, PythonError
from forewarn.languages.python.domain.frames import Node
from forewarn.languages.python.domain.unknowns import LiteralUnion, ProbableValue, Unknown
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import budget_policy, calls
from forewarn.languages.python.interpreter.state import InterpreterState


@dataclass(frozen=True, slots=True)
class SpeculativeEvaluator:
    state: InterpreterState
    step_budget: StepBudget
    finding_filter: FindingFilter

    def check_alternatives(
        self, node: Node, callee: Value, call_arguments: Arguments, arguments: Sequence[Argument]
    ) -> None:
        """Evaluate the call with each value that the user's branches may assign to an argument."""
        for choice in call_arguments.list_values():
            if not isinstance(choice, LiteralUnion) or isinstance(callee, Unknown):
                continue
            failing = []
            for option in choice.options:
                outcome, _ = self._call_speculatively(
                    callee, call_arguments.replace_value(choice, option)
                )
                if isinstance(outcome, PythonError) and classification.is_reportable(outcome):
                    failing.append((option, outcome))
            all_fail = len(failing) == len(choice.options)
            test_times = (
                self.state.evidence.test_times.get(origin, 0)
                for origin in (*choice.tested_origins, *choice.origins)
            )
            if failing and (all_fail or max(test_times, default=0) <= choice.time):
                option, error = failing[0]
                passed = [
                    a._replace(value=option, is_alternative=True) if a.value is choice else a
                    for a in arguments
                ]
                self.finding_filter.report_error(
                    node, passed, error, "certain" if all_fail else "possible"
                )

    def call_probable_callee(
        self,
        node: Node,
        callee: ProbableValue,
        call_arguments: Arguments,
        arguments: Sequence[Argument],
    ) -> tuple[Value | None, list[PythonError]]:
        """Call the probable value of `callee`. Return its result and its possible errors."""
        outcome, possible_errors = self._call_speculatively(callee.candidate, call_arguments)
        if isinstance(outcome, Value):
            self.finding_filter.report_possible_error(
                node,
                arguments,
                [error for error in possible_errors if not error.depends_on_user_branch],
            )
            return outcome, possible_errors
        if (
            callee.is_declared
            and not callee.alternatives
            and self._fails_for_every_instance(node, callee.candidate, outcome, arguments)
        ):
            self.finding_filter.report_error(node, arguments, outcome, "certain")
        return None, [outcome, *possible_errors]

    def _call_speculatively(
        self, callee: Value, call_arguments: Arguments
    ) -> tuple[Value | PythonError, list[PythonError]]:
        state = self.state
        savepoint, start_index = (
            state.undo_log.create_savepoint(),
            len(state.evidence.possible_exceptions),
        )
        self.step_budget.grant_steps(budget_policy.STEPS_PER_SPECULATION)
        outcome: Value | PythonError
        try:
            outcome = calls.call_value(state, callee, call_arguments)
        except PythonError as error:
            outcome = error
        except ABORT_EXCEPTIONS:
            outcome = Unknown()
        state.undo_log.rollback_to(savepoint)
        possible_errors = state.evidence.possible_exceptions[start_index:]
        del state.evidence.possible_exceptions[start_index:]
        return outcome, possible_errors

    def _fails_for_every_instance(
        self, node: Node, method: Value, error: PythonError, arguments: Sequence[Argument]
    ) -> bool:
        receiver = method.receiver if isinstance(method, BoundMethod) else method
        if not isinstance(receiver, Instance) or not classification.is_reportable(error):
            return False
        passed = [argument for argument in arguments if not argument.is_receiver]
        if not any(
            evidence.find_source_argument(operand, passed)
            for operand in evidence.find_guard_operands(error)
        ):
            return False
        if self.finding_filter.may_be_duck_typed(node, receiver.cls):
            return False
        return not library_search.may_be_subclassed(self.state.modules, receiver.cls)
