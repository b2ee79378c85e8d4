"""The `forewarn.*` commands of `workspace/executeCommand`."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, get_type_hints

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from forewarn.base.types import Advice, ForewarnError
from forewarn.lsp.features.inspection import request_call_report
from forewarn.lsp.features.pages import (
    get_errors_page_path,
    get_page_path,
    show_document,
    write_page,
)
from forewarn.lsp.features.record_sync import sync_records
from forewarn.lsp.runs.runtime_diagnostics import RuntimeDiagnostic
from forewarn.lsp.runs.tracker import RunTracker
from forewarn.lsp.state.documents import uri_to_path
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.connection import sanitize_popup_text
from forewarn.render.markdown_record import render_record_page
from forewarn.render.text import sanitize_text
from forewarn.service.output_reading import read_traces
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.requests import ExplainTraces

_MAX_EXPLAINED_TRACES = 20
# A shorter message, such as a KeyError's, is linked only together with its class.
_MIN_DISTINCTIVE_LENGTH = 12


class CommandHandler:
    def __init__(self, session: Session, runs: RunTracker) -> None:
        self._session = session
        self._runs = runs
        self._commands: dict[str, Callable[..., Awaitable[object]]] = {
            "forewarn.explain": self._explain_text,
            "forewarn.lastFailure": self._locate_last_failure,
            "forewarn.failureInLine": self._find_failure_in_line,
            "forewarn.clearMarks": self._clear_runtime_diagnostics,
            "forewarn.listRecords": self._list_records,
            "forewarn.showRecord": self._show_record,
            "forewarn.syncRecords": self._sync_records,
            "forewarn.showErrors": self._show_errors,
            "forewarn.open": self._open_location,
            "forewarn.status": self._get_status,
        }

    def list_names(self) -> list[str]:
        return list(self._commands)

    async def execute_command(self, params: types.ExecuteCommandParams) -> object:
        if (command := self._commands.get(params.command)) is None:
            raise JsonRpcInvalidParams(
                sanitize_popup_text(f"there is no command named {params.command}")
            )
        try:
            arguments = self._parse_arguments(command, params.arguments or ())
        except Exception:
            expected = ", ".join(inspect.signature(command).parameters)
            raise JsonRpcInvalidParams(f"{params.command} takes ({expected})") from None
        try:
            return await command(**arguments)
        except ForewarnError as error:
            raise JsonRpcException(
                sanitize_popup_text(str(error)), types.LSPErrorCodes.RequestFailed
            ) from None

    def _parse_arguments(
        self, command: Callable[..., object], arguments: Sequence[object]
    ) -> dict[str, Any]:
        hints = get_type_hints(command)
        bound = inspect.signature(command).bind(*arguments).arguments
        structure = self._session.connection.structure_value
        return {name: structure(value, hints[name]) for name, value in bound.items()}

    async def _explain_text(self, text: str, uri: str | None = None) -> str | None:
        project = await self._resolve_project(uri)
        # The index executor runs this job when indexing has finished.
        traces = await self._session.executors.index.submit_job(lambda _: read_traces(text))
        request = ExplainTraces(
            traces[-_MAX_EXPLAINED_TRACES:], str(project.root), waits_for_index=True
        )
        failures = await self._session.workers.commands.submit_request(project, request)
        return (
            self._session.create_renderer(project, is_page=True).render_explanation(failures)
            or None
        )

    async def _locate_last_failure(self) -> types.Location | None:
        diagnostics = list(self._session.runtime_diagnostics)
        return self._locate_diagnostic(diagnostics[-1]) if diagnostics else None

    async def _find_failure_in_line(self, line: str) -> dict[str, object] | None:
        for failure in self._runs.iterate_failures():
            message = failure.message.strip().partition("\n")[0]
            forms = [f"{failure.error_class}: {message}".strip()]
            forms += [message] if len(message) >= _MIN_DISTINCTIVE_LENGTH else []
            if text := next((form for form in forms if form in line), None):
                diagnostics = (
                    diagnostic
                    for diagnostic in self._session.runtime_diagnostics
                    if diagnostic.failure.message == failure.message
                )
                location = next(map(self._locate_diagnostic, reversed(list(diagnostics))), None)
                if location or failure.matches:
                    return {"text": text, "location": location}
        return None

    async def _clear_runtime_diagnostics(self) -> None:
        self._runs.clear_diagnostics()

    async def _list_records(self, uri: str | None = None) -> list[dict[str, str]]:
        project = await self._resolve_project(uri)
        return await self._session.executors.output.submit_job(
            lambda _: list(map(_summarize_record, project.browse_records().list_advice()))
        )

    async def _show_record(self, record_id: str, uri: str | None = None) -> str:
        project, path = await self._resolve_project(uri), get_page_path(f"record {record_id}")

        def write_record_page(_: object) -> None:
            browser = project.browse_records()
            if (record := browser.find_record(record_id)) is None:
                raise ForewarnError(f"there is no record with the id {record_id}")
            write_page(path, render_record_page(record, browser.find_sites(record_id)))

        await self._session.executors.output.submit_job(write_record_page)
        await show_document(self._session, path.as_uri())
        return path.as_uri()

    async def _sync_records(self, uri: str | None = None, url: str | None = None) -> bool:
        return await sync_records(self._session, await self._resolve_project(uri), url)

    async def _show_errors(self, uri: str, position: types.Position) -> str | None:
        session = self._session
        if (buffer := session.documents.find_by_uri(uri)) is None:
            return None
        result = session.results.find_result(buffer)
        project = await session.projects.resolve_project(buffer.path)
        report = await request_call_report(session, project, result, buffer.to_point(uri, position))
        if report is None:
            return None
        path = get_errors_page_path(report)
        write_page(path, session.create_renderer(project, is_page=True).render_errors_page(report))
        await show_document(session, path.as_uri())
        return path.as_uri()

    async def _open_location(self, location: types.Location) -> None:
        if uri_to_path(location.uri) is None:
            raise ForewarnError("only files can be opened")
        await show_document(self._session, location.uri, location.range)

    async def _get_status(self) -> dict[str, object]:
        return self._session.status.describe_status()

    async def _resolve_project(self, uri: str | None) -> OpenProject:
        buffer = self._session.documents.find_by_uri(uri or "")
        projects = self._session.projects
        return await (
            projects.resolve_project(buffer.path) if buffer else projects.resolve_main_project()
        )

    def _locate_diagnostic(self, diagnostic: RuntimeDiagnostic) -> types.Location:
        return self._session.documents.read_buffer(diagnostic.path).to_location(diagnostic.call)


def _summarize_record(record: Advice) -> dict[str, str]:
    return {
        "id": record.id,
        "repo": sanitize_text(record.repo, one_line=True),
        "message": sanitize_text(record.message[:200], one_line=True),
    }
