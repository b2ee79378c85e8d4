"""A helper process that reports the signals which the whole process group receives.

The kernel does not tell a process whether a signal was sent to it alone. If the helper received
the signal too, then so did the command, and forwarding it would deliver it twice.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress

assert sys.platform != "win32"

_REPLY_TIMEOUT_SECONDS = 5
_REPLY = 0
# It prints the number of each signal, and answers each line of input with 0. It is a shell script
# so that it starts in a millisecond, and `pkill python` or `pkill -f forewarn` does not match it.
_SCRIPT = """
for n; do trap "echo $n; trapped=1" "$n"; done
echo 0
while trapped=; do if read -r line; then echo 0; elif [ -z "$trapped" ]; then exit; fi; done
"""


class SignalMonitor:
    def __init__(self, signal_numbers: Collection[int]) -> None:
        def reset_signals() -> None:
            # A shell cannot trap a signal that is ignored when it starts.
            for number in signal_numbers:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, signal_numbers)

        self._process: subprocess.Popen[bytes] | None = None
        self._pending_replies = 1
        # A minimal container has no shell.
        with suppress(OSError):
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "signal-monitor", *map(str, map(int, signal_numbers))],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={},
                preexec_fn=reset_signals,
            )
        self.read_signals()

    def get_descriptors(self) -> list[int]:
        """Return the descriptors that become readable on a report; none without the helper."""
        return [self._process.stdout.fileno()] if self._process and self._process.stdout else []

    def request_flush(self) -> None:
        """Make the next `read_signals` wait for every signal that was sent before now."""
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(b"\n")
                self._pending_replies += 1

    def read_signals(self) -> list[int]:
        """Return the numbers of the signals reported since the last call."""
        numbers: list[int] = []
        while descriptors := self.get_descriptors():
            timeout = _REPLY_TIMEOUT_SECONDS if self._pending_replies else 0
            if not wait_until_readable(descriptors, timeout):
                break
            if not (data := os.read(descriptors[0], 64 * 1024)):
                self.close()
            numbers += map(int, data.split())
            self._pending_replies -= data.split().count(b"%d" % _REPLY)
        return [number for number in numbers if number != _REPLY]

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


def wait_until_readable(descriptors: list[int], timeout: float | None) -> bool:
    return bool(select.select(descriptors, [], [], timeout)[0])
