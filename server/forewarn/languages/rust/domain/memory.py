"""Reading, writing, invalidating and joining the values of variables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from forewarn.absint.control_flow import Unreachable
from forewarn.absint.truth import MAYBE
from forewarn.absint.undo_log import INVALIDATED, MISSING, Store, UndoLog
from forewarn.absint.values import collect_origins
from forewarn.languages.rust.domain.values import (
    Bool,
    Closure,
    Constraint,
    MutableReference,
    Number,
    Place,
    Seq,
    SharedReference,
    StringValue,
    Struct,
    Unknown,
    Value,
    Variables,
    get_children,
    walk_value,
)
from forewarn.languages.rust.semantics.declared_types import resolve_type
from forewarn.languages.rust.semantics.items import EnumItem, RecordItem
from forewarn.languages.rust.semantics.method_resolution import create_trait_type, get_standard_item
from forewarn.languages.rust.semantics.trait_resolution import (
    list_applicable_impls,
    substitute_type,
)
from forewarn.languages.rust.semantics.types import UNKNOWN, Type, merge_types
from forewarn.languages.rust.syntax.tree import Local

_MAX_NUMBER_OPTIONS = 4
_MAX_JOIN_DEPTH = 12
_MAX_CONSTRAINT_DEPTH = 4
_WRITERS = MutableReference, Closure


def get_field_type(owner: Type, record: RecordItem | None, name: str) -> Type:
    if owner.head == "()":
        return owner.get_arg(int(name)) if name.isdecimal() else UNKNOWN
    if record is None or name not in record.fields:
        return UNKNOWN
    return record.module.unit.crate_graph.queries.run_query(
        _resolve_field_type, owner, record, name
    )


def _resolve_field_type(owner: Type, record: RecordItem, name: str) -> Type:
    bindings = dict(zip(record.data_type.generics.names, owner.args, strict=False))
    return substitute_type(resolve_type(record.fields[name], record), bindings)


def get_record(value: Value) -> RecordItem | None:
    if isinstance(value, Struct):
        return value.record
    return value.type.item if isinstance(value.type.item, RecordItem) else None


def enumerate_options(value: Unknown) -> tuple[Value, ...]:
    """Return every possible value of `value`, or an empty tuple if they are not enumerable."""
    enum = value.type.item
    if not value.options and isinstance(enum, EnumItem):
        rests = {name: Unknown(UNKNOWN, value.origins) for name in enum.variants}
        value.options = tuple(
            Struct(value.type, record, {}, value.origins, rests[name])
            for name, record in enum.variants.items()
        )
    return value.options


def view_as_slice(value: Value, type: Type) -> Value:
    """Return a `Vec`, array or `String` `value` viewed as `type`, if that is a slice or `str`."""
    if type.head not in ("slice", "str") or value.type.head == type.head:
        return value
    if type.head == "slice":
        type = merge_types(Type("slice", value.type.args[:1]), type)
        if isinstance(value, Unknown) and value.type.head == "array":
            length = value.type.get_arg(1).head
            return (
                Seq(int(length[1:]), type, value.origins)
                if length[0] == "#"
                else value.get_part("[]", type)
            )
    return value.get_part("[]", type) if isinstance(value, Unknown) else value.replace_type(type)


def may_write_on_drop(type: Type, fields: Iterable[Value]) -> bool:
    """Return whether a destructor of `type`, which is not evaluated, can write through `fields`."""
    if type.item is None or type.item.module.unit.is_standard:
        return False
    parts = (
        part for field in fields if not isinstance(field, Number) for part in walk_value(field)
    )
    if not any(isinstance(part, _WRITERS) for part in parts):
        return False
    drop = get_standard_item(type.item.module.unit.crate_graph, "ops", "Drop")
    return bool(list_applicable_impls(type, create_trait_type(drop)))


class Memory:
    def __init__(self) -> None:
        self.undo_log = UndoLog()
        # The narrowed value of each unknown on the current path, by its `key`.
        self._narrowed = Store()
        # Whether the paths being joined are branches in user code.
        self.is_user_join = False

    def narrow_value(self, value: Value) -> Value:
        while type(value) is Unknown and value.key in self._narrowed:
            value = self._narrowed[value.key]
        return value

    def assume_constraints(self, constraints: Iterable[Constraint]) -> None:
        for unknown, allowed in constraints:
            current = self.narrow_value(unknown)
            if isinstance(current, Unknown):
                if current.options:
                    allowed = tuple(o for o in current.options if any(o is a for a in allowed))
                if not allowed:
                    raise Unreachable
                narrowed = Unknown(
                    current.type, current.origins, allowed, is_user_branch=current.is_user_branch
                )
                narrowed.parts = current.parts
                single_option = (
                    allowed[0]
                    .attach_origins(current.origins)
                    .replace_type(merge_types(allowed[0].type, current.type))
                )
                self.undo_log.write_slot(
                    self._narrowed, current.key, narrowed if allowed[1:] else single_option
                )
            elif (
                isinstance(current, Struct)
                and unknown.options
                and all(
                    not isinstance(a, Struct) or a.record is not current.record for a in allowed
                )
            ):
                raise Unreachable

    def apply_constraints(self, value: Value, depth: int = 0) -> Value:
        """Return `value` with this path's narrowing of its parts applied, to outlive the path."""
        if not self._narrowed or depth > _MAX_CONSTRAINT_DEPTH:
            return value
        value = self.narrow_value(value)
        if isinstance(value, SharedReference):
            target = self.apply_constraints(value.target, depth + 1)
            return value if target is value.target else SharedReference(target)
        rest = value.rest if isinstance(value, Struct) else value
        parts = value.fields if isinstance(value, Struct) else {}
        record = get_record(value)
        if isinstance(rest, Unknown) and record and rest.parts:
            parts = {
                name: part for name, part in rest.parts.items() if name in record.fields
            } | parts
        changed = {
            name: new
            for name, part in parts.items()
            if (new := self.apply_constraints(part, depth + 1)) is not part
        }
        if not changed:
            return value
        if isinstance(value, Unknown):
            return Struct(value.type, record, changed, value.origins, value)
        result = value.copy()
        if isinstance(result, Struct):
            result.fields = result.fields | changed
        return result

    def allocate_temporary(self, value: Value) -> Place:
        """Return a new place that stores `value`."""
        store = Store()
        store[""] = value
        return Place(store, "")

    def read_place(self, place: Place) -> Value:
        stored = place.store.get(place.name)
        value = Unknown() if stored is None else self.narrow_value(stored)
        for projection in place.path:
            value = self.get_part(value, projection)
        return value

    def get_part(self, value: Value, projection: str | int | None) -> Value:
        if not isinstance(projection, str):
            is_in_bounds = (
                isinstance(value, Seq) and projection is not None and 0 <= projection < value.length
            )
            if is_in_bounds and isinstance(value, Seq) and projection is not None:
                return self.narrow_value(value.get_item(projection))
            return Unknown(value.type.get_arg(), value.origins)
        if isinstance(value, Struct) and projection in value.fields:
            return self.narrow_value(value.fields[projection]).attach_origins(value.origins)
        if isinstance(value, Seq) and projection == "len":
            return Number(value.length, Type("usize"), value.origins)
        base = value.rest if isinstance(value, Struct) else value
        if isinstance(base, Unknown) and projection in base.parts:
            return self.narrow_value(base.parts[projection])
        type = get_field_type(value.type, get_record(value), projection)
        if isinstance(base, Unknown) and not base.options:
            return self.narrow_value(base.get_part(projection, type))
        return Unknown(type, value.origins)

    def read_referent(self, reference: Value) -> Value:
        """Return the referent of `reference`, or `reference` itself if it is not a reference."""
        if isinstance(reference, SharedReference):
            return self.narrow_value(reference.target)
        if isinstance(reference, MutableReference):
            return view_as_slice(self.read_place(reference.place), reference.type.get_arg())
        if not reference.type.is_reference:
            return reference
        if isinstance(reference, Unknown) and reference.type.head == "&":
            inner = reference.parts.setdefault(
                "*", Unknown(reference.type.get_arg(), reference.origins)
            )
            return self.narrow_value(inner)
        return Unknown(reference.type.get_arg(), reference.origins)

    def strip_references(self, value: Value) -> Value:
        """Return `value`, narrowed and fully dereferenced."""
        if type(value) is Unknown:
            value = self.narrow_value(value)
        for _ in range(_MAX_JOIN_DEPTH):
            if value.type.head not in ("&", "&mut"):
                break
            value = self.read_referent(value)
        return value

    def write_place(self, place: Place, value: Value) -> None:
        if place.path:
            value = self._replace_part(
                self.read_place(Place(place.store, place.name)), place.path, value
            )
        self.undo_log.write_slot(place.store, place.name, value)

    def _replace_part(self, owner: Value, path: Sequence[str | int | None], value: Value) -> Value:
        projection = path[0]
        if len(path) > 1:
            value = self._replace_part(self.get_part(owner, projection), path[1:], value)
        record = get_record(owner)
        if isinstance(owner, Seq) and not isinstance(projection, str):
            if (
                owner.items is not None
                and projection is not None
                and 0 <= projection < owner.length
            ):
                items = (*owner.items[:projection], value, *owner.items[projection + 1 :])
                return Seq(items, owner.type, owner.origins)
            self.invalidate_reachable([owner, value])
            return Seq(owner.length, owner.type, owner.origins)
        is_field = owner.type.head == "()" or (record and projection in record.fields)
        if isinstance(projection, str) and is_field and not may_write_on_drop(owner.type, [value]):
            if isinstance(owner, Struct):
                return Struct(
                    owner.type,
                    record,
                    {**owner.fields, projection: value},
                    owner.origins,
                    owner.rest,
                )
            if isinstance(owner, Unknown):
                return Struct(owner.type, record, {projection: value}, owner.origins, owner)
        self.invalidate_reachable([owner, value])
        return Unknown(owner.type, owner.origins)

    def invalidate_place(self, place: Place, *, keep_length: bool = False) -> None:
        """Make the value at `place`, and everything writable through it, unknown."""
        self.invalidate_reachable([self._write_unknown(place, keep_length)])

    def _write_unknown(self, place: Place, keep_length: bool) -> Value:
        """Overwrite `place` with an unknown of the same type, and return its old value."""
        old = self.read_place(place)
        if isinstance(old, Seq) and (keep_length or old.type.head == "array"):
            self.write_place(place, Seq(old.length, old.type, old.origins))
        else:
            self.write_place(place, Unknown(old.type, old.origins))
        return old

    def invalidate_variables(
        self, variables: Variables, referenced_locals: Iterable[Local]
    ) -> None:
        """Invalidate `referenced_locals`: code that uses them may have run repeatedly."""
        self.invalidate_reachable(self._reset_variables(variables, referenced_locals))

    def _reset_variables(
        self, variables: Variables, referenced_locals: Iterable[Local]
    ) -> list[Value]:
        return [
            self._write_unknown(Place(variables, local.slot), False)
            if local.mutable
            else variables[local.slot]
            for local in referenced_locals
            if local.slot in variables
        ]

    def invalidate_reachable(self, values: Iterable[Value]) -> None:
        """Make everything that is writable through `values` unknown, because they have escaped."""
        stack, seen = list(values), {}
        while stack:
            value = stack.pop()
            if isinstance(value, Number) or id(value) in seen:
                continue
            seen[id(value)] = value
            if isinstance(value, MutableReference):
                stack.append(self._write_unknown(value.place, value.type.get_arg().head == "slice"))
            elif isinstance(value, Closure):
                stack += self._reset_variables(value.variables, value.node.referenced_locals)
            else:
                stack += get_children(value)

    def join_slot(self, store: Store, name: str, values: list[Any]) -> Any:
        if store is self._narrowed or (isinstance(store, Variables) and store.is_closed):
            return MISSING
        # A variable is missing on the paths that did not declare it, and those cannot read it.
        present = [value for value in values if value is not MISSING]
        return (
            Unknown()
            if any(value is INVALIDATED for value in present)
            else self.join_values(present)
        )

    def join_values(self, values: list[Value], depth: int = 0) -> Value:
        first = values[0]
        if all(value is first for value in values):
            return first
        type, origins = first.type, collect_origins(values)
        for value in values:
            type = merge_types(type, value.type)
        groups = self._group_by_shape(values) if depth < _MAX_JOIN_DEPTH else None
        if groups and len(groups) == 1:
            return self._join_group(groups[0], type, depth + 1)
        if groups and (isinstance(type.item, EnumItem) or len(groups) <= _MAX_NUMBER_OPTIONS):
            options = tuple(self._join_group(group, type, depth + 1) for group in groups)
            if all(_is_enumerable(option, type) for option in options):
                is_user_branch = self.is_user_join and not any(
                    isinstance(value, Unknown) for value in values
                )
                return Unknown(type, origins, options, is_user_branch=is_user_branch)
        self.invalidate_reachable(values)
        if any(value.type.item is not type.item and value.type.head != "?" for value in values):
            type = UNKNOWN
        elif any(value.type != type for value in values):
            type = _erase_array_length(type)
        return Bool(MAYBE, origins) if type.head == "bool" else Unknown(type, origins)

    def _group_by_shape(self, values: list[Value]) -> list[list[Value]] | None:
        """Group `values` that can be joined structurally; return None if any is unconstrained."""
        groups: dict[object, list[Value]] = {}
        for value in values:
            for option in value.options or [value] if isinstance(value, Unknown) else [value]:
                if (shape := _get_shape_key(option)) is None:
                    return None
                groups.setdefault((type(option), shape), []).append(option)
        return list(groups.values())

    def _join_group(self, values: list[Value], type: Type, depth: int) -> Value:
        first = values[0]
        if all(value is first for value in values):
            return first
        origins = collect_origins(values)
        if isinstance(first, SharedReference):
            return SharedReference(
                self.join_values([self.read_referent(value) for value in values], depth)
            )
        if isinstance(first, Struct):
            structs = [value for value in values if isinstance(value, Struct)]
            names = dict.fromkeys(name for struct in structs for name in struct.fields)
            fields = {
                name: self.join_values([self.get_part(struct, name) for struct in structs], depth)
                for name in names
            }
            rest = first.rest if all(struct.rest is first.rest for struct in structs) else None
            joined = Struct(type, first.record, fields, origins, rest)
            failures = [struct.failure for struct in structs if struct.failure]
            decided = [
                failure for failure in failures if failure.guard and failure.guard.is_decided
            ]
            joined.failure = (decided or failures)[-1] if failures else None
            return joined
        if isinstance(first, Seq):
            rows = [
                value.items
                for value in values
                if isinstance(value, Seq) and value.items is not None
            ]
            if len(rows) < len(values):
                self.invalidate_reachable(values)
                return Seq(first.length, type, origins)
            return Seq(
                [self.join_values(list(column), depth) for column in zip(*rows, strict=True)],
                type,
                origins,
            )
        if isinstance(first, Bool):
            return Bool(first.truth, origins)
        result = first.copy()
        result.type, result.origins = type, origins
        return result


def _erase_array_length(type: Type) -> Type:
    """Return `type` without its array length: arrays of different lengths join only as slices."""
    if type.is_reference:
        return Type(type.head, (_erase_array_length(type.get_arg()),))
    return Type("array", (type.get_arg(), UNKNOWN)) if type.head == "array" else type


def _get_shape_key(value: Value) -> object:
    if isinstance(value, Number):
        return repr(value.value)
    if isinstance(value, Struct):
        return value.record or len(value.type.args)
    if isinstance(value, Bool):
        return value.truth
    if isinstance(value, Seq):
        return value.type.head, value.type.item, value.length
    if isinstance(value, MutableReference):
        return id(value.place.store), value.place[1:]
    if isinstance(value, StringValue):
        return value.text
    return "&" if isinstance(value, SharedReference) else None


def _is_enumerable(option: Value, type: Type) -> bool:
    is_variant = isinstance(type.item, EnumItem) and option.type.item is type.item
    return isinstance(option, Number) or (isinstance(option, Struct) and is_variant)
