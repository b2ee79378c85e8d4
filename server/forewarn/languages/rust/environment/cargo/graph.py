"""The crates of a workspace at their locked versions, loaded as they are needed."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from forewarn.base.types import AnalysisWarning
from forewarn.languages.rust.environment.cargo.config import CargoConfig
from forewarn.languages.rust.environment.cargo.lockfile import Lockfile
from forewarn.languages.rust.environment.cargo.manifests import Manifest, Requirement
from forewarn.languages.rust.environment.cargo.sources import SourceLocator
from forewarn.languages.rust.environment.cargo.tables import UnreadableFileError, read_cargo_file


@dataclass(eq=False, slots=True)
class Crate:
    """A package of one workspace."""

    manifest: Manifest
    name: str
    version: str
    # Where the lock file says that it came from; empty for a path, whose files may change.
    source: str
    member: bool
    # By the name that its code uses, over all the builds that have been resolved.
    dependencies: dict[str, Crate] = field(default_factory=dict)

    @property
    def package_id(self) -> str:
        """As a lock file spells it."""
        return f"{self.name} {self.version} ({self.source})"


def get_extern_name(requirement: Requirement, dependency: Crate | None) -> str:
    """Return the name that code uses for `dependency`, which `requirement` resolves to."""
    if dependency and requirement.key == requirement.package:
        return dependency.manifest.library_name
    return requirement.key.replace("-", "_")


class PackageGraph:
    def __init__(self, root: Manifest, config: CargoConfig) -> None:
        self.root = root
        self.members: list[Crate] = []
        # Of the workspace's own files.
        self.warnings: list[AnalysisWarning] = []
        self._load_warnings: dict[Path, AnalysisWarning] = {}
        self._crates: dict[Path, Crate | None] = {}
        self._directories: dict[Requirement, Path | None] = {}
        try:
            self.lockfile = Lockfile(read_cargo_file(root.directory / "Cargo.lock"))
        except UnreadableFileError as error:
            self.warnings.append(error.warning)
            self.lockfile = Lockfile({})
        self.locator = SourceLocator(root, self.lockfile, config)
        self._load_members()

    def _load_members(self) -> None:
        """A member's path dependency below the workspace root is a member too."""
        root, directories = self.root, self.root.list_members()
        for directory in directories:
            if directory in self._crates:
                continue
            if (crate := self.load_crate(directory, "", is_member=True)) is None:
                self.warnings += filter(None, [self.get_load_warning(directory)])
                continue
            self.members.append(crate)
            paths = (requirement.path for requirement in crate.manifest.requirements)
            directories += [
                path
                for path in (paths if "workspace" in root.table else ())
                if path
                and path.is_relative_to(root.directory)
                and not root.excludes_directory(path)
            ]

    def load_crate(self, directory: Path, source: str, *, is_member: bool = False) -> Crate | None:
        if directory not in self._crates:
            self._crates[directory] = None
            try:
                manifest = self.root if directory == self.root.directory else Manifest(directory)
                if is_member:
                    manifest.workspace = self.root
                name, version = manifest.get_field("name"), manifest.get_field("version")
                # These may read the workspace's manifest, which must fail here or never.
                _ = manifest.requirements, manifest.get_field("edition")
            except UnreadableFileError as error:
                self._load_warnings[directory] = error.warning
                return None
            if name:
                crate = Crate(manifest, name, version or "0.0.0", source, is_member)
                self._crates[directory] = crate
        return self._crates[directory]

    def get_load_warning(self, directory: Path | None) -> AnalysisWarning | None:
        return self._load_warnings.get(directory) if directory else None

    def find_directory(self, dependent: Crate, requirement: Requirement) -> Path | None:
        if requirement not in self._directories:
            found = self.locator.locate_package(requirement, dependent.package_id, dependent.source)
            self._directories[requirement] = found.directory if found else None
            if found and (dependency := self.load_crate(*found)):
                dependent.dependencies[get_extern_name(requirement, dependency)] = dependency
        return self._directories[requirement]

    def find_dependency(self, dependent: Crate, requirement: Requirement) -> Crate | None:
        directory = self.find_directory(dependent, requirement)
        return self._crates[directory] if directory else None
