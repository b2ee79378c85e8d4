"""Searches library source for subclasses and table mutations that refute a finding.

Reading a whole package is expensive, so the search runs only before an error is reported, and
its result is cached on disk until a file of the package changes.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Iterator
from functools import partial

from forewarn.base.cache_file import fingerprint_own_code
from forewarn.base.filesystem import get_file_status, list_directory, read_metadata
from forewarn.base.read_set import compute_stable_fingerprint, record_reads
from forewarn.base.types import Package
from forewarn.languages.python.checker import evidence
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Dict, List, Set
from forewarn.languages.python.domain.errors import PythonError, TracebackEntry
from forewarn.languages.python.environment.python_environment import STDLIB
from forewarn.languages.python.interpreter import classes
from forewarn.languages.python.modules import exports
from forewarn.languages.python.modules.registry import ModuleRegistry
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.scan_cache import ScanCache, load_scan_cache
from forewarn.languages.python.syntax.source import SourceKind
from forewarn.languages.python.syntax.write_scan import WriteScanner

_TEST_DIRECTORIES = frozenset({"tests", "test", "testing", "_testing"})


def may_be_subclassed(registry: ModuleRegistry, cls: Class) -> bool:
    """Return whether `cls` may have a subclass, which may accept arguments that `cls` rejects."""
    package = registry.environment.find_package(cls.source.path) if cls.source else None
    if package is None or classes.is_user_class(cls) or cls.name in registry.effects.base_classes:
        return True
    subclass_pattern = rf"^[ \t]*class \w+\((?:[\w.,\s]|\[[^]]*\])*?\b{re.escape(cls.name)}\b"

    def has_subclass(text: str) -> bool:
        return re.search(subclass_pattern, text, re.M) is not None

    return _has_matching_file(
        registry, package.sources, "subclassed", cls.name, has_subclass
    ) or any(
        _has_library_match(registry, other, cls.module, "subclassed", cls.name, has_subclass)
        for other in _list_imported_libraries(registry, package)
    )


def reads_mutated_table(registry: ModuleRegistry, error: PythonError) -> bool:
    """Return whether a guard of `error` reads a global container that another module mutates."""
    for step in error.traceback:
        source = step.frame.source
        for name in _iter_read_tables(step) if source.kind is SourceKind.LIBRARY else ():
            package = registry.environment.find_package(source.path)
            if package and _is_table_mutated(
                registry, _select_search_roots(package, source.path), name
            ):
                return True
            module, predicate = step.frame.module.name, partial(_mutates_table, name)
            libraries = _list_imported_libraries(registry, package)
            if any(
                _has_library_match(registry, o, module, "changed", name, predicate)
                for o in libraries
            ):
                return True
    return False


def _iter_read_tables(step: TracebackEntry) -> Iterator[str]:
    nodes = [*evidence.find_guards(step), *([] if isinstance(step.node, ast.stmt) else [step.node])]
    for name in (
        frozenset().union(*map(ast_utils.find_referenced_names, nodes))
        - step.frame.variables.keys()
    ):
        if type(exports.get_definition(step.frame.module, name)) in (List, Dict, Set):
            yield name


def _select_search_roots(package: Package, path: str) -> tuple[str, ...]:
    """Return the sources of `package`; for the standard library, only those containing `path`."""
    return tuple(s for s in package.sources if package.name != STDLIB or path.startswith(s))


def _is_table_mutated(registry: ModuleRegistry, sources: tuple[str, ...], name: str) -> bool:
    return _has_matching_file(registry, sources, "changed", name, partial(_mutates_table, name))


def _mutates_table(name: str, text: str) -> bool:
    return WriteScanner(text, []).mutates_imported_container(name)


def _list_imported_libraries(registry: ModuleRegistry, excluded: Package | None) -> list[Package]:
    """Return the third-party packages that the program imports, other than `excluded`."""
    paths = filter(
        None, map(registry.libraries.find_path, sorted(registry.effects.imported_packages))
    )
    packages = dict.fromkeys(map(registry.environment.find_package, paths))
    return [
        package
        for package in packages
        if package and package != excluded and package.name != STDLIB
    ]


def _has_library_match(
    registry: ModuleRegistry,
    library: Package,
    module: str,
    query_kind: str,
    name: str,
    predicate: Callable[[str], bool],
) -> bool:
    """Return whether `predicate` matches a `library` file that mentions `name` and its package."""
    top_name = module.partition(".")[0]
    return _has_matching_file(
        registry,
        library.sources,
        f"{query_kind} {top_name}",
        name,
        lambda text: top_name in text and predicate(text),
    )


def _has_matching_file(
    registry: ModuleRegistry,
    sources: tuple[str, ...],
    query_kind: str,
    name: str,
    predicate: Callable[[str], object],
) -> bool:
    libraries = registry.libraries
    with record_reads(libraries.reads):
        if sources not in libraries.search_caches:
            libraries.search_caches[sources] = _load_search_cache(sources)
        cache = libraries.search_caches[sources]
        result: bool | None = cache.get_result(query_kind, name)
        if result is None:
            texts = map(read_metadata, _iter_python_files(sources))
            is_found = any(name in text and predicate(text) for text in texts)
            result = cache.add_result(query_kind, name, is_found)
    return result


def _load_search_cache(sources: tuple[str, ...]) -> ScanCache:
    """Return the stored results for `sources`. It reads the status of each file, hit or miss."""
    lines = [fingerprint_own_code("languages", "python", "checker", "library_search")]
    is_stable = True
    for path in _iter_python_files(sources):
        fingerprint = compute_stable_fingerprint(get_file_status(path))
        is_stable = is_stable and fingerprint is not None
        lines.append(f"{path}:{fingerprint}")
    return load_scan_cache(repr(sources), "\n".join(lines)) if is_stable else ScanCache()


def _iter_python_files(sources: tuple[str, ...]) -> Iterator[str]:
    for source in sources:
        if source.endswith(".py"):
            yield source
        for directory, subdirectories, _ in os.walk(source):
            files = list_directory(directory)
            subdirectories[:] = [name for name in subdirectories if name not in _TEST_DIRECTORIES]
            yield from (os.path.join(directory, name) for name in files if name.endswith(".py"))
