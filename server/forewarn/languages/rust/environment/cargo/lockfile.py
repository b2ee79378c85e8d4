"""A `Cargo.lock`, read as data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from forewarn.base.toml_files import TomlTable
from forewarn.languages.rust.environment.cargo.tables import get_strings, get_table, get_tables


@dataclass(frozen=True, slots=True)
class LockedPackage:
    name: str
    version: str
    # Empty for a path.
    source: str
    # Each is a package id: `name`, `name version` or `name version (source)`.
    dependencies: tuple[str, ...]
    # The package id that `[replace]` substitutes for it, if any.
    replacement: str


class Lockfile:
    def __init__(self, table: TomlTable) -> None:
        self._packages: dict[str, list[LockedPackage]] = defaultdict(list)
        for package in map(_parse_package, get_tables(table, "package")):
            self._packages[package.name].append(package)
        self.unused_patches = list(
            map(_parse_package, get_tables(get_table(table, "patch"), "unused"))
        )

    def find_packages(self, package_id: str) -> list[LockedPackage]:
        """Return the packages that `package_id` may mean; none if it is empty."""
        name, *qualifiers = package_id.split() or [""]
        packages = self._packages.get(name, [])
        if len(qualifiers) > 1:
            source = qualifiers[1].strip("()").partition("#")[0]
            packages = [entry for entry in packages if entry.source.partition("#")[0] == source]
        if qualifiers:
            packages = [entry for entry in packages if entry.version == qualifiers[0]]
            # An id omits its source only if that is unambiguous or a path.
            packages = [entry for entry in packages if not entry.source] or packages
        return packages

    def list_dependencies(self, package: LockedPackage) -> list[LockedPackage]:
        package_ids = (*package.dependencies, package.replacement)
        return [entry for package_id in package_ids for entry in self.find_packages(package_id)]

    def find_transitive_dependencies(self, packages: Iterable[LockedPackage]) -> set[str]:
        """Return the names of all that `packages` depend on."""
        pending, reached = list(packages), set[LockedPackage]()
        while pending:
            unvisited = set(self.list_dependencies(pending.pop())) - reached
            reached |= unvisited
            pending += unvisited
        return {package.name for package in reached}


def _parse_package(entry: TomlTable) -> LockedPackage:
    name, version, source, replacement = (
        str(entry.get(key, "")) for key in ("name", "version", "source", "replace")
    )
    dependencies = tuple(get_strings(entry, "dependencies"))
    return LockedPackage(name, version, source, dependencies, replacement)
