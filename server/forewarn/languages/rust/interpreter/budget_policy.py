"""How much each evaluation may do. Nothing here depends on a name or on another function."""

from __future__ import annotations

from forewarn.absint.budget import Budget

STEPS_PER_FUNCTION = 150_000
STEPS_PER_SUMMARY = 6000
# For the `Display` or `Debug` impl of a value in a finding.
STEPS_PER_FORMAT = 1500
# For a library's call under an undecided condition, where no failure is certain.
STEPS_PER_CONDITIONAL_CALL = 400
MAX_CALL_DEPTH = 28
# The most frames of one function on the stack.
MAX_RECURSION = 3
# An iterator with more items than this keeps only its length.
MAX_ITERATOR_ITEMS = 64

_STEPS_PER_CALL = 3000
_REDUCED_STEPS_PER_CALL = 250
# Once the checked function has used this many steps, its calls and loops get less.
_THROTTLE_THRESHOLD_STEPS = 25_000
# In user code, each iteration spends a budget per call.
_MAX_USER_ITERATIONS = 12
_MAX_LIBRARY_ITERATIONS = 80
_MAX_CONDITIONAL_ITERATIONS = 8


def get_call_steps(budget: Budget, *, has_known_operand: bool) -> int:
    """Return the steps for a call in the checked function, whose budget is `budget`."""
    is_reduced = not has_known_operand or budget.spent > _THROTTLE_THRESHOLD_STEPS
    return _REDUCED_STEPS_PER_CALL if is_reduced else _STEPS_PER_CALL


def get_user_iterations(budget: Budget, *, is_nested: bool) -> int:
    """Return how many iterations of a loop in the checked function are unrolled."""
    return 1 if is_nested or budget.spent > _THROTTLE_THRESHOLD_STEPS else _MAX_USER_ITERATIONS


def get_callee_iterations(*, is_conditional: bool) -> int:
    """Return how many iterations of a loop in a called function are unrolled."""
    return _MAX_CONDITIONAL_ITERATIONS if is_conditional else _MAX_LIBRARY_ITERATIONS
