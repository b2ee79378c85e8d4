"""The step budget of a function or top level, which keeps cost linear in the call count."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from forewarn.absint.values import Value
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.interpreter.state import InterpreterState


class StepBudget:
    def __init__(self, state: InterpreterState, steps: float) -> None:
        self._state = state
        self._total = steps
        self._counted_calls: set[ast.expr] = set()
        # Each operation that has run, with the object that it called, such as a layer.
        self._operations: set[tuple[ast.AST, Value | None]] = set()
        self._is_repeated = False

    @property
    def remaining_steps(self) -> float:
        budget = self._state.budget
        return self._total - (budget.spent if self._state.is_standalone else budget.total_steps)

    @property
    def is_overrun(self) -> bool:
        return -self.remaining_steps > max(self._total / 2, budget_policy.MIN_OVERRUN_LIMIT)

    def add_call_steps(self, call: ast.expr) -> None:
        if not self._state.is_standalone and call not in self._counted_calls:
            self._counted_calls.add(call)
            self._total += budget_policy.STEPS_ADDED_PER_TOP_LEVEL_CALL

    def grant_operation_steps(self, node: ast.AST, operands: Sequence[Value]) -> None:
        is_object_call = type(node) is ast.Call and operands and type(operands[0]) is Instance
        operation = node, operands[0] if is_object_call else None
        self._is_repeated = operation in self._operations
        self._operations.add(operation)
        if self._is_repeated and self._state.is_standalone:
            self.grant_steps(minimum=budget_policy.MIN_STEPS_PER_REPEATED_OPERATION)
        else:
            self.grant_steps()

    def finish_operation(self, *, has_failed: bool) -> None:
        """Grant steps to the code after the operation, and renew them if it found an error."""
        if has_failed and not self._is_repeated:
            self._total += max(budget_policy.STEPS_AFTER_ERROR - self.remaining_steps, 0)
        self.grant_steps()

    def grant_steps(
        self,
        limit: int = budget_policy.STEPS_PER_FILE,
        minimum: int = budget_policy.MIN_STEPS_PER_OPERATION,
    ) -> None:
        """Grant the remaining steps, between `minimum` and `limit`, to the next operation."""
        budget, steps = self._state.budget, min(self.remaining_steps, limit)
        refundable = steps
        if self._state.is_standalone:
            # A short function can build and run as large a network as a program can.
            refundable = min(budget_policy.STEPS_PER_FILE - budget.refunded_steps, limit)
        budget.refundable_steps = max(refundable, 0)
        budget.grant_steps(max(steps, minimum))
        budget.ceiling = budget.limit
