"""Copies records into a record directory. A stored value is overwritten only on request."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from forewarn.base.types import ForewarnError, ProgressCallback
from forewarn.records.identity import group_by_error, is_same_error
from forewarn.records.precedence import is_marked_not_risky, load_overridden_copies
from forewarn.records.readers import RecordCopy
from forewarn.records.repository import load_copies, merge_records
from forewarn.records.schema import Record
from forewarn.records.store import RecordDirectory, open_directory
from forewarn.records.updates import compute_update, find_conflicts
from forewarn.service.project_config import ProjectOptions
from forewarn.service.records.files import get_record_directory, list_files_in_use, list_named_files

_Outcome = Literal["added", "updated", "unchanged", "skipped"]


class AdditionReport(NamedTuple):
    directory: Path
    outcome_counts: Counter[_Outcome]
    notes: list[str]
    # A message for each requested change that was not stored.
    conflicts: list[str]
    has_invalid_input: bool


def add_records(
    paths: Sequence[str],
    options: ProjectOptions,
    *,
    in_project: bool,
    replace: bool,
    no_risky: bool,
    on_problem: Callable[[str], None],
    progress: ProgressCallback,
) -> AdditionReport:
    """Store the records in `paths`. `on_problem` receives each invalid record, read or stored."""
    files_in_use = list_files_in_use(options)
    incoming, problems = load_copies(list_named_files(paths), files_in_use)
    for problem in problems:
        on_problem(str(problem))
    if not incoming:
        raise ForewarnError(f"found no record to add in {', '.join(paths)}")
    with open_directory(get_record_directory(in_project=in_project)) as directory:
        if unreadable := next(filter(None, map(directory.find_unreadable_copy, incoming)), None):
            raise ForewarnError(
                f"{unreadable}; fix or remove that record, which has an id that is being added; "
                "nothing was added"
            )
        for problem in directory.problems:
            on_problem(str(problem))
        overridden = load_overridden_copies(files_in_use, directory.path)
        importer = _Importer(directory, overridden, replace=replace, no_risky=no_risky)
        for done_count, (record_id, copies) in enumerate(incoming.items()):
            importer.add_copies(copies)
            progress(done_count, len(incoming), record_id)
        directory.save_edits()
    return AdditionReport(
        directory.path, importer.outcome_counts, importer.notes, importer.conflicts, bool(problems)
    )


class _Importer:
    def __init__(
        self,
        directory: RecordDirectory,
        overridden: Mapping[str, Sequence[RecordCopy]],
        *,
        replace: bool,
        no_risky: bool,
    ) -> None:
        self._directory = directory
        self._overridden = overridden
        self._replace = replace
        self._no_risky = no_risky
        self.outcome_counts: Counter[_Outcome] = Counter()
        # A message for each requested change that was not stored.
        self.conflicts: list[str] = []
        self.notes: list[str] = []

    def add_copies(self, copies: Sequence[RecordCopy]) -> None:
        """Store the record that `copies`, which share an id, describe."""
        group, *unrelated = group_by_error(copies)
        record = merge_records([copy.record for copy in group])
        for other, *_ in unrelated:
            self.outcome_counts["skipped"] += 1
            self.conflicts.append(
                f"{other.location}: not added, "
                f"because {group[0].location.path} has a different error "
                f"with the id {record.id}; give it another id"
            )
        for copy in group[1:]:
            if names := find_conflicts(record, copy.record):
                self.notes.append(f"{copy.location}: an earlier copy overrides {', '.join(names)}")
        if self._no_risky:
            record = record.model_copy(update={"risky": False})
        self.outcome_counts[outcome := self._store_record(record, group)] += 1
        if outcome in ("added", "updated"):
            self._note_overridden_copies(record)

    def _store_record(self, record: Record, sources: Sequence[RecordCopy]) -> _Outcome:
        groups = group_by_error(self._directory.get_copies(record.id))
        for stored in groups:
            if all(is_same_error(record, copy.record) for copy in stored):
                return self._update_record(record, stored, sources)
        if groups and not (self._replace and len(groups) == 1):
            self.conflicts.append(
                f"{sources[0].location}: not added, "
                f"because {groups[0][0].location.path} has a different "
                f"error with the id {record.id}; give it another id"
                + ("" if len(groups) > 1 else ", or pass --replace")
            )
            return "skipped"
        record = self._apply_default_risky(record, [])
        if not groups:
            self._directory.create_record(record, _get_mode(sources))
            return "added"
        self._replace_unrelated(groups[0], record, sources)
        return "updated"

    def _update_record(
        self, record: Record, stored: Sequence[RecordCopy], sources: Sequence[RecordCopy]
    ) -> _Outcome:
        current = merge_records([copy.record for copy in stored])
        record = self._apply_default_risky(record, stored)
        if self._no_risky:
            # `--no-risky` overwrites this field even without `--replace`.
            current = current.model_copy(
                update={"risky": False if current.risky is False else None}
            )
        fields, conflicts = compute_update(current, record, replace=self._replace)
        if conflicts:
            self.conflicts.append(
                f"{record.id}: kept {', '.join(conflicts)} in {stored[0].location.path}, which "
                f"{sources[0].location.path} would change; pass --replace to overwrite"
            )
        if not fields:
            return "unchanged"
        pages = [copy for copy in stored if copy.location.is_page]
        if page := next((c for c in pages if fields.keys() & c.record.to_dict().keys()), None):
            self.conflicts.append(
                f"{record.id}: not updated, because {page.location.path} is a saved page; "
                "use `records remove` first"
            )
            return "skipped"
        if target := next((copy for copy in stored if not copy.location.is_page), None):
            self._directory.update_record(target.location, fields)
        else:
            amendment = Record.model_validate({"id": record.id} | fields)
            self._directory.create_record(amendment, _get_mode([*sources, *stored]))
        return "updated"

    def _replace_unrelated(
        self, stored: Sequence[RecordCopy], record: Record, sources: Sequence[RecordCopy]
    ) -> None:
        """Replace `stored` as a whole, since its fields describe another error than `record`."""
        target = next((copy for copy in stored if not copy.location.is_page), None)
        if target:
            self._directory.update_record(
                target.location, dict.fromkeys(target.record.to_dict()) | record.to_dict()
            )
        else:
            self._directory.create_record(record, _get_mode([*sources, *stored]))
        for copy in stored:
            if copy is not target:
                self._directory.delete_record(copy.location)

    def _apply_default_risky(self, record: Record, stored: Sequence[RecordCopy]) -> Record:
        """Return `record` as risky, unless it, `stored` or an overridden copy sets `risky`."""
        is_decided = any(
            candidate.risky is not None for candidate in (record, *(c.record for c in stored))
        )
        if is_decided or is_marked_not_risky(self._get_overridden(record)):
            return record
        return record.model_copy(update={"risky": True})

    def _get_overridden(self, record: Record) -> list[RecordCopy]:
        copies = self._overridden.get(record.id, ())
        return [copy for copy in copies if is_same_error(record, copy.record)]

    def _note_overridden_copies(self, record: Record) -> None:
        for copy in self._get_overridden(record):
            if names := find_conflicts(record, copy.record):
                self.notes.append(
                    f"{record.id}: in this project, the added copy takes precedence over "
                    f"{', '.join(names)} in {copy.location.path}"
                )


def _get_mode(sources: Sequence[RecordCopy]) -> int:
    """Return the permissions for a copy of `sources`: a private file's copy is private too."""
    mode = 0o666
    for copy in sources:
        mode &= os.stat(copy.location.path).st_mode
    return mode | 0o600
