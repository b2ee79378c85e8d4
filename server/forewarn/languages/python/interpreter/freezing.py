"""Reduces a value created at import time to the facts that hold at every later use."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from forewarn.absint.undo_log import LIBRARY_TIME, PROJECT_TIME, Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import (
    ANY_ENTRIES,
    Dict,
    Entries,
    FrozenSet,
    HashContainer,
    List,
    Set,
    Tuple,
)
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import ANY_STREAM, Generator, Iterator
from forewarn.languages.python.domain.mutable import CLOBBERED, ESCAPED, ITEMS, STATE, Mutable
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.domain.values import Instance, is_none
from forewarn.languages.python.interpreter import classes, invalidation
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import SourceKind

# Values, each with whether any code mutates it in place.
_Worklist = list[tuple[Value, bool]]


def freeze_module_value(
    state: InterpreterState, value: Value, *, is_mutated: bool, in_class: bool = False
) -> None:
    """Freeze `value` and all that it references.

    A non-empty container that no function is seen to mutate is assumed to be constant.
    """
    time = PROJECT_TIME if state.frame.source.is_user else LIBRARY_TIME
    if in_class and isinstance(value, List) and value.items == () and not is_mutated:
        # Unlike an empty dict, this is a default for subclasses to replace rather than a registry.
        value.mark_frozen(time)
    pending: _Worklist = [(value, is_mutated)]
    while pending:
        value, is_mutated = pending.pop()
        if isinstance(value, ProbableValue):
            pending.append((value.candidate, False))
        elif not isinstance(value, Mutable):
            pending += [(part, is_mutated) for part in invalidation.get_components(value)]
        elif not value.is_frozen:
            value.mark_frozen(time)
            pending += _freeze_object(state, value, is_mutated)


def _freeze_object(state: InterpreterState, value: Mutable, is_mutated: bool) -> _Worklist:
    slots = value.slots
    if isinstance(value, (List, HashContainer)):
        children = invalidation.list_contents(value)
        if (is_mutated or not children) and not isinstance(value, FrozenSet):
            slots[ITEMS] = None if isinstance(value, List) else ANY_ENTRIES
        return [(child, is_mutated) for child in children]
    if isinstance(value, Iterator):
        slots[ITEMS] = ANY_STREAM
    elif isinstance(value, Generator):
        slots[STATE] = CLOBBERED
    elif isinstance(value, Instance):
        return _freeze_instance(state, value, is_mutated)
    elif isinstance(value, Function):
        return _freeze_function(value)
    elif isinstance(value, Class):
        members = [(name, child) for name, child in slots.items() if isinstance(child, Value)]
        return [(child, classes.may_mutate_attribute(value, name)) for name, child in members]
    return []


def _freeze_instance(state: InterpreterState, instance: Instance, is_mutated: bool) -> _Worklist:
    cls, slots = instance.cls, instance.slots
    immutable_fields = classes.get_immutable_fields(state, cls)
    may_set_any_field = immutable_fields is None and classes.may_set_computed_attributes(cls)
    children: _Worklist = [(cls, False)]
    for name, field in list(slots.items()):
        if name == STATE:
            continue
        if may_set_any_field or (
            classes.may_rewrite_attribute(cls, name)
            if immutable_fields is None
            else name not in immutable_fields
        ):
            slots[name] = Unknown()
        else:
            children.append(
                (field, immutable_fields is None and classes.may_mutate_attribute(cls, name))
            )
    slots[STATE] = max(slots.get(STATE, 0), CLOBBERED if may_set_any_field else ESCAPED)
    if instance.payload is not None:
        children.append((instance.payload, is_mutated or classes.may_mutate_attribute(cls, "self")))
    return children


def _freeze_function(function: Function) -> _Worklist:
    writes, time = function.source.writes, function.slots.created_at
    children = [(child, False) for child in function.slots.values() if isinstance(child, Value)]
    for name, default in function.defaults.items():
        if isinstance(default, Mutable) and not default.is_frozen:
            is_mutated = writes.mutates_container(name) or _is_mutated_by(function, name)
            # A default such as `parents=[]` stays empty, unless it is used as a cache.
            if not is_mutated and _is_empty(default):
                default.mark_frozen(time)
            children.append((default, is_mutated))
    frame = function.closure
    while frame is not None:
        frame.variables.mark_preexisting(time)
        for name, value in list(frame.variables.items()):
            if name in writes.rebound_names:
                frame.variables[name] = Unknown()
            elif isinstance(value, (List, HashContainer)) and not value.is_frozen:
                is_mutated = frame.function is not None and _is_mutated_by(function, name)
                # An empty `**kwargs` stays empty, unlike an empty cache.
                if not is_mutated and _is_empty(value) and _is_kwargs_parameter(frame, name):
                    value.mark_frozen(time)
                children.append((value, is_mutated))
            else:
                children.append((value, False))
        frame = frame.parent
    return children


def _is_empty(value: Value) -> bool:
    return isinstance(value, (List, HashContainer)) and not invalidation.list_contents(value)


def _is_mutated_by(function: Function, name: str) -> bool:
    return name in ast_utils.find_mutated_names(function.node)


def _is_kwargs_parameter(frame: Frame, name: str) -> bool:
    starred = frame.function.node.args.kwarg if frame.function is not None else None
    return starred is not None and starred.arg == name


def undo_foreign_writes(
    state: InterpreterState, iter_own_values: Callable[[], Iterable[Value | None]]
) -> None:
    """Undo a top-level statement's writes to frozen objects other than `iter_own_values()`.

    The statement is evaluated only if something needs it, so they would depend on earlier checks.
    """
    writes = [entry for entry in state.undo_log.entries if entry[0].created_at < 0]
    if not writes:
        return
    own_stores = {id(value.slots) for value in iter_own_values() if isinstance(value, Mutable)}
    for slots, name, before in reversed(writes):
        if id(slots) not in own_stores and not _is_exec_namespace(slots):
            state.undo_log.write_slot(slots, name, before)


def _is_exec_namespace(slots: Store) -> bool:
    functions = (value for value in slots.values() if isinstance(value, Function))
    return any(f.source.kind is SourceKind.GENERATED and f.module.slots is slots for f in functions)


def widen_global(value: Value) -> Value:
    """Return the user's global `value` as a function sees it after any caller has run."""
    if is_none(value):
        # A placeholder that another module assigns.
        return Unknown(value.origins)
    if isinstance(value, Tuple):
        return Tuple([widen_global(item) for item in value.items], value.origins)
    if isinstance(value, List):
        return List(None, value.origins)
    if isinstance(value, (Dict, Set)) and not isinstance(value, FrozenSet):
        return type(value)(Entries({}, complete=False), value.origins)
    if isinstance(value, Instance) and value.origins:
        widened = Instance(value.cls, None, value.origins)
        widened.may_alias = True
        widened.slots[STATE] = CLOBBERED
        widened.payload = None if value.payload is None else widen_global(value.payload)
        return widened
    return value
