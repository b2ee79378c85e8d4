"""Deletes records by id from a record directory: all of them, or none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from forewarn.base.types import ForewarnError
from forewarn.records.identity import group_by_error
from forewarn.records.readers import RecordLocation
from forewarn.records.store import RecordDirectory, open_directory
from forewarn.service.records.files import get_record_directory


class RemovalReport(NamedTuple):
    directory: Path
    removed_count: int


def remove_records(
    record_ids: Sequence[str], *, in_project: bool, on_problem: Callable[[str], None]
) -> RemovalReport:
    """Delete `record_ids`. `on_problem` receives each invalid record that remains."""
    with open_directory(get_record_directory(in_project=in_project)) as directory:
        locations = {record_id: _find_locations(directory, record_id) for record_id in record_ids}
        for problem in directory.problems:
            if problem.record_id not in locations:
                on_problem(str(problem))
        if missing_ids := [
            record_id for record_id, record_locations in locations.items() if not record_locations
        ]:
            raise ForewarnError(
                f"{directory.path} has no readable record with the id {', '.join(missing_ids)}; "
                "nothing was removed"
            )
        for record_locations in locations.values():
            for location in record_locations:
                directory.delete_record(location)
        directory.save_edits()
    return RemovalReport(directory.path, len(locations))


def _find_locations(directory: RecordDirectory, record_id: str) -> list[RecordLocation]:
    """Return the locations of `record_id` in `directory`, in valid and in invalid records."""
    copies = directory.get_copies(record_id)
    if len(groups := group_by_error(copies)) > 1:
        locations = " and ".join(str(group[0].location) for group in groups)
        raise ForewarnError(
            f"different errors have the id {record_id} ({locations}); "
            "give one of them another id; nothing was removed"
        )
    invalid = [problem for problem in directory.problems if problem.record_id == record_id]
    return [copy.location for copy in copies] + [problem.location for problem in invalid]
