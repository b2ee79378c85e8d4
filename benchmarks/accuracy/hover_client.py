"""A minimal LSP client that requests hovers over stdio."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from benchmarks.accuracy.case_files import Json
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.runner import DEFAULT_TIMEOUT_SECONDS, Runner


class HoverClient:
    def __init__(self, server_input: IO[bytes], server_output: IO[bytes]) -> None:
        self._server_input = server_input
        self._server_output = server_output
        self._request_id = 0

    def initialize_server(self, root: Path, python: str | None) -> None:
        parameters = {
            "processId": None,
            "rootUri": root.as_uri(),
            "initializationOptions": {"python": python},
            "capabilities": {"textDocument": {"hover": {"contentFormat": ["markdown"]}}},
        }
        self._send_request("initialize", parameters)
        self._send_message({"method": "initialized", "params": {}})

    def request_hover(self, path: Path, source: str, line: int, character: int) -> str:
        """Return the Markdown of the hover at a 0-based position, or "" if there is none."""
        identifier = {"uri": path.as_uri()}
        item = {**identifier, "languageId": "python", "version": 1, "text": source}
        self._send_message({"method": "textDocument/didOpen", "params": {"textDocument": item}})
        parameters = {"textDocument": identifier}
        position = {"line": line, "character": character}
        hover = self._send_request("textDocument/hover", {**parameters, "position": position})
        self._send_message({"method": "textDocument/didClose", "params": parameters})
        return str(hover["contents"]["value"]) if hover else ""

    def _send_message(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server_input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server_input.flush()

    def _read_message(self) -> Json:
        content_length = 0
        while (header := self._server_output.readline()).strip():
            if header.lower().startswith(b"content-length"):
                content_length = int(header.split(b":")[1])
        if not content_length:
            raise BenchmarkError("the language server exited or timed out before it responded")
        return dict(json.loads(self._server_output.read(content_length)))

    def _send_request(self, method: str, parameters: Json) -> Any:
        self._request_id += 1
        self._send_message({"id": self._request_id, "method": method, "params": parameters})
        while True:
            message = self._read_message()
            if "method" not in message and message["id"] == self._request_id:
                return message.get("result")
            if "method" in message and "id" in message:
                self._send_message({"id": message["id"], "result": None})


@contextmanager
def start_server(runner: Runner, root: Path) -> Iterator[HoverClient]:
    """Run `forewarn serve` in `root`, and yield its initialized client."""
    with subprocess.Popen(
        [*runner.command, "serve"],
        cwd=root,
        env={**os.environ, **runner.environment_variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdin and process.stdout
        watchdog = threading.Timer(DEFAULT_TIMEOUT_SECONDS, process.kill)
        watchdog.start()
        try:
            client = HoverClient(process.stdin, process.stdout)
            client.initialize_server(root, runner.python)
            yield client
        finally:
            watchdog.cancel()
            process.kill()
