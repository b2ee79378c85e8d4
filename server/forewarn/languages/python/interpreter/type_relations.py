"""The class of a value, and `isinstance`, `issubclass` and `callable`."""

from __future__ import annotations

import collections.abc
import numbers
import os
import types

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, reduce_or, to_truth
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import (
    BoundMethod,
    Builtin,
    Function,
    MethodWrapper,
    Property,
)
from forewarn.languages.python.domain.classes import COMPILED, OBJECT, Class, get_builtin_class
from forewarn.languages.python.domain.containers import (
    Dict,
    FrozenSet,
    Globals,
    List,
    Set,
    Slice,
    Tuple,
)
from forewarn.languages.python.domain.iterators import Generator, Iterator
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE
from forewarn.languages.python.domain.unknowns import Native, Unknown
from forewarn.languages.python.domain.values import Const, Instance, is_none
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import attributes, calls, classes, conditions
from forewarn.languages.python.interpreter.state import InterpreterState

_HOSTS: dict[type, type] = {
    Tuple: tuple,
    List: list,
    Dict: dict,
    InstanceDict: dict,
    Globals: dict,
    Set: set,
    FrozenSet: frozenset,
    Slice: slice,
    Function: types.FunctionType,
    Module: types.ModuleType,
    Property: property,
    # Which built-in iterator it is does not matter.
    Iterator: type(iter(())),
}
_CLASSES = {kind: get_builtin_class(host) for kind, host in _HOSTS.items()}
_VIEWS = {"keys": type({}.keys()), "values": type({}.values()), "items": type({}.items())}
_ABSTRACT_MODULES = {"_collections_abc": collections.abc, "numbers": numbers, "os": os}


def get_class(value: Value) -> Class | None:
    if type(value) is Instance or type(value) is Unknown:
        return value.cls
    if type(value) is Const:
        return get_builtin_class(type(value.value))
    if (cls := _CLASSES.get(type(value))) is not None:
        return cls
    if isinstance(value, Unknown):
        return value.cls
    if isinstance(value, Class):
        has_opaque_metaclass = value.has_opaque_metaclass or value.has_opaque_base
        return None if has_opaque_metaclass else classes.get_metaclass(value)
    if isinstance(value, View):
        return get_builtin_class(_VIEWS[value.kind])
    if isinstance(value, Generator):
        return get_builtin_class(types.CoroutineType if value.is_coroutine else types.GeneratorType)
    if isinstance(value, MethodWrapper):
        return get_builtin_class(value.host)
    if isinstance(value, BoundMethod) and _is_written_in_python(value.function):
        return get_builtin_class(types.MethodType)
    return None


def _is_written_in_python(function: Value) -> bool:
    return isinstance(function, Function) and not function.source.is_model


def get_class_name(value: Value) -> str:
    cls = get_class(value)
    return "…" if cls is None else cls.name


def is_instance(state: InterpreterState, value: Value, expected: Value) -> Truth:
    if type(expected) is Tuple:
        result: Truth = NO
        for option in expected.items:
            if (truth := is_instance(state, value, option)) is YES:
                return YES
            result = MAYBE if truth is MAYBE else result
        return result
    cls = get_class(value)
    if cls is expected or expected is OBJECT:
        return YES
    if type(value) is Const and type(expected) is Class and expected.metaclass is None:
        return YES if cls is not None and expected in cls.mro else NO
    hook = attributes.find_special_method(state, expected, "__instancecheck__")
    if type(hook) is BoundMethod:
        return conditions.get_truth(state, calls.call_value(state, hook, Arguments([value])))
    if cls is None:
        return _is_instance_without_class(value, expected)
    if type(value) is Function and value.source.is_model and expected is _CLASSES[Function]:
        return MAYBE
    result = has_base(state, cls, expected)
    if result is not NO or type(value) is not Instance:
        return result
    return (
        MAYBE if _has_class_override(cls) or _may_have_gained_mixin(state, value, expected) else NO
    )


def _has_class_override(cls: Class) -> bool:
    """Return whether `cls` defines `__class__`, as mocks and proxies do. `isinstance` reads it."""
    if "<poses>" not in cls.query_cache:
        source_classes = (base for base in cls.mro if base.host is None)
        cls.query_cache["<poses>"] = any(
            classes.get_own_member(base, "__class__") is not None for base in source_classes
        )
    return bool(cls.query_cache["<poses>"])


def _may_have_gained_mixin(state: InterpreterState, value: Value, expected: Value) -> bool:
    if not isinstance(expected, Class) or expected.host is not None:
        return False
    is_mixin = not classes.is_compiled(expected) and expected.module not in _ABSTRACT_MODULES
    return is_mixin and may_have_changed_class(state, value)


def may_have_changed_class(state: InterpreterState, value: Value) -> bool:
    """Return whether `value.__class__` may have been assigned, as frameworks do for a mixin."""
    if not isinstance(value, Instance) or value.slots.get(STATE) != CLOBBERED:
        return False
    return "__class__" in value.slots or isinstance(
        classes.find_member(state, value.cls, "_may_change_class"), Const
    )


def _is_instance_without_class(value: Value, expected: Value) -> Truth:
    """Decide `isinstance` for a class or function of unknown type, which is never plain data."""
    host = expected.host if isinstance(expected, Class) else None
    if isinstance(value, Class) and host is type:
        return YES
    is_data = host in (str, bytes, int, float, bool, complex, list, tuple, dict, set, type(None))
    return NO if is_data and isinstance(value, (Class, Builtin, BoundMethod)) else MAYBE


def is_subclass(state: InterpreterState, value: Value, expected: Value) -> Truth:
    if isinstance(expected, Tuple):
        return reduce_or(is_subclass(state, value, option) for option in expected.items)
    if not isinstance(value, Class):
        if not isinstance(value, (Unknown, Native)):
            state.raise_error(TypeError, "issubclass() arg 1 must be a class")
        return MAYBE
    hook = attributes.find_special_method(state, expected, "__subclasscheck__")
    if isinstance(hook, BoundMethod):
        return conditions.get_truth(state, calls.call_value(state, hook, Arguments([value])))
    return has_base(state, value, expected)


def has_base(state: InterpreterState, cls: Class, expected: Value) -> Truth:
    if expected in cls.mro:
        return YES
    opaque_bases = (
        [base.opaque_base for base in cls.mro if base.opaque_base is not None]
        if cls.has_opaque_base
        else []
    )
    if type(expected) is Native:
        if expected in opaque_bases:
            return YES
        # A model represents a compiled class, which may be `expected` itself.
        is_same_package = classes.is_compiled(cls) and expected.name.startswith(
            cls.module.split(".")[0]
        )
        return MAYBE if opaque_bases or is_same_package or cls.host not in _EXACT_HOSTS else NO
    if not isinstance(expected, Class):
        state.evidence.opaque_operation_count += 1
        return MAYBE
    if _is_abstract(expected):
        return MAYBE if opaque_bases else _is_virtual_subclass(state, cls, expected)
    # A compiled base cannot inherit from a class that is written in Python.
    is_in_python = expected.host is None and COMPILED not in expected.mro
    for base in opaque_bases:
        if not (is_in_python and type(base) is Native):
            return MAYBE
    return NO


_EXACT_HOSTS = frozenset(
    {None, type(None), bool, int, float, complex, str, bytes, tuple, list, dict, set, frozenset}
    | {range, slice, types.FunctionType, types.GeneratorType, type, type(...)}
)


def _is_abstract(cls: Class) -> bool:
    return cls.metaclass is not None and any(base.name == "ABCMeta" for base in cls.metaclass.mro)


def _is_virtual_subclass(state: InterpreterState, cls: Class, abstract: Class) -> Truth:
    standard = getattr(_ABSTRACT_MODULES.get(abstract.module), abstract.name, None)
    if isinstance(standard, type):
        if abstract.name in classes.get_declared_names(state, cls, "_virtual_bases"):
            return YES
        if "__subclasshook__" in vars(standard):
            return reduce_and(
                _has_method(state, cls, name) for name in _get_required_methods(standard)
            )
        if issubclass(classes.get_host_base(cls), standard):
            return YES
        if cls.host is not None:
            return NO
    elif any(_is_structural_type(base) for base in abstract.mro):
        return MAYBE
    sources = [*classes.get_sources(cls), *([] if standard else classes.get_sources(abstract))]
    registers = f"{abstract.name if not standard else ''}.register"
    is_registered = any(
        registers in source.text
        and (
            not standard
            or f".register({cls.name})" in source.text
            or "@" + registers in source.text
        )
        for source in sources
        if not source.is_model
    )
    return MAYBE if is_registered else NO


def _is_structural_type(cls: Class) -> bool:
    if cls.host is not None or cls.module in _ABSTRACT_MODULES:
        return False
    return cls.name == "Protocol" or classes.get_own_member(cls, "__subclasshook__") is not None


def _get_required_methods(standard: type) -> set[str]:
    extra = {"Iterator": {"__iter__"}, "Generator": {"__iter__", "__next__", "close"}}
    return {*getattr(standard, "__abstractmethods__", ()), *extra.get(standard.__name__, ())}


def _has_method(state: InterpreterState, cls: Class, name: str) -> Truth:
    member = classes.find_member(state, cls, name)
    if isinstance(member, Unknown):
        return MAYBE
    return to_truth(member is not None and not is_none(member))


def is_callable(state: InterpreterState, value: Value) -> Truth:
    if isinstance(value, (Function, Class, BoundMethod, Builtin)):
        return YES
    cls = get_class(value)
    return MAYBE if cls is None else _has_method(state, cls, "__call__")
