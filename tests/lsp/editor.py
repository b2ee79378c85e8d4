"""An editor for tests: pytest-lsp's client, talking to a real server process."""

import asyncio
import inspect
import sys
import time

import psutil
import pytest_lsp
from lsprotocol import types
from pytest_lsp.client import make_test_lsp_client

from tests.lsp.sample_library import write_file

FOREWARN_COMMAND = (sys.executable, "-m", "forewarn")
VS_CODE, NEOVIM = "visual-studio-code", "neovim"
TIMEOUT_SECONDS = 60
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


async def wait_until(condition, timeout=TIMEOUT_SECONDS):
    """Poll `condition`, which may be async, and return its first truthy result within `timeout`."""
    deadline = time.monotonic() + timeout
    while True:
        result = condition()
        if result := (await result if inspect.isawaitable(result) else result):
            return result
        assert time.monotonic() < deadline, "timed out waiting for the condition"
        await asyncio.sleep(0.02)


class Editor:
    async def start_server(
        self,
        folders,
        profile=VS_CODE,
        options=None,
        edit_capabilities=None,
        configuration=None,
        command=None,
    ):
        self.client = client = make_test_lsp_client()
        # lsprotocol misparses a code action that has a command as a bare command.
        converter = client.protocol._converter
        converter.register_structure_hook(
            types.Command | types.CodeAction,
            lambda data, _: converter.structure(data, types.CodeAction),
        )
        send = client.protocol.send_request_async
        client.protocol.send_request_async = lambda *arguments, **keywords: asyncio.ensure_future(
            asyncio.wait_for(send(*arguments, **keywords), TIMEOUT_SECONDS)
        )
        self.published, self.registrations, self.prompts = [], [], []
        self.statuses = []
        self.prompt_response = None
        self.expected_error_count = 0
        client.protocol.fm.features.update(
            {
                types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: self.published.append,
                types.CLIENT_REGISTER_CAPABILITY: lambda p: self.registrations.extend(
                    p.registrations
                ),
                types.WINDOW_SHOW_MESSAGE_REQUEST: self._answer_prompt,
                "forewarn/status": self.statuses.append,
            }
        )
        for scope, settings in (configuration or {}).items():
            client.set_configuration(settings, section="forewarn", scope_uri=scope.as_uri())
        await client.start_io(*(command or (*FOREWARN_COMMAND, "serve")))
        client._stderr_forwarder.cancel()
        self._stderr = asyncio.create_task(client._server.stderr.read())
        self.process = psutil.Process(client._server.pid)
        capabilities = pytest_lsp.client_capabilities(profile)
        if edit_capabilities:
            edit_capabilities(capabilities)
        result = await client.initialize_session(
            types.InitializeParams(
                capabilities,
                initialization_options=options,
                workspace_folders=[types.WorkspaceFolder(f.as_uri(), f.name) for f in folders],
            )
        )
        self.server_capabilities = result.capabilities
        self.root = folders[0] if folders else None

    async def kill_server(self):
        self.process.kill()
        await self.client.stop()

    async def stop_server(self):
        if self.client.stopped:
            return
        await self.client.shutdown_session()
        log = (await self._stderr).decode()
        await self.client.stop()
        assert log.count("forewarn: internal") == self.expected_error_count, log
        assert self.client._server.returncode == 0, log

    def open_file(self, name, text, language="python"):
        """Write `text` to the file `name` and open it."""
        return self.open_uri(write_file(self.root / name, text).as_uri(), text, language)

    def open_uri(self, uri, text, language="python"):
        item = types.TextDocumentItem(uri, language, 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return Buffer(self, uri, text)

    def send_output(self, text, stream="python app.py", done=True):
        params = {"stream": stream, "text": text, "cwd": str(self.root), "done": done}
        self.client.protocol.notify("forewarn/output", params)

    def execute_command(self, name, *arguments):
        params = types.ExecuteCommandParams(f"forewarn.{name}", list(arguments))
        return self.client.workspace_execute_command_async(params)

    def get_last_published(self, uri):
        """Return the latest diagnostics published for `uri`, with their version."""
        return next((params for params in reversed(self.published) if params.uri == uri), None)

    def _answer_prompt(self, params):
        self.prompts.append(params.message)
        return next(
            (action for action in params.actions if action.title == self.prompt_response), None
        )


class Buffer:
    """The client's side of a document. Methods identify a range by the text that it contains."""

    def __init__(self, editor, uri, text):
        self.editor, self.uri, self.text, self.version = editor, uri, text, 1
        self.id = types.TextDocumentIdentifier(uri)
        self._codec, self._unit = _UNITS[editor.server_capabilities.position_encoding]

    def to_position(self, offset):
        *previous_lines, line = self.text[:offset].split("\n")
        return types.Position(len(previous_lines), len(line.encode(self._codec)) // self._unit)

    def to_offset(self, position):
        lines = self.text.split("\n")
        before = lines[position.line].encode(self._codec)[: position.character * self._unit]
        return sum(len(line) + 1 for line in lines[: position.line]) + len(
            before.decode(self._codec)
        )

    def find_range(self, text):
        start = self.text.index(text)
        return types.Range(self.to_position(start), self.to_position(start + len(text)))

    def get_text(self, text_range):
        return self.text[self.to_offset(text_range.start) : self.to_offset(text_range.end)]

    def edit_range(self, text_range, new):
        self.text = (
            self.text[: self.to_offset(text_range.start)]
            + new
            + self.text[self.to_offset(text_range.end) :]
        )
        self.send_change(types.TextDocumentContentChangePartial(text_range, new))

    def replace_text(self, old, new):
        self.edit_range(self.find_range(old), new)

    def set_text(self, text):
        self.text = text
        self.send_change(types.TextDocumentContentChangeWholeDocument(text))

    def send_change(self, change):
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        params = types.DidChangeTextDocumentParams(document, [change])
        self.editor.client.text_document_did_change(params)

    def close(self):
        self.editor.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    async def wait_for_diagnostics(self, count=None):
        """Return the current version's diagnostics, once there are `count` of them, if given."""

        def get_matching_params():
            pushed = self.editor.get_last_published(self.uri)
            is_current = pushed and pushed.version == self.version
            return is_current and count in (None, len(pushed.diagnostics)) and pushed

        return list((await wait_until(get_matching_params)).diagnostics)

    async def wait_for_underlined(self, count=None):
        return [
            self.get_text(diagnostic.range) for diagnostic in await self.wait_for_diagnostics(count)
        ]

    async def request_hover(self, text):
        params = types.HoverParams(self.id, self.find_range(text).start)
        hover = await self.editor.client.text_document_hover_async(params)
        return hover.contents.value if hover else ""

    async def request_actions(self, text, **context):
        params = types.CodeActionParams(
            self.id, self.find_range(text), types.CodeActionContext([], **context)
        )
        return list(await self.editor.client.text_document_code_action_async(params))

    async def find_action(self, text, title):
        actions = await self.request_actions(text, trigger_kind=types.CodeActionTriggerKind.Invoked)
        matching = [action for action in actions if title in action.title]
        assert matching, [action.title for action in actions]
        return matching[0]

    async def apply_action(self, action):
        if action.command:
            name = action.command.command.removeprefix("forewarn.")
            return await self.editor.execute_command(name, *action.command.arguments)
        if action.edit.document_changes:
            (change,) = action.edit.document_changes
            assert (change.text_document.uri, change.text_document.version) == (
                self.uri,
                self.version,
            )
            edits = change.edits
        else:
            edits = action.edit.changes[self.uri]
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            self.edit_range(edit.range, edit.new_text)
        return None
