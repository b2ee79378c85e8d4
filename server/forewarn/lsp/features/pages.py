"""Markdown files for content that is too long for a hover. They never contain terminal output."""

from __future__ import annotations

import re
import zlib
from pathlib import Path

from lsprotocol import types

from forewarn.base.directories import get_cache_directory
from forewarn.base.filesystem import write_atomically
from forewarn.base.types import CallReport
from forewarn.lsp.state.documents import uri_to_path
from forewarn.lsp.state.session import Session


def get_page_path(title: str, owner: str = "") -> Path:
    """Return a stable path for `title` and `owner`, so that repeated use adds no files."""
    name = re.sub(r"[^\w.-]+", "-", title, flags=re.ASCII).strip(".-")[-80:]
    directory = f"{zlib.crc32(f'{owner} {title}'.encode(errors='replace')):08x}"
    return get_cache_directory() / "pages" / directory / f"{name or 'page'}.md"


def get_errors_page_path(report: CallReport) -> Path:
    return get_page_path(report.callee, f"{report.package} {report.version}")


def write_page(path: Path, markdown: str) -> None:
    write_atomically(path, markdown.encode(errors="replace"))


async def show_document(session: Session, uri: str, selection: types.Range | None = None) -> None:
    """Open `uri` in the editor or, if the client cannot, show a message with its path."""
    if session.client.shows_documents:
        params = types.ShowDocumentParams(uri, take_focus=True, selection=selection)
        await session.connection.request_client(types.WINDOW_SHOW_DOCUMENT, params)
    else:
        line = f":{selection.start.line + 1}" if selection else ""
        session.connection.show_message(f"See {uri_to_path(uri)}{line}")
