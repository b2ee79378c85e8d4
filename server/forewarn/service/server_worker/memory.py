"""Measures a worker's memory, and collects its garbage between requests instead of during them."""

from __future__ import annotations

import gc
import mmap
import sys
from collections.abc import Callable

# Only a long request allocates enough objects to reach these.
_GC_THRESHOLDS = (200_000, 10, 1_000)
# Seconds without a request before the unfrozen objects are collected, if they are few and if they
# are many; and before all objects are.
_SHORT_COLLECTION_DELAY, _LONG_COLLECTION_DELAY, _FULL_COLLECTION_DELAY = 0.005, 0.3, 10.0
# Less growth than this many allocated blocks is not worth a collection.
_MIN_NEW_BLOCKS = 20_000
# Unfrozen blocks. Collecting more than the first would delay the next keystroke's check, and more
# than the second are frozen instead.
_FEW_UNFROZEN_BLOCKS, _MAX_UNFROZEN_BLOCKS = 100_000, 400_000
# A full collection cannot be interrupted, so it runs only after the heap has grown by this factor.
_GROWTH_FACTOR = 1.2
# Above this size, a full collection does not wait for a pause in typing.
_URGENT_COLLECTION_BYTES = 500_000_000
_ESTIMATED_BYTES_PER_BLOCK = 110


def measure_resident_bytes() -> int:
    """Return the resident size of this process; without `/proc`, an estimate from its heap."""
    try:
        with open("/proc/self/statm", "rb") as file:
            return int(file.read().split()[1]) * mmap.PAGESIZE
    except OSError:
        return sys.getallocatedblocks() * _ESTIMATED_BYTES_PER_BLOCK


class IdleCollector:
    """Keeps the loaded libraries frozen, so that the garbage of an edit is cheap to collect."""

    def __init__(self, wait_for_request: Callable[[float], bool]) -> None:
        self._wait_for_request = wait_for_request
        blocks = sys.getallocatedblocks()
        self._blocks_after_collection = self._blocks_after_full_collection = blocks
        self._frozen_blocks = blocks
        gc.set_threshold(*_GC_THRESHOLDS)

    def collect_while_idle(self) -> None:
        if measure_resident_bytes() > _URGENT_COLLECTION_BYTES:
            self._collect_all_if_grown()
        is_short = sys.getallocatedblocks() < self._frozen_blocks + _FEW_UNFROZEN_BLOCKS
        delay = _SHORT_COLLECTION_DELAY if is_short else _LONG_COLLECTION_DELAY
        if not self._wait_for_request(delay):
            self._collect_unfrozen_if_grown()
            if not self._wait_for_request(_FULL_COLLECTION_DELAY):
                self._collect_all_if_grown()

    def _collect_unfrozen_if_grown(self) -> None:
        blocks = sys.getallocatedblocks()
        if blocks > self._frozen_blocks + _MAX_UNFROZEN_BLOCKS:
            gc.collect(0)
            self._freeze_objects()
        elif blocks > self._blocks_after_collection + _MIN_NEW_BLOCKS:
            gc.collect()
            self._blocks_after_collection = sys.getallocatedblocks()

    def _collect_all_if_grown(self) -> None:
        if sys.getallocatedblocks() > self._blocks_after_full_collection * _GROWTH_FACTOR:
            gc.unfreeze()
            gc.collect()
            self._freeze_objects()
            self._blocks_after_full_collection = self._frozen_blocks

    def _freeze_objects(self) -> None:
        gc.freeze()
        self._frozen_blocks = self._blocks_after_collection = sys.getallocatedblocks()
