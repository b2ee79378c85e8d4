"""The child's side of a worker process: pickled requests on stdin, responses on stdout.

The parent sends `(request, timeout)` and waits for the response before it sends another. Meanwhile
it may send `CANCELLATION`.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import sys
import threading
from collections.abc import Callable
from typing import Any, BinaryIO, NoReturn

from forewarn.base.types import Cancelled

CANCELLATION = None


class RequestInbox:
    """Holds the parent's latest request, and whether the parent has cancelled it."""

    def __init__(self) -> None:
        self._message: tuple[object, float] = None, 0
        self._has_request = threading.Event()
        self._is_cancelled = False

    def check_cancelled(self) -> None:
        if self._is_cancelled:
            raise Cancelled

    def wait_for_request(self, timeout: float) -> bool:
        """Return whether a request arrives within `timeout` seconds."""
        return self._has_request.wait(timeout)

    def take_request(self) -> tuple[object, float]:
        self._has_request.wait()
        self._has_request.clear()
        return self._message

    def read_messages(self, stream: BinaryIO) -> NoReturn:
        """Exit, even during a request, when `stream` closes: the parent has finished or died."""
        try:
            while True:
                message = pickle.load(stream)
                self._is_cancelled = message is CANCELLATION
                if not self._is_cancelled:
                    self._message = message
                    self._has_request.set()
        finally:
            os._exit(0)


def detach_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Return private copies of stdin and stdout, which no `print` or child process can use."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as null_device:
        os.dup2(null_device.fileno(), 0)
    os.dup2(2, 1)
    return reader, writer


def serve_requests(
    handle_request: Callable[[Any], object],
    inbox: RequestInbox | None = None,
    on_idle: Callable[[], None] = lambda: None,
) -> NoReturn:
    """Respond to each request with the result of `handle_request`, until stdin closes.

    `on_idle` is called after each response. The process exits with status 1 if a request raises or
    exceeds its timeout.
    """
    try:
        _run_request_loop(handle_request, inbox or RequestInbox(), on_idle)
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        # An ordinary exit would wait for the reader thread's lock on stdin.
        os._exit(1)


def _run_request_loop(
    handle_request: Callable[[Any], object], inbox: RequestInbox, on_idle: Callable[[], None]
) -> None:
    request_pipe, response_pipe = detach_standard_streams()
    sys.stdout = sys.stderr
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    threading.Thread(target=inbox.read_messages, args=[request_pipe], daemon=True).start()
    # The first response is the handshake.
    response: object = None
    while True:
        try:
            pickle.dump(response, response_pipe)
            response_pipe.flush()
        except OSError:
            return
        on_idle()
        request, timeout = inbox.take_request()
        # This watchdog needs no GIL, so it also ends a hang in native code.
        faulthandler.dump_traceback_later(timeout, file=null_descriptor, exit=True)
        response = handle_request(request)
        faulthandler.cancel_dump_traceback_later()
