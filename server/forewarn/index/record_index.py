"""A project's records, parsed from their files once and then read from the index.

Each file is one collection, so a change re-indexes only that file. An additional collection holds
the merged records of ids that have several copies, and shadows those copies.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from forewarn.base.cache_file import fingerprint_own_code
from forewarn.base.hashing import compute_digest
from forewarn.index.record_rows import (
    MERGED_LABEL,
    PARTIAL_LABEL,
    PROBLEM_LABEL,
    StoredRecord,
    decode_record,
)
from forewarn.index.site_index import IndexStore, NewCollection
from forewarn.project.settings import Settings
from forewarn.records.sources import list_record_files

_MAX_CACHED_LOOKUPS = 2048


class RecordIndex:
    """A snapshot of the record files at the time of construction."""

    def __init__(self, store: IndexStore, root: Path, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        key_prefix = [fingerprint_own_code("records"), *settings.risky]
        self._files = {
            f"records {compute_digest([*key_prefix, file.origin, file.fingerprint])}": file
            for file in list_record_files(root, settings)
        }
        self._merged_name = f"merged {compute_digest(list(self._files))}"
        self._names = [self._merged_name, *self._files]
        self.find_by_label = lru_cache(_MAX_CACHED_LOOKUPS)(self._query_label)

    def list_problems(self) -> list[str]:
        merged, *files = self.ensure_collections()
        return self._read_strings([*files, merged], PROBLEM_LABEL)

    def find_by_keys(self, keys: Collection[int], *, similar: bool) -> list[StoredRecord]:
        """Return the records that may match a message with `keys`."""
        ids = self.ensure_collections()
        return self._drop_shadowed(
            ids[0], self._store.find_by_keys(ids, keys, _decode_with_source, similar=similar)
        )

    def _query_label(self, kind: str, name: str) -> list[StoredRecord]:
        ids = self.ensure_collections()
        return self._drop_shadowed(
            ids[0], self._store.find_by_label(ids, f"{kind} {name}", _decode_with_source)
        )

    def _drop_shadowed(
        self, merged_id: int, found: Iterable[tuple[int, StoredRecord]]
    ) -> list[StoredRecord]:
        return [
            record
            for source, record in found
            if source == merged_id or record.advice.id not in self._merged_ids
        ]

    @cached_property
    def _merged_ids(self) -> set[str]:
        return set(self._read_strings(self.ensure_collections()[:1], MERGED_LABEL))

    def _read_strings(self, collections: list[int], label: str) -> list[str]:
        rows = self._store.find_by_label(collections, label, lambda _, row: list(map(str, row)))
        return [text for row in rows for text in row]

    def ensure_collections(self) -> list[int]:
        """Create the missing collections, and return the ids of all, the merged one first."""
        while len(found := self._store.get_ids(self._names)) < len(self._names):
            from forewarn.index.record_entries import build_file_entries

            if missing := [(name, file) for name, file in self._files.items() if name not in found]:
                self._store.add_collections(
                    NewCollection(name, ascii(file.path), build_file_entries(file, self._settings))
                    for name, file in missing
                )
            else:
                self._store_merged_records(found)
        return list(found.values())

    def _store_merged_records(self, collections: dict[str, int]) -> None:
        from forewarn.index.record_entries import build_merged_entries

        collection_ids = list(collections.values())
        record_ids = {
            *self._store.find_repeated_labels(collection_ids, "id "),
            *self._read_strings(collection_ids, PARTIAL_LABEL),
        }
        source_ids = {
            source
            for record_id in record_ids
            for source in self._store.find_by_label(
                collection_ids, f"id {record_id}", lambda source, _: source
            )
        }
        files = [
            self._files[name]
            for name, collection_id in collections.items()
            if collection_id in source_ids
        ]
        entries = build_merged_entries(files, record_ids, self._settings)
        self._store.add_collections([NewCollection(self._merged_name, "merged records", entries)])


def _decode_with_source(collection: int, row: object) -> tuple[int, StoredRecord]:
    return collection, decode_record(row)
