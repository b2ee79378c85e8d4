"""Cargo's feature resolver, for one command."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from forewarn.languages.rust.environment.cargo.graph import Crate, PackageGraph
from forewarn.languages.rust.environment.cargo.manifests import Requirement


class Node(NamedTuple):
    """Resolver 2 keeps a crate's features for the host apart from those for the target."""

    crate: Crate
    is_host: bool


@dataclass(frozen=True, slots=True)
class ResolverOptions:
    # Whether `[target.<key>]` applies, given the key and whether it is for the host.
    matches_target: Callable[[str, bool], bool]
    includes_dev: bool
    # Resolver 1 unifies the features of all kinds of dependency and all platforms.
    is_unified: bool = False
    # If not, fetched procedural macros and the build dependencies of fetched crates are skipped.
    includes_all_host_crates: bool = False


class Resolution:
    """The features and dependencies that are active once `selected` have the given features."""

    def __init__(
        self, graph: PackageGraph, selected: Mapping[Crate, Iterable[str]], options: ResolverOptions
    ) -> None:
        self._graph = graph
        self._selected = selected
        self._options = options
        self.features: dict[Node, set[str]] = {}
        # None for a dependency whose source cannot be read.
        self.edges: dict[Node, dict[Requirement, Node | None]] = defaultdict(dict)
        self._enabled_optional: set[tuple[Node, str]] = set()
        # The features in `key?/feature`, until the dependency `key` is enabled.
        self._deferred: dict[tuple[Node, str], list[str]] = defaultdict(list)
        self._pending: list[tuple[Node, str]] = []
        self._unvisited: list[Node] = []
        for crate, features in selected.items():
            is_host = crate.manifest.is_procedural_macro and not options.is_unified
            for node in {Node(crate, False), Node(crate, is_host)}:
                self._request_features(node, features)
        while self._unvisited or self._pending:
            if self._unvisited:
                node = self._unvisited.pop()
                for requirement in self._filter_applicable(node, node.crate.manifest.requirements):
                    if not requirement.optional:
                        self._follow_edge(node, requirement, ())
            else:
                self._enable_value(*self._pending.pop())

    def list_missing(self) -> list[tuple[Node, Requirement]]:
        """Return the active requirements whose source cannot be read, each with its dependent."""
        return [
            (node, requirement)
            for node, edges in self.edges.items()
            for requirement, dependency in edges.items()
            if dependency is None
        ]

    def _request_features(self, node: Node, features: Iterable[str]) -> None:
        if node not in self.features:
            self.features[node] = set()
            self._unvisited.append(node)
        self._pending += [(node, feature) for feature in features]

    def _enable_value(self, node: Node, value: str) -> None:
        """Enable `feature`, `dep:key`, `key/feature` or `key?/feature`."""
        manifest = node.crate.manifest
        key, slash, feature = value.removeprefix("dep:").partition("/")
        if not slash and key == value:
            if value in manifest.features and value not in self.features[node]:
                self.features[node].add(value)
                self._request_features(node, manifest.features[value])
            return
        is_weak, key = key.endswith("?"), key.removesuffix("?")
        for requirement in self._filter_applicable(node, manifest.requirements_by_key.get(key, ())):
            if requirement.optional and is_weak and (node, key) not in self._enabled_optional:
                self._deferred[node, key].append(value)
                continue
            if requirement.optional and not is_weak:
                self._enabled_optional.add((node, key))
                self._request_features(node, self._deferred.pop((node, key), ()))
                # `key/feature` also enables the feature `key`, if there is one.
                self._request_features(node, [key] if slash else [])
            self._follow_edge(node, requirement, [feature] if slash else [])

    def _filter_applicable(
        self, node: Node, requirements: Iterable[Requirement]
    ) -> Iterator[Requirement]:
        options = self._options
        includes_build = options.is_unified or options.includes_all_host_crates
        for requirement in requirements:
            kind, platform = requirement.kind, requirement.platform
            if kind == "dev" and not (options.includes_dev and node.crate in self._selected):
                continue
            if kind == "build" and not includes_build and node.crate.source:
                continue
            is_host = node.is_host or kind == "build"
            if platform is None or options.is_unified or options.matches_target(platform, is_host):
                yield requirement

    def _follow_edge(self, node: Node, requirement: Requirement, features: Iterable[str]) -> None:
        options, edges = self._options, self.edges[node]
        if (crate := self._graph.find_dependency(node.crate, requirement)) is None:
            edges[requirement] = None
            return
        is_macro = crate.manifest.is_procedural_macro
        if (
            is_macro
            and crate.source
            and not (options.is_unified or options.includes_all_host_crates)
        ):
            return
        is_host = node.is_host or requirement.kind == "build" or is_macro
        dependency = Node(crate, is_host and not options.is_unified)
        if requirement not in edges:
            edges[requirement] = dependency
            self._request_features(dependency, requirement.features)
        self._request_features(dependency, features)
