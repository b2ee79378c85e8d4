"""The Cargo projects at, above and below a root, and the crates that they depend on."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from forewarn.base.directories import MODELS_DIRECTORY
from forewarn.base.filesystem import fingerprint_file, is_file, is_within
from forewarn.base.hashing import compute_digest
from forewarn.base.package_names import parse_github_repository
from forewarn.base.read_set import ReadSet, ReadValidator, record_reads, replay_reads
from forewarn.base.types import AnalysisWarning, EnvironmentReport, Package
from forewarn.languages.rust.environment import discovery
from forewarn.languages.rust.environment.recording import record_own_reads

if TYPE_CHECKING:
    from forewarn.languages.rust.environment.cargo.builds import BuildSet
    from forewarn.languages.rust.environment.cargo.graph import Crate
    from forewarn.languages.rust.environment.cargo.workspace import CargoWorkspace

STANDARD = "std"
STANDARD_CRATES = ("core", "alloc", "std")
MODELS = MODELS_DIRECTORY / "rust"
# Deeper projects are discovered when one of their files is analysed.
_SEARCH_DEPTH = 3
_MAX_LISTED_CRATES = 8
NO_STANDARD_LIBRARY = (
    "the Rust standard library's source is not installed, so little is predicted: "
    "run `rustup component add rust-src`, or set RUST_SRC_PATH to its library directory"
)


class RustEnvironment:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._clear_state()

    def _clear_state(self) -> None:
        # Manifests, lock files, configuration and the location of sources, but no source itself.
        self.reads = ReadSet()
        for name in (
            "standard_library",
            "host_triple",
            "_manifest_directories",
            "_standard_package",
        ):
            vars(self).pop(name, None)
        self._crates_by_directory: dict[str, Crate] | None = None
        self._projects: dict[Path, CargoWorkspace] = {}
        self._crates: dict[Path, Crate | None] = {}
        self._packages: dict[Path, tuple[Package, ReadSet]] = {}
        self._project_by_crate: dict[Crate, CargoWorkspace] = {}
        # By directory, for a package whose own manifest or whose workspace's is unreadable.
        self._manifest_warnings: dict[Path, AnalysisWarning] = {}

    def refresh(self, validator: ReadValidator) -> bool:
        """Discard what `validator` finds stale. Return whether the crates and builds remain."""
        if not (is_current := validator.is_current(self.reads)):
            self._clear_state()
        self._packages = {
            directory: entry
            for directory, entry in self._packages.items()
            if validator.is_current(entry[1])
        }
        return is_current

    def create_report(self) -> EnvironmentReport:
        if not self._manifest_directories:
            return EnvironmentReport("rust", "no Cargo project", ())
        crate_count = len(self.list_packages()) - bool(self.standard_library)
        projects = self._projects.values()
        details = [("workspace", str(project.root.directory)) for project in projects]
        details += [("crates", str(crate_count))]
        warnings, unfetched = list(self._manifest_warnings.values()), set[str]()
        for project in projects:
            warnings += [*project.config.warnings, *project.graph.warnings]
            for member in project.graph.members:
                warnings += project.get_config(member).warnings
            if project.graph.members:
                missing = project.find_missing_sources(project.graph.members, includes_dev=True)
                warnings += missing.unreadable_manifests
                unfetched |= missing.names
        problems = [warning.detail for warning in warnings]
        if unfetched:
            problems.append(describe_unfetched(unfetched))
        if self.standard_library:
            details.append(("standard library", str(self.standard_library)))
        else:
            problems.append(NO_STANDARD_LIBRARY)
        label = f"Rust ({crate_count} crate{'' if crate_count == 1 else 's'})"
        return EnvironmentReport("rust", label, tuple(details), tuple(dict.fromkeys(problems)))

    def compute_fingerprint(self) -> str:
        if not self._manifest_directories:
            return ""
        from forewarn.languages.rust.environment.cargo.config import (
            CargoConfig,
            get_build_variables,
        )

        names = ("Cargo.toml", "Cargo.lock", "build.rs", *discovery.TOOLCHAIN_FILES)
        directories = dict.fromkeys([*self._manifest_directories, self.root, *self.root.parents])
        files = [
            path for parent in directories for name in names if (path := parent / name).exists()
        ]
        configured = [
            directory for directory in self._manifest_directories if (directory / ".cargo").is_dir()
        ]
        files += (
            path for directory in (self.root, *configured) for path in CargoConfig(directory).files
        )
        home = discovery.get_cargo_home()
        files += sorted([*home.glob("registry/src/*"), *home.glob("git/checkouts/*")])
        files += filter(None, [self.standard_library])
        return compute_digest([_fingerprint_paths(files), repr(get_build_variables())])

    def list_packages(self) -> Sequence[Package]:
        if not self._manifest_directories:
            return ()
        crates_by_directory = {crate.manifest.directory: crate for crate in self.list_crates()}
        packages = [
            self._get_package(crate)
            for crate in crates_by_directory.values()
            if not self.is_first_party(crate)
        ]
        return [*packages, self._standard_package] if self._standard_package else packages

    def find_package(self, path: str) -> Package | None:
        if not path.endswith(".rs"):
            return None
        replay_reads(self.reads)
        if self.standard_library and is_within(path, str(self.standard_library)):
            return self._standard_package
        crate = self._find_enclosing_crate(path)
        return self._get_package(crate) if crate and not self.is_first_party(crate) else None

    def find_repository(self, package: Package) -> str | None:
        if package.name == STANDARD:
            return "rust-lang/rust"
        crate = self._find_enclosing_crate(os.path.join(package.root, "Cargo.toml"))
        url = crate.manifest.get_field("repository") if crate else ""
        return parse_github_repository(url)

    def list_crates(self) -> list[Crate]:
        """Return every crate of every project, including first-party crates."""
        for directory in self._manifest_directories:
            self._load_crate(directory)
        return list(self._project_by_crate)

    def get_project(self, crate: Crate) -> CargoWorkspace:
        """Return the project of `crate`, which `find_crate` or `crates` has returned."""
        return self._project_by_crate[crate]

    def list_member_builds(self) -> Iterator[tuple[Crate, BuildSet]]:
        """Yield each workspace member, with the builds of its library."""
        from forewarn.languages.rust.environment.cargo.targets import CargoTarget

        for crate in self.list_crates():
            if crate.member:
                library = CargoTarget("lib", crate.manifest.library_root)
                yield crate, self.get_project(crate).get_build_set(crate, [library])

    def get_manifest_warning(self, path: str) -> AnalysisWarning | None:
        """Return the manifest warning that explains why `find_crate` returns None for `path`."""
        directory = _find_package_directory(path)
        return self._manifest_warnings.get(directory) if directory else None

    def find_crate(self, path: str) -> Crate | None:
        """Return the crate that contains `path`; None outside any Cargo package."""
        directory = _find_package_directory(path)
        if directory and not directory.is_relative_to(self.root):
            loaded_crate = self._find_enclosing_crate(path)
            if loaded_crate and loaded_crate.manifest.directory == directory:
                return loaded_crate
        return self._load_crate(directory) if directory else None

    def is_first_party(self, crate: Crate) -> bool:
        directory = crate.manifest.directory
        return crate.member or (
            not crate.source
            and bool(self._crates.get(directory) or directory in self._manifest_directories)
        )

    @cached_property
    @record_own_reads
    def standard_library(self) -> Path | None:
        return discovery.find_standard_library(self.root)

    @cached_property
    @record_own_reads
    def host_triple(self) -> str:
        return discovery.find_host_triple(self.root)

    @cached_property
    @record_own_reads
    def _manifest_directories(self) -> list[Path]:
        ancestors = [directory for directory in self.root.parents if _has_manifest(directory)]
        return [*ancestors[:1], *discovery.find_package_directories(self.root, _SEARCH_DEPTH)]

    @record_own_reads
    def _load_crate(self, directory: Path) -> Crate | None:
        if directory not in self._crates:
            from forewarn.languages.rust.environment.cargo.manifests import Manifest
            from forewarn.languages.rust.environment.cargo.tables import UnreadableFileError
            from forewarn.languages.rust.environment.cargo.workspace import CargoWorkspace

            self._crates[directory] = None
            try:
                root = Manifest(directory).workspace
            except UnreadableFileError as error:
                self._manifest_warnings[directory] = error.warning
                return None
            if root.directory not in self._projects:
                self._projects[root.directory] = CargoWorkspace(root, self.reads)
            project = self._projects[root.directory]
            if crate := project.graph.load_crate(directory, "", is_member=True):
                self._crates[directory], self._project_by_crate[crate] = crate, project
                self._project_by_crate |= dict.fromkeys(project.list_crates(crate), project)
            self._crates_by_directory = None
        return self._crates[directory]

    def _find_enclosing_crate(self, path: str) -> Crate | None:
        if self._crates_by_directory is None:
            self._crates_by_directory = {
                str(crate.manifest.directory): crate for crate in self.list_crates()
            }
        # A check asks for each `None` that a library returns, so `Path` would be too slow.
        path = os.path.normpath(path)
        while (directory := os.path.dirname(path)) != path:
            if crate := self._crates_by_directory.get(directory):
                return crate
            path = directory
        return None

    def _get_package(self, crate: Crate) -> Package:
        directory = crate.manifest.directory
        if directory not in self._packages:
            library = crate.manifest.library_root.parent
            # Sources that Cargo unpacked are immutable; a path dependency may change at any time.
            with record_reads() as reads:
                files = [directory] if crate.source else discovery.list_sources(str(library))
                fingerprint = _fingerprint_paths(files)
            package = Package(
                "rust", crate.name, crate.version, str(directory), (str(library),), fingerprint
            )
            self._packages[directory] = package, reads
        package, reads = self._packages[directory]
        replay_reads(reads)
        return package

    @cached_property
    @record_own_reads
    def _standard_package(self) -> Package | None:
        if not (library := self.standard_library):
            return None
        sources = [library / name / "src" for name in STANDARD_CRATES]
        version = discovery.read_standard_version(library)
        return Package(
            "rust",
            STANDARD,
            version,
            str(library),
            tuple(map(str, sources)),
            _fingerprint_paths(sources),
        )


def describe_unfetched(names: Iterable[str]) -> str:
    ordered = sorted(names)
    listed = ", ".join(ordered[:_MAX_LISTED_CRATES]) + (
        ", ..." if ordered[_MAX_LISTED_CRATES:] else ""
    )
    return f"crates not fetched yet, so not read: {listed}; run `cargo fetch`"


def _find_package_directory(path: str) -> Path | None:
    return next(filter(_has_manifest, Path(path).parents), None)


def _has_manifest(directory: Path) -> bool:
    return is_file(os.path.join(directory, "Cargo.toml"))


def _fingerprint_paths(paths: Iterable[str | Path]) -> str:
    return compute_digest(f"{path} {fingerprint_file(path)}" for path in paths)
