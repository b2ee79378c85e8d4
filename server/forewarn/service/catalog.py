"""The raise sites of a project's dependencies, the records, and the links between them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from forewarn.base.read_set import ignore_reads
from forewarn.base.types import (
    Advice,
    CancellationCheck,
    Frame,
    Match,
    ProgressCallback,
    Site,
    ignore_progress,
    never_cancel,
)
from forewarn.index.database import CacheResetError, Database
from forewarn.index.dependency_sites import DependencySites
from forewarn.index.record_index import RecordIndex
from forewarn.index.site_index import IndexStore
from forewarn.languages.protocols import Environment
from forewarn.matching.library_frames import find_installed_file
from forewarn.matching.linking import RecordLinker
from forewarn.matching.matcher import MatchQuery
from forewarn.matching.scoring import MessageScorer
from forewarn.project.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


def _retry_on_cache_loss(method: Callable[P, T]) -> Callable[P, T]:
    """Retry `method` on `CacheResetError`. This terminates, as the database has few fallbacks."""

    @wraps(method)
    def call_with_retry(*arguments: P.args, **keywords: P.kwargs) -> T:
        while True:
            try:
                return method(*arguments, **keywords)
            except CacheResetError:
                continue

    return call_with_retry


class Catalog:
    """Not thread-safe. Only `find_matches` needs the index; other lookups read single files."""

    def __init__(
        self, root: Path, settings: Settings, environments: Mapping[str, Environment]
    ) -> None:
        self._root = root
        self._settings = settings
        self._database = Database()
        self._store = IndexStore(self._database)
        self._sites = DependencySites(self._store, environments)

    @cached_property
    def _records(self) -> RecordIndex:
        # The front ends compare the record files themselves.
        with ignore_reads():
            return RecordIndex(self._store, self._root, self._settings)

    @cached_property
    def _linker(self) -> RecordLinker:
        return RecordLinker(self._sites, self._records, self._settings.risky)

    def close(self) -> None:
        self._database.close()

    @_retry_on_cache_loss
    def list_file_sites(self, path: str) -> Sequence[Site]:
        return self._sites.list_file_sites(path)

    @_retry_on_cache_loss
    def find_site(self, path: str, line: int) -> Site | None:
        return self._sites.find_site(path, line)

    @_retry_on_cache_loss
    def is_risky(self, path: str, line: int) -> bool:
        return self._linker.is_risky(path, line)

    @_retry_on_cache_loss
    def find_advice(self, site: Site) -> Advice | None:
        record = self._linker.find_record(site)
        return record.advice if record else None

    @_retry_on_cache_loss
    def find_record_sites(self, record_id: str, message: str | None = None) -> list[Site]:
        """Return the installed sites of a record. `message` selects among those sharing an id."""
        records = self._records.find_by_label("id", record_id)
        records = [record for record in records if message in (None, record.advice.message)]
        return list(
            dict.fromkeys(site for record in records for site in self._linker.find_sites(record))
        )

    def find_installed_file(self, path: str) -> str | None:
        """Return the local dependency file for `path`, which may be from another machine's log."""
        return find_installed_file(path, self._root, self._sites)

    @_retry_on_cache_loss
    def find_matches(
        self,
        error_class: str | None,
        message: str,
        frames: Sequence[Frame] = (),
        language: str | None = None,
        *,
        wait: bool = True,
        progress: ProgressCallback = ignore_progress,
    ) -> list[Match]:
        """Return the matches for `message`, best first.

        `frames` ends with the innermost frame. Unless `wait` is true, no package is indexed.
        """
        index_packages = partial(
            self._sites.index_packages, progress=progress, check_cancelled=never_cancel
        )
        indexes = self._sites, self._records, self._linker
        reader = MessageScorer(error_class, message)
        query = MatchQuery(reader, language, indexes, index_packages if wait else lambda _: None)
        if not frames:
            return query.match_without_frames()
        return query.match_at_frame(frames[-1], self.find_installed_file(frames[-1].path))

    @_retry_on_cache_loss
    def index_packages(
        self,
        progress: ProgressCallback = ignore_progress,
        check_cancelled: CancellationCheck = never_cancel,
    ) -> None:
        """Index the missing packages. `progress` receives file counts and the package's name."""
        self._records.ensure_collections()
        self._sites.index_packages(self._sites.get_packages(), progress, check_cancelled)

    @_retry_on_cache_loss
    def count_indexed_packages(self) -> tuple[int, int]:
        """Return the number of indexed packages and the total, without indexing any."""
        packages = self._sites.get_packages()
        return len(packages) - len(self._sites.list_unindexed(packages)), len(packages)

    @_retry_on_cache_loss
    def list_record_problems(self) -> list[str]:
        """Return a message for each record or record file that is not used as it was written."""
        return self._records.list_problems()

    @_retry_on_cache_loss
    def list_problems(self) -> list[str]:
        """Return a message for each invalid record, unindexable file and unusable cache."""
        messages = [*self._records.list_problems(), *self._sites.problems]
        return [*messages, self._database.problem] if self._database.problem else messages
