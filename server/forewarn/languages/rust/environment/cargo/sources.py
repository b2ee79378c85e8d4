"""Finds the directory of the package that Cargo uses for a requirement."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from forewarn.base.filesystem import is_directory, is_file
from forewarn.base.types import ForewarnError
from forewarn.languages.rust.environment.cargo import overrides
from forewarn.languages.rust.environment.cargo.config import CargoConfig
from forewarn.languages.rust.environment.cargo.lockfile import LockedPackage, Lockfile
from forewarn.languages.rust.environment.cargo.manifests import Manifest, Requirement
from forewarn.languages.rust.environment.cargo.tables import get_table, join_path
from forewarn.languages.rust.environment.cargo.versions import matches_requirement
from forewarn.languages.rust.environment.discovery import (
    find_package_directories,
    get_cargo_home,
    match_paths,
)

_CHECKOUT_SEARCH_DEPTH = 4


class PackageSource(NamedTuple):
    directory: Path
    # As the lock file has it; empty for a path, whose files may change.
    source: str = ""


class SourceLocator:
    def __init__(self, root: Manifest, lockfile: Lockfile, config: CargoConfig) -> None:
        self._lockfile = lockfile
        self._tables = config.list_tables()
        self._patches = overrides.read_patches([*self._tables, (root.directory, root.table)])
        self._replacements = overrides.read_replacements(root)
        self._path_overrides = overrides.read_path_overrides(self._tables)

    def locate_package(
        self, requirement: Requirement, dependent_id: str, dependent_source: str
    ) -> PackageSource | None:
        """Return None if the source is not on disk, or the lock file does not determine it."""
        if directories := self._path_overrides.get(requirement.package):
            return PackageSource(directories[0]) if len(directories) == 1 else None
        if requirement.path and is_file(requirement.path / "Cargo.toml"):
            return PackageSource(requirement.path, dependent_source)
        candidates = self.list_locked_candidates(requirement, dependent_id)
        locked = candidates[0] if len(candidates) == 1 else None
        for patch in self._patches.get(requirement.package, ()):
            if self._is_patch_selected(patch, requirement, locked):
                if patch.directory is None:
                    return None
                # Another locked version stays until `cargo update`, or an edit that unlocks it.
                version = _read_version(patch.directory, requirement.package)
                is_locked_out = locked and locked.source and version not in (None, locked.version)
                return None if is_locked_out else PackageSource(patch.directory)
        if locked and (key := (locked.name, locked.version)) in self._replacements:
            if directory := self._replacements[key]:
                return PackageSource(directory)
            locked = next(iter(self._lockfile.find_packages(locked.replacement)), None)
        directory = self._find_directory(locked) if locked and locked.source else None
        return PackageSource(directory, locked.source) if locked and directory else None

    def list_locked_candidates(
        self, requirement: Requirement, dependent_id: str
    ) -> list[LockedPackage]:
        """Return the locked packages that may satisfy `requirement` of `dependent_id`."""
        candidates = [
            package
            for package in self._lockfile.find_packages(requirement.package)
            if matches_requirement(package.version, requirement.version)
        ]
        if len(candidates) > 1:
            dependents = self._lockfile.find_packages(dependent_id)
            used = {
                entry for owner in dependents for entry in self._lockfile.list_dependencies(owner)
            }
            candidates = [package for package in candidates if package in used]
        if requirement.package in self._patches:
            return candidates
        # A lock file that predates a change between git and a registry says nothing.
        is_git = requirement.git is not None
        return [package for package in candidates if package.source.startswith("git+") == is_git]

    def _is_patch_selected(
        self, patch: overrides.Patch, requirement: Requirement, locked: LockedPackage | None
    ) -> bool:
        """Return whether Cargo may use `patch` instead of the fetched source of `locked`."""
        version = _read_version(patch.directory, requirement.package) if patch.directory else None
        if locked and not locked.source and locked.version == version:
            return True
        if not patch.applies_to(requirement):
            return False
        if version is not None and not matches_requirement(version, requirement.version):
            return False
        known = [*self._lockfile.find_packages(requirement.package), *self._lockfile.unused_patches]
        expected_source = overrides.normalize_url(patch.git or "")
        # Otherwise the patch is newer than the lock file, and the next build may apply it.
        return not any(
            package.name == requirement.package
            and overrides.normalize_url(package.source) == expected_source
            and version in (None, package.version)
            for package in known
        )

    def _find_directory(self, package: LockedPackage) -> Path | None:
        name, version = package.name, package.version
        for vendor in self._vendor_directories:
            for directory in (vendor / f"{name}-{version}", vendor / name):
                if _read_version(directory, name) == version:
                    return directory
        if package.source.startswith("git+"):
            commit = package.source.rpartition("#")[2][:7]
            checkouts = (
                match_paths(get_cargo_home(), f"git/checkouts/*/{commit}*")
                if commit.isalnum()
                else ()
            )
            directories = [
                directory
                for checkout in checkouts
                for directory in find_package_directories(checkout, _CHECKOUT_SEARCH_DEPTH)
            ]
            directories.sort(key=lambda directory: directory.name != name)
            return next(
                (path for path in directories if _read_version(path, name) == version), None
            )
        unpacked = (registry / f"{name}-{version}" for registry in self._registry_directories)
        return next(filter(is_directory, unpacked), None)

    @cached_property
    def _registry_directories(self) -> list[Path]:
        return match_paths(get_cargo_home(), "registry/src/*")

    @cached_property
    def _vendor_directories(self) -> list[Path]:
        return [
            join_path(base, directory)
            for base, table in self._tables
            for name in get_table(table, "source")
            if (directory := get_table(table, "source", name).get("directory"))
        ]


def _read_version(directory: Path, name: str) -> str | None:
    """Return the version of the package in `directory`, if it is readable and called `name`."""
    try:
        manifest = Manifest(directory)
        is_named = manifest.get_field("name") == name
        return (manifest.get_field("version") or "0.0.0") if is_named else None
    except ForewarnError:
        return None
