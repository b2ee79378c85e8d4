"""The SQLite file. A corrupt one is deleted, and an unwritable one replaced by a temporary one."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from forewarn.base.directories import get_cache_directory

BUSY_TIMEOUT_SECONDS = 60
_FORMAT_VERSION = 2
_TABLES = {
    "collections": "(id INTEGER PRIMARY KEY AUTOINCREMENT, name UNIQUE, family, used)",
    "entries": "(id INTEGER PRIMARY KEY, body, checksum)",
    "labels": "(label, entry, PRIMARY KEY (label, entry)) WITHOUT ROWID",
    "keys": "(key, entry, PRIMARY KEY (key, entry)) WITHOUT ROWID",
}
_CORRUPTION_CODES = frozenset(
    # Ids are never reused, so only an inconsistent file can violate a constraint.
    {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT}
)
_UNAVAILABLE_CODES = frozenset(
    {sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM}
    | {sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL}
    | {sqlite3.SQLITE_NOLFS}
)

T = TypeVar("T")


class CacheResetError(Exception):
    """The stored data was discarded, and the index can be populated again."""


class CorruptDataError(sqlite3.DatabaseError):
    """SQLite can read the file, but its content is not what was written."""


def get_database_path(version: int = _FORMAT_VERSION) -> Path:
    return get_cache_directory() / f"index-{version}.sqlite"


@cache
def _get_temporary_directory() -> Any:
    """Return a directory that this process's stores share, and that is removed at exit."""
    import tempfile

    return tempfile.TemporaryDirectory(prefix="forewarn-", ignore_cleanup_errors=True)


class Database:
    def __init__(self) -> None:
        self._path: Path | None = get_database_path()
        self._connection: sqlite3.Connection | None = None
        self._was_rebuilt = False
        # Why the shared cache is not in use, if it is not.
        self.problem: str | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def run_query(self, query: Callable[[sqlite3.Connection], T]) -> T:
        """Return the result of `query`.

        Raise `CacheResetError` if the file is corrupt or unavailable. Any other exception is a bug
        in `query`. It propagates, and the shared file is kept.
        """
        try:
            self._connection = self._connection or _open_connection(self._path)
            return query(self._connection)
        except (sqlite3.Error, OSError) as error:
            is_corrupt = self._is_corrupt(error)
            is_unavailable = self._connection is None or _get_code(error) in _UNAVAILABLE_CODES
            if self._path is None or not (is_corrupt or is_unavailable):
                raise
            self._recover_from_error(error, self._path, is_corrupt=is_corrupt)
            raise CacheResetError from error

    def _is_corrupt(self, error: Exception) -> bool:
        code = _get_code(error)
        if code == sqlite3.SQLITE_ERROR:
            # A missing table and a mistake in a query have the same code.
            return self._connection is None or not _has_expected_schema(self._connection)
        return isinstance(error, CorruptDataError) or code in _CORRUPTION_CODES

    def _recover_from_error(self, error: Exception, path: Path, *, is_corrupt: bool) -> None:
        self.close()
        if is_corrupt and not self._was_rebuilt:
            self._was_rebuilt = True
            with suppress(OSError):
                _delete_database(path)
                return
        self._path = None
        if self.problem is None:
            self.problem = f"cannot use the cache at {path} ({error}), so the index is not kept"
            with suppress(OSError):
                self._path = Path(_get_temporary_directory().name, path.name)


def _get_code(error: Exception) -> int:
    """Return SQLite's primary result code for `error`, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _decode_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise CorruptDataError(str(error)) from None


def _has_expected_schema(connection: sqlite3.Connection) -> bool:
    try:
        statements = {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")}
    except sqlite3.DatabaseError:
        return False
    return all(f"CREATE TABLE {name} {columns}" in statements for name, columns in _TABLES.items())


def _delete_database(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _delete_older_formats(directory: Path) -> None:
    """Free the space of earlier versions' files, which eviction does not reach."""
    for version in range(1, _FORMAT_VERSION):
        with suppress(OSError):
            _delete_database(directory / get_database_path(version).name)


def _open_connection(path: Path | None) -> sqlite3.Connection:
    if path:
        # Private to the user: it holds the text of the project's own records.
        os.makedirs(path.parent, mode=0o700, exist_ok=True)
    connection = sqlite3.connect(
        path or ":memory:",
        timeout=BUSY_TIMEOUT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    connection.text_factory = _decode_text
    try:
        connection.execute("PRAGMA synchronous = NORMAL")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version == 0:
            _create_schema(connection)
            if path:
                _delete_older_formats(path.parent)
        elif version != _FORMAT_VERSION:
            raise CorruptDataError("it is in another format")
    except BaseException:
        connection.close()
        raise
    return connection


def _create_schema(connection: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA auto_vacuum = FULL")
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Changing the journal mode does not wait for another process that is doing the same.
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for name, columns in _TABLES.items():
            connection.execute(f"CREATE TABLE IF NOT EXISTS {name} {columns}")
        connection.execute(f"PRAGMA user_version = {_FORMAT_VERSION}")
