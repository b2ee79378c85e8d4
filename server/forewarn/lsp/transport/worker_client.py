"""Sends requests to a worker process one at a time, by priority, and replaces it if it exits."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

from forewarn.base.types import ForewarnError
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.process import WorkerProcess
from forewarn.service.server_worker.requests import Envelope, Request, Response

T = TypeVar("T")

# After this many crashes, each within `_STABLE_SECONDS` of the last, every start is delayed.
_MAX_IMMEDIATE_RESTARTS = 3
_STABLE_SECONDS = 60.0
_RESTART_DELAY_SECONDS = 5.0
_EXPLAINER_IDLE_SECONDS = 120.0


class Priority(IntEnum):
    """A request interrupts one with a greater value, which is then sent again."""

    HOVER = 0
    EDITED_BUFFER = 1
    CODE_ACTION = 2
    NORMAL = 3
    BACKGROUND = 4


class WorkerError(ForewarnError):
    """A request raised an internal error, or its worker exited."""


@dataclass(slots=True)
class _Job:
    project: OpenProject
    request: Request[object]
    priority: Priority
    future: asyncio.Future[Any]
    reports_error: bool


class WorkerClient:
    """Starts its process on demand, and stops it after `idle_timeout` seconds without a request."""

    def __init__(
        self, process: WorkerProcess | None = None, idle_timeout: float | None = None
    ) -> None:
        """Pass a `process` that is already starting to use it first."""
        self._idle_timeout = idle_timeout
        self._idle_timer: asyncio.TimerHandle | None = None
        self._loop = asyncio.get_running_loop()
        self._process: WorkerProcess | None = None
        self._queued_jobs: list[_Job] = []
        self._running_job: _Job | None = None
        self._is_interrupted = False
        self._crash_count, self._crash_time = 0, 0.0
        self._restart_timer: asyncio.TimerHandle | None = None
        # Changes when the process ends, and with it everything that the process had cached.
        self.generation = 0
        self.resident_bytes = 0
        self.create_envelope: Callable[[OpenProject, Request[object]], Envelope]
        self.on_error: Callable[[str], None] = lambda description: None
        if process:
            self._attach_process(process)

    @property
    def is_idle(self) -> bool:
        return self._running_job is None and not self._queued_jobs

    @property
    def is_crashing(self) -> bool:
        is_recent = self._loop.time() < self._crash_time + _STABLE_SECONDS
        return is_recent and self._crash_count >= _MAX_IMMEDIATE_RESTARTS

    def submit_request(
        self,
        project: OpenProject,
        request: Request[T],
        priority: Priority = Priority.NORMAL,
        *,
        reports_error: bool = True,
    ) -> asyncio.Future[T]:
        """Queue `request`. Cancelling the future aborts it at its next cancellation check.

        The future may raise `ForewarnError`. If `reports_error`, a `WorkerError` also goes to
        `on_error`.
        """
        job = _Job(project, request, priority, self._loop.create_future(), reports_error)
        job.future.add_done_callback(lambda _: self._dispatch_jobs())
        self._queued_jobs.append(job)
        self._dispatch_jobs()
        return job.future

    def stop_process(self) -> None:
        """Kill the process. Call this when it is idle; the next request starts another."""
        if process := self._process:
            self._process, self.resident_bytes = None, 0
            self.generation += 1
            process.kill()

    def _dispatch_jobs(self) -> None:
        self._queued_jobs = [job for job in self._queued_jobs if not job.future.done()]
        next_job = min(self._queued_jobs, key=lambda job: job.priority, default=None)
        if self._idle_timer:
            self._idle_timer.cancel()
        if running := self._running_job:
            must_stop = running.future.done() or (next_job and next_job.priority < running.priority)
            if must_stop and self._process and not self._is_interrupted:
                self._is_interrupted = True
                self._process.cancel_request()
        elif next_job and not self._restart_timer:
            self._queued_jobs.remove(next_job)
            self._send_job(next_job)
        elif self._process and self._idle_timeout:
            self._idle_timer = self._loop.call_later(self._idle_timeout, self.stop_process)

    def _send_job(self, job: _Job) -> None:
        try:
            process = self._process or self._attach_process(WorkerProcess())
        except OSError as error:
            self._fail_job(job, f"cannot start an analysis process: {error}")
            return
        process.send_request(self.create_envelope(job.project, job.request))
        self._running_job, self._is_interrupted = job, False

    def _attach_process(self, process: WorkerProcess) -> WorkerProcess:
        self._process = process
        call_soon = self._loop.call_soon_threadsafe
        process.start_listening(
            lambda response: call_soon(self._handle_response, process, response),
            lambda status: call_soon(self._handle_exit, process, status),
        )
        return process

    def _handle_response(self, process: WorkerProcess, response: Response) -> None:
        if process is not self._process or not (job := self._running_job):
            return
        self._running_job, self.resident_bytes = None, response.resident_bytes
        if response.outcome == "internal-error":
            self._fail_job(job, str(response.value))
        elif response.outcome == "cancelled" or job.future.done():
            self._queued_jobs.insert(0, job)
        elif response.outcome == "rejected":
            job.future.set_exception(ForewarnError(response.value))
        else:
            job.future.set_result(response.value)
        self._dispatch_jobs()

    def _handle_exit(self, process: WorkerProcess, status: int) -> None:
        if process is not self._process:
            return
        self.stop_process()
        now = self._loop.time()
        is_repeated = now < self._crash_time + _STABLE_SECONDS
        self._crash_count, self._crash_time = self._crash_count + 1 if is_repeated else 1, now
        if self.is_crashing:
            self._restart_timer = self._loop.call_later(_RESTART_DELAY_SECONDS, self._resume_jobs)
        job, self._running_job = self._running_job, None
        if job:
            self._fail_job(job, f"the analysis process crashed or timed out (status {status})")
        self._dispatch_jobs()

    def _resume_jobs(self) -> None:
        self._restart_timer = None
        self._dispatch_jobs()

    def _fail_job(self, job: _Job, description: str) -> None:
        if job.reports_error or job.future.done():
            self.on_error(description)
        if not job.future.done():
            job.future.set_exception(WorkerError(description))


class Workers:
    """Explaining cannot be interrupted, so it has its own processes, which start on demand."""

    def __init__(self, analysis_process: WorkerProcess | None) -> None:
        self.analysis = WorkerClient(analysis_process)
        # Explains runs with what is indexed so far.
        self.runs = WorkerClient(idle_timeout=_EXPLAINER_IDLE_SECONDS)
        # Explains the text of a command, for which it may wait for the index.
        self.commands = WorkerClient(idle_timeout=_EXPLAINER_IDLE_SECONDS)

    def list_clients(self) -> list[WorkerClient]:
        return [self.analysis, self.runs, self.commands]
