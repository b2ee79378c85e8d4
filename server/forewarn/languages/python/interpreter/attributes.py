"""Reading attributes, with descriptors. One lookup serves `x.y` and `hasattr`."""

from __future__ import annotations

from forewarn.absint.values import Origins, Value, derive_origins
from forewarn.languages.python.domain import host_values
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import (
    BoundMethod,
    Builtin,
    Function,
    Method,
    MethodWrapper,
    Property,
    Super,
)
from forewarn.languages.python.domain.classes import STR, TYPE, Class
from forewarn.languages.python.domain.containers import Dict, List, Set, Slice, Tuple
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE
from forewarn.languages.python.domain.unknowns import (
    Native,
    PossiblyUnbound,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import NONE, Const, Instance, is_none
from forewarn.languages.python.domain.views import InstanceDict
from forewarn.languages.python.interpreter import calls, classes, handlers, imports, type_relations
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules import exports

# After one of these is accessed, the behaviour of a call of the function is unknown.
FUNCTION_INTERNALS = frozenset({"__code__", "__defaults__", "__kwdefaults__"})
# The values whose attributes are all those of their built-in class.
_PLAIN_TYPES = frozenset({Const, Tuple, List, Dict, Set})


def get_attribute(state: InterpreterState, owner: Value, name: str) -> Value:
    # These paths apply if an earlier lookup showed that no hook is involved.
    if type(owner) is Instance:
        members, slots = owner.cls.non_data_members, owner.slots
        if (
            name in members
            and "__class__" not in slots
            and name not in state.escapes.invalidated_names
        ):
            field: Value | None = slots.get(name)
            if field is None:
                member = members[name]
                if type(member) is Function and not (
                    STATE in slots and _may_be_set(owner, name, member)
                ):
                    return BoundMethod(member, owner)
            elif type(field) is Unknown:
                return _add_field_origins(owner, name, field)
            elif type(field) is not PossiblyUnbound:
                return field
    elif type(owner) is Module:
        value = owner.attribute_cache.get(name)
        if not (value is None or name in owner.slots or name in state.escapes.invalidated_names):
            return value
    elif type(owner) is Unknown and owner.cls is None:
        state.evidence.opaque_operation_count += 1
        return Unknown(_get_attribute_origins(owner, name))
    value = lookup_attribute(state, owner, name)
    if value is None:
        if isinstance(owner, Module):
            raise imports.create_attribute_error(state, owner, name)
        state.raise_error(
            AttributeError,
            f"{type_relations.get_class_name(owner)!r} object has no attribute {name!r}",
        )
    if type(value) is PossiblyUnbound:
        state.evidence.opaque_operation_count += 1
        return Unknown(_get_attribute_origins(owner, name))
    return value


def _add_field_origins(instance: Instance, name: str, field: Unknown) -> Unknown:
    if field.origins or not instance.origins:
        return field
    return Unknown(_get_attribute_origins(instance, name), field.cls)


def lookup_attribute(state: InterpreterState, owner: Value, name: str) -> Value | None:
    """Return the attribute `name` of `owner`, None if it is absent, or `PossiblyUnbound`.

    A property or hook may raise.
    """
    if type(owner) is Instance:
        return _lookup_on_instance(state, owner, name)
    if type(owner) in _PLAIN_TYPES:
        return _lookup_on_builtin_class(state, owner, name)
    if type(owner) is Module:
        return imports.lookup_module_attribute(state, owner, name)
    if isinstance(owner, Unknown):
        return _lookup_on_unknown(state, owner, name)
    if type(owner) is Class:
        return _lookup_on_class(state, owner, name)
    if type(owner) is Super:
        return _lookup_on_super(state, owner, name)
    if type(owner) is Native:
        state.evidence.opaque_operation_count += 1
        return PossiblyUnbound() if name.startswith("__") else owner.get_member(name)
    if type(owner) is Function:
        return _lookup_on_function(state, owner, name)
    return _lookup_on_builtin(state, owner, name)


def _get_attribute_origins(owner: Value, name: str) -> Origins:
    origins = owner.origins
    return derive_origins(origins, name) if origins else ()


def find_special_method(state: InterpreterState, owner: Value, name: str) -> Value | None:
    """Return the bound special method `name` of `owner`; None if it is built in or absent."""
    if type(owner) is Instance:
        cls = owner.cls
    elif type(owner) is Class and owner.metaclass is not None:
        cls = owner.metaclass
    else:
        return None
    member = classes.find_member(state, cls, name)
    if member is None or type(member) is Method:
        return None
    if isinstance(member, Unknown) and not isinstance(member, ProbableValue):
        return member
    return bind_member(state, member, owner, cls)


def bind_member(
    state: InterpreterState, member: Value, receiver: Value | None, cls: Class
) -> Value:
    """Return the class attribute `member` as read through `receiver`, or through `cls` if None."""
    kind = type(member)
    if kind is Function or kind is Method:
        return member if receiver is None else BoundMethod(member, receiver)
    if type(member) is Property and receiver is not None:
        return calls.call_value(state, member.getter, Arguments([receiver]))
    if type(member) is MethodWrapper:
        return BoundMethod(member.function, cls) if member.host is classmethod else member.function
    if isinstance(member, Instance):
        getter = find_special_method(state, member, "__get__")
        if getter is not None:
            return calls.call_value(
                state, getter, Arguments([NONE if receiver is None else receiver, cls])
            )
        if is_builtin_descriptor(member):
            return calls.evaluate_opaque_call(state, [] if receiver is None else [receiver])
    elif isinstance(member, Unknown) and receiver is not None:
        # It may be a descriptor.
        state.evidence.opaque_operation_count += 1
        if isinstance(member, ProbableValue) and isinstance(
            member.candidate, (Function, MethodWrapper)
        ):
            return ProbableValue(bind_member(state, member.candidate, receiver, cls))
        return PossiblyUnbound() if kind is PossiblyUnbound else Unknown()
    return member


def is_builtin_descriptor(member: Instance) -> bool:
    """Return whether `member` inherits `__get__` from `property` or another built-in class."""
    return hasattr(classes.get_host_base(member.cls), "__get__")


def _lookup_on_instance(state: InterpreterState, instance: Instance, name: str) -> Value | None:
    cls, was_raised_explicitly = instance.cls, False
    hook = classes.find_member(state, cls, "__getattribute__")
    try:
        if type(hook) is Function:
            return calls.call_value(state, hook, Arguments([instance, Const(name)]))
        value = lookup_instance_attribute(state, instance, name)
        # An instance among the members may become a descriptor when its own class changes.
        is_found = name in cls.member_cache and not name.startswith("__")
        if is_found and not isinstance(cls.member_cache[name], (Property, Instance)):
            cls.non_data_members[name] = cls.member_cache[name]
        if value is not None:
            return value
    except PythonError as error:
        if (
            not handlers.is_error_of_type(error, AttributeError)
            or find_special_method(state, instance, "__getattr__") is None
        ):
            raise
        was_raised_explicitly = not error.is_implicit
    fallback = find_special_method(state, instance, "__getattr__")
    if fallback is None:
        return None
    try:
        return calls.call_value(state, fallback, Arguments([Const(name)]))
    except PythonError as error:
        if not was_raised_explicitly and handlers.is_error_of_type(error, AttributeError):
            # Another module may have added the attribute to the class, so this is not proof.
            error.is_implicit = True
        raise


def lookup_instance_attribute(
    state: InterpreterState, instance: Instance, name: str
) -> Value | None:
    """Implement `object.__getattribute__`."""
    cls = instance.cls
    if "__class__" in instance.slots:
        return PossiblyUnbound()
    if name == "__class__":
        return cls
    if name == "__dict__":
        return InstanceDict(instance)
    if name in ("__module__", "__doc__"):
        return _get_class_metadata(cls, name)
    member = classes.find_member(state, cls, name)
    if member is not None and is_data_descriptor(state, member, "__get__"):
        return bind_member(state, member, instance, cls)
    field: Value | None = instance.slots.get(name)
    if name in state.escapes.unresolved_attribute_writes and not isinstance(field, Unknown):
        return PossiblyUnbound() if field is None else ProbableValue(field, field.origins)
    if instance.is_frozen and instance.origins and _may_be_reassigned(state, name, field):
        return PossiblyUnbound() if field is None else ProbableValue(field, field.origins)
    if field is not None:
        return _add_field_origins(instance, name, field) if type(field) is Unknown else field
    if member is None:
        may_exist = not state.frame.source.is_model and classes.is_partial_model(cls)
        return PossiblyUnbound() if may_exist or _may_be_set(instance, name, None) else None
    if type(member) is PossiblyUnbound:
        is_modelled = (
            classes.is_compiled(cls)
            and find_special_method(state, instance, "__getattr__") is not None
        )
        is_immutable = name in (classes.get_immutable_fields(state, cls) or ())
        return None if is_modelled and not is_immutable else PossiblyUnbound()
    if _may_be_set(instance, name, member):
        if isinstance(member, Function):
            return ProbableValue(BoundMethod(member, instance))
        return Unknown(_get_attribute_origins(instance, name))
    return bind_member(state, member, instance, cls)


def _may_be_reassigned(state: InterpreterState, name: str, field: Value | None) -> bool:
    """Return whether the project may write the field `name` of one of its global instances."""
    is_patched = state.escapes.is_patched(name, NONE if field is None else field)
    return is_patched or name in state.escapes.effects.assigned


def _may_be_set(instance: Instance, name: str, member: Value | None) -> bool:
    """Return whether opaque code may have set the field `name` of `instance`."""
    escape_level = instance.slots.get(STATE)
    if escape_level is None:
        return False
    cls = instance.cls
    if isinstance(member, (Function, Method, MethodWrapper)):
        return not classes.is_compiled(cls) and classes.may_store_attribute(cls, name)
    for base in cls.mro:
        if name in base.fields and "__dataclass_fields__" in base.slots:
            return True
    if classes.may_store_attribute(cls, name):
        return True
    if escape_level != CLOBBERED or (name.startswith("__") and name.endswith("__")):
        return False
    # An opaque class decorator may have turned the member into a field.
    if member is None or any(base.slots.get(STATE) == CLOBBERED for base in cls.mro):
        return True
    return classes.is_user_class(cls) or (
        classes.may_set_any_field(cls) and not name.startswith("_")
    )


def is_data_descriptor(state: InterpreterState, member: Value, *extra_hooks: str) -> bool:
    if type(member) is Instance:
        for name in ("__set__", *extra_hooks):
            if type(classes.find_member(state, member.cls, name)) is not Function:
                return False
        return True
    return type(member) is Property


def _lookup_on_class(state: InterpreterState, cls: Class, name: str) -> Value | None:
    if (value := _get_class_metadata(cls, name)) is not None:
        return value
    metaclass = classes.get_metaclass(cls)
    metaclass_member = classes.find_member(state, metaclass, name)
    if isinstance(metaclass_member, Property):
        return bind_member(state, metaclass_member, cls, metaclass)
    member = classes.find_member(state, cls, name)
    if member is not None and not (
        type(member) is PossiblyUnbound and isinstance(metaclass_member, Function)
    ):
        return bind_member(state, member, None, cls)
    if metaclass_member is not None:
        return bind_member(state, metaclass_member, cls, metaclass)
    fallback = find_special_method(state, cls, "__getattr__")
    return None if fallback is None else calls.call_value(state, fallback, Arguments([Const(name)]))


def _get_class_metadata(cls: Class, name: str) -> Value | None:
    if not name.startswith("__"):
        return None
    if name == "__name__":
        return cls.slots.get(name, Const(cls.name))  # type: ignore[no-any-return]
    if name == "__module__" and cls.host is not None:
        return Const(cls.module)
    if name in ("__qualname__", "__module__"):
        return Unknown((), STR)
    if name == "__class__":
        return classes.get_metaclass(cls)
    if name == "__bases__":
        return Tuple(cls.bases)
    if name == "__mro__" and not cls.has_opaque_base:
        return Tuple(cls.mro)
    return Unknown() if name in ("__doc__", "__dict__", "__mro__", "__annotations__") else None


def _lookup_on_super(state: InterpreterState, proxy: Super, name: str) -> Value | None:
    receiver = proxy.receiver
    through_class = isinstance(receiver, Class) and proxy.start_class in receiver.mro
    cls = receiver if through_class else type_relations.get_class(receiver)
    if isinstance(receiver, Class) and not through_class:
        cls = classes.get_metaclass(receiver)
    if not isinstance(cls, Class) or proxy.start_class not in cls.mro:
        return PossiblyUnbound()
    member = classes.find_member(state, cls, name, proxy.start_class)
    if type(member) is PossiblyUnbound and name in ("__instancecheck__", "__subclasscheck__"):
        member = classes.find_member(state, TYPE, name)
    if member is None:
        return None
    return bind_member(state, member, None if through_class or name == "__new__" else receiver, cls)


def _lookup_on_function(state: InterpreterState, function: Function, name: str) -> Value | None:
    if name in function.slots:
        stored: Value = function.slots[name]
        return stored
    if name == "__name__":
        return Const(function.name)
    if name == "__dict__":
        return InstanceDict(function)
    if name == "__kwdefaults__":
        state.undo_log.write_slot(function.slots, STATE, CLOBBERED)
    if name == "__get__":
        return Builtin(
            name,
            lambda state, receiver, cls=NONE: (
                function if is_none(receiver) else BoundMethod(function, receiver)
            ),
        )
    if name in ("__qualname__", "__module__"):
        return Unknown((), STR)
    if hasattr(_lookup_on_function, name):
        return Unknown()
    if not function.is_frozen:
        return None
    writes = function.source.writes
    is_open = STATE in function.slots or writes.stores_attribute(name)
    # If its own file reads the attribute, another file is expected to set it.
    return PossiblyUnbound() if is_open or writes.reads_attribute(function.name, name) else None


def _lookup_on_unknown(state: InterpreterState, owner: Unknown, name: str) -> Value | None:
    if owner.cls is not None:
        return _lookup_on_builtin(state, owner, name)
    if isinstance(owner, ProbableValue) and state.frame.source.is_user:
        candidate = _find_probable_attribute(state, owner.candidate, name)
        if candidate is not None:
            state.evidence.opaque_operation_count += 1
            # On an alternative that lacks the attribute, the program would fail even earlier.
            hooks = (
                classes.find_member(state, c, n)
                for c in owner.alternatives
                for n in (name, "__getattr__")
            )
            is_declared = owner.is_declared and all(hook is None for hook in hooks)
            is_declared = (
                candidate.is_declared and not candidate.alternatives
                if isinstance(candidate, ProbableValue)
                else is_declared
            )
            return ProbableValue(
                candidate, _get_attribute_origins(owner, name), is_declared=is_declared
            )
    return PossiblyUnbound()


def _find_probable_attribute(state: InterpreterState, owner: Value, name: str) -> Value | None:
    """Return the attribute `name` of `owner` if it can be found without running any code."""
    if isinstance(owner, Module):
        return exports.get_definition(owner, name)
    cls = owner.cls if isinstance(owner, Instance) else owner
    if isinstance(owner, Instance) and isinstance(owner.slots.get(name), (Instance, ProbableValue)):
        field: Value = owner.slots[name]
        return field
    member = classes.find_member(state, cls, name) if isinstance(cls, Class) else None
    member = member.candidate if isinstance(member, ProbableValue) else member
    if isinstance(cls, Class) and isinstance(member, (Function, MethodWrapper)):
        return bind_member(state, member, None if owner is cls else owner, cls)
    return None


def _lookup_on_builtin(state: InterpreterState, owner: Value, name: str) -> Value | None:
    if isinstance(owner, (BoundMethod, MethodWrapper)):
        if name == "__func__":
            return owner.function
        if name == "__self__" and isinstance(owner, BoundMethod):
            return owner.receiver
        return lookup_attribute(state, owner.function, name) if name != "__class__" else Unknown()
    if isinstance(owner, Slice) and name in ("start", "stop", "step"):
        return owner.parts[("start", "stop", "step").index(name)]
    if isinstance(owner, Property) and name in ("fget", "fset"):
        return owner.getter if name == "fget" else owner.setter
    if isinstance(owner, Builtin) and name == "__name__":
        return Const(owner.name)
    return _lookup_on_builtin_class(state, owner, name)


def _lookup_on_builtin_class(state: InterpreterState, owner: Value, name: str) -> Value | None:
    cls = type_relations.get_class(owner)
    if cls is None:
        return PossiblyUnbound()
    if name == "__class__":
        return cls
    member = classes.find_member(state, cls, name)
    if type(member) is Unknown and isinstance(owner, Const):
        return host_values.from_host(getattr(owner.value, name), owner.origins)
    return None if member is None else bind_member(state, member, owner, cls)
