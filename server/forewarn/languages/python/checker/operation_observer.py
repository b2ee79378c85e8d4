"""Runs the checked frame's calls and operators, and reports the errors that they raise."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forewarn.absint.values import Value
from forewarn.base.runtime import is_single_pass
from forewarn.languages.python.checker import classification, declared_types, descriptions, evidence
from forewarn.languages.python.checker.evidence import Argument
from forewarn.languages.python.checker.file_result import FileAnalysisResult
from forewarn.languages.python.checker.finding_filter import FindingFilter
from forewarn.languages.python.checker.reporting import find_raise_location
from forewarn.languages.python.checker.speculation import SpeculativeEvaluator
from forewarn.languages.python.checker.step_budget import StepBudget
from forewarn.languages.python.checker.summaries import CallSummary
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.errors import ABORT_EXCEPTIONS, PythonError
from forewarn.languages.python.domain.frames import Node
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import calls
from forewarn.languages.python.interpreter.state import InterpreterState


@dataclass(frozen=True, slots=True)
class OperationObserver:
    state: InterpreterState
    result: FileAnalysisResult
    step_budget: StepBudget
    finding_filter: FindingFilter
    speculation: SpeculativeEvaluator

    def evaluate_operation(
        self, node: Node, operands: Sequence[Value], run: Callable[[], Value]
    ) -> Value:
        return self._run_operation(
            node, operands, lambda: evidence.pair_operands(node, operands), run
        )[0]

    def evaluate_call(self, node: ast.expr, callee: Value, call_arguments: Arguments) -> Value:
        state = self.state
        candidate = callee.candidate if isinstance(callee, ProbableValue) else callee
        arguments = evidence.pair_arguments(node, candidate, call_arguments)
        # Only hovers and explanations read the summaries.
        summary = None if is_single_pass() else self._record_call(node, callee, arguments)
        opaque_call_count, state.evidence.unreached_raises = state.evidence.opaque_call_count, []
        self.step_budget.add_call_steps(node)
        self.speculation.check_alternatives(node, callee, call_arguments, arguments)
        probable, errors = None, list[PythonError]()
        if isinstance(callee, ProbableValue):
            probable, errors = self.speculation.call_probable_callee(
                node, callee, call_arguments, arguments
            )
        result, raised = self._run_operation(
            node,
            [callee, *call_arguments.list_values()],
            lambda: arguments,
            lambda: calls.call_value(state, callee, call_arguments),
        )
        if summary is not None:
            summary.add_errors([*errors, *raised], state.evidence.unreached_raises)
            summary.complete = (
                summary.complete and state.evidence.opaque_call_count == opaque_call_count
            )
        declared = declared_types.apply_return_annotation(callee, result)
        if type(declared) is Unknown and isinstance(probable, (Instance, ProbableValue)):
            return ProbableValue(probable, result.origins)
        return declared

    def inspects_error(self, error: PythonError) -> bool:
        location = find_raise_location(error)
        return location is not None and self.result.sites.is_risky(*location)

    def _record_call(
        self, node: ast.expr, callee: Value, arguments: list[Argument]
    ) -> CallSummary | None:
        """Add `arguments` to the summary of the call `node`. Return None if it has none."""
        described = descriptions.describe_callee(callee)
        tensors = {
            argument.node: descriptions.copy_instance(argument.value)
            for argument in arguments
            if isinstance(argument.value, Instance)
            and descriptions.is_describable(self.state, argument.value)
        }
        if described is None and not tensors:
            return None
        source = self.result.source
        name, defined_in = described or (source.get_segment(getattr(node, "func", node)), None)
        summary = CallSummary(name, defined_in.path if defined_in else None)
        summary = self.result.summaries.setdefault(source.get_span(node), summary)
        summary.arguments.append(tensors)
        return summary

    def _run_operation(
        self,
        node: Node,
        operands: Sequence[Value],
        arguments: Callable[[], list[Argument]],
        run: Callable[[], Value],
    ) -> tuple[Value, list[PythonError]]:
        """Return the result of `run`, unknown if it raised, and each error that it may raise."""
        state = self.state
        start_index = len(state.evidence.possible_exceptions)
        self.step_budget.grant_operation_steps(node, operands)
        certain_error = None
        try:
            result = run()
        except PythonError as error:
            certain_error, result = error, Unknown()
        except ABORT_EXCEPTIONS:
            result = calls.evaluate_opaque_call(state, operands)
        self.step_budget.finish_operation(has_failed=certain_error is not None)
        possible_errors = state.evidence.possible_exceptions[start_index:]
        if state.guard_savepoint is None:
            del state.evidence.possible_exceptions[start_index:]
        if certain_error is not None:
            self._handle_certain_error(node, operands, arguments(), certain_error)
            return result, [certain_error, *possible_errors]
        self.finding_filter.record_success(node)
        if possible_errors:
            self.finding_filter.report_possible_error(node, arguments(), possible_errors)
        return result, possible_errors

    def _handle_certain_error(
        self, node: Node, operands: Sequence[Value], arguments: list[Argument], error: PythonError
    ) -> None:
        """Report `error` and continue, or re-raise it if the user's code intends or catches it."""
        if classification.is_intentional(error):
            raise error
        if not classification.is_reportable(error):
            calls.evaluate_opaque_call(self.state, operands)
            return
        self.finding_filter.report_error(node, arguments, error, "certain")
        if not error.is_implicit and self.finding_filter.is_caught(error):
            raise error
