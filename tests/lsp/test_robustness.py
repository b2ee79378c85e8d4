"""Invalid messages, a disconnected client, and the server's resource use."""

import asyncio
import json
import queue
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from lsprotocol import types

from tests.lsp import sample_library
from tests.lsp.editor import FOREWARN_COMMAND, wait_until


class RawClient:
    """A JSON-RPC client that can send malformed messages."""

    def __init__(self, command):
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies = queue.Queue()
        threading.Thread(target=self._read_replies, daemon=True).start()

    def send_message(self, message):
        body = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def send_notification(self, method, params):
        self.send_message({"jsonrpc": "2.0", "method": method, "params": params})

    def send_request(self, method, params):
        self.send_message({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self.receive_reply()

    def receive_reply(self):
        return self._replies.get(timeout=60)

    def initialize_server(self, root, **params):
        reply = self.send_request(
            "initialize", {"rootUri": root.as_uri(), "capabilities": {}, **params}
        )
        assert "result" in reply
        self.send_notification("initialized", {})

    def open_document(self, path, text):
        item = {"uri": path.as_uri(), "languageId": "python", "version": 1, "text": text}
        self.send_notification("textDocument/didOpen", {"textDocument": item})

    def _read_replies(self):
        while header := self.server.stdout.readline():
            while self.server.stdout.readline().strip():
                pass
            message = json.loads(self.server.stdout.read(int(header.split(b":")[1])))
            if "method" not in message:
                self._replies.put(message)


@pytest.fixture
def raw_client():
    client = RawClient([*FOREWARN_COMMAND, "serve"])
    with client.server:
        yield client
        client.server.kill()


def list_indexing_workers(*servers):
    workers = []
    for child in (child for server in servers for child in server.children()):
        with suppress(psutil.NoSuchProcess):
            workers += [child] if "import forewarn.index." in " ".join(child.cmdline()) else []
    return workers


def test_invalid_requests_get_errors_and_do_not_affect_later_responses(raw_client, project):
    codes, document = types.ErrorCodes, {"uri": (project / "app.py").as_uri()}
    hover_params = {"textDocument": document, "position": {"line": 5, "character": 30}}

    def get_error_code(reply):
        return reply["error"]["code"]

    assert (
        get_error_code(raw_client.send_request("textDocument/hover", hover_params))
        == codes.ServerNotInitialized
    )
    raw_client.initialize_server(
        project, capabilities={"textDocument": {"hover": 7}, "general": [], "new": 1}
    )
    raw_client.open_document(project / "app.py", sample_library.FAILING_SOURCE)
    before = raw_client.send_request("textDocument/hover", hover_params)
    assert "too wet" in before["result"]["contents"]["value"]

    for body, expected in [
        (b"{not json", codes.ParseError),
        (b"\xff\xfe\xfd", codes.ParseError),
        (b"[" * 100_000, codes.ParseError),
        (b"[]", codes.InvalidRequest),
        (b'{"id": {}, "method": "shutdown", "jsonrpc": "2.0"}', codes.InvalidRequest),
        (b'{"id": 1, "method": 5, "jsonrpc": "2.0"}', codes.InvalidRequest),
        (b'{"id": 1, "method": "shutdown"}', codes.InvalidRequest),
    ]:
        raw_client.send_message(body)
        assert get_error_code(raw_client.receive_reply()) == expected, body[:60]
    for method, params, expected in [
        ("initialize", {}, codes.InvalidRequest),
        ("no/such/method", {}, codes.MethodNotFound),
        ("textDocument/hover", None, codes.InvalidParams),
        ("textDocument/hover", {**hover_params, "position": {"line": -1}}, codes.InvalidParams),
        ("workspace/executeCommand", {"command": "forewarn.nothing"}, codes.InvalidParams),
        ("workspace/executeCommand", {"command": "forewarn.open"}, codes.InvalidParams),
        (
            "workspace/executeCommand",
            {"command": "forewarn.showRecord", "arguments": ["../../no-such-record"]},
            types.LSPErrorCodes.RequestFailed,
        ),
    ]:
        assert get_error_code(raw_client.send_request(method, params)) == expected, method

    unknown = {
        "uri": sample_library.write_file(
            project / "closed.py", sample_library.FAILING_SOURCE
        ).as_uri(),
        "version": 2,
    }
    raw_client.send_notification(
        "textDocument/didChange", {"textDocument": unknown, "contentChanges": [{"text": ""}]}
    )
    raw_client.send_notification("textDocument/didChange", {"textDocument": document})
    raw_client.send_notification("textDocument/didClose", {"textDocument": unknown})
    raw_client.send_notification("forewarn/output", {"text": "no stream"})
    raw_client.send_notification(
        "forewarn/output", {"stream": "s", "text": "Error: \ud800\0\n", "cwd": "\0", "done": True}
    )
    raw_client.send_notification("$/cancelRequest", {"id": 99})
    raw_client.send_message({"jsonrpc": "2.0", "id": "never asked", "result": 1})
    for params in (
        {**hover_params, "textDocument": unknown},
        {**hover_params, "textDocument": {"uri": "http://["}},
        {**hover_params, "position": {"line": 10**6, "character": 10**6}},
    ):
        assert raw_client.send_request("textDocument/hover", params)["result"] is None
    assert raw_client.send_request("textDocument/hover", hover_params) == before

    raw_client.send_request("shutdown", None)
    assert (
        get_error_code(raw_client.send_request("textDocument/hover", hover_params))
        == codes.InvalidRequest
    )
    raw_client.send_notification("exit", None)
    assert raw_client.server.wait(30) == 0


@pytest.mark.parametrize("scenario", ["the pipe closes", "the client's process ends"])
async def test_client_disconnect_during_indexing_leaves_no_process(
    project, tmp_path, monkeypatch, request, scenario
):
    if sys.platform == "win32" and scenario != "the pipe closes":
        pytest.skip("on Windows only the pipe is watched")
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cold"))
    raw_client = request.getfixturevalue("raw_client")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        raw_client.initialize_server(project, processId=client.pid)
        raw_client.open_document(project / "app.py", sample_library.FAILING_SOURCE)
        server = psutil.Process(raw_client.server.pid)
        await wait_until(lambda: list_indexing_workers(server))
        workers = server.children()
        raw_client.server.stdin.close() if scenario == "the pipe closes" else client.communicate(
            b"\n"
        )
        assert raw_client.server.wait(30) == 1
        client.kill()
    assert psutil.wait_procs(workers, 30)[1] == []


async def test_hover_responds_while_large_output_is_parsed(editor, environment):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    traceback = environment.capture_traceback(editor.root / "app.py")
    await app.wait_for_diagnostics(0)
    # Lines that look like errors are the slowest to read.
    for batch in range(20):
        lines = (f"ValueError: batch {batch} item {n} is not right\n" for n in range(2000))
        editor.send_output("".join(lines), done=False)
    editor.send_output(traceback)
    assert "Failed in a run" not in await app.request_hover("fire(")
    assert await app.wait_for_underlined(1) == ["kiln.fire(moisture)"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts each thread's wake-ups")
async def test_idle_server_has_no_context_switches_between_polls(editor):
    await editor.open_file("app.py", sample_library.FAILING_SOURCE).wait_for_diagnostics()

    def count_switches():
        processes = editor.process, *editor.process.children()
        with suppress(psutil.NoSuchProcess):
            threads = [thread for process in processes for thread in process.threads()]
            return [psutil.Process(thread.id).num_ctx_switches() for thread in threads]
        return object()

    async def is_idle_for_two_seconds():
        before = editor.process.cpu_times(), count_switches()
        await asyncio.sleep(2)
        return (editor.process.cpu_times(), count_switches()) == before

    await wait_until(is_idle_for_two_seconds)


async def test_memory_is_bounded_over_ten_thousand_edits(editor):
    body = "".join(f"def f{n}(x):\n    return kiln.fire(x + {n})\n" for n in range(20))
    app = editor.open_file("app.py", f"import kiln\nkiln.Oven(100000)\n{body}")

    async def measure_memory_after(edit_count):
        for _ in range(edit_count // 100):
            for _ in range(100):
                app.replace_text(str(100000 + app.version - 1), str(100000 + app.version))
            await app.request_hover("fire(")
            await app.wait_for_diagnostics(1)
        processes = editor.process, *editor.process.children()
        return sum(process.memory_info().rss for process in processes)

    baseline = await measure_memory_after(2000)
    assert await measure_memory_after(10_000) - baseline < 8 * 1024 * 1024


async def test_concurrent_processes_share_cold_cache_despite_killed_worker(
    start_editor, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cold"))
    text = sample_library.FAILING_SOURCE + "kiln.Oven(450)\n"
    editors = await asyncio.gather(*(start_editor(project) for _ in range(4)))
    apps = [editor.open_file("app.py", text) for editor in editors]
    check = await asyncio.create_subprocess_exec(
        *FOREWARN_COMMAND, "check", cwd=project, stdout=subprocess.PIPE
    )
    workers = await wait_until(lambda: list_indexing_workers(*(e.process for e in editors)))
    with suppress(psutil.NoSuchProcess):
        workers[0].kill()
    assert (await check.communicate())[0].count(b": error: ") == 1
    for editor, app in zip(editors, apps, strict=True):
        assert await app.wait_for_underlined(1) == ["450"]

        # Without a frame, matching the message requires the index.
        async def is_matched(editor=editor):
            message = "RuntimeError: the clay is too wet to fire: its moisture is 9"
            return "kiln/__init__.py:17" in (await editor.execute_command("explain", message) or "")

        await wait_until(is_matched)
