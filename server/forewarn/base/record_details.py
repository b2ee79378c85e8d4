"""A whole record as plain data, so that rendering it needs no schema."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from forewarn.base.types import Advice


class RecordSource(NamedTuple):
    """A file that holds a copy of a record."""

    origin: str
    path: str


class RecordDetails(NamedTuple):
    advice: Advice
    # The merged copies, under the record format's field names.
    fields: Mapping[str, Any]
    sources: tuple[RecordSource, ...] = ()
