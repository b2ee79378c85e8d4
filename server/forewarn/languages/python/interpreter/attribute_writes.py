"""Assigning and deleting attributes."""

from __future__ import annotations

from forewarn.absint.undo_log import MISSING
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Function, Property
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE
from forewarn.languages.python.domain.unknowns import (
    Native,
    PossiblyUnbound,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import Const, Instance, is_none
from forewarn.languages.python.interpreter import (
    attributes,
    calls,
    classes,
    concurrency,
    containers,
    invalidation,
)
from forewarn.languages.python.interpreter.state import InterpreterState


def set_attribute(state: InterpreterState, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Instance):
        hook = classes.find_member(state, owner.cls, "__setattr__")
        if type(hook) is Function:
            calls.call_value(state, hook, Arguments([owner, Const(name), value]))
        elif type(hook) is ProbableValue or owner.cls.has_opaque_metaclass:
            store_unknown(state, owner, name, value)
        else:
            set_instance_attribute(state, owner, name, value)
    elif isinstance(owner, (Function, Module)) or (isinstance(owner, Class) and owner.host is None):
        if isinstance(owner, Function) and name in attributes.FUNCTION_INTERNALS:
            state.undo_log.write_slot(owner.slots, STATE, CLOBBERED)
        if isinstance(owner, Module):
            state.escapes.invalidated_names.add(name)
            if owner.namespace and name in owner.namespace.source.writes.rebound_names:
                # The module's own functions also set it, and those writes are not tracked.
                invalidation.invalidate_reachable(state, [value])
                value = Unknown()
        if state.frame.source.is_user:
            state.escapes.global_writes[owner, name] = None
        state.undo_log.write_slot(owner.slots, name, value)
    else:
        state.evidence.opaque_operation_count += 1
        invalidation.invalidate_reachable(state, [value, owner])
        if state.frame.source.is_user:
            state.escapes.add_unresolved_writes([name])
            concurrency.observe_store(state, value)


def set_instance_attribute(
    state: InterpreterState, instance: Instance, name: str, value: Value
) -> None:
    """Implement `object.__setattr__`."""
    member = classes.find_member(state, instance.cls, name)
    if member is None and name not in ("__dict__", "__class__"):
        state.undo_log.write_slot(instance.slots, name, value)
    elif isinstance(member, Property):
        if is_none(member.setter):
            state.raise_error(AttributeError, f"property {name!r} has no setter")
        calls.call_value(state, member.setter, Arguments([instance, value]))
    elif isinstance(member, Instance) and attributes.is_data_descriptor(state, member):
        calls.call_method(state, member, "__set__", instance, value)
    elif name in ("__dict__", "__class__"):
        invalidation.invalidate_reachable(
            state, [value, *invalidation.invalidate_fields(state, instance)]
        )
        if name == "__class__":
            state.undo_log.write_slot(instance.slots, name, Unknown())
    elif _may_be_descriptor(member):
        store_unknown(state, instance, name, value)
        invalidation.invalidate_reachable(state, [instance])
    else:
        state.undo_log.write_slot(instance.slots, name, value)


def _may_be_descriptor(member: Value | None) -> bool:
    if isinstance(member, Instance):
        return attributes.is_builtin_descriptor(member)
    if isinstance(member, ProbableValue):
        return not isinstance(member.candidate, Const) and not containers.is_container(
            member.candidate
        )
    return type(member) is Unknown or type(member) is Native


def store_unknown(state: InterpreterState, instance: Instance, name: str, value: Value) -> None:
    state.evidence.opaque_operation_count += 1
    invalidation.invalidate_reachable(state, [value])
    state.undo_log.write_slot(instance.slots, name, Unknown())


def delete_attribute(state: InterpreterState, owner: Value, name: str) -> None:
    state.evidence.opaque_operation_count += 1
    if isinstance(owner, Instance):
        if attributes.find_special_method(state, owner, "__delattr__") is not None:
            invalidation.invalidate_reachable(state, [owner])
        delete_field(state, owner, name)
    elif isinstance(owner, (Class, Function, Module)):
        state.undo_log.write_slot(owner.slots, name, PossiblyUnbound())


def delete_field(state: InterpreterState, owner: Instance | Function, name: str) -> None:
    state.undo_log.write_slot(owner.slots, name, MISSING)
