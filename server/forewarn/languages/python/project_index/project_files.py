"""The data extracted from a project's files, kept up to date for all of its analyses."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Mapping
from functools import lru_cache

from forewarn.base.hashing import compute_digest
from forewarn.base.lru_cache import LruCache
from forewarn.base.positions import normalize_newlines
from forewarn.base.read_cache import ReadCache
from forewarn.base.read_set import (
    Answer,
    Query,
    compute_stable_fingerprint,
    hash_text,
    ignore_reads,
    read_status,
    record_answer,
)
from forewarn.base.types import CancellationCheck, ForewarnError
from forewarn.languages.python.project_index.cache import MIN_CHANGES_TO_SAVE, EntryCache, FileEntry
from forewarn.languages.python.project_index.effects import Effects, merge_effects
from forewarn.languages.python.project_index.import_graph import ImportGraph
from forewarn.languages.python.project_index.import_scan import scan_imports
from forewarn.languages.python.project_index.launch_files import read_launch_settings
from forewarn.languages.python.project_index.source_tree import SourceTree
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax.documents import read_document
from forewarn.languages.python.syntax.notebooks import extract_python_text
from forewarn.languages.python.syntax.parsing import parse_and_repair

MAX_CACHED_TREES = 64
MAX_CACHED_OPEN_ENTRIES = 256


class ProjectFiles:
    def __init__(self, root: str) -> None:
        self.root = root
        self.tree = tree = SourceTree(root)
        self.cache = EntryCache(root)
        self.parse_text: Callable[[str], SyntaxIndex] = lru_cache(MAX_CACHED_TREES)(index_text)
        self.get_launch_settings = ReadCache(
            lambda: read_launch_settings(tree.list_files().launch_files)
        )
        self.get_path_components = ReadCache(self._list_path_components)
        self._get_saved_entries = ReadCache(self._scan_saved_files)
        self._open_entries: LruCache[str, FileEntry] = LruCache(MAX_CACHED_OPEN_ENTRIES)
        self._graph = ImportGraph(root, {})
        self._merged: tuple[list[Effects], Effects] = [], Effects()

    def get_entries(
        self, path: str, texts: Mapping[str, str], check_cancelled: CancellationCheck
    ) -> dict[str, FileEntry]:
        """Return the entries of the project's files and of `path`. `texts` overrides the disk."""
        entries = dict(self._get_saved_entries(check_cancelled=check_cancelled))
        if path not in entries and path not in texts:
            entries[path] = _create_entry(read_python_text(path))
        for open_path, text in texts.items():
            if open_path in entries or open_path == path:
                entries[open_path] = self._get_open_entry(open_path, text, entries.get(open_path))
        return entries

    def _get_open_entry(self, path: str, text: str, saved: FileEntry | None) -> FileEntry:
        text = normalize_newlines(text)
        for entry in (saved, self._open_entries.get(path)):
            if entry and entry.text_digest == hash_text(text):
                return entry
        entry = self._open_entries[path] = _create_entry(text)
        return entry

    def _scan_saved_files(self, *, check_cancelled: CancellationCheck) -> dict[str, FileEntry]:
        cache, paths = self.cache, self.tree.list_files().sources
        if len(paths) >= MIN_CHANGES_TO_SAVE:
            cache.load_entries()
        for path in paths:
            fingerprint = compute_stable_fingerprint(read_status(path))
            record_answer(Query("file", path), Answer(fingerprint, None))
            entry = cache.entries.get(path)
            if entry and fingerprint and entry.fingerprint == fingerprint:
                continue
            check_cancelled()
            with ignore_reads():
                text = read_python_text(path)
            if entry is None or entry.text_digest != compute_digest([text]):
                entry = cache.entries[path] = _create_entry(text)
            entry.fingerprint = fingerprint
            cache.change_count += 1
        cache.entries = {path: cache.entries[path] for path in paths}
        return dict(cache.entries)

    def _list_path_components(self) -> set[str]:
        start = len(os.path.dirname(self.root))
        stems = (os.path.splitext(path[start:])[0] for path in self.tree.list_files().sources)
        return {component for stem in stems for component in stem.split(os.sep)}

    def get_graph(self, entries: Mapping[str, FileEntry]) -> ImportGraph:
        scans = {path: entry.scan for path, entry in entries.items()}
        if scans != self._graph.scans:
            self._graph = self._graph.update_scans(scans)
        return self._graph

    def merge_effects(self, parts: list[Effects]) -> Effects:
        """Return the union of `parts`. An edit seldom changes them, so the last one is reused."""
        if parts != self._merged[0]:
            self._merged = parts, merge_effects([Effects(), *parts])
        return self._merged[1]


def _create_entry(text: str) -> FileEntry:
    return FileEntry(None, compute_digest([text]), len(text), scan_imports(text))


def read_python_text(path: str) -> str:
    """Return the Python code of `path`; empty if it cannot be read, and so cannot run."""
    try:
        return normalize_newlines(extract_python_text(read_document(path)))
    except ForewarnError:
        return ""


def index_text(text: str) -> SyntaxIndex:
    try:
        return SyntaxIndex(parse_and_repair(text).tree)
    except ForewarnError:
        return SyntaxIndex(ast.Module([], []))
