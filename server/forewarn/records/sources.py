"""Record file locations. Listing them is on every warm path, so no file is read here."""

from __future__ import annotations

import os
from pathlib import Path
from stat import S_ISDIR
from typing import Literal, NamedTuple

from forewarn.base.directories import get_data_directory
from forewarn.base.filesystem import (
    format_file_fingerprint,
    get_file_status,
    iter_enclosing_directories,
    list_directory,
)
from forewarn.project.settings import Settings

Origin = Literal["given", "project", "user", "seed", "synced"]

_IGNORED_PREFIXES = ("readme", "license", "licence", "thumbs.db", "desktop.ini")


class RecordFile(NamedTuple):
    path: str
    origin: Origin
    # Changes when the file changes.
    fingerprint: str


def get_project_directory(root: Path) -> Path:
    return root / ".forewarn" / "records"


def get_user_directory() -> Path:
    return get_data_directory() / "records"


def get_synced_directory() -> Path:
    return get_data_directory() / "synced"


def get_seeds_directory() -> Path:
    """Return `seeds` inside the package if installed from a wheel, else at the checkout's root."""
    package = Path(__file__).resolve().parent.parent
    return package / "seeds" if (package / "seeds").is_dir() else package.parents[1] / "seeds"


def list_record_files(root: Path, settings: Settings) -> list[RecordFile]:
    """Return every record file in use, highest precedence first."""
    files = [file for path in settings.records for file in list_files(path, "given")]
    directories: list[tuple[Path, Origin]] = [
        (get_project_directory(directory), "project")
        for directory in iter_enclosing_directories(root)
    ]
    directories += [
        (get_user_directory(), "user"),
        (get_seeds_directory(), "seed"),
        (get_synced_directory(), "synced"),
    ]
    for directory, origin in directories:
        if os.path.isdir(directory):
            files += list_files(str(directory), origin)
    distinct: dict[str, RecordFile] = {}
    for file in files:
        distinct.setdefault(file.path, file)
    return list(distinct.values())


def list_files(path: str, origin: Origin) -> list[RecordFile]:
    """List the file or directory `path`. Unreadable entries are included, to be reported later."""
    files, seen, pending = [], set(), [path]
    while pending:
        status = get_file_status(current := pending.pop())
        if not (status and S_ISDIR(status.st_mode) and os.access(current, os.R_OK)):
            files.append(RecordFile(current, origin, format_file_fingerprint(current, status)))
        elif (real_path := os.path.realpath(current)) not in seen:
            seen.add(real_path)
            prefix = os.path.join(current, "")
            pending += [
                prefix + name
                for name in reversed(list_directory(current))
                if _may_contain_records(name)
            ]
    return files


def _may_contain_records(name: str) -> bool:
    is_json = name.endswith((".json", ".jsonl"))
    return name[0] != "." and (is_json or not name.lower().startswith(_IGNORED_PREFIXES))
