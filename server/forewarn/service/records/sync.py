"""Downloads the records of a project's dependencies: the only operation that uses the network."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from forewarn.base.types import ForewarnError, ProgressCallback
from forewarn.records.download import Host
from forewarn.records.sync import REPOSITORY, SyncOutcome, sync_repositories
from forewarn.service.dependencies import Dependencies
from forewarn.service.project_config import ProjectOptions, find_project

_MAX_TIMEOUT_SECONDS = 3600


class RecordSync:
    """One sync: the repositories of the project's dependencies, and `extra_repositories`.

    Creating it validates the arguments and uses no network.
    """

    def __init__(
        self, options: ProjectOptions, extra_repositories: Sequence[str], timeout: float
    ) -> None:
        if invalid := [name for name in extra_repositories if not REPOSITORY.fullmatch(name)]:
            raise ForewarnError(
                f"--repo {invalid[0]}: give it as OWNER/NAME, such as pytorch/pytorch"
            )
        if not 0 < timeout <= _MAX_TIMEOUT_SECONDS:
            raise ForewarnError(f"--timeout must be more than 0 and at most {_MAX_TIMEOUT_SECONDS}")
        dependencies = Dependencies(*find_project(options))
        dependency_repositories = filter(
            None, map(dependencies.find_repository, dependencies.list_packages())
        )
        self.repositories = sorted({*dependency_repositories, *extra_repositories})
        self._timeout = timeout

    def download_records(
        self, url: str, on_note: Callable[[str], None], progress: ProgressCallback
    ) -> SyncOutcome:
        """Download from the host at `url`. `on_note` receives the privacy notice and retries."""
        host = Host(url, self._timeout, on_note)
        on_note(
            f"{host.url} will see the name of each of your dependencies that it has records for."
        )
        return sync_repositories(host, self.repositories, progress)
