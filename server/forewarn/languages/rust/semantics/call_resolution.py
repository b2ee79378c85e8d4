"""Type-level call resolution: generic bindings, impl selection, parameter and result types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from forewarn.languages.rust.semantics import trait_resolution
from forewarn.languages.rust.semantics.declared_types import (
    get_implemented_trait,
    get_member,
    get_self_type,
    get_trait_bindings,
    list_bounds,
    resolve_type,
)
from forewarn.languages.rust.semantics.items import FunctionItem, Item, RecordItem
from forewarn.languages.rust.semantics.method_resolution import CallTarget
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import (
    UNKNOWN,
    Bindings,
    Type,
    merge_types,
    truncate_type,
    unify_types,
)


class ResolvedCall(NamedTuple):
    target: CallTarget
    # None if the callee is unknown.
    parameters: list[Type] | None
    result: Type


def get_signature(item: Item) -> tuple[list[Type], Type]:
    if "signature" not in item.cache:
        if isinstance(item, FunctionItem):
            forms, result = (
                [parameter.type for parameter in item.parameters],
                resolve_type(item.return_type, item),
            )
        else:
            forms = list(item.fields.values()) if isinstance(item, RecordItem) else []
            result = get_self_type(item)
        item.cache["signature"] = [resolve_type(form, item) for form in forms], result
    cached: tuple[list[Type], Type] = item.cache["signature"]
    return cached


def bind_expected_type(target: CallTarget, expected: Type) -> CallTarget:
    """Return `target` with its generics inferred from `expected`, the expected result type."""
    if expected.head == "?" or (isinstance(target.item, FunctionItem) and target.item.is_async):
        return target
    return target.item.module.unit.crate_graph.queries.run_query(
        _bind_expected_type, target, expected
    )


def _bind_expected_type(target: CallTarget, expected: Type) -> CallTarget:
    result = get_signature(target.item)[1]
    if expected.head == "unwrapped":
        if not result.is_standard("Option", "Result"):
            return target
        result, expected = result.get_arg(), expected.get_arg()
    bindings: Bindings = {}
    unify_types(result, _erase_unsized(expected), bindings)
    return replace(target, bindings=_merge_bindings(target.bindings, bindings))


def _erase_unsized(type: Type) -> Type:
    """Replace trait objects and slices in `type` with `UNKNOWN`: other types coerce to them."""
    if type.head in ("dyn", "unwrapped"):
        return UNKNOWN
    args = tuple(_erase_unsized(arg) for arg in type.args)
    if type.is_reference or type.is_standard("Box", "Arc", "Rc"):
        args = tuple(UNKNOWN if arg.head in ("slice", "str") else arg for arg in args)
    return Type(type.head, args, type.item)


def _merge_bindings(bindings: Bindings, additional: Bindings) -> Bindings:
    return bindings | {
        name: merge_types(bindings.get(name, UNKNOWN), t) for name, t in additional.items()
    }


def get_parameter_types(target: CallTarget) -> list[Type]:
    return [
        substitute_type(parameter, target.bindings) for parameter in get_signature(target.item)[0]
    ]


def resolve_call(target: CallTarget, *arguments: Type) -> ResolvedCall:
    """Resolve a call of `target` whose argument types are `arguments`."""
    parameters, declared_result = get_signature(target.item)
    if len(parameters) != len(arguments) or not isinstance(target.item, FunctionItem | RecordItem):
        return ResolvedCall(target, None, UNKNOWN)
    target = _bind_arguments(target, arguments)
    result = truncate_type(substitute_type(declared_result, target.bindings))
    if not target.trait:
        return ResolvedCall(target, get_parameter_types(target), result)
    if (implementation_target := resolve_impl_member(target)) is None:
        return ResolvedCall(target, None, result)
    resolved = resolve_call(implementation_target, *arguments)
    return resolved._replace(result=merge_types(resolved.result, result))


def _bind_arguments(target: CallTarget, arguments: Sequence[Type]) -> CallTarget:
    item, bindings = target.item, dict(target.bindings)
    for parameter, actual in zip(get_signature(item)[0], arguments, strict=True):
        if parameter.is_reference and actual.is_reference:
            parameter, actual = parameter.get_arg(), actual.get_arg()
            if parameter.head == "slice" and (actual.head == "array" or actual.is_standard("Vec")):
                actual = Type("slice", actual.args[:1])
        unify_types(parameter, actual, bindings)
    for subject, trait in list_bounds(item) if isinstance(item, FunctionItem) else ():
        trait_resolution.infer_from_bound(substitute_type(subject, bindings), trait, bindings)
    return CallTarget(item, bindings, target.trait, target.is_defaulted)


def resolve_impl_member(target: CallTarget) -> CallTarget | None:
    """Return the trait member `target` as defined by the only applicable impl, or None."""
    trait, bindings = target.trait, target.bindings
    assert trait
    subject = bindings.get("Self", UNKNOWN)
    trait_reference = Type(
        "trait", tuple(bindings.get(name, UNKNOWN) for name in trait.generics.names), trait
    )
    member_generics = target.item.generics.names
    selected = trait_resolution.select_impl(subject, trait_reference)
    if selected is None:
        # An `Iterator` impl is unlikely to override the preconditions of the default adapters.
        inherits = Type("trait", (), trait).is_standard("Iterator") and subject.head != "?"
        return replace(target, trait=None) if inherits else None
    if member := get_member(selected.impl, target.item.name):
        if member.attributes.is_conditional:
            # The other builds use the trait's default.
            return None
        renamed = zip(
            member.generics.names,
            (bindings.get(name, UNKNOWN) for name in member_generics),
            strict=False,
        )
        return CallTarget(member, selected.bindings | dict(renamed), None, selected.is_defaulted)
    if selected.impl.members.get_entries(target.item.name) or not selected.impl.is_inert:
        return None
    subject = merge_types(subject, substitute_type(get_self_type(selected.impl), selected.bindings))
    impl_bindings = get_trait_bindings(
        substitute_type(get_implemented_trait(selected.impl), selected.bindings), subject
    )
    return CallTarget(
        target.item, _merge_bindings(bindings, impl_bindings), None, selected.is_defaulted
    )
