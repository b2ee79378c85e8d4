"""Converts findings, runtime diagnostics and edits to LSP types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsprotocol import types

from forewarn.base.types import Edit, Finding, Location, Site
from forewarn.lsp.runs.runtime_diagnostics import RuntimeDiagnostic
from forewarn.lsp.state.documents import Buffer, DocumentStore, path_to_uri
from forewarn.lsp.transport.capabilities import ClientFeatures
from forewarn.render.markdown import format_failure_headline
from forewarn.render.text import format_headline, format_site, sanitize_text

SOURCE = "forewarn"
_MAX_MESSAGE_LENGTH = 600
_Severity = types.DiagnosticSeverity
_RelatedInfo = types.DiagnosticRelatedInformation


def get_site_location(site: Site) -> types.Location:
    start = types.Position(site.line - 1, 0)
    return types.Location(path_to_uri(site.path), types.Range(start, start))


def get_matched_site(diagnostic: RuntimeDiagnostic) -> Site | None:
    return next((match.site for match in diagnostic.failure.matches[:1]), None)


@dataclass(frozen=True, slots=True)
class Converter:
    """Converts results that were computed for one snapshot of `buffer`."""

    buffer: Buffer
    documents: DocumentStore
    client: ClientFeatures

    def convert_finding(self, finding: Finding) -> tuple[str, types.Diagnostic]:
        """Return the URI of the file or cell that contains `finding`, and its diagnostic."""
        is_certain = finding.certainty == "certain"
        location = self._convert_location(finding.location)
        url = finding.advice.url if finding.advice and self.client.supports_code_links else None
        return location.uri, types.Diagnostic(
            range=location.range,
            message=_format_message(
                format_headline(finding) if is_certain else f"May raise {format_headline(finding)}"
            ),
            severity=_Severity.Error if is_certain else _Severity.Hint,
            code=finding.certainty,
            code_description=(
                types.CodeDescription(url) if url and url.startswith("https://") else None
            ),
            source=SOURCE,
            related_information=self._build_related_information(
                self._iterate_finding_notes(finding), finding.site
            ),
        )

    def convert_runtime_diagnostic(
        self, diagnostic: RuntimeDiagnostic
    ) -> tuple[str, types.Diagnostic]:
        location = self.buffer.to_location(diagnostic.call)
        label = "May have failed here in a run" if diagnostic.is_inferred else "Failed in a run"
        return location.uri, types.Diagnostic(
            range=location.range,
            message=_format_message(f"{label}: {format_failure_headline(diagnostic.failure)}"),
            severity=_Severity.Warning if diagnostic.is_inferred else _Severity.Error,
            code="run",
            source=SOURCE,
            related_information=self._build_related_information((), get_matched_site(diagnostic)),
        )

    def convert_edits(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        versions: dict[str, int | None] = {}
        for edit in edits:
            buffer = self._get_buffer(edit.location.path)
            location = buffer.to_location(edit.location.span)
            changes.setdefault(location.uri, []).append(types.TextEdit(location.range, edit.text))
            versions |= {part.uri: part.version for part in buffer.parts}
        if not self.client.supports_versioned_edits:
            return types.WorkspaceEdit(changes=dict(changes))
        # With versions, the client rejects an edit that was computed for an older text.
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(uri, versions[uri]), text_edits
                )
                for uri, text_edits in changes.items()
            ]
        )

    def _iterate_finding_notes(self, finding: Finding) -> Iterator[_RelatedInfo]:
        for cause in finding.causes:
            if cause.location and cause.location != finding.location:
                yield _RelatedInfo(
                    self._convert_location(cause.location),
                    _format_message(f"{cause.name} = {cause.value}"),
                )
        cause_locations = {cause.location for cause in finding.causes}
        for span in finding.other_arguments:
            if Location(self.buffer.path, span) not in cause_locations:
                yield _RelatedInfo(self.buffer.to_location(span), "together with this argument")
        for call in finding.intermediate_calls:
            yield _RelatedInfo(self._convert_location(call), "through this call")

    def _build_related_information(
        self, notes: Iterable[_RelatedInfo], site: Site | None
    ) -> list[_RelatedInfo] | None:
        if not self.client.supports_related_information:
            return None
        site_notes = (
            [
                _RelatedInfo(
                    get_site_location(site), _format_message(f"raised at {format_site(site)}")
                )
            ]
            if site
            else []
        )
        return [*notes, *site_notes] or None

    def _convert_location(self, location: Location) -> types.Location:
        return self._get_buffer(location.path).to_location(location.span)

    def _get_buffer(self, path: str) -> Buffer:
        return self.buffer if path == self.buffer.path else self.documents.read_buffer(path)


def _format_message(message: str) -> str:
    return sanitize_text(message[:_MAX_MESSAGE_LENGTH]).rstrip() + (
        "…" if message[_MAX_MESSAGE_LENGTH:] else ""
    )
