"""Observes which functions a check evaluates, and checks without any reuse for comparison."""

from contextlib import contextmanager
from unittest.mock import patch

from forewarn.languages.python.checker.file_analysis import FileAnalysis
from forewarn.languages.python.interpreter import calls
from forewarn.languages.python.replay.call_cache import CalleeProfile


@contextmanager
def log_standalone_evaluations():
    """Yield a list that gets the name and state of each evaluation; None names the top level."""
    log, create_entry_state = [], FileAnalysis.create_entry_state

    def create_and_log(self, node, check_cancelled):
        state = create_entry_state(self, node, check_cancelled)
        log.append((node and getattr(node, "name", "<lambda>"), state))
        return state

    with patch.object(FileAnalysis, "create_entry_state", create_and_log):
        yield log


@contextmanager
def log_library_calls():
    """Yield a list that gets the name of each library function that the user's code really runs."""
    log, run_frame = [], calls.run_frame

    def log_and_run(state, frame, *arguments):
        if state.frame.source.is_user and not frame.source.is_user and frame.function is not None:
            log.append(frame.function.name)
        return run_frame(state, frame, *arguments)

    with patch.object(calls, "run_frame", log_and_run):
        yield log


def replay_every_call():
    """Record even the calls that are too cheap to be worth it."""
    return patch.object(CalleeProfile, "get_node_limit", lambda _: 10_000)


def disable_replay():
    return patch.object(CalleeProfile, "get_node_limit", lambda _: 0)


def check_with_step_counts(workspace, document):
    """Return the findings of `document`, and the counters of each function, all evaluated."""
    with (
        patch.object(FileAnalysis, "track_functions", lambda *_: None),
        log_standalone_evaluations() as log,
    ):
        findings = workspace.check_document(document, verify_fixes=False)
    return findings, [
        (
            name,
            s.budget.total_steps,
            s.evidence.opaque_call_count,
            s.evidence.opaque_operation_count,
        )
        for name, s in log
    ]
