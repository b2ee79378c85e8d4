"""The `forewarn_model` intrinsics that models call. See `docs/internals/models.md`."""

from __future__ import annotations

import ast
import re
import warnings

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.truth import NO, YES
from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.builtins import constructors
from forewarn.languages.python.domain import host_values
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import BoundMethod, Builtin, Function
from forewarn.languages.python.domain.classes import COMPILED, STR, Class
from forewarn.languages.python.domain.containers import Dict, List, Tuple
from forewarn.languages.python.domain.errors import PythonError, Suggestion
from forewarn.languages.python.domain.iterators import Generator, Iterator, Stream
from forewarn.languages.python.domain.mutable import STATE
from forewarn.languages.python.domain.unknowns import UNKNOWN_TYPES, Unknown, get_deferred_call
from forewarn.languages.python.domain.values import FALSE, NONE, TRUE, Const, Instance, get_string
from forewarn.languages.python.environment.python_environment import PythonEnvironment
from forewarn.languages.python.interpreter import (
    attributes,
    call_replay,
    calls,
    classes,
    comparisons,
    conditions,
    containers,
    folding,
    formatting,
    functions,
    generators,
    invalidation,
    iteration,
)
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils

MAX_PATTERN_LENGTH = 2_000
_RENAMED_MARKER = re.compile(r"(ClassVar|InitVar|KW_ONLY) as (\w+)")
_SCALARS = (int, float, complex, bool, str, bytes, tuple)


def _create_unknown(state: InterpreterState, *sources: Value, of: Value = NONE) -> Value:
    is_scalar = isinstance(of, Class) and of.host in _SCALARS
    return state.create_unknown(*sources, cls=of if isinstance(of, Class) and is_scalar else None)


def _is_certain(state: InterpreterState, value: Value) -> Value:
    if type(value) is Const and type(value.value) is bool:
        return TRUE if value.value else FALSE
    return TRUE if conditions.get_truth(state, value) is YES else FALSE


def _are_known(state: InterpreterState, *values: Value) -> Value:
    for value in values:
        if type(value) in UNKNOWN_TYPES:
            return FALSE
    return TRUE


def _are_concrete(state: InterpreterState, *values: Value) -> Value:
    for value in values:
        if type(value) is not Const and not host_values.is_concrete(value):
            return FALSE
    return TRUE


def _invalidate_values(state: InterpreterState, *values: Value) -> Value:
    invalidation.invalidate_reachable(state, values)
    return NONE


def _create_opaque_instance(state: InterpreterState, cls: Value) -> Value:
    return calls.create_opaque_instance(cls) if isinstance(cls, Class) else state.create_unknown()


def _assume_instance(state: InterpreterState, value: Value, cls: Value) -> Value:
    """Treat an unknown `value` as an instance of `cls`, replaying its recorded method calls."""
    if not isinstance(value, Unknown) or value.cls is not None or not isinstance(cls, Class):
        return value
    derived = get_deferred_call(value)
    if derived is not None and isinstance(
        classes.find_member(state, cls, derived.method), Function
    ):
        receiver = _assume_instance(state, derived.receiver, cls)
        if isinstance(receiver, Instance):
            method = attributes.get_attribute(state, receiver, derived.method)
            replayed = calls.call_value(state, method, derived.arguments)
            if (
                isinstance(replayed, Instance)
                and cls in replayed.cls.mro
                and not replayed.is_frozen
            ):
                replayed.origins = value.origins
                return replayed
    instance = calls.create_opaque_instance(cls)
    instance.origins = value.origins
    return instance


def _add_suggestion(
    state: InterpreterState, title: Value, value: Value | None, template: Value, safe: Value = FALSE
) -> Value:
    title_text, pattern = get_string(title), get_string(template)
    if title_text and pattern:
        is_safe = conditions.get_truth(state, safe) is YES
        state.evidence.suggestions.append(
            (state.frame, Suggestion(title_text, value, pattern, is_safe))
        )
    return NONE


def _advance_generator(state: InterpreterState, generator: Value) -> Value:
    item = (
        generators.advance_generator(state, generator) if isinstance(generator, Generator) else None
    )
    return state.create_unknown() if item is None else item


def _create_unbounded_iterator(state: InterpreterState, source: Value) -> Value:
    return Iterator(Stream(iteration.exhaust_iterable(state, source).items, complete=False))


def _get_own_members(state: InterpreterState, cls: Value, only: Value = NONE) -> Value:
    if not isinstance(cls, Class):
        return state.create_unknown()
    names = classes.list_own_names(cls) if (name := get_string(only)) is None else [name]
    members = [(Const(name), classes.get_own_member(cls, name)) for name in names]
    return Dict(containers.build_entries(state, [(k, v) for k, v in members if v is not None]))


def _get_class_annotations(state: InterpreterState, cls: Value) -> Value:
    if not isinstance(cls, Class):
        return state.create_unknown()
    if cls.source and cls.source.is_user:
        state.abandon_recording()
    renamed = dict(_RENAMED_MARKER.findall(cls.source.text if cls.source else ""))
    texts = {name: ast.unparse(annotation) for name, annotation in cls.fields.items()}
    for marker, alias in renamed.items():
        texts = {name: re.sub(rf"^('?){alias}\b", rf"\1{marker}", t) for name, t in texts.items()}
    return host_values.from_host(texts)


def _list_parameters(state: InterpreterState, function: Value, empty: Value) -> Value:
    """Return (name, kind, default) per parameter of `function`, with `inspect`'s kind numbers."""
    if isinstance(function, BoundMethod):
        parameters = _list_parameters(state, function.function, empty)
        is_plain = isinstance(function.function, Function) and function.function.node.args.args
        return (
            List(parameters.items[1:])
            if isinstance(parameters, List) and parameters.items and is_plain
            else state.create_unknown()
        )
    if not isinstance(function, Function) or function.source.is_model or STATE in function.slots:
        return state.create_unknown()
    signature = functions.get_signature(function.node)
    kinds = [
        *((name, int(name in signature.by_keyword)) for name in signature.positional),
        *([(signature.star, 2)] if signature.star else []),
        *((name, 3) for name in signature.keyword_only),
        *([(signature.double_star, 4)] if signature.double_star else []),
    ]
    defaults = function.defaults
    return List([Tuple([Const(n), Const(kind), defaults.get(n, empty)]) for n, kind in kinds])


def _compile_pattern(state: InterpreterState, pattern: Value, flags: Value) -> Value:
    """Return the compiled `pattern`, or the error message if it is invalid."""
    if not isinstance(pattern, Const) or not isinstance(flags, Const):
        return state.create_unknown(pattern)
    if isinstance(pattern.value, re.Pattern):
        return pattern
    is_text = isinstance(pattern.value, (str, bytes)) and len(pattern.value) <= MAX_PATTERN_LENGTH
    if not is_text or not isinstance(flags.value, int) or flags.value & re.DEBUG:
        return state.create_unknown(pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            return Const(re.compile(pattern.value, flags.value), pattern.origins)
    except re.error as error:
        if folding.may_differ_on_target(state, error.msg):
            return state.create_unknown(pattern)
        return Const(str(error), pattern.origins)
    except (ValueError, OverflowError, RecursionError):
        return state.create_unknown(pattern)


def _is_import_time(state: InterpreterState) -> Value:
    frame = state.frame
    while frame.caller is not None:
        frame = frame.caller
    return Const(frame.cursor is not None and not frame.source.is_user)


def _assume_unset(state: InterpreterState, name: Value) -> Value:
    libraries, variable = state.modules.libraries, get_string(name) or ""
    if variable in libraries.set_variables:
        return FALSE
    libraries.assumed_unset.add(variable)
    return TRUE


def _is_same_unknown(state: InterpreterState, first: Value, second: Value) -> Value:
    if not (isinstance(first, Unknown) and isinstance(second, Unknown)):
        return Const(False)
    one, other = (value if value.copy_of is None else value.copy_of for value in (first, second))
    return Const(one is other)


def _is_name_mentioned(state: InterpreterState, name: Value, here: Value = FALSE) -> Value:
    includes_entry = conditions.get_truth(state, here) is YES
    text = get_string(name) or ""
    return Const(call_replay.answer_mention(state, text, includes_entry=includes_entry))


def _get_suspension_kind(state: InterpreterState, function: Value) -> Value:
    function = function.function if isinstance(function, BoundMethod) else function
    if not isinstance(function, Function):
        return Const("") if isinstance(function, Class) else state.create_unknown(cls=STR)
    is_async = isinstance(function.node, ast.AsyncFunctionDef)
    if ast_utils.is_generator(function.node):
        return Const("async generator" if is_async else "generator")
    return Const("coroutine" if is_async else "")


def _call_memoized(
    state: InterpreterState, function: Value, positional: Value, keyword_dict: Value
) -> Value:
    """Call the memoized `function`. Abort on an error if an earlier result may be cached."""
    keywords = containers.get_entries(keyword_dict)
    if not isinstance(positional, Tuple) or not keywords.complete:
        return calls.evaluate_opaque_call(state, [function, positional, keyword_dict])
    arguments = Arguments(
        list(positional.items), {str(k): v for k, (_, v) in keywords.known.items()}
    )
    try:
        result = calls.call_value(state, function, arguments)
    except PythonError:
        state.abandon_recording()
        if any(
            _may_arguments_be_equal(state, arguments, cached)
            for cached in state.cached_calls.get(function, ())
        ):
            raise AnalysisAborted from None
        raise
    state.cached_calls.setdefault(function, []).append(arguments)
    return result


def _may_arguments_be_equal(state: InterpreterState, first: Arguments, second: Arguments) -> bool:
    return (
        comparisons.is_equal(state, Tuple(first.list_values()), Tuple(second.list_values()))
        is not NO
    )


def _refund_steps(state: InterpreterState, steps: Value) -> Value:
    if isinstance(steps, Const) and not state.is_conditional:
        state.budget.refund_steps(steps.value)
    return NONE


def _attach_origins(state: InterpreterState, value: Value, *sources: Value) -> Value:
    origins = collect_origins(sources)
    if isinstance(value, Const):
        return Const(value.value, origins)
    if isinstance(value, Instance) and not value.is_frozen and not value.origins:
        value.origins = origins
    return value


_FUNCTIONS: FunctionTable = {
    "unknown": _create_unknown,
    "known": _are_known,
    "concrete": _are_concrete,
    "certainly": _is_certain,
    "invalidate": _invalidate_values,
    "create_opaque_instance": _create_opaque_instance,
    "assume_instance": _assume_instance,
    "with_origins": _attach_origins,
    "suggest": _add_suggestion,
    "suggest_method": lambda state, title, name, safe=FALSE: _add_suggestion(
        state, title, None, name, safe
    ),
    "index": constructors.convert_to_index,
    "advance_generator": _advance_generator,
    "create_unbounded_iterator": _create_unbounded_iterator,
    "get_own_members": _get_own_members,
    "get_class_annotations": _get_class_annotations,
    "list_parameters": _list_parameters,
    "compile_pattern": _compile_pattern,
    "bind_method": lambda state, function, receiver: BoundMethod(function, receiver),
    "is_import_time": _is_import_time,
    "assume_unset": _assume_unset,
    "is_same_unknown": _is_same_unknown,
    "create_approximate_string": lambda state, text: formatting.concatenate_strings(
        [text], exact=False
    ),
    "refund_steps": _refund_steps,
    "call_memoized": _call_memoized,
    "get_suspension_kind": _get_suspension_kind,
    "has_unknown_context": lambda state: Const(
        state.is_standalone or state.opaque_manager_count > 0
    ),
    "is_name_mentioned": _is_name_mentioned,
    "is_standalone": lambda state: Const(state.is_standalone),
}


def create_intrinsic_members(environment: PythonEnvironment) -> dict[str, Value]:
    return {
        **{name: Builtin(name, implementation) for name, implementation in _FUNCTIONS.items()},
        "Compiled": COMPILED,
        "PYTHON_VERSION": host_values.from_host(environment.version),
        "PLATFORM": Const(environment.platform),
    }
