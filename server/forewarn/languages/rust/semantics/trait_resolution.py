"""Selects the impl of a trait for a type, and resolves associated types."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, reduce_or, to_truth
from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.declared_types import (
    expand_supertraits,
    get_implemented_trait,
    get_member,
    get_self_type,
    list_bounds,
    resolve_type,
)
from forewarn.languages.rust.semantics.items import AliasItem, ImplItem, Item
from forewarn.languages.rust.semantics.types import (
    UNKNOWN,
    Bindings,
    Type,
    default_literals,
    is_float,
    is_integer,
    unify_types,
)

# Code that compiles satisfies these bounds, and they rarely distinguish between impls.
_ASSUMED_TRAITS = frozenset(
    {"Sized", "Copy", "Clone", "Send", "Sync", "Unpin", "Debug", "Hash", "Eq", "PartialEq", "Ord"}
    | {"PartialOrd", "Default", "Destruct", "PointeeSized", "MetaSized", "Allocator", "Any"}
)
_BRACKETS = {"slice": "[", "array": "[", "()": "(", "*": "", "*mut": "", "dyn": "", "fn": ""}
# Recursive bounds can produce unbounded types.
_MAX_NESTING = 12


class ImplMatch(NamedTuple):
    impl: ImplItem
    bindings: Bindings
    truth: Truth
    # Selected by defaulting a literal's type, which later code may infer differently.
    is_defaulted: bool = False


def substitute_type(type: Type, bindings: Bindings) -> Type:
    """Substitute `bindings` into `type` and normalize its associated types."""
    head = type.head
    if head[0] == "'":
        return bindings.get(head[1:], UNKNOWN)
    if not type.args:
        return type
    args = tuple(substitute_type(arg, bindings) for arg in type.args)
    if head[0] == ".":
        return resolve_associated_type(args[0], args[1], head[1:])
    return Type(head, args, type.item)


def resolve_associated_type(subject: Type, trait: Type, name: str) -> Type:
    if subject.head == "?" or trait.item is None:
        return UNKNOWN
    memo = trait.item.module.unit.crate_graph.queries
    return memo.run_query(_resolve_associated_type, subject, trait, name, cycle_result=UNKNOWN)


def _resolve_associated_type(subject: Type, trait: Type, name: str) -> Type:
    if subject.head == "dyn":
        equalities = (arg for bound in subject.args for arg in bound.args if arg.head == f"={name}")
        if equality := next(equalities, None):
            return equality.get_arg()
    selected = select_impl(subject, trait)
    if selected and isinstance(alias := get_member(selected.impl, name), AliasItem):
        return substitute_type(resolve_type(alias.declared_type, alias), selected.bindings)
    return UNKNOWN


def select_impl(subject: Type, trait: Type) -> ImplMatch | None:
    """Return the only impl of `trait` that can apply to `subject`, or None."""
    candidates = list_applicable_impls(subject, trait)
    if len(candidates) > 1 and (default_literals(subject), default_literals(trait)) != (
        subject,
        trait,
    ):
        selected = select_impl(default_literals(subject), default_literals(trait))
        return selected._replace(is_defaulted=True) if selected else None
    if (
        len(candidates) > 1
        and candidates[0].impl.module.unit.kind == "model"
        and candidates[0].truth is YES
    ):
        return candidates[0]
    if len(candidates) != 1 or subject.head == "?" or _may_be_derived(subject, candidates[0].impl):
        return None
    # An opaque type may have its impl in a crate that is not loaded.
    is_blanket = get_self_type(candidates[0].impl).head[0] == "'"
    return candidates[0] if is_blanket or subject.referent.head != "dyn" else None


def _may_be_derived(subject: Type, impl: ImplItem) -> bool:
    """Return whether the builds that lack `impl` may derive its trait for `subject`."""
    derives = subject.item.attributes.list_conditional("derive") if subject.item else []
    return any(impl.trait_name in text for text in derives)


def implements_trait(subject: Type, trait: Type, *, as_bound: bool = False) -> Truth:
    item = trait.item
    if item is None or subject.head == "?":
        return MAYBE
    if (
        as_bound
        and item.module.unit.is_standard
        and (truth := _check_built_in_bound(subject, item.name)) is not None
    ):
        return truth
    if subject.head == "dyn":
        traits = (
            supertrait
            for bound in subject.args
            for supertrait in expand_supertraits(bound, subject)
        )
        if any(supertrait.item is item for supertrait in traits):
            return YES
    if _get_depth(subject) + _get_depth(trait) > _MAX_NESTING:
        return MAYBE
    if subject.item and item.name in subject.item.derived_traits:
        return YES
    candidates = list_applicable_impls(subject, trait)
    if subject.head == "dyn":
        candidates = [
            candidate for candidate in candidates if get_self_type(candidate.impl).head[0] == "'"
        ]
    return reduce_or(candidate.truth for candidate in candidates)


def _check_built_in_bound(subject: Type, trait: str) -> Truth | None:
    if trait in _ASSUMED_TRAITS:
        return YES
    if trait in ("Fn", "FnMut", "FnOnce"):
        return to_truth(subject.referent.head in ("fn", "dyn") or subject.is_standard("Box"))
    if trait in ("Integer", "Real", "Number"):
        is_integral, is_real = is_integer(subject), is_float(subject)
        return to_truth(
            {"Integer": is_integral, "Real": is_real}.get(trait, is_integral or is_real)
        )
    return None


def is_structural(type: Type, trait: str) -> bool:
    """Return whether the derivable `trait` operates on `type` field by field."""
    if type.item is None:
        return type.head not in ("dyn", "?", "&mut")
    is_standard_clone = trait == "Clone" and type.item.module.unit.is_standard
    return is_standard_clone or trait in type.item.derived_traits - type.item.custom_derives


def _get_depth(type: Type) -> int:
    return 1 + max(map(_get_depth, type.args), default=0)


def _collect_items(*types: Type) -> Iterator[Item]:
    for type in types:
        if type.item:
            yield type.item
        yield from _collect_items(*type.args)


def _get_search_name(type: Type, unit: Unit) -> str:
    """Return the name that an impl for `type` must contain; empty if it is unknown."""
    if type.referent.head[0] == "{" and unit.kind != "standard":
        return ""
    type = default_literals(type.referent)
    return type.item.name if type.item else _BRACKETS.get(type.head, type.head)


def list_applicable_impls(subject: Type, trait: Type) -> list[ImplMatch]:
    if trait.item is None or subject.head == "?":
        return []
    memo = trait.item.module.unit.crate_graph.queries
    return memo.run_query(_list_applicable_impls, subject, trait, cycle_result=[])


def _list_applicable_impls(subject: Type, trait: Type) -> list[ImplMatch]:
    assert trait.item
    if _get_depth(subject) + _get_depth(trait) > _MAX_NESTING:
        return []
    units = list(dict.fromkeys(item.module.unit for item in _collect_items(trait, subject)))
    crate_graph, name = units[0].crate_graph, trait.item.name

    def match_impls_in(searched_units: list[Unit]) -> list[ImplMatch]:
        impls = (
            impl
            for unit in searched_units
            for impl in unit.find_impls(name, _get_search_name(subject, unit))
        )
        matches = (_match_impl(impl, subject, trait) for impl in impls if not impl.is_negative)
        return [candidate for candidate in matches if candidate.truth is not NO]

    if not trait.args:
        matches = (
            _match_impl(impl, subject, trait) for impl in _list_same_module_impls(subject, name)
        )
        candidates = [
            candidate
            for candidate in matches
            if candidate.truth is YES and not candidate.impl.is_negative
        ]
        if any(not impl_match.impl.attributes.is_conditional for impl_match in candidates):
            return candidates
    candidates = match_impls_in([unit for unit in units if not unit.is_standard])
    if trait.item.module.is_overlay:
        matches = (
            _match_impl(impl, subject, trait)
            for impl in trait.item.module.namespace.impls
            if impl.trait
        )
        return [candidate for candidate in matches if candidate.truth is not NO]
    if not trait.item.module.unit.is_standard:
        return candidates
    model_matches = match_impls_in([crate_graph.model])
    if any(candidate.truth is YES for candidate in candidates):
        return candidates
    base = subject.referent
    is_non_standard = base.item is not None and not base.item.module.unit.is_standard
    # A trait's model has all its blanket impls, and no other standard impl is for a crate's type.
    is_model = trait.item.module.unit.kind == "model"
    is_model_complete = is_model and (
        is_non_standard or trait.item.attributes.get_arguments("all_impls_modeled") is not None
    )
    if is_model_complete or any(candidate.truth is YES for candidate in model_matches):
        return model_matches + candidates
    source_matches = match_impls_in(list(crate_graph.standard.values()))
    if is_model:
        source_matches = [
            candidate
            for candidate in source_matches
            if get_self_type(candidate.impl).referent.head[0] != "'"
        ]
    return model_matches + candidates + source_matches


def _list_same_module_impls(subject: Type, trait: str) -> list[ImplItem]:
    """Return the impls of `trait` in the module of the non-generic type `subject`.

    By coherence no other impl can overlap them, so a match ends the search.
    """
    item = subject.item
    if item is None or subject.args or subject.head != "data" or item.module.unit.is_standard:
        return []
    impls = item.module.namespace.find_impls(trait, [item.name])
    return [impl for impl in impls if impl.name == item.name]


def _match_impl(impl: ImplItem, subject: Type, trait: Type | None) -> ImplMatch:
    bindings: Bindings = {}
    self_type = get_self_type(impl)
    truth = unify_types(self_type, subject, bindings) if self_type.head != "?" else NO
    if impl.module.unit.kind == "model" and impl.attributes.get_arguments("structural") is not None:
        truth = to_truth(is_structural(subject, impl.trait_name))
    if truth is not NO and trait:
        trait_reference = Type(
            "trait", tuple(a for a in trait.args if a.head[0] != "="), trait.item
        )
        truth = reduce_and(
            (truth, unify_types(get_implemented_trait(impl), trait_reference, bindings))
        )
    if truth is not NO:
        truth = reduce_and((truth, reduce_and(_check_bounds(impl, bindings))))
    return ImplMatch(impl, bindings, truth)


def _check_bounds(impl: ImplItem, bindings: Bindings) -> Iterator[Truth]:
    for subject, trait in list_bounds(impl):
        actual, required_trait = (
            substitute_type(subject, bindings),
            substitute_type(trait, bindings),
        )
        truth = implements_trait(actual, required_trait, as_bound=True)
        if truth is not NO:
            infer_from_bound(actual, trait, bindings)
        yield truth


def infer_from_bound(actual: Type, trait: Type, bindings: Bindings) -> None:
    """Update `bindings` from a bound on `actual`: `I: Iterator<Item = T>` determines `T`."""
    unbound = (
        arg.head[0] == "'" and bindings.get(arg.head[1:], UNKNOWN).head == "?" for arg in trait.args
    )
    can_infer = any(unbound) and trait.item and not trait.item.module.unit.is_standard
    selected = select_impl(actual, substitute_type(trait, bindings)) if can_infer else None
    if selected and not selected.is_defaulted:
        impl_trait = substitute_type(get_implemented_trait(selected.impl), selected.bindings)
        for arg, known in zip(trait.args, impl_trait.args, strict=False):
            unify_types(arg, known, bindings)
    for arg in trait.args:
        if arg.head[0] == "=" and arg.get_arg().head[0] == "'" and actual.head != "fn":
            required_trait = substitute_type(trait, bindings)
            unify_types(
                arg.get_arg(),
                resolve_associated_type(actual, required_trait, arg.head[1:]),
                bindings,
            )


def find_inherent_member(
    crate_graph: CrateGraph, subject: Type, name: str, *, includes_models: bool = True
) -> tuple[Item, ImplMatch] | None:
    """Return the inherent member `name` of `subject`. A model takes precedence over source."""
    candidates = list_inherent_candidates(
        crate_graph, subject, name, includes_models=includes_models
    )
    return candidates[0] if len(candidates) == 1 else None


def list_inherent_candidates(
    crate_graph: CrateGraph, subject: Type, name: str, *, includes_models: bool = True
) -> list[tuple[Item, ImplMatch]]:
    """Return each inherent member of `subject` that `name` may mean, in any build."""
    if subject.head in ("?", "dyn", "&", "&mut", "fn", "!", "*", "*mut"):
        return []
    return crate_graph.queries.run_query(
        _list_inherent_candidates, crate_graph, subject, name, includes_models, cycle_result=[]
    )


def _list_inherent_candidates(
    crate_graph: CrateGraph, subject: Type, name: str, includes_models: bool
) -> list[tuple[Item, ImplMatch]]:
    candidates: dict[Item, ImplMatch] = {}
    for impls in islice(_list_inherent_impls(crate_graph, subject), not includes_models, None):
        for impl in impls:
            # The outline answers without a parse, unless macro calls may add members.
            if impl.declaration.node is None and not impl.members.may_declare(name):
                continue
            for member in impl.members.get_entries(name) if _may_apply_to(impl, subject) else ():
                impl_match = _match_impl(impl, _adapt_subject(impl, subject), None)
                if isinstance(member, Item) and impl_match.truth is not NO:
                    candidates[member] = impl_match._replace(is_defaulted=subject.head[0] == "{")
        if any(not member.is_conditional for member in candidates):
            break
    return list(candidates.items())


def _may_apply_to(impl: ImplItem, subject: Type) -> bool:
    return unify_types(get_self_type(impl), _adapt_subject(impl, subject), {}) is not NO


def _adapt_subject(impl: ImplItem, subject: Type) -> Type:
    return (
        subject if impl.module.unit.kind == "model" or subject.args else default_literals(subject)
    )


def _list_inherent_impls(crate_graph: CrateGraph, subject: Type) -> Iterator[list[ImplItem]]:
    unit = subject.item.module.unit if subject.item else crate_graph.model
    if local_impls := _list_same_module_impls(subject, ""):
        yield local_impls
    for searched_unit in (
        [crate_graph.model, *crate_graph.standard.values()] if unit.is_standard else [unit]
    ):
        name = _get_search_name(subject, searched_unit)
        impls = searched_unit.find_impls("", name)
        yield [impl for impl in impls if searched_unit.kind != "standard" or impl.name == name]
