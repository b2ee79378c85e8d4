"""Looks up the sites of a project's dependencies, by file or by message keys."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from functools import cache

from forewarn.base.filesystem import fingerprint_file
from forewarn.base.read_cache import ReadCache
from forewarn.base.read_set import ReadSet, record_reads
from forewarn.base.types import CancellationCheck, Package, ProgressCallback, Site
from forewarn.index.site_index import IndexStore, NewCollection
from forewarn.index.site_rows import (
    compute_file_label,
    decode_site,
    format_imports_label,
    get_collection_name,
    get_family_name,
    get_package_relative_path,
)
from forewarn.languages.protocols import Environment, SiteExtractor
from forewarn.languages.registry import LANGUAGES, find_language

_MAX_CACHED_FILES = 512


class DependencySites:
    def __init__(self, store: IndexStore, environments: Mapping[str, Environment]) -> None:
        self._store = store
        self._environments = environments
        self._read_file_cached = ReadCache(self._read_file, _MAX_CACHED_FILES)
        self._get_extractor = ReadCache(_create_extractor, 2)
        self._get_top_modules = cache(self._find_top_modules)
        self.find_repository = cache(
            lambda package: environments[package.language].find_repository(package)
        )
        self._by_language: dict[str, dict[str, Package]] = {}
        self.problems: list[str] = []

    def find_package(self, path: str) -> Package | None:
        language = find_language(path)
        environment = self._environments.get(language.name) if language else None
        return environment.find_package(path) if environment else None

    def get_packages(self, language: str | None = None) -> dict[str, Package]:
        """Return the packages of `language`, or of all languages, keyed by collection name."""
        found: dict[str, Package] = {}
        for name in self._environments:
            if language in (None, name):
                if name not in self._by_language:
                    packages = self._environments[name].list_packages()
                    self._by_language[name] = {
                        get_collection_name(package): package for package in packages
                    }
                found |= self._by_language[name]
        return found

    def list_package_roots(self, language: str) -> list[str]:
        return list(dict.fromkeys(package.root for package in self.get_packages(language).values()))

    def list_file_sites(self, path: str) -> Sequence[Site]:
        package = self.find_package(path)
        return self._read_file_cached(package, path) if package else ()

    def find_site(self, path: str, line: int) -> Site | None:
        enclosing = (
            site for site in self.list_file_sites(path) if site.line <= line <= site.end_line
        )
        return min(enclosing, key=lambda site: site.end_line - site.line, default=None)

    def _read_file(self, package: Package, path: str) -> Sequence[Site]:
        if ids := self._get_collection_ids(package):
            label = compute_file_label(package, path) or ""
            if stored := self._store.find_by_label(
                ids, label, lambda _, row: decode_site(package, row)
            ):
                return stored
        extractor, reads = self._get_extractor(package)
        with record_reads(reads):
            # An extractor may have the file in its own cache.
            fingerprint_file(path)
            return extractor.extract_sites(path)

    def can_run(self, site: Site) -> bool:
        """Return False if the indexed file of `site` requires a module that is not installed."""
        if (package := self.find_package(site.path)) is None:
            return True
        label = format_imports_label(package, site.path)
        requirements = self._store.find_by_label(
            self._get_collection_ids(package), label, lambda _, row: set(row)
        )
        return all(self._get_top_modules(package.language) >= modules for modules in requirements)

    def _get_collection_ids(self, package: Package) -> list[int]:
        return list(self._store.get_ids([get_collection_name(package)]).values())

    def _find_top_modules(self, language: str) -> set[str]:
        return {
            get_package_relative_path(package, source).partition(os.sep)[0].partition(".")[0]
            for package in self.get_packages(language).values()
            for source in package.sources
        }

    def list_unindexed(self, packages: Mapping[str, Package]) -> list[Package]:
        stored = self._store.get_ids(packages)
        return [package for name, package in packages.items() if name not in stored]

    def index_packages(
        self,
        packages: Mapping[str, Package],
        progress: ProgressCallback,
        check_cancelled: CancellationCheck,
    ) -> None:
        if not (missing := self.list_unindexed(packages)):
            return
        from forewarn.index.indexer import extract_packages

        def is_unindexed(package: Package) -> bool:
            return not self._get_collection_ids(package)

        with closing(extract_packages(missing, progress, check_cancelled, is_unindexed)) as results:
            for package, (entries, skipped) in results:
                stored = NewCollection(
                    get_collection_name(package), get_family_name(package), entries
                )
                self._store.add_collections([stored])
                self.problems += [
                    f"{path}: not indexed, because site extraction failed" for path in skipped
                ]

    def find_by_keys(
        self, packages: Mapping[str, Package], keys: Collection[int], *, similar: bool
    ) -> list[Site]:
        """Return the indexed sites of `packages` that may produce a message with `keys`."""
        by_id = {
            collection_id: packages[name]
            for name, collection_id in self._store.get_ids(packages).items()
        }
        return self._store.find_by_keys(
            list(by_id),
            keys,
            lambda collection_id, row: decode_site(by_id[collection_id], row),
            similar=similar,
        )


def _create_extractor(package: Package) -> tuple[SiteExtractor, ReadSet]:
    """Return an extractor, and the set in which to record the reads behind its caches."""
    with record_reads() as reads:
        return LANGUAGES[package.language].create_extractor(package), reads
