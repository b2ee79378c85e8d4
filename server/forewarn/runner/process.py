"""Runs a command, and parses its output while forwarding it unchanged.

The command inherits standard input, the process group and the controlling terminal, so keyboard
input, job control and password prompts work unchanged. Only stdout and stderr are intercepted.
"""

from __future__ import annotations

import codecs
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from forewarn.base.trace import Trace
from forewarn.logs.reader import OutputReader

if sys.platform != "win32":
    from forewarn.runner.pty import PseudoTerminal
    from forewarn.runner.signals import Supervisor
else:
    from forewarn.runner.signals_windows import Supervisor

_CHUNK_BYTES = 64 * 1024
_POLL_SECONDS = 0.05
# Larger than a pipe's buffer, so it covers all the output still unread when the command exits.
_MAX_DRAIN_BYTES = 2 * 1024 * 1024
# A command survives a full disk, as it may without forewarn. After this many consecutive bytes are
# dropped, its output is closed, which stops a command that would write forever.
_MAX_DROPPED_BYTES = 8 * 1024 * 1024
_OUTPUT_NAMES = {1: "standard output", 2: "standard error"}


class CommandResult(NamedTuple):
    # Negative for a signal.
    status: int
    traces: list[Trace]
    has_lost_output: bool


def run_with_tee(command: Sequence[str], report_error: Callable[[str], None]) -> CommandResult:
    """Run `command`. `report_error` is called, on another thread, when output cannot be written."""
    _reserve_closed_descriptors()
    stdout_channel = _OutputChannel(1, report_error)
    # Outputs with the same destination share a channel, which preserves their order.
    stderr_channel = (
        stdout_channel if os.path.sameopenfile(1, 2) else _OutputChannel(2, report_error)
    )
    channels = list(dict.fromkeys((stdout_channel, stderr_channel)))

    def resize_terminals() -> None:
        for terminal in [channel.terminal for channel in channels]:
            if terminal:
                terminal.sync_size()

    supervisor = Supervisor(command, stdout_channel.write_fd, stderr_channel.write_fd)
    for channel in channels:
        channel.start_forwarding()
    status = supervisor.wait_for_exit(resize_terminals)
    traces = [trace for channel in channels for trace in channel.finish_forwarding()]
    return CommandResult(status, traces, any(channel.has_lost_output for channel in channels))


@contextmanager
def allow_interrupts() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on a termination signal, which is ignored after `run_with_tee`."""
    numbers = (getattr(signal, name, None) for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"))
    previous = {
        number: signal.signal(number, signal.default_int_handler)
        for number in numbers
        if number and signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def propagate_status(status: int) -> int:
    """Return `status`, or if it is negative die of that signal, which a shell can distinguish."""
    if status >= 0 or sys.platform == "win32":
        return status
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):
        signal.signal(-status, signal.SIG_DFL)
    signal.raise_signal(-status)
    return 128 - status


def _reserve_closed_descriptors() -> None:
    """Keep our pipes off a closed standard descriptor. Writing to it still fails."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)


class _OutputChannel:
    """Forwards one of the command's outputs to `target`, through a pty if that is a terminal."""

    def __init__(self, target: int, report_error: Callable[[str], None]) -> None:
        self._target = target
        self._report_error = report_error
        self._dropped_bytes = 0
        self.has_lost_output = False
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._forward_output, daemon=True)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._reader: OutputReader | None = OutputReader()
        if sys.platform != "win32" and os.isatty(target):
            self.terminal: PseudoTerminal | None = PseudoTerminal(target)
            self._read_fd, self.write_fd = self.terminal.master, self.terminal.slave
        else:
            self.terminal = None
            self._read_fd, self.write_fd = os.pipe()

    def start_forwarding(self) -> None:
        os.close(self.write_fd)
        self._thread.start()

    def finish_forwarding(self) -> list[Trace]:
        self._ended.set()
        # Windows cannot poll a pipe, which a process left in the background may keep open.
        self._thread.join(2 if sys.platform == "win32" else None)
        with suppress(Exception):
            return self._reader.get_traces() if self._reader else []
        return []

    def _forward_output(self) -> None:
        remaining_bytes = _MAX_DRAIN_BYTES
        # If the target is closed, closing the read end propagates that to the command.
        with suppress(OSError):
            while remaining_bytes > 0:
                has_ended = self._ended.is_set()
                is_ready = self._is_readable(0 if has_ended else _POLL_SECONDS)
                if self.terminal:
                    self.terminal.sync_modes()
                if not is_ready:
                    remaining_bytes = 0 if has_ended else remaining_bytes
                    continue
                if not (data := os.read(self._read_fd, _CHUNK_BYTES)):
                    break
                self._forward_chunk(data)
                remaining_bytes -= len(data) if has_ended else 0
            else:
                self._spawn_forwarder()
        self.terminal = None
        os.close(self._read_fd)

    def _is_readable(self, timeout: float) -> bool:
        return sys.platform == "win32" or bool(select.select([self._read_fd], [], [], timeout)[0])

    def _forward_chunk(self, data: bytes) -> None:
        try:
            self._write_all(data)
            self._dropped_bytes = 0
        except BrokenPipeError:
            raise
        except OSError as error:
            if not self.has_lost_output:
                self.has_lost_output = True
                self._report_error(
                    f"cannot write to {_OUTPUT_NAMES[self._target]}: {error.strerror}"
                )
            self._dropped_bytes += len(data)
            if self._dropped_bytes > _MAX_DROPPED_BYTES:
                raise
        try:
            if self._reader:
                self._reader.feed_text(self._decoder.decode(data))
        except Exception:
            # An internal error in the parser must not interrupt the command's output.
            self._reader = None

    def _write_all(self, data: bytes) -> None:
        unwritten = memoryview(data)
        while unwritten:
            try:
                unwritten = unwritten[os.write(self._target, unwritten) :]
            except BlockingIOError:
                select.select([], [self._target], [])

    def _spawn_forwarder(self) -> None:
        """Start `cat` to forward the output of background processes after forewarn exits."""
        if sys.platform != "win32":
            # This thread has signals blocked, and `cat` would inherit that.
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
        subprocess.Popen(
            ["cat"],
            stdin=self._read_fd,
            stdout=self._target,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
