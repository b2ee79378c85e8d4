"""Calls, and the assumed effects of a call that cannot be evaluated."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from forewarn.absint import undo_log
from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import Scope, ScopeExit
from forewarn.absint.undo_log import Savepoint, Store
from forewarn.absint.values import Value, merge_origins
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import (
    BoundMethod,
    Builtin,
    Function,
    Method,
    MethodWrapper,
)
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import HashContainer, List, Tuple
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.frames import Frame, Node
from forewarn.languages.python.domain.iterators import Generator
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE, Mutable
from forewarn.languages.python.domain.unknowns import (
    Native,
    PossiblyUnbound,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import NONE, Instance
from forewarn.languages.python.interpreter import (
    attributes,
    budget_policy,
    builtin_calls,
    call_replay,
    classes,
    concurrency,
    functions,
    invalidation,
    type_relations,
)
from forewarn.languages.python.interpreter.state import CompiledStatement, InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import SourceKind
from forewarn.languages.python.syntax.write_scan import CONSTRUCTORS

_MUTATING_METHODS = ("__setitem__", "__delitem__", "__next__", "__enter__", "__exit__")


def evaluate_call(
    state: InterpreterState, node: ast.expr, callee: Value, arguments: Arguments
) -> Value:
    """Call `callee` from `node` of the current frame."""
    frame = state.frame
    frame.node = node
    if not frame.source.is_user:
        return call_value(state, callee, arguments)
    start_time = undo_log.next_timestamp()
    concurrency.observe_call(state, node, callee, arguments)
    observers = state.observers if frame.is_checked else None
    result = (
        observers.operations.evaluate_call(node, callee, arguments)
        if observers
        else call_value(state, callee, arguments)
    )
    return attach_origin(state, node, result, start_time)


def attach_origin(state: InterpreterState, node: Node, result: Value, start_time: int) -> Value:
    """Return `result` with `node` as an origin, if it is unknown or newer than `start_time`."""
    origin = state.frame.source.get_origins(node)
    if type(result) is Unknown:
        marked = Unknown(merge_origins(origin, result.origins), result.cls)
        marked.not_none = result.not_none
        marked.copy_of = result if result.copy_of is None else result.copy_of
        return marked
    is_new = (
        isinstance(result, Mutable)
        and not result.is_frozen
        and result.slots.created_at > start_time
    )
    if is_new and isinstance(result, (Instance, List, HashContainer)):
        result.origins = merge_origins(origin, result.origins)
    return result


def call_value(state: InterpreterState, callee: Value, arguments: Arguments) -> Value:
    while type(callee) is BoundMethod:
        arguments = arguments.replace_positional([callee.receiver, *arguments.positional])
        callee = callee.function
    if type(callee) is Function:
        return call_function(state, callee, arguments)
    if not state.frame.source.is_model:
        state.budget.consume_step()
    if isinstance(callee, Builtin):
        return builtin_calls.call_builtin(state, callee, arguments)
    if type(callee) is Class:
        if callee.host is not None:
            return builtin_calls.construct_builtin(state, callee.host, arguments)
        hook = attributes.find_special_method(state, callee, "__call__")
        if isinstance(hook, (BoundMethod, ProbableValue)):
            return call_value(state, hook, arguments)
        return construct_instance(state, callee, arguments)
    if type(callee) is Native:
        state.evidence.opaque_call_count += 1
        _invalidate_out_argument(state, arguments)
        invalidation.invalidate_native_arguments(state, arguments.list_values())
        result = state.create_unknown(*arguments.list_values())
        # A capitalised name indicates a class, whose call returns an instance.
        result.not_none = callee.name.rpartition(".")[2].lstrip("_")[:1].isupper()
        return result
    if type(callee) is MethodWrapper:
        return call_value(state, callee.function, arguments)
    if (hook := attributes.find_special_method(state, callee, "__call__")) is not None:
        if not isinstance(hook, Unknown):
            return call_value(state, hook, arguments)
        return evaluate_opaque_call(state, [callee, hook, *arguments.list_values()])
    if type_relations.get_class(callee) is not None:
        state.raise_error(
            TypeError, f"{type_relations.get_class_name(callee)!r} object is not callable"
        )
    _invalidate_out_argument(state, arguments)
    return evaluate_opaque_call(state, [callee, *arguments.list_values()])


def _invalidate_out_argument(state: InterpreterState, arguments: Arguments) -> None:
    """Invalidate the `out` keyword argument, which array libraries may resize."""
    if (output := arguments.keywords.get("out")) is None:
        return
    for array in output.items if isinstance(output, Tuple) else [output]:
        if isinstance(array, Instance) and not array.is_frozen:
            invalidation.invalidate_reachable(state, invalidation.invalidate_fields(state, array))


def call_method(state: InterpreterState, receiver: Value, name: str, *arguments: Value) -> Value:
    method = attributes.get_attribute(state, receiver, name)
    if isinstance(method, Unknown):
        invalidation.invalidate_reachable(state, [receiver])
    return call_value(state, method, Arguments(list(arguments)))


def call_special_method(
    state: InterpreterState, receiver: Value, name: str, *arguments: Value
) -> Value | None:
    """Call the special method `name`; return None if the class of `receiver` defines none."""
    if type(receiver) is not Instance and type(receiver) is not Class:
        return None
    method = attributes.find_special_method(state, receiver, name)
    if method is None:
        return None
    if type(method) is BoundMethod:
        return call_value(state, method.function, Arguments([method.receiver, *arguments]))
    if isinstance(method, Unknown):
        is_mutating = name in _MUTATING_METHODS or name.startswith("__i")
        if is_mutating and name not in ("__iter__", "__int__", "__index__", "__invert__"):
            invalidation.invalidate_reachable(state, [receiver, *arguments])
        return state.create_unknown(receiver, *arguments)
    return call_value(state, method, Arguments(list(arguments)))


def evaluate_opaque_call(state: InterpreterState, arguments: Sequence[Value]) -> Unknown:
    state.evidence.opaque_call_count += 1
    invalidation.invalidate_reachable(
        state,
        [value.candidate if isinstance(value, ProbableValue) else value for value in arguments],
    )
    return state.create_unknown(*arguments)


def construct_instance(state: InterpreterState, cls: Class, arguments: Arguments) -> Value:
    if cls.host is not None:
        return builtin_calls.construct_builtin(state, cls.host, arguments)
    allocator = classes.find_member(state, cls, "__new__")
    if isinstance(allocator, MethodWrapper):
        allocator = allocator.function
    if isinstance(allocator, (Function, Method)):
        instance = call_value(
            state, allocator, arguments.replace_positional([cls, *arguments.positional])
        )
    elif type(allocator) is PossiblyUnbound and not cls.has_opaque_metaclass:
        instance = Instance(cls)
    else:
        instance = Instance(cls)
        invalidation.invalidate_fields(state, instance)
        evaluate_opaque_call(state, arguments.list_values())
        return (
            instance
            if cls.has_opaque_metaclass and type(allocator) is PossiblyUnbound
            else ProbableValue(instance)
        )
    if not isinstance(instance, Instance):
        return (
            ProbableValue(create_opaque_instance(cls), instance.origins)
            if type(instance) is Unknown
            else instance
        )
    if cls in instance.cls.mro:
        initialise_instance(state, instance, arguments)
    return instance


def create_opaque_instance(cls: Class) -> Instance:
    """Return an instance of `cls` whose fields are all unknown."""
    instance = Instance(cls)
    instance.may_alias = True
    instance.slots[STATE] = CLOBBERED
    return instance


def initialise_instance(state: InterpreterState, instance: Instance, arguments: Arguments) -> None:
    initialiser = classes.find_member(state, instance.cls, "__init__")
    if initialiser is None or isinstance(initialiser, Unknown):
        invalidation.invalidate_fields(state, instance)
        evaluate_opaque_call(state, arguments.list_values())
    else:
        call_value(
            state, attributes.bind_member(state, initialiser, instance, instance.cls), arguments
        )


def call_function(state: InterpreterState, function: Function, arguments: Arguments) -> Value:
    source = function.source
    state.budget.consume_step(source.step_cost)
    if STATE in function.slots or state.depth >= budget_policy.MAX_CALL_DEPTH:
        return evaluate_opaque_call(state, [function, *arguments.list_values()])
    compiled = function.node.__dict__.get("_compiled") or functions.compile_function(
        function.node, source
    )
    if state.frame.source.is_user and not (source.is_user or compiled.is_generator):
        return call_replay.run_library_call(
            state,
            function,
            arguments.list_values(),
            (*arguments.keywords, arguments.has_unknown_positional, arguments.has_unknown_keywords),
            partial(_enter_function, state, function, compiled, arguments),
        )
    return _enter_function(state, function, compiled, arguments)


def _enter_function(
    state: InterpreterState,
    function: Function,
    compiled: functions.CompiledFunction,
    arguments: Arguments,
) -> Value:
    source, savepoint = function.source, Savepoint(state.undo_log)
    if source.is_user:
        state.abandon_recording()
    try:
        frame = Frame(source, function.module, function.closure)
        frame.function = function
        frame.owner = function.owner
        try:
            functions.bind_arguments(
                state, function, compiled.signature, arguments, frame.variables
            )
        except PythonError:
            if not source.is_model:
                raise
            # A model declines a call signature that it does not support.
            _invalidate_out_argument(state, arguments)
            return evaluate_opaque_call(state, arguments.list_values())
        if not (compiled.is_generator or compiled.is_async):
            return run_frame(state, frame, compiled.body, arguments, savepoint)
        if compiled.is_generator and compiled.is_async:
            return evaluate_opaque_call(state, [function, *arguments.list_values()])
        return Generator(frame, compiled.body, is_coroutine=compiled.is_async)
    finally:
        state.undo_log.release_savepoint(savepoint)


def run_frame(
    state: InterpreterState,
    frame: Frame,
    body: CompiledStatement,
    arguments: Arguments,
    savepoint: Savepoint,
) -> Value:
    """Run `body` in `frame` on a call budget. If that is exhausted, invalidate `arguments`."""
    callee_source, caller_source, budget = frame.source, state.frame.source, state.budget
    is_within_model = callee_source.is_model and caller_source.is_model
    if is_within_model and (budget.is_in_conditional_call or not state.is_conditional):
        # A model and its helpers count as one operation.
        return _run_body(state, frame, body, arguments, savepoint)
    paths = state.paths
    spent, branch_depth, exit_count = budget.spent, paths.branch_depth, state.outer_exit_count
    is_outermost = False
    if caller_source.is_user:
        budget.start_user_call()
        # Whatever the user's own branches decide, the callee is evaluated in full.
        paths.branch_depth, state.outer_exit_count = 0, len(paths.pending_exits)
        steps = None if callee_source.is_user else budget.get_library_call_steps()
        outer_budget = budget.start_nested_code(steps)
    elif state.is_conditional:
        is_outermost, budget.is_in_conditional_call = not budget.is_in_conditional_call, True
        steps = None if is_within_model else budget.get_conditional_limit(callee_source.is_model)
        is_exhausting = (
            not callee_source.is_user
            and budget.exhaustion_counts.get(frame.function, 0)
            >= budget_policy.MAX_EXHAUSTION_COUNT
        )
        outer_budget = budget.start_nested_code(
            budget_policy.STEPS_AFTER_REPEATED_EXHAUSTION if is_exhausting else steps
        )
    else:
        outer_budget = budget.start_nested_code()
    if callee_source.is_user and not state.is_conditional:
        budget.limit = max(
            budget.limit, budget.ceiling - budget_policy.STEPS_RESERVED_PER_FRAME * state.depth
        )
    was_prioritized = budget.is_in_prioritized_call
    is_prioritized = frame.function is not None and budget.is_prioritized(frame.function)
    if is_prioritized or callee_source.is_user:
        state.abandon_recording()
    if is_prioritized and not was_prioritized:
        budget.limit, budget.conditional_steps = (
            max(budget.limit, spent + budget_policy.STEPS_PER_PRIORITIZED_CALL),
            0,
        )
        budget.is_in_prioritized_call = True
    try:
        return _run_body(state, frame, body, arguments, savepoint)
    finally:
        if is_outermost:
            budget.finish_conditional_call(frame, budget.spent - spent)
        paths.branch_depth, state.outer_exit_count = branch_depth, exit_count
        budget.is_in_prioritized_call = was_prioritized
        required_steps = budget.finish_nested_code(outer_budget)
        if caller_source.is_user:
            budget.required_call_steps = required_steps
        if callee_source.is_user or is_prioritized:
            limit = budget.limit
            # The user's functions do not use up the budget of a library function that calls them.
            budget.limit = min(limit + budget.spent - spent, max(limit, budget.ceiling))


def _run_body(
    state: InterpreterState,
    frame: Frame,
    body: CompiledStatement,
    arguments: Arguments,
    savepoint: Savepoint,
) -> Value:
    scope: Scope[Value] = Scope(savepoint)
    frame.scope = scope
    frame.caller = caller = state.frame
    state.frame = frame
    state.depth += 1
    try:
        try:
            returned = body(state, frame)
        except BaseException as exception:
            if not scope.is_ended_by(exception):
                raise
            return state.paths.close_scope(scope, exception, _get_dead_variables(frame))
        result = NONE if returned is None else returned
        if not scope.exits:
            return result
        return state.paths.close_scope(scope, ScopeExit(scope, result), _get_dead_variables(frame))
    except (AnalysisAborted, PythonError) as error:
        if isinstance(error, PythonError) and not _is_model_defect(frame, error):
            raise
        return _abort_call(state, frame, arguments.list_values(), savepoint)
    finally:
        state.frame = caller
        state.depth -= 1


def _get_dead_variables(frame: Frame) -> Store | None:
    function = frame.function
    return None if function is None or ast_utils.has_closures(function.node) else frame.variables


def _is_model_defect(caught_in: Frame, error: PythonError) -> bool:
    """Return whether `error` is a case that a model omits: models report failures by `raise`."""
    if not error.is_implicit or error.mismatched_function is not None or not error.traceback:
        return False
    frame, node = error.traceback[0]
    return caught_in.source.is_model and frame.source.is_model and not isinstance(node, ast.Raise)


def _abort_call(
    state: InterpreterState, frame: Frame, arguments: Sequence[Value], savepoint: Savepoint
) -> Value:
    state.evidence.opaque_call_count += 1
    frame.is_aborted = True
    function = frame.function
    if function is not None and frame.source.kind is SourceKind.LIBRARY:
        current_line = frame.node.lineno if frame.node else 0
        remaining_lines = (
            line
            for line in ast_utils.find_unhandled_raise_lines(function.node)
            if line >= current_line
        )
        state.evidence.unreached_raises += [
            ((frame.source.path, line), state.depth) for line in remaining_lines
        ]
    invalidation.invalidate_written_slots(
        state,
        [
            write
            for write in state.undo_log.list_writes(savepoint)
            if write[0] is not frame.variables
        ],
    )
    reachable = [*arguments, *([] if function is None else [function])]
    sets_any_field = function is not None and function.name in (*CONSTRUCTORS, "__setattr__")
    if sets_any_field and arguments and isinstance(arguments[0], Instance):
        reachable += invalidation.invalidate_fields(state, arguments[0])
    invalidation.invalidate_reachable(state, reachable, frame.source)
    return state.create_unknown(*arguments)
