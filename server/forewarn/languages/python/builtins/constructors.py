"""Constructors of the built-in classes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.builtins import host_functions, mappings
from forewarn.languages.python.domain.callables import Builtin, MethodWrapper, Property, Super
from forewarn.languages.python.domain.classes import OBJECT, TUPLE, Class, get_builtin_class
from forewarn.languages.python.domain.containers import (
    EMPTY,
    Dict,
    FrozenSet,
    List,
    Set,
    Slice,
    Tuple,
)
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import (
    FALSE,
    NONE,
    Const,
    Instance,
    from_truth,
    get_string,
    unwrap_payload,
)
from forewarn.languages.python.interpreter import (
    calls,
    classes,
    conditions,
    containers,
    formatting,
    functions,
    iteration,
    set_operations,
    type_relations,
)
from forewarn.languages.python.interpreter.builtin_calls import evaluate_unmodelled_call
from forewarn.languages.python.interpreter.state import InterpreterState


def _create_number_constructor(host: type, *hooks: str) -> Callable[..., Value]:
    fold = host_functions.create_folding_wrapper(host, get_builtin_class(host))

    def construct_number(state: InterpreterState, /, *arguments: Value, **keywords: Value) -> Value:
        for hook in hooks if len(arguments) == 1 else ():
            result = calls.call_special_method(state, arguments[0], hook)
            if result is not None:
                return fold(state, result)
        if len(arguments) == 1 and containers.is_container(arguments[0]):
            text = f"{host.__name__}() argument must be a string or a real number"
            state.raise_error(
                TypeError,
                f"{text}, not {type_relations.get_class_name(arguments[0])!r}",
                arguments[0],
            )
        return fold(state, *arguments, **keywords)

    return construct_number


def convert_to_index(state: InterpreterState, value: Value) -> Value:
    """Implement `operator.index`."""
    if type(value) is Const and type(value.value) is int:
        return Const(value.value, value.origins)
    if (result := calls.call_special_method(state, value, "__index__")) is not None:
        value = result
    value = unwrap_payload(value)
    if isinstance(value, Const) and isinstance(value.value, int):
        return Const(int(value.value), value.origins)
    cls = type_relations.get_class(value)
    if cls is None or cls.host in (int, bool):
        return (
            value
            if cls is get_builtin_class(int)
            else state.create_unknown(value, cls=get_builtin_class(int))
        )
    state.raise_error(TypeError, f"{cls.name!r} object cannot be interpreted as an integer", value)


_fold_range = host_functions.create_folding_wrapper(range, get_builtin_class(range))


def _construct_range(state: InterpreterState, *bounds: Value) -> Value:
    return _fold_range(state, *[convert_to_index(state, bound) for bound in bounds])


def _construct_tuple(state: InterpreterState, source: Value | None = None) -> Value:
    if source is None or isinstance(source, Tuple):
        return Tuple(()) if source is None else source
    items = iteration.list_items(state, source)
    return Unknown(source.origins, TUPLE) if items is None else Tuple(items, source.origins)


def _construct_list(state: InterpreterState, source: Value | None = None) -> Value:
    return List(()) if source is None else List(iteration.list_items(state, source), source.origins)


def _create_set_constructor(set_class: type[Set]) -> Callable[..., Value]:
    def construct_set(state: InterpreterState, source: Value | None = None) -> Value:
        return (
            set_class(EMPTY)
            if source is None
            else set_class(set_operations.to_set_entries(state, source), source.origins)
        )

    return construct_set


def _construct_dict(state: InterpreterState, /, *arguments: Value, **keywords: Value) -> Value:
    result = Dict(origins=collect_origins(arguments))
    mappings.update_dict(state, result, *arguments[:1], **keywords)
    return result


def _construct_slice(
    state: InterpreterState, first: Value, stop: Value | None = None, step: Value = NONE
) -> Value:
    return Slice(NONE, first, step) if stop is None else Slice(first, stop, step)


def _call_type(
    state: InterpreterState, value: Value, bases: Value | None = None, body: Value = NONE
) -> Value:
    if bases is None:
        cls = type_relations.get_class(value)
        is_class_uncertain = state.frame.source.is_user and type_relations.may_have_changed_class(
            state, value
        )
        return Unknown(value.origins) if cls is None or is_class_uncertain else cls
    return create_class(state, None, value, bases, body)


def create_class(
    state: InterpreterState, metaclass: Value | None, name: Value, bases: Value, body: Value
) -> Value:
    entries = containers.get_entries(unwrap_payload(body))
    if not isinstance(bases, Tuple) or not entries.complete:
        return evaluate_unmodelled_call(state, bases, body)
    cls = Class(get_string(name) or "?", state.frame.module.name, state.frame.source)
    classes.set_bases(state, cls, bases.items, metaclass)
    cls.slots.update((str(key), value) for key, (_, value) in entries.known.items())
    return cls


def _construct_super(
    state: InterpreterState, start_class: Value | None = None, receiver: Value | None = None
) -> Value:
    if start_class is None:
        frame: Frame | None = state.frame
        while frame is not None and frame.function is None:
            frame = frame.parent
        if frame is not None and frame.function is not None:
            first = functions.get_signature(frame.function.node).positional[:1]
            start_class, receiver = frame.owner, frame.variables.get(first[0]) if first else None
    if isinstance(start_class, Class) and receiver is not None:
        return Super(
            start_class if state.frame.source.is_model else _resolve_overlaid_class(start_class),
            receiver,
        )
    return calls.evaluate_opaque_call(state, [] if receiver is None else [receiver])


def _resolve_overlaid_class(cls: Class) -> Class:
    """Return the real class if `cls` is a model's subclass of the same name, else `cls`.

    Code outside the model sees the two as one class.
    """
    base = cls.mro[1] if cls.source and cls.source.is_model else cls
    return base if (base.name, base.module) == (cls.name, cls.module) else cls


def _construct_property(
    state: InterpreterState,
    fget: Value = NONE,
    fset: Value = NONE,
    fdel: Value = NONE,
    doc: Value = NONE,
) -> Value:
    return Property(fget, fset)


def create_instance(
    state: InterpreterState, cls: Value, /, *arguments: Value, **keywords: Value
) -> Value:
    """Implement a built-in class's `__new__` for the subclass `cls`."""
    if not isinstance(cls, Class):
        return evaluate_unmodelled_call(state, *arguments, **keywords)
    host = classes.get_host_base(cls)
    if issubclass(host, type):
        return (
            create_class(state, cls, *arguments[:3])
            if len(arguments) >= 3
            else state.create_unknown()
        )
    instance = Instance(cls)
    if issubclass(host, BaseException):
        instance.slots["args"] = Tuple(arguments)
    elif host in (list, dict, set):
        instance.payload = _CONSTRUCTORS[host](state)
    elif host is not object:
        is_known = host in _CONSTRUCTORS and not keywords and len(arguments) <= 1
        instance.payload = (
            _CONSTRUCTORS[host](state, *arguments) if is_known else state.create_unknown(*arguments)
        )
    return instance.payload if cls.host is not None and instance.payload is not None else instance


def _create_exception_constructor(host: type) -> Callable[..., Value]:
    def construct_exception(
        state: InterpreterState, /, *arguments: Value, **keywords: Value
    ) -> Value:
        # `OSError(errno, text)` selects a subclass.
        return (
            state.create_unknown()
            if host is OSError and len(arguments) > 1
            else create_instance(state, get_builtin_class(host), *arguments)
        )

    return construct_exception


_CONSTRUCTORS: dict[type, Callable[..., Value]] = {
    int: _create_number_constructor(int, "__int__", "__index__"),
    float: _create_number_constructor(float, "__float__", "__index__"),
    complex: _create_number_constructor(complex),
    bool: lambda state, value=FALSE: from_truth(conditions.get_truth(state, value), value),
    str: lambda state, value=None: (
        Const("") if value is None else formatting.to_string(state, value)
    ),
    range: _construct_range,
    tuple: _construct_tuple,
    list: _construct_list,
    set: _create_set_constructor(Set),
    frozenset: _create_set_constructor(FrozenSet),
    dict: _construct_dict,
    slice: _construct_slice,
    object: lambda state: Instance(OBJECT),
    type: _call_type,
    super: _construct_super,
    property: _construct_property,
    classmethod: lambda state, function: MethodWrapper(function, classmethod),
    staticmethod: lambda state, function: MethodWrapper(function, staticmethod),
}


@cache
def get_constructor(host: type) -> Builtin:
    fallback = (
        _create_exception_constructor(host)
        if issubclass(host, BaseException)
        else evaluate_unmodelled_call
    )
    return Builtin(host.__name__, _CONSTRUCTORS.get(host, fallback))
