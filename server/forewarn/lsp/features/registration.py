"""The server's capabilities, and the notifications that it registers for."""

from __future__ import annotations

from collections.abc import Sequence

from lsprotocol import types

from forewarn.lsp.transport.capabilities import ClientFeatures
from forewarn.lsp.transport.connection import Connection

_WATCHED_PATTERNS = (
    "**/*.{py,rs}",
    "**/{pyproject.toml,forewarn.toml,pyvenv.cfg,Cargo.toml,Cargo.lock}",
    "**/{rust-toolchain,rust-toolchain.toml,.cargo/config,.cargo/config.toml}",
    "**/.forewarn/**",
)


def build_capabilities(client: ClientFeatures, commands: Sequence[str]) -> types.ServerCapabilities:
    python_cells = types.NotebookDocumentFilterWithNotebook(
        "*", [types.NotebookCellLanguage("python")]
    )
    pull_options = types.DiagnosticOptions(
        inter_file_dependencies=False, workspace_diagnostics=False, identifier="forewarn"
    )
    return types.ServerCapabilities(
        position_encoding=client.encoding,
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        notebook_document_sync=types.NotebookDocumentSyncOptions([python_cells]),
        hover_provider=True,
        code_action_provider=types.CodeActionOptions([types.CodeActionKind.QuickFix]),
        # When an edit changes another file's findings, the server requests a refresh.
        diagnostic_provider=pull_options if client.pulls_diagnostics else None,
        execute_command_provider=types.ExecuteCommandOptions(commands),
        workspace=types.WorkspaceOptions(
            types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
        ),
    )


async def register_notifications(connection: Connection, client: ClientFeatures) -> None:
    requested: dict[str, object] = {}
    if client.registers_configuration:
        requested[types.WORKSPACE_DID_CHANGE_CONFIGURATION] = None
    if client.watches_files:
        watchers = [{"globPattern": pattern} for pattern in _WATCHED_PATTERNS]
        requested[types.WORKSPACE_DID_CHANGE_WATCHED_FILES] = {"watchers": watchers}
    if requested:
        registrations = [
            types.Registration(name, name, options) for name, options in requested.items()
        ]
        params = types.RegistrationParams(registrations)
        await connection.request_client(types.CLIENT_REGISTER_CAPABILITY, params)
