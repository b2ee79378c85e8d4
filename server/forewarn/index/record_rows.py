"""Serializes the record fields that matching and linking need. Decoding needs no pydantic."""

from __future__ import annotations

import json
from dataclasses import fields
from typing import Any, NamedTuple

from forewarn.base.types import Advice, Template
from forewarn.index.keys import list_key_choices
from forewarn.index.site_index import IndexEntry

# Labels of list entries: load problems, ids that lack a message, and merged ids.
PROBLEM_LABEL, PARTIAL_LABEL, MERGED_LABEL = "problem", "partial", "merged"
_ADVICE_FIELDS = [field.name for field in fields(Advice)]


class StoredRecord(NamedTuple):
    advice: Advice
    template: Template
    package: str | None
    # Relative to the repository root.
    path: str
    line: int | None
    # The function that raises, where the record's excerpt shows its header.
    function: str | None
    site_ids: tuple[str, ...]


def get_file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def encode_record(record: StoredRecord) -> IndexEntry:
    advice, template, *rest = record
    labels = [f"id {advice.id}", f"file {get_file_name(record.path)}"]
    labels += [f"model {name}" for name in record.site_ids]
    if advice.risky:
        labels.append(f"risky {get_file_name(record.path)}")
    values = [getattr(advice, name) for name in _ADVICE_FIELDS]
    row = (values, (template.literals, template.placeholders), *rest)
    return IndexEntry(json.dumps(row), labels, list_key_choices([template]))


def decode_record(row: Any) -> StoredRecord:
    advice, template, package, path, line, function, site_ids = row
    values: list[Any] = [tuple(value) if isinstance(value, list) else value for value in advice]
    literals, placeholders = map(tuple, template)
    return StoredRecord(
        Advice(*values),
        Template(literals, placeholders),
        package,
        path,
        line,
        function,
        tuple(site_ids),
    )
