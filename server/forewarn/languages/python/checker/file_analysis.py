"""Evaluates a file: its top level as a program, then each function standalone."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from forewarn.absint.values import Value
from forewarn.base.types import CancellationCheck, never_cancel
from forewarn.languages.python.checker import declared_types
from forewarn.languages.python.checker.control_flow_observer import ControlFlowObserver
from forewarn.languages.python.checker.declaration_observer import DeclarationObserver
from forewarn.languages.python.checker.file_index import EnclosingScopes, FileIndex
from forewarn.languages.python.checker.file_result import FileAnalysisResult
from forewarn.languages.python.checker.finding_filter import FindingFilter
from forewarn.languages.python.checker.incremental import ErrorFreeFunctions
from forewarn.languages.python.checker.operation_observer import OperationObserver
from forewarn.languages.python.checker.speculation import SpeculativeEvaluator
from forewarn.languages.python.checker.statement_observer import EndOfSlice, StatementObserver
from forewarn.languages.python.checker.step_budget import StepBudget
from forewarn.languages.python.domain.classes import TUPLE, Class
from forewarn.languages.python.domain.containers import ANY_ENTRIES, Dict
from forewarn.languages.python.domain.errors import EARLY_EXIT_EXCEPTIONS
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.interpreter import budget_policy, expressions, imports, statements
from forewarn.languages.python.interpreter.entry import create_state
from forewarn.languages.python.interpreter.namespaces import LazyNamespace
from forewarn.languages.python.interpreter.observers import Observers
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules import exports
from forewarn.languages.python.modules.registry import ProjectModuleRegistry
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.notebooks import CellOrder


class FileAnalysis:
    """The analysis of one version of one file."""

    def __init__(
        self,
        result: FileAnalysisResult,
        index: SyntaxIndex,
        project: ProjectModuleRegistry,
        name: str,
        cell_order: CellOrder | None,
    ) -> None:
        self.result = result
        self.index = index
        self.file_index = FileIndex(result.source)
        self.project = project
        self._module_name = name
        self._cell_order = cell_order
        self._evaluated: set[FunctionNode | None] = set()
        self._error_free: ErrorFreeFunctions | None = None
        # The functions that `_error_free` made it unnecessary to evaluate.
        self._skipped: set[FunctionNode] = set()
        self._budget_exhausted: set[FunctionNode] = set()
        self._last_evaluated_lines: dict[FunctionNode | None, int] = {}
        self._receivers: dict[Class, Value] = {}

    def track_functions(self, previous: ErrorFreeFunctions | None) -> ErrorFreeFunctions:
        """Let `evaluate_file` skip what still holds of `previous`. Return this version's record."""
        assert self.module.namespace
        self._error_free = ErrorFreeFunctions(
            self.result.source,
            self.module.namespace.bindings,
            self.project,
            self.file_index.enclosing,
            previous,
        )
        return self._error_free

    def evaluate_file(self, check_cancelled: CancellationCheck) -> None:
        """Evaluate the top level, and every function that is defined in reachable code."""
        functions = self.evaluate_once(None, check_cancelled)
        for node in functions:
            defined = self._error_free.find_defined_functions(node) if self._error_free else None
            if defined is None:
                defined = self.evaluate_once(node, check_cancelled)
            else:
                self._skipped.add(node)
            functions += defined

    def evaluate_failing_callees(self, check_cancelled: CancellationCheck) -> None:
        """Evaluate the functions on each finding's call path.

        A function that fails for any arguments gets the finding, instead of its callers.
        """
        last_lines: dict[FunctionNode, int] = {}
        for finding in self.result.collector.list_findings():
            for call in (
                c.span for c in finding.intermediate_calls if c.path == self.result.source.path
            ):
                if inner := self.file_index.find_enclosing_function(call.line, call.line):
                    last_lines[inner] = max(call.end_line, last_lines.get(inner, 0))
        for function, last_line in last_lines.items():
            if function in self._skipped:
                self.evaluate_once(function, check_cancelled)
            if function in self._evaluated and function not in self._budget_exhausted:
                continue
            # The callee may need as many steps as its caller used to reach the error.
            self._evaluate_scope(function, check_cancelled, last_line, budget_policy.STEPS_PER_FILE)

    def evaluate_through_call(self, call: ast.Call, function: FunctionNode | None) -> None:
        last_line = call.end_lineno or call.lineno
        if function in self._skipped:
            self.evaluate_once(function, never_cancel)
        elif last_line > self._last_evaluated_lines.get(function, 0):
            self._last_evaluated_lines[function] = last_line
            self.evaluate_once(function, never_cancel, last_line)

    def evaluate_once(
        self,
        node: FunctionNode | None,
        check_cancelled: CancellationCheck,
        last_line: int | None = None,
    ) -> list[FunctionNode]:
        """Evaluate the function `node`, or the top level if it is None, unless that is done.

        Return the functions that this evaluation defined.
        """
        if node in self._evaluated:
            return []
        steps = (
            budget_policy.STEPS_PER_FILE if node is None else budget_policy.get_function_steps(node)
        )
        return self._evaluate_scope(node, check_cancelled, last_line, steps)

    def _evaluate_scope(
        self,
        node: FunctionNode | None,
        check_cancelled: CancellationCheck,
        last_line: int | None,
        steps: float,
    ) -> list[FunctionNode]:
        check_cancelled()
        if last_line is None:
            self._evaluated.add(node)
        state = self.create_entry_state(node, check_cancelled)
        state.frame.is_checked = True
        expects_failure = node is not None and self.file_index.expects_failure(node)
        state.budget.is_prioritized = self.result.has_risky_site
        step_budget = StepBudget(state, steps)
        finding_filter = FindingFilter(state, self.result, expects_failure=expects_failure)
        defined: dict[FunctionNode, None] = {}
        warning_count = len(self.result.warnings)
        state.observers = Observers(
            StatementObserver(
                state, self.result, step_budget, finding_filter, last_line, self._cell_order
            ),
            OperationObserver(
                state,
                self.result,
                step_budget,
                finding_filter,
                SpeculativeEvaluator(state, step_budget, finding_filter),
            ),
            ControlFlowObserver(state, step_budget, finding_filter),
            DeclarationObserver(state, defined),
        )
        savepoint = state.undo_log.create_savepoint()
        try:
            for task in self._create_tasks(state, node):
                with suppress(*EARLY_EXIT_EXCEPTIONS):
                    task()
        except EndOfSlice:
            pass
        finally:
            # Roll back this evaluation's writes to shared library objects.
            state.undo_log.rollback_to(savepoint)
            if node and step_budget.remaining_steps < state.budget.steps_per_library_call:
                self._budget_exhausted.add(node)
        is_error_free = (
            not finding_filter.has_met_error and len(self.result.warnings) == warning_count
        )
        if self._error_free and node and last_line is None and is_error_free:
            self._error_free.add_function(node, defined)
        return list(defined)

    def _create_tasks(
        self, state: InterpreterState, node: FunctionNode | None
    ) -> list[Callable[[], object]]:
        if node is None:
            body = self.result.source.tree.body
            # An exception in one cell does not prevent the next from running.
            blocks = [[statement] for statement in body] if self._cell_order else [body]
            return [lambda block=block: statements.execute_block(state, block) for block in blocks]  # type: ignore[misc]
        block: list[ast.stmt] = (
            [ast.copy_location(ast.Expr(node.body), node.body)]
            if isinstance(node, ast.Lambda)
            else node.body
        )
        state.frame.scope = scope = state.paths.open_scope()
        return [
            lambda: state.paths.run_scope(scope, lambda: statements.execute_block(state, block))
        ]

    def _create_module(self, name: str) -> Module:
        module = Module(
            name, self.project, is_package=self.result.source.path.endswith("__init__.py")
        )
        module.import_name = self._module_name
        return module

    @cached_property
    def module(self) -> Module:
        """The module as another file would import it."""
        module = self._create_module(self._module_name)
        module.namespace = LazyNamespace(self.result.source, module)
        return module

    def create_entry_state(
        self, node: FunctionNode | None, check_cancelled: CancellationCheck
    ) -> InterpreterState:
        source = self.result.source
        if node is None:
            frame = Frame(source, self._create_module("__main__"))
            frame.variables = frame.module.slots
        else:
            frame = Frame(
                source, self.module, self._create_closure(self.file_index.enclosing[node])
            )
            self._bind_parameters(frame, node)
        state = create_state(frame, check_cancelled)
        state.is_standalone = node is not None
        return state

    def _create_closure(self, enclosing: EnclosingScopes) -> Frame | None:
        """Return a frame with the locals of `enclosing`, all unknown except for imported names."""
        functions = [scope for scope in enclosing if not isinstance(scope, ast.ClassDef)]
        if not functions:
            return None
        state = create_state(Frame(self.result.source, self.module))
        state.budget.grant_steps(budget_policy.STEPS_PER_NAME_LOOKUP)
        for function in functions:
            state.frame.variables.update(
                (name, Unknown()) for name in ast_utils.find_local_names(function)
            )
            for statement in [] if isinstance(function, ast.Lambda) else function.body:
                if isinstance(statement, (ast.Import, ast.ImportFrom)):
                    with suppress(*EARLY_EXIT_EXCEPTIONS):
                        imports.execute_import(state, statement)
        return state.frame

    def _bind_parameters(self, frame: Frame, node: FunctionNode) -> None:
        source, variables = frame.source, frame.variables
        variables.update(
            (name, Unknown())
            for name in ast_utils.find_identifiers(source.unparsed_statements.get(node.lineno, ""))
        )
        for parameter in ast_utils.list_parameters(node.args):
            origins = source.get_origins(parameter)
            probable = declared_types.create_declared_value(
                source, self.module, parameter.annotation, origins
            )
            variables[parameter.arg] = Unknown(origins) if probable is None else probable
        if node.args.vararg:
            variables[node.args.vararg.arg] = Unknown((), TUPLE)
        if node.args.kwarg:
            variables[node.args.kwarg.arg] = Dict(ANY_ENTRIES)
        enclosing = self.file_index.enclosing[node]
        if len(enclosing) == 1 and isinstance(enclosing[0], ast.ClassDef):
            self._bind_receiver(frame, node, enclosing[0])

    def _bind_receiver(self, frame: Frame, node: FunctionNode, class_node: ast.ClassDef) -> None:
        cls = exports.get_definition(self.module, class_node.name)
        cls = cls.candidate if isinstance(cls, ProbableValue) else cls
        if not isinstance(cls, Class):
            return
        frame.owner = cls
        first = node.args.args[0] if node.args.args else None
        if first is not None and first.arg == "self":
            if cls not in self._receivers:
                self._receivers[cls] = declared_types.create_receiver(
                    cls, class_node, frame.source, self.module
                )
            # `self` may be an instance of a subclass, which can override any member.
            frame.variables["self"] = ProbableValue(
                self._receivers[cls], frame.source.get_origins(first)
            )

    def evaluate_name(
        self,
        expression: ast.expr,
        function: FunctionNode | None,
        check_cancelled: CancellationCheck,
    ) -> Value:
        """Evaluate the dotted name `expression` without executing the preceding code."""
        state = create_state(Frame(self.result.source, self.module))
        if function is not None:
            state = self.create_entry_state(function, check_cancelled)
            closure = self._create_closure((*self.file_index.enclosing[function], function))
            assert closure is not None
            state.frame.variables.update({**closure.variables, **state.frame.variables})
        state.budget.grant_steps(budget_policy.STEPS_PER_NAME_LOOKUP)
        savepoint = state.undo_log.create_savepoint()
        try:
            return expressions.evaluate_expression(state, expression)
        except EARLY_EXIT_EXCEPTIONS:
            return Unknown()
        finally:
            state.undo_log.rollback_to(savepoint)
