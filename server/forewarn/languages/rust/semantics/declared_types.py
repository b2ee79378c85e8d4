"""The types declared in an item, with its generic parameters unsubstituted."""

from __future__ import annotations

from typing import cast

from forewarn.languages.rust.semantics import name_resolution
from forewarn.languages.rust.semantics.items import (
    AliasItem,
    ConstItem,
    EnumItem,
    ImplItem,
    Item,
    RecordItem,
    TraitItem,
)
from forewarn.languages.rust.semantics.modules import Entry
from forewarn.languages.rust.semantics.types import PRIMITIVES, UNKNOWN, Bindings, Type
from forewarn.languages.rust.syntax.tree import Path, Segment, TypeForm


def resolve_type(form: TypeForm, enclosing: Item) -> Type:
    cache = enclosing.cache
    if form not in cache:
        cache[form] = UNKNOWN
        cache[form] = _resolve_type(form, enclosing)
    return cast(Type, cache[form])


def _resolve_type(form: TypeForm, enclosing: Item) -> Type:
    if isinstance(form, Path):
        return resolve_path_type(form, len(form.segments), enclosing, inferred=False)
    if form.head == "dyn":
        traits = (
            resolve_trait_bound(part, enclosing, UNKNOWN)
            for part in form.parts
            if isinstance(part, Path)
        )
        return Type("dyn", tuple(trait for trait in traits if trait.item))
    return Type(form.head, tuple(resolve_type(part, enclosing) for part in form.parts))


def get_self_type(item: Item) -> Type:
    """Return the type of `Self` inside `item`."""
    container = item.owner or item
    if isinstance(container, ImplItem):
        return resolve_type(container.declared_type, container)
    if isinstance(container, RecordItem | EnumItem):
        return Type("data", tuple(Type(f"'{name}") for name in container.generics.names), container)
    return Type("'Self")


def resolve_path_type(path: Path, length: int, enclosing: Item, *, inferred: bool) -> Type:
    """Return the type that the first `length` segments of `path` name.

    With `inferred`, as in an expression, omitted generic arguments are unknown, not defaulted.
    """
    segments = path.segments[:length]
    trait = None
    if path.subject:
        resolved, resolved_count = resolve_type(path.subject, enclosing), 0
        trait = resolve_trait_bound(path.trait, enclosing, resolved) if path.trait else None
    elif segments[0].name == "Self":
        resolved, resolved_count = get_self_type(enclosing), 1
    elif segments[0].name in enclosing.all_generics.names:
        resolved, resolved_count = Type(f"'{segments[0].name}"), 1
    elif segments[-1].name in PRIMITIVES and (length == 1 or segments[-2].name == "primitive"):
        return Type(segments[-1].name)
    else:
        definition, resolved_count = name_resolution.resolve_prefix(path, "type")
        if isinstance(definition, RecordItem) and definition.owner:
            definition, resolved_count = definition.owner, resolved_count - 1
        if definition is None and isinstance(
            constant := name_resolution.resolve_full_path(path, "value"), ConstItem
        ):
            return Type("const", (), constant) if length == len(path.segments) else UNKNOWN
        if not isinstance(definition, Item) or resolved_count > length:
            return UNKNOWN
        resolved = instantiate_item(
            definition, segments[resolved_count - 1], enclosing, inferred=inferred
        )
    for segment in segments[resolved_count:]:
        resolved, trait = _resolve_projection(resolved, trait, segment.name, enclosing), None
    return resolved


def instantiate_item(item: Item, segment: Segment, enclosing: Item, *, inferred: bool) -> Type:
    bindings = _bind_generics(
        item, segment, enclosing, {}, inferred=inferred and not segment.arguments
    )
    if isinstance(item, AliasItem):
        return replace_parameters(resolve_type(item.declared_type, item), bindings)
    if isinstance(item, TraitItem):
        return Type("dyn", (Type("trait", tuple(bindings.values()), item),))
    return Type("data", tuple(bindings.values()), item)


def _bind_generics(
    item: Item, segment: Segment, enclosing: Item, outer: Bindings, *, inferred: bool
) -> Bindings:
    bindings: Bindings = {}
    for index, name in enumerate(item.generics.names):
        if index < len(segment.arguments):
            bindings[name] = resolve_type(segment.arguments[index], enclosing)
        elif not inferred and name in item.generics.defaults:
            bindings[name] = replace_parameters(
                resolve_type(item.generics.defaults[name], item), outer | bindings
            )
        else:
            bindings[name] = UNKNOWN
    return bindings


def resolve_trait_bound(path: Path, enclosing: Item, subject: Type) -> Type:
    """Return the bound `path` on `subject`. Its `item` is None if the trait is unresolved."""
    segment = path.segments[-1] if path.segments else Segment("")
    trait = name_resolution.resolve_full_path(path, "type")
    if not isinstance(trait, TraitItem):
        return Type("trait")
    bindings = _bind_generics(trait, segment, enclosing, {"Self": subject}, inferred=False)
    equalities = (
        Type(f"={name}", (resolve_type(form, enclosing),)) for name, form in segment.equalities
    )
    return Type("trait", (*bindings.values(), *equalities), trait)


def replace_parameters(type: Type, bindings: Bindings) -> Type:
    """Substitute `bindings` into `type` without normalizing associated types."""
    if type.head[0] == "'":
        return bindings.get(type.head[1:], UNKNOWN)
    if not type.args:
        return type
    return Type(type.head, tuple(replace_parameters(arg, bindings) for arg in type.args), type.item)


def get_trait_bindings(trait: Type, subject: Type) -> Bindings:
    parameters = trait.item.generics.names if trait.item else []
    return {"Self": subject, **dict(zip(parameters, trait.args, strict=False))}


def list_bounds(item: Item) -> list[tuple[Type, Type]]:
    """Return the (subject, trait) pair of each bound on `item` and its owner."""
    if "bounds" not in item.cache:
        bounds = item.cache["bounds"] = []
        for form, path in item.all_generics.bounds:
            subject = resolve_type(form, item)
            bounds.append((subject, resolve_trait_bound(path, item, subject)))
    return cast("list[tuple[Type, Type]]", item.cache["bounds"])


def get_implemented_trait(impl: ImplItem) -> Type:
    if "trait" not in impl.cache:
        impl.cache["trait"] = (
            resolve_trait_bound(impl.trait, impl, get_self_type(impl)) if impl.trait else UNKNOWN
        )
    return cast(Type, impl.cache["trait"])


def expand_supertraits(trait: Type, subject: Type) -> list[Type]:
    traits = [trait] if trait.item else []
    for current in traits:
        assert current.item
        for bound_subject, parent in list_bounds(current.item):
            is_new = parent.item and all(parent.item is not known.item for known in traits)
            if is_new and bound_subject.head == "'Self":
                traits.append(replace_parameters(parent, get_trait_bindings(current, subject)))
    return traits


def list_assumed_bounds(item: Item) -> list[tuple[Type, Type]]:
    """Return each (subject, trait) bound that holds inside `item`, including supertraits."""
    if "assumptions" not in item.cache:
        direct_bounds = list(list_bounds(item))
        container = item.owner or item
        if isinstance(container, TraitItem):
            parameters = tuple(Type(f"'{name}") for name in container.generics.names)
            direct_bounds.insert(0, (Type("'Self"), Type("trait", parameters, container)))
        elif isinstance(container, ImplItem) and container.trait:
            direct_bounds.append((get_self_type(container), get_implemented_trait(container)))
        all_bounds = [
            (subject, t)
            for subject, trait in direct_bounds
            for t in expand_supertraits(trait, subject)
        ]
        # A recursive call sees only the bounds resolved so far, so a partial result is not cached.
        if len(list_bounds(item)) < len(item.all_generics.bounds):
            return all_bounds
        item.cache["assumptions"] = all_bounds
    return cast("list[tuple[Type, Type]]", item.cache["assumptions"])


def get_member(container: Item | None, name: str) -> Item | None:
    """Return the member `name` of the impl or trait `container`.

    The model of a large trait declares only some members; the rest come from the real trait.
    """
    if not isinstance(container, ImplItem | TraitItem):
        return None
    entries: list[Entry] = container.members.get_entries(name)
    if not entries and (real := _find_real_trait(container)):
        return get_member(real, name)
    return entries[0] if len(entries) == 1 and isinstance(entries[0], Item) else None


def _find_real_trait(model: Item) -> Item | None:
    location = (
        model.attributes.get_arguments("remaining_members_in")
        if model.module.unit.kind == "model"
        else None
    )
    core = model.module.unit.crate_graph.standard.get("core")
    if location and core and "real" not in model.cache:
        segments = tuple(map(Segment, ["crate", *location.split("::"), model.name]))
        name_resolution.resolve_prefix(Path(segments, core.root), "type")
    return model.cache.get("real") if location else None


def _resolve_projection(subject: Type, trait: Type | None, name: str, enclosing: Item) -> Type:
    container = enclosing.owner or enclosing
    is_self_type = (
        trait is None and isinstance(container, ImplItem) and subject == get_self_type(container)
    )
    if is_self_type and isinstance(alias := get_member(container, name), AliasItem):
        return resolve_type(alias.declared_type, alias)
    if trait is None:
        bounds = (
            bound
            for bound_subject, bound in list_assumed_bounds(enclosing)
            if bound_subject == subject
        )
        trait = next((bound for bound in bounds if get_member(bound.item, name)), None)
    return Type(f".{name}", (subject, trait)) if trait and trait.item else UNKNOWN
