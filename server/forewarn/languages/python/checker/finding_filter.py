"""Decides whether an error at the current program point is a finding, and its certainty."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from forewarn.absint.truth import NO
from forewarn.absint.values import Value
from forewarn.base.types import Certainty
from forewarn.languages.python.checker import classification, evidence, library_search
from forewarn.languages.python.checker.evidence import Argument, GuardOperand
from forewarn.languages.python.checker.file_result import FileAnalysisResult
from forewarn.languages.python.checker.reporting import (
    FindingBuilder,
    find_raise_location,
    list_user_calls,
)
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.frames import Node
from forewarn.languages.python.interpreter import handlers
from forewarn.languages.python.interpreter.state import InterpreterState


class ErrorContext(NamedTuple):
    """The enclosing user code that affects how errors at a program point are reported."""

    # The classes that the enclosing handlers catch; None catches everything.
    caught: tuple[Value | None, ...] = ()
    # The code may target another version or platform, or be expected to fail.
    is_silent: bool = False
    # The code may be a fallback that uses names which this library version lacks.
    is_fallback: bool = False
    # The undecided tests of the enclosing branches.
    conditions: tuple[ast.expr, ...] = ()
    # `count_undecided_paths` at the start of the outermost loop's iteration; None outside loops.
    iteration_start: tuple[int, int] | None = None
    is_iteration_certain: bool = True


class FindingFilter:
    def __init__(
        self, state: InterpreterState, result: FileAnalysisResult, *, expects_failure: bool
    ) -> None:
        self._state = state
        self._result = result
        self._reporter = FindingBuilder(state, result.source, result.sites)
        self.context = ErrorContext()
        # Whether all findings of this evaluation are suppressed.
        self.is_suppressed = expects_failure
        # The undecided tests with one branch that exited early; later code is on the other branch.
        self.exit_conditions: list[ast.expr] = []
        # Whether there was an error that may become a finding, or suppress another's.
        self.has_met_error = False

    @contextmanager
    def use_context(self, context: ErrorContext) -> Iterator[None]:
        outer, self.context = self.context, context
        try:
            yield
        finally:
            self.context = outer

    def count_undecided_paths(self) -> tuple[int, int]:
        return self._state.paths.branch_depth, len(self._state.paths.pending_exits)

    def is_caught(self, error: PythonError) -> bool:
        return any(
            handlers.is_caught_by(self._state, caught, error) is not NO
            for caught in self.context.caught
        )

    def may_be_duck_typed(self, node: Node, cls: Class) -> bool:
        """Return whether the receiver of the call `node`, annotated as `cls`, may be no `cls`."""
        self.has_met_error = True
        receiver = getattr(getattr(node, "func", None), "value", None)
        package = cls.module.partition(".")[0]
        return receiver is not None and self._result.suppression.may_be_duck_typed(
            receiver, package
        )

    def record_handled(self, error: PythonError) -> None:
        if calls := list_user_calls(error):
            self.has_met_error = True
            self._result.collector.record_handled(calls)

    def record_success(self, node: Node) -> None:
        if self.context.iteration_start is not None:
            self._result.collector.record_pass(self._result.source.get_span(node))

    def report_error(
        self,
        node: Node,
        arguments: Sequence[Argument],
        error: PythonError,
        certainty: Certainty,
        operands: Sequence[GuardOperand] | None = None,
    ) -> None:
        context, self.has_met_error = self.context, True
        is_anticipated = context.is_fallback and classification.is_missing_name_error(error)
        suppression, tests = self._result.suppression, (*context.conditions, *self.exit_conditions)
        is_silent = (
            self.is_suppressed or context.is_silent or is_anticipated or self.is_caught(error)
        )
        is_silent = is_silent or suppression.is_for_another_host(tests, error)
        if is_silent or suppression.is_swallowed(node, error):
            self.record_handled(error)
            return
        if suppression.is_skipped(node) or library_search.reads_mutated_table(
            self._state.modules, error
        ):
            return
        finding = self._reporter.create_finding(node, arguments, error, certainty, operands)
        if suppression.is_for_another_version(error, finding.site):
            return
        is_unconditional = context.iteration_start in (None, self.count_undecided_paths())
        self._result.collector.record_raise(
            finding,
            is_inevitable=context.is_iteration_certain and is_unconditional,
            is_expected=suppression.is_expected_by_callers(node, error),
        )

    def report_possible_error(
        self, node: Node, arguments: Sequence[Argument], possible_errors: list[PythonError]
    ) -> None:
        """Report the first of `possible_errors` for which there is evidence."""
        for error in possible_errors:
            location = find_raise_location(error)
            if location is None:
                continue
            if error.depends_on_user_branch and classification.is_reportable(error):
                supplied = (
                    evidence.find_source_argument(operand, arguments)
                    for operand in evidence.find_guard_operands(error)
                )
                if any(supplied):
                    self.report_error(node, arguments, error, "possible")
                    return
            is_risky = self._result.sites.is_risky(*location)
            if is_risky and (
                unchecked := classification.find_unchecked_operand(self._state, error, arguments)
            ):
                self.report_error(node, arguments, error, "possible", [unchecked])
                return
