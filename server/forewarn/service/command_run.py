"""Runs a command, reads the traces in its output and posts them to the spool for editors."""

from __future__ import annotations

import os
import shlex
import signal
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from forewarn.base.redaction.credentials import collect_known_values
from forewarn.base.trace import Trace
from forewarn.base.types import Failure, ForewarnError
from forewarn.project.roots import find_root
from forewarn.runner import spool
from forewarn.runner.process import allow_interrupts, propagate_status, run_with_tee

# A shell's exit statuses for a command that cannot be run and for one that is not found.
_CANNOT_RUN, _NOT_FOUND = 126, 127
# The exit status of `echo` and `cat` after a failed write.
_WRITE_FAILED = 1


class FinishedRun:
    """A command that has exited, with the traces in its output."""

    def __init__(
        self, command: list[str], cwd: str, traces: list[Trace], on_error: Callable[[str], None]
    ) -> None:
        self.cwd = cwd
        self.root = find_root(Path(cwd))
        self.traces = traces
        self._command = command
        self._on_error = on_error
        self._definite_traces = [trace for trace in traces if not trace.tentative]

    def post_definite_traces(self) -> None:
        """Replace the command's entry in the spool with the traces that are not tentative."""
        self._post_traces(self._definite_traces)

    def post_confirmed_traces(self, failures: Sequence[Failure]) -> None:
        """Add the tentative traces that turned out to be among `failures`."""
        messages = {failure.message for failure in failures}
        tentative = (trace for trace in self.traces if trace.tentative)
        if confirmed := [trace for trace in tentative if trace.message in messages]:
            self._post_traces(self._definite_traces + confirmed)

    def _post_traces(self, traces: list[Trace]) -> None:
        known_values = collect_known_values(os.environ, self._command) if traces else ()
        try:
            stream_id = spool.compute_stream_id(self.cwd, shlex.join(self._command))
            spool.write_run(self.root, stream_id, self.cwd, traces, known_values)
        except (OSError, ForewarnError) as error:
            if traces:
                self._on_error(f"cannot pass the failure to editors: {error}")


def run_and_post_traces(
    command: list[str], on_finished: Callable[[FinishedRun], None], on_error: Callable[[str], None]
) -> int:
    """Run `command` on this process's standard streams, and return its exit status.

    If a signal ended it, this process raises the same signal once `on_finished` has returned.
    """
    cwd = os.getcwd()
    try:
        status, traces, has_lost_output = run_with_tee(command, on_error)
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        on_error(f"{command[0]}: {'command not found' if is_missing else error.strerror}")
        return _NOT_FOUND if is_missing else _CANNOT_RUN
    traces = _select_traces(traces, status)
    try:
        with allow_interrupts():
            finished = FinishedRun(command, cwd, traces, on_error)
            # Servers are notified first, since the explanation may have to wait for the index.
            finished.post_definite_traces()
            on_finished(finished)
    except KeyboardInterrupt:
        pass
    except Exception as error:
        # An error here must not replace the command's exit status.
        on_error(f"cannot explain the output: {error}")
    if has_lost_output and (status == 0 or -status == getattr(signal, "SIGPIPE", None)):
        # The command's own writes succeeded, or failed as if the reader had closed the pipe.
        return _WRITE_FAILED
    return propagate_status(status)


def _select_traces(traces: list[Trace], status: int) -> list[Trace]:
    """Return those of `traces` that may be failures, given the exit `status`."""
    if status == -signal.SIGINT:
        # The user interrupted the command on purpose.
        traces = [trace for trace in traces if trace.error_class != "KeyboardInterrupt"]
    if status in (0, -signal.SIGINT):
        return [trace for trace in traces if not trace.tentative]
    # The last lines of a command that failed are not ordinary output.
    return [replace(trace, ordinary=False) for trace in traces]
