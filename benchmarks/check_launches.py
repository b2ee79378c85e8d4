"""Compares the CPU time of `check` with basedpyright's and ty's on each launch project.

No finding and nothing about the project is cached in any run. "Cold" starts with an empty cache
directory. "Warm libraries" keeps what the cold run stored about libraries and records.
"""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.accuracy.case_files import CASES_DIRECTORY
from benchmarks.accuracy.launch_projects import copy_project, find_projects
from benchmarks.measurement import (
    FOREWARN,
    compile_forewarn,
    create_isolated_env,
    find_peer,
    measure_command,
    report_comparison,
)

GOAL = 0.2
WARM_RUN_COUNT = 3
# The directories of the cache that hold anything about a project.
PROJECT_CACHES = ("results", "projects")


def measure_project(root: Path, python: str, peers: str | None, scratch: Path) -> None:
    env = create_isolated_env(scratch)
    cache = Path(env["FOREWARN_CACHE_DIR"])

    def measure_check(*cleared_directories: Path) -> float:
        for directory in cleared_directories:
            shutil.rmtree(directory, ignore_errors=True)
        return measure_command([*FOREWARN, "check", "--python", python], root, env).cpu

    cold_seconds = measure_check(cache)
    project_caches = [cache / name for name in PROJECT_CACHES]
    commands = {
        "basedpyright": [find_peer("basedpyright", peers), "--pythonpath", python],
        "ty": [find_peer("ty", peers), "check", "--python", python],
    }
    seconds = {
        "forewarn": median(measure_check(*project_caches) for _ in range(WARM_RUN_COUNT)),
        **{name: measure_command(command, root, env).cpu for name, command in commands.items()},
    }
    label = f"check of {root.name}"
    report_comparison(f"{label}, warm libraries, CPU", "s", seconds, {"basedpyright": GOAL})
    for state, own_seconds in (("warm libraries", seconds["forewarn"]), ("cold", cold_seconds)):
        ratios = ", ".join(f"{own_seconds / seconds[name]:.2f} of {name}" for name in commands)
        print(f"{label}, {state}, CPU: {own_seconds:.2f} s, {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ml-python", required=True, type=os.path.abspath, help="has the projects' libraries"
    )
    parser.add_argument("--peers", type=os.path.abspath, help="the peers' bin directory")
    parser.add_argument(
        "--projects", type=Path, default=CASES_DIRECTORY / "launches", help="one, or their parent"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compile_forewarn(create_isolated_env(Path(scratch)))
        for project in find_projects(args.projects):
            with copy_project(project) as root:
                measure_project(root, args.ml_python, args.peers, Path(scratch))


if __name__ == "__main__":
    main()
