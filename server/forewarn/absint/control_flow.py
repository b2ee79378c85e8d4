"""Control flow under undecided conditions: run each branch, then join the resulting states."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.undo_log import INVALIDATED, Changes, Savepoint, SlotJoin, Store, UndoLog

V = TypeVar("V")


class ProgramError(Exception):
    """The current path ends in an error of the analysed program.

    `is_implicit` is set if no `raise` statement caused it, as for a missing attribute. Under an
    undecided condition, that more likely indicates an infeasible path than a real failure.
    """

    is_implicit = False


class Unreachable(Exception):
    """Every path has already ended, each by an error or a scope exit."""


class Scope(Generic[V]):
    """A function or loop body, which paths may exit early."""

    __slots__ = ("exits", "savepoint")

    def __init__(self, savepoint: Savepoint) -> None:
        self.savepoint = savepoint
        # Paths that exited under an undecided condition, pending until the others finish.
        self.exits: list[tuple[Changes, V]] = []

    def is_ended_by(self, exception: BaseException) -> bool:
        """Return whether `exception` must be passed to `close_scope` instead of propagating."""
        return bool(self.exits) or (type(exception) is ScopeExit and exception.scope is self)


class ScopeExit(Exception):
    """`return`, `break` or `continue`."""

    def __init__(self, scope: Scope[Any], value: object) -> None:
        self.scope = scope
        self.value = value


class PathExplorer(Generic[V]):
    def __init__(
        self,
        undo_log: UndoLog,
        join_slot: SlotJoin,
        join_values: Callable[[list[V]], V],
        on_possible_error: Callable[[ProgramError], None],
    ) -> None:
        self._undo_log = undo_log
        self._join_slot = join_slot
        self._join_values = join_values
        self._on_possible_error = on_possible_error
        # The number of undecided conditions that enclose the current path.
        self.branch_depth = 0
        # The pending exits of all open scopes. While there are any, other paths exist.
        self.pending_exits: list[tuple[Scope[V], Changes]] = []

    def open_scope(self) -> Scope[V]:
        return Scope(Savepoint(self._undo_log))

    def fork_branches(self, branches: Sequence[Callable[[], V]]) -> V:
        """Run `branches`, of which exactly one is taken, and join those that finish."""
        undo_log = self._undo_log
        savepoint = Savepoint(undo_log)
        finished: list[tuple[Changes, V]] = []
        self.branch_depth += 1
        try:
            for branch in branches:
                exit_count = len(self.pending_exits)
                try:
                    value = branch()
                except ScopeExit as scope_exit:
                    self._commit_new_objects(savepoint, exit_count)
                    self._defer_exit(scope_exit)
                except ProgramError as error:
                    self._record_possible_error(error)
                except Unreachable:
                    pass
                else:
                    self._commit_new_objects(savepoint, exit_count)
                    finished.append((undo_log.get_changes(savepoint), value))
                undo_log.rollback_to(savepoint)
        finally:
            self.branch_depth -= 1
        if not finished:
            raise Unreachable
        return self._join_paths(finished)

    def run_scope(self, scope: Scope[V], body: Callable[[], V]) -> V:
        """Run `body`, and join every path that finishes it or exits `scope`."""
        try:
            value = body()
        except BaseException as exception:
            if not scope.is_ended_by(exception):
                raise
            return self.close_scope(scope, exception)
        return self.close_scope(scope, ScopeExit(scope, value)) if scope.exits else value

    def close_scope(
        self, scope: Scope[V], exception: BaseException, dead_variables: Store | None = None
    ) -> V:
        """Join the early exits of `scope` with the last path, which ended in `exception`.

        `dead_variables` are never read again, so they are not joined.
        """
        if not scope.exits and isinstance(exception, ScopeExit):
            return exception.value  # type: ignore[return-value]
        try:
            if isinstance(exception, ScopeExit):
                self._defer_exit(exception)
            elif isinstance(exception, ProgramError):
                self._record_possible_error(exception)
            elif not isinstance(exception, Unreachable):
                raise exception
        finally:
            # Avoid a reference cycle with the traceback, which would retain all of its frames.
            del exception
            self.pending_exits = [
                pending for pending in self.pending_exits if pending[0] is not scope
            ]
        self._undo_log.rollback_to(scope.savepoint)
        return self._join_paths(scope.exits, dead_variables)

    def invalidate_pending_exits(self, start_index: int, savepoint: Savepoint) -> None:
        """Invalidate the writes since `savepoint` in `pending_exits[start_index:]`.

        Those exits skipped the cleanup code that made the writes.
        """
        for slots, name, _ in self._undo_log.list_writes(savepoint):
            for _, changes in self.pending_exits[start_index:]:
                changes.writes[id(slots), name] = (slots, INVALIDATED)

    def _commit_new_objects(self, savepoint: Savepoint, exit_count: int) -> None:
        if (
            len(self._undo_log.entries) > savepoint.entry_count
            and len(self.pending_exits) == exit_count
        ):
            self._undo_log.commit_new_objects(savepoint)

    def _defer_exit(self, scope_exit: ScopeExit) -> None:
        changes = self._undo_log.get_changes(scope_exit.scope.savepoint)
        scope_exit.scope.exits.append((changes, scope_exit.value))
        self.pending_exits.append((scope_exit.scope, changes))

    def _record_possible_error(self, error: ProgramError) -> None:
        if error.is_implicit:
            raise AnalysisAborted from None
        self._on_possible_error(error)

    def _join_paths(self, paths: list[tuple[Changes, V]], dead_variables: Store | None = None) -> V:
        all_changes, values, has_writes = [], [], False
        for changes, value in paths:
            all_changes.append(changes)
            values.append(value)
            has_writes = has_writes or bool(changes.writes)
        if has_writes:
            self._undo_log.merge_changes(all_changes, self._join_slot, dead_variables)
        return self._join_values(values)
