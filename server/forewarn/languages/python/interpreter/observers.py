"""The hooks through which the checker observes the frame that it checks."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.frames import Node
from forewarn.languages.python.replay.project_reads import Answers

Evaluation = Callable[[], Value]


class StatementHooks(Protocol):
    def execute_statement(self, node: ast.stmt, run: Callable[[], None]) -> None: ...


class OperationHooks(Protocol):
    def evaluate_operation(
        self, node: Node, operands: Sequence[Value], run: Evaluation
    ) -> Value: ...

    def evaluate_call(self, node: ast.expr, callee: Value, call_arguments: Arguments) -> Value: ...

    def inspects_error(self, error: PythonError) -> bool:
        """Return whether the variables of the possible exception `error` may be read."""


class ControlFlowHooks(Protocol):
    def run_guarded(self, caught: Sequence[Value | None], run: Evaluation) -> Value: ...

    def run_fallback(self, handler: ast.ExceptHandler, run: Evaluation) -> Value: ...

    def run_branches(self, test: ast.expr, run: Evaluation) -> Value: ...

    def run_iteration(self, run: Evaluation, *, is_certain: bool) -> Value: ...

    def record_handled(self, error: PythonError) -> None: ...


class DeclarationHooks(Protocol):
    def apply_annotation(self, value: Value, annotation: ast.expr) -> Value: ...

    def record_function(self, function: Function) -> None: ...


class Recording(Protocol):
    """The recording of a library call. `call_recording` implements it."""

    answers: Answers

    def abandon_recording(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Observers:
    statements: StatementHooks
    operations: OperationHooks
    control_flow: ControlFlowHooks
    declarations: DeclarationHooks
