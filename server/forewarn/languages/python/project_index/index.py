"""The project index, and the view of it that one file's analysis needs.

An analysis depends on the answers that the view gave it, not on the files behind them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial, wraps
from itertools import accumulate, islice
from typing import Any, Literal, TypeVar, cast

from forewarn.base.hashing import compute_digest
from forewarn.base.positions import normalize_newlines
from forewarn.base.read_set import FactSet, ignore_reads, record_reads, replay_reads
from forewarn.base.types import CancellationCheck, never_cancel
from forewarn.languages.python.project_index.cache import FileEntry
from forewarn.languages.python.project_index.effects import (
    Effects,
    decode_call_effects,
    drop_call_effects,
    encode_call_effects,
    extract_effects,
    merge_effects,
)
from forewarn.languages.python.project_index.import_graph import ImportGraph
from forewarn.languages.python.project_index.launch_files import LaunchSettings
from forewarn.languages.python.project_index.path_edits import extract_path_edits
from forewarn.languages.python.project_index.project_files import (
    ProjectFiles,
    index_text,
    read_python_text,
)
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex
from forewarn.languages.python.syntax.name_heuristics import is_test_file

F = TypeVar("F", bound=Callable[..., Any])

# Within these limits a project is indexed before every analysis, not only to confirm findings.
SMALL_PROJECT_FILES = 60
SMALL_PROJECT_DIRECTORIES = 200
# Beyond this much of the nearest related code, only files that write to an import are parsed.
MAX_PARSED_CHARACTERS = 1_500_000
# The nearest files that mention a name are searched for its references.
MAX_REFERENCE_FILES = 20

_QUERIES: dict[str, Callable[..., object]] = {}


class ProjectIndex(ProjectFiles):
    """Shared by analyses, each of which reads it through a `ProjectView`."""

    def derive_facts(
        self, facts: FactSet, open_texts: Mapping[str, str], text: str | None = None
    ) -> FactSet | None:
        """Implement `FactDeriver`. `text` is that of `facts.path`, if not the saved one."""
        texts = open_texts if text is None else {**open_texts, facts.path: text}
        view = ProjectView(self, facts.path, texts, never_cancel)
        # In their order, a query about a file follows the one that listed the file.
        for key, digest in facts.digests.items():
            _QUERIES[key[0]](view, *key[1:])
            if view.facts.digests[key] != digest:
                return None
        return view.facts


def _record_fact(method: F) -> F:
    """Memoise a query of the view, and record its result. It must not call another query."""

    @wraps(method)
    def run_query(view: ProjectView, *arguments: str) -> object:
        key = method.__name__, *arguments
        if key not in view._results:
            with ignore_reads(), record_reads(view.facts.sources):
                result = view._results[key] = method(view, *arguments)
            view.facts.digests[key] = compute_digest([json.dumps(result, default=sorted)])
        replay_reads(view.facts)
        return view._results[key]

    _QUERIES[method.__name__] = run_query
    return cast(F, run_query)


class ProjectView:
    """The project around the file `path`. Nothing is read until it is needed."""

    def __init__(
        self,
        index: ProjectIndex,
        path: str,
        texts: Mapping[str, str],
        check_cancelled: CancellationCheck,
    ) -> None:
        self.path = path
        self.check_cancelled = check_cancelled
        self.facts = FactSet(path, texts, partial(index.derive_facts, text=texts.get(path)))
        self._index = index
        # The text of `path` and of the open documents, which overrides the files on disk.
        self._texts = texts
        self._results: dict[tuple[str, ...], object] = {}
        self._parsed: dict[str, SyntaxIndex] = {}

    @_record_fact
    def is_small(self) -> bool:
        listing = self._index.tree.list_files(SMALL_PROJECT_DIRECTORIES)
        return listing.is_complete and len(listing.sources) <= SMALL_PROJECT_FILES

    @_record_fact
    def has_context(self) -> bool:
        """Return whether any other file can affect the evaluation of this one."""
        launch = self._launch_settings
        return bool(
            self._related_paths
            or self._path_edits
            or launch.environment_variables
            or launch.targets
        )

    @_record_fact
    def has_module(self, name: str) -> bool:
        """Return whether a file or directory of the project could be the module `name`."""
        return name in self._index.get_path_components()

    def get_effects(self, own: Effects) -> Effects:
        """Return the effects of the related files, and of calls between them and `own`."""
        return self._merge_effects(encode_call_effects(own))

    @_record_fact
    def _merge_effects(self, own_calls: str) -> Effects:
        parts = [self._extract_entry(path).effects or Effects() for path in self._writer_paths]
        self._index.cache.save_entries()
        related = self._index.merge_effects(parts)
        return drop_call_effects(merge_effects([decode_call_effects(own_calls), related]))

    @_record_fact
    def get_launch_variables(self) -> frozenset[str]:
        """Return the environment variables that launch files may set."""
        return self._launch_settings.environment_variables

    @_record_fact
    def is_launch_variable(self, name: str) -> bool:
        return name in self._launch_settings.environment_variables

    @_record_fact
    def list_path_edits(self) -> list[str]:
        """Return the directories that related files and launch files may put on `sys.path`."""
        return self._path_edits

    @_record_fact
    def list_import_directories(self, name: str) -> list[str]:
        """Return the directories, other than packages, from which `name` is a project module."""
        graph = self._graph
        return [path for path in graph.find_directories(name) if not graph.is_package(path)]

    @_record_fact
    def resolve_module(self, importer: str, name: str) -> list[str]:
        return self._graph.resolve_module(importer, name)

    @_record_fact
    def list_imports(self, path: str) -> list[str]:
        return self._graph.list_imports(path)

    @_record_fact
    def list_direct_importers(self, path: str) -> list[str]:
        return self._graph.list_direct_importers(path)

    @_record_fact
    def has_main_guard(self, path: str) -> bool:
        return self._entries[path].scan.has_main_guard

    @_record_fact
    def is_mentioned(self, text: str) -> bool:
        """Return whether a related file, or the name of a configured callable, contains `text`."""
        is_configured = any(text in target for target in self._launch_settings.targets)
        return is_configured or any(self._search_file(path, text) for path in self._related_paths)

    @_record_fact
    def search_related_files(self, text: str) -> list[str]:
        """Return the nearest other related files that contain `text`."""
        return self._search_nearest(self._related_paths, text)

    @_record_fact
    def search_around(
        self, path: str, scope: Literal["importers", "related"], text: str
    ) -> list[str]:
        """Return the nearest files that contain `text`, among `path` and those of `scope`."""
        graph = self._graph
        paths = graph.list_importers(path) if scope == "importers" else graph.list_related(path)
        return self._search_nearest(dict.fromkeys((path, *paths)), text)

    def filter_containing(self, paths: Iterable[str], text: str) -> Iterator[str]:
        return (path for path in paths if self._contains_text(path, text))

    @_record_fact
    def _contains_text(self, path: str, text: str) -> bool:
        return self._search_file(path, text)

    def parse_file(self, path: str) -> SyntaxIndex:
        self._get_text_digest(path)
        if path not in self._parsed:
            self.check_cancelled()
            self._parsed[path] = self._index.parse_text(self._read_text(path))
        return self._parsed[path]

    @_record_fact
    def _get_text_digest(self, path: str) -> str:
        return self._entries[path].text_digest

    @cached_property
    def _entries(self) -> dict[str, FileEntry]:
        return self._index.get_entries(self.path, self._texts, self.check_cancelled)

    @cached_property
    def _graph(self) -> ImportGraph:
        return self._index.get_graph(self._entries)

    @cached_property
    def _launch_settings(self) -> LaunchSettings:
        return self._index.get_launch_settings()

    @cached_property
    def _related_paths(self) -> list[str]:
        """The other files whose code may have run before this file's does."""
        graph, names = self._graph, ["sitecustomize", "usercustomize"]
        if any(map(is_test_file, graph.list_importers(self.path))):
            names += self._launch_settings.pytest_plugins
        preloaded = (path for name in names for path in graph.resolve_module(self.path, name))
        paths = dict.fromkeys((*graph.list_related(self.path), *graph.list_loaded(preloaded)))
        return [path for path in paths if path != self.path]

    @cached_property
    def _writer_paths(self) -> list[str]:
        """The related files whose effects are extracted."""
        entries = [self._entries[path] for path in self._related_paths]
        totals = accumulate(entry.character_count for entry in entries)
        return [
            path
            for path, entry, total in zip(self._related_paths, entries, totals, strict=True)
            if entry.scan.writes_to_imports or total <= MAX_PARSED_CHARACTERS
        ]

    @cached_property
    def _path_edits(self) -> list[str]:
        edits = [
            edit for path in self._writer_paths for edit in self._extract_entry(path).path_edits
        ]
        edits += self._launch_settings.python_path
        # Python puts the directory of the script first.
        importers = self._graph.list_importers(self.path)[1:]
        directories = dict.fromkeys(map(os.path.dirname, importers))
        edits += (directory for directory in directories if not self._graph.is_package(directory))
        return list(dict.fromkeys(edits))

    def _search_nearest(self, paths: Iterable[str], text: str) -> list[str]:
        found = (path for path in paths if self._search_file(path, text))
        return list(islice(found, MAX_REFERENCE_FILES))

    def _search_file(self, path: str, text: str) -> bool:
        searches = self._entries[path].searches
        if text not in searches:
            searches[text] = text in self._read_text(path)
        return searches[text]

    def _read_text(self, path: str) -> str:
        if path in self._texts:
            return normalize_newlines(self._texts[path])
        # The file's entry has recorded the read.
        with ignore_reads():
            return read_python_text(path)

    def _extract_entry(self, path: str) -> FileEntry:
        entry = self._entries[path]
        if entry.effects is None:
            self.check_cancelled()
            text = self._read_text(path)
            index = index_text(text)
            entry.path_edits = extract_path_edits(path, text, index)
            entry.effects = extract_effects(index)
            self._index.cache.change_count += path not in self._texts
        return entry
