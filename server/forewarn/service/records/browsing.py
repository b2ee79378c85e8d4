"""Lists and looks up the records that a project uses."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from forewarn.base.filesystem import is_within
from forewarn.base.record_details import RecordDetails, RecordSource
from forewarn.base.types import Advice, ForewarnError, Site
from forewarn.records.readers import RecordCopy, RecordProblem
from forewarn.records.repository import resolve_record, stream_copies
from forewarn.records.sources import list_record_files
from forewarn.service.dependencies import Dependencies
from forewarn.service.project_config import ProjectConfig

_MAX_LISTED_IDS = 5


class UnknownRecordError(ForewarnError):
    """No valid record has the requested id."""


class RecordBrowser:
    """Serves one query: it lists the files once, and collects their problems as it reads them."""

    def __init__(self, project: ProjectConfig, dependencies: Dependencies | None = None) -> None:
        self._settings = project.settings
        self._dependencies = dependencies or Dependencies(project.root, project.settings)
        self._files = list_record_files(project.root, project.settings)
        self._origins = {file.path: file.origin for file in self._files}
        self._problems: list[RecordProblem] = []

    def list_advice(self) -> Iterator[Advice]:
        return (
            resolve_record(copies, self._settings).to_advice() for copies in self._read_copies()
        )

    def search_records(self, text: str) -> Iterator[RecordDetails]:
        """Yield the records whose id, repository, package, message or tags contain `text`."""
        for record in map(self._describe_record, self._read_copies()):
            fields = record.fields
            values = [fields.get(name) or "" for name in ("id", "repo", "package", "errorMessage")]
            if any(text.lower() in value.lower() for value in (*values, *fields.get("tags", ()))):
                yield record

    def find_record(self, record_id: str) -> RecordDetails | None:
        matching = (copies for copies in self._read_copies() if copies[0].record.id == record_id)
        return next(map(self._describe_record, matching), None)

    def find_by_prefix(self, prefix: str) -> list[RecordDetails]:
        """Return the records of the one id that starts with `prefix`; several on a collision."""
        by_id: dict[str, list[list[RecordCopy]]] = {}
        for copies in self._read_copies():
            if copies[0].record.id.startswith(prefix):
                by_id.setdefault(copies[0].record.id, []).append(copies)
        # The id of an invalid record must not be treated as the prefix of a longer id.
        is_invalid = prefix not in by_id and any(p.record_id == prefix for p in self._problems)
        if not by_id or is_invalid:
            raise UnknownRecordError(
                f"no valid record has the id {prefix}; see the errors above"
                if self._problems
                else f"no record has the id {prefix}; `forewarn records list` shows them all"
            )
        candidates = [prefix] if prefix in by_id else sorted(by_id)
        if len(candidates) > 1:
            listed_ids = ", ".join(candidates[:_MAX_LISTED_IDS])
            raise ForewarnError(f"several ids start with {prefix}: {listed_ids}")
        return [self._describe_record(copies) for copies in by_id[candidates[0]]]

    def find_sites(self, record_id: str, message: str | None = None) -> list[Site]:
        """Return the installed sites of a record. `message` selects among those sharing an id."""
        return self._dependencies.catalog.find_record_sites(record_id, message)

    def list_problems(self) -> list[str]:
        """Return the problems of the files that have been read so far."""
        return [str(problem) for problem in self._problems]

    def has_problem_within(self, paths: Sequence[str]) -> bool:
        roots = [*map(os.path.abspath, paths)]
        return any(is_within(p.location.path, root) for p in self._problems for root in roots)

    def _read_copies(self) -> Iterator[list[RecordCopy]]:
        return stream_copies(self._files, self._problems)

    def _describe_record(self, copies: list[RecordCopy]) -> RecordDetails:
        record = resolve_record(copies, self._settings)
        advice = record.to_advice()
        fields = record.to_dict() | {"risky": advice.risky, "credit": advice.credit}
        paths = dict.fromkeys(copy.location.path for copy in copies)
        sources = tuple(RecordSource(self._origins[path], path) for path in paths)
        return RecordDetails(advice, fields, sources)
