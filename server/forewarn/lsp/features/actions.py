"""Code actions: a finding's fixes, its raise site and record, and ignoring its line."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from lsprotocol import types

from forewarn.base.types import Advice, Edit, Finding, ForewarnError, Site, Span
from forewarn.lsp.conversion import Converter, get_site_location
from forewarn.lsp.features.diagnostics import DiagnosticsProvider
from forewarn.lsp.features.inspection import request_call_report, verify_fixes
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.worker_client import Priority
from forewarn.render.text import format_count, format_fix_title, sanitize_text
from forewarn.service.server_worker.requests import BuildIgnoreEdit

_QUICK_FIX = types.CodeActionKind.QuickFix


class CodeActionProvider:
    def __init__(self, session: Session, diagnostics: DiagnosticsProvider) -> None:
        self._session = session
        self._diagnostics = diagnostics

    async def list_code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        session, uri, context = self._session, params.text_document.uri, params.context
        if context.only and not {_QUICK_FIX.value, ""}.intersection(context.only):
            return []
        if (buffer := await self._diagnostics.wait_for_check(uri)) is None:
            return []
        start, end = (
            buffer.to_point(uri, params.range.start),
            buffer.to_point(uri, params.range.end),
        )
        selection, converter = Span(*start, *end), session.create_converter(buffer)
        runtime_diagnostics = session.runtime_diagnostics.list_for_file(buffer.path)
        result = session.results.find_result(buffer)
        findings = [found for found in result.findings if _has_common_line(selection, found.call)]
        project = await session.projects.resolve_project(buffer.path)
        await verify_fixes(session, project, result, findings)
        actions: list[types.CodeAction] = []
        for finding in map(result.get_verified_finding, findings):
            request, ignore_edit = BuildIgnoreEdit(buffer.document, finding), None
            with suppress(ForewarnError):
                ignore_edit = await session.workers.analysis.submit_request(
                    project, request, Priority.CODE_ACTION
                )
            actions += _create_finding_actions(finding, ignore_edit, converter, uri)
        for diagnostic in runtime_diagnostics:
            if _has_common_line(selection, diagnostic.call):
                for match in diagnostic.failure.matches[:1]:
                    actions += _create_navigation_actions(
                        match.site,
                        match.advice,
                        converter.convert_runtime_diagnostic(diagnostic)[1],
                        uri,
                    )
        # Only on explicit invocation, or the editor would show a light bulb on every call.
        if context.trigger_kind == types.CodeActionTriggerKind.Invoked and not context.only:
            report = await request_call_report(session, project, result, start)
            if report and report.reachable_sites:
                errors = format_count(len(report.reachable_sites), "error")
                title = f"List the {errors} of {report.callee}"
                actions.append(_create_command_action(title, "showErrors", uri, params.range.start))
        return _deduplicate_actions(actions)


def _create_finding_actions(
    finding: Finding, ignore_edit: Edit | None, converter: Converter, uri: str
) -> Iterator[types.CodeAction]:
    diagnostic = converter.convert_finding(finding)[1]
    for rank, fix in enumerate(finding.fixes):
        yield types.CodeAction(
            sanitize_text(format_fix_title(fix), one_line=True),
            _QUICK_FIX,
            [diagnostic],
            is_preferred=rank == 0 and fix.applicability == "safe",
            edit=converter.convert_edits(fix.edits),
        )
    yield from _create_navigation_actions(finding.site, finding.advice, diagnostic, uri)
    if ignore_edit:
        yield types.CodeAction(
            "Ignore this line",
            _QUICK_FIX,
            [diagnostic],
            edit=converter.convert_edits([ignore_edit]),
        )


def _create_navigation_actions(
    site: Site | None, advice: Advice | None, diagnostic: types.Diagnostic, uri: str
) -> Iterator[types.CodeAction]:
    actions = []
    if site:
        title = f"Open the raise site ({site.short_path}:{site.line})"
        actions.append(_create_command_action(title, "open", get_site_location(site)))
    if advice:
        actions.append(_create_command_action("Show the full record", "showRecord", advice.id, uri))
    for action in actions:
        action.kind, action.diagnostics = _QUICK_FIX, [diagnostic]
        yield action


def _create_command_action(title: str, name: str, *arguments: object) -> types.CodeAction:
    title = sanitize_text(title, one_line=True)
    return types.CodeAction(
        title, command=types.Command(title, f"forewarn.{name}", None, arguments)
    )


def _has_common_line(span: Span, other_span: Span) -> bool:
    return span.line <= other_span.end_line and other_span.line <= span.end_line


def _deduplicate_actions(actions: list[types.CodeAction]) -> list[types.CodeAction]:
    """Return the unique `actions`; a finding and the failure that confirms it offer the same."""
    unique: dict[str, types.CodeAction] = {}
    for action in actions:
        unique.setdefault(repr((action.title, action.edit, action.command)), action)
    return list(unique.values())
