"""Reads paths, types and generic parameters from tree-sitter nodes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from forewarn.languages.rust.syntax import reparsing
from forewarn.languages.rust.syntax.expansion import ExpansionError
from forewarn.languages.rust.syntax.parsing import get_text, list_children
from forewarn.languages.rust.syntax.tokens import NodeSource
from forewarn.languages.rust.syntax.tree import CompoundType, Path, Segment, TypeForm

UNKNOWN_FORM = CompoundType("?")
_MAX_EXPANSIONS = 40
_DECIMAL = re.compile(r"(-?\d{1,40})(?:[iu]\w+)?")
_LIFETIMES = ("lifetime", "lifetime_parameter", "attribute_item", "removed_trait_bound")
_NAMES = ("identifier", "type_identifier", "primitive_type", "self", "super", "crate")
_SCOPED = ("scoped_identifier", "scoped_type_identifier")
_GENERIC = ("generic_type", "generic_function", "generic_type_with_turbofish", "generic_pattern")


@dataclass(slots=True)
class Generics:
    names: list[str] = field(default_factory=list)
    defaults: dict[str, TypeForm] = field(default_factory=dict)
    # (subject, trait) pairs.
    bounds: list[tuple[TypeForm, Path]] = field(default_factory=list)


def get_name(node: Node | None) -> str:
    return get_text(node).removeprefix("r#")


class TypeReader:
    def __init__(
        self, source: NodeSource, scope: Any, expansions: Iterator[int] | None = None
    ) -> None:
        self.source = source
        self.scope = scope
        # The remaining expansion budget of one type, which bounds recursive macros.
        self._expansions = expansions

    def create_path(self, name: str) -> Path:
        return Path((Segment(name),), self.scope)

    def read_path(self, node: Node | None) -> Path | None:
        if node is None:
            return None
        kind = node.type
        if kind in _NAMES:
            token = self.source.get_first_token(node) if kind == "crate" else None
            defining_unit: Any = token.defining_unit if token else None
            return Path(
                (Segment(get_name(node)),), defining_unit.root if defining_unit else self.scope
            )
        if kind in _SCOPED:
            start = node.child_by_field_name("path")
            path = self.read_path(start) if start else self.create_path("::")
            if path:
                path.segments += (Segment(get_name(node.child_by_field_name("name"))),)
            return path
        if kind in _GENERIC:
            path = self.read_path(node.named_children[0])
            if path and path.segments:
                last = self.read_segment(path.segments[-1].name, node.named_children[-1])
                path.segments = (*path.segments[:-1], last)
            return path
        if kind == "bracketed_type":
            inner = node.named_children[0]
            if inner.type != "qualified_type":
                return Path((), self.scope, self.read_type(inner))
            trait = self.read_path(inner.child_by_field_name("alias"))
            subject = self.read_type(inner.child_by_field_name("type"))
            return Path((), self.scope, subject, trait) if trait else None
        if kind == "higher_ranked_trait_bound":
            return self.read_path(node.child_by_field_name("type"))
        return self._read_callable_bound(node) if kind == "function_type" else None

    def _read_callable_bound(self, node: Node) -> Path:
        parameters = [
            self.read_type(child) for child in list_children(node.child_by_field_name("parameters"))
        ]
        return_type = self.read_type(node.child_by_field_name("return_type"))
        inputs = CompoundType("()", tuple(parameters))
        return Path((Segment("Fn", (inputs,), (("Output", return_type),)),), self.scope)

    def read_segment(self, name: str, arguments: Node | None) -> Segment:
        argument_nodes = [
            child for child in list_children(arguments) if child.type not in _LIFETIMES
        ]
        if arguments and any(child.is_error and child.text != b"-" for child in arguments.children):
            return Segment(name, (UNKNOWN_FORM,) * len(argument_nodes))
        positional = (
            child for child in argument_nodes if child.type not in ("type_binding", "trait_bounds")
        )
        equalities = (
            (
                get_name(child.child_by_field_name("name")),
                self.read_type(child.child_by_field_name("type")),
            )
            for child in argument_nodes
            if child.type == "type_binding"
        )
        return Segment(name, tuple(map(self.read_type, positional)), tuple(equalities))

    def read_type(self, node: Node | None) -> TypeForm:
        if node is None:
            return UNKNOWN_FORM
        kind = node.type
        if node.has_error and any(child.is_error or child.is_missing for child in node.children):
            return UNKNOWN_FORM
        if kind in ("reference_type", "pointer_type"):
            mutable = any(child.type == "mutable_specifier" for child in node.children)
            head = ("&" if kind == "reference_type" else "*") + "mut" * mutable
            return CompoundType(head, (self.read_type(node.child_by_field_name("type")),))
        if kind == "array_type":
            element = self.read_type(node.child_by_field_name("element"))
            if length := node.child_by_field_name("length"):
                return CompoundType("array", (element, self.read_type(length)))
            return CompoundType("slice", (element,))
        if kind in ("tuple_type", "unit_type"):
            parts = tuple(map(self.read_type, list_children(node)))
            return parts[0] if _is_parenthesised(node) else CompoundType("()", parts)
        if kind in ("abstract_type", "dynamic_type", "bounded_type"):
            return CompoundType("dyn", tuple(self.read_bounds(node)))
        if kind in ("integer_literal", "negative_literal", "unary_expression"):
            # The grammar has no negative generic argument, and parses the sign as an error node.
            before = node.prev_sibling
            text = (get_text(before) if before and before.is_error else "") + get_text(node)
            digits = _DECIMAL.fullmatch(text.replace("_", "").replace(" ", ""))
            return CompoundType(f"#{int(digits[1])}") if digits else UNKNOWN_FORM
        if kind in ("block", "parenthesized_expression") and len(inner := list_children(node)) == 1:
            return self.read_type(inner[0])
        if kind == "macro_invocation":
            return self._expand_type_macro(node)
        simple = {"never_type": "!", "function_type": "fn"}.get(kind)
        return CompoundType(simple) if simple else self.read_path(node) or UNKNOWN_FORM

    def _expand_type_macro(self, call: Node) -> TypeForm:
        expansions = self._expansions or iter(range(_MAX_EXPANSIONS, 0, -1))
        path = self.read_path(call.child_by_field_name("macro"))
        macro = (
            path and next(expansions, 0) and self.scope.resolve_macro_call(path, self.source, call)
        )
        if not macro:
            return UNKNOWN_FORM
        try:
            tokens = macro.expand_call(reparsing.get_macro_arguments(self.source, call))
            source, node = reparsing.parse_type(tokens, self.source.get_span(call))
        except ExpansionError:
            return UNKNOWN_FORM
        return TypeReader(source, self.scope, expansions).read_type(node)

    def read_bounds(self, node: Node | None) -> list[Path]:
        paths = []
        for child in list_children(node):
            if child.type in ("abstract_type", "dynamic_type", "bounded_type"):
                paths += self.read_bounds(child)
            elif child.type not in _LIFETIMES and (path := self.read_path(child)):
                paths.append(path)
        return paths

    def read_generics(self, item: Node) -> Generics:
        generics = Generics()
        subjects: list[tuple[TypeForm, Node]] = []
        for child in list_children(item.child_by_field_name("type_parameters")):
            if child.type not in _LIFETIMES:
                name = get_name(child.child_by_field_name("name"))
                generics.names.append(name)
                subjects.append((self.create_path(name), child))
                if default := child.child_by_field_name("default_type"):
                    generics.defaults[name] = self.read_type(default)
        if item.type == "trait_item":
            subjects.append((self.create_path("Self"), item))
        for clause in item.named_children:
            if clause.type == "where_clause":
                predicates = list_children(clause)
                subjects += [(self.read_type(p.child_by_field_name("left")), p) for p in predicates]
        for subject, declaration in subjects:
            bounds = self.read_bounds(declaration.child_by_field_name("bounds"))
            generics.bounds += [(subject, bound) for bound in bounds]
        return generics


def _is_parenthesised(node: Node) -> bool:
    return len(list_children(node)) == 1 and all(child.type != "," for child in node.children)
