"""Links records to sites by package, file and message. Line numbers only break ties."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from forewarn.base.filesystem import is_within
from forewarn.base.package_names import normalize_package_name
from forewarn.base.types import Package, Site, Template
from forewarn.index.dependency_sites import DependencySites
from forewarn.index.record_index import RecordIndex
from forewarn.index.record_rows import StoredRecord, get_file_name
from forewarn.index.site_rows import get_package_relative_path
from forewarn.languages.registry import LANGUAGES, find_language
from forewarn.matching.templates import Message, normalize_literals

# The suffix of a guard inside an exception handler.
CAUGHT_SUFFIX = "was caught"
_MAX_CACHED_FILES = 512
# How a record's message agrees with a site's, best first.
_SAME_TEMPLATE, _TEMPLATE_INSTANCE, _NO_TEMPLATE = range(3)
_MIN_SHARED_LENGTH = 12
_PLACEHOLDER_MARKER = "\ufffc"


class RecordLinker:
    def __init__(self, sites: DependencySites, records: RecordIndex, risky: Sequence[str]) -> None:
        self._risky_packages = set(map(normalize_package_name, risky))
        self._sites = sites
        self._records = records
        self._link_file_cached = lru_cache(_MAX_CACHED_FILES)(self._link_file)

    def find_record(self, site: Site) -> StoredRecord | None:
        if site.model_id:
            records = self._records.find_by_label("model", site.model_id)
            record = min(records, key=lambda candidate: not candidate.advice.risky, default=None)
        else:
            record = next(iter(self._list_linked_records(site)), None)
        if record and normalize_package_name(site.package) in self._risky_packages:
            return record._replace(advice=replace(record.advice, risky=True))
        return record

    def is_risky(self, path: str, line: int) -> bool:
        if (package := self._sites.find_package(path)) is None:
            return False
        kind = "file" if normalize_package_name(package.name) in self._risky_packages else "risky"
        # Only a model, whose records name no file, lies outside its package.
        if not self._records.find_by_label(kind, get_file_name(path)) and is_within(
            path, package.root
        ):
            return False
        site = self._sites.find_site(path, line)
        record = self.find_record(site) if site else None
        return bool(record and record.advice.risky)

    def find_sites(self, record: StoredRecord) -> Iterator[Site]:
        language = find_language(record.path)
        for package in self._sites.get_packages(language.name if language else None).values():
            for path in self._find_record_files(record, package):
                for site in self._sites.list_file_sites(path):
                    if record in self._list_linked_records(site):
                        yield site
        for package in self._sites.get_packages().values() if record.site_ids else ():
            for path in _list_model_files(package):
                yield from (
                    s for s in self._sites.list_file_sites(path) if s.model_id in record.site_ids
                )

    def is_same_project(self, record: StoredRecord, site: Site) -> bool:
        """Return whether `record` belongs to the project of `site`, in any file."""
        package = self._sites.find_package(site.path)
        return bool(package and self._is_record_package(record, package))

    def _list_linked_records(self, site: Site) -> Sequence[StoredRecord]:
        package = self._sites.find_package(site.path)
        if package is None or not self._records.find_by_label("file", get_file_name(site.path)):
            return ()
        links = self._link_file_cached(
            package, site.path, tuple(self._sites.list_file_sites(site.path))
        )
        return links.get((site.line, site.end_line), ())

    def _link_file(
        self, package: Package, path: str, sites: tuple[Site, ...]
    ) -> dict[tuple[int, int], list[StoredRecord]]:
        ranked = []
        for record in self._records.find_by_label("file", get_file_name(path)):
            if self._is_record_file(record, package, path):
                for agreement, site in _find_best_sites(record, sites):
                    is_other_function = record.function != site.function.rpartition(".")[2]
                    distance = abs((record.line or 0) - site.line)
                    rank = agreement, not record.advice.risky, is_other_function, distance
                    ranked.append((rank, site, record))
        links: dict[tuple[int, int], list[StoredRecord]] = {}
        for _, site, record in sorted(ranked, key=lambda item: item[0]):
            links.setdefault((site.line, site.end_line), []).append(record)
        return links

    def _find_record_files(self, record: StoredRecord, package: Package) -> Iterator[str]:
        parts = _split_path(record.path)
        for start in range(len(parts)):
            path = os.path.join(package.root, *parts[start:])
            if os.path.isfile(path) and self._sites.find_package(path) == package:
                yield path

    def _is_record_file(self, record: StoredRecord, package: Package, path: str) -> bool:
        file_parts, record_parts = (
            _split_path(get_package_relative_path(package, path)),
            _split_path(record.path),
        )
        if record_parts[-len(file_parts) :] != file_parts:
            return False
        if file_parts[0] != "src":
            return self._is_record_package(record, package)
        # Each crate of a repository has a `src`, so its parent directory must be this crate's.
        directory = (
            normalize_package_name(record_parts[-len(file_parts) - 1])
            if len(record_parts) > len(file_parts)
            else ""
        )
        name = normalize_package_name(package.name)
        if name in (directory, normalize_package_name(record.package or "")):
            return True
        is_main = name == _get_project_name(record) and not directory.startswith(f"{name}-")
        return self._is_record_package(record, package) and (
            is_main or not directory or name.endswith(f"-{directory}")
        )

    def _is_record_package(self, record: StoredRecord, package: Package) -> bool:
        name, repo = normalize_package_name(package.name), record.advice.repo.lower()
        # By the project's name too, as repositories move between owners.
        if name in (normalize_package_name(record.package or ""), _get_project_name(record)):
            return True
        if repo and (repository := self._sites.find_repository(package)):
            return repository.lower() == repo
        directories = map(normalize_package_name, _split_path(record.path)[:-1])
        return not record.package and (not repo or name in directories)


def _get_project_name(record: StoredRecord) -> str:
    return normalize_package_name(record.advice.repo.rpartition("/")[2])


def _split_path(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _list_model_files(package: Package) -> Sequence[str]:
    if not (models := tuple(s for s in package.sources if not is_within(s, package.root))):
        return ()
    return (
        LANGUAGES[package.language].create_extractor(replace(package, sources=models)).list_files()
    )


def _find_best_sites(record: StoredRecord, sites: Sequence[Site]) -> list[tuple[int, Site]]:
    """Return the `sites` that best match `record`, which covers every raise of its message."""
    literals = normalize_literals(record.template)
    if not "".join(literals).strip():
        return []
    same = [s for s in sites if any(normalize_literals(t) == literals for t in s.templates)]
    if same:
        return [(_SAME_TEMPLATE, site) for site in same]
    instances = [s for s in sites if any(is_same_message(record.template, t) for t in s.templates)]
    if instances:
        return [(_TEMPLATE_INSTANCE, site) for site in instances]
    without_template = [
        site
        for site in sites
        if not site.templates
        and site.function.rpartition(".")[2] == record.function
        and site.error_class is not None
        and site.error_class == record.advice.error_class
        and CAUGHT_SUFFIX not in site.guard
    ]
    return [(_NO_TEMPLATE, site) for site in without_template if len(without_template) == 1]


def is_same_message(recorded: Template, extracted: Template) -> bool:
    """Return whether `recorded` and `extracted` differ only where one has a placeholder."""
    if normalize_literals(recorded) == normalize_literals(extracted):
        return True
    for general, specific in ((recorded, extracted), (extracted, recorded)):
        text = Message(_PLACEHOLDER_MARKER.join(specific.literals))
        alignment = text.align_template(general)
        if (
            alignment
            and alignment.literal_length >= _MIN_SHARED_LENGTH
            and alignment.coverage >= (0.5 if alignment.is_full_match else 0.7)
        ):
            return True
    return False
