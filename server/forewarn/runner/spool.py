"""Passes failures from `forewarn run` to servers: one private file for each failed command."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from forewarn.base.directories import get_cache_directory
from forewarn.base.filesystem import write_atomically
from forewarn.base.redaction.credentials import redact_credentials
from forewarn.base.trace import Trace
from forewarn.base.types import Frame
from forewarn.logs.redacted_traces import redact_trace

RETENTION_SECONDS = 24 * 60 * 60
_SUFFIX = ".run"
_LAST_FAILURE = "last-failure.json"


@dataclass(frozen=True, slots=True)
class FailedRun:
    stream: str
    cwd: str
    traces: tuple[Trace, ...]
    time: float


def compute_stream_id(cwd: str, command_line: str) -> str:
    """Return an id that is stable across runs: a digest, as `command_line` can hold secrets."""
    # A short password could be recovered from the digest by brute force.
    return _compute_digest(f"{cwd}\0{redact_credentials(command_line)}")


def get_spool_root() -> Path:
    """Return the directory that holds the spools of all projects."""
    return get_cache_directory() / "runs"


def get_spool_directory(root: Path) -> Path:
    return get_spool_root() / _compute_digest(os.path.realpath(root))


def write_run(
    root: Path,
    stream_id: str,
    cwd: str,
    traces: Sequence[Trace],
    known_values: Collection[str] = (),
) -> None:
    """Replace the stored run of `stream_id`, or delete it if `traces` is empty.

    Credentials are redacted, including any of `known_values`.
    """
    project_spool = get_spool_directory(root)
    path = project_spool / f"{_compute_digest(stream_id)}{_SUFFIX}"
    _remove_expired()
    if not traces:
        path.unlink(missing_ok=True)
        return
    get_spool_root().mkdir(mode=0o700, parents=True, exist_ok=True)
    project_spool.mkdir(mode=0o700, exist_ok=True)
    redacted = tuple(redact_trace(trace, known_values) for trace in traces)
    content = json.dumps(asdict(FailedRun(stream_id, cwd, redacted, time.time()))).encode()
    for target in (project_spool / _LAST_FAILURE, path):
        write_atomically(target, content, 0o600)


def read_runs(root: Path) -> list[FailedRun]:
    """Return the latest run of each command that is failing, oldest first.

    Runs in projects nested in `root` are included, since an editor may have opened an ancestor of
    the directory that `forewarn run` used as the project root.
    """
    project_spool, real_root = get_spool_directory(root), os.path.realpath(root)
    runs = [
        run
        for path in _list_files(f"*{_SUFFIX}")
        if (run := _load_run(path))
        and time.time() - run.time < RETENTION_SECONDS
        and (
            path.parent == project_spool
            or Path(os.path.realpath(run.cwd)).is_relative_to(real_root)
        )
    ]
    return sorted(runs, key=lambda run: run.time)


def get_fingerprint(root: Path) -> tuple[tuple[str, int, int], ...]:
    """Return a cheap value that changes whenever the result of `read_runs` may change."""
    fingerprints = []
    for path in _list_files(f"*{_SUFFIX}"):
        with suppress(OSError):
            status = path.stat()
            fingerprints.append((str(path), status.st_ino, status.st_mtime_ns))
    return tuple(sorted(fingerprints))


def read_last_failure(root: Path) -> FailedRun | None:
    """Return the latest failed run in `root`, even if its command has since passed."""
    return _load_run(get_spool_directory(root) / _LAST_FAILURE)


def _list_files(pattern: str) -> Iterator[Path]:
    with suppress(OSError):
        yield from get_spool_root().glob(f"*/{pattern}")


def _remove_expired() -> None:
    for path in _list_files("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > RETENTION_SECONDS:
                path.unlink()
                path.parent.rmdir()


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _load_run(path: Path) -> FailedRun | None:
    try:
        fields = json.loads(path.read_bytes())
        traces = tuple(map(_deserialize_trace, fields["traces"]))
        return FailedRun(str(fields["stream"]), str(fields["cwd"]), traces, float(fields["time"]))
    except (OSError, ValueError, KeyError, TypeError):
        # The spool is part of the cache, which is disposable.
        return None


def _deserialize_trace(fields: dict[str, Any]) -> Trace:
    frames = tuple(Frame(**frame) for frame in fields["frames"])
    return Trace(
        **{**fields, "frames": frames, "causes": tuple(map(_deserialize_trace, fields["causes"]))}
    )
