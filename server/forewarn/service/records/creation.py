"""Drafts a new record from a raise site or from the last failure, and stores it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from forewarn.base.types import Advice, AnalysisWarning, ForewarnError, Site
from forewarn.records.drafts import Draft, create_message_draft, create_site_draft
from forewarn.records.precedence import is_marked_not_risky, load_overridden_copies
from forewarn.records.schema import Record
from forewarn.records.sources import get_project_directory, get_user_directory, list_record_files
from forewarn.records.store import open_directory
from forewarn.service.dependencies import Dependencies
from forewarn.service.project_config import ProjectConfig
from forewarn.service.workspace import Workspace


class NoTemplateError(ForewarnError):
    """No message could be extracted from `site`, so no record could match it."""

    def __init__(self, site: Site) -> None:
        super().__init__("the raise site has no readable message for a record to match")
        self.site = site


class RecordCreator:
    """`on_note` receives each message that the user should read about the draft."""

    def __init__(self, project: ProjectConfig, on_note: Callable[[str], None]) -> None:
        self._root, self._settings = project
        self._dependencies = Dependencies(project.root, project.settings)
        self._on_note = on_note

    @property
    def record_warnings(self) -> tuple[AnalysisWarning, ...]:
        return self._dependencies.record_warnings

    def create_record(
        self,
        site_name: str | None,
        documentation: str,
        solutions: Sequence[str],
        *,
        for_user: bool,
        no_risky: bool,
    ) -> Path:
        """Store a record for `site_name`, as FILE:LINE, or else for the last failed run.

        Return its file, which is in the user's directory if `for_user`, else in the project's.
        """
        draft = (
            self._draft_from_site(self._find_site(site_name))
            if site_name
            else self._draft_from_last_failure()
        )
        record_id = draft["id"]
        fields = draft | {"documentation": documentation, "solutions": solutions}
        fields["credit"] = "your own record" if for_user else "this project's own record"
        with open_directory(
            get_user_directory() if for_user else get_project_directory(self._root)
        ) as directory:
            stored = [*directory.get_copies(record_id), directory.find_unreadable_copy(record_id)]
            if existing := next(filter(None, stored), None):
                raise ForewarnError(
                    f"this error has a record already; edit {existing.location.path}"
                )
            files = list_record_files(self._root, self._settings)
            overridden = load_overridden_copies(files, directory.path).get(record_id, [])
            if no_risky or not is_marked_not_risky(overridden):
                fields["risky"] = not no_risky
            return directory.create_record(Record.model_validate(fields))

    def _find_site(self, name: str) -> Site:
        if not (parts := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?", name)):
            raise ForewarnError(f"{name}: name a site as FILE:LINE, such as json/decoder.py:355")
        path_argument, line = parts[1], int(parts[2])
        path = (
            os.path.abspath(path_argument)
            if os.path.isfile(path_argument)
            else self._dependencies.find_installed_file(path_argument)
        )
        if path is None:
            raise ForewarnError(f"{path_argument}: no dependency has such a file")
        if not (site := self._dependencies.catalog.find_site(path, line)):
            raise ForewarnError(f"{path}:{line} is not a raise in a dependency")
        return site

    def _draft_from_site(self, site: Site) -> Draft:
        if advice := self._dependencies.catalog.find_advice(site):
            return self._draft_amendment(advice)
        if not site.templates:
            raise NoTemplateError(site)
        package = self._dependencies.find_package(site.path)
        repository = self._dependencies.find_repository(package) if package else None
        return create_site_draft(site, site.templates[0], repository)

    def _draft_amendment(self, advice: Advice) -> Draft:
        self._on_note(
            f"Record {advice.id} explains this error already; the fields you fill in override it."
        )
        return {"id": advice.id, "errorMessage": advice.message}

    def _draft_from_last_failure(self) -> Draft:
        from forewarn.runner.spool import read_last_failure

        run = read_last_failure(self._root)
        workspace = Workspace(self._root, self._settings, self._dependencies)
        if not run or not (failures := workspace.explain_traces(run.traces, run.cwd)):
            raise ForewarnError(
                "no failure is recorded here: use `forewarn run -- COMMAND` first, or name a site"
            )
        failure = failures[-1]
        exact = next((match for match in failure.matches if match.kind == "exact"), None)
        if exact and exact.site and exact.site.templates:
            return self._draft_from_site(exact.site)
        if exact and exact.advice:
            return self._draft_amendment(exact.advice)
        if not failure.message.strip():
            raise ForewarnError("the last failure has no message for a record to match")
        self._on_note(
            "Its errorMessage is from your program's output: review it before you share it."
        )
        return create_message_draft(failure.error_class, failure.message)
