"""The contents of lists, dicts and sets."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Final

from forewarn.absint.truth import MAYBE, NO, YES, Truth, to_truth
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Builtin, Function
from forewarn.languages.python.domain.classes import INT, Class
from forewarn.languages.python.domain.containers import (
    ANY_ENTRIES,
    Dict,
    Entries,
    FrozenSet,
    Globals,
    HashContainer,
    List,
    Set,
    Tuple,
)
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import ITEMS, STATE
from forewarn.languages.python.domain.unknowns import Native, PossiblyUnbound, Unknown
from forewarn.languages.python.domain.values import Const, Instance, unwrap_payload
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.interpreter import (
    attribute_writes,
    attributes,
    calls,
    classes,
    invalidation,
    iteration,
    subscripts,
)
from forewarn.languages.python.interpreter.state import InterpreterState

# Larger containers are not tracked, as each change copies one.
MAX_ITEMS = 4_000
NO_KEY: Final = object()


def is_container(value: Value) -> bool:
    return isinstance(value, (Tuple, List, HashContainer, View, InstanceDict))


def is_empty(value: Value) -> Truth:
    if isinstance(value, (Tuple, List)):
        return MAYBE if value.items is None else to_truth(not value.items)
    entries = get_entries(value)
    return NO if entries.known else YES if entries.complete else MAYBE


def get_length(value: Value) -> Value:
    if isinstance(value, (Tuple, List)):
        count = None if value.items is None else len(value.items)
    else:
        entries = get_entries(value)
        count = len(entries.known) if entries.complete else None
    return Unknown(value.origins, INT) if count is None else Const(count, value.origins)


def get_entries(value: Value) -> Entries:
    if type(value) is Dict or type(value) is Set:
        entries: Entries = value.slots[ITEMS]
        return entries
    if isinstance(value, View):
        return get_entries(value.owner)
    if isinstance(value, InstanceDict):
        slots = value.owner.slots
        known: dict[Hashable, tuple[Value, Value]] = {
            name: (Const(name), field)
            for name, field in slots.items()
            if name != STATE and type(field) is not PossiblyUnbound
        }
        has_opaque_base = isinstance(value.owner, Instance) and value.owner.cls.has_opaque_base
        return Entries(known, len(known) == len(slots) and not has_opaque_base)
    return value.entries if isinstance(value, HashContainer) else ANY_ENTRIES


def to_host_key(state: InterpreterState, value: Value) -> Hashable:
    """Return a host key with the same equality as `value`, or `NO_KEY` if that is unknown."""
    if type(value) is Const:
        key: Hashable = value.value
        return key if key == key else NO_KEY
    if isinstance(value, Tuple):
        keys = tuple(map(partial(to_host_key, state), value.items))
        return NO_KEY if NO_KEY in keys else keys
    if isinstance(value, (Function, Class, Module, Builtin)):
        return value
    if isinstance(value, FrozenSet):
        return frozenset(value.entries.known) if value.entries.complete else NO_KEY
    if isinstance(value, (List, Dict, Set)):
        state.raise_error(TypeError, f"unhashable type: {type(value).__name__.lower()!r}")
    if isinstance(value, Instance):
        return _get_instance_key(state, value)
    return NO_KEY


def _get_instance_key(state: InterpreterState, instance: Instance) -> Hashable:
    if classes.is_compiled(instance.cls) and "_hash_key" in instance.slots:
        key = to_host_key(state, instance.slots["_hash_key"])
        return NO_KEY if key is NO_KEY else (instance.cls.module, key)
    equality = classes.find_member(state, instance.cls, "__eq__")
    if not classes.is_native_method(equality):
        return NO_KEY
    if instance.payload is not None:
        return to_host_key(state, instance.payload)
    return NO_KEY if instance.may_alias else instance


def _get_entry_key(state: InterpreterState, key: Value) -> Hashable:
    """Return the host key of `key`, or `key` itself if it is an object of unknown equality."""
    if type(key) is Const and type(name := key.value) in (str, int):
        return name  # type: ignore[no-any-return]
    host = to_host_key(state, key)
    return key if host is NO_KEY and isinstance(key, (Native, Instance)) else host


def build_entries(
    state: InterpreterState, pairs: Iterable[tuple[Value, Value]], *, complete: bool = True
) -> Entries:
    known: dict[Hashable, tuple[Value, Value]] = {}
    for key, value in pairs:
        host = _get_entry_key(state, key)
        if host is NO_KEY:
            invalidation.invalidate_reachable(
                state, [key, value, *(old_value for _, old_value in known.values())]
            )
            known = {host: (name, Unknown()) for host, (name, _) in known.items()}
        else:
            known[host] = (known[host][0] if host in known else key, value)
        complete = (
            complete
            and host is not NO_KEY
            and (type(key) is Const or to_host_key(state, key) is not NO_KEY)
        )
    return Entries(known, complete)


def unpack_mapping(state: InterpreterState, mapping: Value) -> Entries:
    """Return the entries of `**mapping`."""
    is_custom = isinstance(mapping, Instance) and not isinstance(mapping.payload, Dict)
    if not is_custom:
        entries = get_entries(unwrap_payload(mapping))
        state.evidence.opaque_operation_count += not entries.complete
        return entries
    keys = iteration.exhaust_iterable(state, calls.call_method(state, mapping, "keys"))
    pairs = [(key, subscripts.get_item(state, mapping, key)) for key in keys.items]
    if not keys.complete:
        invalidation.invalidate_reachable(state, [mapping])
    return build_entries(state, pairs, complete=keys.complete)


def is_mapping(state: InterpreterState, value: Value) -> Truth:
    if isinstance(unwrap_payload(value), (Dict, InstanceDict)):
        return YES
    found = attributes.lookup_attribute(state, value, "keys")
    return MAYBE if isinstance(found, Unknown) else to_truth(found is not None)


def find_entry(state: InterpreterState, entries: Entries, key: Value) -> tuple[Truth, Value | None]:
    """Return whether `entries` contains `key`, and the value if it does."""
    host = _get_entry_key(state, key)
    if (pair := entries.known.get(host)) is not None:
        if key.origins:
            state.evidence.record_comparison(key, pair[:1])
        return YES, pair[1]
    if key.origins:
        state.evidence.record_comparison(key, (name for name, _ in entries.known.values()))
    is_decided = entries.complete and (not entries.known or to_host_key(state, key) is not NO_KEY)
    return NO if is_decided else MAYBE, None


def get_unknown_entry(state: InterpreterState, entries: Entries, key: Value) -> Value:
    """Return an unknown value for a lookup of `key`, invalidating the entries it may alias."""
    if to_host_key(state, key) is NO_KEY:
        invalidation.invalidate_reachable(state, [value for _, value in entries.known.values()])
    return state.create_unknown(key)


def update_entries(
    state: InterpreterState, target: HashContainer | InstanceDict, new: Entries
) -> None:
    if isinstance(target, InstanceDict):
        _update_fields(state, target, new)
        return
    if type(target) is Globals:
        target.maybe_added.update(new.known)
        target.is_unbounded = target.is_unbounded or not new.complete
    if STATE in target.slots:
        invalidation.invalidate_reachable(state, [value for _, value in new.known.values()])
        return
    old = target.entries
    known = dict(old.known)
    if not new.complete and isinstance(target, Dict):
        overwritable = [host for host in known if host not in new.known]
        invalidation.invalidate_reachable(state, [known[host][1] for host in overwritable])
        known.update((host, (known[host][0], Unknown())) for host in overwritable)
    for host, (key, value) in new.known.items():
        known[host] = (known[host][0] if host in known else key, value)
    if len(known) > MAX_ITEMS:
        invalidation.invalidate_reachable(state, [value for _, value in known.values()])
        state.undo_log.write_slot(target.slots, ITEMS, ANY_ENTRIES)
    elif new.known or not new.complete:
        state.undo_log.write_slot(
            target.slots, ITEMS, Entries(known, old.complete and new.complete)
        )


def _update_fields(state: InterpreterState, target: InstanceDict, new: Entries) -> None:
    if not new.complete and isinstance(target.owner, Instance):
        invalidation.invalidate_reachable(
            state, invalidation.invalidate_fields(state, target.owner)
        )
    for name, (_, value) in new.known.items():
        state.undo_log.write_slot(target.owner.slots, str(name), value)


def set_entry(
    state: InterpreterState, target: HashContainer | InstanceDict, key: Value, value: Value
) -> None:
    if type(key) is Const and type(key.value) in (str, int):
        new = Entries({key.value: (key, value)}, True)
    else:
        new = build_entries(state, [(key, value)])
    update_entries(state, target, new)


def remove_entry(state: InterpreterState, target: HashContainer | InstanceDict, key: Value) -> None:
    host = _get_entry_key(state, key)
    if isinstance(target, InstanceDict):
        if isinstance(host, str):
            attribute_writes.delete_field(state, target.owner, host)
        else:
            invalidation.invalidate_reachable(state, [target])
    elif to_host_key(state, key) is NO_KEY:
        invalidation.invalidate_reachable(state, [target])
        state.undo_log.write_slot(target.slots, ITEMS, ANY_ENTRIES)
    elif host in target.entries.known:
        known = {other: pair for other, pair in target.entries.known.items() if other != host}
        state.undo_log.write_slot(target.slots, ITEMS, Entries(known, target.entries.complete))


def set_items(state: InterpreterState, target: List, items: Sequence[Value] | None) -> None:
    """Replace the contents of `target` with `items`, or invalidate them if `items` is None."""
    if items is None or len(items) > MAX_ITEMS:
        invalidation.invalidate_reachable(state, [*(target.items or ()), *(items or ())])
        items = None
    if items is not None or target.items is not None:
        state.undo_log.write_slot(target.slots, ITEMS, None if items is None else tuple(items))


def extend_list(
    state: InterpreterState, target: List, added: Sequence[Value], *, complete: bool = True
) -> None:
    items = target.items
    if items is None or not complete:
        invalidation.invalidate_reachable(state, added)
        set_items(state, target, None)
    else:
        set_items(state, target, (*items, *added))
