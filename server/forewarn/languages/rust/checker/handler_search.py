"""Determines whether a caller anywhere in the project handles the error of a finding.

Evaluation covers only the callers in the same file. This search finds callers by name, which
over-approximates them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from forewarn.base.read_set import get_open_text
from forewarn.base.types import CancellationCheck, Finding
from forewarn.languages.rust.extraction.sites import PANIC
from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.syntax import references
from forewarn.languages.rust.syntax.documents import read_source_or_empty
from forewarn.languages.rust.syntax.parsing import SourceFile, get_text
from forewarn.project.file_discovery import find_importable_files

_MAX_DIRECTORY_ENTRIES = 50_000
_MAX_CALLERS = 2000
_DEFINITIONS = ("function_item", "function_signature_item", "macro_definition")
_SPAWNERS = re.compile(r"spawn(_\w+)?")
_AWAITED_HANDLE = re.compile(rb"(?<![.\w])\w+\s*\.\s*await\b")


class _RaisingFunction(NamedTuple):
    """A function out of which the error propagates."""

    file: SourceFile
    function: Node
    is_panic: bool
    # Evaluation has already analysed the callers that a call chain within one file reaches.
    has_left_file: bool = False


class HandlerSearch:
    """Finds handlers for the findings of `file` in `unit`; `open_texts` are the unsaved files."""

    def __init__(
        self,
        file: SourceFile,
        unit: Unit,
        open_texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> None:
        self._file = file
        self._unit = unit
        self._open_texts = open_texts
        self._check_cancelled = check_cancelled
        self._results: dict[_RaisingFunction, bool] = {}

    def is_handled(self, finding: Finding) -> bool:
        file, is_panic = self._file, finding.error_class == PANIC
        offset = file.get_offset(finding.call.line, finding.call.column)
        node = file.root.descendant_for_byte_range(offset, offset + 1)
        if node is None or (function := references.find_enclosing_item(node)) is None:
            return False
        if is_panic and self._is_panic_caught(file, node):
            return True
        if (raiser := _RaisingFunction(file, function, is_panic)) not in self._results:
            self._results[raiser] = self._search_callers(raiser)
        return self._results[raiser]

    def _search_callers(self, first: _RaisingFunction) -> bool:
        pending, visited = [first], {first}
        while pending and len(visited) < _MAX_CALLERS:
            self._check_cancelled()
            raiser = pending.pop()
            for file, name in self._find_references(raiser):
                has_left_file = raiser.has_left_file or file.path != self._file.path
                is_panic = raiser.is_panic
                if not is_panic:
                    end = references.find_call_end(file, name)
                    use = references.classify_result_use(file, name, end) if end else "inspected"
                    # A bare name that is not called is most likely a variable.
                    is_function = end or references.get_qualifier(file, name)
                    if use in ("inspected", "discarded"):
                        if is_function and has_left_file:
                            return True
                        continue
                    is_panic = use == "unwrapped"
                if is_panic and self._is_panic_caught(file, name):
                    return True
                function = references.find_enclosing_item(name)
                caller = (
                    _RaisingFunction(file, function, is_panic, has_left_file) if function else None
                )
                if caller and caller not in visited:
                    visited.add(caller)
                    pending.append(caller)
        return False

    def _find_references(self, raiser: _RaisingFunction) -> Iterator[tuple[SourceFile, Node]]:
        name = get_text(raiser.function.child_by_field_name("name"))
        for file, node in self._find_identifiers(name) if name != "main" else ():
            ancestors = {ancestor.type: ancestor for ancestor in references.list_ancestors(node)}
            if renaming := ancestors.get("use_as_clause"):
                uses = self._find_identifiers(get_text(renaming.child_by_field_name("alias")))
                yield from (use for use in uses if references.find_enclosing_item(use[1]))
            elif "use_declaration" not in ancestors and _may_refer_to(file, node, raiser.function):
                yield file, node

    def _is_panic_caught(self, file: SourceFile, node: Node) -> bool:
        """Return whether the function around `node` catches a panic at `node`, or expects one."""
        if (function := references.find_enclosing_item(node)) is None:
            return False
        if _expects_panic(function):
            return True
        callees = list(references.list_enclosing_callees(file, node))
        if any(map(_SPAWNERS.fullmatch, callees)) and _inspects_join_result(file, function):
            return True
        return any(callee in self._catcher_names for callee in callees)

    @cached_property
    def _catcher_names(self) -> set[str]:
        """The project's functions and macros that may catch a panic in code passed to them."""
        names = {"catch_unwind"}
        pending = [*self._find_identifiers("catch_unwind")]
        pending += [
            (file, node)
            for file, node in self._find_identifiers("spawn")
            if (item := references.find_enclosing_item(node)) and _inspects_join_result(file, item)
        ]
        for _, node in pending:
            item = references.find_enclosing_item(node)
            name = (
                get_text(item.child_by_field_name("name")) if item and _can_take_code(item) else ""
            )
            if name and name not in names:
                names.add(name)
                pending += self._find_identifiers(name)
        return names

    def _find_identifiers(self, name: str) -> Iterator[tuple[SourceFile, Node]]:
        for path, text in self._texts.items():
            if name and name in text:
                file = self._file if path == self._file.path else _parse_source(path, text)
                yield from ((file, node) for node in references.find_identifiers(file, name))

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {self._file.path: self._file.text}
        for path in self._list_paths():
            if path not in texts:
                text = get_open_text(self._open_texts, path)
                texts[path] = read_source_or_empty(path) if text is None else text
        return texts

    def _list_paths(self) -> Sequence[str]:
        """Return the files that can call into the unit."""
        unit, crate = self._unit, self._unit.crate
        if crate is None or (unit.kind == "program" and unit.is_target):
            return [module.path for module in unit.list_all_modules() if module.path]
        dependents = unit.crate_graph.environment.get_project(crate).list_dependents(crate)
        return [path for member in dependents for path in _list_sources(member.manifest.directory)]


def _list_sources(directory: Path) -> list[str]:
    return find_importable_files(directory, (".rs",), _MAX_DIRECTORY_ENTRIES) or []


@lru_cache(maxsize=64)
def _parse_source(path: str, text: str) -> SourceFile:
    return SourceFile(path, text)


def _may_refer_to(file: SourceFile, name: Node, function: Node) -> bool:
    """Return whether what precedes `name` is consistent with a reference to `function`."""
    if name.parent and name.parent.type in _DEFINITIONS:
        return False
    qualifier = references.get_qualifier(file, name)
    owner = function.parent.parent if function.parent else None
    if owner is None or owner.type not in ("impl_item", "trait_item"):
        return not qualifier or qualifier[0].islower()
    if qualifier == ".":
        parameters = get_text(function.child_by_field_name("parameters"))
        return bool(re.search(r"\bself\b", parameters) and references.find_call_end(file, name))
    header = " ".join(get_text(owner.child_by_field_name(key)) for key in ("type", "trait", "name"))
    # A trait's function can be called through any type that implements it.
    is_trait = owner.type == "trait_item" or owner.child_by_field_name("trait") is not None
    is_generic = len(qualifier) == 1 or owner.type == "trait_item"
    return qualifier in ("Self", ">", *re.findall(r"\w+", header)) or bool(
        qualifier and is_trait and is_generic
    )


def _expects_panic(function: Node) -> bool:
    attributes = references.list_attribute_texts(function)
    return b"catch_unwind" in (function.text or b"") or any(
        "should_panic" in text for text in attributes
    )


def _can_take_code(item: Node) -> bool:
    """Return whether `item` is a macro, or a function that takes a callable or a future."""
    body = item.child_by_field_name("body")
    signature = (item.text or b"")[: body.start_byte - item.start_byte] if body else None
    return signature is None or bool(
        re.search(rb"\b(Fn|FnMut|FnOnce|Future)\b|\bfn\s*\(", signature)
    )


def _inspects_join_result(file: SourceFile, function: Node) -> bool:
    """Return whether `function` joins a thread or awaits a task without unwrapping the result."""
    ends = [match.end() for match in _AWAITED_HANDLE.finditer(file.data, *function.byte_range)]
    for word in ("join", "spawn", "spawn_blocking"):
        for name in references.find_identifiers(file, word, function):
            end = references.find_call_end(file, name)
            is_join = word == "join" and end == name.end_byte + len("()")
            if end and (is_join or re.match(rb"\s*\.\s*await\b", file.data[end : end + 80])):
                ends.append(end)
    nodes = ((file.root.descendant_for_byte_range(end - 1, end), end) for end in ends)
    return any(
        node and references.classify_result_use(file, node, end) == "inspected"
        for node, end in nodes
    )
