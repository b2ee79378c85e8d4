"""Follows names to the nodes that bind them, across the project's files, without evaluation."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.project_index.import_graph import get_package_name
from forewarn.languages.python.project_index.index import MAX_REFERENCE_FILES, ProjectView
from forewarn.languages.python.project_index.syntax_index import NamedScope, SyntaxIndex, is_binding
from forewarn.languages.python.syntax import ast_utils

_BUILTIN_METHODS = frozenset({*dir(dict), *dir(list), *dir(set), *dir(str)})


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A node of a project file."""

    path: str
    index: SyntaxIndex
    node: ast.AST

    def move_to(self, node: ast.AST) -> Occurrence:
        return Occurrence(self.path, self.index, node)

    @property
    def parent(self) -> ast.AST | None:
        return self.index.parents.get(self.node)


class NameResolver:
    """Resolves names in `view`. `index` is the syntax index of the file under evaluation."""

    def __init__(self, view: ProjectView, index: SyntaxIndex) -> None:
        self.view = view
        self._own_index = index
        self._bindings: dict[ast.AST, list[Occurrence]] = {}
        self._members: dict[tuple[str, str], list[Occurrence]] = {}
        self._references: dict[ast.AST, list[Occurrence]] = {}

    def parse_file(self, path: str) -> Occurrence:
        index = self._own_index if path == self.view.path else self.view.parse_file(path)
        return Occurrence(path, index, index.tree)

    def find_bindings(self, use: Occurrence) -> list[Occurrence]:
        """Return the bindings of the name or attribute `use`, with imports and their targets."""
        if use.node not in self._bindings:
            self._bindings[use.node] = self._search_bindings(use)
        return self._bindings[use.node]

    def _search_bindings(self, use: Occurrence) -> list[Occurrence]:
        node, index = use.node, use.index
        if isinstance(node, ast.Name):
            scope = index.find_scope(node, node.id)
            return self._follow_imports(use, node.id, index.find_bindings(node.id, scope), 0)
        if not isinstance(node, ast.Attribute):
            return []
        if self.is_imported(use):
            if found := self._resolve_dotted_name(use.path, index.qualify_name(node), 0):
                return found
            if not self.find_project_modules(use):
                return []
        # The owner's class is unknown, so any attribute of this name in the imported files matches.
        if (use.path, node.attr) not in self._members:
            paths = dict.fromkeys((use.path, *self.view.list_imports(use.path)))
            occurrences = self._find_occurrences(list(paths), node.attr)
            members = (o for o in occurrences if is_binding(o.node) and _is_member(o))
            self._members[use.path, node.attr] = list(islice(members, budget_policy.MAX_REFERENCES))
        found = self._members[use.path, node.attr]
        own = [member for member in found if member.path == use.path]
        return own if own and ast_utils.get_dotted_name(node.value) == "self" else found

    def find_definitions(self, use: Occurrence) -> list[Occurrence]:
        """Like `find_bindings`, but a method may be defined in any related file."""
        node, found = use.node, self.find_bindings(use)
        if found or not isinstance(node, ast.Attribute) or self.is_imported(use):
            return found
        paths = self.view.search_related_files(f"def {node.attr}(")
        return [
            o for o in self._find_occurrences(paths, node.attr) if isinstance(o.node, NamedScope)
        ]

    @staticmethod
    def is_imported(use: Occurrence) -> bool:
        """Return whether `use` is a dotted name whose root an import binds."""
        root = (ast_utils.get_dotted_name(use.node) or "").partition(".")[0]
        return root in use.index.imports

    def find_project_modules(self, use: Occurrence) -> list[str]:
        """Return the project's files for the longest module name that the imported `use` has."""
        name = use.index.qualify_name(use.node)
        while name and not (paths := self.view.resolve_module(use.path, name)):
            name = get_package_name(name)
        return paths if name else []

    def find_references(self, definition: Occurrence, name: str) -> list[Occurrence]:
        """Return the nearest expressions that may read what `definition` binds to `name`."""
        if definition.node not in self._references:
            references = islice(
                self._iter_references(definition, name), budget_policy.MAX_REFERENCES
            )
            self._references[definition.node] = list(references)
        return self._references[definition.node]

    def _iter_references(self, definition: Occurrence, name: str) -> Iterator[Occurrence]:
        index, node = definition.index, definition.node
        if _is_member(definition):
            paths = self.view.search_around(definition.path, "related", name)
            for occurrence in self._find_occurrences(paths, name):
                owner = getattr(occurrence.node, "value", None)
                is_foreign = (
                    name in _BUILTIN_METHODS and ast_utils.get_last_name(owner or node) != "self"
                )
                if _is_member(occurrence) and not is_binding(occurrence.node) and not is_foreign:
                    yield occurrence
            return
        is_global = index.find_scope(node, name) is None
        path = definition.path
        paths = self.view.search_around(path, "importers", name) if is_global else [path]
        for path in self.view.filter_containing(paths, name):
            file = self.parse_file(path)
            aliases = (k for k, target in file.index.imports.items() if target.endswith(f".{name}"))
            for spelling in dict.fromkeys((name, *aliases)):
                for use in map(file.move_to, file.index.get_occurrences(spelling)):
                    if not is_binding(use.node) and self._may_refer_to(use, node):
                        yield use

    def _may_refer_to(self, use: Occurrence, definition: ast.AST) -> bool:
        return any(binding.node is definition for binding in self.find_bindings(use))

    def _find_occurrences(self, paths: list[str], name: str) -> Iterator[Occurrence]:
        for path in islice(self.view.filter_containing(paths, name), MAX_REFERENCE_FILES):
            file = self.parse_file(path)
            yield from map(file.move_to, file.index.get_occurrences(name))

    def _follow_imports(
        self, file: Occurrence, name: str, nodes: list[ast.AST], depth: int
    ) -> list[Occurrence]:
        found = [file.move_to(node) for node in nodes]
        if depth < budget_policy.MAX_IMPORT_DEPTH:
            for alias in nodes or file.index.get_occurrences("*"):
                if isinstance(alias, ast.alias):
                    target = file.index.get_import_target(alias).replace("*", name)
                    found += self._resolve_dotted_name(file.path, target, depth + 1)
        return found

    def _resolve_dotted_name(self, importer: str, dotted: str, depth: int) -> list[Occurrence]:
        found, name = [], dotted.rpartition(".")[2]
        for path in self.view.resolve_module(importer, get_package_name(dotted)):
            if any(self.view.filter_containing([path], name)) or path.endswith("__init__.py"):
                file = self.parse_file(path)
                found += self._follow_imports(
                    file, name, file.index.find_bindings(name, None), depth
                )
        return found


def _is_member(occurrence: Occurrence) -> bool:
    """Return whether `occurrence` is an attribute, or a name in the body of a class."""
    if isinstance(occurrence.node, (ast.Attribute, ast.arg)):
        return isinstance(occurrence.node, ast.Attribute)
    parents = (parent for _, parent in occurrence.index.iter_ancestors(occurrence.node))
    return isinstance(next((p for p in parents if isinstance(p, NamedScope)), None), ast.ClassDef)
