"""Starts a command on Windows, where the console itself delivers Ctrl-C and Ctrl-Break to it."""

from __future__ import annotations

import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence

assert sys.platform == "win32"


class Supervisor:
    def __init__(self, command: Sequence[str], stdout: int, stderr: int) -> None:
        program = shutil.which(command[0])
        self._child = subprocess.Popen(
            command, executable=program, stdout=stdout, stderr=stderr, close_fds=False
        )

    def wait_for_exit(self, on_resize: Callable[[], None]) -> int:
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        return self._child.wait()
