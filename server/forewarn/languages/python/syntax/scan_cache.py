"""Caches the results of scanning a file's text, in memory and for a library also on disk."""

from __future__ import annotations

import json
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from forewarn.base.cache_file import fingerprint_own_code, read_cache_file, write_cache_file
from forewarn.base.directories import get_cache_directory
from forewarn.base.hashing import compute_digest

T = TypeVar("T")

# A shorter text is scanned faster than its cache file is read.
MIN_STORED_CHARACTERS = 1_000
# Every project asks about other names, so a file's results would otherwise grow without a bound.
MAX_STORED_RESULTS = 5_000
# Each directory holds a limited number of files.
_DIRECTORY_COUNT = 64

_unsaved_caches: dict[ScanCache, None] = {}


class ScanCache:
    """Results by kind and key. Each is plain JSON data that depends on the text alone."""

    def __init__(self, path: Path | None = None, key: str = "") -> None:
        self._path, self._key = path, key
        payload = read_cache_file(path, key) if path else None
        self._tables: dict[str, dict[str, Any]] = defaultdict(
            dict, json.loads(payload) if payload else {}
        )

    def get_result(self, kind: str, key: str = "") -> Any:
        """Return the stored result, or None if there is none."""
        return self._tables[kind].get(key)

    def add_result(self, kind: str, key: str, result: T) -> T:
        self._tables[kind][key] = result
        if self._path:
            _unsaved_caches[self] = None
        return result

    def compute_once(self, kind: str, compute: Callable[[], T]) -> T:
        table = self._tables[kind]
        result: T = table[""] if table else self.add_result(kind, "", compute())
        return result

    def save_results(self) -> None:
        if self._path and sum(map(len, self._tables.values())) <= MAX_STORED_RESULTS:
            payload = json.dumps(self._tables, separators=(",", ":"))
            write_cache_file(self._path, self._key, payload.encode())


def load_scan_cache(path: str, content: str) -> ScanCache:
    """Return the results that any process has saved for `path` with the same `content`."""
    if len(content) < MIN_STORED_CHARACTERS:
        return ScanCache()
    name = compute_digest([path])
    code = fingerprint_own_code("languages", "python", "syntax")
    shard = str(int(name, 16) % _DIRECTORY_COUNT)
    cache_path = get_cache_directory().joinpath("python-scans", shard, name)
    return ScanCache(cache_path, compute_digest([code, sys.version, content]))


def save_scan_caches() -> None:
    """Write each cache that has gained a result. Of concurrent writers, the last one wins."""
    while _unsaved_caches:
        _unsaved_caches.popitem()[0].save_results()
