"""Joins of values and slots, where control flow paths merge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from forewarn.absint.undo_log import INVALIDATED, MISSING, Store
from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class, get_builtin_class
from forewarn.languages.python.domain.containers import ANY_ENTRIES, Entries, Tuple
from forewarn.languages.python.domain.iterators import ANY_STREAM
from forewarn.languages.python.domain.mutable import CLOBBERED, ESCAPED, ITEMS, STATE
from forewarn.languages.python.domain.unknowns import (
    LiteralUnion,
    Native,
    PossiblyUnbound,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import Const, Instance, is_none
from forewarn.languages.python.interpreter import classes, invalidation
from forewarn.languages.python.interpreter.state import InterpreterState

MAX_UNION_SIZE = 6


def join_values(state: InterpreterState, values: Sequence[Value]) -> Value:
    first = values[0]
    is_same = is_same_type = True
    for value in values:
        if value is not first:
            is_same, is_same_type = False, is_same_type and type(value) is type(first)
    if is_same:
        return first
    origins = collect_origins(values)
    if is_same_type:
        merged = _join_same_type(state, values)
        if merged is not None:
            merged.origins = origins
            return merged
    cls, not_none, may_be_union, has_objects = _get_scalar_class(first), True, True, False
    for value in values:
        if type(value) is Unknown:
            not_none, may_be_union = not_none and value.not_none, False
        else:
            not_none = not_none and not _may_be_none(value)
            has_objects = has_objects or type(value) is not Const
        if cls is not None and _get_scalar_class(value) is not cls:
            cls = None
    if has_objects:
        invalidation.invalidate_reachable(state, values)
    result = _join_literals(state, values) if may_be_union else []
    if has_objects and not result:
        result = _select_candidate(values)
    joined = result[0] if result else Unknown()
    joined.origins, joined.cls, joined.not_none = origins, cls, not_none
    return joined


def join_slot(state: InterpreterState, slots: Store, name: str, contents: list[Any]) -> Any:
    if name == ITEMS:
        return _join_contents(state, slots[ITEMS], contents)
    if name == STATE:
        if all(content is MISSING or content == ESCAPED for content in contents):
            return ESCAPED
        return CLOBBERED
    if MISSING not in contents and INVALIDATED not in contents:
        return join_values(state, contents)
    values = [content for content in contents if isinstance(content, Value)]
    # Reading a local variable on a path that never set it would fail, so that path is ignored.
    is_local = state.frame.function is not None and slots is state.frame.variables
    if values and is_local and INVALIDATED not in contents:
        return join_values(state, values)
    invalidation.invalidate_reachable(state, values)
    return PossiblyUnbound(collect_origins(values))


def _join_same_type(state: InterpreterState, values: Sequence[Any]) -> Value | None:
    first = values[0]
    if type(first) is Const:
        kind = type(first.value)
        if all(type(value.value) is kind and value.value == first.value for value in values):
            return Const(first.value)
    elif type(first) is Tuple and all(len(value.items) == len(first.items) for value in values):
        columns = zip(*(value.items for value in values), strict=True)
        return Tuple([join_values(state, column) for column in columns])
    elif type(first) is Instance and all(value.cls is first.cls for value in values):
        return _join_instances(state, values)
    return None


def _join_instances(state: InterpreterState, values: Sequence[Instance]) -> Instance | None:
    """Return an instance of the class of `values`. It may alias, so keeps only immutable fields."""
    cls = values[0].cls
    if any(value.is_frozen for value in values) and not classes.get_immutable_fields(state, cls):
        return None
    invalidation.invalidate_reachable(state, values)
    merged = Instance(cls)
    merged.may_alias = True
    merged.slots[STATE] = CLOBBERED
    payloads = [value.payload for value in values if value.payload is not None]
    if payloads:
        merged.payload = join_values(state, payloads)
    for name in classes.get_immutable_fields(state, cls) or ():
        if all(name in value.slots for value in values):
            merged.slots[name] = join_values(state, [value.slots[name] for value in values])
    return merged


def _join_contents(state: InterpreterState, current: Any, contents: list[Any]) -> Any:
    if isinstance(current, Entries):
        return ANY_ENTRIES if INVALIDATED in contents else _join_entries(state, contents)
    if current is not None and type(current) is not tuple:
        return ANY_STREAM
    lists = [content for content in contents if type(content) is tuple]
    if len(lists) == len(contents) and len(set(map(len, lists))) == 1:
        return tuple(join_values(state, column) for column in zip(*lists, strict=True))
    invalidation.invalidate_reachable(state, [item for items in lists for item in items])
    return None


def _join_entries(state: InterpreterState, versions: list[Entries]) -> Entries:
    common = {}
    for key, (name, _) in versions[0].known.items():
        if all(key in version.known for version in versions):
            common[key] = (
                name,
                join_values(state, [version.known[key][1] for version in versions]),
            )
    dropped = [
        pair for version in versions for key, pair in version.known.items() if key not in common
    ]
    invalidation.invalidate_reachable(state, [value for _, value in dropped])
    return Entries(common, not dropped and all(version.complete for version in versions))


def _join_literals(state: InterpreterState, values: Sequence[Value]) -> list[Unknown]:
    if state.evidence.branch_origins is None:
        return []
    options = [
        option
        for value in values
        for option in (value.options if isinstance(value, LiteralUnion) else [value])
    ]
    if len(options) > MAX_UNION_SIZE or not all(map(_is_constant, options)):
        return []
    if not state.frame.source.is_user:
        # A union in a library gives no hint, but one of `None` and `False` is known to be false.
        is_false = all(
            isinstance(option, Const) and option.value in (None, False) for option in options
        )
        return [LiteralUnion(options, (), (), -1)] if is_false else []
    earlier = (value.tested_origins for value in values if isinstance(value, LiteralUnion))
    return [
        LiteralUnion(
            options, (), sum(earlier, state.evidence.branch_origins), state.evidence.test_count
        )
    ]


def _is_constant(value: Value) -> bool:
    if isinstance(value, Tuple):
        return all(map(_is_constant, value.items))
    return isinstance(value, (Const, Native)) or (isinstance(value, Instance) and value.is_frozen)


def _select_candidate(values: Sequence[Value]) -> list[Unknown]:
    """Keep one of `values` as probable, so that a hover on a call of the result has content."""
    for value in reversed(values):
        if isinstance(value, (Function, Class, Instance, ProbableValue)):
            return [ProbableValue(value)]
    return []


def _get_scalar_class(value: Value) -> Class | None:
    if isinstance(value, Const):
        return get_builtin_class(type(value.value))
    if isinstance(value, Tuple):
        return get_builtin_class(tuple)
    return value.cls if isinstance(value, Unknown) else None


def _may_be_none(value: Value) -> bool:
    return not value.not_none if isinstance(value, Unknown) else is_none(value)
