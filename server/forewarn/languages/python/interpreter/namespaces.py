"""Module and class bodies, evaluated lazily: only the statements that a name depends on."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property, partial
from itertools import takewhile

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Function, Property
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import (
    ANY_ENTRIES,
    Entries,
    Globals,
    HashContainer,
    List,
)
from forewarn.languages.python.domain.errors import EARLY_EXIT_EXCEPTIONS
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.modules import Cursor, Module, Namespace
from forewarn.languages.python.domain.mutable import CLOBBERED, ESCAPED, STATE, Mutable
from forewarn.languages.python.domain.unknowns import PossiblyUnbound, ProbableValue, Unknown
from forewarn.languages.python.domain.values import Const, Instance
from forewarn.languages.python.interpreter import (
    budget_policy,
    classes,
    conditions,
    entry,
    freezing,
    imports,
    invalidation,
    lookup_order,
    statements,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules import exports
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.bindings import (
    BindingRole,
    Bindings,
    Branch,
    GuardedStatement,
)
from forewarn.languages.python.syntax.bodies import Body
from forewarn.languages.python.syntax.source import Source

_END = sys.maxsize


class LazyNamespace:
    def __init__(
        self,
        source: Source,
        module: Module,
        body: Body | None = None,
        owner: Class | None = None,
        parent: Namespace | None = None,
    ) -> None:
        self.source = source
        self.module = module
        self.owner = owner
        self.parent = parent
        self._body = body or source.get_body()
        self._final: dict[str, Value | None] = {}
        self._earlier: dict[tuple[str, int], Value | None] = {}
        self._results: dict[ast.stmt, dict[str, Value]] = {}
        self._taken: dict[ast.stmt, list[list[ast.stmt]]] = {}
        self._applied_mutations: set[tuple[ast.stmt, str]] = set()
        # The names whose final value is being computed.
        self._in_progress: dict[str, lookup_order.Resolution] = {}
        # Names that are bound only under a condition that could not be decided.
        self.conditional_names: set[str] = set()

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.source, self._body, self.module.name if self.source.is_model else None)

    @cached_property
    def has_calls(self) -> bool:
        """Whether a statement that is not a function definition contains a call."""
        others = (s for s in self._body.list_statements() if not isinstance(s, ast.FunctionDef))
        return any(type(node) is ast.Call for s in others for node in ast_utils.walk_tree(s))

    def get_value(self, name: str) -> Value | None:
        """Return the value of `name` after the body has run, or None if nothing binds it."""
        try:
            return self._final[name]
        except KeyError:
            pass
        if name not in self.bindings.by_name and not self.bindings.star_imports:
            self._final[name] = None
            return None
        if resolution := self._in_progress.get(name):
            if resolution.partial_value is None and name in self.bindings.by_name:
                lookup_order.require_canonical_entry(resolution)
                return PossiblyUnbound()
            return resolution.partial_value
        self._require_stack_space(name, _END)
        value = self._final[name] = lookup_order.resolve_in_order(
            lookup_order.Lookup(self, name, _END),
            self._in_progress,
            partial(self._resolve_name, name, _END),
        )
        return value

    def get_value_at(self, name: str, line: int) -> Value | None:
        later = [leaf for leaf in self.bindings.by_name.get(name, ()) if _get_line(leaf) >= line]
        rebound = any(leaf.role is BindingRole.BINDS for leaf in later)
        if rebound or (
            self.bindings.star_imports and _get_line(self.bindings.star_imports[-1]) >= line
        ):
            if (name, line) not in self._earlier:
                self._require_stack_space(name, line)
                with lookup_order.hold_placeholder(self._earlier, (name, line), PossiblyUnbound()):
                    self._earlier[name, line] = self._resolve_name(name, line)
            value = self._earlier[name, line]
        else:
            value = self.get_value(name)
        # Another reader may have caused these mutations to be applied already.
        mutations = takewhile(lambda leaf: not _is_binding(leaf), later)
        if isinstance(value, (List, HashContainer)) and any(
            leaf.role is BindingRole.MUTATES for leaf in mutations
        ):
            return List(None) if isinstance(value, List) else type(value)(ANY_ENTRIES)
        return value

    def list_names(self) -> list[str]:
        """Return the names that the body's own statements bind, in order."""
        by_name = self.bindings.by_name
        return [name for name, leaves in by_name.items() if any(map(_is_binding, leaves))]

    def list_star_imports(self) -> list[GuardedStatement]:
        """Return the reachable star imports.

        Those for type checkers are excluded, as they may lead to thousands of files.
        """
        return [leaf for leaf in self.bindings.star_imports if self._is_reachable(leaf) is not NO]

    def find_lazy_export(self, name: str) -> Value | None:
        """Return the value of `name` that a lazily loading package imports for type checkers."""
        if not self.module.is_package:
            return None
        for statement, branches, _ in self.bindings.by_name.get(name, ()):
            tests = (getattr(branch.statement, "test", branch.statement) for branch in branches)
            is_own = isinstance(statement, ast.ImportFrom) and statement.level
            if is_own and "TYPE_CHECKING" in map(ast_utils.get_last_name, tests):
                return self._evaluate_binding(statement, name)
        return None

    def is_bound_once(self, name: str) -> bool:
        leaves = [leaf for leaf in self.bindings.by_name.get(name, ()) if _is_binding(leaf)]
        return sum(self._is_reachable(leaf) is not NO for leaf in leaves) <= 1

    @cached_property
    def dynamic_globals(self) -> Entries:
        """The names that top-level code may add through `globals()`."""
        # That code may look up a name in this same module.
        with lookup_order.hold_placeholder(vars(self), "dynamic_globals", ANY_ENTRIES):
            return self._find_dynamic_globals()

    def _find_dynamic_globals(self) -> Entries:
        known: dict[Hashable, tuple[Value, Value]] = {}
        complete = True
        for leaf in self.bindings.dynamic_statements:
            reachability, found = self._is_reachable(leaf), Globals()
            if reachability is NO:
                continue
            own_names = self.bindings.module_aliases
            state = self._try_statement(leaf.statement, dict.fromkeys(own_names, found), found)
            known.update((name, (Const(name), PossiblyUnbound())) for name in found.maybe_added)
            if state and reachability is YES:
                known.update(found.entries.known)
                freezing.freeze_module_value(state, found, is_mutated=False)
            is_evaluated = bool(state) and bool(
                {"globals", *own_names} & ast_utils.find_referenced_names(leaf.statement)
            )
            # Through an alias, any later statement can write to it.
            variables = state.frame.variables if state else {}
            is_aliased = any(v is found and k not in own_names for k, v in variables.items())
            complete = complete and is_evaluated and not (found.is_unbounded or is_aliased)
        return Entries(known, complete)

    def _require_stack_space(self, name: str, line: int) -> None:
        # A class's namespace is lost with the statement that is unwound, so it cannot be resumed.
        is_deep = self.module.registry.libraries.depth > budget_policy.MAX_TOP_LEVEL_DEPTH
        if is_deep and self.owner is None and name in self.bindings.by_name:
            raise lookup_order.NestingTooDeep(lookup_order.Lookup(self, name, line))

    def _resolve_name(self, name: str, before: int) -> Value | None:
        leaves = [leaf for leaf in self.bindings.by_name.get(name, ()) if _get_line(leaf) < before]
        candidates = list(self._iter_candidates(name, leaves, before))
        if not candidates:
            return None
        last, value = candidates[0]
        if any(other is not value for _, other in candidates):
            return _join_candidates([other for _, other in candidates])
        if value is None or isinstance(last.statement, (ast.Import, ast.ImportFrom)):
            return self._widen_imported_value(value, name, leaves)
        if name in self.source.writes.rebound_names and self.owner is None:
            return PossiblyUnbound()
        if before == _END:
            self._in_progress[name].partial_value = value
            self._resolve_sharing_names(last.statement, name)
        for leaf in leaves:
            if (
                _get_line(leaf) > _get_line(last)
                and not _is_binding(leaf)
                and isinstance(value, Mutable)
            ):
                self._apply_mutation(leaf, name, value)
        if before == _END and type(value) is not Const:
            state = self._create_state(last.statement)
            if self.owner is not None and isinstance(value, Instance):
                self._try_evaluation(
                    last.statement, lambda s: classes.call_set_name(s, self.owner, name, value)
                )
            is_mutated = not isinstance(value, (Function, Class, Property)) and self._is_mutated(
                name
            )
            freezing.freeze_module_value(
                state, value, is_mutated=is_mutated, in_class=self.owner is not None
            )
        return value

    def _resolve_sharing_names(self, statement: ast.stmt, name: str) -> None:
        """Resolve the names of `statement` that precede `name`, mutated ones first.

        They may share objects with it, and the first name to be resolved freezes those.
        """
        bound = self._results.get(statement, {})
        if len(bound) < 2 or isinstance(bound.get(name), Const):
            return

        def get_rank(other: str) -> tuple[bool, bool]:
            leaves = self.bindings.by_name.get(other, ())
            return not self._is_mutated(other), all(map(_is_binding, leaves))

        others = (other for other, value in bound.items() if not isinstance(value, Const))
        for other in takewhile(name.__ne__, sorted(others, key=get_rank)):
            self.get_value(other)

    def _widen_imported_value(
        self, value: Value | None, name: str, leaves: list[GuardedStatement]
    ) -> Value | None:
        """Return the imported `value`, or an unknown value if this module changes it.

        The object belongs to another module, so it is not modified.
        """
        if name in self.source.writes.rebound_names and self.owner is None:
            return PossiblyUnbound()
        changed = any(leaf.role is BindingRole.MUTATES for leaf in leaves)
        if isinstance(value, (List, HashContainer)) and (
            changed or self.source.writes.mutates_container(name)
        ):
            return Unknown()
        return value

    def _is_mutated(self, name: str) -> bool:
        if self.owner is not None:
            return classes.may_mutate_attribute(self.owner, name)
        return self.source.writes.mutates_container(name)

    def _iter_candidates(
        self, name: str, leaves: list[GuardedStatement], before: int
    ) -> Iterator[tuple[GuardedStatement, Value | None]]:
        """Yield the possible bindings of `name` before the line `before`, latest first."""
        stars = [leaf for leaf in self.bindings.star_imports if _get_line(leaf) < before]
        found = False
        for leaf in sorted([*filter(_is_binding, leaves), *stars], key=_get_line, reverse=True):
            reachability = self._is_reachable(leaf)
            if reachability is NO:
                continue
            if any(leaf is star for star in stars):
                exported, value = exports.resolve_star_import(self.module, leaf.statement, name)
                reachability = reduce_and((reachability, exported))
            else:
                value = self._evaluate_binding(leaf.statement, name)
            if reachability is not NO:
                found = True
                yield leaf, value
            if reachability is YES:
                return
        if found:
            self.conditional_names.add(name)

    def _evaluate_binding(self, statement: ast.stmt, name: str) -> Value | None:
        if isinstance(statement, ast.Delete):
            return None
        if statement.lineno in self.source.unparsed_statements:
            return PossiblyUnbound()
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            alias = next(
                alias
                for alias in reversed(statement.names)
                if ast_utils.get_imported_name(alias) == name
            )
            state = self._try_evaluation(
                statement, lambda s: imports.bind_alias(s, statement, alias)
            )
            imported: Value = state.frame.variables.get(name, Unknown()) if state else Unknown()
            return imported
        if statement not in self._results:
            with lookup_order.hold_placeholder(self._results, statement, {}):
                if state := self._try_statement(statement):
                    self._results[statement] = state.frame.variables
        return self._results[statement].get(name, Unknown())

    def _apply_mutation(self, leaf: GuardedStatement, name: str, value: Mutable) -> None:
        reachability = self._is_reachable(leaf)
        mutation = (leaf.statement, name)
        if reachability is NO or value.is_frozen or mutation in self._applied_mutations:
            return
        runs = leaf.role is BindingRole.MUTATES and reachability is YES
        is_applied = runs and self._try_statement(leaf.statement, {name: value})
        self._applied_mutations.add(mutation)
        if is_applied:
            return
        state = self._create_state(leaf.statement)
        if isinstance(value, Class):
            value.slots[STATE] = value.slots.get(STATE, ESCAPED)
            _invalidate_targets(leaf.statement, value)
        elif isinstance(value, Function):
            _invalidate_targets(leaf.statement, value)
        elif isinstance(value, Instance) and leaf.role is BindingRole.MUTATES:
            invalidation.invalidate_fields(state, value)
        else:
            invalidation.invalidate_reachable(state, [value])

    def _is_reachable(self, leaf: GuardedStatement) -> Truth:
        return reduce_and(map(self._is_taken, leaf.branches)) if leaf.branches else YES

    def _is_taken(self, branch: Branch) -> Truth:
        statement = branch.statement
        if statement not in self._taken:
            with lookup_order.hold_placeholder(
                self._taken, statement, [[], *ast_utils.iter_blocks(statement)]
            ):
                self._taken[statement] = self._find_taken_blocks(statement)
        taken = self._taken[statement]
        if not any(block is branch.block for block in taken):
            return NO
        # An empty first block means that the others are only possibly taken.
        return YES if taken[0] or branch.block is getattr(statement, "finalbody", None) else MAYBE

    def _find_taken_blocks(self, statement: ast.If | ast.Try) -> list[list[ast.stmt]]:
        all_blocks = list(ast_utils.iter_blocks(statement))
        if isinstance(statement, ast.If):
            if self.source.is_user and "__name__" in ast_utils.find_referenced_names(
                statement.test
            ):
                # Its functions may be called from a script's main block as well as after an import.
                return [[], *all_blocks]
            truths: list[Truth] = []
            self._try_evaluation(
                statement, lambda s: truths.append(conditions.evaluate_condition(s, statement.test))
            )
            if not truths or truths[0] is MAYBE:
                return [[], *all_blocks]
            return [statement.body] if truths[0] is YES else [statement.orelse or [ast.Pass()]]
        for index, inner in enumerate(statement.body):
            completes = self._can_complete(inner, only_imports=_is_import_guard(statement))
            if completes is YES:
                continue
            handlers = statement.handlers
            if completes is NO and len(handlers) == 1:
                # The bindings that the body made before it failed remain.
                if index and not all(isinstance(s, ast.Import) for s in statement.body[:index]):
                    break
                return [handlers[0].body, statement.finalbody]
            break
        else:
            return [statement.body, statement.orelse, statement.finalbody]
        return [[], *all_blocks]

    def _can_complete(self, statement: ast.stmt, *, only_imports: bool) -> Truth:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            truths: list[Truth] = []
            self._try_evaluation(
                statement, lambda s: truths.append(imports.can_import(s, statement))
            )
            return truths[0] if truths else MAYBE
        is_safe = (
            only_imports
            and isinstance(statement, ast.Assign)
            and "import" not in ast.unparse(statement)
        )
        if is_safe or isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            return YES
        if (state := self._try_statement(statement)) is None:
            return MAYBE
        return (
            MAYBE
            if state.evidence.opaque_operation_count or state.evidence.possible_exceptions
            else YES
        )

    def _create_state(
        self, statement: ast.stmt, dynamic_globals: Globals | None = None
    ) -> InterpreterState:
        frame = Frame(self.source, self.module)
        frame.cursor = Cursor(self, statement.lineno, dynamic_globals)
        frame.owner = self.owner
        frame.is_class_body = self.owner is not None
        state = entry.create_state(frame)
        state.budget.grant_steps(budget_policy.STEPS_PER_TOP_LEVEL_STATEMENT)
        state.budget.ceiling = state.budget.limit
        return state

    def _try_statement(
        self,
        statement: ast.stmt,
        variables: Mapping[str, Value] | None = None,
        dynamic_globals: Globals | None = None,
    ) -> InterpreterState | None:
        def execute_statement(state: InterpreterState) -> None:
            state.frame.variables.update(variables or {})
            statements.execute_statement(state, statement)

        return self._try_evaluation(statement, execute_statement, dynamic_globals)

    def _try_evaluation(
        self,
        statement: ast.stmt,
        run: Callable[[InterpreterState], object],
        dynamic_globals: Globals | None = None,
    ) -> InterpreterState | None:
        """Call `run` with a new state at `statement`. Return that, or None if `run` is cut short.

        No limit is shared with the statements that need this one, as the result is cached.
        """
        libraries = self.module.registry.libraries
        libraries.depth += 1
        try:
            while True:
                state = self._create_state(statement, dynamic_globals)
                writes = state.modules.libraries.call_cache.library_writes
                try:
                    with writes.hide_changes(is_import=not self.source.is_user):
                        return self._run_statement(state, run)
                except lookup_order.NestingTooDeep as error:
                    if libraries.depth > 1:
                        raise
                    if not lookup_order.resolve_deep_lookup(error.lookup):
                        return None
        finally:
            libraries.depth -= 1

    def _run_statement(
        self, state: InterpreterState, run: Callable[[InterpreterState], object]
    ) -> InterpreterState | None:
        variables, savepoint = state.frame.variables, state.undo_log.create_savepoint()
        try:
            run(state)
        except EARLY_EXIT_EXCEPTIONS:
            return None
        except lookup_order.Unwinding:
            state.undo_log.rollback_to(savepoint)
            raise
        finally:
            freezing.undo_foreign_writes(state, partial(self._iter_own_values, variables))
        return state

    def _iter_own_values(self, variables: Mapping[str, Value]) -> Iterator[Value | None]:
        """Yield what a statement that binds `variables` may change although it is frozen."""
        yield from self._earlier.values()
        for value in variables.values():
            if isinstance(value, Class) and value.source is self.source:
                yield value
                if isinstance(value.namespace, LazyNamespace):
                    yield from value.namespace._final.values()


def _get_line(leaf: GuardedStatement) -> int:
    return leaf.statement.lineno


def _is_binding(leaf: GuardedStatement) -> bool:
    return leaf.role is BindingRole.BINDS


def _join_candidates(values: list[Value | None]) -> Value:
    first = values[0]
    if type(first) is Const and all(
        type(value) is Const and repr(value.value) == repr(first.value) for value in values
    ):
        return first
    candidates = [
        value for value in values if isinstance(value, (Function, Class, Module, ProbableValue))
    ]
    return ProbableValue(candidates[0]) if candidates else PossiblyUnbound()


def _invalidate_targets(statement: ast.stmt, owner: Class | Function) -> None:
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            owner.slots[node.attr] = PossiblyUnbound()
            if isinstance(owner, Function) and node.attr.startswith("__"):
                owner.slots[STATE] = CLOBBERED


def _is_import_guard(statement: ast.Try) -> bool:
    caught = {
        handler.type and ast_utils.get_dotted_name(handler.type) for handler in statement.handlers
    }
    return caught <= {"ImportError", "ModuleNotFoundError"}
