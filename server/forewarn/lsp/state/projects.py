"""Drives the project registry from the event loop, and polls the projects for changes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from forewarn.base.types import ForewarnError
from forewarn.lsp.state.options import ClientOptions
from forewarn.lsp.transport.connection import Connection
from forewarn.lsp.transport.executors import Executors
from forewarn.lsp.transport.worker_client import Priority, Workers
from forewarn.service.project_registry import OpenProject, ProjectRegistry
from forewarn.service.project_snapshot import take_snapshot
from forewarn.service.server_worker.requests import IsDependencyFile

_REFRESH_INTERVAL_SECONDS = 1.0


class ProjectManager:
    def __init__(
        self, connection: Connection, executors: Executors, workers: Workers, options: ClientOptions
    ) -> None:
        self._connection = connection
        self._executors = executors
        self._workers = workers
        self._options = options
        self._registry = ProjectRegistry(
            options.get_project_options,
            on_opened=lambda project: connection.start_task(self._refresh_project(project)),
            on_dropped=lambda project: self.on_dropped(project),
        )
        self._refresh_task: asyncio.Task[None] | None = None
        self._is_refresh_requested = False
        # Called with each project once it has a snapshot, and whether it replaces another.
        self.on_ready: Callable[[OpenProject, bool], None] = lambda project, is_replacement: None
        self.on_dropped: Callable[[OpenProject], None] = lambda project: None
        # Called when a file has moved to another scope, as when a script's environment appears.
        self.on_rescoped: Callable[[], None] = lambda: None

    def __iter__(self) -> Iterator[OpenProject]:
        return iter(self._registry)

    async def resolve_project(self, path: str) -> OpenProject:
        """Return the project of `path`; for a dependency's file, a project that depends on it."""
        await self._options.wait_until_loaded()
        if not self._registry.is_registered(path):
            workspace_folder = self._options.find_workspace_folder(path)
            if not workspace_folder and (owner := await self._find_dependent_project(path)):
                self._registry.register_dependency(path, owner)
            else:
                self._registry.register_path(path, workspace_folder)
        return self._registry.open_project(path)

    async def resolve_main_project(self) -> OpenProject:
        """Return the project for work that names no file."""
        return self._registry.find_main_project() or await self.resolve_project(
            str(self._options.first_folder)
        )

    def unregister_path(self, path: str) -> None:
        self._registry.unregister_path(path)

    def drop_within(self, directory: Path) -> None:
        self._registry.drop_within(directory)

    def schedule_refresh(self, *, immediately: bool = False) -> None:
        """Poll for changed settings, records and packages: now, or a second after the last poll."""
        self._is_refresh_requested = True
        if immediately and self._refresh_task:
            self._refresh_task.cancel()
        if immediately or self._refresh_task is None or self._refresh_task.done():
            self._refresh_task = self._connection.start_task(self._refresh_while_requested())

    async def _find_dependent_project(self, path: str) -> OpenProject | None:
        """Return a project that has `path` among its dependencies."""
        first_folders = self._options.folders[:1]
        candidates = list(self) or [
            await self.resolve_project(str(folder)) for folder in first_folders
        ]
        request, worker = IsDependencyFile(path), self._workers.analysis
        for project in candidates:
            with suppress(ForewarnError):
                if await worker.submit_request(project, request, Priority.HOVER):
                    return project
        return None

    async def _refresh_while_requested(self) -> None:
        while self._is_refresh_requested:
            self._is_refresh_requested = False
            await self._options.wait_until_loaded()
            for project in [project for project in self if project.snapshot]:
                await self._refresh_project(project)
            if self._registry.update_scopes():
                self.on_rescoped()
            await asyncio.sleep(_REFRESH_INTERVAL_SECONDS)

    async def _refresh_project(self, project: OpenProject) -> None:
        options, previous = self._options.get_project_options(project.root), project.snapshot
        snapshot = await self._executors.output.submit_job(
            lambda _: take_snapshot(project.key, options, previous), urgent=True
        )
        if snapshot == previous or not self._registry.is_current(project):
            return
        current = self._registry.apply_snapshot(project, snapshot)
        for error in snapshot.errors:
            if previous is None or error not in previous.errors:
                self._connection.show_warning(error)
        self.on_ready(current, current is not project)
