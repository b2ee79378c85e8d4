"""The client's capabilities, read once from its `initialize` request."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from forewarn.base.positions import Encoding

# In order of preference: code points need no conversion.
_ENCODINGS: tuple[Encoding, ...] = ("utf-32", "utf-8", "utf-16")
# These clients' links are not clickable, and in Neovim a concealed URL still wraps its line.
_CLIENTS_WITHOUT_LINKS = ("neovim", "helix")


@dataclass(frozen=True, slots=True)
class ClientFeatures:
    encoding: Encoding
    supports_markdown: bool
    supports_links: bool
    pulls_diagnostics: bool
    supports_related_information: bool
    supports_code_links: bool
    supports_versioned_edits: bool
    supports_progress: bool
    shows_documents: bool
    answers_configuration: bool
    registers_configuration: bool
    watches_files: bool
    wants_status: bool
    # Whether warnings are shown as messages, because the client has no permanently visible status.
    wants_warning_messages: bool

    @classmethod
    def from_initialize(cls, params: object) -> ClientFeatures:
        capabilities = _get_nested_value(params, "capabilities")

        def has_capability(path: str) -> bool:
            return bool(_get_nested_value(capabilities, path))

        def is_offered(choice: str, path: str) -> bool:
            offered = _get_nested_value(capabilities, path)
            return isinstance(offered, list) and choice in offered

        encodings = (
            encoding for encoding in _ENCODINGS if is_offered(encoding, "general.positionEncodings")
        )
        markdown = is_offered("markdown", "textDocument.hover.contentFormat")
        return cls(
            encoding=next(encodings, "utf-16"),
            supports_markdown=markdown,
            supports_links=markdown
            and str(_get_nested_value(params, "clientInfo.name")).lower()
            not in _CLIENTS_WITHOUT_LINKS,
            # A runtime diagnostic appears without an edit, so pulling requires refresh support.
            pulls_diagnostics=_get_nested_value(capabilities, "textDocument.diagnostic") is not None
            and has_capability("workspace.diagnostics.refreshSupport"),
            supports_related_information=has_capability(
                "textDocument.publishDiagnostics.relatedInformation"
            ),
            supports_code_links=has_capability(
                "textDocument.publishDiagnostics.codeDescriptionSupport"
            ),
            supports_versioned_edits=has_capability("workspace.workspaceEdit.documentChanges"),
            supports_progress=has_capability("window.workDoneProgress"),
            shows_documents=has_capability("window.showDocument.support"),
            answers_configuration=has_capability("workspace.configuration"),
            registers_configuration=has_capability(
                "workspace.didChangeConfiguration.dynamicRegistration"
            ),
            watches_files=has_capability("workspace.didChangeWatchedFiles.dynamicRegistration"),
            wants_status=has_capability("experimental.forewarnStatus"),
            wants_warning_messages=not has_capability("experimental.forewarnStatus")
            or has_capability("experimental.forewarnStatus.showMessages"),
        )


def _get_nested_value(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, Mapping) else None
    return data
