"""Restarts the analysis worker to return memory, which CPython's allocator does not."""

from __future__ import annotations

from forewarn.lsp.state.documents import DocumentStore
from forewarn.lsp.transport.worker_client import WorkerClient

MEMORY_LIMIT_BYTES = 700_000_000
_GROWTH_FACTOR = 1.25


class MemoryLimiter:
    def __init__(self, worker: WorkerClient, documents: DocumentStore) -> None:
        self._worker = worker
        self._documents = documents
        self._generation = worker.generation
        # Of the current worker: its size when it was first idle, and the most text that was open.
        self._baseline_bytes = self._peak_text_length = 0

    def measure_open_text(self) -> int:
        """Return the length of all open buffers, and record its peak."""
        if self._generation != self._worker.generation:
            self._generation = self._worker.generation
            self._baseline_bytes = self._peak_text_length = 0
        length = sum(len(buffer.document.text) for buffer in self._documents)
        self._peak_text_length = max(self._peak_text_length, length)
        return length

    def restart_worker_if_large(self) -> None:
        """Stop an idle worker that is over the limit, unless a new one would grow as large."""
        if not self._worker.is_idle:
            return
        text_length, resident_bytes = self.measure_open_text(), self._worker.resident_bytes
        self._baseline_bytes = self._baseline_bytes or resident_bytes
        if resident_bytes > MEMORY_LIMIT_BYTES and (
            resident_bytes > self._baseline_bytes * _GROWTH_FACTOR
            or text_length < self._peak_text_length / 2
        ):
            self._worker.stop_process()
