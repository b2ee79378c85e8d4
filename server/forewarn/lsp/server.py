"""The server's lifecycle, and the dispatch of each message to its handler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from lsprotocol import types

from forewarn import __version__
from forewarn.base.internal_errors import describe_internal_error
from forewarn.lsp.features import registration
from forewarn.lsp.features.actions import CodeActionProvider
from forewarn.lsp.features.commands import CommandHandler
from forewarn.lsp.features.diagnostics import DiagnosticsProvider
from forewarn.lsp.features.hover import HoverProvider
from forewarn.lsp.features.indexing import BackgroundIndexer
from forewarn.lsp.features.staleness import StalenessPoller
from forewarn.lsp.features.status import StatusReporter
from forewarn.lsp.runs.runtime_diagnostics import RuntimeDiagnosticStore
from forewarn.lsp.runs.tracker import RunTracker
from forewarn.lsp.state.documents import Change, DocumentStore, uri_to_path
from forewarn.lsp.state.file_watcher import DirectoryWatcher, watch_process_exit
from forewarn.lsp.state.options import ClientOptions
from forewarn.lsp.state.projects import ProjectManager
from forewarn.lsp.state.results import ResultStore
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.capabilities import ClientFeatures
from forewarn.lsp.transport.connection import OUTPUT_METHOD, Connection, create_connection
from forewarn.lsp.transport.executors import Executors
from forewarn.lsp.transport.worker_client import Workers
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.process import WorkerProcess
from forewarn.service.spool_reader import SpoolReader


async def run_server(analysis_process: WorkerProcess | None) -> int:
    """Serve one client on standard input and output, and return the exit status."""
    connection, executors, workers = create_connection(), Executors(), Workers(analysis_process)

    def handle_initialize(params: dict[str, Any]) -> types.InitializeResult:
        server = _Server(_create_session(connection, executors, workers, params))
        watch_process_exit(params.get("processId"), connection.closed.set)
        connection.is_initialized = True
        return types.InitializeResult(
            server.get_capabilities(), types.ServerInfo("forewarn", __version__)
        )

    def handle_shutdown(_: None) -> None:
        connection.is_shut_down = True

    connection.register_handlers(
        {
            types.INITIALIZE: handle_initialize,
            types.SHUTDOWN: handle_shutdown,
            types.EXIT: lambda _: connection.closed.set(),
        }
    )
    connection.start_listening()
    await connection.closed.wait()
    for worker in workers.list_clients():
        worker.stop_process()
    executors.shut_down()
    return 0 if connection.is_shut_down else 1


def _create_session(
    connection: Connection, executors: Executors, workers: Workers, params: dict[str, Any]
) -> Session:
    client = ClientFeatures.from_initialize(params)
    options = ClientOptions(connection, client, params.get("initializationOptions"))
    folders = [folder["uri"] for folder in params.get("workspaceFolders") or ()]
    options.change_folders(folders or filter(None, [params.get("rootUri")]))
    documents = DocumentStore(client.encoding, options.first_folder)
    projects = ProjectManager(connection, executors, workers, options)
    status = StatusReporter(connection, client, options, documents, projects)
    return Session(
        connection,
        client,
        executors,
        workers,
        options,
        documents,
        projects,
        ResultStore(),
        RuntimeDiagnosticStore(),
        status,
    )


class _Server:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._diagnostics = DiagnosticsProvider(session)
        self._staleness = StalenessPoller(session, self._diagnostics)
        self._runs = RunTracker(session, self._diagnostics)
        self._commands = CommandHandler(session, self._runs)
        self._indexer = BackgroundIndexer(session, self._runs.reexplain_runs)
        self._spool_watcher = DirectoryWatcher(SpoolReader.get_directory, self._runs.read_spool)
        session.projects.on_ready = self._handle_ready_project
        session.projects.on_rescoped = self._diagnostics.check_all_buffers
        session.projects.on_dropped = self._handle_dropped_project
        session.connection.on_internal_error = lambda error: session.status.add_server_error(
            describe_internal_error(error)
        )
        for worker in session.workers.list_clients():
            worker.create_envelope = session.create_envelope
            worker.on_error = session.status.add_server_error
        session.connection.on_activity = self._poll_for_changes
        session.connection.register_handlers(self._create_handlers())

    def get_capabilities(self) -> types.ServerCapabilities:
        return registration.build_capabilities(self._session.client, self._commands.list_names())

    def _create_handlers(self) -> dict[str, Callable[[Any], object]]:
        documents, handle_change = self._session.documents, self._handle_buffer_change
        return {
            types.INITIALIZED: self._handle_initialized,
            types.TEXT_DOCUMENT_DID_OPEN: lambda p: handle_change(
                documents.open_document(p.text_document)
            ),
            types.TEXT_DOCUMENT_DID_CHANGE: self._handle_edit,
            types.TEXT_DOCUMENT_DID_CLOSE: lambda p: handle_change(
                documents.close_document(p.text_document.uri)
            ),
            types.TEXT_DOCUMENT_DID_SAVE: lambda _: self._diagnostics.recheck_warnings(),
            types.NOTEBOOK_DOCUMENT_DID_OPEN: lambda p: handle_change(documents.open_notebook(p)),
            types.NOTEBOOK_DOCUMENT_DID_CHANGE: lambda p: handle_change(
                documents.change_notebook(p), is_edit=True
            ),
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda p: handle_change(
                documents.close_notebook(p.notebook_document.uri)
            ),
            types.TEXT_DOCUMENT_HOVER: HoverProvider(self._session).handle_hover,
            types.TEXT_DOCUMENT_CODE_ACTION: CodeActionProvider(
                self._session, self._diagnostics
            ).list_code_actions,
            types.TEXT_DOCUMENT_DIAGNOSTIC: self._diagnostics.handle_pull_request,
            types.WORKSPACE_EXECUTE_COMMAND: self._commands.execute_command,
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._handle_configuration_change,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._handle_folder_change,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._handle_watched_files,
            OUTPUT_METHOD: self._runs.handle_output,
        }

    def _handle_initialized(self, _: object) -> None:
        connection = self._session.connection
        connection.start_task(self._load_configuration())
        connection.start_task(registration.register_notifications(connection, self._session.client))
        self._runs.read_spool()

    async def _load_configuration(self) -> None:
        await self._session.options.fetch_settings()
        self._session.projects.schedule_refresh(immediately=True)

    def _poll_for_changes(self) -> None:
        self._session.projects.schedule_refresh()
        self._spool_watcher.schedule_renewal()
        self._staleness.handle_activity()

    def _handle_edit(self, params: types.DidChangeTextDocumentParams) -> None:
        document, changes = params.text_document, params.content_changes
        path = self._session.documents.change_document(document.uri, document.version, changes)
        self._handle_buffer_change(
            path, is_edit=True, first_changed_line=_find_first_changed_line(changes)
        )

    def _handle_buffer_change(
        self, path: str | None, *, is_edit: bool = False, first_changed_line: int | None = None
    ) -> None:
        session = self._session
        if path is None:
            return
        is_open = session.documents.get_buffer(path) is not None
        if diagnostics := session.runtime_diagnostics.list_for_file(path):
            if is_open or not path.endswith(".ipynb"):
                text = session.documents.read_buffer(path).document.text
                session.runtime_diagnostics.apply_text_change(path, text, first_changed_line)
            else:
                session.runtime_diagnostics.remove_diagnostics(diagnostics)
        if not is_open:
            session.projects.unregister_path(path)
        self._diagnostics.handle_buffer_change(path, is_edit=is_edit)
        self._staleness.handle_buffer_change()

    def _handle_configuration_change(self, params: types.DidChangeConfigurationParams) -> None:
        self._session.options.set_pushed_settings(params.settings)
        self._session.connection.start_task(self._load_configuration())

    def _handle_folder_change(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        session, event = self._session, params.event
        added, removed = ([folder.uri for folder in side] for side in (event.added, event.removed))
        for folder in session.options.change_folders(added, removed):
            session.projects.drop_within(folder)

        async def reload_and_check() -> None:
            await self._load_configuration()
            self._diagnostics.check_all_buffers()

        session.connection.start_task(reload_and_check())

    def _handle_watched_files(self, params: types.DidChangeWatchedFilesParams) -> None:
        session = self._session
        for path in {uri_to_path(change.uri) for change in params.changes}:
            if path and not session.documents.get_buffer(path):
                self._handle_buffer_change(path)

    def _handle_dropped_project(self, project: OpenProject) -> None:
        self._indexer.cancel_indexing(project)
        self._session.status.update_status()

    def _handle_ready_project(self, project: OpenProject, is_replacement: bool) -> None:
        self._indexer.start_indexing(project)
        self._session.status.update_status()
        if is_replacement:
            self._diagnostics.check_all_buffers()
            self._runs.reexplain_runs()


def _find_first_changed_line(changes: Sequence[Change]) -> int | None:
    """Return the first 1-based line that `changes` modify, ignoring an appended newline."""
    lines = [
        change.range.start.line + 1 + change.text.startswith(("\n", "\r\n"))
        for change in changes
        if isinstance(change, types.TextDocumentContentChangePartial)
    ]
    return min(lines) if len(lines) == len(changes) > 0 else None
