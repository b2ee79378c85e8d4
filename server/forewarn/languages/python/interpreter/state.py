"""The state of one evaluation."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from forewarn.absint.control_flow import PathExplorer, ProgramError
from forewarn.absint.truth import Truth
from forewarn.absint.undo_log import Savepoint, Store, UndoLog
from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.classes import Class, get_builtin_class
from forewarn.languages.python.domain.containers import Tuple
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import Const, Instance
from forewarn.languages.python.interpreter.budget_policy import BudgetPolicy
from forewarn.languages.python.interpreter.escapes import EscapeState
from forewarn.languages.python.interpreter.evidence import Evidence
from forewarn.languages.python.interpreter.observers import Observers, Recording
from forewarn.languages.python.modules.registry import ModuleRegistry


class InterpreterState:
    """The execution state of one evaluation, with its budget, escape state and evidence."""

    __slots__ = (
        "budget",
        "cached_calls",
        "depth",
        "entry_source",
        "escapes",
        "evidence",
        "frame",
        "guard_savepoint",
        "is_standalone",
        "modules",
        "observers",
        "opaque_manager_count",
        "outer_exit_count",
        "paths",
        "recording",
        "undo_log",
    )

    def __init__(
        self,
        frame: Frame,
        check_cancelled: Callable[[], None],
        join_slot: Callable[[InterpreterState, Store, str, list[Any]], Any],
        join_values: Callable[[InterpreterState, list[Value]], Value],
    ) -> None:
        modules = frame.module.registry
        assert isinstance(modules, ModuleRegistry)
        # The modules that the entry frame's code can import.
        self.modules = modules
        # The user's file in which the evaluation began, whose functions opaque code may call.
        self.entry_source = frame.source if frame.source.is_user else None
        # A function is evaluated without its callers, which may have changed any global.
        self.is_standalone = False
        self.frame = frame
        self.depth = 0
        self.undo_log = UndoLog()
        if self.entry_source is not None:
            self.undo_log.library_writes = modules.libraries.call_cache.library_writes
        # The library call that is being recorded for replay.
        self.recording: Recording | None = None
        self.paths: PathExplorer[Value] = PathExplorer(
            self.undo_log,
            partial(join_slot, self),
            partial(join_values, self),
            self.add_possible_exception,
        )
        # The start of the innermost `try` or `with` in progress.
        self.guard_savepoint: Savepoint | None = None
        # How many exits were pending when the user's code last made a call.
        self.outer_exit_count = 0
        # How many of the user's enclosing `with` statements have an unknown context manager.
        self.opaque_manager_count = 0
        # The arguments with which each memoized function has returned.
        self.cached_calls: dict[Value, list[Arguments]] = {}
        self.budget = BudgetPolicy(check_cancelled)
        self.escapes = EscapeState(modules.effects)
        self.evidence = Evidence()
        self.observers: Observers | None = None

    @property
    def is_conditional(self) -> bool:
        """Whether the current path is under an undecided condition."""
        return self.paths.branch_depth > 0 or len(self.paths.pending_exits) > self.outer_exit_count

    def abandon_recording(self) -> None:
        """Call this before reading the user's code or any state that a recording does not log."""
        if self.recording is not None:
            self.recording.abandon_recording()

    def create_unknown(self, *operands: Value, cls: Class | None = None) -> Unknown:
        """Return the result of an opaque operation on `operands`, which may also have raised."""
        self.evidence.opaque_operation_count += 1
        return Unknown(collect_origins(operands), cls)

    def add_possible_exception(self, error: ProgramError) -> None:
        """Record `error`, which ended a path that the evaluation does not continue."""
        assert isinstance(error, PythonError)
        error.__traceback__ = error.__context__ = None
        if self.guard_savepoint is not None:
            error.written = self.undo_log.list_writes(self.guard_savepoint)
        error.depends_on_user_branch = self.frame.source.is_user
        self.evidence.possible_exceptions.append(error)

    def create_implicit_error(self, kind: type[BaseException], message: str | Value) -> PythonError:
        """Return an exception that Python itself raises, rather than a `raise` statement."""
        exception = Instance(get_builtin_class(kind))
        exception.slots["args"] = Tuple([Const(message) if isinstance(message, str) else message])
        error = PythonError(exception, self.frame)
        error.is_implicit = True
        return error

    def raise_error(
        self, kind: type[BaseException], message: str | Value, *operands: Value
    ) -> NoReturn:
        """Raise an implicit error. Pass `operands` only if they are certainly its cause."""
        error = self.create_implicit_error(kind, message)
        error.offending_operands = [("", operand) for operand in operands]
        raise error


# Syntax is compiled to closures when it is first reached, so that a node's type, source and
# operator are inspected once. The `Frame` argument is always the state's current frame.
CompiledExpression = Callable[[InterpreterState, Frame], Value]
CompiledTest = Callable[[InterpreterState, Frame], Truth]
CompiledTarget = Callable[[InterpreterState, Frame, Value], None]
# Returns the value of a `return` statement that it reaches, else None.
CompiledStatement = Callable[[InterpreterState, Frame], Value | None]
