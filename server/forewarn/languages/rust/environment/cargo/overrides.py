"""`[patch]`, `[replace]` and `paths`, which change the source of a dependency."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from forewarn.base.toml_files import TomlTable
from forewarn.base.types import ForewarnError
from forewarn.languages.rust.environment.cargo.manifests import Manifest, Requirement
from forewarn.languages.rust.environment.cargo.tables import get_strings, get_table, join_path
from forewarn.languages.rust.environment.discovery import find_package_directories

_PATHS_SEARCH_DEPTH = 6
# `name:version`, `name@version`, `url#name@version` or `url/name#version`.
_PACKAGE_SPEC = re.compile(r"([\w-]+)[:@#](\d[\w.+-]*)$")


@dataclass(frozen=True, slots=True)
class Patch:
    # The name of a registry, or a URL.
    source: str
    # None if it is not a path.
    directory: Path | None
    git: str | None

    def applies_to(self, requirement: Requirement) -> bool:
        source = requirement.git or requirement.registry
        return normalize_url(source) == normalize_url(self.source)


def normalize_url(url: str) -> str:
    """Return `url` without what may differ between a manifest and a lock file."""
    return re.split("[?#]", url)[0].removeprefix("git+").rstrip("/").removesuffix(".git").lower()


def read_patches(tables: Sequence[tuple[Path, TomlTable]]) -> dict[str, list[Patch]]:
    """Return the patches by package name. `tables` are in descending precedence."""
    entries: dict[tuple[str, str], tuple[Path, TomlTable]] = {}
    for base, table in tables:
        for source in get_table(table, "patch"):
            for key in get_table(table, "patch", source):
                entries.setdefault((source, key), (base, get_table(table, "patch", source, key)))
    patches = defaultdict(list)
    for (source, key), (base, entry) in entries.items():
        directory = join_path(base, entry["path"]) if "path" in entry else None
        git = str(entry["git"]) if "git" in entry else None
        patches[str(entry.get("package", key))].append(Patch(source, directory, git))
    return dict(patches)


def read_replacements(root: Manifest) -> dict[tuple[str, str], Path | None]:
    """Map the name and version of each replaced package to its path, or None if it has none."""
    replacements = {}
    for spec in get_table(root.table, "replace"):
        if match := _PACKAGE_SPEC.search(spec):
            path = get_table(root.table, "replace", spec).get("path")
            replacements[match[1], match[2]] = join_path(root.directory, path) if path else None
    return replacements


def read_path_overrides(tables: Iterable[tuple[Path, TomlTable]]) -> dict[str, list[Path]]:
    """Return, by name, the packages in or below the directories that `paths` lists."""
    overrides: dict[str, list[Path]] = defaultdict(list)
    roots = (
        join_path(base, path) for base, table in tables for path in get_strings(table, "paths")
    )
    directories = (
        found for root in roots for found in find_package_directories(root, _PATHS_SEARCH_DEPTH)
    )
    for directory in dict.fromkeys(directories):
        # Cargo also skips a nested manifest that it cannot read.
        with suppress(ForewarnError):
            overrides[Manifest(directory).get_field("name")].append(directory)
    return dict(overrides)
