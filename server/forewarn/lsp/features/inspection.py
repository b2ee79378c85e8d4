"""The details that the worker computes on request, cached in the result of their buffer."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from forewarn.base.types import CallReport, Finding, ForewarnError
from forewarn.lsp.state.results import BufferResult
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.worker_client import Priority
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.requests import AnalyzeCall, VerifyFixes


async def request_call_report(
    session: Session, project: OpenProject, result: BufferResult, point: tuple[int, int]
) -> CallReport | None:
    word = result.find_word_span(*point)
    if word not in result.reports and word not in result.failed_words:
        request = AnalyzeCall(result.buffer.document, point)
        worker = session.workers.analysis
        try:
            result.reports[word] = await worker.submit_request(project, request, Priority.HOVER)
        except ForewarnError:
            result.failed_words.add(word)
    return result.reports.get(word)


async def verify_fixes(
    session: Session, project: OpenProject, result: BufferResult, findings: Iterable[Finding]
) -> None:
    """Wait until `result` has the verified fixes of `findings`, or its buffer is edited.

    If the caller is cancelled, the verification continues for the next one.
    """

    async def verify_finding(finding: Finding) -> Finding:
        request = VerifyFixes(result.buffer.document, finding)
        try:
            return await session.workers.analysis.submit_request(
                project, request, Priority.CODE_ACTION
            )
        except ForewarnError:
            return replace(finding, fixes=())

    tasks = []
    for finding in findings:
        if finding.fixes:
            if finding not in result.verifications:
                result.verifications[finding] = asyncio.create_task(verify_finding(finding))
            tasks.append(result.verifications[finding])
    if pending_tasks := [task for task in tasks if not task.done()]:
        await asyncio.wait(pending_tasks)
