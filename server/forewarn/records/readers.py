"""Reads records from a file, detecting its format by content. Invalid records are skipped."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from forewarn.base.filesystem import MB, read_bytes
from forewarn.base.types import ForewarnError
from forewarn.records.page import LINE_ENDING, PageError, parse_page, split_pages
from forewarn.records.schema import Record

MAX_FILE_BYTES = 1024 * MB
MAX_SYNTAX_ERRORS = 100
_SEPARATORS = re.compile(r"[\s,\ufeff]*")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# A copy that has a schema version but lacks one of these fields is corrupt.
_REQUIRED_FIELDS = ("repo", "errorMessage", "filePath")


@dataclass(frozen=True, slots=True)
class RecordLocation:
    path: str
    line: int = 0
    # The 1-based index of the record in the file.
    number: int = 0
    # The record's character offsets in the decoded file; the end is exclusive.
    start: int = 0
    end: int = 0
    is_page: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: record {self.number}" if self.number else self.path


@dataclass(frozen=True, slots=True)
class RecordProblem:
    location: RecordLocation
    # Starts with the name of the invalid field, if there is one.
    message: str
    # The id of the invalid record, if it can be read.
    record_id: str | None = None

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"


@dataclass(frozen=True, slots=True)
class RecordCopy:
    location: RecordLocation
    record: Record
    is_seed: bool = False


def read_file(path: str) -> Iterator[RecordCopy | RecordProblem]:
    if os.path.isdir(path):
        return iter([RecordProblem(RecordLocation(path), "the directory cannot be listed")])
    try:
        data = read_bytes(path, MAX_FILE_BYTES)
    except ForewarnError as error:
        return iter([RecordProblem(RecordLocation(path), str(error).removeprefix(f"{path}: "))])
    return read_records(data, path)


def read_records(data: bytes, path: str) -> Iterator[RecordCopy | RecordProblem]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        yield RecordProblem(RecordLocation(path), f"not text in UTF-8 or UTF-16: {error}")
        return
    del data
    if re.match(r"\s*[\[{]", text):
        yield from _parse_json_records(text, path)
    elif pages := list(split_pages(text)):
        offsets = [0, *(ending.end() for ending in LINE_ENDING.finditer(text)), len(text)]
        for number, (line, lines) in enumerate(pages, 1):
            start, end = offsets[line - 1], offsets[line - 1 + len(lines)]
            location = RecordLocation(path, line, number, start, end, is_page=True)
            try:
                yield _validate_record(parse_page(lines), location)
            except PageError as error:
                yield RecordProblem(location, str(error))
    elif text.strip():
        yield RecordProblem(
            RecordLocation(path), "neither JSON nor an ErrLookup page saved as text"
        )


def _parse_json_records(text: str, path: str) -> Iterator[RecordCopy | RecordProblem]:
    """Parse `text` as one record, a list or JSON Lines, tracking each record's line."""
    decoder = json.JSONDecoder()
    position = counted_to = number = error_count = 0
    line, in_list = 1, False
    while (position := _skip_separators(text, position)) < len(text):
        if text[position] == ("]" if in_list else "["):
            position, in_list = position + 1, not in_list
            continue
        line += text.count("\n", counted_to, position)
        counted_to, number = position, number + 1
        start = position
        try:
            value, end = decoder.raw_decode(text, position)
            if _ESCAPED_SURROGATE.search(text, position, end):
                # JavaScript can split a surrogate pair, and a lone surrogate cannot be stored.
                value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (ValueError, RecursionError) as error:
            error_count += 1
            position = (
                _find_next_record(text, position) if error_count < MAX_SYNTAX_ERRORS else len(text)
            )
            rest = "; nothing after this could be read" if in_list or error_count > 1 else ""
            location = RecordLocation(path, line, number, start, position)
            yield RecordProblem(
                location, f"not valid JSON: {error}{rest if position == len(text) else ''}"
            )
        else:
            position = end
            yield _validate_record(value, RecordLocation(path, line, number, start, end))
    if in_list and not error_count:
        yield RecordProblem(
            RecordLocation(path), "the list is not closed, so the file may have been cut short"
        )


def _skip_separators(text: str, position: int) -> int:
    separators = _SEPARATORS.match(text, position)
    assert separators
    return separators.end()


def _find_next_record(text: str, invalid_start: int) -> int:
    """Return the offset of the next object that has the indentation of `invalid_start`."""
    indent = text[text.rfind("\n", 0, invalid_start) + 1 : invalid_start]
    index = text.find(f"\n{indent if indent.isspace() else ''}{{", invalid_start)
    return len(text) if index < 0 else index


def is_envelope(value: dict[str, Any]) -> bool:
    """Return whether `value` is an API reply, which has the record under the key `record`."""
    return "id" not in value and isinstance(value.get("record"), dict)


def _validate_record(value: object, location: RecordLocation) -> RecordCopy | RecordProblem:
    if not isinstance(value, dict):
        return RecordProblem(location, "not a JSON object")
    if is_envelope(value):
        inner = value.pop("record")
        value = inner | {name: item for name, item in value.items() if name not in inner}
    record_id = str(value["id"]) if isinstance(value.get("id"), str | int) else None
    try:
        record = Record.model_validate(value)
        if record.model_extra:
            # Rejects an extra field that is nested too deeply to be serialized.
            record.model_dump_json()
    except ValidationError as error:
        messages = (
            f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}".removeprefix(": Value error, ")
            for detail in error.errors(include_url=False, include_input=False)[:5]
        )
        return RecordProblem(location, "; ".join(messages), record_id)
    except ValueError as error:
        return RecordProblem(location, str(error), record_id)
    if record.schema_version and (missing := [n for n in _REQUIRED_FIELDS if not value.get(n)]):
        return RecordProblem(location, f"{missing[0]}: Field required", record_id)
    return RecordCopy(location, record)
