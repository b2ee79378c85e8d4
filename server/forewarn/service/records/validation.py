"""Finds invalid records and id collisions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from forewarn.base.types import ForewarnError
from forewarn.records.repository import load_copies, split_id_collision
from forewarn.service.project_config import ProjectOptions
from forewarn.service.records.files import list_files_in_use, list_named_files


class ValidationReport(NamedTuple):
    file_count: int
    valid_count: int
    problems: list[str]


def validate_records(paths: Sequence[str], options: ProjectOptions) -> ValidationReport:
    """Validate the records in `paths`, or all that are in use if it is empty."""
    in_use = list_files_in_use(options)
    files = list_named_files(paths) if paths else in_use
    copies, problems = load_copies(files, in_use if paths else ())
    if not copies and not problems:
        raise ForewarnError(f"found no record in {', '.join(paths)}")
    for same_id in copies.values():
        split_id_collision(same_id, problems)
    return ValidationReport(len(files), sum(map(len, copies.values())), [*map(str, problems)])
