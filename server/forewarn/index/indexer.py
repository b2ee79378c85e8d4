"""Extracts sites in worker processes, because parsers hold the GIL, retain memory and can crash."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from forewarn.base.process_pool import (
    ProcessPool,
    Worker,
    WorkerExitedError,
    WorkerOptions,
    build_worker_command,
    wait_for_result,
)
from forewarn.base.runtime import count_usable_cores
from forewarn.base.types import CancellationCheck, Package, ProgressCallback
from forewarn.index.site_index import IndexEntry
from forewarn.languages.registry import LANGUAGES

WORKER_COMMAND = build_worker_command("forewarn.index.indexer_worker")
_MAX_WORKERS = 8
_FILES_PER_BATCH = 40
_BATCH_TIMEOUT_SECONDS = 120


class ExtractionResult(NamedTuple):
    entries: list[IndexEntry]
    # Files that crashed or timed out a worker on every attempt.
    skipped_paths: list[str]


def extract_packages(
    packages: Sequence[Package],
    progress: ProgressCallback,
    check_cancelled: CancellationCheck,
    is_needed: Callable[[Package], bool],
) -> Generator[tuple[Package, ExtractionResult]]:
    """Yield each of `packages` with its result. No worker outlives the iteration."""
    files = {}
    for package in packages:
        check_cancelled()
        files[package] = LANGUAGES[package.language].create_extractor(package).list_files()
    total, done = sum(map(len, files.values())), 0
    options = WorkerOptions(WORKER_COMMAND, "indexing", _BATCH_TIMEOUT_SECONDS)
    with ProcessPool(options, min(count_usable_cores(), _MAX_WORKERS)) as pool:
        batches = {
            package: _submit_batches(pool, package, paths) for package, paths in files.items()
        }
        for package in packages:
            result, is_still_needed = ExtractionResult([], []), True
            for file_count, future in batches.pop(package):
                # Another process may have stored it meanwhile.
                if is_still_needed := is_still_needed and is_needed(package):
                    entries, skipped = wait_for_result(future, check_cancelled)
                    result.entries.extend(entries)
                    result.skipped_paths.extend(skipped)
                future.cancel()
                done += file_count
                progress(done, total, package.name)
            if is_still_needed:
                yield package, result


def _submit_batches(
    pool: ProcessPool, package: Package, paths: Sequence[str]
) -> list[tuple[int, Future[ExtractionResult]]]:
    """Submit `paths` in batches, and return the file count and the future of each batch."""
    starts = range(0, len(paths), _FILES_PER_BATCH)
    batches = [paths[start : start + _FILES_PER_BATCH] for start in starts]
    return [(len(batch), pool.submit(partial(_extract_batch, package, batch))) for batch in batches]


def _extract_batch(package: Package, paths: Sequence[str], worker: Worker) -> ExtractionResult:
    """Extract the entries of `paths`. If the worker exits, retry each file separately."""
    with suppress(WorkerExitedError):
        return ExtractionResult(worker.send_request((package, paths)), [])
    result = ExtractionResult([], [])
    for path in paths:
        try:
            result.entries.extend(worker.send_request((package, [path])))
        except WorkerExitedError:
            result.skipped_paths.append(path)
    return result
