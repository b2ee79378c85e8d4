"""Finds the functions that are defined in a user's file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from forewarn.base.read_set import get_validator
from forewarn.base.types import Document
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.items import ContainerItem, FunctionItem
from forewarn.languages.rust.semantics.lowering import get_lowered_body
from forewarn.languages.rust.semantics.modules import ModuleScope
from forewarn.languages.rust.syntax.documents import is_saved
from forewarn.languages.rust.syntax.tokens import FileSource


def load_functions(
    crate_graph: CrateGraph, document: Document, open_texts: Mapping[str, str]
) -> Iterator[FunctionItem]:
    """Yield the functions of `document` that can be evaluated, each before those nested in it."""
    texts = dict(open_texts)
    # A saved document is read from disk, so that checking several keeps their unit.
    if document.path in texts or not is_saved(document):
        texts[document.path] = document.text
    crate_graph.refresh_units(get_validator(texts), document.path)
    yield from list_functions(crate_graph.get_module(document.path))


def list_functions(module: ModuleScope) -> Iterator[FunctionItem]:
    """Yield the functions in the file of `module` that can be evaluated."""
    return (item for item in _walk_functions(module) if item.has_body and item.is_body_inert)


def find_function_at(
    crate_graph: CrateGraph,
    document: Document,
    open_texts: Mapping[str, str],
    line: int,
    column: int,
) -> FunctionItem | None:
    """Return the innermost function of `document` that contains `line` and `column`."""
    functions = load_functions(crate_graph, document, open_texts)
    enclosing = [
        function for function in functions if function.span.location.span.contains(line, column)
    ]
    return enclosing[-1] if enclosing else None


def _walk_functions(file: ModuleScope) -> Iterator[FunctionItem]:
    for module in list(file.iterate_same_file_modules()):
        namespace = module.namespace
        items = [item for definitions in list(namespace.entries.values()) for item in definitions]
        for container in [*namespace.impls, *items]:
            if isinstance(container, ContainerItem):
                items += [
                    item
                    for definitions in container.members.entries.values()
                    for item in definitions
                ]
        for function in items:
            # Skip macro-generated functions: which macros are expanded depends on earlier queries.
            if isinstance(function, FunctionItem) and isinstance(function.source, FileSource):
                yield function
                for block in _list_nested_scopes(function):
                    yield from _walk_functions(block)


def _list_nested_scopes(function: FunctionItem) -> list[ModuleScope]:
    with suppress(RecursionError):
        if function.is_body_inert and b"fn " in (function.node.text or b"").partition(b"{")[2]:
            return list(get_lowered_body(function).blocks)
    return []
