"""Lists a project's Python files and launch configuration, at a bounded cost."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from forewarn.base.read_cache import ReadCache
from forewarn.project.file_discovery import LAUNCH_FILE_SUFFIXES, list_user_entries

MAX_DIRECTORIES = 20_000
MAX_ENTRIES_PER_DIRECTORY = 20_000
# A directory with this many entries and no Python file holds data, and is not descended into.
DATA_DIRECTORY_ENTRIES = 500


class TreeListing(NamedTuple):
    sources: list[str]
    # Files that may set environment variables for the project's programs.
    launch_files: list[str]
    is_complete: bool


class _DirectoryListing(NamedTuple):
    sources: list[str]
    launch_files: list[str]
    directories: list[str]


class SourceTree:
    """Caches directory listings until they change. Includes ignored files, which can be run."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._list_directory = ReadCache(self._scan_directory, MAX_DIRECTORIES)
        # The whole tree, and the part that decides whether the project is small.
        self.list_files = ReadCache(self._walk_tree, 2)

    def _walk_tree(self, max_directories: int = MAX_DIRECTORIES) -> TreeListing:
        """Return the files of the `max_directories` directories nearest to the root."""
        sources: list[str] = []
        launch_files: list[str] = []
        directories = [self.root]
        for directory in islice(directories, max_directories):
            listing = self._list_directory(directory)
            sources += listing.sources
            launch_files += listing.launch_files
            directories += listing.directories
        return TreeListing(sources, launch_files, len(directories) <= max_directories)

    def _scan_directory(self, directory: str) -> _DirectoryListing:
        entries = list_user_entries(
            directory, is_start=directory == self.root, max_entries=MAX_ENTRIES_PER_DIRECTORY
        )
        sources = [entry.path for entry in entries if entry.name.endswith((".py", ".ipynb"))]
        if not sources and len(entries) >= DATA_DIRECTORY_ENTRIES:
            entries = []
        return _DirectoryListing(
            sources,
            [entry.path for entry in entries if entry.name.endswith(LAUNCH_FILE_SUFFIXES)],
            [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)],
        )
