"""Resolves a method call, or a path such as `Type::new`, to a function."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, cast

from forewarn.absint.truth import NO, YES
from forewarn.languages.rust.semantics import name_resolution
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.declared_types import (
    expand_supertraits,
    get_member,
    list_assumed_bounds,
    resolve_type,
)
from forewarn.languages.rust.semantics.items import FunctionItem, Item
from forewarn.languages.rust.semantics.modules import ModuleScope
from forewarn.languages.rust.semantics.trait_resolution import (
    implements_trait,
    list_applicable_impls,
    list_inherent_candidates,
    resolve_associated_type,
    substitute_type,
)
from forewarn.languages.rust.semantics.types import UNKNOWN, Bindings, Type
from forewarn.languages.rust.syntax.tree import TypeForm

_MAX_DEREFS = 6
_TRAIT_ONLY_DERIVES = frozenset({"Serialize", "Deserialize", "Error"})


@dataclass(slots=True)
class CallTarget:
    """A function or a constant. For a trait member, the arguments later select the impl."""

    item: Item
    bindings: Bindings
    trait: Item | None = None
    is_defaulted: bool = False
    # A target is never modified, and is part of a query's key in every call.
    _hash: int = field(default=0, init=False, compare=False)

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash((self.item, *self.bindings.values()))
        return self._hash

    def __iter__(self) -> Iterator[object]:
        """Iterate over the parts in which `QueryCache` looks for compilation units."""
        return iter((self.item, self.bindings, self.trait))


class ResolvedMethod(NamedTuple):
    target: CallTarget
    # How many times the receiver is dereferenced, and how it is then borrowed.
    deref_count: int
    borrow: str


class ResolutionContext:
    """The scope, item and bindings of a call site. Interned, so it is a cheap cache key."""

    __slots__ = ("bindings", "item", "scope")

    def __init__(self, scope: ModuleScope, item: Item, *bindings: tuple[str, Type]) -> None:
        self.scope = scope
        self.item = item
        self.bindings: Bindings = dict(bindings)

    def __iter__(self) -> Iterator[object]:
        """Iterate over the parts in which `QueryCache` looks for compilation units."""
        return iter((self.item, self.bindings))

    def resolve_type(self, form: TypeForm) -> Type:
        return substitute_type(resolve_type(form, self.item), self.bindings)


def get_resolution_context(scope: ModuleScope, item: Item, bindings: Bindings) -> ResolutionContext:
    return scope.unit.crate_graph.queries.run_query(
        ResolutionContext, scope, item, *bindings.items()
    )


def get_standard_item(crate_graph: CrateGraph, module: str, name: str) -> Item:
    item = crate_graph.find_model_item(module, name)
    assert item, f"the model of the standard library lacks {module}::{name}"
    return item


def create_trait_type(trait: Item) -> Type:
    """Return `trait` as a type whose generic arguments are all unknown."""
    return Type("trait", (UNKNOWN,) * len(trait.generics.names), trait)


def get_trait_target(trait: Type, subject: Type, name: str) -> CallTarget | None:
    member = get_member(trait.item, name)
    if not member or not trait.item:
        return None
    bindings = dict(zip(trait.item.generics.names, trait.args, strict=False))
    return CallTarget(member, {**bindings, "Self": subject}, trait.item)


def get_deref_target(crate_graph: CrateGraph, type: Type) -> Type | None:
    if type.is_reference:
        return type.get_arg()
    if type.head == "array":
        return Type("slice", type.args[:1])
    return (
        crate_graph.queries.run_query(_resolve_overloaded_deref, crate_graph, type)
        if type.head == "data"
        else None
    )


def _resolve_overloaded_deref(crate_graph: CrateGraph, type: Type) -> Type | None:
    trait = create_trait_type(get_standard_item(crate_graph, "ops", "Deref"))
    return (
        resolve_associated_type(type, trait, "Target")
        if list_applicable_impls(type, trait)
        else None
    )


def _list_bounds_with_member(context: ResolutionContext, name: str) -> list[tuple[Type, Type]]:
    """Return the bounds assumed in `context` whose trait has the member `name`."""
    key = ("assumed", name)
    if key not in context.item.cache:
        bounds = list_assumed_bounds(context.item)
        context.item.cache[key] = [bound for bound in bounds if get_member(bound[1].item, name)]
    return cast("list[tuple[Type, Type]]", context.item.cache[key])


def _list_traits_with_member(context: ResolutionContext, name: str) -> list[Item]:
    key = ("traits with", name)
    if key not in context.scope.cache:
        traits = name_resolution.list_traits_in_scope(context.scope)
        context.scope.cache[key] = [trait for trait in traits if get_member(trait, name)]
    assumed = (trait.item for _, trait in _list_bounds_with_member(context, name) if trait.item)
    return list(dict.fromkeys([*cast("list[Item]", context.scope.cache[key]), *assumed]))


def _find_by_bound(context: ResolutionContext, subject: Type, name: str) -> CallTarget | None:
    """Find the member `name` through the bounds on `subject`, which are all generic code sees."""
    bounds = [
        substitute_type(trait, context.bindings)
        for bound_subject, trait in _list_bounds_with_member(context, name)
        if bound_subject.head[0] in "'."
        and substitute_type(bound_subject, context.bindings) == subject
    ]
    if subject.head == "dyn" and not bounds:
        traits = (
            supertrait
            for bound in subject.args
            for supertrait in expand_supertraits(bound, subject)
        )
        bounds = [supertrait for supertrait in traits if get_member(supertrait.item, name)]
    if not bounds or not bounds[0].item or subject.head == "?":
        return None
    are_all_equal = all(bound == bounds[0] for bound in bounds)
    return get_trait_target(
        bounds[0] if are_all_equal else create_trait_type(bounds[0].item), subject, name
    )


def _list_inherent(context: ResolutionContext, subject: Type, name: str) -> list[CallTarget]:
    """Return the member `name` of `subject` itself, or each that a different build has."""
    candidates = list_inherent_candidates(context.scope.unit.crate_graph, subject, name)
    if len(candidates) > 1 and not any(member.is_conditional for member, _ in candidates):
        return []
    return [
        CallTarget(member, impl_match.bindings, None, impl_match.is_defaulted)
        for member, impl_match in candidates
    ]


def _has_unknown_methods(type: Type) -> bool:
    """Return whether a derive macro may add inherent methods to the first-party `type`."""
    item = type.item if type.head == "data" else None
    return bool(
        item and item.module.unit.is_first_party and item.custom_derives - _TRAIT_ONLY_DERIVES
    )


def _may_be_hidden_by_derive(subject: Type, target: CallTarget) -> bool:
    return _has_unknown_methods(subject) and not target.item.module.unit.is_standard


def _is_conditional(target: CallTarget) -> bool:
    """Return whether some builds lack `target`, so that the lookup must continue."""
    if target.trait is None:
        return target.item.is_conditional
    impls = list_applicable_impls(target.bindings["Self"], create_trait_type(target.trait))
    return bool(impls) and all(impl_match.impl.attributes.is_conditional for impl_match in impls)


def _list_trait_targets(
    context: ResolutionContext, subject: Type, name: str, receiver: str | None
) -> list[CallTarget]:
    targets = []
    for trait in _list_traits_with_member(context, name):
        target = get_trait_target(create_trait_type(trait), subject, name)
        if target and (receiver is None or _has_receiver(target, receiver)):
            truth = implements_trait(subject, create_trait_type(trait))
            if truth is YES or (truth is not NO and subject.head != "dyn"):
                targets.append(target)
    return targets


def _has_receiver(target: CallTarget, receiver: str) -> bool:
    return isinstance(target.item, FunctionItem) and target.item.receiver == receiver


def find_member(
    context: ResolutionContext, subject: Type, name: str, *, generic: bool
) -> CallTarget | None:
    """Resolve `Type::name` on `subject`. `generic` means that `Type` is a type parameter."""
    if subject.head == "?":
        return None
    if (generic or subject.head == "dyn") and (target := _find_by_bound(context, subject, name)):
        return target
    targets = [] if generic else _list_inherent(context, subject, name)
    if all(map(_is_conditional, targets)):
        targets += _list_trait_targets(context, subject, name, None)
    return targets[0] if len(targets) == 1 else None


def _list_probes(type: Type) -> Iterator[tuple[Type, str, str]]:
    """Yield (`Self` type, receiver kind, autoref) candidates for `type`, in rustc's order."""
    if type.is_reference:
        yield type.get_arg(), type.head, ""
    yield type, "", ""
    if type.is_standard("Box", "Arc", "Rc"):
        yield type.get_arg(), "wrapped", ""
    for borrow in ("&", "&mut"):
        yield type, borrow, borrow
        yield Type(borrow, (type,)), "", borrow


def find_method(context: ResolutionContext, receiver: Type, name: str) -> ResolvedMethod | None:
    """Return the method that `name` means on `receiver`, if that is the same in every build."""
    candidates = _list_methods(context, receiver, name)
    first = next(candidates, None)
    if first and _is_conditional(first.target):
        alternatives = (
            method for method in candidates if not method or method.target != first.target
        )
        return None if list(islice(alternatives, 1)) else first
    return first


def _list_methods(
    context: ResolutionContext, receiver: Type, name: str
) -> Iterator[ResolvedMethod | None]:
    """Yield the candidates in rustc's order, with None for an ambiguous one."""
    has_bounds = bool(_list_bounds_with_member(context, name))
    type: Type | None = receiver
    for deref_count in range(_MAX_DEREFS):
        if type is None or type.referent.head == "?":
            return
        for subject, receiver_kind, borrow in _list_probes(type) if has_bounds else ():
            if (target := _find_by_bound(context, subject, name)) and _has_receiver(
                target, receiver_kind
            ):
                yield ResolvedMethod(target, deref_count, borrow)
        for subject, receiver_kind, borrow in _list_probes(type):
            bound_target = _find_by_bound(context, subject, name) if subject.head == "dyn" else None
            for target in (
                [bound_target] if bound_target else _list_inherent(context, subject, name)
            ):
                if _has_receiver(target, receiver_kind):
                    yield ResolvedMethod(target, deref_count, borrow)
            if targets := _list_trait_targets(context, subject, name, receiver_kind):
                is_known = len(targets) == 1 and not _may_be_hidden_by_derive(subject, targets[0])
                yield ResolvedMethod(targets[0], deref_count, borrow) if is_known else None
        if _has_unknown_methods(type):
            return
        type = get_deref_target(context.scope.unit.crate_graph, type)
