"""Tracks the handlers, branches and loops around the current point of the checked frame."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.values import Value
from forewarn.languages.python.checker.finding_filter import FindingFilter
from forewarn.languages.python.checker.protection import is_fallback_handler
from forewarn.languages.python.checker.step_budget import StepBudget
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.interpreter.state import InterpreterState


@dataclass(frozen=True, slots=True)
class ControlFlowObserver:
    state: InterpreterState
    step_budget: StepBudget
    finding_filter: FindingFilter

    def record_handled(self, error: PythonError) -> None:
        self.finding_filter.record_handled(error)

    def run_guarded(self, caught: Sequence[Value | None], run: Callable[[], Value]) -> Value:
        """Call `run` under handlers for the classes `caught`. None catches everything."""
        context = self.finding_filter.context
        with self.finding_filter.use_context(context._replace(caught=(*context.caught, *caught))):
            return run()

    def run_fallback(self, handler: ast.ExceptHandler, run: Callable[[], Value]) -> Value:
        """Call `run`, the body of `handler`, for an exception that is only assumed."""
        context = self.finding_filter.context
        is_silent = context.is_silent or is_fallback_handler(handler)
        with self.finding_filter.use_context(
            context._replace(is_fallback=True, is_silent=is_silent)
        ):
            return run()

    def run_branches(self, test: ast.expr, run: Callable[[], Value]) -> Value:
        """Call `run`, which forks on the undecided `test`."""
        paths, context = self.state.paths, self.finding_filter.context
        pending_count = len(paths.pending_exits)
        with self.finding_filter.use_context(
            context._replace(conditions=(*context.conditions, test))
        ):
            result = run()
        if len(paths.pending_exits) > pending_count:
            self.finding_filter.exit_conditions.append(test)
        return result

    def run_iteration(self, run: Callable[[], Value], *, is_certain: bool) -> Value:
        """Call `run`, one loop iteration. `is_certain` means that it is known to execute."""
        context = self.finding_filter.context
        if context.iteration_start and self.step_budget.is_overrun:
            raise AnalysisAborted
        context = context._replace(
            iteration_start=context.iteration_start or self.finding_filter.count_undecided_paths(),
            is_iteration_certain=context.is_iteration_certain and is_certain,
        )
        with self.finding_filter.use_context(context):
            return run()
