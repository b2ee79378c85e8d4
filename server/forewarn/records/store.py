"""The user's or the project's directory of records, changed one record at a time."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from forewarn.base.filesystem import fingerprint_file, read_bytes, write_atomically
from forewarn.base.types import ForewarnError
from forewarn.records.editing import RecordEdit, apply_edits
from forewarn.records.readers import (
    MAX_FILE_BYTES,
    RecordCopy,
    RecordLocation,
    RecordProblem,
    read_file,
)
from forewarn.records.schema import Record
from forewarn.records.sources import RecordFile, list_files

_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def encode_file_name(name: str) -> str:
    """Return a file name for any `name` that is safe and unique on every file system."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:80].strip("-")
    if safe == name and not _WINDOWS_DEVICES.fullmatch(name):
        return name
    return f"{safe}+{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


@contextmanager
def open_directory(path: Path) -> Iterator[RecordDirectory]:
    """Read the directory at `path`. Other commands that change it wait until the block ends."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            # Some network file systems lack locks. `save_edits` still detects concurrent changes.
            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield RecordDirectory(path)


class RecordDirectory:
    """Finds a record by its content, since users rename files and put several records in one.

    `create_record` writes at once. `update_record` and `delete_record` take effect in `save_edits`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[RecordProblem] = []
        self._copies: dict[str, list[RecordCopy]] = defaultdict(list)
        self._edits: dict[str, list[RecordEdit]] = defaultdict(list)
        self._unparsed_text: dict[RecordProblem, str] = {}
        # By real path, because symbolic links can give one file several names.
        self._aliases: dict[str, list[RecordFile]] = defaultdict(list)
        for file in list_files(str(path), "given") if os.path.lexists(path) else ():
            self._aliases[os.path.realpath(file.path)].append(file)
        for file, *_ in self._aliases.values():
            for entry in read_file(file.path):
                if isinstance(entry, RecordCopy):
                    self._copies[entry.record.id].append(entry)
                else:
                    self.problems.append(entry)

    def get_copies(self, record_id: str) -> list[RecordCopy]:
        """Return the valid copies of `record_id`, the one that takes precedence first."""
        return self._copies.get(record_id, [])

    def find_unreadable_copy(self, record_id: str) -> RecordProblem | None:
        """Return a problem that may hide a copy of `record_id`."""
        spellings = {json.dumps(record_id), f'"{record_id}"', f"'{record_id}'"}
        for problem in self.problems:
            if problem.record_id is not None:
                if problem.record_id == record_id:
                    return problem
            elif any(spelling in self._read_unparsed_text(problem) for spelling in spellings):
                return problem
        return None

    def create_record(self, record: Record, mode: int = 0o666) -> Path:
        """Write `record` to a new file with the permissions `mode`, and return its path."""
        stem = encode_file_name(record.id)
        names = (f"{stem}+{number}.json" if number > 1 else f"{stem}.json" for number in count(1))
        path = next(self.path / name for name in names if not os.path.lexists(self.path / name))
        write_atomically(path, record.to_json_bytes(), mode)
        return path

    def update_record(self, location: RecordLocation, fields: Mapping[str, Any]) -> None:
        """Set `fields` in the JSON record at `location`. A value of None deletes its field."""
        self._edits[location.path].append(RecordEdit(location, fields))

    def delete_record(self, location: RecordLocation) -> None:
        self._edits[location.path].append(RecordEdit(location, None))

    def save_edits(self) -> None:
        """Apply the edits. No file is written unless the edits of all of them are valid."""
        contents = {}
        for path, edits in self._edits.items():
            data = read_bytes(path, MAX_FILE_BYTES)
            if fingerprint_file(path) != self._aliases[os.path.realpath(path)][0].fingerprint:
                raise ForewarnError(f"{path} changed while it was being edited; try again")
            contents[path] = apply_edits(data, edits)
        for path, content in contents.items():
            if content is not None:
                write_atomically(Path(path), content)
                continue
            for alias in self._aliases[os.path.realpath(path)]:
                Path(alias.path).unlink(missing_ok=True)
        self._edits.clear()

    def _read_unparsed_text(self, problem: RecordProblem) -> str:
        if problem not in self._unparsed_text:
            self._unparsed_text[problem] = ""
            with suppress(ForewarnError):
                data = read_bytes(problem.location.path, MAX_FILE_BYTES)
                text = data.decode(json.detect_encoding(data), "replace")
                self._unparsed_text[problem] = text[
                    problem.location.start : problem.location.end or None
                ]
        return self._unparsed_text[problem]
