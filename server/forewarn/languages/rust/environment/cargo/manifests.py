"""A `Cargo.toml`, read as data."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from forewarn.base.filesystem import is_file, list_directory, read_metadata
from forewarn.base.toml_files import TomlTable
from forewarn.languages.rust.environment.cargo.tables import (
    get_strings,
    get_table,
    join_path,
    read_cargo_file,
)
from forewarn.languages.rust.environment.discovery import match_paths

DependencyKind = Literal["normal", "dev", "build"]

_SECTIONS: dict[str, DependencyKind] = {
    "dependencies": "normal",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
    "build-dependencies": "build",
    "build_dependencies": "build",
}
_MAX_BUILD_SCRIPT_FILES = 50


@dataclass(frozen=True, slots=True, eq=False)
class Requirement:
    """One entry of a dependency table."""

    # The key, which is the name that code uses if it differs from the package's.
    key: str
    package: str
    version: str
    path: Path | None
    git: str | None
    registry: str
    features: tuple[str, ...]
    optional: bool
    kind: DependencyKind
    # The key of its `[target]` table, if it is in one.
    platform: str | None


class Manifest:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.path = directory / "Cargo.toml"
        self.table = read_cargo_file(self.path)

    @cached_property
    def workspace(self) -> Manifest:
        """The manifest at the root of this package's workspace, which may be this one."""
        if "workspace" in self.table:
            return self
        if named := get_table(self.table, "package").get("workspace"):
            return Manifest(join_path(self.directory, named))
        for directory in self.directory.parents:
            parent = Manifest(directory)
            if "workspace" in parent.table and not parent.excludes_directory(self.directory):
                return parent
        return self

    def excludes_directory(self, directory: Path) -> bool:
        def is_listed_in(key: str) -> bool:
            entries = get_strings(get_table(self.table, "workspace"), key)
            return any(
                directory.is_relative_to(join_path(self.directory, path)) for path in entries
            )

        return is_listed_in("exclude") and not is_listed_in("members")

    def list_members(self) -> list[Path]:
        """Return the directories of the members that this workspace root lists."""
        patterns = get_strings(get_table(self.table, "workspace"), "members")
        matches = (path for text in patterns for path in match_paths(self.directory, text))
        directories = [join_path(self.directory, path) for path in matches]
        return [self.directory] * ("package" in self.table) + [
            directory
            for directory in directories
            if is_file(directory / "Cargo.toml") and not self.excludes_directory(directory)
        ]

    def get_field(self, name: str) -> str:
        """Return the field `name` of `[package]`, inherited from the workspace if it says so."""
        value = get_table(self.table, "package").get(name, "")
        if isinstance(value, dict):
            value = get_table(self.workspace.table, "workspace", "package").get(name, "")
        return str(value)

    @property
    def uses_resolver_1(self) -> bool:
        """For a workspace root. Resolvers 2 and 3 differ only in the versions that they lock."""
        resolver = get_table(self.table, "workspace").get("resolver") or self.get_field("resolver")
        return resolver == "1" if resolver else self.get_field("edition") < "2021"

    @property
    def library_name(self) -> str:
        name = get_table(self.table, "lib").get("name", self.get_field("name"))
        return str(name).replace("-", "_")

    @cached_property
    def library_root(self) -> Path:
        return join_path(self.directory, get_table(self.table, "lib").get("path", "src/lib.rs"))

    @cached_property
    def is_procedural_macro(self) -> bool:
        library = get_table(self.table, "lib")
        crate_types = get_strings(library, "crate-type")
        return any(map(library.get, ("proc-macro", "proc_macro"))) or "proc-macro" in crate_types

    @property
    def build_script(self) -> Path | None:
        setting = get_table(self.table, "package").get("build", True)
        path = join_path(self.directory, setting if isinstance(setting, str) else "build.rs")
        return path if setting and is_file(path) else None

    @property
    def may_emit_features(self) -> bool:
        """Whether the build script may print `cargo:rustc-cfg=feature="..."`."""
        if (script := self.build_script) is None:
            return False
        names = list_directory(script.parent, suffixes=(".rs",))[:_MAX_BUILD_SCRIPT_FILES]
        text = "".join(map(read_metadata, {script, *(script.parent / name for name in names)}))
        return bool(re.search(r'rustc-cfg=feature|"feature ?= ?[\\"{]', text))

    @cached_property
    def features(self) -> dict[str, list[str]]:
        """What each feature enables, with the implicit feature of each optional dependency."""
        table = get_table(self.table, "features")
        declared = {name: get_strings(table, name) for name in table}
        values = {value for enabled in declared.values() for value in enabled}
        optional_keys = (entry.key for entry in self.requirements if entry.optional)
        return {
            key: [f"dep:{key}"] for key in optional_keys if f"dep:{key}" not in values
        } | declared

    @cached_property
    def requirements(self) -> list[Requirement]:
        """Those of every kind and platform."""
        tables: dict[str | None, TomlTable] = {None: self.table}
        for key in get_table(self.table, "target"):
            tables[key] = get_table(self.table, "target", key)
        return [
            self._parse_requirement(key, entry, kind, platform)
            for platform, table in tables.items()
            for section, kind in _SECTIONS.items()
            for key, entry in get_table(table, section).items()
        ]

    @cached_property
    def requirements_by_key(self) -> dict[str, list[Requirement]]:
        grouped = defaultdict(list)
        for requirement in self.requirements:
            grouped[requirement.key].append(requirement)
        return dict(grouped)

    def _parse_requirement(
        self, key: str, value: object, kind: DependencyKind, platform: str | None
    ) -> Requirement:
        entry, directory = _expand_entry(value), self.directory
        features = get_strings(entry, "features")
        default_features = _get_default_features(entry)
        optional = bool(entry.get("optional"))
        if entry.get("workspace"):
            inherited = get_table(self.workspace.table, "workspace", "dependencies").get(key)
            entry, directory = _expand_entry(inherited), self.workspace.directory
            features += get_strings(entry, "features")
            # A member can add the default features, but cannot remove them.
            default_features = default_features or _get_default_features(entry)
        return Requirement(
            key,
            str(entry.get("package", key)),
            str(entry.get("version", "")),
            join_path(directory, entry["path"]) if "path" in entry else None,
            str(entry["git"]) if "git" in entry else None,
            str(entry.get("registry", "crates-io")),
            tuple(features) if default_features is False else (*features, "default"),
            optional,
            kind,
            platform,
        )


def _expand_entry(entry: object) -> TomlTable:
    return entry if isinstance(entry, dict) else {"version": entry or ""}


def _get_default_features(entry: TomlTable) -> object:
    return entry.get("default-features", entry.get("default_features"))
