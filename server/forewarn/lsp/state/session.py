"""The state that the server's features share."""

from __future__ import annotations

from dataclasses import dataclass

from forewarn.lsp.conversion import Converter
from forewarn.lsp.features.status import StatusReporter
from forewarn.lsp.runs.runtime_diagnostics import RuntimeDiagnosticStore
from forewarn.lsp.state.documents import Buffer, DocumentStore
from forewarn.lsp.state.options import ClientOptions
from forewarn.lsp.state.projects import ProjectManager
from forewarn.lsp.state.results import ResultStore
from forewarn.lsp.transport.capabilities import ClientFeatures
from forewarn.lsp.transport.connection import Connection
from forewarn.lsp.transport.executors import Executors
from forewarn.lsp.transport.worker_client import Workers
from forewarn.render.locations import SourceCache
from forewarn.render.markdown import MarkdownRenderer
from forewarn.service.project_registry import OpenProject
from forewarn.service.server_worker.requests import Envelope, Request


@dataclass(frozen=True, slots=True)
class Session:
    connection: Connection
    client: ClientFeatures
    executors: Executors
    workers: Workers
    options: ClientOptions
    documents: DocumentStore
    projects: ProjectManager
    results: ResultStore
    runtime_diagnostics: RuntimeDiagnosticStore
    status: StatusReporter

    def create_envelope(self, project: OpenProject, request: Request[object]) -> Envelope:
        open_ids = frozenset(other.id for other in self.projects)
        return Envelope(
            request, project.id, project.config, open_ids, self.documents.collect_texts()
        )

    def create_converter(self, buffer: Buffer) -> Converter:
        return Converter(buffer, self.documents, self.client)

    def create_renderer(self, project: OpenProject, *, is_page: bool = False) -> MarkdownRenderer:
        sources = SourceCache(lambda path: self.documents.read_buffer(path).document)
        return MarkdownRenderer(
            sources, str(project.root), use_links=self.client.supports_links, is_page=is_page
        )
