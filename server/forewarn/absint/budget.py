"""Limits on evaluation, counted in steps so that the same input gives the same answer."""

from __future__ import annotations

from collections.abc import Callable

# A nested call leaves its caller one in this many steps, as the guard is often on the next line.
RESERVED_SHARE = 5
MAX_RESERVED_STEPS = 250
STEPS_PER_CANCELLATION_CHECK = 16


class AnalysisAborted(Exception):
    """The current call cannot be evaluated further, so its result and effects are unknown."""


class Budget:
    __slots__ = ("_check_cancelled", "_steps_until_check", "limit", "spent")

    def __init__(self, check_cancelled: Callable[[], None]) -> None:
        self._check_cancelled = check_cancelled
        self._steps_until_check = STEPS_PER_CANCELLATION_CHECK
        self.spent: float = 0
        self.limit: float = 0

    def consume_step(self, cost: float = 1) -> None:
        self._steps_until_check -= 1
        if not self._steps_until_check:
            self._steps_until_check = STEPS_PER_CANCELLATION_CHECK
            self._check_cancelled()
        self.spent = spent = self.spent + cost
        if spent > self.limit:
            raise AnalysisAborted

    def grant_steps(self, steps: float) -> None:
        self.limit = self.spent + steps

    def get_nested_steps(self) -> float:
        """Return the steps that a nested call may take."""
        steps = self.limit - self.spent
        # A whole number, so that no rounding error makes a limit depend on the steps so far.
        reserved = steps // RESERVED_SHARE
        return steps - (reserved if reserved < MAX_RESERVED_STEPS else MAX_RESERVED_STEPS)

    def lower_limit(self, max_steps: float | None = None) -> float:
        """Lower `limit` for a nested call, and return the limit to restore after it."""
        outer_limit, steps = self.limit, self.get_nested_steps()
        self.limit = self.spent + (steps if max_steps is None or steps < max_steps else max_steps)
        return outer_limit
