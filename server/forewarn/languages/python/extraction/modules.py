"""The files of one package, and the modules that its imports name."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from functools import cache

from forewarn.base.filesystem import fingerprint_file, is_file
from forewarn.base.positions import normalize_newlines
from forewarn.base.types import ForewarnError, Package
from forewarn.languages.python.extraction.partial_parsing import find_raise_offsets
from forewarn.languages.python.extraction.scopes import ParsedModule
from forewarn.languages.python.syntax.documents import read_source
from forewarn.project.path_classification import NON_PACKAGE_DIRECTORIES

# A syntax tree takes many times the memory of its text, so few are cached.
_MAX_CACHED_CHARACTERS = 2_000_000
_TEST_DIRECTORIES = frozenset({"tests", "idle_test"})


def list_package_files(package: Package) -> list[str]:
    """Return the Python files of `package`, without tests. `numpy.testing` and the like stay."""
    found: set[str] = set()
    for source in package.sources:
        if os.path.isdir(source):
            found.update(_walk_python_files(source))
        elif source.endswith(".py"):
            found.add(source)
    return sorted(found)


def _walk_python_files(top: str) -> Iterator[str]:
    # Symbolic links to directories are not followed, so a cycle of them terminates.
    for directory, subdirectories, names in os.walk(top):
        if _is_test_directory(directory, names):
            subdirectories.clear()
            continue
        subdirectories[:] = [
            name
            for name in subdirectories
            if name not in NON_PACKAGE_DIRECTORIES and "." not in name
        ]
        for name in names:
            if name.endswith(".py") and name != "conftest.py":
                yield os.path.join(directory, name)


def _is_test_directory(directory: str, names: list[str]) -> bool:
    name = os.path.basename(directory)
    # A directory named `test` may be a public helper, as Django's is.
    return name in _TEST_DIRECTORIES or (
        name == "test" and any(file_name.startswith("test_") for file_name in names)
    )


class ModuleCache:
    """Parses modules on demand, and caches the current file and the most recent imports."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._imported: dict[str, ParsedModule] = {}
        self._current: ParsedModule | None = None
        self._current_fingerprint = ""
        self.find_file = cache(_find_module_file)
        self._is_own_module = cache(self._is_in_sources)

    def load_current_file(self, path: str) -> ParsedModule | None:
        """Make `path` the current file. This invalidates every module returned earlier."""
        if (fingerprint := fingerprint_file(path)) != self._current_fingerprint:
            self._evict_modules()
            self._current, self._current_fingerprint = (
                _parse_module(path, for_extraction=True),
                fingerprint,
            )
        return self._current

    def load_module(self, path: str) -> ParsedModule | None:
        if self._current and self._current.path == path:
            return self._current
        if module := self._imported.pop(path, None) or _parse_module(path, for_extraction=False):
            self._imported[path] = module
        return module

    def _evict_modules(self) -> None:
        if self._current:
            self._current.release_tree()
        excess = (
            sum(len(module.text) for module in self._imported.values()) - _MAX_CACHED_CHARACTERS
        )
        while excess > 0:
            oldest = self._imported.pop(next(iter(self._imported)))
            excess -= len(oldest.text)
            oldest.release_tree()

    def resolve_import(self, importer: str, statement: ast.stmt, alias: ast.alias) -> str | None:
        """Return the stem (path without `.py`) of the module that `statement` reads or binds."""
        if isinstance(statement, ast.ImportFrom):
            name, level = statement.module or "", statement.level
        else:
            name, level = alias.name if alias.asname else alias.name.partition(".")[0], 0
        base = importer if level else self._package.root
        for _ in range(level):
            base = os.path.dirname(base)
        stem = os.path.join(base, *name.split(".")) if name else base
        return stem if level or self._is_own_module(stem) else None

    def _is_in_sources(self, stem: str) -> bool:
        # Another package can change without this one's fingerprint changing.
        prefix = stem + os.sep
        return any(
            prefix.startswith(source + os.sep) or source.startswith((prefix, stem + ".py"))
            for source in self._package.sources
        )


def _parse_module(path: str, *, for_extraction: bool) -> ParsedModule | None:
    try:
        text = normalize_newlines(read_source(path))
        offsets = find_raise_offsets(text) if for_extraction else []
        return ParsedModule(path, text, offsets) if offsets or not for_extraction else None
    except ForewarnError:
        return None


def _find_module_file(stem: str) -> str | None:
    return next(filter(is_file, (os.path.join(stem, "__init__.py"), stem + ".py")), None)
