"""Indexes each project's environment in the background, and reports the progress."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from itertools import count

from lsprotocol import types

from forewarn.base.types import AnalysisWarning, CancellationCheck, ForewarnError
from forewarn.lsp.state.session import Session
from forewarn.service.indexing import index_dependencies
from forewarn.service.project_registry import OpenProject
from forewarn.service.project_snapshot import ProjectKey

# Lets the first hover and diagnostics finish before indexing starts.
_START_DELAY_SECONDS = 1.0


class BackgroundIndexer:
    def __init__(self, session: Session, on_indexed: Callable[[], None]) -> None:
        self._session = session
        self._on_indexed = on_indexed
        self._tasks: dict[ProjectKey, asyncio.Task[None]] = {}
        self._tokens = (f"forewarn-index-{number}" for number in count(1))

    def start_indexing(self, project: OpenProject) -> None:
        self.cancel_indexing(project)
        self._tasks[project.key] = self._session.connection.start_task(self._index_project(project))

    def cancel_indexing(self, project: OpenProject) -> None:
        if task := self._tasks.pop(project.key, None):
            task.cancel()

    async def _index_project(self, project: OpenProject) -> None:
        connection = self._session.connection
        await asyncio.sleep(_START_DELAY_SECONDS)
        bar = _ProgressBar(self._session, next(self._tokens))

        def report_progress(done: int, total: int, package: str) -> None:
            connection.loop.call_soon_threadsafe(bar.update_progress, done, total, package)

        def add_warnings(warnings: Iterable[AnalysisWarning]) -> None:
            project.warnings += warnings
            self._session.status.update_status()

        def post_warnings(warnings: Iterable[AnalysisWarning]) -> None:
            connection.loop.call_soon_threadsafe(add_warnings, warnings)

        def run_indexing(check_cancelled: CancellationCheck) -> list[str]:
            return index_dependencies(
                project.config, report_progress, check_cancelled, post_warnings
            ).problems

        try:
            problems = await self._session.executors.index.submit_job(run_indexing)
        except ForewarnError as error:
            problems = [str(error)]
        finally:
            bar.end_progress()
        reported_details = {warning.detail for warning in project.warnings}
        add_warnings(
            AnalysisWarning("environment", text)
            for text in problems
            if text not in reported_details
        )
        self._on_indexed()


class _ProgressBar:
    """LSP work-done progress, which begins only once there is a file to index."""

    def __init__(self, session: Session, token: str) -> None:
        self._connection = session.connection
        self._token = token
        self._needs_creation = session.client.supports_progress
        self._is_visible = False
        self._has_ended = False
        self._percentage = 0

    def update_progress(self, done: int, total: int, package: str) -> None:
        percentage = 100 * done // max(total, 1)
        if self._needs_creation and done < total:
            self._needs_creation = False
            self._connection.start_task(self._begin_progress())
        elif self._is_visible and percentage > self._percentage:
            self._percentage = percentage
            self._send_progress(
                types.WorkDoneProgressReport(message=package, percentage=percentage)
            )

    def end_progress(self) -> None:
        if self._is_visible:
            # Without a message, Helix clears its status line, which may be showing a warning.
            self._send_progress(types.WorkDoneProgressEnd(message="Done"))
        self._is_visible, self._has_ended = False, True

    async def _begin_progress(self) -> None:
        params = types.WorkDoneProgressCreateParams(self._token)
        await self._connection.request_client(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params)
        self._is_visible = True
        self._send_progress(types.WorkDoneProgressBegin("Indexing dependencies", percentage=0))
        if self._has_ended:
            self.end_progress()

    def _send_progress(self, value: object) -> None:
        self._connection.notify(types.PROGRESS, types.ProgressParams(self._token, value))
