"""What an evaluation records for findings, fixes and hovers."""

from __future__ import annotations

from collections.abc import Iterable

from forewarn.absint.values import Origin, Origins, Value
from forewarn.languages.python.domain.errors import PythonError, Suggestion
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.values import Const


class Evidence:
    __slots__ = (
        "branch_origins",
        "compared_strings",
        "last_test_origins",
        "opaque_call_count",
        "opaque_operation_count",
        "possible_exceptions",
        "suggestions",
        "test_count",
        "test_times",
        "unreached_raises",
    )

    def __init__(self) -> None:
        # Exceptions raised on paths that were dropped. Any of them may be the real outcome.
        self.possible_exceptions: list[PythonError] = []
        # Operations on unknown values, each of which may have raised anything.
        self.opaque_operation_count = 0
        # Calls that were not evaluated to their end.
        self.opaque_call_count = 0
        # The raise sites that remained in those calls, by file and line, with the call depth.
        self.unreached_raises: list[tuple[tuple[str, int], int]] = []
        # The tests in the user's code so far, and that count when each origin was last tested.
        self.test_count = 0
        self.test_times: dict[Origin, int] = {}
        self.last_test_origins: Origins = ()
        # What the user's enclosing branches tested. None inside a loop of unknown length.
        self.branch_origins: Origins | None = ()
        # The strings that each of the user's strings was compared with, for fixes. Each maps to
        # whether it is the user's data, such as a column name.
        self.compared_strings: dict[Origin, dict[str, bool]] = {}
        # The fixes that models proposed, with the frame of each.
        self.suggestions: list[tuple[Frame, Suggestion]] = []

    def record_comparison(self, value: Value, options: Iterable[Value]) -> None:
        """Record the strings among `options`, if `value` is a string from the user's code."""
        if value.origins and type(value) is Const and type(value.value) is str:
            others = (option for option in options if option.origins != value.origins)
            self.compared_strings.setdefault(value.origins[0], {}).update(
                (option.value, bool(option.origins))
                for option in others
                if type(option) is Const and type(option.value) is str
            )
