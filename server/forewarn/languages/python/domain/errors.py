"""Exceptions of the analysed program, and the other ways in which evaluation stops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import ProgramError, ScopeExit, Unreachable
from forewarn.absint.undo_log import Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.frames import Frame, Node
from forewarn.languages.python.domain.values import Instance


class TracebackEntry(NamedTuple):
    frame: Frame
    node: Node


def list_traceback(frame: Frame | None) -> list[TracebackEntry]:
    """Return the current node of `frame` and of each of its callers, up to the checked frame."""
    traceback = []
    while frame is not None:
        if frame.node is not None:
            traceback.append(TracebackEntry(frame, frame.node))
        frame = None if frame.is_checked else frame.caller
    return traceback


class Suggestion(NamedTuple):
    """A fix that a model proposes: wrap `value` in `template`, or else rename the called method."""

    title: str
    value: Value | None
    template: str
    is_safe: bool = False


class PythonError(ProgramError):
    """A propagating exception. `traceback` runs from the raise site to the checked frame."""

    def __init__(self, exception: Value, frame: Frame) -> None:
        self.exception = exception
        self.traceback = list_traceback(frame)
        self.variables = dict(frame.variables)
        # For an implicit error, the operands that certainly caused it, with their names.
        self.offending_operands: Sequence[tuple[str, Value]] = ()
        # For a name or keyword that does not exist: that name, and the valid ones.
        self.missing: tuple[str, Sequence[str]] | None = None
        # It represents any exception with which a handler may have been entered.
        self.is_placeholder = False
        # The function whose signature does not match the arguments.
        self.mismatched_function: Function | None = None
        self.suggestions: Sequence[Suggestion] = ()
        # The writes of its path before the path was dropped, which a handler must invalidate.
        self.written: Sequence[tuple[Store, str, object]] = ()
        # Only a branch in the user's own code lies between the checked call and this error.
        self.depends_on_user_branch = False

    @property
    def cls(self) -> Class | None:
        return self.exception.cls if isinstance(self.exception, Instance) else None


# The exceptions that stop evaluation with an unknown outcome, and all that stop it early.
ABORT_EXCEPTIONS = (AnalysisAborted, Unreachable, RecursionError)
EARLY_EXIT_EXCEPTIONS = (PythonError, ScopeExit, *ABORT_EXCEPTIONS)
