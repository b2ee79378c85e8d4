"""The messages between the server and a worker. Each request names one use of a `Workspace`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeVar

from forewarn.base.types import (
    AnalysisWarning,
    CallReport,
    CancellationCheck,
    Document,
    Edit,
    Failure,
    Finding,
    Frame,
    Span,
)
from forewarn.service.project_config import ProjectConfig

if TYPE_CHECKING:
    from forewarn.base.trace import Trace
    from forewarn.service.workspace import Workspace

T_co = TypeVar("T_co", covariant=True)


class RequestContext(NamedTuple):
    workspace: Workspace
    open_texts: Mapping[str, str]
    check_cancelled: CancellationCheck

    def collect_texts(self, document: Document) -> dict[str, str]:
        """Return `open_texts` with the text of `document`, which may be an older version."""
        return {**self.open_texts, document.path: document.text}


class Request(Protocol[T_co]):
    def execute(self, context: RequestContext) -> T_co: ...


class Envelope(NamedTuple):
    """A request with the server's state, so that a new worker needs no earlier message."""

    request: Request[object]
    project_id: int
    config: ProjectConfig
    open_project_ids: frozenset[int]
    open_texts: Mapping[str, str]


class Response(NamedTuple):
    outcome: Literal["done", "cancelled", "rejected", "internal-error"]
    # The result; or the message of the `ForewarnError`; or the description of the internal error.
    value: object
    resident_bytes: int


@dataclass(frozen=True, slots=True)
class CheckDocument:
    """Returns the findings, whose fixes are unverified, and the warnings."""

    document: Document

    def execute(self, context: RequestContext) -> tuple[list[Finding], list[AnalysisWarning]]:
        if context.workspace.is_dependency_file(self.document.path):
            return [], []
        warnings: list[AnalysisWarning] = []
        findings = context.workspace.check_document(
            self.document,
            context.collect_texts(self.document),
            context.check_cancelled,
            warnings.append,
            verify_fixes=False,
        )
        return findings, warnings


@dataclass(frozen=True, slots=True)
class FindStaleDocuments:
    def execute(self, context: RequestContext) -> list[str]:
        return context.workspace.find_stale_documents(context.open_texts)


@dataclass(frozen=True, slots=True)
class VerifyFixes:
    document: Document
    finding: Finding

    def execute(self, context: RequestContext) -> Finding:
        texts = context.collect_texts(self.document)
        return context.workspace.verify_fixes(
            self.document, self.finding, texts, context.check_cancelled
        )


@dataclass(frozen=True, slots=True)
class BuildIgnoreEdit:
    document: Document
    finding: Finding

    def execute(self, context: RequestContext) -> Edit | None:
        return context.workspace.build_ignore_edit(self.document, self.finding)


@dataclass(frozen=True, slots=True)
class AnalyzeCall:
    document: Document
    point: tuple[int, int]

    def execute(self, context: RequestContext) -> CallReport | None:
        texts = context.collect_texts(self.document)
        return context.workspace.analyze_call_at(self.document, *self.point, texts)


@dataclass(frozen=True, slots=True)
class IsDependencyFile:
    path: str

    def execute(self, context: RequestContext) -> bool:
        return context.workspace.is_dependency_file(self.path)


@dataclass(frozen=True, slots=True)
class ExplainTraces:
    traces: Sequence[Trace]
    cwd: str
    waits_for_index: bool

    def execute(self, context: RequestContext) -> list[Failure]:
        return context.workspace.explain_traces(self.traces, self.cwd, wait=self.waits_for_index)


@dataclass(frozen=True, slots=True)
class FindFailingSpan:
    document: Document
    frame: Frame

    def execute(self, context: RequestContext) -> tuple[Span, Span] | None:
        return context.workspace.find_failing_span(self.document, self.frame)
