"""The hover: why a call failed, whether it will, and what else it can raise."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from forewarn.base.types import CallReport, Finding, ForewarnError
from forewarn.lsp.features.inspection import request_call_report, verify_fixes
from forewarn.lsp.features.pages import get_errors_page_path, write_page
from forewarn.lsp.state.results import BufferResult
from forewarn.lsp.state.session import Session
from forewarn.service.project_registry import OpenProject

# The errors page is written after the hover response, but well before the user can click.
_PAGE_DELAY_SECONDS = 0.05
# How long a hover that has a diagnostic to explain waits for the call's errors, and then its fix.
_DETAILS_TIMEOUT_SECONDS = 0.3


class HoverProvider:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._pending_page: tuple[OpenProject, CallReport, Path] | None = None

    async def handle_hover(self, params: types.HoverParams) -> types.Hover | None:
        session, uri = self._session, params.text_document.uri
        if (buffer := session.documents.find_by_uri(uri)) is None:
            return None
        point = buffer.to_point(uri, params.position)
        diagnostics = [
            diagnostic
            for diagnostic in session.runtime_diagnostics.list_for_file(buffer.path)
            if diagnostic.call.contains(*point)
        ]
        result = session.results.find_result(buffer)
        has_diagnostics = diagnostics or _list_findings_at(result, point, None)
        project, report = await session.projects.resolve_project(buffer.path), None
        with suppress(TimeoutError):
            async with asyncio.timeout(_DETAILS_TIMEOUT_SECONDS if has_diagnostics else None):
                report = await request_call_report(session, project, result, point)
        # The check may have finished meanwhile.
        if session.documents.get_buffer(buffer.path) is buffer:
            result = session.results.find_result(buffer)
        if findings := _list_findings_at(result, point, report):
            with suppress(TimeoutError):
                async with asyncio.timeout(_DETAILS_TIMEOUT_SECONDS):
                    await verify_fixes(session, project, result, findings)
        page = get_errors_page_path(report) if report and session.client.supports_links else None
        text = session.create_renderer(project).render_hover(
            [(diagnostic.failure, diagnostic.is_inferred) for diagnostic in reversed(diagnostics)],
            list(map(result.get_verified_finding, findings)),
            report,
            page,
        )
        if report and page and page.as_uri() in text:
            self._pending_page = project, report, page
            session.connection.loop.call_later(
                _PAGE_DELAY_SECONDS, self._write_page, self._pending_page
            )
        kind = (
            types.MarkupKind.Markdown
            if session.client.supports_markdown
            else types.MarkupKind.PlainText
        )
        return types.Hover(types.MarkupContent(kind, text)) if text else None

    def _write_page(self, request: tuple[OpenProject, CallReport, Path]) -> None:
        # A hover that another has replaced can no longer be clicked.
        if request is self._pending_page:
            project, report, page = request
            renderer = self._session.create_renderer(project, is_page=True)

            def write_errors_page(_: object) -> None:
                with suppress(ForewarnError):
                    write_page(page, renderer.render_errors_page(report))

            # A slow disk must not delay the next hover.
            self._session.executors.output.submit_detached_job(write_errors_page, urgent=True)


def _list_findings_at(
    result: BufferResult, point: tuple[int, int], report: CallReport | None
) -> list[Finding]:
    return [finding for finding in result.findings if _is_finding_at(finding, point, report)]


def _is_finding_at(finding: Finding, point: tuple[int, int], report: CallReport | None) -> bool:
    if any(span.contains(*point) for span in (finding.location.span, *finding.other_arguments)):
        return True
    # Inside the call, unless the point is on another call among its arguments.
    is_on_inner_call = (
        report is not None
        and report.call is not None
        and (report.call.line, report.call.column) > (finding.call.line, finding.call.column)
    )
    return finding.call.contains(*point) and not is_on_inner_call
