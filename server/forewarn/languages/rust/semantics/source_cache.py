"""Caches on disk the plain data that is derived from each source file of a crate."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache, cached_property

import tree_sitter_rust

from forewarn.base.cache_file import fingerprint_own_code, read_cache_file, write_cache_file
from forewarn.base.directories import get_cache_directory
from forewarn.base.filesystem import fingerprint_file
from forewarn.base.hashing import compute_digest
from forewarn.base.read_set import ignore_reads

# For each path, the version of the file and its encoded values by name.
_Entries = dict[str, tuple[str, dict[str, str]]]


class FileEntry:
    """The cached values of one version of a file."""

    def __init__(self, values: dict[str, str], on_change: Callable[[], None]) -> None:
        self.get = values.get
        self._values = values
        self._on_change = on_change

    def __setitem__(self, name: str, value: str) -> None:
        self._values[name] = value
        self._on_change()


class SourceCache:
    """One `kind` of data for the files of the crate in `directory`, which all projects share."""

    def __init__(self, kind: str, directory: str) -> None:
        self._path = get_cache_directory() / f"rust-{kind}" / compute_digest([directory])
        self._changed_paths: set[str] = set()

    @cached_property
    def _entries(self) -> _Entries:
        return self._read_entries()

    def _read_entries(self) -> _Entries:
        payload = read_cache_file(self._path, _compute_format_key())
        entries: _Entries = json.loads(payload) if payload else {}
        return entries

    def get_entry(self, path: str, version: str) -> FileEntry:
        if path not in self._entries or self._entries[path][0] != version:
            self._entries[path] = version, {}
        return FileEntry(self._entries[path][1], lambda: self._changed_paths.add(path))

    def save_changes(self) -> None:
        if not self._changed_paths:
            return
        # Another process may have added entries since they were read.
        entries = self._read_entries()
        for path in self._changed_paths:
            version, values = self._entries[path]
            stored_version, stored_values = entries.get(path, ("", {}))
            entries[path] = version, stored_values | values if stored_version == version else values
        self._changed_paths.clear()
        write_cache_file(self._path, _compute_format_key(), json.dumps(entries).encode())


@cache
def _compute_format_key() -> str:
    """Return a fingerprint of the code and the grammar that derive the data."""
    code = [fingerprint_own_code("languages", "rust", name) for name in ("semantics", "syntax")]
    with ignore_reads():
        return compute_digest([*code, fingerprint_file(tree_sitter_rust.__file__)])
