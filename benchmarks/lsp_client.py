"""Drives forewarn and its peers over stdio.

Put jedi-language-server, basedpyright and ty on PATH, or pass their directory with --peers.
"""

from __future__ import annotations

import argparse
import ast
import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measurement import FOREWARN, create_isolated_env, measure_command

Json = dict[str, Any]

INPUTS = Path(__file__).parent / "inputs"
EMPTY_PYGLS = "from pygls.lsp.server import LanguageServer; LanguageServer('empty', '0').start_io()"
LOCAL_SERVERS = {
    "forewarn": [*FOREWARN, "serve"],
    "empty pygls": [sys.executable, "-c", EMPTY_PYGLS],
}
PEERS = {
    "jedi-language-server": ["jedi-language-server"],
    "basedpyright": ["basedpyright-langserver", "--stdio"],
    "ty": ["ty", "server"],
}
CAPABILITIES = {
    "workspace": {"configuration": True, "workspaceFolders": True},
    "window": {"workDoneProgress": True},
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "publishDiagnostics": {"versionSupport": True, "relatedInformation": True},
    },
}
# The response timeout, and how long a server must use no CPU to count as idle.
TIMEOUT_SECONDS, IDLE_INTERVAL_SECONDS = 300, 0.5
SAMPLE_INTERVAL_SECONDS = 0.1


class BenchmarkContext:
    """A Python environment that forewarn has indexed."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args = args
        self.scratch = scratch
        environment = str(Path(args.python).parents[1])
        self.env = create_isolated_env(args.keep or scratch) | {"VIRTUAL_ENV": environment}
        measure_command([*FOREWARN, "index"], scratch, self.env)

    def copy_input(self, name: str) -> Path:
        """Copy the input file `name` to a new directory, and return its path."""
        return Path(shutil.copy(INPUTS / name, tempfile.mkdtemp(dir=self.scratch)))

    def get_command(self, name: str) -> list[str]:
        if name in LOCAL_SERVERS:
            return LOCAL_SERVERS[name]
        program, *arguments = PEERS[name]
        executable = shutil.which(program, path=self.args.peers)
        return [executable or sys.exit(f"{program} is not installed"), *arguments]


class Server:
    """A server, and the one document that is open in it."""

    def __init__(
        self,
        bench: BenchmarkContext,
        name: str,
        root: Path,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.text = ""
        self.is_in_progress = False
        # None until the current version has some.
        self.diagnostics: list[Json] | None = None
        self._bench, self.name = bench, name
        self._document: Json = {}
        self._notebook: Json = {}
        self._request_count = self._version = 0
        self._changed_at = 0.0
        self._messages: queue.SimpleQueue[tuple[float, Json | None]] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            bench.get_command(name),
            cwd=root,
            env={**bench.env, **(variables or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        threading.Thread(target=self._read_messages, daemon=True).start()
        folders = [{"uri": root.as_uri(), "name": "project"}]
        self.send_request(
            "initialize",
            processId=os.getpid(),
            capabilities=CAPABILITIES,
            rootUri=root.as_uri(),
            workspaceFolders=folders,
        )
        self.send_notification("initialized")

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._list_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()

    def open_document(self, file: Path) -> None:
        language = "rust" if file.suffix == ".rs" else "python"
        item = self._track_document(file.as_uri(), language, file.read_text(encoding="utf-8"))
        self.send_notification("textDocument/didOpen", textDocument=item)

    def open_notebook(self, file: Path, cell_index: int) -> None:
        """Open the notebook `file`. Edits and diagnostics then refer to `cell_index`."""
        sources = [cell["source"] for cell in json.loads(file.read_bytes())["cells"]]
        items = [
            {"uri": f"cell:{number}", "languageId": "python", "version": 1, "text": source}
            for number, source in enumerate(sources)
        ]
        self._track_document(items[cell_index]["uri"], "python", sources[cell_index])
        self._notebook = {"uri": file.as_uri(), "version": 1}
        cells = [{"kind": 2, "document": item["uri"]} for item in items]
        notebook = {**self._notebook, "notebookType": "jupyter-notebook", "cells": cells}
        self.send_notification(
            "notebookDocument/didOpen", notebookDocument=notebook, cellTextDocuments=items
        )

    def replace_text(self, old: str, new: str) -> None:
        start = self.text.index(old)
        edit_range = {"start": self._to_position(start), "end": self._to_position(start + len(old))}
        self.text = self.text.replace(old, new, 1)
        self._version += 1
        self.diagnostics = None
        document = {**self._document, "version": self._version}
        changes = [{"range": edit_range, "text": new}]
        if document["uri"].startswith("cell:"):
            change = {"cells": {"textContent": [{"document": document, "changes": changes}]}}
            self.send_notification(
                "notebookDocument/didChange", notebookDocument=self._notebook, change=change
            )
        else:
            self.send_notification(
                "textDocument/didChange", textDocument=document, contentChanges=changes
            )

    def time_edit(self, old: str, new: str) -> float:
        """Replace `old` with `new`, and return the milliseconds until the final diagnostics.

        Those are the first for the new version that no later ones differ from.
        """
        start = time.perf_counter()
        self.replace_text(old, new)
        self.wait_for_diagnostics()
        self.wait_until_idle()
        return (self._changed_at - start) * 1000

    def count_errors(self) -> int:
        return sum(diagnostic.get("severity") == 1 for diagnostic in self.diagnostics or ())

    def find_position(self, text: str) -> Json:
        return self._to_position(self.text.index(text))

    def request_hover(self, position: Json) -> Any:
        return self.send_request(
            "textDocument/hover", textDocument=self._document, position=position
        )

    def request_code_actions(self, position: Json) -> Any:
        return self.send_request(
            "textDocument/codeAction",
            textDocument=self._document,
            range={"start": position, "end": position},
            context={"diagnostics": [], "triggerKind": 1},
        )

    def wait_for_diagnostics(self, count: int | None = None) -> None:
        self._wait_until(
            lambda: self.diagnostics is not None and count in (None, len(self.diagnostics))
        )

    def wait_for_progress(self) -> None:
        self._wait_until(lambda: self.is_in_progress)

    def wait_until_idle(self) -> None:
        """Wait until the server uses no CPU, then process all pending messages."""
        before, deadline = -1.0, time.monotonic() + TIMEOUT_SECONDS
        while (
            now := self.get_cpu_seconds()
        ) - before > IDLE_INTERVAL_SECONDS / 20 and time.monotonic() < deadline:
            before = now
            time.sleep(IDLE_INTERVAL_SECONDS)
        while not self._messages.empty():
            self._receive_message()

    def get_cpu_seconds(self) -> float:
        return self._sum_over_processes(lambda process: sum(process.cpu_times()[:2]))

    def get_rss_megabytes(self) -> float:
        return self._sum_over_processes(lambda process: process.memory_info().rss) / 1e6

    @contextmanager
    def sample_memory(self) -> Iterator[list[float]]:
        """Yield a list to which a thread appends the resident megabytes while the block runs."""
        samples, is_done = [self.get_rss_megabytes()], threading.Event()

        def append_samples() -> None:
            while not is_done.wait(SAMPLE_INTERVAL_SECONDS):
                samples.append(self.get_rss_megabytes())

        thread = threading.Thread(target=append_samples)
        thread.start()
        try:
            yield samples
        finally:
            is_done.set()
            thread.join()

    def send_notification(self, method: str, **params: object) -> None:
        self._send_message(method=method, params=params)

    def send_request(self, method: str, **params: object) -> Any:
        self._request_count += 1
        self._send_message(id=self._request_count, method=method, params=params)
        while (
            "method" in (message := self._receive_message()) or message["id"] != self._request_count
        ):
            pass
        return message.get("result")

    def _track_document(self, uri: str, language: str, text: str) -> Json:
        self._document, self.text, self._version, self.diagnostics = {"uri": uri}, text, 1, None
        return {"uri": uri, "languageId": language, "version": 1, "text": text}

    def _to_position(self, offset: int) -> Json:
        line_start = self.text.rfind("\n", 0, offset) + 1
        return {"line": self.text.count("\n", 0, offset), "character": offset - line_start}

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._receive_message()

    def _list_processes(self) -> list[psutil.Process]:
        process = psutil.Process(self._process.pid)
        return [*process.children(recursive=True), process]

    def _sum_over_processes(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in self._list_processes():
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total

    def _send_message(self, **message: object) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _read_messages(self) -> None:
        """Queue each message with its arrival time. This runs in a thread."""
        stream, length = self._process.stdout, 0
        assert stream
        for line in stream:
            if line.lower().startswith(b"content-length"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                with suppress(ValueError):
                    self._messages.put((time.perf_counter(), json.loads(stream.read(length))))
        self._messages.put((0, None))

    def _receive_message(self) -> Json:
        try:
            received_at, message = self._messages.get(timeout=TIMEOUT_SECONDS)
        except queue.Empty:
            sys.exit(f"{self.name} did not send the expected message in {TIMEOUT_SECONDS} seconds")
        if message is None:
            sys.exit(f"{self.name} has exited")
        method, params = message.get("method"), message.get("params") or {}
        if method == "textDocument/publishDiagnostics":
            is_latest = params.get("version") in (None, self._version)
            if is_latest and params["uri"] == self._document.get("uri"):
                if params["diagnostics"] != self.diagnostics:
                    self._changed_at = received_at
                self.diagnostics = params["diagnostics"]
        elif method == "$/progress":
            self.is_in_progress = params["value"]["kind"] != "end"
        elif method == "workspace/configuration":
            python = {"pythonPath": self._bench.args.python}
            sections = (item.get("section") for item in params["items"])
            self._send_message(
                id=message["id"], result=[python if s == "python" else {} for s in sections]
            )
        elif method and "id" in message:
            self._send_message(id=message["id"], result=None)
        return message


def find_call_positions(file: Path) -> list[Json]:
    """Return the position of the last character of each callee in `file`, in source order."""
    nodes = ast.walk(ast.parse(file.read_bytes()))
    names = [node.func for node in nodes if isinstance(node, ast.Call)]
    ends = sorted(((name.end_lineno or 1) - 1, (name.end_col_offset or 1) - 1) for name in names)
    return [{"line": line, "character": character} for line, character in ends]


def create_argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--python", required=True, type=os.path.abspath, help="a venv's, with torch and pandas"
    )
    parser.add_argument("--peers", type=os.path.abspath, help="the peers' bin directory")
    parser.add_argument(
        "--keep", type=lambda path: Path(path).absolute(), help="a directory for the index"
    )
    return parser


@contextmanager
def open_benchmark(parser: argparse.ArgumentParser) -> Iterator[BenchmarkContext]:
    with tempfile.TemporaryDirectory() as scratch:
        yield BenchmarkContext(parser.parse_args(), Path(scratch))
