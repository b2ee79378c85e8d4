"""Lowers patterns from tree-sitter nodes and declares the local variables that they bind."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import count

from tree_sitter import Node

from forewarn.languages.rust.semantics.items import ConstItem
from forewarn.languages.rust.semantics.modules import ModuleScope
from forewarn.languages.rust.semantics.name_resolution import resolve_full_path
from forewarn.languages.rust.semantics.types import BITS, FLOATS
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.formats import parse_string_literal
from forewarn.languages.rust.syntax.parsing import SourceRange, get_text, list_children
from forewarn.languages.rust.syntax.signatures import TypeReader, get_name
from forewarn.languages.rust.syntax.tokens import HygieneMark, NodeSource
from forewarn.languages.rust.syntax.tree import Expression, Literal, Local, Pattern

LITERALS = frozenset(
    {"integer_literal", "float_literal", "string_literal", "raw_string_literal", "char_literal"}
    | {"boolean_literal", "negative_literal"}
)
_NUMBER = re.compile(r"(-?0x[0-9a-fA-F]+|-?[0-9ob.eE+-]+)([iuf]\w+)?")
_MAX_DIGITS = 140
_slot_counter = count()

# The declarations of each name, latest first, each with its hygiene mark.
LocalScope = dict[str, tuple[tuple[HygieneMark | None, Local], ...]]


def lower_literal(text: str, span: SourceRange) -> Expression:
    if text in ("true", "false"):
        return Literal(span, text == "true", "bool")
    if (value := parse_string_literal(text)) is not None and text[0] != "c":
        if text.endswith("'") and len(value) == 1:
            return Literal(span, ord(value), "u8" if text[0] == "b" else "char")
        return Literal(span, value, "bytes" if text[0] == "b" else "str")
    match = _NUMBER.fullmatch(text.replace("_", "").replace(" ", ""))
    if match and len(text) < _MAX_DIGITS:
        digits, suffix = match[1], match[2]
        has_radix_prefix = digits.lstrip("-")[:2] in ("0x", "0o", "0b")
        try:
            if suffix in BITS or (
                not suffix and (has_radix_prefix or digits.lstrip("-").isdigit())
            ):
                return Literal(
                    span, int(digits, 0 if has_radix_prefix else 10), suffix or "{integer}"
                )
            if suffix in FLOATS or not suffix:
                return Literal(span, float(digits), suffix or "{float}")
        except ValueError:
            pass
    return tree.OpaqueExpression(span, [])


class Binder:
    def __init__(self, source: NodeSource, module: ModuleScope, names: LocalScope) -> None:
        self.source = source
        self.module = module
        self.names = names

    @property
    def reader(self) -> TypeReader:
        return TypeReader(self.source, self.module)

    def get_hygiene_mark(self, node: Node) -> HygieneMark | None:
        token = self.source.get_first_token(node)
        return token.mark if token else None

    def declare_local(self, node: Node, *, mutable: bool) -> Local:
        name = get_name(node)
        local = Local(f"{name} {next(_slot_counter)}", mutable)
        mark = self.get_hygiene_mark(node)
        others = tuple(
            declaration for declaration in self.names.get(name, ()) if declaration[0] is not mark
        )
        self.names[name] = ((mark, local), *others)
        return local

    def find_local(self, name: str, mark: HygieneMark | None) -> Local | None:
        while True:
            for declared_with, local in self.names.get(name, ()):
                if declared_with is mark:
                    return local
            if mark is None or not self.module.has_local_macros:
                return None
            mark = mark.outer

    def filter_scope(self, words: Iterable[bytes]) -> LocalScope:
        """Return the part of the scope that code containing `words` can refer to."""
        if self.module.has_local_macros:
            return dict(self.names)
        identifiers = (word.decode(errors="replace") for word in words)
        return {name: self.names[name] for name in sorted(identifiers) if name in self.names}

    def list_referenced_locals(self, words: Iterable[bytes]) -> list[Local]:
        return [
            local for declarations in self.filter_scope(words).values() for _, local in declarations
        ]

    def lower_pattern(
        self, node: Node | None, *, refutable: bool, mutable: bool = False
    ) -> Pattern:
        return _PatternLowerer(self, refutable).lower_pattern(node, mutable)


class _PatternLowerer:
    def __init__(self, binder: Binder, refutable: bool) -> None:
        self._binder = binder
        self._refutable = refutable
        # All alternatives of an or-pattern bind the same variables.
        self._declared: dict[tuple[str, HygieneMark | None], Local] = {}

    def _lower_binding(self, node: Node, mutable: bool, borrow: str = "") -> tree.BindingPattern:
        key = get_name(node), self._binder.get_hygiene_mark(node)
        if key not in self._declared:
            self._declared[key] = self._binder.declare_local(node, mutable=mutable)
        return tree.BindingPattern(self._declared[key], borrow)

    def lower_pattern(self, node: Node | None, mutable: bool = False) -> Pattern:
        if node is None or node.type in ("_", "remaining_field_pattern"):
            return Pattern()
        kind = node.type
        if kind in ("identifier", "self") and not self._is_constant(node):
            return self._lower_binding(node, mutable)
        if kind in LITERALS or kind in ("identifier", "scoped_identifier", "generic_pattern"):
            return tree.ConstantPattern(self._lower_constant(node))
        parts = [child for child in node.children if child.type == "_" or child.is_named]
        parts = [child for child in parts if not child.is_extra]
        if node.has_error or not (lower := _PATTERN_LOWERERS.get(kind)):
            return tree.OpaquePattern()
        return lower(self, node, parts)

    def _is_constant(self, node: Node) -> bool:
        name = get_name(node)
        if not self._refutable or name[:1].isupper():
            return self._refutable
        # A lower-case name is resolved only if it is declared or imported here, as that is slow.
        scopes = (self._binder.module, self._binder.module.self_module)
        if not any(name in scope.namespace.entries for scope in scopes):
            return False
        return isinstance(
            resolve_full_path(self._binder.reader.create_path(name), "value"), ConstItem
        )

    def _lower_constant(self, node: Node) -> Expression:
        span = self._binder.source.get_span(node)
        if node.type in LITERALS:
            return lower_literal(get_text(node), span)
        path = self._binder.reader.read_path(node)
        return tree.PathExpression(span, path) if path else tree.OpaqueExpression(span, [])

    def _lower_mut_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        return self.lower_pattern(parts[-1], mutable=True)

    def _lower_ref_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        inner = parts[-1]
        pattern = self.lower_pattern(inner)
        if isinstance(pattern, tree.BindingPattern):
            pattern.borrow = "&mut" if inner.type == "mut_pattern" else "&"
        return pattern

    def _lower_captured_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        binding = self._lower_binding(parts[0], False)
        binding.inner = self.lower_pattern(parts[-1])
        return binding

    def _lower_reference_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        inner = parts[-1]
        return tree.ReferencePattern(
            self.lower_pattern(list_children(inner)[-1] if inner.type == "mut_pattern" else inner)
        )

    def _lower_or_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        options: list[Node] = []
        while parts[0].type == "or_pattern":
            options += parts[1:]
            parts = [
                child for child in parts[0].children if child.type != "|" and not child.is_extra
            ]
        return tree.OrPattern([self.lower_pattern(child) for child in [*parts, *reversed(options)]])

    def _lower_range_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        low, high = node.child_by_field_name("left"), node.child_by_field_name("right")
        inclusive = all(child.type != ".." for child in node.children)
        ends = [self._lower_constant(child) if child else None for child in (low, high)]
        return tree.RangePattern(ends[0], ends[1], inclusive)

    def _lower_positional_fields(self, parts: list[Node]) -> list[tuple[str, Pattern]]:
        kinds = [child.type for child in parts]
        rest_index = (
            kinds.index("remaining_field_pattern")
            if "remaining_field_pattern" in kinds
            else len(parts)
        )
        return [
            (str(index if index < rest_index else index - len(parts)), self.lower_pattern(child))
            for index, child in enumerate(parts)
            if index != rest_index
        ]

    def _lower_tuple_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        if len(parts) == 1 and all(child.type != "," for child in node.children):
            return self.lower_pattern(parts[0])
        return tree.StructPattern(None, self._lower_positional_fields(parts))

    def _lower_tuple_struct_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        path = self._binder.reader.read_path(parts[0]) or self._binder.reader.create_path("")
        return tree.StructPattern(path, self._lower_positional_fields(parts[1:]))

    def _lower_struct_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        fields = []
        for field in parts[1:]:
            if name := field.child_by_field_name("name"):
                kinds = [child.type for child in field.children]
                mutable = "mutable_specifier" in kinds
                if inner := field.child_by_field_name("pattern"):
                    pattern = self.lower_pattern(inner)
                else:
                    pattern = self._lower_binding(
                        name, mutable, ("&" + "mut" * mutable) * ("ref" in kinds)
                    )
                fields.append((get_name(name), pattern))
        path = self._binder.reader.read_path(parts[0]) or self._binder.reader.create_path("")
        return tree.StructPattern(path, fields)

    def _lower_slice_pattern(self, node: Node, parts: list[Node]) -> Pattern:
        patterns = [self.lower_pattern(child) for child in parts]
        for index, child in enumerate(parts):
            if (child.text or b"").endswith(b"..") and child.type != "range_pattern":
                return tree.SlicePattern(patterns[:index], patterns[index], patterns[index + 1 :])
        return tree.SlicePattern(patterns, None, [])


# Keyed by tree-sitter node type.
_PATTERN_LOWERERS: dict[str, Callable[[_PatternLowerer, Node, list[Node]], Pattern]] = {
    "captured_pattern": _PatternLowerer._lower_captured_pattern,
    "mut_pattern": _PatternLowerer._lower_mut_pattern,
    "or_pattern": _PatternLowerer._lower_or_pattern,
    "range_pattern": _PatternLowerer._lower_range_pattern,
    "ref_pattern": _PatternLowerer._lower_ref_pattern,
    "reference_pattern": _PatternLowerer._lower_reference_pattern,
    "slice_pattern": _PatternLowerer._lower_slice_pattern,
    "struct_pattern": _PatternLowerer._lower_struct_pattern,
    "tuple_pattern": _PatternLowerer._lower_tuple_pattern,
    "tuple_struct_pattern": _PatternLowerer._lower_tuple_struct_pattern,
}
