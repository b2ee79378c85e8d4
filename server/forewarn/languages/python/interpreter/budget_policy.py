"""The limits on steps, depth and iterations. Changing a limit changes findings."""

from __future__ import annotations

import ast
from collections.abc import Callable

from forewarn.absint.budget import MAX_RESERVED_STEPS, RESERVED_SHARE, Budget
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode

# A file's top level has these steps, and no function has more.
STEPS_PER_FILE = 40_000
STEPS_PER_FUNCTION = 2_000
# Further calls of the same callee seldom need more than the minimum for an operation.
STEPS_PER_DISTINCT_CALLEE = 200
STEPS_ADDED_PER_TOP_LEVEL_CALL = 60
# Errors come in clusters, and correct code pays nothing for this.
STEPS_AFTER_ERROR = 3_000
# After an overrun, enough for the guards at the top of a callee, where nearly all of them are.
MIN_STEPS_PER_OPERATION = 400
# Instead of that, for an operation that a function's loop repeats, which nearly never fails anew.
MIN_STEPS_PER_REPEATED_OPERATION = 60
# A nested loop is aborted once the overrun is half the total, and at least this.
MIN_OVERRUN_LIMIT = 3_000

STEPS_PER_LIBRARY_CALL = 8_000
SIGNIFICANT_STEP_BITS = 3
STEPS_PER_CONDITIONAL_CALL = 120
# After the steps of this many conditional calls, each further one gets a tenth.
FULL_CONDITIONAL_CALL_COUNT = 4
STEPS_PER_PRIORITIZED_CALL = 3_000
# A function that exhausted this many conditional calls in a row nearly always does so again.
MAX_EXHAUSTION_COUNT = 2
STEPS_AFTER_REPEATED_EXHAUSTION = 12
# So that a message is still built when the call's own steps are nearly exhausted.
STEPS_PER_MESSAGE = 300
MAX_CALL_DEPTH = 48
# Each level of nested user functions leaves its caller these steps below the ceiling.
STEPS_RESERVED_PER_FRAME = 100

MAX_ITERATIONS = 400
STEPS_PER_LOOP = 6_000
# The user's loops are long and expensive, and the first iterations show most errors.
MAX_USER_ITERATIONS = 24
LONG_USER_LOOP_ITERATIONS = 1
STEPS_PER_USER_LOOP = 20_000
# For a loop in the checked frame over anything but objects, such as a table of test cases.
STEPS_PER_CHECKED_LOOP = 2_000
# An iteration that costs this much is an epoch rather than a layer, and is not repeated.
EXPENSIVE_ITERATION_STEPS = 1_500
MAX_FIXPOINT_PASSES = 5

STEPS_PER_TOP_LEVEL_STATEMENT = 20_000
# Statements that are nested deeper are evaluated first, which changes no result.
MAX_TOP_LEVEL_DEPTH = 60

STEPS_PER_SPECULATION = 3_000
STEPS_PER_DESCRIPTION = 2_000
# For an annotation or a dotted name, evaluated without the code before it.
STEPS_PER_NAME_LOOKUP = 200

# For listing what a function can raise, with unknown arguments.
STEPS_PER_EXPLORATION = 150_000
STEPS_PER_EXPLORED_CONDITIONAL_CALL = 4_000
STEPS_PER_UNREACHED_CALL = 6_000

MAX_YIELDS = 300
# The search for the objects that a generator may read.
MAX_GENERATOR_DEPTH = 3
# The items of a constant, such as a string or a range, that are listed individually.
MAX_ITERATED_LENGTH = 1_000

# The values that are tracked once a thread, task or callback has them.
MAX_ESCAPED_VALUES = 200

# The search for the user's values inside an argument.
MAX_ARGUMENT_DEPTH = 3
MAX_ARGUMENT_ELEMENTS = 30

# The syntactic searches that decide whether an error is handled or expected.
MAX_CALLERS = 40
MAX_REFERENCES = 100
MAX_IMPORT_DEPTH = 8
MAX_MANAGER_FACTORY_DEPTH = 3
MAX_RECOVERY_HELPER_DEPTH = 2
MAX_SKIP_HELPER_DEPTH = 3
MAX_CONDITION_SOURCES = 120
MAX_PROBED_VALUES = 12
MAX_ARGUMENT_SOURCES = 40


def get_function_steps(node: FunctionNode) -> int:
    """Return the steps for the standalone evaluation of `node`, which depend on its code alone."""
    calls = (n for n in ast_utils.walk_scope(ast_utils.get_body(node)) if type(n) is ast.Call)
    callees = {(type(call.func), ast_utils.get_last_name(call.func)) for call in calls}
    return min(STEPS_PER_FUNCTION + STEPS_PER_DISTINCT_CALLEE * len(callees), STEPS_PER_FILE)


# `limit`, `required_limit` and `spent` at the start of nested code, and its own maximum.
OuterBudget = tuple[float, float, float, float | None]


class BudgetPolicy(Budget):
    """The step counter of one evaluation, and the state that divides its steps among calls."""

    __slots__ = (
        "ceiling",
        "conditional_steps",
        "exhaustion_counts",
        "is_in_conditional_call",
        "is_in_prioritized_call",
        "is_prioritized",
        "refundable_steps",
        "refunded_steps",
        "required_call_steps",
        "required_limit",
        "steps_per_conditional_call",
        "steps_per_library_call",
    )

    def __init__(self, check_cancelled: Callable[[], None]) -> None:
        Budget.__init__(self, check_cancelled)
        # The step count at which the checked operation ends, however its steps are divided.
        self.ceiling: float = 0
        self.steps_per_library_call = STEPS_PER_LIBRARY_CALL
        self.steps_per_conditional_call = STEPS_PER_CONDITIONAL_CALL
        # The steps that the library call in progress has spent on conditional calls.
        self.conditional_steps: float = 0
        self.is_in_conditional_call = False
        # Whether to evaluate a function even in a conditional call, as for one with a risky site.
        self.is_prioritized: Callable[[Function], bool] = lambda _: False
        self.is_in_prioritized_call = False
        # How many of that call's conditional calls of each function in a row have run out of steps.
        self.exhaustion_counts: dict[Function | None, int] = {}
        self.refundable_steps: float = 0
        self.refunded_steps: float = 0
        # With this `limit` or more, the nested code so far would have been evaluated alike.
        self.required_limit: float = 0
        # The same for the user's last call, as a number of steps.
        self.required_call_steps: float = 0

    @property
    def total_steps(self) -> float:
        """The steps taken so far, including those that were refunded."""
        return self.spent + self.refunded_steps

    def refund_steps(self, steps: float) -> None:
        """Refund up to `steps`, for work that a model marks as useful, such as building a layer."""
        steps = min(steps, self.refundable_steps)
        self.required_limit = max(self.required_limit, self.spent)
        self.refundable_steps -= steps
        self.refunded_steps += steps
        self.spent -= steps

    def start_nested_code(self, max_steps: float | None = None) -> OuterBudget:
        """Lower the limit for a call or a loop. Return the argument for `finish_nested_code`."""
        required, self.required_limit = self.required_limit, 0
        return self.lower_limit(max_steps), required, self.spent, max_steps

    def finish_nested_code(self, outer: OuterBudget) -> float:
        """Restore the limit. Return the steps above which the code's result no longer changes."""
        self.limit, outer_required, start, max_steps = outer
        spent, required = self.spent, self.required_limit
        required_steps = (spent if spent > required else required) - start
        steps = required_steps if max_steps is None or required_steps < max_steps else max_steps
        # The inverse of `get_nested_steps`, rounded up.
        reserved = steps / (RESERVED_SHARE - 1) + 1
        required = start + steps + min(reserved, MAX_RESERVED_STEPS)
        self.required_limit = required if required > outer_required else outer_required
        return required_steps

    def get_conditional_limit(self, is_model: bool = False) -> int:
        """Return the steps for code under an undecided condition. Models always get them all."""
        steps = self.steps_per_conditional_call
        is_early = self.conditional_steps < FULL_CONDITIONAL_CALL_COUNT * steps
        return steps if is_early or is_model else steps // 10

    def get_library_call_steps(self) -> float:
        """Return the steps for a call from the user's code to a library.

        They are rounded down, so that the call can be replayed after a small edit before it.
        """
        steps = int(self.get_nested_steps())
        if steps >= self.steps_per_library_call:
            return self.steps_per_library_call
        shift = max(steps.bit_length() - SIGNIFICANT_STEP_BITS, 0)
        return steps >> shift << shift

    def start_user_call(self) -> None:
        """Forget earlier calls, so that the steps of the user's next call depend on it alone."""
        self.conditional_steps = 0
        self.exhaustion_counts.clear()

    def finish_conditional_call(self, frame: Frame, steps: float) -> None:
        """Record that the outermost conditional call, which ran in `frame`, took `steps`."""
        self.is_in_conditional_call = False
        self.conditional_steps += steps
        counts, function = self.exhaustion_counts, frame.function
        if not frame.is_aborted:
            counts.pop(function, None)
        elif function is not None and steps > self.steps_per_conditional_call / 2:
            counts[function] = counts.get(function, 0) + 1
