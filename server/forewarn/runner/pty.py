"""A POSIX pseudo-terminal that proxies a real one, so that a command keeps its colours."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

assert sys.platform != "win32"

import termios  # noqa: E402

_OUTPUT_FLAGS = 1


class PseudoTerminal:
    def __init__(self, real_fd: int) -> None:
        self._real_fd = real_fd
        self.master, self.slave = os.openpty()
        self._real_modes = termios.tcgetattr(real_fd)
        modes = termios.tcgetattr(real_fd)
        # The real terminal translates LF to CRLF; doing it here too would double the CR.
        modes[_OUTPUT_FLAGS] &= ~termios.OPOST
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self._initial_modes = self._modes = termios.tcgetattr(self.master)
        self.sync_size()

    def sync_size(self) -> None:
        with suppress(termios.error):
            termios.tcsetwinsize(self.master, termios.tcgetwinsize(self._real_fd))

    def sync_modes(self) -> None:
        """Copy mode changes to the real terminal, since curses sets input modes on its output."""
        with suppress(termios.error):
            modes = termios.tcgetattr(self.master)
            if modes != self._modes:
                self._modes = modes
                target_modes = self._real_modes if modes == self._initial_modes else modes
                termios.tcsetattr(self._real_fd, termios.TCSADRAIN, target_modes)
