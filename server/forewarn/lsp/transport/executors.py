"""Single-threaded executors for slow work. Each has exclusive use of its jobs' data."""

from __future__ import annotations

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from forewarn.base.types import CancellationCheck, Cancelled, ForewarnError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _Job:
    function: Callable[[CancellationCheck], Any]
    future: asyncio.Future[Any]


class SerialExecutor:
    """Runs jobs one at a time, in order. An urgent job runs before the queued normal ones."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.get_running_loop()
        self._urgent_jobs: deque[_Job] = deque()
        self._normal_jobs: deque[_Job] = deque()
        self._condition = threading.Condition()
        self._is_stopping = False
        self._thread = threading.Thread(target=self._process_jobs, name=name, daemon=True)
        self._thread.start()

    def submit_job(
        self, function: Callable[[CancellationCheck], T], *, urgent: bool = False
    ) -> asyncio.Future[T]:
        """Queue `function`. Cancelling the future aborts it at its next cancellation check."""
        job = _Job(function, self._loop.create_future())
        with self._condition:
            (self._urgent_jobs if urgent else self._normal_jobs).append(job)
            self._condition.notify()
        return job.future

    def submit_detached_job(
        self, function: Callable[[CancellationCheck], object], *, urgent: bool = False
    ) -> None:
        """Queue a job that nothing awaits. Its exception goes to the event loop's handler."""
        self.submit_job(function, urgent=urgent).add_done_callback(
            lambda job: job.cancelled() or job.result()
        )

    def shut_down(self, timeout: float = 0) -> None:
        """Cancel all jobs, and wait up to `timeout` seconds for the running one to clean up."""
        with self._condition:
            self._is_stopping = True
            self._condition.notify()
        self._thread.join(timeout)

    def _process_jobs(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(
                    lambda: self._urgent_jobs or self._normal_jobs or self._is_stopping
                )
            if self._is_stopping:
                return
            self._run_job((self._urgent_jobs or self._normal_jobs).popleft())

    def _run_job(self, job: _Job) -> None:
        def check_cancelled() -> None:
            if self._is_stopping or job.future.cancelled():
                raise Cancelled

        try:
            check_cancelled()
            result = job.function(check_cancelled)
        except Cancelled:
            self._resolve_future(job, job.future.cancel, None)
        except Exception as error:
            if not self._is_stopping:
                self._loop.call_soon_threadsafe(_set_exception, job.future, error)
        else:
            self._resolve_future(job, job.future.set_result, result)

    def _resolve_future(self, job: _Job, setter: Callable[[Any], object], value: object) -> None:
        if not self._is_stopping:
            self._loop.call_soon_threadsafe(lambda: job.future.done() or setter(value))


def _set_exception(future: asyncio.Future[Any], error: Exception) -> None:
    if not future.done():
        future.set_exception(error)
    elif not isinstance(error, ForewarnError):
        # The job was cancelled, but an internal error must still reach the event loop's handler.
        raise error


class Executors:
    """Separate threads, so that output parsing and indexing delay neither hovers nor each other."""

    def __init__(self) -> None:
        self.output = SerialExecutor("output")
        self.index = SerialExecutor("index")

    def shut_down(self) -> None:
        self.output.shut_down()
        # Indexing needs time to terminate its worker processes.
        self.index.shut_down(timeout=1)
