"""Turns streams of raw output into traces, as they arrive."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from forewarn.lsp.transport.executors import SerialExecutor
from forewarn.service.output_reading import BurstReader, StreamTraces

# Seconds. A failure is reported once the stream has been idle for the first, or at the latest after
# the second.
_IDLE_TIMEOUT, _MAX_REPORT_DELAY = 0.2, 2.0
# The reader holds the GIL while it scans, so it is fed in small chunks.
_CHUNK_SIZE = 32 * 1024
# Above this many unread characters the oldest are dropped, since a failure comes at the end.
_MAX_UNREAD_SIZE = 32 * 1024 * 1024


class OutputStream:
    """One run's output. It is parsed on `executor`, and reported whenever the stream is idle."""

    def __init__(
        self, executor: SerialExecutor, on_traces: Callable[[StreamTraces], Awaitable[None]]
    ) -> None:
        self._executor = executor
        self._on_traces = on_traces
        self._unread_chunks: deque[str] = deque()
        self._unread_size = 0
        self._text_available = asyncio.Event()
        self.is_done = False

    def append_text(self, text: str, is_done: bool) -> None:
        self._unread_chunks.extend(
            text[offset : offset + _CHUNK_SIZE] for offset in range(0, len(text), _CHUNK_SIZE)
        )
        self._unread_size += len(text)
        while self._unread_size > _MAX_UNREAD_SIZE:
            self._unread_size -= len(self._unread_chunks.popleft())
        self.is_done = is_done
        self._text_available.set()

    async def read_until_done(self) -> None:
        reader, traces = await self._executor.submit_job(lambda _: BurstReader()), StreamTraces()
        while not traces.is_done:
            await self._text_available.wait()
            await self._feed_until_idle(reader)
            traces = await self._read_bursts(reader)
            await self._on_traces(traces)

    async def _read_bursts(self, reader: BurstReader) -> StreamTraces:
        has_ended = self.is_done and not self._unread_chunks
        read = reader.read_all_bursts if has_ended else reader.read_latest_burst
        return await self._executor.submit_job(lambda _: read())

    async def _feed_until_idle(self, reader: BurstReader) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + _MAX_REPORT_DELAY
        while clock() < deadline and (self._unread_chunks or not self.is_done):
            if self._unread_chunks:
                await self._feed_chunk(reader)
                continue
            self._text_available.clear()
            try:
                await asyncio.wait_for(self._text_available.wait(), _IDLE_TIMEOUT)
            except TimeoutError:
                return

    async def _feed_chunk(self, reader: BurstReader) -> None:
        chunks, size = [], 0
        while self._unread_chunks and size < _CHUNK_SIZE:
            chunks.append(self._unread_chunks.popleft())
            size += len(chunks[-1])
        self._unread_size -= size
        await self._executor.submit_job(lambda _: reader.feed_text("".join(chunks)))
