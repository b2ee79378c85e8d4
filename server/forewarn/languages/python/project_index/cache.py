"""Caches the data extracted from each project file, in memory and on disk."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from forewarn.base.cache_file import fingerprint_own_code, read_cache_file, write_cache_file
from forewarn.base.directories import get_cache_directory
from forewarn.base.hashing import compute_digest
from forewarn.languages.python.project_index.effects import Effects
from forewarn.languages.python.project_index.import_scan import ImportScan

# Below this count, extracting the files again is faster than writing the cache.
MIN_CHANGES_TO_SAVE = 25


@dataclass
class FileEntry:
    # Of the file on disk; None if it was too recent to trust, or for an open document.
    fingerprint: str | None
    text_digest: str
    character_count: int
    scan: ImportScan
    # These need a parse, and so are extracted on first use.
    effects: Effects | None = None
    path_edits: list[str] = field(default_factory=list)
    # Whether the text contains each string that was searched for.
    searches: dict[str, bool] = field(default_factory=dict)


class EntryCache:
    def __init__(self, root: str) -> None:
        self.entries: dict[str, FileEntry] = {}
        self.change_count = 0
        self._root = root
        self._is_loaded = False

    def load_entries(self) -> None:
        """Add the stored entries, once. A damaged or outdated file has none."""
        if self._is_loaded:
            return
        self._is_loaded = True
        if (payload := read_cache_file(self._get_path(), _compute_source_key())) is None:
            return
        for path, row in json.loads(payload).items():
            fingerprint, digest, size, scan, effects, path_edits, searches = row
            effects = effects and Effects(*map(frozenset, effects))
            entry = FileEntry(
                fingerprint, digest, size, ImportScan(*scan), effects, path_edits, searches
            )
            self.entries.setdefault(path, entry)

    def save_entries(self) -> None:
        if self.change_count < MIN_CHANGES_TO_SAVE:
            return
        self.change_count = 0
        rows = {path: list(vars(entry).values()) for path, entry in self.entries.items()}
        payload = json.dumps(rows, default=list).encode()
        write_cache_file(self._get_path(), _compute_source_key(), payload)

    def _get_path(self) -> Path:
        return get_cache_directory() / "projects" / compute_digest([self._root])


def _compute_source_key() -> str:
    return fingerprint_own_code("languages", "python", "project_index")
