"""Fetches selected repositories' records from ErrLookup's static dataset, or from a mirror.

Each repository is one file, replaced atomically. The state file beside them only saves requests,
and is trusted only while its hashes match those files.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from forewarn.base.filesystem import read_bytes, write_atomically
from forewarn.base.types import ForewarnError, ProgressCallback
from forewarn.records.download import Host, HostUnavailableError, RateLimitError
from forewarn.records.readers import MAX_FILE_BYTES, RecordProblem, read_records
from forewarn.records.schema import Record
from forewarn.records.sources import get_synced_directory
from forewarn.records.store import encode_file_name

REPOSITORY = re.compile(r"[\w-][\w.-]*/(?!\.+$)[\w.-]+", re.ASCII)
_SCHEMA_VERSION = 2
_MAX_CONSECUTIVE_FAILURES = 3
T = TypeVar("T")


class _Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class _FileDigest(_Model):
    sha256: str


class _ManifestFiles(_Model):
    repos: _FileDigest


class _VersionedModel(_Model):
    schema_version: int


class _Manifest(_VersionedModel):
    dataset_version: str
    files: _ManifestFiles


class _ListingEntry(_Model):
    repo: str
    analyzed_sha: str | None = None
    error_count: int | None = None


class _StoredRepository(_Model):
    sha256: str
    count: int
    conditions: dict[str, str]
    # Empty if the file was older than the host's listing, so that it is requested again.
    dataset: str


class _SyncState(_Model):
    manifest: _Manifest | None = None
    conditions: dict[str, str] = {}
    listing: list[_ListingEntry] | None = None
    listing_sha256: str = ""
    stored: dict[str, _StoredRepository] = {}


@dataclass(slots=True)
class SyncOutcome:
    # The number of records, by repository.
    updated: dict[str, int] = field(default_factory=dict)
    unchanged: dict[str, int] = field(default_factory=dict)
    # The cause, by repository.
    failed: dict[str, str] = field(default_factory=dict)
    not_listed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def sync_repositories(
    host: Host, repositories: Iterable[str], progress: ProgressCallback
) -> SyncOutcome:
    return _Synchronizer(host).sync_repositories(repositories, progress)


class _Synchronizer:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._directory = get_synced_directory() / encode_file_name(host.url.partition("://")[2])
        self._state_path = self._directory / ".state.json"
        self._outcome = SyncOutcome()
        try:
            self._state = _SyncState.model_validate_json(_read_or_empty(self._state_path))
        except ValidationError:
            self._state = _SyncState()

    def sync_repositories(
        self, repositories: Iterable[str], progress: ProgressCallback
    ) -> SyncOutcome:
        # GitHub names are case-insensitive and a static host's are not, so use its spelling.
        listed = {e.repo.lower(): e for e in self._fetch_listing() if REPOSITORY.fullmatch(e.repo)}
        requested = sorted({name.lower() for name in repositories})
        self._outcome.not_listed = [name for name in requested if name not in listed]
        try:
            self._fetch_repositories(
                [listed[name] for name in requested if name in listed], progress
            )
        finally:
            write_atomically(self._state_path, self._state.model_dump_json().encode())
        return self._outcome

    def _fetch_listing(self) -> list[_ListingEntry]:
        state, expected = self._state, self._fetch_manifest().files.repos.sha256.lower()
        if state.listing is not None and state.listing_sha256 == expected:
            return state.listing
        download = self._host.download_file("/data/repos.json", {})
        if download and _compute_sha256(download.body) == expected:
            state.listing = self._parse_json(list[_ListingEntry], download.body, "repos.json")
            state.listing_sha256 = expected
            return state.listing
        mismatch = (
            "The host's repos.json does not have the hash in its manifest, which is usual for a "
            "day or so after it publishes."
        )
        if state.listing is None:
            raise ForewarnError(f"{mismatch} Nothing was fetched; try again later.")
        self._outcome.notes.append(f"{mismatch} The stored records are kept as they are.")
        return state.listing

    def _fetch_manifest(self) -> _Manifest:
        state = self._state
        download = self._host.download_file(
            "/data/manifest.json", state.conditions if state.manifest else {}
        )
        if download:
            version = self._parse_json(
                _VersionedModel, download.body, "manifest.json"
            ).schema_version
            if version != _SCHEMA_VERSION:
                raise ForewarnError(
                    f"{self._host.url} has schema version {version}, "
                    f"and this forewarn reads version {_SCHEMA_VERSION}"
                )
            state.manifest = self._parse_json(_Manifest, download.body, "manifest.json")
            state.conditions = download.conditional_headers
        assert state.manifest
        return state.manifest

    def _fetch_repositories(self, entries: list[_ListingEntry], progress: ProgressCallback) -> None:
        failure_count = 0
        for index, entry in enumerate(entries):
            progress(index, len(entries), entry.repo)
            if failure_count >= _MAX_CONSECUTIVE_FAILURES:
                self._outcome.failed[entry.repo] = "not asked for, as the host is unavailable"
                continue
            try:
                self._fetch_repository(entry)
                failure_count = 0
            except ForewarnError as error:
                self._outcome.failed[entry.repo] = str(error)
                if isinstance(error, HostUnavailableError):
                    failure_count += (
                        _MAX_CONSECUTIVE_FAILURES if isinstance(error, RateLimitError) else 1
                    )

    def _fetch_repository(self, entry: _ListingEntry) -> None:
        state, key = self._state, entry.repo.lower()
        assert state.manifest
        path = self._directory / f"{encode_file_name(key)}.jsonl"
        dataset = f"{state.manifest.dataset_version} {state.listing_sha256}"
        is_listing_stale = state.listing_sha256 != state.manifest.files.repos.sha256.lower()
        stored = state.stored.get(key)
        if stored and stored.sha256 != _compute_sha256(_read_or_empty(path)):
            stored = None
        if stored and (stored.dataset == dataset or is_listing_stale):
            self._outcome.unchanged[entry.repo] = stored.count
            return
        source = f"/data/repos/{entry.repo}.json"
        if not (download := self._host.download_file(source, stored.conditions if stored else {})):
            # The reply may come from a cache, so the stored dataset version is not updated.
            assert stored
            self._outcome.unchanged[entry.repo] = stored.count
            return
        records = self._parse_records(entry, download.body, self._host.url + source)
        content = "".join(json.dumps(record.to_dict()) + "\n" for record in records).encode()
        if stored and stored.sha256 == _compute_sha256(content):
            self._outcome.unchanged[entry.repo] = len(records)
        else:
            write_atomically(path, content)
            self._outcome.updated[entry.repo] = len(records)
        is_current = entry.error_count in (None, len(records)) and (
            entry.analyzed_sha in (None, *(record.analyzed_sha for record in records))
        )
        state.stored[key] = _StoredRepository(
            sha256=_compute_sha256(content),
            count=len(records),
            conditions=download.conditional_headers,
            dataset=dataset if is_current else "",
        )

    def _parse_records(self, entry: _ListingEntry, body: bytes, url: str) -> list[Record]:
        # `read_records` recovers part of a corrupt file, which must not replace a complete one.
        try:
            is_list = isinstance(json.loads(body), list)
        except (ValueError, RecursionError):
            is_list = False
        if not is_list:
            raise ForewarnError(f"{url}: not a complete JSON list")
        records, problems = [], []
        for item in read_records(body, url):
            if isinstance(item, RecordProblem):
                problems.append(item)
            elif item.record.repo.lower() != entry.repo.lower():
                problems.append(RecordProblem(item.location, f"repo: not {entry.repo}"))
            elif not item.record.error_message.strip():
                problems.append(RecordProblem(item.location, "errorMessage: Field required"))
            else:
                records.append(item.record)
        if not records and (problems or entry.error_count):
            raise ForewarnError(str(problems[0]) if problems else f"{url}: holds no record")
        if problems:
            self._outcome.notes.append(f"Left out {len(problems)} of {entry.repo}: {problems[0]}")
        return records

    def _parse_json(self, model_type: type[T], body: bytes, name: str) -> T:
        try:
            return TypeAdapter(model_type).validate_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            detail = error.errors()[0]
            path = "".join(f"{part}: " for part in detail["loc"])
            raise ForewarnError(
                f"{self._host.url}/data/{name} is not in ErrLookup's format: {path}{detail['msg']}"
            ) from None


def _read_or_empty(path: Path) -> bytes:
    try:
        return read_bytes(path, MAX_FILE_BYTES)
    except ForewarnError:
        return b""


def _compute_sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
