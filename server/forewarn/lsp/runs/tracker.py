"""Tracks the latest run of each command, from a stream or the spool, and its diagnostics."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from forewarn.base.types import Failure, ForewarnError
from forewarn.lsp.features.diagnostics import DiagnosticsProvider
from forewarn.lsp.runs.frame_locator import FrameLocator, find_user_frame
from forewarn.lsp.runs.runtime_diagnostics import DiagnosticRelocator, RuntimeDiagnostic
from forewarn.lsp.runs.streams import OutputStream
from forewarn.lsp.state.documents import uri_to_path
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.connection import OutputParams
from forewarn.service.output_reading import MAX_TRACES, StreamTraces
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.requests import ExplainTraces, FindFailingSpan
from forewarn.service.spool_reader import SpoolReader

_MAX_RUNS = 200


@dataclass(slots=True, eq=False)
class _Run:
    id: str
    cwd: str | None
    stream: OutputStream | None = None
    task: asyncio.Task[None] | None = None
    # Set only for a run from the spool.
    end_time: float | None = None
    latest: StreamTraces = field(default_factory=StreamTraces)
    failures: Sequence[Failure] = ()
    # The keys of the failures that received diagnostics, even if an edit has since removed those.
    reported_keys: frozenset[Hashable] = frozenset()
    reported_burst: int = 0
    explain_lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class RunTracker:
    def __init__(self, session: Session, diagnostics: DiagnosticsProvider) -> None:
        self._session = session
        self._diagnostics = diagnostics
        self._runs: dict[str, _Run] = {}
        self._spool = SpoolReader()

    def iterate_failures(self) -> Iterable[Failure]:
        """Return the failures of all runs, most recent first."""
        return (
            failure for run in reversed(self._runs.values()) for failure in reversed(run.failures)
        )

    def handle_output(self, params: OutputParams) -> None:
        run = self._runs.get(params.stream)
        if run is None or run.stream is None or run.stream.is_done:
            run = self._register_run(_Run(params.stream, None))
            run.stream = OutputStream(
                self._session.executors.output, partial(self._handle_traces, run)
            )
            run.task = self._session.connection.start_task(run.stream.read_until_done())
        if params.cwd:
            run.cwd = uri_to_path(params.cwd) or params.cwd
        run.stream.append_text(params.text, params.done)

    def read_spool(self) -> None:
        session = self._session
        roots = {*session.options.folders, *(project.root for project in session.projects)}
        changes = self._spool.read_changes(roots)
        for run_id in changes.removed_ids:
            self._remove_run(run_id)
        for run_id, posted in changes.new_runs.items():
            run = self._register_run(_Run(run_id, posted.cwd, end_time=posted.time))
            latest = StreamTraces(posted.traces[-MAX_TRACES:], is_done=True)
            run.task = session.connection.start_task(self._handle_traces(run, latest))

    def reexplain_runs(self) -> None:
        """Explain every run again, after the index or the records have changed."""
        for run in self._runs.values():
            if run.latest.traces:
                self._session.connection.start_task(self._explain_run(run))

    def clear_diagnostics(self) -> None:
        self._remove_diagnostics(self._session.runtime_diagnostics)

    def _register_run(self, run: _Run) -> _Run:
        self._remove_run(run.id)
        if len(self._runs) >= _MAX_RUNS:
            evictable_ids = (
                other.id
                for other in self._runs.values()
                if other.latest.is_done and not other.reported_keys
            )
            self._remove_run(next(evictable_ids, next(iter(self._runs))))
        self._runs[run.id] = run
        return run

    def _remove_run(self, run_id: str) -> None:
        if (run := self._runs.pop(run_id, None)) and run.task:
            run.task.cancel()
        self._remove_diagnostics(
            diagnostic
            for diagnostic in self._session.runtime_diagnostics
            if diagnostic.stream == run_id
        )

    def _remove_diagnostics(self, diagnostics: Iterable[RuntimeDiagnostic]) -> None:
        self._diagnostics.publish_runtime_changes(
            self._session.runtime_diagnostics.remove_diagnostics(diagnostics)
        )

    async def _handle_traces(self, run: _Run, latest: StreamTraces) -> None:
        previous, run.latest = run.latest, latest
        if latest != previous and (latest.traces or previous.traces):
            # A separate task, so that an internal error does not end a long-lived shell's stream.
            await asyncio.wait([self._session.connection.start_task(self._explain_run(run))])

    async def _explain_run(self, run: _Run) -> None:
        session = self._session
        async with run.explain_lock:
            project = await self._resolve_project(run)
            latest, cwd = run.latest, run.cwd or str(project.root)
            try:
                run.failures = await session.workers.runs.submit_request(
                    project, ExplainTraces(latest.traces, cwd, waits_for_index=False)
                )
            except ForewarnError:
                return
            locatable = {
                _get_failure_key(f): f
                for f in run.failures
                if find_user_frame(f) or f.inferred_frames
            }
            if latest.burst_index != run.reported_burst:
                # Errors without a location, such as a logger's, do not replace a diagnostic.
                if not locatable:
                    return
                run.reported_keys, run.reported_burst = frozenset(), latest.burst_index
            new_failures = [
                failure for key, failure in locatable.items() if key not in run.reported_keys
            ]
            located = await self._create_diagnostics(run, project, new_failures)
            if self._runs.get(run.id) is run:
                self._update_diagnostics(run, locatable, located)

    async def _create_diagnostics(
        self, run: _Run, project: OpenProject, failures: Sequence[Failure]
    ) -> list[tuple[RuntimeDiagnostic, str]]:
        """Return each diagnostic for `failures`, with the file text that its spans refer to."""
        session, diagnostics = self._session, []
        buffers = {buffer.path: buffer for buffer in session.documents}
        locator = FrameLocator(buffers, run.id, run.end_time)
        for located in await session.executors.output.submit_job(
            lambda _: [frame for failure in failures for frame in locator.locate_frames(failure)]
        ):
            request, spans = FindFailingSpan(located.document, located.frame), None
            with suppress(ForewarnError):
                spans = await session.workers.runs.submit_request(project, request)
            diagnostics.append((located.create_diagnostic(run.id, spans), located.document.text))
        return diagnostics

    def _update_diagnostics(
        self,
        run: _Run,
        locatable: dict[Hashable, Failure],
        located: Sequence[tuple[RuntimeDiagnostic, str]],
    ) -> None:
        diagnostics, documents = self._session.runtime_diagnostics, self._session.documents
        run_diagnostics = [diagnostic for diagnostic in diagnostics if diagnostic.stream == run.id]
        changed_paths = {
            diagnostic.path
            for diagnostic in run_diagnostics
            if locatable.get(_get_failure_key(diagnostic.failure)) != diagnostic.failure
        }
        diagnostics.remove_diagnostics(
            diagnostic
            for diagnostic in run_diagnostics
            if _get_failure_key(diagnostic.failure) not in locatable
        )
        diagnostics.update_failures(run.id, lambda failure: locatable[_get_failure_key(failure)])
        run.reported_keys = frozenset(locatable)
        for diagnostic, text in located:
            current_text = documents.read_buffer(diagnostic.path).document.text
            if moved := DiagnosticRelocator(text, current_text).relocate_diagnostic(diagnostic):
                diagnostics.add_diagnostic(moved, current_text)
                changed_paths.add(diagnostic.path)
        self._diagnostics.publish_runtime_changes(changed_paths)

    async def _resolve_project(self, run: _Run) -> OpenProject:
        """Return the project of the failed program, which may be outside the working directory."""
        session = self._session
        if notebook := session.documents.find_by_uri(run.id):
            return await session.projects.resolve_project(notebook.path)
        frame_paths = (
            frame.path for trace in reversed(run.latest.traces) for frame in trace.frames
        )
        for path in (*frame_paths, "."):
            path = os.path.normpath(Path(run.cwd or session.options.first_folder, path))
            if session.options.find_workspace_folder(path) and os.path.exists(path):
                return await session.projects.resolve_project(path)
        return await session.projects.resolve_main_project()


def _get_failure_key(failure: Failure) -> Hashable:
    return failure.message, find_user_frame(failure), failure.inferred_frames
