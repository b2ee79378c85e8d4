"""Resolves paths in expressions and patterns."""

from __future__ import annotations

from dataclasses import replace

from forewarn.languages.rust.semantics import method_resolution, name_resolution
from forewarn.languages.rust.semantics.declared_types import (
    get_self_type,
    instantiate_item,
    resolve_path_type,
    resolve_trait_bound,
)
from forewarn.languages.rust.semantics.items import (
    ConstItem,
    EnumItem,
    FunctionItem,
    Item,
    RecordItem,
    TraitItem,
)
from forewarn.languages.rust.semantics.method_resolution import CallTarget, ResolutionContext
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import PRIMITIVES, UNKNOWN, Bindings, Type, unify_types
from forewarn.languages.rust.syntax import tree


def resolve_record(context: ResolutionContext, path: tree.Path) -> RecordItem | None:
    """Return the struct or variant that `path` names, also through `Self` and aliases."""
    definition = name_resolution.resolve_full_path(path, "value")
    if isinstance(definition, RecordItem) or not path.segments:
        return definition if isinstance(definition, RecordItem) else None
    length = len(path.segments)
    if length > 1:
        enum = substitute_type(
            resolve_path_type(path, length - 1, context.item, inferred=True), context.bindings
        ).item
        if isinstance(enum, EnumItem):
            return enum.variants.get(path.segments[-1].name)
    item = substitute_type(
        resolve_path_type(path, length, context.item, inferred=True), context.bindings
    ).item
    return item if isinstance(item, RecordItem) else None


def resolve_call_target(context: ResolutionContext, path: tree.Path) -> CallTarget | None:
    segments = path.segments
    if not segments:
        return None
    first, last = segments[0].name, segments[-1]
    is_parameter = first in context.item.all_generics.names
    definition, resolved_count = None, 0
    if not is_parameter and first != "Self":
        definition, resolved_count = name_resolution.resolve_prefix(path, "value")
    if isinstance(definition, FunctionItem | ConstItem) and resolved_count == len(segments):
        return bind_generic_arguments(context, CallTarget(definition, {}), last)
    owner: Type = UNKNOWN
    if isinstance(definition, TraitItem) and resolved_count == len(segments) - 1:
        trait = instantiate_item(definition, segments[-2], context.item, inferred=True).get_arg()
        target = method_resolution.get_trait_target(
            substitute_type(trait, context.bindings), UNKNOWN, last.name
        )
    else:
        declared_type = UNKNOWN
        if len(segments) > 1 or path.subject:
            declared_type = _resolve_owner_type(path, context.item)
            owner = substitute_type(declared_type, context.bindings)
        if path.trait and len(segments) == 1:
            trait = substitute_type(
                resolve_trait_bound(path.trait, context.item, declared_type), context.bindings
            )
            target = method_resolution.get_trait_target(trait, owner, last.name)
        elif last.name[:1].isupper() and (record := resolve_record(context, path)):
            return _resolve_constructor(context, record, path, owner)
        else:
            target = method_resolution.find_member(
                context, owner, last.name, generic=declared_type.head[0] in "'."
            )
    return bind_generic_arguments(context, target, last) if target else None


def _resolve_owner_type(path: tree.Path, enclosing: Item) -> Type:
    length = len(path.segments) - 1
    # Without the source, `std::u32::MAX` is read as `u32::MAX`.
    if length == 2 and path.segments[1].name in PRIMITIVES:
        return Type(path.segments[1].name)
    return resolve_path_type(path, length, enclosing, inferred=True)


def _resolve_constructor(
    context: ResolutionContext, record: RecordItem, path: tree.Path, owner: Type
) -> CallTarget:
    if not record.owner:
        declared_type = resolve_path_type(path, len(path.segments), context.item, inferred=True)
        owner = substitute_type(declared_type, context.bindings)
    bindings: Bindings = {}
    unify_types(get_self_type(record), owner, bindings)
    type_arguments = map(context.resolve_type, path.segments[-1].arguments)
    return CallTarget(
        record, bindings | dict(zip(record.data_type.generics.names, type_arguments, strict=False))
    )


def bind_generic_arguments(
    context: ResolutionContext, target: CallTarget, segment: tree.Segment
) -> CallTarget:
    if not segment.arguments:
        return target
    type_arguments = zip(
        target.item.generics.names, map(context.resolve_type, segment.arguments), strict=False
    )
    return replace(target, bindings=target.bindings | dict(type_arguments))
