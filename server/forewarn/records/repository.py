"""All the records in use, with the copies of each id merged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from forewarn.base.package_names import normalize_package_name
from forewarn.project.settings import Settings
from forewarn.records.identity import group_by_error
from forewarn.records.readers import RecordCopy, RecordProblem, read_file
from forewarn.records.schema import Record
from forewarn.records.sources import RecordFile

NO_MESSAGE = "errorMessage: Field required, as no other copy of this id has it"
EMPTY_VALUES: tuple[object, ...] = (None, "", (), [])


def read_copies(file: RecordFile) -> Iterator[RecordCopy | RecordProblem]:
    for item in read_file(file.path):
        if (
            isinstance(item, RecordCopy)
            and file.origin == "synced"
            and item.record.risky is not None
        ):
            # Only the user can mark a record as risky, never a host.
            item = RecordCopy(item.location, item.record.model_copy(update={"risky": None}))
        elif isinstance(item, RecordCopy) and file.origin == "seed":
            item = RecordCopy(item.location, item.record, is_seed=True)
        yield item


def load_copies(
    files: Iterable[RecordFile],
    amended: Iterable[RecordFile] = (),
    is_selected: Callable[[str], bool] = bool,
) -> tuple[dict[str, list[RecordCopy]], list[RecordProblem]]:
    """Return the copies of each usable id, highest precedence first, and the problems.

    A copy without a message is usable if another copy in `files` or `amended` has one.
    """
    problems: list[RecordProblem] = []
    copies = _group_by_id(files, problems, is_selected)
    partial_ids = [
        record_id for record_id, id_copies in copies.items() if not _has_message(id_copies)
    ]
    known = load_copies(amended)[0] if partial_ids else {}
    for record_id in partial_ids:
        if record_id not in known:
            problems += (RecordProblem(copy.location, NO_MESSAGE) for copy in copies.pop(record_id))
    return copies, problems


def stream_copies(
    files: Sequence[RecordFile], problems: list[RecordProblem]
) -> Iterator[list[RecordCopy]]:
    """Yield the copies of each error, holding only one synced repository at a time in memory."""
    local = _group_by_id((file for file in files if file.origin != "synced"), problems)
    seen: set[str] = set()
    for file in (file for file in files if file.origin == "synced"):
        for record_id, copies in _group_by_id(
            [file], problems, lambda candidate_id: candidate_id not in seen
        ).items():
            seen.add(record_id)
            if record_id in local or not _has_message(copies):
                local.setdefault(record_id, []).extend(copies)
            else:
                yield from split_id_collision(copies, problems)
    for copies in local.values():
        if _has_message(copies):
            yield from split_id_collision(copies, problems)
        else:
            problems += (RecordProblem(copy.location, NO_MESSAGE) for copy in copies)


def split_id_collision(
    copies: Sequence[RecordCopy], problems: list[RecordProblem]
) -> list[list[RecordCopy]]:
    """Group the `copies` of one id by error, and add to `problems` if there are several errors."""
    first, *others = groups = group_by_error(copies)
    problems += (
        RecordProblem(
            group[0].location,
            f"id: {group[0].record.id} is also the id of a different error, in "
            f"{first[0].location.path}; give one of them another id",
        )
        for group in others
    )
    return groups


def _group_by_id(
    files: Iterable[RecordFile],
    problems: list[RecordProblem],
    is_selected: Callable[[str], bool] = bool,
) -> dict[str, list[RecordCopy]]:
    copies: dict[str, list[RecordCopy]] = {}
    for item in chain.from_iterable(map(read_copies, files)):
        if isinstance(item, RecordProblem):
            problems.append(item)
        elif is_selected(item.record.id):
            copies.setdefault(item.record.id, []).append(item)
    return copies


def _has_message(copies: Iterable[RecordCopy]) -> bool:
    return any(copy.record.error_message.strip() for copy in copies)


def resolve_record(copies: Sequence[RecordCopy], settings: Settings) -> Record:
    """Merge `copies` into one record, and apply `settings.risky` to it."""
    record = merge_records([copy.record for copy in copies])
    if settings.risky and not record.risky and _is_listed(record, settings.risky):
        return record.model_copy(update={"risky": True})
    return record


def merge_records(records: Sequence[Record]) -> Record:
    """Return a record with each field from the first of `records` in which it is not empty."""
    if len(records) == 1:
        return records[0]
    fields: dict[str, Any] = {}
    for record in reversed(records):
        record_fields = record.to_dict()
        if record.error_message and record.error_message != fields.get("errorMessage"):
            fields.pop("messagePattern", None)
        fields |= {
            name: value
            for name, value in record_fields.items()
            if value not in EMPTY_VALUES or name not in fields
        }
    # The credit names the authors of the copies that supply the displayed text.
    authors = (
        next((record.get_author() for record in records if getattr(record, name)), None)
        for name in ("documentation", "solutions")
    )
    names = (name for author in authors if author for name in author.split(" and "))
    if credit := " and ".join(dict.fromkeys(names)):
        fields["credit"] = credit
    return Record.model_validate(fields)


def _is_listed(record: Record, selectors: Sequence[str]) -> bool:
    # A package also matches by its directory: pytorch/pytorch keeps torch in torch/.
    directories = record.file_path.split("/")[:-1]
    directory = next(
        (name for name in directories if name not in ("src", "lib", "crates", "python")), ""
    )
    names = (
        *record.tags,
        record.package or "",
        record.repo,
        record.repo.partition("/")[2],
        directory,
    )
    return record.id in selectors or not {*map(normalize_package_name, names)}.isdisjoint(
        map(normalize_package_name, selectors)
    )
