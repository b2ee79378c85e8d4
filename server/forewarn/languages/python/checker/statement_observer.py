"""Runs the checked frame's statements, and recovers from those that cannot be evaluated."""

from __future__ import annotations

import ast
import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import ScopeExit, Unreachable
from forewarn.base.types import AnalysisWarning
from forewarn.languages.python.builtins import dynamic
from forewarn.languages.python.checker.file_result import FileAnalysisResult
from forewarn.languages.python.checker.finding_filter import FindingFilter
from forewarn.languages.python.checker.step_budget import StepBudget
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.interpreter import invalidation, names
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils, notebooks

_log = logging.getLogger(__name__)


class EndOfSlice(BaseException):
    """Evaluation has passed the last line that was requested."""


@dataclass(frozen=True, slots=True)
class StatementObserver:
    state: InterpreterState
    result: FileAnalysisResult
    step_budget: StepBudget
    finding_filter: FindingFilter
    # Evaluation ends after this line, or after the loop that contains it.
    last_line: int | None
    cell_order: notebooks.CellOrder | None

    def execute_statement(self, node: ast.stmt, run: Callable[[], None]) -> None:
        """Execute `node`. If that is aborted, invalidate only the names that it uses."""
        state, source, context = self.state, self.result.source, self.finding_filter.context
        if self.last_line and node.lineno > self.last_line and context.iteration_start is None:
            raise EndOfSlice
        self.step_budget.grant_steps()
        if self.cell_order and state.frame.variables is state.frame.module.slots:
            self._invalidate_variables(self.cell_order.find_uncertain_names(node))
        if notebooks.may_rebind_globals(
            magic := notebooks.find_magic(node, source.unparsed_statements)
        ):
            dynamic.invalidate_globals(state, state.frame.module)
        elif notebooks.executes_code(magic):
            self._invalidate_variables(ast_utils.find_identifiers(magic))
        if (unparsed_text := source.unparsed_statements.get(node.lineno)) is not None:
            self._invalidate_statement(
                ast_utils.find_identifiers(unparsed_text),
                ast_utils.find_possibly_bound_names(unparsed_text),
            )
            if unparsed_text.lstrip().startswith(("try", "with")):
                context = context._replace(is_silent=True)
        savepoint = state.undo_log.create_savepoint()
        try:
            with self.finding_filter.use_context(context):
                run()
        except (PythonError, ScopeExit, Unreachable):
            raise
        except Exception as error:
            if not isinstance(error, (AnalysisAborted, RecursionError)):
                if os.environ.get("FOREWARN_RAISE_FAULTS"):
                    raise
                _log.debug("cannot evaluate %s:%d", source.path, node.lineno, exc_info=True)
                detail = f"A statement was not analysed: {type(error).__name__}: {error}"
                warning = AnalysisWarning("internal-error", detail, source.path, node.lineno)
                self.result.warnings.append(warning)
            invalidation.invalidate_written_slots(state, state.undo_log.list_writes(savepoint))
            self._invalidate_statement(
                ast_utils.find_referenced_names(node), ast_utils.find_stored_names(node)
            )
            if isinstance(node, (ast.Raise, ast.Return)):
                raise Unreachable from None

    def _invalidate_statement(self, read: Iterable[str], stored: Iterable[str]) -> None:
        invalidation.invalidate_reachable(
            self.state, invalidation.invalidate_variables(self.state, self.state.frame, read)
        )
        names.invalidate_names(self.state, stored)

    def _invalidate_variables(self, variables: Iterable[str]) -> None:
        """Make `variables` wholly unknown, as opaque code may change even the shape of a tensor."""
        bound = self.state.frame.variables
        present = [name for name in variables if name in bound]
        definitions = (Module, Class, Function)
        self._invalidate_statement(
            present, [n for n in present if not isinstance(bound[n], definitions)]
        )
