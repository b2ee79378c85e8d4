"""Converts record files to index entries. It needs pydantic, so it is imported only on a change."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable

from forewarn.index.record_rows import (
    MERGED_LABEL,
    PARTIAL_LABEL,
    PROBLEM_LABEL,
    StoredRecord,
    encode_record,
)
from forewarn.index.site_index import IndexEntry
from forewarn.project.settings import Settings
from forewarn.records.readers import RecordProblem
from forewarn.records.repository import (
    NO_MESSAGE,
    load_copies,
    read_copies,
    resolve_record,
    split_id_collision,
)
from forewarn.records.schema import Record
from forewarn.records.sources import RecordFile

_FUNCTION_HEADER = re.compile(r"([ \t]*)(?:[\w()]+ +)*?(?:def|fn) +(\w+)")


def build_file_entries(file: RecordFile, settings: Settings) -> list[IndexEntry]:
    entries, problems, partial_ids = [], [], []
    for item in read_copies(file):
        if isinstance(item, RecordProblem):
            problems.append(item)
            continue
        entries.append(_build_entry(resolve_record([item], settings)))
        if not item.record.error_message.strip():
            partial_ids.append(item.record.id)
    return [
        *entries,
        *_build_list_entries(PROBLEM_LABEL, problems),
        *_build_list_entries(PARTIAL_LABEL, partial_ids),
    ]


def build_merged_entries(
    files: Iterable[RecordFile], ids: Collection[str], settings: Settings
) -> list[IndexEntry]:
    copies, problems = load_copies(files, is_selected=ids.__contains__)
    # `build_file_entries` has already stored each file's other problems.
    problems = [problem for problem in problems if problem.message == NO_MESSAGE]
    groups = [
        group for same_id in copies.values() for group in split_id_collision(same_id, problems)
    ]
    entries = [_build_entry(resolve_record(group, settings)) for group in groups]
    return [
        *entries,
        *_build_list_entries(PROBLEM_LABEL, problems),
        *_build_list_entries(MERGED_LABEL, ids),
    ]


def _build_list_entries(label: str, items: Collection[object]) -> list[IndexEntry]:
    return [IndexEntry(json.dumps([str(item) for item in items]), [label], ())] if items else []


def _build_entry(record: Record) -> IndexEntry:
    stored = StoredRecord(
        record.to_advice(),
        record.get_template(),
        record.package,
        record.file_path,
        record.line_number,
        _find_raising_function(record),
        record.site_ids,
    )
    return encode_record(stored)


def _find_raising_function(record: Record) -> str | None:
    if not (record.source_code and record.source_code_start and record.line_number):
        return None
    line_count = max(record.line_number - record.source_code_start + 1, 0)
    *preceding_lines, raise_line = record.source_code.split("\n")[:line_count] or [""]
    indent = len(raise_line) - len(raise_line.lstrip())
    headers = (_FUNCTION_HEADER.match(line[:200]) for line in reversed(preceding_lines))
    return next((match[2] for match in headers if match and len(match[1]) < indent), None)
