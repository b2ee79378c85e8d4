"""The items that a module declares. Each parses and reads its syntax node lazily."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from forewarn.absint.truth import NO
from forewarn.languages.rust.semantics.attributes import Attributes
from forewarn.languages.rust.syntax import outline
from forewarn.languages.rust.syntax.expansion import MacroRules
from forewarn.languages.rust.syntax.outline import Declaration
from forewarn.languages.rust.syntax.parsing import SourceRange, get_text
from forewarn.languages.rust.syntax.signatures import Generics, TypeReader, get_name
from forewarn.languages.rust.syntax.tokens import NodeSource, Token
from forewarn.languages.rust.syntax.tree import CompoundType, Path, TypeForm

if TYPE_CHECKING:
    from forewarn.languages.rust.semantics.modules import ItemNamespace, ModuleScope


_BUILT_IN_DERIVES = frozenset("Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd".split())
_BUILT_IN_ROOTS = frozenset({"std", "core", "alloc", "crate", "self", "super"})


def list_enabled_children(
    parent: Node | None, module: ModuleScope
) -> list[tuple[Node, Attributes]]:
    """Return the children of `parent` that some build includes, each with its attributes."""
    return [
        (node, attributes)
        for node, texts in outline.iterate_attributed_children(parent)
        if (attributes := module.unit.get_attributes(texts)).enabled is not NO
    ]


class Item:
    def __init__(
        self,
        declaration: Declaration,
        source: NodeSource,
        module: ModuleScope,
        attributes: Attributes,
        owner: Item | None,
    ) -> None:
        self.declaration = declaration
        self.source = source
        self.module = module
        self.attributes = attributes
        # The impl, trait or enum that contains this item.
        self.owner = owner
        self.name = declaration.name

    @cached_property
    def node(self) -> Node:
        return outline.get_node(self.source, self.declaration)

    @cached_property
    def label(self) -> str:
        owner = self.owner.name.replace("[", "slice") if self.owner else ""
        return f"{owner}::{self.name}" if owner else self.name

    @property
    def is_inert(self) -> bool:
        """Whether no attribute macro can rewrite this item. A model's attributes are metadata."""
        return self.module.unit.kind == "model" or (
            self.attributes.is_inert and self.module.is_inert
        )

    @property
    def is_conditional(self) -> bool:
        """Whether some builds lack it, its owner or its module."""
        is_owner_conditional = self.owner is not None and self.owner.attributes.is_conditional
        return self.attributes.is_conditional or is_owner_conditional or self.module.is_conditional

    @cached_property
    def derived_traits(self) -> frozenset[str]:
        """The last path segment of each derive macro on this item."""
        return frozenset(path.rpartition("::")[2] for path in self.attributes.derive_paths)

    @cached_property
    def custom_derives(self) -> frozenset[str]:
        """The `derived_traits` that come from a procedural macro, whose output is unknown."""
        paths = [path.split("::") for path in self.attributes.derive_paths]
        return frozenset(path[-1] for path in paths if not self._is_built_in_derive(path))

    def _is_built_in_derive(self, path: list[str]) -> bool:
        if self.module.unit.is_standard:
            return True
        entries = (
            self.module.self_module.namespace.entries.get(path[0], ()) if len(path) == 1 else ()
        )
        imports = [entry.path.segments[0].name for entry in entries if isinstance(entry, Import)]
        roots = path[:-1][:1] + imports
        return path[-1] in _BUILT_IN_DERIVES and all(root in _BUILT_IN_ROOTS for root in roots)

    @cached_property
    def reader(self) -> TypeReader:
        return TypeReader(self.source, self.module)

    @cached_property
    def generics(self) -> Generics:
        return self.reader.read_generics(self.node)

    @cached_property
    def all_generics(self) -> Generics:
        """The generics of the owner, followed by those of this item."""
        own = self.generics
        if not self.owner:
            return own
        outer = self.owner.generics
        return Generics(outer.names + own.names, {}, outer.bounds + own.bounds)

    @cached_property
    def span(self) -> SourceRange:
        return self.source.get_span(self.node)

    @cached_property
    def declared_type(self) -> TypeForm:
        return self.reader.read_type(self.node.child_by_field_name("type"))

    @cached_property
    def cache(self) -> dict[Any, Any]:
        """Results that other modules compute for this item, kept for the item's lifetime."""
        return {}


@dataclass(slots=True)
class Parameter:
    # The pattern; for a receiver, the `self` within it.
    node: Node
    type: TypeForm
    mutable: bool


class FunctionItem(Item):
    @cached_property
    def parameters(self) -> list[Parameter]:
        parameters = []
        for node, _ in list_enabled_children(
            self.node.child_by_field_name("parameters"), self.module
        ):
            kinds = [child.type for child in node.children]
            mutable = "mutable_specifier" in kinds
            if node.type == "self_parameter":
                self_type: TypeForm = self.reader.create_path("Self")
                if "&" in kinds:
                    self_type, mutable = (
                        CompoundType("&mut" if mutable else "&", (self_type,)),
                        False,
                    )
                parameters.append(Parameter(node.children[-1], self_type, mutable))
            else:
                type_form = self._desugar_impl_trait(
                    self.reader.read_type(node.child_by_field_name("type"))
                )
                parameters.append(
                    Parameter(node.child_by_field_name("pattern") or node, type_form, mutable)
                )
        return parameters

    def _desugar_impl_trait(self, type_form: TypeForm) -> TypeForm:
        """Replace each `impl Trait` in `type_form` with a new generic parameter."""
        if not isinstance(type_form, CompoundType):
            return type_form
        if type_form.head != "dyn":
            return CompoundType(
                type_form.head, tuple(map(self._desugar_impl_trait, type_form.parts))
            )
        name = f"impl {len(self._generics.names)}"
        path = self.reader.create_path(name)
        self._generics.names.append(name)
        self._generics.bounds += [
            (path, bound) for bound in type_form.parts if isinstance(bound, Path)
        ]
        return path

    @cached_property
    def _generics(self) -> Generics:
        return self.reader.read_generics(self.node)

    @cached_property
    def generics(self) -> Generics:
        _ = self.parameters
        return self._generics

    @cached_property
    def receiver(self) -> str | None:
        """The kind of `self`: "", "&", "&mut", "wrapped" (`self: Arc<Self>`) or "other"."""
        if not self.parameters or self.parameters[0].node.type != "self":
            return None
        type_form = self.parameters[0].type
        borrow = type_form.head if isinstance(type_form, CompoundType) else ""
        inner = (
            type_form.parts[0]
            if isinstance(type_form, CompoundType) and type_form.parts
            else type_form
        )
        if isinstance(inner, Path) and inner.segments and inner.segments[-1].name == "Self":
            return borrow
        return "other" if borrow else "wrapped"

    @cached_property
    def return_type(self) -> TypeForm:
        node = self.node.child_by_field_name("return_type")
        return self.reader.read_type(node) if node else CompoundType("()")

    @cached_property
    def body(self) -> Node | None:
        return self.source.get_body(self.node)

    @property
    def has_body(self) -> bool:
        return self.body is not None

    @cached_property
    def is_async(self) -> bool:
        modifiers = (child for child in self.node.children if child.type == "function_modifiers")
        return any("async" in get_text(modifier) for modifier in modifiers)

    @cached_property
    def is_body_inert(self) -> bool:
        return self.is_inert and (not self.owner or self.owner.is_inert)


class ConstItem(Item):
    """A constant or a static."""

    @property
    def may_change(self) -> bool:
        is_mutable = any(child.type == "mutable_specifier" for child in self.node.children)
        return is_mutable or not self.module.is_inert


class AliasItem(Item):
    """A type alias, or an associated type."""


class RecordItem(Item):
    """A struct or an enum variant."""

    @cached_property
    def fields(self) -> dict[str, TypeForm]:
        body = self.node.child_by_field_name("body")
        parts = [
            part
            for part in list_enabled_children(body, self.module)
            if part[0].type != "visibility_modifier"
        ]
        unknown = CompoundType("?")
        if body and body.type == "ordered_field_declaration_list":
            # A conditional field shifts the index of those after it.
            is_shifted = any(attributes.is_conditional for _, attributes in parts)
            return {
                str(index): unknown if is_shifted else self.reader.read_type(node)
                for index, (node, _) in enumerate(parts)
            }
        fields: dict[str, TypeForm] = {}
        for node, _ in parts:
            name, type_form = map(node.child_by_field_name, ("name", "type"))
            fields[get_name(name)] = (
                unknown if get_name(name) in fields else self.reader.read_type(type_form)
            )
        return fields

    @cached_property
    def has_public_field(self) -> bool:
        return b"pub" in (self.node.text or b"").partition(self.name.encode())[2]

    @property
    def data_type(self) -> Item:
        return self.owner or self


class EnumItem(Item):
    @cached_property
    def variants(self) -> dict[str, RecordItem]:
        parts = list_enabled_children(self.node.child_by_field_name("body"), self.module)
        records = (
            RecordItem(
                outline.describe_node(self.source, node, ()),
                self.source,
                self.module,
                attributes,
                self,
            )
            for node, attributes in parts
        )
        return {record.name: record for record in records}


class ContainerItem(Item):
    """An impl or a trait."""

    @cached_property
    def members(self) -> ItemNamespace:
        return self.module.collect_members(self)


class TraitItem(ContainerItem):
    pass


class ImplItem(ContainerItem):
    @cached_property
    def trait_name(self) -> str:
        return self.declaration.trait_name

    @cached_property
    def trait(self) -> Path | None:
        return self.reader.read_path(self.node.child_by_field_name("trait"))

    @property
    def is_negative(self) -> bool:
        return any(child.type == "!" for child in self.node.children)


class MacroItem(Item):
    # Set on the release definition of a macro that is selected by `debug_assertions`.
    debug_definition: MacroItem | None = None

    @property
    def may_declare_variables(self) -> bool:
        """Whether a `let` in it may bind a name that its caller passes."""
        return bool(re.search(rb"\blet\b[^=;]*\$", self._code))

    def expand_call(
        self, arguments: Sequence[Token], call: SourceRange | None = None
    ) -> list[Token]:
        """Return the tokens that the first rule matching `arguments` produces.

        Their locations lead back to `call`, if given. Raise `ExpansionError` if no rule matches.
        """
        return self._rules.expand_call(arguments, self.module.unit, call)

    @cached_property
    def _rules(self) -> MacroRules:
        groups = [
            token.inner for token in self.source.get_tokens(self.node) if token.inner is not None
        ]
        return MacroRules(groups[-1] if groups else [])

    @cached_property
    def _code(self) -> bytes:
        return _COMMENT.sub(b"", (self.node.text or b"").partition(b"!")[2])

    @cached_property
    def declarable_words(self) -> frozenset[bytes]:
        """The identifiers that an expansion may declare, implement or pass to another macro."""
        parts = _DECLARING.findall(self._code)
        return frozenset(word for part in parts for word in _COMMENT_OR_WORD.findall(part))

    @cached_property
    def called_macros(self) -> list[str]:
        """The names of the macros that it calls, other than the standard ones."""
        called = {name.decode() for name in re.findall(rb"\b(\w+) ?! ?[({\[]", self._code)}
        return sorted(name for name in called if not _WRITES_NO_ITEMS.fullmatch(name))


_COMMENT = re.compile(rb"//[^\n]*")
_COMMENT_OR_WORD = re.compile(rb"//[^\n]*|([A-Za-z_\x80-\xff][\w\x80-\xff]*|[\[(])")
_DECLARING = re.compile(
    rb"\b(?:(?:const +)?(?:unsafe +)?fn|struct|enum|trait|type|const|static|mod|macro_rules *!)"
    rb"\s*(?:mut )?[\w$]*|\buse\b[^;]*|\bimpl\b[^{;]*|\w ?! ?[({\[][^;]*"
)
_WRITES_NO_ITEMS = re.compile(
    r"(debug_|const_)?(assert\w*|panic)|concat|stringify|write(ln)?|format\w*|vec|matches|cfg|if"
    r"|unreachable|unimplemented|todo"
)


def extract_words(node: Node) -> frozenset[bytes]:
    return frozenset(_COMMENT_OR_WORD.findall(node.text or b""))


@dataclass(slots=True, eq=False)
class Import:
    path: Path
    public: bool
    attributes: Attributes
