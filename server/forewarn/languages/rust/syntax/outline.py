"""The declarations in a file or an item, as plain data from which each is parsed on demand."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from tree_sitter import Node

from forewarn.languages.rust.syntax.parsing import SourceFile, get_text, list_children
from forewarn.languages.rust.syntax.signatures import TypeReader, get_name
from forewarn.languages.rust.syntax.tokens import DROPPED_ATTRIBUTES, FileSource, NodeSource
from forewarn.languages.rust.syntax.tree import Path

INNER_ATTRIBUTE = "inner_attribute_item"
_DROPPED_ATTRIBUTE = re.compile(rf"#!?\[(?:{'|'.join(sorted(DROPPED_ATTRIBUTES))})\b(?!\s*::)")
# The start of a public item up to its name, or of a macro call, in the first column.
_EXPORT = re.compile(r"\n(pub\b(?:\([^)]*\))?[\w #]*|[\w:]++!)")
_CFG_ATTRIBUTE = re.compile(r"#\s*\[\s*cfg\s*\(")


class Declaration(NamedTuple):
    # The type of its node, and the node's byte range.
    kind: str
    start: int
    end: int
    # For an impl, the name of the self type. For a macro call, the macro's path.
    name: str
    trait_name: str
    attributes: Sequence[str]
    is_public: bool
    has_body: bool
    # For each import: the name that it binds, its segments, and the crate root of a `$crate`.
    imports: Sequence[tuple[str, Sequence[str], Any]]
    # None in a stored outline.
    node: Node | None = None


class OutlineStore(Protocol):
    """Stores the encoded outlines of one version of a file, by the offset of their container."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, value: str, /) -> None: ...


class OutlinedSource(FileSource):
    """A dependency's file, whose items are parsed one by one whether or not the store is warm."""

    def __init__(self, file: SourceFile, store: OutlineStore) -> None:
        super().__init__(file)
        self._store = store

    def _load_value(self, key: str, compute: Callable[[], object]) -> Any:
        if (encoded := self._store.get(key)) is None:
            self._store[key] = encoded = json.dumps(compute())
        return json.loads(encoded)

    def load_outline(self, container: Declaration | None) -> list[Declaration]:
        rows = self._load_value(
            str(container.start) if container else "",
            lambda: [declaration[:-1] for declaration in _describe_members(self, container)],
        )
        return [Declaration(*row) for row in rows]

    @cached_property
    def export_words(self) -> frozenset[str] | None:
        """The keywords and names of the public items; None if an import or a macro may add any.

        No parse is needed, but the file must be formatted as by rustfmt.
        """
        words = self._load_value("exports", self._scan_export_words)
        return None if words is None else frozenset(words)

    def _scan_export_words(self) -> list[str] | None:
        headers = _EXPORT.findall("\n" + self.file.text)
        words = set(re.findall(r"\w+|!", " ".join(headers)))
        return sorted(words) if words.isdisjoint(("use", "extern", "!")) else None


def get_node(source: NodeSource, declaration: Declaration) -> Node:
    if declaration.node:
        return declaration.node
    assert isinstance(source, OutlinedSource)
    return source.file.parse_item(declaration.start, declaration.end)


def list_declarations(source: NodeSource, container: Declaration | None) -> list[Declaration]:
    """Return the declarations in the body of `container`, or at the top level if it is None."""
    if isinstance(source, OutlinedSource) and not (container and container.node):
        return source.load_outline(container)
    return _describe_members(source, container)


def _describe_members(source: NodeSource, container: Declaration | None) -> list[Declaration]:
    body = source.get_body(get_node(source, container)) if container else source.root
    children = iterate_attributed_children(body)
    return [entry for child in children for entry in describe_declarations(source, *child)]


def iterate_attributed_children(parent: Node | None) -> Iterator[tuple[Node, list[str]]]:
    """Yield each child of `parent`, with the text of the attributes that can affect evaluation."""
    attributes: list[str] = []
    for node in parent.named_children if parent else ():
        kind = node.type
        if kind == "attribute_item":
            if not _DROPPED_ATTRIBUTE.match(text := get_text(node)):
                attributes.append(text)
        elif not node.is_extra or node.is_error:
            yield node, attributes
            if kind != "visibility_modifier":
                attributes = []


def describe_declarations(
    source: NodeSource, node: Node, attributes: Sequence[str]
) -> Iterator[Declaration]:
    """Yield the declaration `node`, or those inside it if it is an `extern` block or an error."""
    if node.type == "expression_statement":
        node = node.children[0]
    if node.type in ("foreign_mod_item", "ERROR"):
        conditions = list(filter(_CFG_ATTRIBUTE.match, attributes))
        for child, own in iterate_attributed_children(node.child_by_field_name("body") or node):
            yield from describe_declarations(source, child, conditions + own)
    elif node.type != INNER_ATTRIBUTE:
        yield describe_node(source, node, attributes)
    elif "cfg" in (text := get_text(node)):
        yield describe_node(source, node, [text])


def describe_node(source: NodeSource, node: Node, attributes: Sequence[str]) -> Declaration:
    kind, get_field = node.type, node.child_by_field_name
    name = get_name(get_field("macro" if kind == "macro_invocation" else "name"))
    trait_name = ""
    imports: list[tuple[str, Sequence[str], Any]] = []
    if kind == "impl_item":
        name, trait_name = _get_type_name(get_field("type")), _get_type_name(get_field("trait"))
    elif kind == "use_declaration":
        paths = _list_imports(get_field("argument"), TypeReader(source, None), None)
        imports = [
            (alias, [segment.name for segment in path.segments], path.scope)
            for alias, path in paths
        ]
    elif kind == "extern_crate_declaration":
        imports = [(get_name(get_field("alias")) or name, ["extern", name], None)]
    first = node.child(0) if node.child_count else None
    is_public = first is not None and first.type == "visibility_modifier"
    has_body = get_field("body") is not None
    return Declaration(
        kind, *node.byte_range, name, trait_name, attributes, is_public, has_body, imports, node
    )


def _get_type_name(node: Node | None) -> str:
    """Return the unqualified name of the type `node`, ignoring references.

    For a slice, a tuple or a pointer, return its first character.
    """
    while node and node.type in ("reference_type", "generic_type"):
        node = node.child_by_field_name("type")
    if node and node.type == "scoped_type_identifier":
        node = node.child_by_field_name("name")
    text = get_name(node)
    return text[:1] if text.startswith(("[", "(", "*")) else text


def _list_imports(
    node: Node | None, reader: TypeReader, prefix: Path | None
) -> list[tuple[str, Path]]:
    """Return the name and path of each import in the use tree `node`. A glob is named `*`."""
    if node is None:
        return []
    kind = node.type
    if kind == "use_list":
        return [
            imported
            for child in list_children(node)
            for imported in _list_imports(child, reader, prefix)
        ]
    if kind in ("scoped_use_list", "use_as_clause"):
        path_node = node.child_by_field_name("path")
    else:
        path_node = next(iter(list_children(node)), None) if kind == "use_wildcard" else node
    path = reader.read_path(path_node)
    if prefix and path and path.segments[0].name != "self":
        path = Path(prefix.segments + path.segments, prefix.scope)
    elif prefix:
        path = prefix
    if kind == "scoped_use_list":
        return _list_imports(node.child_by_field_name("list"), reader, path)
    if path is None or not path.segments:
        return []
    alias = get_name(node.child_by_field_name("alias"))
    return [("*" if kind == "use_wildcard" else alias or path.segments[-1].name, path)]
