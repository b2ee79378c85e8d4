"""JSON-RPC over standard input and output, built on pygls. Every request gets a response."""

from __future__ import annotations

import asyncio
import logging
import sys
import threading
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, BinaryIO, cast

import attrs
from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol, default_converter
from pygls.server import JsonRPCServer

from forewarn.base.internal_errors import log_internal_error
from forewarn.base.worker_process import detach_standard_streams
from forewarn.render.text import sanitize_text

OUTPUT_METHOD = "forewarn/output"
STATUS_METHOD = "forewarn/status"

# pygls logs the parameters of messages, and terminal output can hold secrets.
logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)


@attrs.define
class OutputParams:
    stream: str
    text: str = ""
    cwd: str | None = None
    done: bool = False


@attrs.define
class _OutputNotification:
    params: OutputParams
    method: str
    jsonrpc: str


@attrs.define
class _InitializeRequest:
    """Keeps `params` as JSON, so that a capability unknown to lsprotocol cannot stop the server."""

    id: int | str
    params: dict[str, Any]
    method: str
    jsonrpc: str


_CUSTOM_MESSAGE_TYPES = {OUTPUT_METHOD: _OutputNotification, types.INITIALIZE: _InitializeRequest}


def sanitize_popup_text(message: str) -> str:
    """Return `message` with its links disabled, as VS Code would follow `[label](command:...)`."""
    return sanitize_text(message).replace("](", "] (")


class Connection(JsonRPCProtocol):
    """The protocol without pygls's document store, which splits lines where editors do not.

    Messages are read in a thread of their own and handled, in order, on the event loop.
    """

    def __init__(self, server: JsonRPCServer, converter: Any) -> None:
        super().__init__(server, converter)
        self.loop = asyncio.get_running_loop()
        self.closed = asyncio.Event()
        self.is_initialized = False
        self.is_shut_down = False
        self.on_activity: Callable[[], None] = lambda: None
        self.on_internal_error: Callable[[BaseException], None] = lambda error: None
        self._tasks: set[asyncio.Task[None]] = set()

    def register_handlers(self, handlers: Mapping[str, Callable[[Any], object]]) -> None:
        self.fm.features.update(handlers)

    def start_task(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `coroutine` in the background. Its exception affects no other task."""
        task = self.loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._handle_task_done)
        return task

    async def request_client(self, method: str, params: object = None) -> Any:
        """Send a request and return the client's result, or None if it responds with an error."""
        with suppress(JsonRpcException):
            return await self.send_request_async(method, params)
        return None

    def show_message(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.notify(
            types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, sanitize_popup_text(message))
        )

    def show_warning(self, message: str) -> None:
        self.show_message(f"forewarn: {message}", types.MessageType.Warning)

    def report_internal_error(self, error: BaseException) -> None:
        """Log `error` and show it to the user. Any thread may call this."""
        log_internal_error(error)
        self.loop.call_soon_threadsafe(self.on_internal_error, error)

    def structure_value(self, value: object, target_type: Any) -> Any:
        return self._converter.structure(value, target_type)

    def start_listening(self) -> None:
        self.loop.set_exception_handler(self._handle_loop_error)
        threading.excepthook = self._handle_thread_error
        reader, writer = detach_standard_streams()
        self.set_writer(_MessageWriter(writer, self.closed.set))
        threading.Thread(
            target=self._read_messages, args=(reader,), name="reader", daemon=True
        ).start()

    def get_message_type(self, method: str) -> type[Any] | None:
        return _CUSTOM_MESSAGE_TYPES.get(method) or types.METHOD_TO_TYPES.get(method, (None,))[0]

    def get_result_type(self, method: str) -> type[Any] | None:
        return types.METHOD_TO_TYPES.get(method, (None, None))[1]

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        # pygls calls this for every nested object; `_receive_message` structures only whole
        # messages.
        return data

    def handle_message(self, message: Any) -> None:
        self.loop.call_soon_threadsafe(self._receive_message, message)

    def _handle_loop_error(self, _: object, context: Mapping[str, Any]) -> None:
        """Report the exception of a callback, or of a future that nothing awaits."""
        if error := context.get("exception"):
            self.report_internal_error(error)

    def _handle_thread_error(self, failure: threading.ExceptHookArgs) -> None:
        if failure.exc_value:
            self.report_internal_error(failure.exc_value)

    def _read_messages(self, reader: BinaryIO) -> None:
        def reject_invalid_json(*_: object) -> None:
            code = types.ErrorCodes.ParseError
            self.loop.call_soon_threadsafe(
                self._reject_request, None, code, "the message is not JSON"
            )

        try:
            io_.run(threading.Event(), reader, self, error_handler=reject_invalid_json)
        except (OSError, MemoryError, OverflowError, ValueError) as error:
            print(f"forewarn: cannot read the next message: {error!r}", file=sys.stderr)
        finally:
            # A server that no longer reads must exit, so that the client reports the failure.
            self.loop.call_soon_threadsafe(self.closed.set)

    def _receive_message(self, data: object) -> None:
        codes = types.ErrorCodes
        if not isinstance(data, dict) or not isinstance(data.get("id"), int | str | None):
            self._reject_request(None, codes.InvalidRequest, "the message is not a JSON-RPC object")
            return
        method = data.get("method")
        if "method" not in data or method == types.EXIT:
            rejection = None
        elif data.get("jsonrpc") != self.VERSION or not isinstance(method, str):
            rejection = codes.InvalidRequest, "the message is not JSON-RPC 2.0"
        elif self.is_shut_down:
            rejection = codes.InvalidRequest, "the server has shut down"
        elif self.is_initialized and method == types.INITIALIZE:
            rejection = codes.InvalidRequest, "the server is already initialized"
        elif not self.is_initialized and method != types.INITIALIZE:
            rejection = codes.ServerNotInitialized, "initialize must come first"
        elif method not in self.fm.features and method != types.CANCEL_REQUEST:
            rejection = codes.MethodNotFound, f"no method named {method}"
        else:
            rejection = None
        if rejection is None:
            self.on_activity()
            try:
                super().handle_message(super().structure_message(data))
            except (JsonRpcException, AttributeError):
                rejection = codes.InvalidParams, f"invalid parameters for {method}"
        if rejection and "id" in data and "method" in data:
            self._reject_request(data["id"], *rejection)

    def _reject_request(self, request_id: int | str | None, code: int, message: str) -> None:
        error = {"code": code, "message": message}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})

    def _handle_task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.report_internal_error(error)


class _Endpoint(JsonRPCServer):
    def report_server_error(self, error: Exception, source: object) -> None:
        # The cause of an internal error is the exception that is currently being handled.
        cause = sys.exception()
        if cause and not isinstance(cause, JsonRpcException):
            cast(Connection, self.protocol).report_internal_error(cause)


class _MessageWriter:
    def __init__(self, stream: BinaryIO, on_broken_pipe: Callable[[], None]) -> None:
        self._stream = stream
        self._on_broken_pipe = on_broken_pipe

    def write(self, data: bytes) -> None:
        try:
            self._stream.write(data)
            self._stream.flush()
        except OSError:
            self._on_broken_pipe()

    def close(self) -> None:
        self._stream.close()


def create_connection() -> Connection:
    return cast(Connection, _Endpoint(Connection, default_converter).protocol)
