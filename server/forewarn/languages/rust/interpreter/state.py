"""The state of one evaluation of a user function: its frames, paths and budget."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from forewarn.absint.budget import Budget
from forewarn.absint.control_flow import PathExplorer, ProgramError, ScopeExit, Unreachable
from forewarn.absint.truth import MAYBE, NO, YES
from forewarn.absint.values import Origin, Origins
from forewarn.languages.rust.domain.arithmetic import round_float
from forewarn.languages.rust.domain.memory import Memory
from forewarn.languages.rust.domain.values import (
    Bool,
    CallFrame,
    Guard,
    LibraryFailure,
    Number,
    Operand,
    Struct,
    Unknown,
    UserCall,
    Value,
    Variables,
    collect_origins,
)
from forewarn.languages.rust.interpreter.dispatch import Evaluator, NativeFunction
from forewarn.languages.rust.semantics.items import EnumItem, FunctionItem, Item
from forewarn.languages.rust.semantics.method_resolution import (
    ResolutionContext,
    get_resolution_context,
    get_standard_item,
)
from forewarn.languages.rust.semantics.modules import ModuleScope
from forewarn.languages.rust.semantics.types import BOOL, UNKNOWN, Type
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange

if TYPE_CHECKING:
    from forewarn.languages.rust.interpreter.observer import CallMonitor

_64_BIT = 'target_pointer_width = "64"'


class Panicked(ProgramError):
    def __init__(
        self, failure: LibraryFailure | None, unwrapped: LibraryFailure | None = None
    ) -> None:
        # None for a panic in user code.
        self.failure = failure
        # The `Err` or `None` whose unwrapping caused the panic, if any.
        self.unwrapped = unwrapped


@dataclass(slots=True)
class MayRaiseSummary:
    """Everything that one call may raise, whereas a check reports only what it must raise."""

    # Each failure, with its depth in library calls.
    failures: list[tuple[LibraryFailure, int]] = field(default_factory=list)
    # The types and variants that the call constructs, and the functions that were aborted.
    constructed_records: set[Item] = field(default_factory=set)
    aborted_functions: set[Item] = field(default_factory=set)
    is_complete: bool = True


class InterpreterState:
    def __init__(
        self,
        function: Item,
        monitor: CallMonitor,
        check_cancelled: Callable[[], None],
        evaluators: Mapping[type[tree.Expression], Evaluator],
        native_functions: Mapping[str, NativeFunction],
    ) -> None:
        self._evaluators = evaluators
        self.native_functions = native_functions
        self.unit = function.module.unit
        self.crate_graph = self.unit.crate_graph
        self.query_cache = self.crate_graph.queries
        self.monitor = monitor
        self.memory = memory = Memory()
        self.paths: PathExplorer[Value] = PathExplorer(
            memory.undo_log, memory.join_slot, memory.join_values, _ignore_panic
        )
        self.budget = Budget(check_cancelled)
        self.frame = CallFrame(function, {}, Variables(), UNKNOWN, "user", is_entry=True)
        self.frames = [self.frame]
        # Every function and constant whose body has been evaluated.
        self.evaluated_items = {function}
        self.call: UserCall | None = None
        self.summary: MayRaiseSummary | None = None
        self.constants: dict[object, Value] = {}
        self.is_64_bit = self.unit.configuration.evaluate_predicate(_64_BIT) is YES
        # Integer bounds are unknown: later code may fix a literal's type, or `usize` be narrower.
        self.is_width_uncertain = not self.is_64_bit
        # Float literals that were cast to `f64`, and that an `f32` would have rounded first.
        self.widened_literals: set[float] = set()
        # The profile that selects a per-profile macro definition, and whether any was expanded.
        self.is_debug_profile = False
        self.depends_on_profile = False
        self.internal_error: Exception | None = None
        # Whether some path has returned from the checked function.
        self.has_returned = False
        self._origins: dict[SourceRange, Origins] = {}

    @property
    def is_conditional(self) -> bool:
        """Whether an undecided condition has been evaluated since the user's call began."""
        return self.paths.branch_depth > self.monitor.undecided_count_at_call

    def evaluate(self, node: tree.Expression, expected: Type = UNKNOWN) -> Value:
        value = self._evaluators[type(node)](self, node, expected)
        return value if self.is_64_bit else _discard_wide_size(value)

    def record_widening(self, value: Value) -> None:
        """Record that `value` is used as an `f64`, if it is a literal that an `f32` would round."""
        if not isinstance(value, Number) or value.type.head != "{float}":
            return
        if round_float(value.value, Type("f32")) != value.value:
            self.widened_literals.add(value.value)

    def resolve_type(self, form: tree.TypeForm) -> Type:
        return self.get_context(self.frame.item.module).resolve_type(form)

    def get_context(self, scope: ModuleScope) -> ResolutionContext:
        frame = self.frame
        if frame.context is None or frame.context.scope is not scope:
            frame.context = get_resolution_context(scope, frame.item, frame.bindings)
        return frame.context

    def get_origins(self, source_range: SourceRange) -> Origins:
        """Return the origins for `source_range`, which are empty outside user code."""
        return self.get_user_origins(source_range) if self.frame.code_kind == "user" else ()

    def get_user_origins(self, source_range: SourceRange) -> Origins:
        if source_range not in self._origins:
            self._origins[source_range] = (Origin(source_range.outermost.location),)
        return self._origins[source_range]

    def get_code_kind(self, item: Item) -> str:
        unit = item.module.unit
        if unit.kind == "model" or item.module.is_overlay:
            return "model"
        return "user" if unit is self.unit else "library"

    def get_standard_type(self, module: str, name: str, *args: Type) -> Type:
        return Type("data", args, get_standard_item(self.crate_graph, module, name))

    def create_variant(self, name: str, payload: Value | None = None) -> Struct:
        """Return the variant `name` of `Option`, `Result` or `Ordering`, containing `payload`."""
        payload_type = UNKNOWN if payload is None else payload.type
        if name in ("Some", "None"):
            type = self.get_standard_type("option", "Option", payload_type)
        elif name in ("Ok", "Err"):
            args = (payload_type, UNKNOWN) if name == "Ok" else (UNKNOWN, payload_type)
            type = self.get_standard_type("result", "Result", *args)
        else:
            type = self.get_standard_type("cmp", "Ordering")
        assert isinstance(type.item, EnumItem)
        return Struct(type, type.item.variants[name], {} if payload is None else {"0": payload})

    def to_bool(self, value: Value) -> Bool:
        value = self.memory.strip_references(value)
        if isinstance(value, Bool):
            return value
        if isinstance(value, Unknown) and value.type.head in ("bool", "?"):
            value.type = BOOL
            return Bool(MAYBE, value.origins, [(value, (Bool(YES),))], [(value, (Bool(NO),))])
        return Bool(MAYBE, value.origins)

    def record_guard(
        self, source_range: SourceRange, reads: Sequence[Operand], *, is_decided: bool
    ) -> Guard | None:
        """Record the condition at `source_range` as the guard of the next failure."""
        reads = [
            operand
            for read in reads
            for operand in self._expand_read(read)
            if collect_origins(operand[1])
        ]
        self.frame.has_tested_condition = True
        if reads or not is_decided:
            self.frame.guard = Guard(source_range, reads, is_decided)
        if reads and not is_decided and self.frame.code_kind == "user":
            self.monitor.mark_tested(self, reads)
        return self.frame.guard

    def _expand_read(self, read: Operand) -> Sequence[Operand]:
        """Return the reads of the decided guard behind a library's `Err` or `None`, else `read`."""
        value = self.memory.strip_references(read[1])
        guard = value.failure.guard if isinstance(value, Struct) and value.failure else None
        return guard.reads if guard and guard.is_decided and guard.reads else [read]

    def evaluate_branch(
        self, condition: Bool, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        if condition.truth is YES:
            return then()
        if condition.truth is NO:
            return otherwise()

        def create_branch(constraints: Any, body: Callable[[], Value]) -> Callable[[], Value]:
            def run_constrained() -> Value:
                self.memory.assume_constraints(constraints)
                return body()

            return run_constrained

        return self.fork_paths(
            [create_branch(condition.if_true, then), create_branch(condition.if_false, otherwise)]
        )

    def fork_paths(self, branches: Sequence[Callable[[], Value]]) -> Value:
        frame, guard = self.frame, self.frame.guard

        def preserve_guard(branch: Callable[[], Value]) -> Callable[[], Value]:
            def run_branch() -> Value:
                frame.guard = guard
                try:
                    return self.memory.apply_constraints(branch())
                finally:
                    frame.guard = guard
                    self.memory.is_user_join = frame.code_kind == "user"

            return run_branch

        try:
            return self.paths.fork_branches([preserve_guard(branch) for branch in branches])
        finally:
            self.memory.is_user_join = False

    def evaluate_speculatively(self, action: Callable[[], object]) -> None:
        """Run `action` for its observations only, then roll back its effects."""

        def run_and_discard() -> Value:
            action()
            raise Unreachable

        self.fork_paths([run_and_discard, Unknown])

    def return_value(self, value: Value) -> Value:
        """Return `value` from the current function."""
        if self.frame.scope is None:
            self.monitor.escalate_failures(self, value)
            self.has_returned = True
            raise Unreachable
        raise ScopeExit(self.frame.scope, self.memory.apply_constraints(value))

    def record_failure(
        self, source_range: SourceRange | None, value: Value | None, *, is_panic: bool = False
    ) -> LibraryFailure | None:
        """Record and return a failure at `source_range` in the current frame; None in user code."""
        if self.frame.code_kind == "user":
            return None
        library_frames = list(
            takewhile(lambda frame: frame.code_kind != "user", reversed(self.frames))
        )
        guard = next((frame.guard for frame in library_frames if frame.guard), None)
        # A method that fails unconditionally is a stub for a feature that may be enabled.
        frame = self.frame
        receiver = frame.item.receiver if isinstance(frame.item, FunctionItem) else None
        is_method = receiver is not None and not frame.in_closure
        if (
            is_method
            and frame.code_kind == "library"
            and not frame.has_tested_condition
            and frame.return_type.head != "!"
        ):
            guard = None
        # A location in a model is not reported, so use the call in the nearest library frame.
        library_frame = next(
            (frame for frame in library_frames if frame.code_kind == "library"), None
        )
        if library_frame is not self.frame:
            source_range = library_frame.call_range if library_frame else None
        helper_frames = (
            frame for frame in self.frames if frame.code_kind == "user" and not frame.is_entry
        )
        intermediate_calls = tuple(
            helper.call_range.outermost for helper in helper_frames if helper.call_range
        )
        name = library_frame.item.label if library_frame else ""
        failure = LibraryFailure(source_range, name, value, guard, self.call, intermediate_calls)
        if self.summary and library_frame:
            depth = sum(frame.code_kind == "library" for frame in library_frames) - 1
            self.summary.failures.append((failure, depth))
        self.monitor.record_hint(self, failure, is_panic=is_panic)
        return failure


def _discard_wide_size(value: Value) -> Value:
    """Return `value`, or an unknown if it is a `usize` or `isize` that 32 bits may not hold."""
    is_size = value.type.head in ("usize", "isize")
    if is_size and isinstance(value, Number) and abs(value.value) >= 2**31:
        return Unknown(value.type, value.origins)
    return value


def _ignore_panic(error: ProgramError) -> None:
    """Ignore a panic on one of several paths, which the monitor has already observed."""
