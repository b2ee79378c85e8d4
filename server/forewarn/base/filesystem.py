"""Reading and writing whole files, with errors that name the cause.

Every reader records into the current `ReadSet`, so an analysis uses these instead of `os.path`.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from forewarn.base.read_set import (
    Answer,
    Query,
    answer_listing,
    compute_stable_fingerprint,
    format_status,
    get_file_type,
    read_status,
    record_answer,
    record_content,
    record_file,
)
from forewarn.base.types import ForewarnError

MB = 1024 * 1024


def read_bytes(path: str | Path, limit: int) -> bytes:
    status = content = None
    try:
        status = os.stat(path)
        # Opening a named pipe would block, and a device may never end.
        if not stat.S_ISREG(status.st_mode):
            raise ForewarnError(f"{path}: not a regular file")
        if status.st_size > limit:
            raise ForewarnError(f"{path}: over the limit of {limit // MB} MB")
        # Decided before the read, since a slow read outlasts the timestamp granularity.
        fingerprint = compute_stable_fingerprint(status)
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise ForewarnError(f"{path}: {error.strerror}") from None
    finally:
        if content is None:
            record_file(os.fspath(path), status)
    record_content(os.fspath(path), fingerprint, content)
    return content


def read_metadata(path: str | Path) -> str:
    """Return the text of the tool-generated file `path`; empty if it is absent or unreadable."""
    try:
        return read_bytes(path, 64 * MB).decode("utf-8-sig", "surrogateescape")
    except ForewarnError:
        return ""


def list_directory(
    directory: str | Path, *, stem: str = "", suffixes: tuple[str, ...] = ()
) -> list[str]:
    """Return the sorted entry names of `directory`; empty if it is absent or unreadable.

    `stem` and `suffixes` select names as in `Query`, and other names are then not a dependency.
    """
    query = Query("listing", os.fspath(directory), stem, suffixes)
    names, answer = answer_listing(query, compute_stable_fingerprint(read_status(directory)))
    record_answer(query, answer)
    return names


def is_file(path: str | Path) -> bool:
    return _probe_path(path) == "file"


def is_directory(path: str | Path) -> bool:
    return _probe_path(path) == "directory"


def path_exists(path: str | Path) -> bool:
    return _probe_path(path) != "absent"


def _probe_path(path: str | Path) -> str:
    file_type = get_file_type(status := read_status(path))
    answer = Answer(compute_stable_fingerprint(status), file_type)
    record_answer(Query("type", os.fspath(path)), answer)
    return file_type


def resolve_links(path: str | Path) -> str:
    """Return the real path of `path`."""
    real_path = os.path.realpath(path)
    record_answer(Query("link", os.fspath(path)), Answer(None, real_path))
    return real_path


def get_file_status(path: str | Path) -> os.stat_result | None:
    """Return the status of `path`, which counts as a read of its content."""
    status = read_status(path)
    record_file(os.fspath(path), status)
    return status


def fingerprint_file(path: str | Path) -> str:
    """Return a string that changes whenever `path` is written or replaced."""
    return format_file_fingerprint(path, get_file_status(path))


def format_file_fingerprint(path: str | Path, status: os.stat_result | None) -> str:
    return f"{path}:{format_status(status)}"


def iter_enclosing_directories(root: Path) -> Iterator[Path]:
    """Yield `root` and its ancestors, up to the root of its repository."""
    for directory in (root, *root.parents):
        yield directory
        if path_exists(directory / ".git"):
            return


def is_within(path: str, directory: str) -> bool:
    path, directory = os.path.normcase(path), os.path.normcase(directory)
    return path == directory or path.startswith(directory.rstrip(os.sep) + os.sep)


def write_atomically(
    path: Path, data: bytes, mode: int = 0o666, *, is_durable: bool = True
) -> None:
    """Write `data` so that the file holds all of its old content or all of the new.

    A symbolic link is followed. An existing file keeps its permissions and ownership, and a new
    one is created with `mode`, less the umask. Unless `is_durable`, a power failure may damage it.
    """
    target = Path(os.path.realpath(path))
    # Hidden, so that one left by a killed process is never read as a record.
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")
    status = read_status(target)
    initial_mode = 0o600 if status else mode
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(
            partial, "xb", opener=lambda name, flags: os.open(name, flags, initial_mode)
        ) as file:
            if status:
                _copy_permissions(target, status, partial)
            file.write(data)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise ForewarnError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _copy_permissions(source: Path, status: os.stat_result, destination: Path) -> None:
    """Give `destination` the owner, group, mode and access control list of `source`."""
    import shutil

    if sys.platform != "win32":
        # Separate calls, because a member of the group may set the group but not the owner.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(destination, owner, group)
    # Some file systems, such as FAT, have no permissions to set.
    with suppress(PermissionError):
        shutil.copystat(source, destination)
    os.utime(destination)
