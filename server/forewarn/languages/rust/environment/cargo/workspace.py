"""A Cargo workspace, and the builds of each of its files."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from forewarn.absint.truth import NO, YES
from forewarn.base.read_set import ReadSet
from forewarn.base.types import AnalysisWarning
from forewarn.languages.rust.environment.cargo import overrides
from forewarn.languages.rust.environment.cargo.builds import BuildSet
from forewarn.languages.rust.environment.cargo.config import CargoConfig
from forewarn.languages.rust.environment.cargo.features import Node, Resolution, ResolverOptions
from forewarn.languages.rust.environment.cargo.graph import Crate, PackageGraph
from forewarn.languages.rust.environment.cargo.manifests import Manifest
from forewarn.languages.rust.environment.cargo.platforms import Platforms, find_platforms
from forewarn.languages.rust.environment.cargo.tables import get_strings, get_table
from forewarn.languages.rust.environment.cargo.targets import CargoTarget, list_declared_targets
from forewarn.languages.rust.environment.cfg import (
    ANY_PLATFORM,
    CfgOption,
    Configuration,
    parse_options,
)
from forewarn.languages.rust.environment.recording import record_own_reads

_DEV_KINDS = ("example", "test", "bench")
_ANY_PLATFORMS = Platforms(frozenset({ANY_PLATFORM}), frozenset({ANY_PLATFORM}))


class MissingSources(NamedTuple):
    # The packages that are not on disk, or not in the lock file.
    names: set[str]
    unreadable_manifests: list[AnalysisWarning]


class CargoWorkspace:
    """Built from files alone: cargo is never run, as a project can configure it to run anything."""

    def __init__(self, root: Manifest, reads: ReadSet) -> None:
        self.reads = reads
        self.root = root
        self.config = CargoConfig(root.directory)
        self.graph = PackageGraph(root, self.config)
        self._configs = {root.directory: self.config}
        self._platforms: dict[Crate, Platforms] = {}
        self._largest: dict[object, Resolution] = {}
        self._build_sets: dict[object, BuildSet] = {}
        self._missing: dict[object, MissingSources] = {}

    @record_own_reads
    def get_config(self, crate: Crate) -> CargoConfig:
        """Return the configuration that applies when Cargo runs in the directory of `crate`."""
        directory = self.root.directory if crate.source else crate.manifest.directory
        if directory not in self._configs:
            self._configs[directory] = CargoConfig(directory)
        return self._configs[directory]

    @record_own_reads
    def list_crates(self, crate: Crate) -> list[Crate]:
        """Return the crates that some build of the workspace and `crate` links, and its members."""
        resolution = self._resolve_largest(crate, self._get_platforms(crate), is_unified=False)
        crates = dict.fromkeys(node.crate for node in resolution.features)
        return [entry for entry in crates if entry.member or not entry.manifest.is_procedural_macro]

    def list_dependents(self, crate: Crate) -> list[Crate]:
        """Return `crate`, and the members that depend on it directly or through others."""
        dependents = [crate]
        for dependency in dependents:
            members = self._members_by_dependency.get(dependency.manifest.directory, ())
            dependents += [member for member in members if member not in dependents]
        return dependents

    @record_own_reads
    def get_build_set(self, crate: Crate, targets: Iterable[CargoTarget] | None) -> BuildSet:
        """Return the builds of a file of `crate` that is in any of `targets`.

        With `targets` None, no target is seen to have the file, so it may be for another platform.
        """
        usages = frozenset(
            (target.kind, target.required_features)
            for target in targets or [CargoTarget("lib", Path())]
        )
        key = crate, usages, targets is None
        if key not in self._build_sets:
            platforms = _ANY_PLATFORMS if targets is None else self._get_platforms(crate)
            self._build_sets[key] = self._create_build_set(crate, usages, platforms)
        return self._build_sets[key]

    @record_own_reads
    def find_missing_sources(
        self, crates: Collection[Crate], *, includes_dev: bool
    ) -> MissingSources:
        """Return what the default build of `crates` needs and cannot be read."""
        key = *crates, includes_dev
        if key not in self._missing:
            missing = self._missing[key] = MissingSources(set(), [])
            platforms = self._get_platforms(next(iter(crates)))
            options = _create_options(platforms, is_largest=False, includes_dev=includes_dev)
            resolution = Resolution(self.graph, dict.fromkeys(crates, ("default",)), options)
            for node, requirement in resolution.list_missing():
                directory = self.graph.find_directory(node.crate, requirement)
                if warning := self.graph.get_load_warning(directory):
                    missing.unreadable_manifests.append(warning)
                else:
                    missing.names.add(requirement.package)
        return self._missing[key]

    def _create_build_set(
        self, crate: Crate, usages: Collection[tuple[str, frozenset[str]]], platforms: Platforms
    ) -> BuildSet:
        kinds = {kind for kind, _ in usages}
        host_values = {kind == "build-script" for kind in kinds}
        split = self._resolve_largest(crate, platforms, is_unified=False)
        if Node(crate, True) in split.features and (
            "lib" in kinds or crate.manifest.is_procedural_macro
        ):
            host_values.add(True)
        used = frozenset().union(
            *(platforms.host if value else platforms.target for value in host_values)
        )
        is_unified, has_host = self.root.uses_resolver_1, any(host_values)
        largest = self._resolve_largest(crate, platforms, is_unified=is_unified, has_host=has_host)
        smallest = []
        for kind, features in usages:
            # Resolver 1 always has the dev-dependencies of a selected package, and of no other.
            is_selected = kind == "bin" or self.graph.members == [crate]
            options = _create_options(
                Platforms(used, platforms.host),
                is_largest=False,
                includes_dev=kind in _DEV_KINDS or (is_unified and is_selected),
            )
            options = replace(options, is_unified=is_unified, includes_all_host_crates=has_host)
            smallest.append(Resolution(self.graph, {crate: features}, options))
        host_values = {False} if is_unified else host_values
        return BuildSet(
            self.graph, used, smallest, largest, host_values, self._find_ambiguous_packages(crate)
        )

    def _resolve_largest(
        self, crate: Crate, platforms: Platforms, *, is_unified: bool, has_host: bool = False
    ) -> Resolution:
        is_listed = crate in self.graph.members
        key = platforms, is_unified, has_host, is_listed or crate
        if key not in self._largest:
            options = _create_options(platforms, is_largest=True, includes_dev=True)
            options = replace(options, is_unified=is_unified, includes_all_host_crates=has_host)
            selected: Mapping[Crate, Iterable[str]] = {
                member: _list_all_features(member.manifest)
                for member in (*self.graph.members, crate)
            }
            self._largest[key] = Resolution(self.graph, selected, options)
        return self._largest[key]

    def _get_platforms(self, crate: Crate) -> Platforms:
        if crate not in self._platforms:
            self._platforms[crate] = find_platforms(self._list_configs(crate), self._declared_flags)
        return self._platforms[crate]

    def _list_configs(self, crate: Crate) -> list[CargoConfig]:
        """Cargo may run at the root, or in `crate` or any member that depends on it."""
        configs = [self.config, *map(self.get_config, self.list_dependents(crate))]
        return list({tuple(config.files): config for config in reversed(configs)}.values())

    @cached_property
    def _members_by_dependency(self) -> dict[Path | None, list[Crate]]:
        grouped: dict[Path | None, list[Crate]] = {}
        for member in self.graph.members:
            for path in {requirement.path for requirement in member.manifest.requirements}:
                grouped.setdefault(path, []).append(member)
        return grouped

    def _find_ambiguous_packages(self, crate: Crate) -> set[str]:
        """Return the packages that the configuration of a member overrides, but not the root's."""
        tables = [
            entry
            for config in self._list_configs(crate)
            for entry in config.list_tables()
            if entry not in self.config.list_tables()
        ]
        return {*overrides.read_patches(tables), *overrides.read_path_overrides(tables)}

    @cached_property
    def _declared_flags(self) -> set[CfgOption]:
        """A `cfg` that the workspace's own manifests name is one that some build passes."""
        lints = [get_table(self.root.table, "workspace", "lints")]
        predicates: list[str] = []
        for member in self.graph.members:
            lints.append(get_table(member.manifest.table, "lints"))
            predicates += get_table(member.manifest.table, "target")
        for table in lints:
            predicates += get_strings(get_table(table, "rust", "unexpected_cfgs"), "check-cfg")
        options = (parse_options(text) for text in predicates if text.startswith("cfg("))
        return {option for named in options for option in named if option[1] is None}


def _list_all_features(manifest: Manifest) -> list[str]:
    """`required-features` may also name those of a dependency."""
    targets = list_declared_targets(manifest)
    return [*manifest.features, *(name for target in targets for name in target.required_features)]


def _create_options(
    platforms: Platforms, *, is_largest: bool, includes_dev: bool
) -> ResolverOptions:
    """A `[target]` table that only some builds match is in the largest, and not in the smallest."""
    target, host = Configuration(platforms.target), Configuration(platforms.host)

    def matches_target(key: str, is_host: bool) -> bool:
        truth = (host if is_host else target).matches_target(key)
        return truth is not NO if is_largest else truth is YES

    return ResolverOptions(matches_target, includes_dev)
