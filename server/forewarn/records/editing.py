"""Changes to single records of a file that leave the rest of its text as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from forewarn.base.types import ForewarnError
from forewarn.records.readers import RecordLocation, is_envelope, read_records

_FOLLOWING_COMMA = re.compile(r"\s*,\s*")
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r?\n)?")


class RecordEdit(NamedTuple):
    location: RecordLocation
    # The fields to set, where a value of None deletes the field. None deletes the record.
    fields: Mapping[str, Any] | None


def apply_edits(data: bytes, edits: Sequence[RecordEdit]) -> bytes | None:
    """Return the file content `data` after `edits`, or None if nothing would be left in it."""
    path, encoding = edits[0].location.path, json.detect_encoding(data)
    text = data.decode(encoding)
    parts, position = list[str](), 0
    for location, fields in sorted(edits, key=lambda edit: edit.location.start):
        if preceding := text[position : location.start]:
            parts.append(preceding)
        position = location.end
        if fields is not None:
            parts.append(_format_updated_record(text, location, fields))
        elif not location.is_page:
            position = _remove_separator(text, position, parts)
    content = "".join([*parts, text[position:]]).encode(encoding, "replace")
    deleted_count = sum(edit.fields is None for edit in edits)
    expected_count = _count_entries(data, path) - deleted_count
    if expected_count == 0:
        return None
    if _count_entries(content, path) != expected_count:
        raise ForewarnError(f"{path}: cannot be edited safely; fix its syntax errors first")
    return content


def _count_entries(data: bytes, path: str) -> int:
    """Count the records in `data`, valid or not."""
    return sum(1 for entry in read_records(data, path) if entry.location.number)


def _remove_separator(text: str, position: int, parts: list[str]) -> int:
    """Drop the separator of a deleted record that ended at `position`; return where to resume."""
    if comma := _FOLLOWING_COMMA.match(text, position):
        return comma.end()
    if parts and (preceding := parts[-1].rstrip()).endswith(","):
        parts[-1] = preceding[:-1]
        return position
    rest_of_line = _REST_OF_LINE.match(text, position)
    assert rest_of_line
    return rest_of_line.end()


def _format_updated_record(text: str, location: RecordLocation, fields: Mapping[str, Any]) -> str:
    source = text[location.start : location.end]
    value = json.loads(source)
    record = value["record"] if is_envelope(value) else value
    for name, field_value in fields.items():
        if field_value is None:
            record.pop(name, None)
        else:
            record[name] = field_value
    if "\n" not in source:
        return json.dumps(value, ensure_ascii=False)
    last_line = source.rpartition("\n")[2]
    margin = last_line[: len(last_line) - len(last_line.lstrip())]
    line_ending = "\r\n" if "\r\n" in source else "\n"
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", line_ending + margin)
