"""The methods of built-in classes."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any

from forewarn.absint.values import Value
from forewarn.languages.python.builtins import (
    constructors,
    global_functions,
    host_functions,
    mappings,
    sequences,
    sets,
)
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Builtin, Method, Property
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Dict, List, Set, Tuple
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import (
    NONE,
    Instance,
    from_truth,
    get_string,
    unwrap_payload,
)
from forewarn.languages.python.domain.views import InstanceDict
from forewarn.languages.python.interpreter import (
    attribute_writes,
    attributes,
    calls,
    comparisons,
    formatting,
    invalidation,
    iteration,
    operators,
    subscripts,
    type_relations,
)
from forewarn.languages.python.interpreter.builtin_calls import evaluate_unmodelled_call
from forewarn.languages.python.interpreter.builtin_registry import FunctionTable
from forewarn.languages.python.interpreter.state import InterpreterState

_IMMUTABLE = (str, bytes, int, bool, float, complex, range, re.Pattern, re.Match)


def _require_receiver_type(
    expected: Any, implementation: Callable[..., Value]
) -> Callable[..., Value]:
    """Wrap `implementation` so that a call is opaque unless its receiver is an `expected`."""
    code = implementation.__code__
    required_count = code.co_argcount - len(implementation.__defaults__ or ()) - 2
    max_count = sys.maxsize if code.co_flags & 0x04 else code.co_argcount - 2
    takes_keywords = bool(code.co_flags & 0x08)

    def call_checked(
        state: InterpreterState, self: Value, /, *arguments: Value, **keywords: Value
    ) -> Value:
        receiver = unwrap_payload(self) if type(self) is Instance else self
        if (
            isinstance(receiver, expected)
            and required_count <= len(arguments) + len(keywords)
            and len(arguments) <= max_count
            and (takes_keywords or not keywords)
        ):
            return implementation(state, receiver, *arguments, **keywords)
        return evaluate_unmodelled_call(state, self, *arguments, **keywords)

    return call_checked


def _return_none(state: InterpreterState, /, *arguments: Value, **keywords: Value) -> Value:
    return NONE


def _set_attribute(state: InterpreterState, self: Value, name: Value, value: Value) -> Value:
    attribute_name = get_string(name)
    if attribute_name is None or not isinstance(self, Instance):
        return global_functions.set_attribute(state, self, name, value)
    attribute_writes.set_instance_attribute(state, self, attribute_name, value)
    return NONE


def _get_attribute(state: InterpreterState, self: Value, name: Value) -> Value:
    attribute_name = get_string(name)
    if attribute_name is None or not isinstance(self, Instance):
        return calls.evaluate_opaque_call(state, [self])
    value = attributes.lookup_instance_attribute(state, self, attribute_name)
    if value is None:
        state.raise_error(
            AttributeError, f"{self.cls.name!r} object has no attribute {attribute_name!r}"
        )
    return (
        state.create_unknown()
        if isinstance(value, Unknown) and type(value) is not Unknown
        else value
    )


def _delete_attribute(state: InterpreterState, self: Value, name: Value) -> Value:
    if isinstance(self, Instance) and (attribute_name := get_string(name)) is not None:
        attribute_writes.delete_field(state, self, attribute_name)
    else:
        invalidation.invalidate_reachable(state, [self])
    return NONE


def _set_arguments(
    state: InterpreterState, self: Value, /, *arguments: Value, **keywords: Value
) -> Value:
    if isinstance(self, Instance):
        state.undo_log.write_slot(self.slots, "args", Tuple(arguments))
    return NONE


def _call_class(
    state: InterpreterState, self: Value, /, *arguments: Value, **keywords: Value
) -> Value:
    if isinstance(self, Class):
        return calls.construct_instance(state, self, Arguments(list(arguments), keywords))
    return calls.evaluate_opaque_call(state, [*arguments, *keywords.values()])


def _is_instance(state: InterpreterState, self: Value, value: Value) -> Value:
    cls = type_relations.get_class(value)
    return (
        state.create_unknown(value)
        if cls is None
        else from_truth(type_relations.has_base(state, cls, self), value)
    )


def _is_subclass(state: InterpreterState, self: Value, cls: Value) -> Value:
    return (
        from_truth(type_relations.has_base(state, cls, self))
        if isinstance(cls, Class)
        else state.create_unknown(cls)
    )


def _wrap_procedure(implementation: Callable[..., None]) -> Callable[..., Value]:
    def call_procedure(state: InterpreterState, *arguments: Value) -> Value:
        implementation(state, *arguments)
        return NONE

    return call_procedure


def _create_protocol_table() -> FunctionTable:
    """Return the special methods of built-in bases, as called by `super().__getitem__(key)`."""
    table: dict[str, Callable[..., Value]] = {
        "__new__": constructors.create_instance,
        "__getitem__": subscripts.get_builtin_item,
        "__setitem__": _wrap_procedure(subscripts.set_builtin_item),
        "__delitem__": _wrap_procedure(subscripts.delete_builtin_item),
        "__contains__": lambda state, self, item: from_truth(
            comparisons.has_item(state, unwrap_payload(self), item)
        ),
        "__len__": lambda state, self: global_functions.get_length(state, unwrap_payload(self)),
        "__iter__": lambda state, self: sequences.create_lazy_iterator(
            lambda state, **options: iteration.open_stream(state, unwrap_payload(self), **options),
            unwrap_payload(self),
        ),
        "__getattribute__": _get_attribute,
        "__setattr__": _set_attribute,
        "__delattr__": _delete_attribute,
    }
    for kind, operator in operators.BINARY.items():
        table[f"__{operator.name}__"] = lambda state, self, other, kind=kind: (
            operators.evaluate_builtin_binary(state, kind, unwrap_payload(self), other)
            if type(unwrap_payload(self)) is type(unwrap_payload(other))
            else state.create_unknown(self, other)
        )
    return table


_PROTOCOLS = _create_protocol_table()
_CONTAINERS: dict[type, tuple[Any, FunctionTable]] = {
    list: (List, sequences.LIST_METHODS),
    tuple: (Tuple, sequences.TUPLE_METHODS),
    dict: (Dict | InstanceDict, mappings.METHODS),
    set: (Set, sets.METHODS),
    frozenset: (Set, sets.METHODS),
    property: (
        Property,
        {
            "setter": lambda state, self, function: Property(self.getter, function),
            "getter": lambda state, self, function: Property(function, self.setter),
            "deleter": lambda state, self, function: self,
            "__get__": lambda state, self, instance, cls=NONE: calls.call_value(
                state, self.getter, Arguments([instance])
            ),
            "__set__": lambda state, self, instance, value: calls.call_value(
                state, self.setter, Arguments([instance, value])
            ),
        },
    ),
}
_SPECIAL_CASES: dict[tuple[type, str], Callable[..., Value]] = {
    (object, "__init__"): _return_none,
    (object, "__init_subclass__"): _return_none,
    (type, "__init__"): _return_none,
    (type, "__call__"): _call_class,
    (type, "__instancecheck__"): _is_instance,
    (type, "__subclasscheck__"): _is_subclass,
    (str, "format"): formatting.format_template,
    (str, "join"): sequences.join_strings,
    (dict, "fromkeys"): mappings.from_keys,
    (BaseException, "with_traceback"): lambda state, self, traceback: self,
    (BaseException, "add_note"): _return_none,
}


def create_member(host: type, name: str) -> Value | None:
    """Return the attribute `name` that `host` itself defines, or None if it defines none."""
    if name not in vars(host):
        return None
    host_member = vars(host)[name]
    if host_member is None:
        return NONE
    is_static = (
        isinstance(host_member, (staticmethod, type(vars(dict)["fromkeys"]))) and name != "__new__"
    )
    if not (callable(host_member) or is_static):
        return Unknown()
    implementation = _find_implementation(host, name, is_static=is_static)
    return (Builtin if is_static else Method)(f"{host.__name__}.{name}", implementation)


def _find_implementation(host: type, name: str, *, is_static: bool) -> Callable[..., Value]:
    if (host, name) in _SPECIAL_CASES:
        return _SPECIAL_CASES[host, name]
    if host in _CONTAINERS and name in _CONTAINERS[host][1]:
        expected, methods = _CONTAINERS[host]
        return _require_receiver_type(expected, methods[name])
    if name == "__init__" and issubclass(host, BaseException):
        return _set_arguments
    if name in _PROTOCOLS and (host is not type or name == "__new__"):
        return _PROTOCOLS[name]
    is_pure = host in _IMMUTABLE and not name.startswith("__") and name != "format_map"
    return (
        host_functions.create_method(host, name)
        if is_pure and not is_static
        else evaluate_unmodelled_call
    )
