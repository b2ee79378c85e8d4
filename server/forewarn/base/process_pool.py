"""A pool of worker processes in which a crash or a timeout fails one request only.

Workers are new interpreters, never forks, so a process with threads may use the pool. Each runs
`base.worker_process.serve_requests`.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from forewarn.base.types import ForewarnError

T = TypeVar("T")

# Waits are polled, so that cancellation and, on Windows, Ctrl-C take effect.
_POLL_SECONDS = 0.05
_EXIT_TIMEOUT_SECONDS = 1
_PIPE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)


@dataclass(frozen=True, slots=True)
class WorkerOptions:
    command: Sequence[str]
    # Completes "a process for ..." in error messages.
    purpose: str
    # Seconds that one request may take.
    timeout: float
    inherits_stderr: bool = False


class WorkerExitedError(Exception):
    """A worker process exited before it sent a response."""

    def __init__(self, exit_code: int, timed_out: bool) -> None:
        super().__init__(exit_code, timed_out)
        self.exit_code = exit_code
        self.timed_out = timed_out


class Worker:
    """One slot of a pool. Its process starts on the first request, and again after an exit."""

    def __init__(self, index: int, options: WorkerOptions) -> None:
        self.index = index
        self._options = options
        self._process: subprocess.Popen[bytes] | None = None
        # Orders `cancel`, which another thread calls, with the start of a process.
        self._lock = threading.Lock()
        self._is_cancelled = False

    def send_request(self, request: object) -> Any:
        """Return the response to `request`, or raise `WorkerExitedError`.

        Raise `ForewarnError` if no process can be started.
        """
        process = self._process or self._start_process()
        assert process.stdin and process.stdout
        timeout = self._options.timeout
        deadline = time.monotonic() + timeout
        try:
            pickle.dump((request, timeout), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except _PIPE_ERRORS:
            timed_out = time.monotonic() >= deadline
        # The pipes close before the exit code is available.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_TIMEOUT_SECONDS)
        self.stop_process()
        raise WorkerExitedError(process.returncode, timed_out)

    def cancel(self) -> None:
        """Fail the current request and all later ones. Any thread may call this."""
        with self._lock:
            self._is_cancelled = True
            if process := self._process:
                process.kill()

    def stop_process(self) -> None:
        """Kill the process, close its pipes and wait for it."""
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass

    def _start_process(self) -> subprocess.Popen[bytes]:
        command, purpose = self._options.command, self._options.purpose
        with self._lock:
            if self._is_cancelled:
                raise ForewarnError(f"{purpose} has been stopped")
            try:
                process = self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=None if self._options.inherits_stderr else subprocess.DEVNULL,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                raise ForewarnError(f"cannot start a process for {purpose}: {error}") from None
        assert process.stdout
        try:
            # The handshake tells a broken installation from a request that crashes its worker.
            pickle.load(process.stdout)
        except _PIPE_ERRORS:
            self.stop_process()
            message = f"a process for {purpose} exited during start-up: {' '.join(command)}"
            raise ForewarnError(message) from None
        return process


class ProcessPool:
    """Runs tasks on threads, each of which owns one `Worker`. No process outlives the context."""

    def __init__(self, options: WorkerOptions, worker_count: int) -> None:
        self._workers = [Worker(index, options) for index in range(worker_count)]
        self._unassigned_workers = self._workers[::-1]
        self._thread_state = threading.local()
        self._executor = ThreadPoolExecutor(worker_count, options.purpose, self._assign_worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.cancel()
        self._executor.shutdown()
        for worker in self._workers:
            worker.stop_process()

    def submit(self, task: Callable[[Worker], T]) -> Future[T]:
        """Queue `task`, to be called with the first idle worker."""
        return self._executor.submit(lambda: task(self._thread_state.worker))

    def _assign_worker(self) -> None:
        self._thread_state.worker = self._unassigned_workers.pop()


def build_worker_command(module_name: str) -> tuple[str, ...]:
    """Return the command line that calls `main` of `module_name` in a new interpreter."""
    # -P keeps the working directory, which may be the user's project, off the module path.
    flags = ["-P", "-X", f"utf8={sys.flags.utf8_mode}"]
    flags += ["-E"] if sys.flags.ignore_environment else []
    flags += ["-s"] if sys.flags.no_user_site else []
    # The parent handles SIGINT. It is ignored before the imports, which it could interrupt.
    ignore_interrupt = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
    return sys.executable, *flags, "-c", f"{ignore_interrupt}; import {module_name} as m; m.main()"


def wait_for_result(future: Future[T], check_cancelled: Callable[[], None]) -> T:
    """Return the result of `future`, calling `check_cancelled` periodically until it is done."""
    while True:
        check_cancelled()
        if wait([future], _POLL_SECONDS).done:
            return future.result()


def iterate_results(futures: Collection[Future[T]]) -> Iterator[T]:
    """Yield the results of `futures` in order of completion."""
    completed: SimpleQueue[Future[T]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(completed.put)
    remaining_count = len(futures)
    while remaining_count:
        try:
            future = completed.get(timeout=_POLL_SECONDS)
        except Empty:
            continue
        remaining_count -= 1
        yield future.result()
