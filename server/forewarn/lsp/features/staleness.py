"""Polls for results that are stale although their buffer was not edited, and checks them again."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from forewarn.base.types import ForewarnError
from forewarn.lsp.features.diagnostics import DiagnosticsProvider
from forewarn.lsp.state.session import Session
from forewarn.lsp.state.worker_memory import MemoryLimiter
from forewarn.lsp.transport.worker_client import Priority
from forewarn.service.server_worker.requests import FindStaleDocuments

# Seconds until a poll, after the last change to a buffer and after any other message.
_CHANGE_DELAY, _ACTIVITY_DELAY = 0.5, 1.0
# Without a message, the interval between polls doubles from the first to the second.
_MIN_IDLE_INTERVAL, _MAX_IDLE_INTERVAL = 4.0, 32.0


class StalenessPoller:
    def __init__(self, session: Session, diagnostics: DiagnosticsProvider) -> None:
        self._session = session
        self._diagnostics = diagnostics
        self._memory = MemoryLimiter(session.workers.analysis, session.documents)
        self._timer: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None

    def handle_activity(self) -> None:
        deadline = self._session.connection.loop.time() + _ACTIVITY_DELAY
        if self._timer is None or self._timer.when() > deadline:
            self._schedule_poll(_ACTIVITY_DELAY)

    def handle_buffer_change(self) -> None:
        """Poll at the next pause in typing, so that no poll delays the check of an edit."""
        self._memory.measure_open_text()
        self._schedule_poll(_CHANGE_DELAY)

    def _schedule_poll(self, delay: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._session.connection.loop.call_later(delay, self._start_poll, delay)

    def _start_poll(self, elapsed: float) -> None:
        session, self._timer = self._session, None
        if any(session.documents) or elapsed < _MIN_IDLE_INTERVAL:
            self._schedule_poll(min(max(2 * elapsed, _MIN_IDLE_INTERVAL), _MAX_IDLE_INTERVAL))
        if elapsed >= _MIN_IDLE_INTERVAL:
            # Only the user's activity starts a worker that keeps crashing.
            if session.workers.analysis.is_crashing:
                return
            session.projects.schedule_refresh()
            self._memory.restart_worker_if_large()
        if self._task is None or self._task.done():
            self._task = session.connection.start_task(self._recheck_stale_buffers())

    async def _recheck_stale_buffers(self) -> None:
        session = self._session
        self._diagnostics.recheck_untracked_buffers()
        for project in self._diagnostics.list_tracked_projects():
            with suppress(ForewarnError):
                paths = await session.workers.analysis.submit_request(
                    project, FindStaleDocuments(), Priority.BACKGROUND
                )
                self._diagnostics.recheck_buffers(paths)
