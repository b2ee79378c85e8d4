"""Reports each project's environments and warnings in a status notification, or in a message."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forewarn.base.types import AnalysisWarning, EnvironmentReport
from forewarn.lsp.state.documents import DocumentStore, path_to_uri
from forewarn.lsp.state.options import ClientOptions
from forewarn.lsp.state.projects import ProjectManager
from forewarn.lsp.transport.capabilities import ClientFeatures
from forewarn.lsp.transport.connection import STATUS_METHOD, Connection
from forewarn.render.locations import SourceCache
from forewarn.render.text import sanitize_text
from forewarn.render.warnings import NO_ENVIRONMENT, list_unreported_problems, summarize_warnings
from forewarn.service.project_registry import OpenProject
from forewarn.service.source_files import find_language_name

# Seconds. The first batches the files that open together into one message. The second is longer
# than it takes to type a module's name.
_MESSAGE_DELAY, _EDIT_DELAY = 0.3, 1.5
_MAX_SERVER_ERRORS = 20
_MAX_WARNINGS_IN_MESSAGE = 3


class StatusReporter:
    def __init__(
        self,
        connection: Connection,
        client: ClientFeatures,
        options: ClientOptions,
        documents: DocumentStore,
        projects: ProjectManager,
    ) -> None:
        self._connection = connection
        self._client = client
        self._options = options
        self._documents = documents
        self._projects = projects
        # From the last check of each open file.
        self._file_warnings: dict[str, tuple[OpenProject, Sequence[AnalysisWarning]]] = {}
        # No event shows that the cause of one has gone, so these last until a restart.
        self._server_errors: set[AnalysisWarning] = set()
        self._published_status: object = None
        self._announced_keys: set[tuple[str, str]] = set()
        self._timer: asyncio.TimerHandle | None = None

    def describe_status(self) -> dict[str, object]:
        """Return the result of `forewarn.status`, which `forewarn/status` carries too."""
        projects = [
            self._describe_project(project) for project in self._projects if project.snapshot
        ]
        if self._server_errors and not projects:
            problems = self._summarize_warnings(NO_ENVIRONMENT, list(self._server_errors), None)
            environments = [_describe_environment(NO_ENVIRONMENT, problems)]
            uri = path_to_uri(str(self._options.first_folder))
            projects = [{"uri": uri, "environments": environments}]
        return {"projects": projects}

    def set_file_warnings(
        self, path: str, project: OpenProject, warnings: Sequence[AnalysisWarning], *, is_edit: bool
    ) -> None:
        if self._file_warnings.get(path) != (project, warnings):
            self._file_warnings[path] = project, warnings
            self._schedule_flush(_EDIT_DELAY) if is_edit else self.update_status()

    def has_file_warnings(self, path: str) -> bool:
        return path in self._file_warnings and bool(self._file_warnings[path][1])

    def remove_file(self, path: str) -> None:
        if self._file_warnings.pop(path, None):
            self.update_status()

    def add_server_error(self, description: str) -> None:
        warning = AnalysisWarning("internal-error", description)
        if warning not in self._server_errors and len(self._server_errors) < _MAX_SERVER_ERRORS:
            self._server_errors.add(warning)
            self.update_status()

    def update_status(self) -> None:
        self._schedule_flush(_MESSAGE_DELAY)
        self._publish_status()

    def _schedule_flush(self, delay: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._connection.loop.call_later(delay, self._flush_updates)

    def _flush_updates(self) -> None:
        self._publish_status()
        if self._client.wants_warning_messages:
            self._announce_warnings()

    def _publish_status(self) -> None:
        if (
            self._client.wants_status
            and (status := self.describe_status()) != self._published_status
        ):
            self._published_status = status
            self._connection.notify(STATUS_METHOD, status)

    def _announce_warnings(self) -> None:
        """Show one message for the warnings that no message has shown yet."""
        messages: list[str] = []
        for project in self._projects:
            for report, warnings in self._list_environments(project):
                if self._list_open_files(project, report.language):
                    warnings += list_unreported_problems(report, warnings)
                new_warnings = self._take_unannounced(warnings)
                messages += self._summarize_warnings(
                    replace(report, problems=()), new_warnings, project
                )
        new_warnings = self._take_unannounced(list(self._server_errors))
        messages += self._summarize_warnings(NO_ENVIRONMENT, new_warnings, None)
        if omitted_count := len(messages[_MAX_WARNINGS_IN_MESSAGE:]):
            messages[_MAX_WARNINGS_IN_MESSAGE:] = [
                f"and {omitted_count} more: see `forewarn check`"
            ]
        if messages:
            self._connection.show_warning("\n".join(messages))

    def _take_unannounced(self, warnings: Sequence[AnalysisWarning]) -> list[AnalysisWarning]:
        def get_key(warning: AnalysisWarning) -> tuple[str, str]:
            # A manifest's error is both a warning and a problem of its environment.
            return "import" if warning.kind == "unresolved-import" else "other", warning.detail

        new_warnings = [
            warning for warning in warnings if get_key(warning) not in self._announced_keys
        ]
        self._announced_keys.update(map(get_key, new_warnings))
        return new_warnings

    def _describe_project(self, project: OpenProject) -> dict[str, object]:
        assert project.snapshot
        errors = [sanitize_text(error) for error in project.snapshot.errors]
        environments = [
            _describe_environment(
                report, errors + self._summarize_warnings(report, warnings, project)
            )
            for report, warnings in self._list_environments(project)
        ]
        uri = path_to_uri(project.settings.scope or str(project.root))
        return {"uri": uri, "environments": environments}

    def _list_environments(
        self, project: OpenProject
    ) -> Iterator[tuple[EnvironmentReport, list[AnalysisWarning]]]:
        """Yield each environment that `project` uses, with the warnings that apply to it."""
        if not (snapshot := project.snapshot):
            return
        shared = [*project.warnings, *self._server_errors]
        for report in snapshot.environments or [NO_ENVIRONMENT]:
            paths = self._list_open_files(project, report.language)
            warnings = [warning for path in paths for warning in self._file_warnings[path][1]]
            # A language that the project does not use has no details.
            if report.details or paths or report is NO_ENVIRONMENT:
                yield report, [w for w in warnings + shared if w.detail not in snapshot.errors]

    def _list_open_files(self, project: OpenProject, language_name: str) -> list[str]:
        return [
            path
            for path, (owner, _) in self._file_warnings.items()
            if owner is project and find_language_name(path) == language_name
        ]

    def _summarize_warnings(
        self,
        report: EnvironmentReport,
        warnings: Sequence[AnalysisWarning],
        project: OpenProject | None,
    ) -> list[str]:
        sources = SourceCache(lambda path: self._documents.read_buffer(path).document)
        base = str(project.root) if project else None
        return [
            summary.message for summary in summarize_warnings({report: warnings}, sources, base)
        ]


def _describe_environment(report: EnvironmentReport, problems: list[str]) -> dict[str, object]:
    return {"language": report.language, "label": report.label, "problems": problems}
