"""Function calls: selecting the impl, binding generics, and evaluating the body if possible."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import Unreachable
from forewarn.absint.values import collect_origins
from forewarn.languages.rust.domain.memory import may_write_on_drop
from forewarn.languages.rust.domain.values import (
    CallFrame,
    Closure,
    FunctionValue,
    Guard,
    MutableReference,
    PendingCall,
    SharedReference,
    StringValue,
    Struct,
    Unknown,
    Value,
    Variables,
    derive_origin,
)
from forewarn.languages.rust.interpreter import coercion, patterns
from forewarn.languages.rust.interpreter.budget_policy import (
    MAX_CALL_DEPTH,
    MAX_RECURSION,
    STEPS_PER_CONDITIONAL_CALL,
)
from forewarn.languages.rust.interpreter.dispatch import NativeCall
from forewarn.languages.rust.interpreter.state import InterpreterState, Panicked
from forewarn.languages.rust.semantics import trait_resolution
from forewarn.languages.rust.semantics.call_resolution import bind_expected_type, resolve_call
from forewarn.languages.rust.semantics.declared_types import get_self_type
from forewarn.languages.rust.semantics.items import EnumItem, FunctionItem, Item, RecordItem
from forewarn.languages.rust.semantics.lowering import get_lowered_body
from forewarn.languages.rust.semantics.method_resolution import (
    CallTarget,
    create_trait_type,
    get_standard_item,
    get_trait_target,
)
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import UNKNOWN, Bindings, Type
from forewarn.languages.rust.syntax.parsing import SourceRange

_get_item = attrgetter("item")
# Standard library modules whose source gives no usable information.
_OPAQUE_MODULES = frozenset(
    {"sys", "os", "ptr", "alloc", "fmt", "intrinsics", "raw_vec", "ub_checks", "mem", "hint", "rt"}
    | {"fs", "io", "env", "process", "path", "ffi", "thread", "backtrace", "panic", "any", "hash"}
    | {"panicking", "pin", "task", "error", "arch", "core_arch", "marker"}
)
# Modules that have guards, but are opaque when another library crate calls them.
_USER_ONLY_MODULES = frozenset({"sync", "collections", "cell", "net", "future", "boxed", "rc"})
# Types whose abstract values do not have the layout that their source expects.
_MODELLED_LAYOUT_TYPES = (
    "Vec",
    "String",
    "Box",
    "Arc",
    "Rc",
    "HashMap",
    "BTreeMap",
    "ManuallyDrop",
)


def call_trait(
    state: InterpreterState,
    module: str,
    trait: str,
    method: str,
    subject: Type,
    arguments: Sequence[Value],
) -> Value:
    """Call `method` of the standard `trait` on `subject`, as the language does implicitly."""
    item = get_standard_item(state.crate_graph, module, trait)
    target = state.query_cache.run_query(_resolve_trait_method, item, subject, method)
    return call_target(state, target, arguments)


def _resolve_trait_method(trait: Item, subject: Type, method: str) -> CallTarget:
    target = get_trait_target(create_trait_type(trait), subject, method)
    assert target
    return target


def call_value(
    state: InterpreterState, callee: Value, arguments: Sequence[Value], expected: Type = UNKNOWN
) -> Value:
    function = state.memory.strip_references(callee)
    if function.type.is_standard("Box", "Arc", "Rc"):
        function = state.memory.get_part(function, "0")
    if isinstance(function, FunctionValue):
        return call_target(state, bind_expected_type(function.target, expected), arguments)
    if isinstance(function, Closure) and len(arguments) == len(function.node.parameters):
        return evaluate_with_budget(
            state, [callee, *arguments], UNKNOWN, lambda: call_closure(state, function, arguments)
        )
    result_type = UNKNOWN
    for trait_bound in function.type.args if function.type.head == "dyn" else ():
        result_type = next(
            (arg.get_arg() for arg in trait_bound.args if arg.head == "=Output"), result_type
        )
    return evaluate_opaque_call(state, [callee, *arguments], result_type)


def evaluate_opaque_call(
    state: InterpreterState, arguments: Sequence[Value], result_type: Type
) -> Value:
    """Invalidate what `arguments` can write to, and return an unknown of `result_type`."""
    origins = collect_origins(arguments)
    state.memory.invalidate_reachable(arguments)
    if result_type.head == "!":
        raise Unreachable
    return Unknown(result_type, tuple(map(derive_origin, origins)))


def evaluate_unresolved_call(state: InterpreterState, arguments: Sequence[Value]) -> Value:
    # Pointer operations and standard library internals hide no site that a caller could fix.
    is_internal = state.frame.item.module.unit.is_standard or any(
        a.type.head[0] == "*" for a in arguments
    )
    if state.summary and not is_internal:
        state.summary.is_complete = False
    return evaluate_opaque_call(state, arguments, UNKNOWN)


def call_target(
    state: InterpreterState,
    target: CallTarget,
    arguments: Sequence[Value],
    *,
    is_awaited: bool = False,
) -> Value:
    state.budget.consume_step()
    target, parameters, result_type = state.query_cache.run_query(
        resolve_call, target, *[argument.type for argument in arguments]
    )
    item = target.item
    if state.call and state.frame.is_entry:
        state.call.target = target
    if parameters is None:
        if not item.module.unit.is_standard:
            evaluate_unresolved_call(state, [])
        return evaluate_opaque_call(state, arguments, result_type)
    state.is_width_uncertain |= target.is_defaulted and item.module.unit.kind != "model"
    if item.name in ("into", "from") and item.module.unit.is_standard and arguments:
        state.record_widening(arguments[0])
    arguments = [
        argument
        if argument.type == parameter and type(argument) is not Unknown
        else coercion.coerce_value(state, argument, parameter)
        for argument, parameter in zip(arguments, parameters, strict=True)
    ]
    if isinstance(item, RecordItem):
        return construct_record(
            state, result_type, item, {str(i): argument for i, argument in enumerate(arguments)}
        )
    if isinstance(item, FunctionItem) and item.is_async and not is_awaited:
        return PendingCall(target, arguments)
    assert isinstance(item, FunctionItem)
    return _call_function(state, item, target.bindings, arguments, result_type)


def construct_record(
    state: InterpreterState, type: Type, record: RecordItem, fields: dict[str, Value]
) -> Value:
    value = Struct(type, record, fields)
    if state.summary:
        state.summary.constructed_records.add(record)
    if value.is_failed:
        _record_failure_source(state, value)
    elif may_write_on_drop(type, fields.values()):
        return evaluate_opaque_call(state, list(fields.values()), type)
    return value


def _record_failure_source(state: InterpreterState, failed: Struct) -> None:
    """Record where `failed`, an `Err` or a `None`, came from."""
    frame = state.frame
    subject = (
        state.memory.strip_references(frame.arguments[0])
        if frame.code_kind == "model" and frame.arguments
        else None
    )
    previous_failure = (
        subject.failure if isinstance(subject, Struct) and subject.is_failed else None
    )
    if not isinstance(subject, Struct) or not subject.is_failed:
        failed.failure = state.record_failure(frame.call_range, failed.fields.get("0"))
    elif subject.record is failed.record or state.frames[-2].code_kind != "library":
        failed.failure = previous_failure
        if (
            previous_failure
            and "0" in failed.fields
            and not isinstance(failed.fields["0"], Unknown)
        ):
            previous_failure.value = failed.fields["0"]
    else:
        frame.guard = previous_failure.guard if previous_failure else frame.guard
        failed.failure = state.record_failure(frame.call_range, failed.fields.get("0"))


def _should_evaluate(state: InterpreterState, function: FunctionItem) -> bool:
    module = function.module
    if module.unit.kind == "standard" and module.top_name in _OPAQUE_MODULES:
        return False
    if module.unit.kind == "standard" and module.top_name in _USER_ONLY_MODULES:
        callers = (frame for frame in state.frames if frame.code_kind == "library")
        if any(not frame.item.module.unit.is_standard for frame in callers):
            return False
    if not function.is_body_inert or not function.has_body:
        return False
    return list(map(_get_item, state.frames)).count(function) < MAX_RECURSION


def _call_function(
    state: InterpreterState,
    function: FunctionItem,
    bindings: Bindings,
    arguments: Sequence[Value],
    result_type: Type,
) -> Value:
    unit = function.module.unit
    if unit.kind == "model" and not function.has_body:
        return _call_native(state, function, bindings, arguments, result_type)
    if unit.kind == "model" and (
        source_target := _find_source_function(state, function, bindings, "checked_by_source")
    ):
        savepoint = state.memory.undo_log.create_savepoint()
        call_target(state, source_target, arguments)
        state.memory.undo_log.rollback_to(savepoint)
    if unit.kind == "library" and not state.summary and (model := unit.get_method_model(function)):
        renamed = zip(model.generics.names, function.generics.names, strict=False)
        function, bindings = model, {new: bindings.get(old, UNKNOWN) for new, old in renamed}
    if not _should_evaluate(state, function):
        if state.summary and not unit.is_standard:
            state.summary.is_complete = False
        return evaluate_opaque_call(state, arguments, result_type)
    frame = CallFrame(
        function,
        bindings,
        Variables(),
        result_type,
        state.get_code_kind(function),
        arguments=arguments,
    )
    try:
        value = evaluate_with_budget(
            state, arguments, result_type, partial(_run_body, state, frame), function
        )
    except Unreachable:
        # The message is unknown, but such a helper in `core` always panics.
        if unit.name == "core" and result_type.head == "!" and "fail" in function.name:
            raise create_panic(state, state.frame.call_range, StringValue(None)) from None
        raise
    if isinstance(value.type.item, EnumItem) and frame.guard and frame.guard.is_decided:
        # The function's guard decided the variant, so the result gets the guard's origins.
        value = value.attach_origins(collect_origins(operand for _, operand in frame.guard.reads))
    if unit.kind == "standard":
        # The source writes to these through raw pointers, which are not tracked.
        state.memory.invalidate_reachable(
            a
            for a in arguments
            if isinstance(a, MutableReference) and _is_modelled(a.type.get_arg())
        )
    return value


def _is_modelled(type: Type) -> bool:
    return type.head in ("slice", "array", "str") or type.is_standard(*_MODELLED_LAYOUT_TYPES)


def _call_native(
    state: InterpreterState,
    function: FunctionItem,
    bindings: Bindings,
    arguments: Sequence[Value],
    result_type: Type,
) -> Value:
    native = state.native_functions.get(function.label)
    value = (
        native(NativeCall(state, function.name, bindings, arguments, result_type))
        if native
        else None
    )
    if value is None and (
        source_target := _find_source_function(state, function, bindings, "may_panic")
    ):
        return call_target(state, source_target, arguments)
    if value is None:
        return evaluate_opaque_call(state, arguments, result_type)
    origins = collect_origins(arguments)
    if (
        isinstance(value, Struct)
        and value.is_failed
        and not value.failure
        and state.frame.call_range
    ):
        frame = CallFrame(function, bindings, Variables(), result_type, "model")
        frame.guard = Guard(
            state.frame.call_range,
            [(state.frame.call_range, argument) for argument in arguments],
            True,
        )
        state.frames.append(frame)
        caller, state.frame = state.frame, frame
        value.failure = state.record_failure(None, value.fields.get("0"))
        state.frame = caller
        state.frames.pop()
    return coercion.coerce_value(state, value.attach_origins(origins), result_type)


def _find_source_function(
    state: InterpreterState, model: FunctionItem, bindings: Bindings, attribute: str
) -> CallTarget | None:
    """Return the source function of `model`, if `attribute` delegates the panics to it."""
    if model.attributes.get_arguments(attribute) is None or not model.owner:
        return None
    subject = substitute_type(get_self_type(model), bindings)
    match = trait_resolution.find_inherent_member(
        state.crate_graph, subject, model.name, includes_models=False
    )
    return CallTarget(match[0], match[1].bindings, None, match[1].is_defaulted) if match else None


def evaluate_with_budget(
    state: InterpreterState,
    arguments: Sequence[Value],
    result_type: Type,
    body: Callable[[], Value],
    item: Item | None = None,
) -> Value:
    """Evaluate `body` with a share of the budget; if that is exhausted, the call is opaque."""
    budget, undo_log = state.budget, state.memory.undo_log
    is_conditional = state.is_conditional and not state.summary
    outer_limit = budget.lower_limit(STEPS_PER_CONDITIONAL_CALL if is_conditional else None)
    savepoint = undo_log.create_savepoint()
    try:
        if len(state.frames) > MAX_CALL_DEPTH:
            raise AnalysisAborted
        return body()
    except (AnalysisAborted, RecursionError):
        undo_log.rollback_to(savepoint)
        if state.summary:
            state.summary.is_complete = False
            state.summary.aborted_functions.update([item] if item else [])
        return evaluate_opaque_call(state, arguments, result_type)
    finally:
        budget.limit = outer_limit


def run_in_frame(state: InterpreterState, frame: CallFrame, body: Callable[[], Value]) -> Value:
    """Run `body` in `frame`, and join the paths that return from it."""
    caller, state.frame = state.frame, frame
    state.frames.append(frame)
    frame.scope = state.paths.open_scope()

    def run_and_close() -> Value:
        try:
            return body()
        finally:
            frame.variables.is_closed = not frame.in_closure

    try:
        return state.paths.run_scope(frame.scope, run_and_close)
    finally:
        state.frames.pop()
        state.frame = caller


def _run_body(state: InterpreterState, frame: CallFrame) -> Value:
    body = get_lowered_body(frame.item)
    state.evaluated_items.add(frame.item)

    def evaluate_body() -> Value:
        for pattern, argument in zip(body.parameters, frame.arguments, strict=False):
            patterns.bind_pattern(state, pattern, argument, None)
        return coercion.coerce_value(
            state, state.evaluate(body.expression, frame.return_type), frame.return_type
        )

    return run_in_frame(state, frame, evaluate_body)


def evaluate_constant(state: InterpreterState, item: Item, bindings: Bindings, type: Type) -> Value:
    frame = CallFrame(item, bindings, Variables(), type, state.get_code_kind(item))
    try:
        return evaluate_with_budget(state, [], type, lambda: _run_body(state, frame))
    except (Panicked, Unreachable):
        return Unknown(type)


def call_closure(state: InterpreterState, closure: Closure, arguments: Sequence[Value]) -> Value:
    node = closure.node
    frame = replace(closure.frame, variables=closure.variables, in_closure=True, loops=[])
    frame.return_type, frame.guard, frame.arguments = UNKNOWN, None, ()
    # A returned closure outlives the function that created it.
    was_closed = closure.variables.is_closed

    def evaluate_body() -> Value:
        for (pattern, form), argument in zip(node.parameters, arguments, strict=True):
            coerced = (
                coercion.coerce_value(state, argument, state.resolve_type(form))
                if form
                else argument
            )
            patterns.bind_pattern(state, pattern, coerced, None)
        return state.evaluate(node.body)

    try:
        return run_in_frame(state, frame, evaluate_body)
    finally:
        closure.variables.is_closed = was_closed


def create_panic(
    state: InterpreterState, source_range: SourceRange | None, message: Value
) -> Panicked:
    frame = state.frame
    subject = (
        state.memory.strip_references(frame.arguments[0])
        if frame.code_kind == "model" and frame.arguments
        else None
    )
    unwrapped = subject.failure if isinstance(subject, Struct) else None
    if unwrapped:
        frame.guard = unwrapped.guard
    failure = state.record_failure(
        source_range,
        message.target if isinstance(message, SharedReference) else message,
        is_panic=True,
    )
    return Panicked(failure, unwrapped)
