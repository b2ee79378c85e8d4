"""The user's copies that a record written to some directory takes precedence over."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from forewarn.base.filesystem import is_within
from forewarn.records.readers import RecordCopy
from forewarn.records.repository import load_copies
from forewarn.records.sources import RecordFile, get_user_directory


def load_overridden_copies(
    files: Sequence[RecordFile], directory: Path
) -> dict[str, list[RecordCopy]]:
    """Return by id the project's and the user's copies in `files` that rank below `directory`."""
    if directory == get_user_directory():
        return {}
    lower_files = [
        file
        for file in files
        if file.origin in ("project", "user") and not is_within(file.path, str(directory))
    ]
    return load_copies(lower_files, files)[0]


def is_marked_not_risky(copies: Iterable[RecordCopy]) -> bool:
    """Return whether the first of `copies` that sets `risky` sets it to false."""
    values = (copy.record.risky for copy in copies if copy.record.risky is not None)
    return not next(values, True)
