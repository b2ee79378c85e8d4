"""The index store. A collection holds the sites of one package or the records of one file.

A collection is immutable and written in one transaction, so a killed writer leaves no partial data.
"""

from __future__ import annotations

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from forewarn.index.database import BUSY_TIMEOUT_SECONDS, CorruptDataError, Database
from forewarn.index.keys import SIMILAR_KEY_OFFSET, KeySelector

_SECONDS_PER_DAY = 24 * 60 * 60
_RETENTION_DAYS = 30
# A family is, for example, all versions of one package.
_MAX_COLLECTIONS_PER_FAMILY = 12
_MAX_SIMILAR_ENTRIES = 24
# A transaction rewrites most pages of the keys, so small collections are written together.
_BATCH_ENTRY_COUNT = 20_000
# The orphaned rows of small evicted collections are deleted once in this many additions.
_SWEEP_INTERVAL, _SWEEP_THRESHOLD = 64, 1000
# An entry id is the collection id in the high bits, and the entry's index in these low bits.
_INDEX_BITS = 32
T = TypeVar("T")


class IndexEntry(NamedTuple):
    # JSON text.
    body: str
    labels: Sequence[str]
    key_choices: Sequence[Sequence[int]]


class NewCollection(NamedTuple):
    name: str
    # Identifies the package or file that this collection is a version of.
    family: str
    entries: Sequence[IndexEntry]


class IndexStore:
    """Not thread-safe. Any method may raise `CacheResetError`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # The connection and its `data_version` when `_ids` and `_last_used` were read.
        self._cached_version: tuple[sqlite3.Connection, int] | None = None
        self._ids: dict[str, int] = {}
        self._last_used: dict[str, float] = {}

    def get_ids(self, names: Iterable[str]) -> dict[str, int]:
        """Return the ids of the stored collections among `names`, and update their access times."""

        def read_ids(connection: sqlite3.Connection) -> dict[str, int]:
            (version,) = connection.execute("PRAGMA data_version").fetchone()
            if (connection, version) != self._cached_version:
                query = "SELECT name, id, CAST(ifnull(used, 0) AS REAL) FROM collections"
                rows = connection.execute(query).fetchall()
                self._ids = {name: collection_id for name, collection_id, _ in rows}
                self._last_used = {name: used for name, _, used in rows}
                self._cached_version = connection, version
            found = {name: self._ids[name] for name in names if name in self._ids}
            now = time.time()
            if stale := [name for name in found if self._last_used[name] < now - _SECONDS_PER_DAY]:
                self._last_used |= dict.fromkeys(stale, now)
                _update_access_times(connection, stale, now)
            return found

        return self._database.run_query(read_ids)

    def add_collections(self, collections: Iterable[NewCollection]) -> None:
        selector = KeySelector()
        for batch in _split_batches(collections):
            keys = selector.select_keys(
                [entry.key_choices for collection in batch for entry in collection.entries]
            )
            self._cached_version = None
            self._database.run_query(partial(_write_batch, batch, keys))

    def find_by_label(
        self, collections: Sequence[int], label: str, decode: Callable[[int, Any], T]
    ) -> list[T]:
        """Return the decoded entries that have `label`, in the order of `collections`."""

        def read_entries(connection: sqlite3.Connection) -> list[T]:
            rank = _rank_collections(collections)
            query = "SELECT entry FROM labels WHERE label = ? AND entry BETWEEN ? AND ?"
            rows = connection.execute(query, (_encode_label(label), *_get_entry_range(collections)))
            found = [entry for (entry,) in rows if entry >> _INDEX_BITS in rank]
            found.sort(key=lambda entry: (rank[entry >> _INDEX_BITS], entry))
            return _decode_entries(connection, found, decode)

        return self._database.run_query(read_entries) if collections else []

    def find_repeated_labels(self, collections: Sequence[int], prefix: str) -> list[str]:
        """Return, without `prefix`, each label that starts with it and is on several entries."""
        query = (
            "SELECT label FROM labels WHERE label >= ? AND label < ?"
            f" AND entry >> {_INDEX_BITS} IN ({','.join(map(str, collections))})"
            " GROUP BY label HAVING count(*) > 1"
        )
        start = _encode_label(prefix)
        return self._database.run_query(
            lambda connection: [
                _decode_label(label[len(start) :])
                for (label,) in connection.execute(query, (start, start + b"\xff"))
            ]
        )

    def find_by_keys(
        self,
        collections: Sequence[int],
        keys: Collection[int],
        decode: Callable[[int, Any], T],
        *,
        similar: bool = False,
    ) -> list[T]:
        """Return the entries indexed under `keys`; with `similar`, those sharing the most keys."""

        def read_entries(connection: sqlite3.Connection) -> list[T]:
            rank = _rank_collections(collections)
            lookup_keys = (
                [*keys, *(key + SIMILAR_KEY_OFFSET for key in keys)] if similar else [*keys]
            )
            rows = connection.execute(
                f"SELECT entry FROM keys WHERE key IN {_format_parameters(lookup_keys)}"
                " AND entry BETWEEN ? AND ?",
                (*lookup_keys, *_get_entry_range(collections)),
            )
            hit_counts = Counter(entry for (entry,) in rows if entry >> _INDEX_BITS in rank)
            ordered = sorted(hit_counts, key=lambda e: (-hit_counts[e], rank[e >> _INDEX_BITS], e))
            return _decode_entries(
                connection, ordered[:_MAX_SIMILAR_ENTRIES] if similar else ordered, decode
            )

        return self._database.run_query(read_entries) if collections else []


def _update_access_times(connection: sqlite3.Connection, names: list[str], now: float) -> None:
    # A reader does not wait for a writer, and tolerates a read-only cache.
    connection.execute("PRAGMA busy_timeout = 0")
    with suppress(sqlite3.OperationalError):
        update = f"UPDATE collections SET used = ? WHERE name IN {_format_parameters(names)}"
        connection.execute(update, (now, *names))
    connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}")


def _rank_collections(collections: Sequence[int]) -> dict[int, int]:
    return dict(zip(collections, count(), strict=False))


def _decode_entries(
    connection: sqlite3.Connection, entries: Iterable[int], decode: Callable[[int, Any], T]
) -> list[T]:
    query = "SELECT CAST(body AS BLOB), checksum FROM entries WHERE id = ?"
    return [
        decode(entry >> _INDEX_BITS, _parse_body(body, checksum))
        for entry in entries
        for body, checksum in connection.execute(query, (entry,))
    ]


def _parse_body(body: bytes | None, checksum: int) -> Any:
    """Parse `body`. The checksum tells a corrupt row from a bug in the code that decodes it."""
    if body is None or crc32(body) != checksum:
        raise CorruptDataError("an entry does not match its checksum")
    return json.loads(body.decode())


def _split_batches(collections: Iterable[NewCollection]) -> Iterator[list[NewCollection]]:
    batch: list[NewCollection] = []
    size = 0
    for collection in collections:
        batch.append(collection)
        if (size := size + len(collection.entries)) >= _BATCH_ENTRY_COUNT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _write_batch(
    batch: Sequence[NewCollection], keys: Iterable[set[int]], connection: sqlite3.Connection
) -> None:
    """Insert `batch` in one transaction. `keys` has one set per entry, in order."""
    remaining = iter(keys)
    rows: list[tuple[int, IndexEntry, set[int]]] = []
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        added = {}
        for name, family, entries in batch:
            entry_keys = list(islice(remaining, len(entries)))
            values = name, family, time.time()
            row = connection.execute(
                "INSERT OR IGNORE INTO collections VALUES (NULL, ?, ?, ?)", values
            )
            if row.rowcount and row.lastrowid:
                added[row.lastrowid] = family
                rows += zip(count(row.lastrowid << _INDEX_BITS), entries, entry_keys, strict=False)
        connection.executemany(
            "INSERT INTO entries VALUES (?, ?, ?)",
            ((n, entry.body, crc32(entry.body.encode())) for n, entry, _ in rows),
        )
        connection.executemany(
            "INSERT OR IGNORE INTO labels VALUES (?, ?)",
            ((_encode_label(label), n) for n, entry, _ in rows for label in entry.labels),
        )
        key_rows = sorted(
            ((key, n) for n, _, entry_keys in rows for key in entry_keys), key=itemgetter(0)
        )
        connection.executemany("INSERT INTO keys VALUES (?, ?)", key_rows)
        _evict_collections(connection, added)


def _evict_collections(connection: sqlite3.Connection, added: dict[int, str]) -> None:
    """Delete expired and excess collections. `added` maps each new collection id to its family."""
    family_counts: Counter[str] = Counter()
    cutoff_time, removed_count = time.time() - _RETENTION_DAYS * _SECONDS_PER_DAY, 0
    cursor = connection.execute(
        "SELECT id, family, CAST(ifnull(used, 0) AS REAL) FROM collections ORDER BY used DESC"
    )
    for collection_id, family, last_used in cursor.fetchall():
        family_counts[family] += 1
        if collection_id not in added and (
            last_used < cutoff_time or family_counts[family] > _MAX_COLLECTIONS_PER_FAMILY
        ):
            connection.execute("DELETE FROM collections WHERE id = ?", (collection_id,))
            removed_count += connection.execute(
                "DELETE FROM entries WHERE id BETWEEN ? AND ?", _get_entry_range([collection_id])
            ).rowcount
    # Ids are never reused, so orphaned rows are harmless, and finding them takes a full scan.
    if removed_count > _SWEEP_THRESHOLD or any(
        collection_id % _SWEEP_INTERVAL == 0 for collection_id in added
    ):
        for table in ("labels", "keys"):
            connection.execute(
                f"DELETE FROM {table}"
                f" WHERE entry >> {_INDEX_BITS} NOT IN (SELECT id FROM collections)"
            )


def _get_entry_range(collections: Sequence[int]) -> tuple[int, int]:
    return min(collections) << _INDEX_BITS, (max(collections) + 1 << _INDEX_BITS) - 1


def _format_parameters(values: Collection[object]) -> str:
    return f"({','.join('?' * len(values))})"


def _encode_label(label: str) -> bytes:
    return label.encode("utf-8", "surrogatepass")


def _decode_label(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError as error:
        raise CorruptDataError(str(error)) from None
