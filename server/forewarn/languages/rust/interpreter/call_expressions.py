"""Expressions that name an item or call one."""

from __future__ import annotations

from forewarn.languages.rust.domain import arithmetic
from forewarn.languages.rust.domain.values import (
    UNIT,
    Closure,
    FunctionValue,
    MutableReference,
    Operand,
    PendingCall,
    SharedReference,
    StringValue,
    Unknown,
    Value,
    Variables,
)
from forewarn.languages.rust.interpreter import calls, coercion
from forewarn.languages.rust.interpreter.dispatch import EvaluatorTable
from forewarn.languages.rust.interpreter.expressions import (
    evaluate_place,
    expand_macro,
    is_repeatable,
)
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics import call_resolution, method_resolution, path_resolution
from forewarn.languages.rust.semantics.declared_types import get_self_type, resolve_type
from forewarn.languages.rust.semantics.items import ConstItem, FunctionItem, RecordItem
from forewarn.languages.rust.semantics.method_resolution import CallTarget
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import (
    BITS,
    INTEGER,
    UNKNOWN,
    Type,
)
from forewarn.languages.rust.syntax import tree

EVALUATORS = EvaluatorTable()
_UNWRAP_METHODS = frozenset({"unwrap", "expect"})
_HANDLER_METHOD_PREFIXES = ("is_", "unwrap_or", "or_else", "map_or", "err")
_INTEGER_CONSTANTS = frozenset({"MAX", "MIN", "BITS"})


def resolve_path_target(state: InterpreterState, path: tree.Path) -> CallTarget | None:
    return state.query_cache.run_query(
        path_resolution.resolve_call_target, state.get_context(path.scope), path
    )


@EVALUATORS.register(tree.PathExpression)
def _evaluate_path(state: InterpreterState, node: tree.PathExpression, expected: Type) -> Value:
    path = node.path
    name = path.segments[-1].name if path.segments else ""
    if len(path.segments) == 1 and name in state.frame.item.all_generics.names:
        return _evaluate_const_parameter(state, state.frame.bindings.get(name, UNKNOWN), expected)
    target = resolve_path_target(state, path)
    origins = state.get_origins(node.span)
    if target is None:
        return Unknown(origins=origins)
    item = target.item
    if isinstance(item, ConstItem):
        value = _get_constant_value(state, target, expected)
        is_uncertain = (
            state.is_width_uncertain and name in _INTEGER_CONSTANTS and value.type.head in BITS
        )
        return Unknown(value.type) if is_uncertain else value.attach_origins(origins)
    if isinstance(item, RecordItem) and not item.node.child_by_field_name("body"):
        type = substitute_type(
            get_self_type(item), call_resolution.bind_expected_type(target, expected).bindings
        )
        state.frame.call_range = node.span
        return calls.construct_record(state, type, item, {}).attach_origins(origins)
    return FunctionValue(target)


def _evaluate_const_parameter(state: InterpreterState, argument: Type, expected: Type) -> Value:
    if argument.head == "const" and argument.item:
        return _get_constant_value(state, CallTarget(argument.item, {}), expected)
    if argument.head[0] != "#":
        return Unknown()
    return arithmetic.create_number(
        int(argument.head[1:]), INTEGER, state.monitor.get_call_origins(state)
    )


def _get_constant_value(state: InterpreterState, target: CallTarget, expected: Type) -> Value:
    def get_constant_type(constant: CallTarget) -> Type:
        return substitute_type(
            resolve_type(constant.item.declared_type, constant.item), constant.bindings
        )

    resolved = call_resolution.resolve_impl_member(target) if target.trait else target
    if resolved is None or not isinstance(resolved.item, ConstItem) or resolved.item.may_change:
        return Unknown(get_constant_type(target))
    item, type = resolved.item, get_constant_type(resolved)
    if item.module.unit.kind == "model" and not item.node.child_by_field_name("value"):
        return arithmetic.get_integer_constant(item.name, type, resolved.bindings)
    key = (item, tuple(resolved.bindings.items()), state.is_width_uncertain)
    if key not in state.constants:
        state.constants[key] = Unknown(type)
        value = calls.evaluate_constant(state, item, resolved.bindings, type)
        if isinstance(value, Unknown):
            return state.constants[key]
        state.constants[key] = value
    return state.constants[key]


def _evaluate_arguments(
    state: InterpreterState,
    target: CallTarget | None,
    nodes: list[tree.Expression],
    first_index: int,
) -> list[Operand]:
    if not nodes:
        return []
    expected_types = (
        state.query_cache.run_query(call_resolution.get_parameter_types, target)[first_index:]
        if target
        else []
    )
    return [
        (node.span, state.evaluate(node, expected_types[i] if i < len(expected_types) else UNKNOWN))
        for i, node in enumerate(nodes)
    ]


def _attach_predicate_reads(
    state: InterpreterState, node: tree.Expression, value: Value, operands: list[Operand]
) -> Value:
    """Return `value`; a `bool` is explained by `operands`, not by the predicate's own reads."""
    value = state.memory.narrow_value(value)
    if value.type.head == "bool" and operands:
        return state.to_bool(value).replace_reads(operands)
    return value


@EVALUATORS.register(tree.Call)
def _evaluate_call(state: InterpreterState, node: tree.Call, expected: Type) -> Value:
    callee_path = node.callee if isinstance(node.callee, tree.PathExpression) else None
    if (
        callee_path
        and callee_path.path.segments
        and callee_path.path.segments[-1].name == "catch_unwind"
    ):
        state.monitor.record_catch(state, node)
    target = resolve_path_target(state, callee_path.path) if callee_path else None
    if target is None or isinstance(target.item, ConstItem):
        callee = Unknown() if callee_path and not target else state.evaluate(node.callee)
        operands = _evaluate_arguments(state, None, node.arguments, 0)

        def call_callee() -> Value:
            if isinstance(callee, Unknown) and callee.type.head == "?":
                return calls.evaluate_unresolved_call(state, [value for _, value in operands])
            return calls.call_value(state, callee, [value for _, value in operands], expected)

        return state.monitor.monitor_call(state, node, operands, call_callee)
    resolved = call_resolution.bind_expected_type(target, expected)
    operands = _evaluate_arguments(state, resolved, node.arguments, 0)
    arguments = [value for _, value in operands]
    if isinstance(resolved.item, RecordItem):
        state.frame.call_range = node.span
        return calls.call_target(state, resolved, arguments).attach_origins(
            state.get_origins(node.span)
        )
    value = state.monitor.monitor_call(
        state, node, operands, lambda: calls.call_target(state, resolved, arguments)
    )
    return _attach_predicate_reads(state, node, value, operands)


@EVALUATORS.register(tree.MethodCall)
def _evaluate_method_call(state: InterpreterState, node: tree.MethodCall, expected: Type) -> Value:
    name, frame = node.method.name, state.frame
    is_unwrap = name in _UNWRAP_METHODS and expected.head not in ("?", "unwrapped")
    expected_receiver = Type("unwrapped", (expected,)) if is_unwrap else UNKNOWN
    # Mutability is known only after method resolution; only a repeatable place is re-evaluated.
    can_reevaluate = is_repeatable(state, node.receiver)
    value, place = evaluate_place(state, node.receiver, mutable=False, expected=expected_receiver)
    if frame.is_entry and name in _UNWRAP_METHODS:
        state.monitor.escalate_failures(state, value)
    elif frame.is_entry and (name.startswith(_HANDLER_METHOD_PREFIXES) or name == "ok"):
        state.monitor.mark_handled(value)
    method = state.query_cache.run_query(
        _resolve_method, state.get_context(node.scope), node.method, value.type, expected
    )
    function = method.target.item if method else None
    takes_mutable_self = isinstance(function, FunctionItem) and function.receiver == "&mut"
    mutates = not method or method.borrow == "&mut" or takes_mutable_self
    if mutates and place is None and can_reevaluate:
        value, place = evaluate_place(state, node.receiver, mutable=True)
    elif mutates and place is None:
        _invalidate_root_variable(state, node.receiver)
    if method is None:
        operands = _evaluate_arguments(state, None, node.arguments, 1)
        return _call_unresolved_method(state, node, (value, place), operands)
    target = method.target
    operands = [(node.receiver.span, value)]
    arguments = []
    if node.arguments:
        operands += _evaluate_arguments(state, target, node.arguments, 1)
        arguments = [argument for _, argument in operands[1:]]

    def call_method() -> Value:
        referent, referent_place = state.memory.narrow_value(value), place
        for _ in range(method.deref_count):
            referent, referent_place = coercion.dereference_value(
                state, referent, referent_place, mutable=mutates
            )
        receiver = coercion.borrow_value(state, referent, referent_place, method.borrow)
        return calls.call_target(state, target, [receiver, *arguments])

    mutated_place = place if mutates and not value.type.is_reference else None
    return _attach_predicate_reads(
        state,
        node,
        state.monitor.monitor_call(state, node, operands, call_method, mutated_place),
        operands,
    )


def _resolve_method(
    context: method_resolution.ResolutionContext,
    segment: tree.Segment,
    receiver: Type,
    expected: Type,
) -> method_resolution.ResolvedMethod | None:
    if (method := method_resolution.find_method(context, receiver, segment.name)) is None:
        return None
    target = path_resolution.bind_generic_arguments(context, method.target, segment)
    return method._replace(target=call_resolution.bind_expected_type(target, expected))


def _find_root_variable(state: InterpreterState, node: tree.Expression) -> tree.Variable | None:
    node = expand_macro(state, node)
    if isinstance(node, tree.FieldExpression | tree.Index):
        return _find_root_variable(state, node.owner)
    if isinstance(node, tree.Unary) and node.operator == "*":
        return _find_root_variable(state, node.operand)
    return node if isinstance(node, tree.Variable) else None


def _invalidate_root_variable(state: InterpreterState, node: tree.Expression) -> None:
    if root := _find_root_variable(state, node):
        state.memory.invalidate_variables(state.frame.variables, [root.local])


def _call_unresolved_method(
    state: InterpreterState,
    node: tree.MethodCall,
    receiver: coercion.PlacedValue,
    operands: list[Operand],
) -> Value:
    value, place = receiver
    root = _find_root_variable(state, node.receiver)
    is_immutable = place and root and place.name == root.local.slot and not root.local.mutable
    if place and not is_immutable:
        state.memory.invalidate_place(place)
    operands = [(node.receiver.span, value), *operands]
    arguments = [argument for _, argument in operands]
    return state.monitor.monitor_call(
        state, node, operands, lambda: calls.evaluate_unresolved_call(state, arguments)
    )


@EVALUATORS.register(tree.Lambda)
def _evaluate_closure(state: InterpreterState, node: tree.Lambda, expected: Type) -> Value:
    frame = state.frame
    variables = frame.variables
    if node.is_move:
        variables = Variables()
        slots = (local.slot for local in node.referenced_locals)
        variables.update({slot: frame.variables[slot] for slot in slots if slot in frame.variables})
    closure = Closure(node, frame, variables)

    def check_body() -> None:
        state.memory.invalidate_reachable([closure])
        origins = state.get_origins(node.span)
        calls.call_closure(state, closure, [Unknown(origins=origins) for _ in node.parameters])

    # The analysed code may never call the closure, so evaluate its body here.
    if frame.is_entry or (state.summary and frame.code_kind == "library"):
        state.evaluate_speculatively(check_body)
    return (
        closure
        if not (node.is_async and node.parameters)
        else calls.evaluate_opaque_call(state, [closure], UNKNOWN)
    )


@EVALUATORS.register(tree.Await)
def _evaluate_await(state: InterpreterState, node: tree.Await, expected: Type) -> Value:
    future = state.evaluate(node.value)
    if not isinstance(future, PendingCall):
        return calls.evaluate_opaque_call(state, [future], UNKNOWN)
    call = node.value
    source_ranges = [node.value.span] * len(future.arguments)
    if isinstance(call, tree.Call | tree.MethodCall):
        source_ranges += [argument.span for argument in call.arguments]
    operands = list(
        zip(
            source_ranges[len(source_ranges) - len(future.arguments) :],
            future.arguments,
            strict=True,
        )
    )

    def await_future() -> Value:
        return calls.call_target(state, future.target, future.arguments, is_awaited=True)

    return state.monitor.monitor_call(state, call, operands, await_future)


@EVALUATORS.register(tree.Panic)
def _evaluate_panic(state: InterpreterState, node: tree.Panic, expected: Type) -> Value:
    guard = state.frame.guard
    message = state.evaluate(node.message)
    state.frame.guard = guard
    raise calls.create_panic(state, node.span, message)


@EVALUATORS.register(tree.Write)
def _evaluate_write(state: InterpreterState, node: tree.Write, expected: Type) -> Value:
    sink, place = evaluate_place(state, node.sink, mutable=True)
    message = state.evaluate(node.message)
    target = (
        sink
        if isinstance(sink, MutableReference)
        else coercion.borrow_value(state, sink, place, "&mut")
    )
    if sink.type.referent.is_standard("Formatter") and isinstance(message, StringValue):
        return calls.call_trait(
            state,
            "fmt",
            "Write",
            "write_str",
            sink.type.referent,
            [target, SharedReference(message)],
        )
    return calls.evaluate_opaque_call(
        state, [target], state.get_standard_type("result", "Result", UNIT.type, UNKNOWN)
    )
