"""Whether copies that share an id describe the same error. An id such as `1` does not prove it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from forewarn.records.readers import RecordCopy
from forewarn.records.schema import Record

# ErrLookup and `records new` derive an id from the error, so no other error can have it.
_DERIVED_ID = re.compile(r"[0-9a-f]{16}")


def is_same_error(first: Record, second: Record) -> bool:
    """Return whether two records with the same id may be merged."""
    if _DERIVED_ID.fullmatch(first.id):
        return True
    if not (first.error_message.strip() and second.error_message.strip()):
        # A copy without a message can only be an amendment.
        return True
    if first.repo and second.repo and first.repo.lower() != second.repo.lower():
        return False
    location = first.file_path, first.line_number
    if all(location) and location == (second.file_path, second.line_number):
        return True
    return first.error_message == second.error_message or (
        _get_literal_words(first) == _get_literal_words(second)
    )


def group_by_error(copies: Iterable[RecordCopy]) -> list[list[RecordCopy]]:
    """Split the `copies` of one id into one list for each error, keeping their order."""
    copies = list(copies)
    if any(copy.is_seed for copy in copies):
        # The id of a starter record is never reused by accident.
        return [copies]
    groups: list[list[RecordCopy]] = []
    for copy in copies:
        for group in groups:
            if all(is_same_error(copy.record, member.record) for member in group):
                group.append(copy)
                break
        else:
            groups.append([copy])
    return groups


def _get_literal_words(record: Record) -> list[list[str]]:
    return [literal.split() for literal in record.get_template().literals]
