"""Events that come from the operating system: process exit and directory changes."""

from __future__ import annotations

import asyncio
import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from watchdog.observers.api import BaseObserver

# Keeps the watchdog import from delaying the first hover, and avoids recreating the directory while
# it is being removed.
_RENEW_DELAY_SECONDS = 1.0
_POLL_INTERVAL_SECONDS = 10.0


def watch_process_exit(pid: object, callback: Callable[[], object]) -> None:
    """Call `callback` when process `pid` exits; never if it is not visible, as from a container.

    On Windows this does nothing, and only the closed pipe shows that the client has exited.
    """
    if not isinstance(pid, int) or pid <= 0:
        return
    if sys.platform == "win32" or not _is_running(pid):
        return
    loop = asyncio.get_running_loop()

    def poll_process() -> None:
        if _is_running(pid):
            loop.call_later(_POLL_INTERVAL_SECONDS, poll_process)
        else:
            callback()

    try:
        if sys.platform == "linux":
            loop.add_reader(os.pidfd_open(pid), callback)
        else:
            events = select.kqueue()
            exit_event = select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)
            events.control([exit_event], 0)
            # Passing the kqueue as an argument keeps it open.
            loop.add_reader(events, lambda _: callback(), events)
    except (OSError, AttributeError):
        # Old kernels lack `pidfd_open`, and so do the Pythons that conda builds for them.
        poll_process()


def _is_running(pid: int) -> bool:
    try:
        # Another user's process cannot be signalled, but it exists.
        with suppress(PermissionError):
            os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


class DirectoryWatcher:
    """Calls `on_change` on the event loop when a private directory's entries may have changed."""

    def __init__(self, get_directory: Callable[[], Path], on_change: Callable[[], None]) -> None:
        self._get_directory = get_directory
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._observer: BaseObserver | None = None
        self._watched_inode: int | None = None
        self._timer: asyncio.TimerHandle | None = None

    def schedule_renewal(self) -> None:
        """Start watching after a delay, or restart if the directory was removed or replaced."""
        self._timer = self._timer or self._loop.call_later(_RENEW_DELAY_SECONDS, self._renew_watch)

    def _renew_watch(self) -> None:
        self._timer, directory = None, self._get_directory()
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (inode := directory.stat().st_ino) != self._watched_inode:
                self._start_observer(directory)
                self._watched_inode = inode
        except OSError:
            # If the system's watch limit is reached, fall back to polling every second.
            if os.path.isdir(directory):
                self.schedule_renewal()
        self._on_change()

    def _start_observer(self, directory: Path) -> None:
        from watchdog import events
        from watchdog.observers import Observer

        loop, handle_change = self._loop, self._handle_change

        class Handler(events.FileSystemEventHandler):
            def on_any_event(self, event: events.FileSystemEvent) -> None:
                # The server's own reads produce events too.
                if event.event_type in ("created", "moved", "deleted"):
                    is_deleted = event.event_type == "deleted" and event.src_path == str(directory)
                    loop.call_soon_threadsafe(handle_change, is_deleted)

        if self._observer:
            self._observer.stop()
        self._observer = Observer()
        self._observer.schedule(Handler(), str(directory), recursive=True)
        self._observer.start()

    def _handle_change(self, is_deleted: bool) -> None:
        if is_deleted:
            self._watched_inode = None
            self.schedule_renewal()
        self._on_change()
