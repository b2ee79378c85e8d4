"""What is known of each crate over all the builds that compile one file.

Features only add up, so the smallest build has those that are certain, and the largest those that
are possible. The smallest selects the file's package with only its required features. The largest
is `--workspace --all-targets --all-features`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from forewarn.absint.truth import NO
from forewarn.languages.rust.environment.cargo.features import Node, Resolution
from forewarn.languages.rust.environment.cargo.graph import Crate, PackageGraph, get_extern_name
from forewarn.languages.rust.environment.cargo.manifests import Requirement
from forewarn.languages.rust.environment.cfg import Configuration, Platform


@dataclass(eq=False)
class BuildSet:
    graph: PackageGraph
    platforms: frozenset[Platform]
    # One for each Cargo target that may have the file.
    smallest: Collection[Resolution]
    largest: Resolution
    # The values of `Node.is_host` that the file's dependencies may have.
    host_values: Collection[bool]
    # The packages whose source depends on the directory that Cargo runs in.
    ambiguous_packages: Collection[str]

    def __post_init__(self) -> None:
        self._configurations: dict[Crate, Configuration] = {}
        self._dependencies: dict[tuple[Crate, bool], dict[str, Crate | None]] = {}
        self._cache_keys: dict[Crate, frozenset[object]] = {}

    def get_configuration(self, crate: Crate) -> Configuration:
        """Return the `cfg` options of `crate`, apart from the effects of its build script."""
        if crate not in self._configurations:
            possible = [self.largest.features.get(node, ()) for node in self._list_nodes(crate)]
            is_unbounded = crate.name in self._unbounded_packages
            self._configurations[crate] = Configuration(
                self.platforms,
                self._find_certain_features(crate),
                None if is_unbounded else frozenset().union(*possible),
            )
        return self._configurations[crate]

    def get_dependencies(
        self, crate: Crate, *, is_build_script: bool = False
    ) -> dict[str, Crate | None]:
        """Map each name that code of `crate` can use to its crate; None if that is not known."""
        if (crate, is_build_script) not in self._dependencies:
            candidates: dict[str, set[Crate | None]] = defaultdict(set)
            for requirement, node in self._list_edges(crate, is_build_script=is_build_script):
                is_known = node and requirement.package not in self.ambiguous_packages
                name = get_extern_name(requirement, node.crate if node else None)
                if not (node and node.crate.manifest.is_procedural_macro):
                    candidates[name].add(node.crate if node and is_known else None)
            self._dependencies[crate, is_build_script] = {
                name: crates.pop() if len(crates) == 1 else None
                for name, crates in candidates.items()
            }
        return self._dependencies[crate, is_build_script]

    def list_linked_crates(self, crate: Crate) -> list[Crate]:
        """Return `crate` and its transitive dependencies."""
        pending, reached = list(self.get_dependencies(crate).values()), {crate: None}
        while pending:
            if (dependency := pending.pop()) and dependency not in reached:
                reached[dependency] = None
                pending += self.get_dependencies(dependency).values()
        return list(reached)

    def get_cache_key(self, crate: Crate) -> frozenset[object]:
        """Return a key that is equal for build sets in which `crate` means the same."""
        if crate not in self._cache_keys:
            self._cache_keys[crate] = frozenset(
                (linked, self.get_configuration(linked), *self.get_dependencies(linked).items())
                for linked in self.list_linked_crates(crate)
            )
        return self._cache_keys[crate]

    def _list_nodes(self, crate: Crate) -> list[Node]:
        return [Node(crate, is_host) for is_host in self.host_values]

    def _list_edges(
        self, crate: Crate, *, is_build_script: bool
    ) -> Iterable[tuple[Requirement, Node | None]]:
        nodes = (
            [Node(crate, False), Node(crate, True)] if is_build_script else self._list_nodes(crate)
        )
        for node in nodes:
            for requirement, dependency in self.largest.edges.get(node, {}).items():
                platform = requirement.platform
                is_active = (
                    not platform or self._platform_options.matches_target(platform) is not NO
                )
                if is_active and (requirement.kind == "build") == is_build_script:
                    yield requirement, dependency

    @cached_property
    def _platform_options(self) -> Configuration:
        return Configuration(self.platforms)

    def _find_certain_features(self, crate: Crate) -> frozenset[str]:
        # A library is resolved for the target even if it is also built for the host.
        node = Node(crate, all(self.host_values))
        resolved = [resolution.features.get(node) for resolution in self.smallest]
        feature_sets = [features for features in resolved if features is not None]
        if len(feature_sets) < len(resolved):
            # Where an optional crate is built at all, one of the requirements on it is active.
            requirements = self._requirements_by_dependency[crate]
            feature_sets += [_expand_features(crate, entry.features) for entry in requirements]
            feature_sets += [set()] * (not requirements or crate.member)
        return frozenset(set.intersection(*feature_sets))

    @cached_property
    def _requirements_by_dependency(self) -> dict[Crate, list[Requirement]]:
        grouped = defaultdict(list)
        for edges in self.largest.edges.values():
            for requirement, node in edges.items():
                if node and node.is_host in self.host_values:
                    grouped[node.crate].append(requirement)
        return grouped

    @cached_property
    def _unbounded_packages(self) -> set[str]:
        """A manifest that cannot be read may enable any feature of what it depends on."""
        locator, lockfile = self.graph.locator, self.graph.lockfile
        unreadable = [
            package
            for node, requirement in self.largest.list_missing()
            if any(self.host_values) or not node.is_host
            for package in locator.list_locked_candidates(requirement, node.crate.package_id)
        ]
        unreadable += [
            package for name in self.ambiguous_packages for package in lockfile.find_packages(name)
        ]
        return lockfile.find_transitive_dependencies(unreadable)


def _expand_features(crate: Crate, features: Iterable[str]) -> set[str]:
    """Return `features`, and all those of `crate` itself that they enable."""
    declared, pending, enabled = crate.manifest.features, list(features), set[str]()
    while pending:
        if (feature := pending.pop()) in declared and feature not in enabled:
            enabled.add(feature)
            pending += declared[feature]
    return enabled
