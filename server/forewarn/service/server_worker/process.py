"""The server's handle on one worker. It imports little, so that the process starts early."""

from __future__ import annotations

import pickle
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from forewarn.base.process_pool import build_worker_command
from forewarn.base.worker_process import CANCELLATION

WORKER_MODULE = "forewarn.service.server_worker.main"
# Only guards against a hang: step budgets end an analysis much earlier.
REQUEST_TIMEOUT_SECONDS = 600.0
_EXIT_TIMEOUT_SECONDS = 1


class WorkerProcess:
    """Threads do the reading and writing, so no method blocks on the process."""

    def __init__(self) -> None:
        """Start the process. Raise `OSError` if that fails."""
        self._process = subprocess.Popen(
            build_worker_command(WORKER_MODULE),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        # Empty bytes end the writer thread.
        self._outbox: SimpleQueue[bytes] = SimpleQueue()

    def start_listening(
        self, on_response: Callable[[Any], object], on_exit: Callable[[int], object]
    ) -> None:
        """Call `on_response` with each response and `on_exit` with the status, from a thread."""
        threading.Thread(target=self._write_messages, daemon=True).start()
        threading.Thread(
            target=self._read_responses, args=(on_response, on_exit), daemon=True
        ).start()

    def send_request(self, request: object) -> None:
        self._outbox.put(pickle.dumps((request, REQUEST_TIMEOUT_SECONDS)))

    def cancel_request(self) -> None:
        self._outbox.put(pickle.dumps(CANCELLATION))

    def kill(self) -> None:
        self._process.kill()

    def _write_messages(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while message := self._outbox.get():
                pipe.write(message)
                pipe.flush()

    def _read_responses(
        self, on_response: Callable[[Any], object], on_exit: Callable[[int], object]
    ) -> None:
        assert self._process.stdout
        # A truncated or damaged pickle can raise almost any exception.
        with suppress(Exception), self._process.stdout as pipe:
            _handshake = pickle.load(pipe)
            while True:
                on_response(pickle.load(pipe))
        # The pipe closes before the exit status is available.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_TIMEOUT_SECONDS)
        self.kill()
        self._outbox.put(b"")
        on_exit(self._process.wait())
