"""Resolves a path to the item or module that it names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias, cast

from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.items import (
    AliasItem,
    ConstItem,
    EnumItem,
    FunctionItem,
    Import,
    Item,
    MacroItem,
    RecordItem,
    TraitItem,
)
from forewarn.languages.rust.semantics.modules import Entry, ModuleScope, is_conditional_entry
from forewarn.languages.rust.syntax.parsing import SourceRange
from forewarn.languages.rust.syntax.tokens import Token
from forewarn.languages.rust.syntax.tree import Path

NamespaceKind: TypeAlias = Literal["type", "value", "macro"]
Definition: TypeAlias = "Item | ModuleScope"

_DEFINITION_TYPES: dict[NamespaceKind, tuple[type, ...]] = {
    "type": (ModuleScope, RecordItem, EnumItem, TraitItem, AliasItem),
    "value": (FunctionItem, ConstItem, RecordItem),
    "macro": (),
}


class _Unresolved(Exception):
    """The name is declared in this scope, so it shadows outer ones, but is unresolvable."""


class _Candidate(NamedTuple):
    definition: Definition
    # In a build that lacks this candidate, the name resolves to the next one.
    is_conditional: bool = False


def _select_candidate(candidates: Iterable[_Candidate | None]) -> _Candidate | None:
    """Return the first of `candidates`, which are in order of precedence, if all builds agree."""
    selected = None
    for candidate in filter(None, candidates):
        if selected and selected.definition is not candidate.definition:
            raise _Unresolved
        selected = candidate
        if not candidate.is_conditional:
            break
    return selected


def resolve_prefix(path: Path, space: NamespaceKind) -> tuple[Definition | None, int]:
    """Return the definition that the longest prefix of `path` names, and the prefix's length.

    Any remaining segments are members of a type or trait.
    """
    if space not in path.resolutions:
        path.resolutions[space] = (None, 0)
        path.resolutions[space] = _resolve_prefix(path, space, importing=False)
    return cast("tuple[Definition | None, int]", path.resolutions[space])


def resolve_full_path(path: Path, space: NamespaceKind) -> Definition | None:
    definition, resolved_count = resolve_prefix(path, space)
    return definition if resolved_count == len(path.segments) else None


def _resolve_prefix(
    path: Path, space: NamespaceKind, *, importing: bool
) -> tuple[Definition | None, int]:
    names = [segment.name for segment in path.segments]
    if not names or path.subject:
        return None, 0
    try:
        resolved, resolved_count = _resolve_first_segment(path.scope, names, space, importing)
        while resolved_count < len(names):
            if isinstance(resolved, ModuleScope):
                resolved = _resolve_module_member(
                    resolved,
                    names[resolved_count],
                    space if resolved_count + 1 == len(names) else "type",
                )
            elif isinstance(resolved, EnumItem) and names[resolved_count] in resolved.variants:
                resolved = resolved.variants[names[resolved_count]]
            else:
                break
            resolved_count += 1
    except _Unresolved:
        return None, len(names)
    return resolved, resolved_count


def _resolve_first_segment(
    scope: ModuleScope, names: list[str], space: NamespaceKind, importing: bool
) -> tuple[Definition | None, int]:
    first, unit = names[0], scope.unit
    if first in ("::", "extern") and len(names) > 1:
        if extern := unit.get_extern(names[1]):
            return extern.root, 2
        return (unit.root if first == "::" else None), 1
    if first == "crate":
        return unit.root, 1
    if first in ("self", "super"):
        return (
            scope.self_module if first == "self" else _resolve_module_member(scope, first, "type")
        ), 1
    if len(names) > 1:
        space = "type"
    if (
        importing
        and unit.edition == "2015"
        and (resolved := _resolve_module_member(unit.root, first, space))
    ):
        return resolved, 1
    return _resolve_lexically(scope, first, space, importing), 1


def _resolve_lexically(
    scope: ModuleScope, name: str, space: NamespaceKind, importing: bool
) -> Definition | None:
    unit = scope.unit
    extern = unit.get_extern(name) if space == "type" else None
    # An import that could mean either a crate or a name from a glob does not compile.
    if extern and (importing or name in ("std", "core")) and name not in scope.namespace.entries:
        return extern.root

    def list_candidates() -> Iterator[_Candidate | None]:
        for module in scope.iterate_ancestors():
            if space == "macro" and (macros := module.namespace.macros.get(name)):
                if (macro := _select_definition(macros, None)) is None:
                    raise _Unresolved
                yield _Candidate(macro)
            yield _search_module(module, name, space, module, set())
            if module.name:
                break
        fallback = (
            extern.root
            if extern
            else _resolve_module_member(get_prelude(unit.crate_graph), name, space)
        )
        yield _Candidate(fallback) if fallback else None

    selected = _select_candidate(list_candidates())
    return selected.definition if selected else None


def get_prelude(crate_graph: CrateGraph) -> ModuleScope:
    return cast(ModuleScope, crate_graph.model.root.namespace.get_entries("prelude")[0])


def _resolve_module_member(
    module: ModuleScope, name: str, space: NamespaceKind
) -> Definition | None:
    if name == "super":
        parent = module.self_module.parent
        return parent.self_module if parent else None
    unit = module.unit
    if unit.kind == "standard" and module.depth == 1:
        model = unit.crate_graph.find_model_item(module.name, name)
        if isinstance(model, _DEFINITION_TYPES[space]):
            return cast(Item, model)
    candidate = _search_module(module, name, space, module, set())
    return candidate.definition if candidate else None


def _search_module(
    module: ModuleScope,
    name: str,
    space: NamespaceKind,
    requester: ModuleScope,
    seen: set[ModuleScope],
) -> _Candidate | None:
    """Find `name` among the declarations and imports of `module`, then among its globs."""
    if module in seen:
        return None
    seen.add(module)
    sees_private = module in requester.iterate_ancestors()

    def list_candidates() -> Iterator[_Candidate | None]:
        namespace = module.namespace
        entries = (
            namespace.get_macro_imports(name) if space == "macro" else namespace.get_entries(name)
        )
        yield _resolve_entries(
            [entry for entry in entries if sees_private or _is_public(entry)], space
        )
        if space == "macro" and not module.parent:
            macro = _find_unit_macro(module.unit, name, exported=True)
            yield _Candidate(macro) if macro else None
            return
        for glob, target in _list_globs(module, sees_private):
            if isinstance(target, ModuleScope):
                is_candidate = target.may_export(name)
                resolved = (
                    _search_module(target, name, space, module, seen) if is_candidate else None
                )
            else:
                variant = target.variants.get(name) if space != "macro" else None
                resolved = _Candidate(variant) if variant else None
            if resolved:
                # What the macro declares would take precedence over the glob.
                is_value = isinstance(resolved.definition, FunctionItem | ConstItem)
                if is_value and not module.unit.is_standard and namespace.has_opaque_macro_call():
                    raise _Unresolved
                is_conditional = glob.attributes.is_conditional or target.is_conditional
                yield _Candidate(resolved.definition, resolved.is_conditional or is_conditional)

    selected = _select_candidate(list_candidates())
    if (
        selected
        and selected.is_conditional
        and _has_unresolved_conditional_glob(module, sees_private)
    ):
        raise _Unresolved
    return selected


def _resolve_entries(entries: list[Entry], space: NamespaceKind) -> _Candidate | None:
    definitions = {
        entry: definition for entry in entries if (definition := _resolve_entry(entry, space))
    }
    is_conditional = all(map(is_conditional_entry, definitions))
    if len(set(definitions.values())) > 1 or (
        is_conditional
        and any(isinstance(entry, Import) and _is_unresolved_import(entry) for entry in entries)
    ):
        raise _Unresolved
    return _Candidate(next(iter(definitions.values())), is_conditional) if definitions else None


def _has_unresolved_conditional_glob(module: ModuleScope, includes_private: bool) -> bool:
    return any(
        isinstance(glob, Import)
        and (glob.public or includes_private)
        and glob.attributes.is_conditional
        and not _resolve_entry(glob, "type")
        and not glob.path.resolutions.get("busy")
        for glob in list(module.namespace.get_entries("*"))
    )


def _is_public(entry: Entry) -> bool:
    if isinstance(entry, Import):
        return entry.public
    return isinstance(entry, ModuleScope) or entry.declaration.is_public


def _list_globs(
    module: ModuleScope, includes_private: bool
) -> Iterator[tuple[Import, ModuleScope | EnumItem]]:
    for glob in list(module.namespace.get_entries("*")):
        if isinstance(glob, Import) and (glob.public or includes_private):
            target = _resolve_entry(glob, "type")
            if isinstance(target, ModuleScope | EnumItem):
                yield glob, target


def _resolve_entry(entry: Entry, space: NamespaceKind) -> Definition | None:
    if not isinstance(entry, Import):
        return entry if isinstance(entry, _DEFINITION_TYPES[space]) else None
    path, key = entry.path, f"use {space}"
    if key not in path.resolutions:
        path.resolutions[key] = None
        path.resolutions["busy"] = path.resolutions.get("busy", 0) + 1
        resolved, resolved_count = _resolve_prefix(path, space, importing=True)
        path.resolutions["busy"] -= 1
        is_in_namespace = space == "type" or not isinstance(resolved, ModuleScope)
        path.resolutions[key] = (
            resolved if resolved_count == len(path.segments) and is_in_namespace else None
        )
    return cast("Definition | None", path.resolutions[key])


def _is_unresolved_import(entry: Import) -> bool:
    """Return whether the import `entry` resolves in no namespace."""
    if entry.path.resolutions.get("busy") or len(entry.path.segments) == 1:
        return False
    return not any(_resolve_entry(entry, space) for space in _DEFINITION_TYPES)


def find_macro(path: Path, span: SourceRange | None, first_token: Token | None) -> MacroItem | None:
    """Resolve `path` to a `macro_rules!` definition. Standard prelude macros have none."""
    name, scope = path.segments[-1].name, cast(ModuleScope, path.scope)
    if len(path.segments) == 1:
        for module in scope.iterate_ancestors():
            if definitions := module.namespace.macros.get(name):
                return _select_definition(definitions, span)
    resolved = resolve_full_path(path, "macro")
    if isinstance(resolved, MacroItem) or len(path.segments) > 1:
        return resolved if isinstance(resolved, MacroItem) else None
    # A macro may call others of its own crate by their bare names.
    defining_unit = cast(
        "Unit | None", first_token.mark.defining_unit if first_token and first_token.mark else None
    )
    unit = scope.unit
    if macro := _find_unit_macro(unit, name, exported=False):
        return macro
    others = [defining_unit, *map(unit.get_extern, unit.macro_crates)]
    candidates = (_find_unit_macro(other, name, exported=True) for other in others if other)
    return next(filter(None, candidates), None)


def _select_definition(definitions: list[MacroItem], span: SourceRange | None) -> MacroItem | None:
    """Return the one of `definitions` that is visible to a call at `span`."""
    if len(definitions) == 1:
        return None if definitions[0].attributes.is_conditional else definitions[0]
    earlier = [
        macro
        for macro in definitions
        if not span or macro.span.file is not span.file or macro.span.start < span.start
    ]
    if earlier and not earlier[-1].attributes.is_conditional:
        return earlier[-1]
    return _link_profile_variants(earlier[-2:])


def _link_profile_variants(macros: list[MacroItem]) -> MacroItem | None:
    """Link a pair of debug and release `macros` and return the release one; else None."""
    by_condition = {macro.attributes.get_arguments("cfg"): macro for macro in macros}
    release, debug = map(by_condition.get, ("not(debug_assertions)", "debug_assertions"))
    if len(macros) != 2 or not release or not debug:
        return None
    release.debug_definition = debug
    return release


def _find_unit_macro(unit: Unit, name: str, *, exported: bool) -> MacroItem | None:
    key = ("macro", name)
    if key not in unit.cache:
        unit.cache[key] = []
        macros: list[MacroItem] = []
        for module in unit.find_modules(lambda text_index: text_index.macro_files.get(name, [])):
            if name not in module.namespace.macros:
                module.namespace.expand_matching_macros("macro_rules", name)
            macros += module.namespace.macros.get(name, ())
        unit.cache[key] = macros
    visible = [
        macro
        for macro in cast("list[MacroItem]", unit.cache[key])
        if macro.attributes.get_arguments("macro_export") is not None
        or (not exported and macro.module.exports_macros)
    ]
    if len(visible) != 1:
        return _link_profile_variants(visible)
    # In the builds without its module, a `#[macro_use]` crate may supply the macro.
    has_alternative = visible[0].module.is_conditional and unit.macro_crates
    return None if visible[0].attributes.is_conditional or has_alternative else visible[0]


def list_traits_in_scope(scope: ModuleScope) -> list[TraitItem]:
    if "traits" not in scope.cache:
        outer = (
            get_prelude(scope.unit.crate_graph) if scope.name or not scope.parent else scope.parent
        )
        traits = _collect_traits(scope, scope, set())
        traits += list_traits_in_scope(outer) if outer is not scope else []
        scope.cache["traits"] = list(dict.fromkeys(traits))
    return cast("list[TraitItem]", scope.cache["traits"])


def _collect_traits(
    module: ModuleScope, requester: ModuleScope, seen: set[ModuleScope]
) -> list[TraitItem]:
    seen.add(module)
    sees_private = module in requester.iterate_ancestors()
    module.namespace.expand_matching_macros("use")
    module.namespace.expand_matching_macros("trait")
    definitions = [
        _resolve_entry(entry, "type")
        for name, entries in list(module.namespace.entries.items())
        for entry in entries
        if name != "*" and _may_be_trait(entry) and (sees_private or _is_public(entry))
    ]
    traits = [definition for definition in definitions if isinstance(definition, TraitItem)]
    for _, target in _list_globs(module, sees_private):
        if isinstance(target, ModuleScope) and target not in seen and target.may_export("trait"):
            traits += _collect_traits(target, module, seen)
    return traits


def _may_be_trait(entry: Entry) -> bool:
    """Return False if `entry` cannot be a trait, which avoids parsing the file it imports."""
    if not isinstance(entry, Import):
        return isinstance(entry, TraitItem)
    first, name = entry.path.segments[0].name, entry.path.segments[-1].name
    unit = cast(ModuleScope, entry.path.scope).unit
    if unit.kind == "standard" or (first in ("std", "core", "alloc") and unit.crate_graph.standard):
        text_indexes = (crate.text_index for crate in unit.crate_graph.standard.values())
        return name[:1].isupper() and any(
            name in index.trait_names for index in text_indexes if index
        )
    return name[:1].isupper()
