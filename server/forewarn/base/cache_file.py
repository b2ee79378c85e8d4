"""Checksummed files in the cache directory, of which only the newest are kept."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import forewarn
from forewarn.base.filesystem import (
    MB,
    fingerprint_file,
    list_directory,
    read_bytes,
    write_atomically,
)
from forewarn.base.hashing import compute_checksum, compute_digest
from forewarn.base.read_set import ignore_reads
from forewarn.base.types import ForewarnError

MAX_FILES_PER_DIRECTORY = 200
_MAX_FILE_BYTES = 1024 * MB


@cache
def fingerprint_own_code(*module: str) -> str:
    """Return a fingerprint of forewarn's own `module`, for the key of the data that it derives."""
    stem = os.path.join(os.path.dirname(forewarn.__file__), *module)
    with ignore_reads():
        files = [os.path.join(stem, name) for name in list_directory(stem, suffixes=(".py",))]
        fingerprints = map(fingerprint_file, files or [f"{stem}.py"])
        return compute_digest([forewarn.__version__, *fingerprints])


def read_cache_file(path: Path, key: str) -> bytes | None:
    """Return the payload at `path`, or None if it is missing, damaged or of another `key`."""
    try:
        with ignore_reads():
            checksum, _, payload = read_bytes(path, _MAX_FILE_BYTES).partition(b"\n")
    except ForewarnError:
        return None
    return payload if checksum == _compute_header(key, payload) else None


def write_cache_file(path: Path, key: str, payload: bytes) -> None:
    """Store `payload` at `path`, and delete the oldest files of its directory beyond the limit."""
    # A cache that is full or read-only only costs time.
    with suppress(ForewarnError, OSError):
        # The checksum rejects a file that a power failure has truncated.
        write_atomically(path, _compute_header(key, payload) + b"\n" + payload, is_durable=False)
        if len(os.listdir(path.parent)) > MAX_FILES_PER_DIRECTORY:
            oldest_first = sorted(path.parent.iterdir(), key=os.path.getmtime)
            for evicted_path in oldest_first[:-MAX_FILES_PER_DIRECTORY]:
                evicted_path.unlink()


def _compute_header(key: str, payload: bytes) -> bytes:
    """Cover `key` too, so that one comparison rejects both outdated and damaged files."""
    return compute_checksum(key.encode() + payload).encode()
