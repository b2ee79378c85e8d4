"""The Cargo targets of a package: its library, programs, tests and build script."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from forewarn.base.filesystem import is_file
from forewarn.languages.rust.environment.cargo.manifests import Manifest
from forewarn.languages.rust.environment.cargo.tables import get_strings, get_tables, join_path

# Where Cargo discovers the targets of each kind.
_DIRECTORIES = {"bin": "src/bin", "example": "examples", "test": "tests", "bench": "benches"}


class CargoTarget(NamedTuple):
    # "lib", "build-script", or a key of `_DIRECTORIES`.
    kind: str
    root: Path
    required_features: frozenset[str] = frozenset()


def list_declared_targets(manifest: Manifest) -> list[CargoTarget]:
    """Return the library, the build script and the targets that have a table in `manifest`."""
    targets = [CargoTarget("lib", manifest.library_root)] if is_file(manifest.library_root) else []
    if script := manifest.build_script:
        targets.append(CargoTarget("build-script", script))
    for kind, directory in _DIRECTORIES.items():
        for table in get_tables(manifest.table, kind):
            name = table.get("name")
            paths = [f"{directory}/{name}.rs", f"{directory}/{name}/main.rs"]
            if kind == "bin" and name == manifest.get_field("name"):
                paths.append("src/main.rs")
            roots = (join_path(manifest.directory, path) for path in paths)
            root = join_path(manifest.directory, table["path"]) if "path" in table else None
            if root := root or next(filter(is_file, roots), None):
                features = frozenset(get_strings(table, "required-features"))
                targets.append(CargoTarget(kind, root, features))
    return targets


def find_root_targets(manifest: Manifest, file: Path) -> list[CargoTarget]:
    """Return the targets whose root is `file`."""
    declared = [target for target in list_declared_targets(manifest) if target.root == file]
    directories = [manifest.directory / directory for directory in _DIRECTORIES.values()]
    if not declared and (file.name == "main.rs" or file.parent in directories):
        return [CargoTarget(_infer_kind(manifest, file), file)]
    return declared


def find_enclosing_targets(manifest: Manifest, file: Path) -> list[CargoTarget]:
    """Return the targets that may have `file` as a module, nearest first."""
    declared = list_declared_targets(manifest)
    targets = []
    for directory in file.parents:
        if not directory.is_relative_to(manifest.directory):
            break
        targets += [target for target in declared if target.root.parent == directory]
        main = directory / "main.rs"
        if is_file(main) and all(target.root != main for target in declared):
            targets.append(CargoTarget(_infer_kind(manifest, main), main))
    return targets


def _infer_kind(manifest: Manifest, file: Path) -> str:
    kinds = (
        kind
        for kind, path in _DIRECTORIES.items()
        if file.is_relative_to(manifest.directory / path)
    )
    return next(kinds, "bin")
