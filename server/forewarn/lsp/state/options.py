"""The workspace folders, and the options that the client gives for each."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from lsprotocol import types

from forewarn.base.filesystem import is_within
from forewarn.lsp.state.documents import path_to_uri, uri_to_path
from forewarn.lsp.transport.capabilities import ClientFeatures
from forewarn.lsp.transport.connection import Connection

SECTION = "forewarn"
_OPTION_NAMES = ("python", "records", "risky", "hints")
# After this, work starts without the client's settings and is redone when they arrive.
_FETCH_TIMEOUT_SECONDS = 3


class ClientOptions:
    def __init__(self, connection: Connection, client: ClientFeatures, initial: object) -> None:
        self._connection = connection
        self._client = client
        self._initial = _extract_options(initial)
        self._pushed: dict[str, object] = {}
        self._fetched: dict[Path | None, dict[str, object]] = {}
        self._loaded = asyncio.Event()
        self.folders: list[Path] = []

    @property
    def first_folder(self) -> Path:
        return self.folders[0] if self.folders else Path.cwd()

    def find_workspace_folder(self, path: str) -> Path | None:
        containing = (folder for folder in self.folders if is_within(path, str(folder)))
        return max(containing, key=lambda folder: len(folder.parts), default=None)

    def change_folders(self, added: Iterable[str], removed: Iterable[str] = ()) -> list[Path]:
        """Apply the `added` and `removed` workspace folder URIs, and return the affected paths."""
        added_folders, removed_folders = (
            [Path(path) for path in map(uri_to_path, uris) if path] for uris in (added, removed)
        )
        self.folders = list(
            dict.fromkeys([*(f for f in self.folders if f not in removed_folders), *added_folders])
        )
        return added_folders + removed_folders

    def get_project_options(self, root: Path) -> dict[str, object]:
        """Return the options for the project at `root`, with paths resolved against its folder."""
        nested_folders = (folder for folder in self.folders if folder.is_relative_to(root))
        folder = self.find_workspace_folder(str(root)) or next(nested_folders, None)
        options = self._initial | self._pushed | self._fetched.get(folder, {})
        if isinstance(records := options.get("records"), list):
            options["records"] = [_resolve_path(path, folder or root) for path in records]
        if "python" in options:
            options["python"] = _resolve_path(options["python"], folder or root)
        return options

    async def wait_until_loaded(self) -> None:
        await self._loaded.wait()

    def set_pushed_settings(self, settings: object) -> None:
        if isinstance(settings, Mapping):
            self._pushed = _extract_options(settings)

    async def fetch_settings(self) -> None:
        if self._client.answers_configuration:
            self._connection.loop.call_later(_FETCH_TIMEOUT_SECONDS, self._loaded.set)
            scopes = [*self.folders, None]
            items = [
                types.ConfigurationItem(path_to_uri(str(scope)) if scope else None, SECTION)
                for scope in scopes
            ]
            results = await self._connection.request_client(
                types.WORKSPACE_CONFIGURATION, types.ConfigurationParams(items)
            )
            self._fetched = dict(zip(scopes, map(_extract_options, results or ()), strict=False))
        self._loaded.set()


def _extract_options(settings: object) -> dict[str, object]:
    """Return the non-empty options in `settings`, whether or not they are under `SECTION`."""
    if isinstance(settings, Mapping):
        settings = settings.get(SECTION, settings)
    if not isinstance(settings, Mapping):
        return {}
    return {
        name: settings[name] for name in _OPTION_NAMES if settings.get(name) not in (None, "", [])
    }


def _resolve_path(path: object, folder: Path) -> object:
    """Return `path` joined to `folder` if that exists; else unchanged, as for a command's name."""
    if not isinstance(path, str):
        return path
    joined = os.path.join(folder, path.replace("${workspaceFolder}", str(folder)))
    return joined if os.path.lexists(joined) else path
