"""Process-wide settings of the Python runtime, which entry points and worker processes apply."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Start-up allocates no garbage, and analysis allocates short-lived objects beside large syntax
# trees that never change, so frequent collections would traverse much and free little.
GC_THRESHOLDS = (50_000, 25, 100)
# Most of what a check allocates first is library state, so a small project is never collected.
UNCOLLECTED_OBJECT_COUNT = 1_200_000
# After that, a young generation that fits the processor's cache is the cheapest to traverse.
CHECK_GC_THRESHOLDS = (3_000, 1_000, 4)
# Each interpreted call takes a few dozen host frames. The limit exceeds the deepest call chain
# that any interpreter follows, so no result depends on it.
RECURSION_LIMIT = 12_000
# Only the pages that a thread touches take memory.
_THREAD_STACK_BYTES = 192 * 1024 * 1024
# A hover changes thread several times, and waits this long each time if another thread is busy.
_SWITCH_INTERVAL_SECONDS = 0.0005
# Just over a power of two, so that the block which CPython rounds it up to is half empty.
_FRAME_SLOT_COUNT = 2**17 + 1


_single_pass = ContextVar("single_pass", default=False)


@contextmanager
def run_single_pass() -> Iterator[None]:
    """Declare that the block checks each file once, so that nothing is kept for edits or hovers."""
    token = _single_pass.set(True)
    try:
        yield
    finally:
        _single_pass.reset(token)


def is_single_pass() -> bool:
    return _single_pass.get()


def configure_garbage_collector(*, is_checking: bool = False) -> None:
    """Apply the collector's thresholds. An entry point calls this before its other imports."""
    with suppress(ValueError):
        gc.callbacks.remove(_start_collecting)
    if is_checking:
        gc.set_threshold(UNCOLLECTED_OBJECT_COUNT)
        gc.callbacks.append(_start_collecting)
    else:
        gc.set_threshold(*GC_THRESHOLDS)
    # The collection at exit would traverse and free a heap that the system reclaims at once.
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def _start_collecting(_phase: str, _details: object) -> None:
    """Exempt the existing objects from the first collection of a check, and from all later ones."""
    gc.callbacks.remove(_start_collecting)
    gc.freeze()
    gc.set_threshold(*CHECK_GC_THRESHOLDS)


def configure_server_threads() -> None:
    """Size the stacks of new threads for `RECURSION_LIMIT`, and shorten the GIL switch interval."""
    import threading

    threading.stack_size(_THREAD_STACK_BYTES)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)


def ensure_recursion_limit() -> None:
    """Raise the recursion limit to at least `RECURSION_LIMIT`, as the interpreters require.

    It is not raised at start-up: the readers of logs and records rely on the default limit to
    reject deeply nested input.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))


def disable_garbage_collector() -> None:
    """Stop automatic collections, and exclude existing objects from explicit ones."""
    gc.disable()
    gc.freeze()


@contextmanager
def allocate_permanently() -> Iterator[None]:
    """Suspend collections for a block that creates no garbage, then freeze what it allocated."""
    disable_garbage_collector()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def count_usable_cores() -> int:
    """Return the number of CPU cores that this process may run on."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def call_with_large_stack(function: Callable[[], T]) -> T:
    """Call `function` within one large frame stack chunk, which makes an interpreter 20% faster.

    CPython maps and unmaps a small chunk whenever recursion crosses a chunk boundary. It sizes a
    new chunk to fit the frame that needs it, and this function declares a very large frame.
    """
    return function()


call_with_large_stack.__code__ = call_with_large_stack.__code__.replace(
    co_stacksize=_FRAME_SLOT_COUNT
)
