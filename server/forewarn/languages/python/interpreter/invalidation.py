"""Invalidates the state of objects that opaque code may change."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from forewarn.absint.undo_log import INVALIDATED, MISSING, Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import (
    BoundMethod,
    Builtin,
    Function,
    MethodWrapper,
    Property,
    Super,
)
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import (
    ANY_ENTRIES,
    Dict,
    FrozenSet,
    Globals,
    HashContainer,
    List,
    Set,
    Tuple,
)
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import ANY_STREAM, Generator, Iterator, Stream
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import CLOBBERED, ESCAPED, ITEMS, STATE, Mutable
from forewarn.languages.python.domain.unknowns import (
    UNKNOWN_TYPES,
    Native,
    PossiblyUnbound,
    Unknown,
)
from forewarn.languages.python.domain.values import Const, Instance
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import classes, joins
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source


def get_components(value: Value) -> Iterable[Value]:
    """Return the values that the immutable `value` references."""
    return _COMPONENT_GETTERS[type(value)](value) if type(value) in _COMPONENT_GETTERS else ()


_COMPONENT_GETTERS: dict[type, Callable[[Any], Iterable[Value]]] = {
    Tuple: lambda value: value.items,
    BoundMethod: lambda value: (value.function, value.receiver),
    View: lambda value: (value.owner,),
    Super: lambda value: (value.receiver,),
    MethodWrapper: lambda value: (value.function,),
    Property: lambda value: (value.getter, value.setter),
}
# The values that reference no mutable state.
_LEAF_TYPES = frozenset({Const, Builtin, Module, *UNKNOWN_TYPES})


def list_contents(value: Value) -> list[Value]:
    """Return the known contents of the container `value`."""
    if type(value) in _LEAF_TYPES:
        return []
    if type(value) is List:
        return list(value.items or ())
    if isinstance(value, HashContainer):
        return [part for pair in value.entries.known.values() for part in pair]
    return list(get_components(value))


def invalidate_reachable(
    state: InterpreterState, values: Iterable[Value], writer: Source | None = None
) -> None:
    """Invalidate the mutable state reachable from `values`, which code in `writer` receives."""
    pending = list(values)
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if type(value) in _LEAF_TYPES:
            continue
        if isinstance(value, Mutable):
            if not value.is_frozen and id(value) not in seen:
                seen.add(id(value))
                pending += _invalidate_object(state, value, writer)
        elif type(value) is InstanceDict:
            pending += invalidate_fields(state, value.owner)
        elif type(value) in _COMPONENT_GETTERS and id(value) not in seen:
            seen.add(id(value))
            pending += _COMPONENT_GETTERS[type(value)](value)


def invalidate_native_arguments(state: InterpreterState, values: Iterable[Value]) -> None:
    """Invalidate `values` as compiled code may change them.

    It may mutate containers and call callbacks, but sets no field of a Python object.
    """
    reachable = []
    for value in values:
        if type(value) in _LEAF_TYPES:
            continue
        if isinstance(value, Tuple):
            invalidate_native_arguments(state, value.items)
        elif isinstance(value, Instance) and _has_native_fields(value.cls) and not value.is_frozen:
            reachable += invalidate_fields(state, value)
        elif not isinstance(value, (Instance, Class)) or _is_of_compiled_class(value):
            reachable.append(value)
        elif isinstance(value, Instance) and value.payload is not None:
            reachable.append(value.payload)
    invalidate_reachable(state, reachable)


def _has_native_fields(cls: Class) -> bool:
    """Return whether `cls` is the user's, on a compiled base such as `ctypes.Structure`."""
    return cls.source is not None and cls.source.is_user and Native in map(type, cls.bases)


def _is_of_compiled_class(value: Value) -> bool:
    return isinstance(value, Instance) and classes.is_compiled(value.cls)


def invalidate_fields(state: InterpreterState, owner: Instance | Function) -> list[Value]:
    """Invalidate every field of `owner`, and return the previous values."""
    referents = _invalidate_matching_fields(state, owner, lambda _: True)
    _raise_escape_level(state, owner, CLOBBERED)
    return referents


def invalidate_written_slots(
    state: InterpreterState, written: Iterable[tuple[Store, str, object]]
) -> None:
    """Make each slot in `written` unknown, whatever its current value."""
    first_writes = {(id(write[0]), write[1]): write for write in reversed(list(written))}
    for slots, name, before in first_writes.values():
        contents = [slots.get(name, MISSING), before, INVALIDATED]
        state.undo_log.write_slot(slots, name, joins.join_slot(state, slots, name, contents))


def invalidate_variables(
    state: InterpreterState, frame: Frame | None, names: Iterable[str]
) -> list[Value]:
    """Return the values of `names` in `frame`, and invalidate those that any code rebinds."""
    referents = []
    for name in names if frame else ():
        scope: Frame | None = frame
        while scope is not None and name not in scope.variables:
            scope = scope.parent
        if scope is not None:
            referents.append(scope.variables[name])
            if name in scope.source.writes.rebound_names:
                state.undo_log.write_slot(scope.variables, name, Unknown())
                state.escapes.variables[id(scope.variables), name] = scope.variables
        elif frame is not None and name in frame.source.writes.rebound_names:
            state.escapes.variables[id(frame.variables), name] = frame.variables
    return referents


def _invalidate_object(
    state: InterpreterState, value: Mutable, writer: Source | None
) -> list[Value]:
    if isinstance(value, Instance):
        return _invalidate_instance(state, value, writer)
    if isinstance(value, Function):
        names = ast_utils.find_free_names(value.node)
        if value.source.is_user:
            state.abandon_recording()
            state.escapes.add_unresolved_writes(
                ast_utils.find_nonlocal_attribute_writes(value.node)
            )
        referents = invalidate_variables(state, value.closure, names)
        referents += [value.module.slots[name] for name in names if name in value.module.slots]
        if value.source.is_user:
            _clobber_mutated_containers(
                state, value, names & ast_utils.find_mutated_names(value.node)
            )
        return [*referents, *value.defaults.values()]
    if isinstance(value, Class):
        members = [member for member in value.slots.values() if isinstance(member, Value)]
        return [*members, *value.bases]
    if isinstance(value, Generator):
        return _invalidate_generator(state, value)
    if isinstance(value, Globals):
        value.is_unbounded = True
    referents = list_contents(value)
    contents = value.slots[ITEMS]
    if isinstance(value, Iterator):
        referents = [*value.referents, *(contents.items if isinstance(contents, Stream) else ())]
        invalidated: object = ANY_STREAM
    else:
        invalidated = ANY_ENTRIES if isinstance(value, (Dict, Set)) else None
    if contents != invalidated and not isinstance(value, FrozenSet):
        state.undo_log.write_slot(value.slots, ITEMS, invalidated)
    return referents


def _clobber_mutated_containers(
    state: InterpreterState, callback: Function, changed: Iterable[str]
) -> None:
    """Stop tracking the dicts and sets in `changed`, as `callback` may run at any later time."""
    for name in changed:
        enclosed = invalidate_variables(state, callback.closure, [name])
        table = enclosed[0] if enclosed else callback.module.slots.get(name)
        if isinstance(table, HashContainer) and not table.is_frozen:
            _raise_escape_level(state, table, CLOBBERED)


def _invalidate_instance(
    state: InterpreterState, instance: Instance, writer: Source | None
) -> list[Value]:
    cls = instance.cls
    immutable_fields = classes.get_immutable_fields(state, cls)
    if immutable_fields is not None and _may_mutate_immutable_fields(state, cls):
        referents = invalidate_fields(state, instance)
    elif immutable_fields is not None:
        referents = _invalidate_matching_fields(
            state, instance, lambda name: name not in immutable_fields
        )
        if type(classes.find_member(state, cls, "__call__")) is Function:
            # Code that receives a wrapper, such as a `partial`, may call the wrapped function.
            referents += [
                instance.slots[name] for name in immutable_fields if name in instance.slots
            ]
        _raise_escape_level(state, instance, CLOBBERED)
    elif classes.may_set_any_field(cls):
        referents = invalidate_fields(state, instance)
    else:
        entry_source = state.entry_source
        referents = _invalidate_matching_fields(
            state,
            instance,
            lambda name: (
                classes.may_rewrite_attribute(cls, name)
                or (writer is not None and writer.writes.rewrites_attribute(name))
                or (entry_source is not None and entry_source.writes.rewrites_attribute(name))
            ),
        )
        referents += [field for field in instance.slots.values() if isinstance(field, Value)]
        _raise_escape_level(state, instance, ESCAPED)
    return [*referents, cls, *([] if instance.payload is None else [instance.payload])]


def _may_mutate_immutable_fields(state: InterpreterState, cls: Class) -> bool:
    """Return whether a function of the project mutates an argument's `_immutable_fields`."""
    writes = state.escapes.effects.parameter_writes
    return bool(writes) and not writes.isdisjoint(
        classes.get_declared_names(state, cls, "_mutating_members")
    )


def _invalidate_generator(state: InterpreterState, generator: Generator) -> list[Value]:
    if generator.slots.get(STATE) != CLOBBERED:
        _raise_escape_level(state, generator, CLOBBERED)
        invalidate_written_slots(state, generator.written)
    frame = generator.frame
    referents = list(frame.variables.values())
    if frame.function is not None:
        referents.append(frame.function)
    elif frame.comprehension:
        referents += invalidate_variables(
            state, frame.parent, ast_utils.find_mutated_names(frame.comprehension)
        )
    return referents


def _invalidate_matching_fields(
    state: InterpreterState, owner: Mutable, may_change: Callable[[str], bool]
) -> list[Value]:
    referents = []
    for name, value in list(owner.slots.items()):
        if (
            type(value) is not Unknown
            and name != STATE
            and type(value) is not PossiblyUnbound
            and may_change(name)
        ):
            referents.append(value)
            state.undo_log.write_slot(owner.slots, name, Unknown())
    return referents


def _raise_escape_level(state: InterpreterState, owner: Mutable, level: int) -> None:
    if owner.slots.get(STATE, 0) < level:
        state.undo_log.write_slot(owner.slots, STATE, level)
