"""Reports to a long-lived front end which runs `forewarn run` has posted or cleared."""

from __future__ import annotations

import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from forewarn.runner import spool

# An editor that is opened this long after a run failed still shows the failure.
_MAX_AGE_SECONDS = 60 * 60


class SpoolChanges(NamedTuple):
    # The commands that have passed since, or whose entries have expired.
    removed_ids: set[str]
    # By id, oldest first.
    new_runs: dict[str, spool.FailedRun]


class SpoolReader:
    def __init__(self) -> None:
        self._fingerprint: object = None
        self._posted_times: dict[str, float] = {}

    @staticmethod
    def get_directory() -> Path:
        """Return the directory to watch, which may not exist yet."""
        return spool.get_spool_root()

    def read_changes(self, roots: Collection[Path]) -> SpoolChanges:
        """Return what has changed for the projects at `roots` since the previous call."""
        fingerprint = {root: spool.get_fingerprint(root) for root in roots}
        if fingerprint == self._fingerprint:
            return SpoolChanges(set(), {})
        self._fingerprint = fingerprint
        runs = {f"spool {run.stream}": run for root in roots for run in spool.read_runs(root)}
        previous_times = self._posted_times
        self._posted_times = {run_id: run.time for run_id, run in runs.items()}
        new_runs = {
            run_id: run
            for run_id, run in sorted(runs.items(), key=lambda item: item[1].time)
            if previous_times.get(run_id) != run.time and time.time() - run.time < _MAX_AGE_SECONDS
        }
        return SpoolChanges(previous_times.keys() - runs.keys(), new_runs)
