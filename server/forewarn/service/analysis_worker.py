"""Checks files in parallel. A failure in one file does not affect the others."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from forewarn.base.internal_errors import describe_internal_error
from forewarn.base.lru_cache import LruCache
from forewarn.base.read_set import NO_OPEN_TEXTS, ReadSet, record_reads, share_validation
from forewarn.base.read_set_encoding import ReadSetDecoder, ReadSetEncoder, ReadSetRow, reject_facts
from forewarn.base.runtime import (
    configure_garbage_collector,
    count_usable_cores,
    run_single_pass,
)
from forewarn.base.types import AnalysisWarning, Finding, ForewarnError, never_cancel
from forewarn.service.project_config import ProjectConfig
from forewarn.service.targets import CheckTarget
from forewarn.service.workspace import Workspace

WORKER_MODULE = __name__
# Only guards against a hang: step budgets end an analysis much earlier.
FILE_TIMEOUT_SECONDS = 300.0
# Each worker evaluates the libraries again, at the cost of about 40,000 bytes of project source.
_BYTES_PER_WORKER = 60_000
_BYTES_PER_FILE = 1_000
_MAX_WORKERS = 60


@dataclass(frozen=True, slots=True)
class FileResult:
    path: str
    findings: tuple[Finding, ...] = ()
    # Why the file could not be checked.
    problem: str | None = None
    warnings: tuple[AnalysisWarning, ...] = ()
    # What the check read; None if it has a `problem`.
    reads: ReadSet | None = None

    @property
    def has_internal_error(self) -> bool:
        return any(warning.kind == "internal-error" for warning in self.warnings)


class WorkerResponse(NamedTuple):
    """A `result` whose reads are sent as rows, since most of them are those of earlier files."""

    result: FileResult
    rows: list[ReadSetRow]
    reads_id: str | None


class FileChecker:
    """Checks one target per call, and caches the workspaces of the most recent projects."""

    _MAX_CACHED_PROJECTS = 3

    def __init__(self) -> None:
        self._workspaces: LruCache[ProjectConfig, Workspace] = LruCache(self._MAX_CACHED_PROJECTS)

    def __call__(self, target: CheckTarget) -> FileResult:
        project, path = target.project, target.path
        workspace = self._workspaces.pop(project, None) or Workspace(project.root, project.settings)
        warnings: list[AnalysisWarning] = []
        try:
            with run_single_pass(), record_reads() as reads:
                document = workspace.read_document(path)
                findings = workspace.check_document(
                    document, NO_OPEN_TEXTS, never_cancel, warnings.append
                )
            workspace.forget_document(path)
            warnings += workspace.find_unparsed_source(document)
            result = FileResult(
                path, tuple(findings), None, (*warnings, *workspace.record_warnings), reads
            )
        except ForewarnError as error:
            result = FileResult(path, problem=str(error).removeprefix(f"{path}: "))
        except Exception as error:
            warning = AnalysisWarning("internal-error", describe_internal_error(error), path)
            result = FileResult(path, (), f"a bug in forewarn: {error!r}", (warning,))
        if result.has_internal_error:
            # Discard the workspace: its partially evaluated state could hide the next file's
            # findings.
            return result
        self._workspaces[project] = workspace
        return result


def choose_worker_count(targets: Sequence[CheckTarget]) -> int:
    """Return the number of workers for `targets`; 0 if checking in this process is faster."""
    size = sum(_BYTES_PER_FILE + _get_file_size(target) for target in targets)
    return min(count_usable_cores(), _MAX_WORKERS, len(targets), size // _BYTES_PER_WORKER)


def _get_file_size(target: CheckTarget) -> int:
    with suppress(OSError):
        return os.path.getsize(target.path)
    return 0


def _sort_largest_first(targets: Sequence[CheckTarget]) -> deque[CheckTarget]:
    """Return `targets` grouped by project and largest first, to balance the workers' load."""

    def get_sort_key(target: CheckTarget) -> tuple[object, ...]:
        return target.project.root, target.project.settings.scope or "", -_get_file_size(target)

    return deque(sorted(targets, key=get_sort_key))


def check_targets(targets: Sequence[CheckTarget], worker_count: int) -> Iterator[FileResult]:
    """Yield the results in order of completion, from this process if `worker_count` is 0."""
    if worker_count == 0 or not targets:
        return map(FileChecker(), targets)
    return _check_in_pool(targets, worker_count)


def _check_in_pool(targets: Sequence[CheckTarget], max_workers: int) -> Iterator[FileResult]:
    import threading

    from forewarn.base import process_pool

    # Neighbouring files use the same libraries, so each worker starts on its own slice.
    size = -(-len(targets) // max_workers)
    starts = range(0, len(targets), size)
    queues = [_sort_largest_first(targets[start : start + size]) for start in starts]
    queue_lock = threading.Lock()
    # Each is used by its worker's thread only.
    decoders = [ReadSetDecoder(reject_facts) for _ in queues]

    def check_next_target(worker: process_pool.Worker) -> FileResult:
        with queue_lock:
            queue = queues[worker.index]
            target = queue.popleft() if queue else max(queues, key=len).pop()
        try:
            response: WorkerResponse = worker.send_request(target)
        except process_pool.WorkerExitedError as error:
            return _create_failed_result(target.path, error.exit_code, error.timed_out)
        (decoder := decoders[worker.index]).add_rows(response.rows)
        reads = decoder.get_set(response.reads_id) if response.reads_id else None
        return replace(response.result, reads=reads)

    command = process_pool.build_worker_command(WORKER_MODULE)
    options = process_pool.WorkerOptions(
        command, "checking", FILE_TIMEOUT_SECONDS, inherits_stderr=True
    )
    with process_pool.ProcessPool(options, len(queues)) as pool:
        yield from process_pool.iterate_results([pool.submit(check_next_target) for _ in targets])


def _create_failed_result(path: str, exit_code: int, timed_out: bool) -> FileResult:
    if timed_out:
        problem = f"timed out after {FILE_TIMEOUT_SECONDS:g} seconds"
    else:
        problem = f"the process checking it died (status {exit_code})"
    warning = AnalysisWarning("internal-error", "a worker process crashed or timed out", path)
    return FileResult(path, (), problem, (warning,))


def main() -> None:
    """Run a worker process."""
    from forewarn.base.worker_process import serve_requests

    configure_garbage_collector(is_checking=True)
    checker, encoder = FileChecker(), ReadSetEncoder()

    def check_target(target: CheckTarget) -> WorkerResponse:
        if (reads := (result := checker(target)).reads) is None:
            return WorkerResponse(result, [], None)
        rows = encoder.encode_changes([reads])
        return WorkerResponse(replace(result, reads=None), rows, encoder.get_id(reads))

    with share_validation(NO_OPEN_TEXTS):
        serve_requests(check_target)
