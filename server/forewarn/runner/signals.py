"""Starts a command and delivers to it, once each, the signals that this process receives."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

assert sys.platform != "win32"

from forewarn.runner.signal_monitor import SignalMonitor, wait_until_readable  # noqa: E402

# `timeout` signals its child and then the group, and a scheduler signals each process in turn.
# A signal is held this long, to see whether the command receives it directly.
_HOLD_SECONDS = 0.25
_FORWARDED_NAMES = "HUP INT QUIT ABRT USR1 USR2 ALRM TERM URG XCPU XFSZ VTALRM PROF IO PWR STKFLT"
_FORWARDED = frozenset(
    [
        int(number)
        for name in _FORWARDED_NAMES.split()
        if (number := getattr(signal, f"SIG{name}", 0))
    ]
    + [*range(getattr(signal, "SIGRTMIN", 1), getattr(signal, "SIGRTMAX", 0) + 1)]
)
_HANDLED = _FORWARDED | {signal.SIGCHLD, signal.SIGWINCH}
_KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)


class Supervisor:
    """Start threads between the constructor and `wait_for_exit`, to inherit blocked signals."""

    def __init__(self, command: Sequence[str], stdout: int, stderr: int) -> None:
        # Python itself ignores SIGXFSZ, and `subprocess` restores it for the command.
        self._ignored = {
            number
            for number in _HANDLED - {signal.SIGXFSZ}
            if signal.getsignal(number) == signal.SIG_IGN
        }
        # With SIGCHLD ignored, the kernel would discard the command's status.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        self._monitor = SignalMonitor(_FORWARDED)
        # (deadline, signal number): received by this process only, or by the monitor only.
        self._held: list[tuple[float, int]] = []
        self._unmatched: list[tuple[float, int]] = []
        self._inherited_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED)
        try:
            self._child = subprocess.Popen(
                command,
                stdout=stdout,
                stderr=stderr,
                close_fds=False,
                preexec_fn=self._restore_inherited_signals,
            )
        except OSError:
            self._monitor.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, self._inherited_mask)
            raise

    def wait_for_exit(self, on_resize: Callable[[], None]) -> int:
        """Forward signals until the command ends, and return its status. Later ones are ignored."""
        wakeup_read, wakeup_write = os.pipe()
        os.set_blocking(wakeup_write, False)
        signal.set_wakeup_fd(wakeup_write, warn_on_full_buffer=False)
        for number in _HANDLED:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _HANDLED)
        while (status := self._child.poll()) is None:
            timeout = max(self._held[0][0] - time.monotonic(), 0) if self._held else None
            wait_until_readable([wakeup_read, *self._monitor.get_descriptors()], timeout)
            now = time.monotonic()
            # After the round trip, both processes have reported all that was sent before `now`.
            self._monitor.request_flush()
            reported = self._monitor.read_signals()
            received = os.read(wakeup_read, 4096) if wait_until_readable([wakeup_read], 0) else b""
            if signal.SIGWINCH in received:
                # The command may have asked for the size before its terminal had the new one.
                on_resize()
                self._send_signal(signal.SIGWINCH)
            self._match_signals([number for number in received if number in _FORWARDED], reported)
            while self._held and self._held[0][0] <= now:
                self._send_signal(self._held.pop(0)[1])
        signal.set_wakeup_fd(-1)
        for number in self._ignored & _FORWARDED:
            signal.signal(number, signal.SIG_IGN)
        self._monitor.close()
        os.close(wakeup_read)
        os.close(wakeup_write)
        return status

    def _restore_inherited_signals(self) -> None:
        for number in _HANDLED:
            signal.signal(number, signal.SIG_IGN if number in self._ignored else signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._inherited_mask)

    def _match_signals(self, received: Sequence[int], reported: Sequence[int]) -> None:
        """Hold the `received` signals, except those that the monitor `reported` too."""
        now = time.monotonic()
        self._unmatched = [entry for entry in self._unmatched if entry[0] > now]
        for number in received:
            if earlier := [entry for entry in self._unmatched if entry[1] == number]:
                self._unmatched.remove(earlier[0])
                if self._is_in_same_group():
                    continue
            if self._monitor.get_descriptors() or not _is_from_keyboard(number):
                self._held.append((now + _HOLD_SECONDS, number))
        for number in set(reported):
            same = [entry for entry in self._held if entry[1] == number]
            if not same:
                self._unmatched.append((now + _HOLD_SECONDS, number))
            # A command in a group of its own has received none of the copies, so one is kept.
            for entry in same if self._is_in_same_group() else same[1:]:
                self._held.remove(entry)

    def _is_in_same_group(self) -> bool:
        with suppress(OSError):
            return os.getpgid(self._child.pid) == os.getpgrp()
        return False

    def _send_signal(self, number: int) -> None:
        with suppress(OSError):
            self._child.send_signal(number)


def _is_from_keyboard(number: int) -> bool:
    """Guess whether the terminal sent `number` to the whole group, for when there is no monitor."""
    return number in _KEYBOARD_SIGNALS and any(map(os.isatty, (0, 1, 2)))
