"""What adding a record changes in the stored copy of it, and where the two conflict."""

from __future__ import annotations

from typing import Any, NamedTuple

from forewarn.records.repository import EMPTY_VALUES, merge_records
from forewarn.records.schema import Record


class Update(NamedTuple):
    # The fields to set, where a value of None deletes the field.
    fields: dict[str, Any]
    # The names of the fields whose stored value is kept although the new one differs.
    conflicts: list[str]


def find_conflicts(first: Record, second: Record) -> list[str]:
    """Return the fields that both records fill with different values.

    `credit` is not one of them, because it follows the text that is kept.
    """
    second_fields = second.to_dict()
    return [
        name
        for name, value in first.to_dict().items()
        if name != "credit"
        and value not in EMPTY_VALUES
        and second_fields.get(name) not in (value, *EMPTY_VALUES)
    ]


def compute_update(stored: Record, incoming: Record, *, replace: bool) -> Update:
    """Fill the empty fields of `stored` from `incoming`; with `replace`, overwrite the others."""
    before = stored.to_dict()
    result = merge_records([incoming, stored] if replace else [stored, incoming])
    after = result.to_dict()
    fields = {
        name: after.get(name)
        for name in after | before
        if name != "credit"
        and after.get(name) != before.get(name)
        and not (after.get(name) in EMPTY_VALUES and before.get(name) in EMPTY_VALUES)
    }
    if not replace:
        # A pattern that does not match the message is unused, but it is still the user's text.
        fields = {name: value for name, value in fields.items() if value is not None}
    updated = Record.model_validate(before | {n: v for n, v in fields.items() if v is not None})
    if (fields or (replace and incoming.credit)) and updated.get_author() != result.get_author():
        fields["credit"] = result.get_author()
    return Update(fields, [] if replace else find_conflicts(stored, incoming))
