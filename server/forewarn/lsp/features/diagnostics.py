"""Checks open buffers, and publishes their findings merged with the runtime diagnostics."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from lsprotocol import types

from forewarn.base.types import AnalysisWarning, Finding, ForewarnError
from forewarn.lsp.state.documents import Buffer
from forewarn.lsp.state.results import BufferResult
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.worker_client import Priority, WorkerError
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.requests import CheckDocument


class DiagnosticsProvider:
    """Keeps old diagnostics until a check replaces them, so none flickers during typing."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._check_tasks: dict[str, asyncio.Task[None]] = {}
        # By path, the project and the worker generation of the last check, unless that failed.
        # Only that worker knows what the check read.
        self._check_origins: dict[str, tuple[OpenProject, int]] = {}
        # By path, the URIs that show pushed diagnostics, and the cells that the client pulls.
        self._pushed_uris: dict[str, set[str]] = {}
        self._pulled_uris: dict[str, set[str]] = {}
        self._pending_refresh_paths: set[str] = set()
        self._refresh_task: asyncio.Task[None] | None = None

    def handle_buffer_change(self, path: str, *, is_edit: bool) -> None:
        """Schedule a check of `path` after it was opened or edited; clear it if it was closed."""
        if result := self._session.results.get_last_check(path):
            result.cancel_verifications()
        if self._session.documents.get_buffer(path):
            self._schedule_check(path, Priority.EDITED_BUFFER if is_edit else Priority.NORMAL)
        else:
            self._remove_file(path)

    def check_all_buffers(self) -> None:
        for buffer in self._session.documents:
            self._schedule_check(buffer.path, Priority.NORMAL)

    def recheck_buffers(self, paths: Iterable[str]) -> None:
        """Check the open buffers among `paths` again, unless a check is pending."""
        for path in paths:
            if (check := self._check_tasks.get(path)) and check.done():
                self._schedule_check(path, Priority.BACKGROUND)

    def recheck_warnings(self) -> None:
        """Check the buffers that have warnings again: a save may have removed the cause."""
        self.recheck_buffers(filter(self._session.status.has_file_warnings, self._check_tasks))

    def recheck_untracked_buffers(self) -> None:
        """Check the buffers whose worker has exited, so that its successor knows their reads."""
        current = self._session.workers.analysis.generation
        self.recheck_buffers(
            path for path, (_, generation) in self._check_origins.items() if generation != current
        )

    def list_tracked_projects(self) -> list[OpenProject]:
        """Return the open projects in which the current worker has checked an open buffer."""
        generation, origins = self._session.workers.analysis.generation, self._check_origins
        projects = self._session.projects
        return [project for project in projects if (project, generation) in origins.values()]

    def publish_runtime_changes(self, paths: Iterable[str]) -> None:
        for path in paths:
            result = self._session.results.get_last_check(path)
            if self._has_current_result(path) or not (result and result.findings):
                self._publish_diagnostics(path, refresh=True)
            else:
                # Publishing now would omit the findings; the running check publishes both.
                self._pending_refresh_paths.add(path)

    async def wait_for_check(self, uri: str) -> Buffer | None:
        """Return the buffer that contains `uri`, once its latest text has been checked."""
        while buffer := self._session.documents.find_by_uri(uri):
            check = self._check_tasks.get(buffer.path)
            if check is None or check.done() or self._has_current_result(buffer.path):
                break
            await asyncio.wait([check])
        return buffer

    async def handle_pull_request(
        self, params: types.DocumentDiagnosticParams
    ) -> types.DocumentDiagnosticReport:
        uri, items = params.text_document.uri, []
        if buffer := await self.wait_for_check(uri):
            items = self._merge_diagnostics(buffer).get(uri, [])
            if self._session.client.pulls_diagnostics:
                self._pulled_uris.setdefault(buffer.path, set()).add(uri)
                if uri in self._pushed_uris.get(buffer.path, ()):
                    self._publish_diagnostics(buffer.path, refresh=False)
        return types.RelatedFullDocumentDiagnosticReport(items)

    def _has_current_result(self, path: str) -> bool:
        result = self._session.results.get_last_check(path)
        return result is not None and result.buffer is self._session.documents.get_buffer(path)

    def _remove_file(self, path: str) -> None:
        if check := self._check_tasks.pop(path, None):
            check.cancel()
        self._session.results.remove_results(path)
        self._check_origins.pop(path, None)
        self._pulled_uris.pop(path, None)
        self._session.status.remove_file(path)
        self._publish_diagnostics(path, refresh=False)

    def _schedule_check(self, path: str, priority: Priority) -> None:
        if stale_task := self._check_tasks.get(path):
            stale_task.cancel()
        self._check_tasks[path] = self._session.connection.start_task(
            self._check_buffer(path, priority)
        )

    async def _check_buffer(self, path: str, priority: Priority) -> None:
        session, worker = self._session, self._session.workers.analysis
        project = await session.projects.resolve_project(path)
        buffer, previous = session.documents.read_buffer(path), session.results.get_last_check(path)
        findings: list[Finding] = []
        self._check_origins.pop(path, None)
        try:
            findings, warnings = await worker.submit_request(
                project, CheckDocument(buffer.document), priority, reports_error=False
            )
            self._check_origins[path] = project, worker.generation
        except WorkerError as error:
            warnings = [AnalysisWarning("internal-error", str(error), path)]
        except ForewarnError as error:
            # The file exceeds a limit, or the environment is missing.
            warnings = [AnalysisWarning("unchecked-source", str(error), path)]
        is_edited = previous is None or previous.buffer is not buffer
        session.status.set_file_warnings(
            path, project, warnings, is_edit=is_edited and previous is not None
        )
        session.results.store_check(BufferResult(buffer, findings))
        if is_edited or (previous and previous.findings != findings):
            # A client that pulls diagnostics requests them after an edit without being asked.
            self._publish_diagnostics(
                path, refresh=not is_edited or path in self._pending_refresh_paths
            )

    def _merge_diagnostics(self, buffer: Buffer) -> dict[str, list[types.Diagnostic]]:
        converter = self._session.create_converter(buffer)
        merged: dict[str, list[types.Diagnostic]] = {part.uri: [] for part in buffer.parts}
        result = self._session.results.get_last_check(buffer.path)
        findings = result.findings if result and result.buffer is buffer else ()
        for uri, diagnostic in (
            *map(converter.convert_finding, findings),
            *map(
                converter.convert_runtime_diagnostic,
                self._session.runtime_diagnostics.list_for_file(buffer.path),
            ),
        ):
            merged[uri].append(diagnostic)
        return merged

    def _publish_diagnostics(self, path: str, *, refresh: bool) -> None:
        """Push the diagnostics of `path` that the client does not pull, even if it is closed."""
        session = self._session
        self._pending_refresh_paths.discard(path)
        buffer = session.documents.get_buffer(path)
        pulled_uris = self._pulled_uris.get(path, set())
        if buffer and session.client.pulls_diagnostics and not buffer.is_notebook:
            pulled_uris = {buffer.parts[0].uri}
        if buffer is None and session.runtime_diagnostics.list_for_file(path):
            buffer = session.documents.read_buffer(path)
        merged = self._merge_diagnostics(buffer) if buffer else {}
        versions = {part.uri: part.version for part in buffer.parts} if buffer else {}
        pushed = {uri: items for uri, items in merged.items() if uri not in pulled_uris}
        cleared: dict[str, list[types.Diagnostic]] = {
            uri: [] for uri in self._pushed_uris.pop(path, ())
        }
        for uri, items in (cleared | pushed).items():
            params = types.PublishDiagnosticsParams(uri, items, versions.get(uri))
            session.connection.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        if nonempty_uris := {uri for uri, items in pushed.items() if items}:
            self._pushed_uris[path] = nonempty_uris
        if refresh and pulled_uris and self._refresh_task is None:
            self._refresh_task = session.connection.start_task(self._request_refresh())

    async def _request_refresh(self) -> None:
        self._refresh_task = None
        await self._session.connection.request_client(types.WORKSPACE_DIAGNOSTIC_REFRESH)
