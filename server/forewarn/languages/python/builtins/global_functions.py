"""The built-in functions, except those implemented in Python in `models/builtins.py`."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable

from forewarn.absint.truth import MAYBE, NO, YES, Truth
from forewarn.absint.values import Value, derive_origins
from forewarn.languages.python.builtins import dynamic, host_functions, sequences
from forewarn.languages.python.domain.callables import Builtin, Function
from forewarn.languages.python.domain.classes import BOOL, INT, STR, Class, get_builtin_class
from forewarn.languages.python.domain.containers import Globals, List, Tuple
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE
from forewarn.languages.python.domain.unknowns import Native, PossiblyUnbound, Unknown
from forewarn.languages.python.domain.values import (
    FALSE,
    NONE,
    NOT_IMPLEMENTED,
    TRUE,
    Const,
    Instance,
    from_truth,
    get_string,
    is_none,
    unwrap_payload,
)
from forewarn.languages.python.domain.views import InstanceDict
from forewarn.languages.python.interpreter import (
    attribute_writes,
    attributes,
    calls,
    classes,
    containers,
    folding,
    formatting,
    handlers,
    invalidation,
    operators,
    type_relations,
)
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.state import InterpreterState


def get_length(state: InterpreterState, value: Value) -> Value:
    if type(value) is Tuple:
        return Const(len(value.items), value.origins)
    if type(value) is List:
        return containers.get_length(value)
    if (result := calls.call_special_method(state, value, "__len__")) is not None:
        return (
            result if isinstance(result, Const) else Unknown(result.origins or value.origins, INT)
        )
    inner = unwrap_payload(value)
    if containers.is_container(inner):
        return containers.get_length(inner)
    if isinstance(inner, Const):
        return folding.fold_constant(state, lambda: len(inner.value), inner)
    if isinstance(inner, (Unknown, Native)):
        return state.create_unknown(inner, cls=INT)
    state.raise_error(
        TypeError, f"object of type {type_relations.get_class_name(value)!r} has no len()", value
    )


def _probe_attribute(state: InterpreterState, owner: Value, name: Value) -> Value | None:
    """Look up `name` on `owner`: None if it is absent, and `PossiblyUnbound` if it may be."""
    attribute_name = get_string(name)
    if attribute_name is None:
        invalidation.invalidate_reachable(state, [owner])
        return PossiblyUnbound(state.create_unknown(owner, name).origins)
    start_index, opaque_count = (
        len(state.evidence.possible_exceptions),
        state.evidence.opaque_operation_count,
    )
    try:
        value = attributes.lookup_attribute(state, owner, attribute_name)
    except PythonError as error:
        if not handlers.is_error_of_type(error, AttributeError):
            raise
        return None
    possible_errors = state.evidence.possible_exceptions[start_index:]
    if possible_errors:
        state.evidence.possible_exceptions[start_index:] = [
            possible_error
            for possible_error in possible_errors
            if not handlers.is_error_of_type(possible_error, AttributeError)
        ]
    may_be_unbound = (
        isinstance(owner, Module)
        and owner.namespace
        and attribute_name in owner.namespace.conditional_names
    )
    may_have_raised = state.evidence.opaque_operation_count > opaque_count and isinstance(
        value, Unknown
    )
    if value is not None and (
        may_be_unbound
        or may_have_raised
        or len(state.evidence.possible_exceptions) < start_index + len(possible_errors)
    ):
        invalidation.invalidate_reachable(state, [value])
        return PossiblyUnbound(value.origins)
    if value is None and name.origins and isinstance(owner, (Module, Class)):
        is_module = isinstance(owner, Module)
        member_names = owner.namespace.list_names() if is_module and owner.namespace else ()
        state.evidence.record_comparison(name, map(Const, member_names))
    return value


def _has_attribute(state: InterpreterState, owner: Value, name: Value) -> Value:
    value = _probe_attribute(state, owner, name)
    is_present = MAYBE if type(value) in (PossiblyUnbound, Native) else NO if value is None else YES
    return from_truth(is_present, owner, name)


def _get_attribute(
    state: InterpreterState, owner: Value, name: Value, default: Value | None = None
) -> Value:
    attribute_name = get_string(name)
    if default is None and attribute_name is not None:
        return attributes.get_attribute(state, owner, attribute_name)
    value = _probe_attribute(state, owner, name)
    if type(value) in (PossiblyUnbound, Native) or (value is None and default is None):
        invalidation.invalidate_reachable(state, [] if default is None else [default])
        return Unknown(derive_origins(owner.origins, attribute_name) if attribute_name else ())
    return default if value is None else value  # type: ignore[return-value]


def set_attribute(state: InterpreterState, owner: Value, name: Value, value: Value) -> Value:
    if isinstance(owner, Globals):
        containers.set_entry(state, owner, name, value)
        return NONE
    if (attribute_name := get_string(name)) is not None:
        attribute_writes.set_attribute(state, owner, attribute_name, value)
        return NONE
    state.evidence.opaque_operation_count += 1
    invalidation.invalidate_reachable(state, [value])
    if isinstance(owner, Instance):
        invalidation.invalidate_reachable(state, invalidation.invalidate_fields(state, owner))
    elif isinstance(owner, Class):
        state.undo_log.write_slot(owner.slots, STATE, CLOBBERED)
        state.escapes.opened_owners |= {owner.name}
    elif isinstance(owner, Module):
        state.escapes.opened_owners |= {owner.name.rpartition(".")[2]}
        dynamic.invalidate_globals(state, owner)
    return NONE


def _delete_attribute(state: InterpreterState, owner: Value, name: Value) -> Value:
    if (attribute_name := get_string(name)) is None:
        return set_attribute(state, owner, name, NONE)
    attribute_writes.delete_attribute(state, owner, attribute_name)
    return NONE


def _get_vars(state: InterpreterState, owner: Value | None = None) -> Value:
    if owner is None:
        return dynamic.get_locals(state)
    return (
        InstanceDict(owner)
        if isinstance(owner, (Instance, Function))
        else state.create_unknown(owner)
    )


def _list_attributes(state: InterpreterState, owner: Value) -> Value:
    if not isinstance(owner, Instance) or owner.slots.get(STATE) == CLOBBERED:
        return List(None)
    if owner.cls.has_opaque_base or any(base.has_opaque_metaclass for base in owner.cls.mro):
        return List(None)
    names = {name for name in owner.slots if name != STATE}
    for cls in owner.cls.mro:
        names.update(vars(cls.host) if cls.host else classes.list_own_names(cls))
    return List([Const(name) for name in sorted(names)])


def _create_numeric_function(function: Callable[..., object], hook: str) -> Callable[..., Value]:
    fold = host_functions.create_folding_wrapper(function)

    def call_numeric(state: InterpreterState, value: Value, *rest: Value) -> Value:
        result = calls.call_special_method(state, value, hook, *rest)
        if result is not None:
            return result
        if function is round and not all(_is_small_integer(argument) for argument in rest):
            return state.create_unknown(value)
        if isinstance(value, Unknown) and value.cls is not None and not rest:
            return state.create_unknown(value, cls=INT if function is round else value.cls)
        return fold(state, value, *rest)

    return call_numeric


def _is_small_integer(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, int) and abs(value.value) < 400


def _compute_divmod(state: InterpreterState, left: Value, right: Value) -> Value:
    if isinstance(left, Instance) or isinstance(right, Instance):
        return state.create_unknown(left, right)
    return Tuple(
        [operators.evaluate_binary(state, kind, left, right) for kind in (ast.FloorDiv, ast.Mod)]
    )


def _compute_power(state: InterpreterState, base: Value, exp: Value, mod: Value = NONE) -> Value:
    return (
        operators.evaluate_binary(state, ast.Pow, base, exp)
        if is_none(mod)
        else state.create_unknown(base, exp)
    )


def _compute_hash(state: InterpreterState, value: Value) -> Value:
    if containers.to_host_key(state, value) is containers.NO_KEY:
        state.evidence.opaque_operation_count += 1
    return Unknown(value.origins, INT)


def _format_value(state: InterpreterState, value: Value, spec: Value | None = None) -> Value:
    return formatting.format_field(state, value, None, "" if spec is None else get_string(spec))


def _create_function_table() -> FunctionTable:
    return {
        **sequences.FUNCTIONS,
        **dynamic.FUNCTIONS,
        "len": get_length,
        "isinstance": lambda state, value, cls: _create_type_test_result(
            type_relations.is_instance(state, value, cls), value
        ),
        "issubclass": lambda state, value, cls: from_truth(
            type_relations.is_subclass(state, value, cls), value
        ),
        "callable": lambda state, value: _create_type_test_result(
            type_relations.is_callable(state, value), value
        ),
        "hasattr": _has_attribute,
        "getattr": _get_attribute,
        "setattr": set_attribute,
        "delattr": _delete_attribute,
        "vars": _get_vars,
        "dir": _list_attributes,
        "abs": _create_numeric_function(abs, "__abs__"),
        "round": _create_numeric_function(round, "__round__"),
        "divmod": _compute_divmod,
        "pow": _compute_power,
        "hash": _compute_hash,
        "id": lambda state, value: Unknown((), INT),
        "repr": lambda state, value: formatting.to_string(state, value, "r"),
        "format": _format_value,
        "print": lambda state, *arguments, **keywords: NONE,
        "input": lambda state, *arguments: state.create_unknown(cls=STR),
        "ord": host_functions.create_folding_wrapper(ord, INT),
        **{
            function.__name__: host_functions.create_folding_wrapper(function, STR)
            for function in (chr, bin, hex, oct)
        },
    }


def _create_type_test_result(truth: Truth, value: Value) -> Value:
    """Return `truth` with the origins of `value.__class__`: a type test checks no contents."""
    if not value.origins:
        return TRUE if truth is YES else FALSE if truth is NO else Unknown((), BOOL)
    origins = derive_origins(value.origins, "__class__")
    return Unknown(origins, BOOL) if truth is MAYBE else Const(truth is YES, origins)


def create_builtins_members() -> dict[str, Value]:
    functions = {
        name: Builtin(name, implementation)
        for name, implementation in _create_function_table().items()
    }
    modelled_names = ("map", "filter", "sentinel")
    types = {
        name: get_builtin_class(host)
        for name, host in vars(builtins).items()
        if isinstance(host, type) and name not in modelled_names and not name.startswith("_")
    }
    constants = {"NotImplemented": NOT_IMPLEMENTED, "Ellipsis": Const(...), "__debug__": TRUE}
    return {**types, **functions, **constants}
