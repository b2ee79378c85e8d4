"""Modules and their declarations. Files are parsed and macros expanded on demand."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, TypeAlias

from tree_sitter import Node

from forewarn.absint.truth import MAYBE, NO, YES
from forewarn.languages.rust.semantics import items
from forewarn.languages.rust.semantics.attributes import Attributes
from forewarn.languages.rust.semantics.items import ImplItem, Import, Item, MacroItem
from forewarn.languages.rust.syntax import outline, reparsing
from forewarn.languages.rust.syntax.expansion import ExpansionError
from forewarn.languages.rust.syntax.formats import parse_string_literal
from forewarn.languages.rust.syntax.outline import Declaration
from forewarn.languages.rust.syntax.signatures import TypeReader
from forewarn.languages.rust.syntax.tokens import FileSource, NodeSource, Token, stringify_tokens
from forewarn.languages.rust.syntax.tree import Path, Segment

if TYPE_CHECKING:
    from forewarn.languages.rust.semantics.compilation_units import Unit

MAX_MACRO_DEPTH = 40
_MAX_EXPANSIONS = 2000
_MAX_MODULE_DEPTH = 32
_BUILT_IN_MACROS = re.compile(r"(\w*::)*(cfg_if|cfg_select|compile_error|global_asm)")
ITEM_KINDS: dict[str, type[Item]] = {
    "function_item": items.FunctionItem,
    "function_signature_item": items.FunctionItem,
    "struct_item": items.RecordItem,
    "enum_item": items.EnumItem,
    "trait_item": items.TraitItem,
    "const_item": items.ConstItem,
    "static_item": items.ConstItem,
    "type_item": items.AliasItem,
    "associated_type": items.AliasItem,
}
DECLARATIONS = frozenset(
    {*ITEM_KINDS, "impl_item", "mod_item", "use_declaration", "extern_crate_declaration"}
    | {"macro_definition", "foreign_mod_item", "union_item"}
)

Entry: TypeAlias = "Item | ModuleScope | Import"


def is_conditional_entry(entry: Entry) -> bool:
    """Return whether some builds have the namespace that holds `entry`, but not `entry`."""
    return (
        entry.has_own_condition
        if isinstance(entry, ModuleScope)
        else entry.attributes.is_conditional
    )


def _encode_words(words: Iterable[str]) -> set[bytes]:
    return {word.encode() for word in words if word}


@dataclass(eq=False)
class _MacroCall:
    declaration: Declaration
    source: NodeSource
    is_conditional: bool
    # The calls whose expansions contain this one, outermost first.
    ancestors: tuple[_MacroCall, ...]
    # Every identifier that the expansion may contain.
    words: frozenset[bytes] | None = None

    @cached_property
    def node(self) -> Node:
        return outline.get_node(self.source, self.declaration)


class ItemNamespace:
    """The declarations in a module, a block, an impl or a trait."""

    def __init__(self, module: ModuleScope, owner: Item | None = None) -> None:
        self._module = module
        self._owner = owner
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        self.macros: dict[str, list[MacroItem]] = defaultdict(list)
        self.impls: list[ImplItem] = []
        self._impls_by_trait: dict[str, list[tuple[ImplItem, tuple[_MacroCall, ...]]]] = (
            defaultdict(list)
        )
        self._pending: list[_MacroCall] = []
        self._expansion_count = 0
        self._has_failed_expansion = False
        self._searched_words: set[tuple[str, ...]] = set()

    def get_entries(self, name: str) -> list[Entry]:
        entries = self.entries.get(name, ())
        if self._pending and (name in ("*", "_") or all(map(is_conditional_entry, entries))):
            self.expand_matching_macros("use" if name in ("*", "_") else name)
        return self.entries.get(name, [])

    def may_declare(self, name: str) -> bool:
        """Return whether `get_entries` may find `name`, without expanding a macro call."""
        return name in self.entries or bool(self._pending)

    def get_macro_imports(self, name: str) -> list[Entry]:
        self.expand_matching_macros("use", name)
        return self.entries.get(name, [])

    def find_impls(self, trait: str, subjects: Sequence[str]) -> list[ImplItem]:
        """Return the impls of `trait`, among them those of macro calls that name a subject.

        An empty subject selects any call. Neither the result nor its order depends on which calls
        earlier queries have expanded.
        """
        for subject in subjects:
            self.expand_matching_macros("impl", trait, subject)
        if trait not in self._impls_by_trait:
            return []
        searches = [_encode_words(("impl", trait, subject)) for subject in subjects]
        entries = [
            ([call.declaration.start for call in origin], impl)
            for impl, origin in self._impls_by_trait[trait]
            if not origin
            or any(
                all(words <= self._get_expansion_words(call) for call in origin)
                for words in searches
            )
        ]
        return [impl for _, impl in sorted(entries, key=itemgetter(0))]

    def has_opaque_macro_call(self) -> bool:
        """Return whether `include!` or a macro without readable rules may declare any name here."""
        return self._has_failed_expansion or any(
            not _BUILT_IN_MACROS.fullmatch(call.declaration.name)
            and self._resolve_macro(call) is None
            for call in list(self._pending)
        )

    def expand_matching_macros(self, *words: str) -> None:
        """Expand each pending macro call whose expansion may contain all of `words`."""
        if not self._pending or words in self._searched_words:
            return
        self._searched_words.add(words)
        required_words = _encode_words(words)
        seen: set[_MacroCall] = set()
        while unseen := [call for call in self._pending if call not in seen]:
            seen.update(unseen)
            for call in unseen:
                if required_words <= self._get_expansion_words(call) and call in self._pending:
                    self._pending.remove(call)
                    self._expand_call(call)

    def _get_expansion_words(self, call: _MacroCall) -> frozenset[bytes]:
        if call.words is None:
            call.words = items.extract_words(call.node)
            called_macro = self._resolve_macro(call)
            # An argument may name another macro, which the expansion calls.
            local_macros = [
                definitions
                for name, definitions in self.macros.items()
                if name.encode() in call.words
            ]
            macros = ([called_macro] if called_macro else []) + [
                definitions[-1] for definitions in local_macros if definitions
            ]
            for macro in macros:
                call.words |= macro.declarable_words
                called = (macro.module.find_macro_by_name(name) for name in macro.called_macros)
                macros += {callee for callee in called if callee and callee not in macros}
        return call.words

    def _resolve_macro(self, call: _MacroCall) -> MacroItem | None:
        if call.declaration.name.endswith("thread_local"):
            return self._module.unit.crate_graph.model.root.namespace.macros["thread_local"][0]
        path = TypeReader(call.source, self._module).read_path(
            call.node.child_by_field_name("macro")
        )
        return self._module.resolve_macro_call(path, call.source, call.node) if path else None

    def _expand_call(self, call: _MacroCall) -> None:
        self._expansion_count += 1
        if len(call.ancestors) > MAX_MACRO_DEPTH or self._expansion_count > _MAX_EXPANSIONS:
            return
        try:
            tokens = reparsing.get_macro_arguments(call.source, call.node)
            if call.declaration.name.endswith(("cfg_if", "cfg_select")):
                branches = self._module.list_cfg_branches(tokens)
            elif (macro := self._resolve_macro(call)) and not macro.debug_definition:
                branches = [macro.expand_call(tokens)]
            else:
                raise ExpansionError
            location = call.source.get_span(call.node)
            expansions = [reparsing.parse_items(branch, location) for branch in branches]
        except (ExpansionError, RecursionError):
            self._has_failed_expansion |= not _BUILT_IN_MACROS.fullmatch(call.declaration.name)
            return
        is_conditional = call.is_conditional or len(expansions) > 1
        for source, _ in expansions:
            declarations = outline.list_declarations(source, None)
            self.add_declarations(declarations, source, (*call.ancestors, call), is_conditional)

    def add_declarations(
        self,
        declarations: Iterable[Declaration],
        source: NodeSource,
        origin: tuple[_MacroCall, ...] = (),
        has_conditional_origin: bool = False,
    ) -> None:
        """Add those of `declarations` that some build has. `origin` is their macro calls."""
        module = self._module
        for declaration in declarations:
            attributes = module.unit.get_attributes(declaration.attributes, has_conditional_origin)
            if attributes.enabled is NO:
                continue
            kind, name = declaration.kind, declaration.name
            if kind in ITEM_KINDS:
                item = ITEM_KINDS[kind](declaration, source, module, attributes, self._owner)
                self.entries[name].append(module.unit.substitute_model(item))
            elif kind == "impl_item":
                self.impls.append(impl := ImplItem(declaration, source, module, attributes, None))
                self._impls_by_trait[declaration.trait_name].append((impl, origin))
            elif kind == "macro_definition":
                self.macros[name].append(MacroItem(declaration, source, module, attributes, None))
            elif kind == "macro_invocation":
                call = _MacroCall(declaration, source, attributes.is_conditional, origin)
                self._pending.append(call)
            elif kind == "mod_item":
                self.entries[name].append(module.create_child(declaration, source, attributes))
            for alias, names, crate_root in declaration.imports:
                if kind == "extern_crate_declaration":
                    module.unit.declare_extern(alias, name, attributes)
                path = Path(tuple(map(Segment, names)), crate_root or module)
                self.entries[alias].append(Import(path, declaration.is_public, attributes))


class ModuleScope:
    def __init__(self, unit: Unit, parent: ModuleScope | None, name: str, directory: str) -> None:
        self.unit = unit
        self.parent = parent
        # Empty for a block scope, which also sees the names of its enclosing module.
        self.name = name
        # The directory that contains the files of its submodules.
        self.directory = directory
        self.path: str | None = None
        self.depth: int = parent.depth + 1 if parent else 0
        self.top_name: str = (parent.top_name or name) if parent else ""
        self.exports_macros = False
        # It holds the models of a crate's methods.
        self.is_overlay = False
        # No attribute macro on it or an enclosing module can rewrite its items.
        self.is_inert: bool = parent.is_inert if parent else True
        # Only some builds have its `mod` item or, once it has been read, its inner `cfg`.
        self.has_own_condition = False
        self.cache: dict[object, object] = {}
        # The `mod` item of an inline module.
        self._inline: tuple[Declaration, NodeSource] | None = None
        self._namespace: ItemNamespace | None = None

    @property
    def namespace(self) -> ItemNamespace:
        if self._namespace is None:
            self._namespace = ItemNamespace(self)
            container, source = self._inline or (None, self._source)
            declarations = outline.list_declarations(source, container) if source else []
            if source and self._is_enabled(declarations):
                self._namespace.add_declarations(declarations, source)
        return self._namespace

    @cached_property
    def _source(self) -> FileSource | None:
        return self.unit.load_source(self.path) if self.path else None

    def _is_enabled(self, declarations: Iterable[Declaration]) -> bool:
        inner = [
            declaration.attributes[0]
            for declaration in declarations
            if declaration.kind == outline.INNER_ATTRIBUTE
        ]
        enabled = self.unit.get_attributes(inner).enabled
        self.has_own_condition |= enabled is MAYBE
        return enabled is not NO

    def may_export(self, word: str) -> bool:
        """Return False if no public item here has `word` as its name or keyword.

        This spares a search through globs the megabytes of `core::arch`.
        """
        if self.unit.kind != "standard" or not isinstance(self._source, outline.OutlinedSource):
            return True
        return (words := self._source.export_words) is None or word in words

    @property
    def is_conditional(self) -> bool:
        return any(module.has_own_condition for module in self.iterate_ancestors())

    @property
    def self_module(self) -> ModuleScope:
        """The module that the path `self` refers to."""
        return self if self.name or not self.parent else self.parent.self_module

    def iterate_ancestors(self) -> Iterator[ModuleScope]:
        """Yield this scope, then each enclosing one."""
        module: ModuleScope | None = self
        while module:
            yield module
            module = module.parent

    def create_child(
        self, declaration: Declaration, source: NodeSource, attributes: Attributes
    ) -> ModuleScope:
        name = declaration.name
        child = ModuleScope(self.unit, self, name, os.path.join(self.directory, name))
        child.exports_macros = attributes.get_arguments("macro_use") is not None
        child.has_own_condition = attributes.is_conditional
        path_attribute = parse_string_literal(attributes.get_arguments("path") or "")
        if attributes.list_conditional("path"):
            # Its file depends on the build, so nothing in it is known.
            return child
        if declaration.has_body:
            child._inline = declaration, source
            child.is_inert &= self.unit.is_standard or attributes.is_inert
            child.directory = os.path.join(self.directory, path_attribute or name)
        elif path_attribute:
            base = os.path.dirname(self.path) if self.path else self.directory
            child.path = os.path.normpath(os.path.join(base, path_attribute))
            child.directory = os.path.dirname(child.path)
        else:
            sibling_file = child.directory + ".rs"
            child.path = (
                sibling_file
                if self.unit.has_file(sibling_file)
                else os.path.join(child.directory, "mod.rs")
            )
        if child.depth > _MAX_MODULE_DEPTH or any(
            child.path == ancestor.path for ancestor in self.iterate_ancestors()
        ):
            child.path = None
        return child

    def create_block_scope(
        self, declarations: list[tuple[Node, Attributes]], source: NodeSource
    ) -> ModuleScope:
        block = ModuleScope(self.unit, self, "", self.directory)
        for node, attributes in declarations:
            described = outline.describe_declarations(source, node, attributes.texts)
            block.namespace.add_declarations(described, source)
        return block

    def collect_members(self, container: Item) -> ItemNamespace:
        members = ItemNamespace(self, container)
        declarations = outline.list_declarations(container.source, container.declaration)
        members.add_declarations(declarations, container.source)
        return members

    def list_submodules(self) -> list[ModuleScope]:
        entries = list(self.namespace.entries.values())
        return [
            entry for overloads in entries for entry in overloads if isinstance(entry, ModuleScope)
        ]

    def iterate_same_file_modules(self) -> Iterator[ModuleScope]:
        """Yield this module and its inline descendants."""
        yield self
        for child in self.list_submodules():
            if child.path is None:
                yield from child.iterate_same_file_modules()

    def list_cfg_branches(self, tokens: list[Token]) -> list[list[Token]]:
        """Return the branches of a `cfg_if!` or `cfg_select!` that some build keeps."""
        branches: list[list[Token]] = []
        condition: list[Token] = []
        for token in tokens:
            if token.text != "{":
                condition.append(token)
                continue
            attribute = next((part.inner for part in condition if part.text == "["), None)
            words = [part for part in condition if part.text not in ("else", "_", "=>", ",")]
            predicate = stringify_tokens((attribute[-1].inner or []) if attribute else words)
            truth = self.unit.configuration.evaluate_predicate(predicate)
            if truth is not NO:
                branches.append(token.inner or [])
            if truth is YES:
                return branches
            condition = []
        return [*branches, []]

    @cached_property
    def has_local_macros(self) -> bool:
        """Whether an enclosing block defines a macro, which can refer to local variables."""
        return any(
            not scope.name and scope.parent and scope.namespace.macros
            for scope in self.iterate_ancestors()
        )

    def resolve_macro_call(self, path: Path, source: NodeSource, call: Node) -> MacroItem | None:
        return self.unit.crate_graph.find_macro(
            path, source.get_span(call), source.get_first_token(call)
        )

    def find_macro_by_name(self, name: str) -> MacroItem | None:
        return self.unit.crate_graph.find_macro(Path((Segment(name),), self), None, None)
