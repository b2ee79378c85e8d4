"""Determines which project files may be loaded into one process."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from forewarn.base.filesystem import is_within
from forewarn.languages.python.project_index.import_scan import ImportScan
from forewarn.languages.python.syntax.name_heuristics import is_test_file


class ImportGraph:
    """An import has an edge to every file that it may resolve to from some `sys.path` entry."""

    def __init__(self, root: str, scans: Mapping[str, ImportScan]) -> None:
        self._root = root
        self.scans = scans
        self._imports: dict[str, list[str]] = {}
        self._resolved: dict[tuple[str, str], list[str]] = {}
        self._related: dict[str, list[str]] = {}

    def update_scans(self, scans: Mapping[str, ImportScan]) -> ImportGraph:
        """Return the graph of `scans`. With the same files, unchanged ones keep their edges."""
        graph = ImportGraph(self._root, scans)
        if scans.keys() == self.scans.keys():
            graph._resolved = self._resolved
            graph._imports = {p: e for p, e in self._imports.items() if scans[p] == self.scans[p]}
        return graph

    @cached_property
    def _files_by_name(self) -> dict[str, dict[str, str]]:
        """Maps each dotted name to the file that it resolves to from each directory."""
        files: dict[str, dict[str, str]] = defaultdict(dict)
        for path in self.scans:
            stem = os.path.splitext(path)[0].removesuffix(f"{os.sep}__init__")
            directory, name = os.path.split(stem)
            files[name][directory] = path
            while is_within(directory, self._root) and directory != os.path.dirname(directory):
                directory, package = os.path.split(directory)
                name = f"{package}.{name}"
                files[name][directory] = path
        return files

    def is_package(self, directory: str) -> bool:
        return os.path.join(directory, "__init__.py") in self.scans

    def find_directories(self, name: str) -> Iterable[str]:
        """Return the directories from which the dotted `name` is a file of the project."""
        return self._files_by_name.get(name, {}).keys()

    def resolve_module(self, importer: str, name: str) -> list[str]:
        """Return the files that the module `name` may be in the file `importer`."""
        key = importer.rpartition(os.sep)[0], name
        if key not in self._resolved:
            self._resolved[key] = self._resolve_from(*key)
        return self._resolved[key]

    def _resolve_from(self, own_directory: str, name: str) -> list[str]:
        if level := len(name) - len(name.lstrip(".")):
            if name.strip(".") and name.rpartition(".")[2] not in self._files_by_name:
                return []
            base = os.path.normpath(os.path.join(own_directory, *[os.pardir] * (level - 1)))
            stem = os.path.join(base, *filter(None, name.split(".")))
            paths = (os.path.join(stem, "__init__.py"), f"{stem}.py")
            return [path for path in paths if path in self.scans]
        candidates = {
            directory: path
            for directory, path in self._files_by_name.get(name, {}).items()
            if directory == own_directory or not self.is_package(directory)
        }
        enclosing = [path for base, path in candidates.items() if is_within(own_directory, base)]
        return enclosing or list(candidates.values())

    def list_imports(self, path: str) -> list[str]:
        """Return the files that are loaded directly before or by `path`."""
        if path not in self._imports:
            self._imports[path] = list(dict.fromkeys(self._iter_imports(path)))
        return self._imports[path]

    def _iter_imports(self, path: str) -> Iterator[str]:
        scan = self.scans[path]
        names = (part for name in scan.modules for part in (name, get_package_name(name)))
        for name in filter(None, dict.fromkeys(names)):
            yield from self.resolve_module(path, name)
        implicit = ["__init__.py", *["conftest.py"] * is_test_file(path)]
        directory = path
        while len(directory := directory.rpartition(os.sep)[0]) >= max(len(self._root), 1):
            candidates = (f"{directory}{os.sep}{name}" for name in implicit)
            yield from (candidate for candidate in candidates if candidate in self.scans)
        if scan.has_dynamic_imports and os.path.basename(path) == "__init__.py":
            yield from (other for other in self.scans if is_within(other, os.path.dirname(path)))

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers = defaultdict(list)
        for path in self.scans:
            for imported in self.list_imports(path):
                if imported != path:
                    importers[imported].append(path)
        return importers

    def list_direct_importers(self, path: str) -> list[str]:
        return self._importers.get(path, [])

    def list_importers(self, path: str) -> list[str]:
        """Return `path` and the files that load it transitively, nearest first."""
        return _traverse_graph([path], self.list_direct_importers)

    def list_loaded(self, paths: Iterable[str]) -> list[str]:
        """Return `paths` and the files that they load transitively, nearest first."""
        return _traverse_graph(paths, self.list_imports)

    def list_related(self, path: str) -> list[str]:
        """Return the files whose code may have run before the code of `path` does."""
        if path not in self._related:
            self._related[path] = self.list_loaded(self._list_entry_points(path))
        return self._related[path]

    def _list_entry_points(self, path: str) -> list[str]:
        importers = self.list_importers(path)
        programs = [other for other in importers if not is_test_file(other)]
        is_entry_point = self.scans[path].has_main_guard or is_test_file(path)
        if not is_entry_point and len(programs) == 1:
            importers += (other for other, scan in self.scans.items() if scan.has_dynamic_imports)
        elif not is_test_file(path) and any(self.scans[p].has_main_guard for p in programs):
            # Patches made by tests do not protect a program that also runs without them.
            importers = programs
        return importers


def get_package_name(dotted: str) -> str:
    """Return `a` for `a.b`, `..` for `..b`, and an empty string for `a` or `..`."""
    package, dot, name = dotted.rpartition(".")
    return "" if not name else package if package.strip(".") else package + dot


def _traverse_graph(
    starts: Iterable[str], list_neighbours: Callable[[str], Iterable[str]]
) -> list[str]:
    order = list(dict.fromkeys(starts))
    visited = set(order)
    for path in order:
        for neighbour in list_neighbours(path):
            if neighbour not in visited:
                visited.add(neighbour)
                order.append(neighbour)
    return order
