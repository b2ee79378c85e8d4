"""Compares `check` with basedpyright on library test files, and its warm run with its cold run.

The first run starts with an empty cache directory.
"""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from benchmarks.accuracy.case_files import CASES_DIRECTORY, load_cases
from benchmarks.accuracy.suite_rewriting import flatten_path
from benchmarks.measurement import (
    FOREWARN,
    compile_forewarn,
    create_isolated_env,
    find_peer,
    measure_command,
    report_comparison,
    report_ratio,
)
from forewarn.languages.python.environment.python_environment import find_environment

LABELS = CASES_DIRECTORY / "suites-dev.jsonl"


def copy_files(labels: Path, step: int, python: str, project: Path) -> int:
    rows = load_cases(labels)
    names = [row["file"] for row in rows if row["kind"] == "file"][::step]
    directories = find_environment(project, python).search_paths
    for name in names:
        source = next(directory / name for directory in directories if (directory / name).is_file())
        shutil.copy(source, project / flatten_path(name))
    return len(names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, type=os.path.abspath, help="has the libraries")
    parser.add_argument(
        "--peers", type=os.path.abspath, help="the directory that contains basedpyright"
    )
    parser.add_argument("--labels", type=Path, default=LABELS, help="lists the files")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth file")
    args = parser.parse_args()
    peer = find_peer("basedpyright", args.peers)
    with tempfile.TemporaryDirectory() as directory:
        project, env = Path(directory, "project"), create_isolated_env(Path(directory))
        project.mkdir()
        compile_forewarn(env)
        label = f"check of {copy_files(args.labels, args.every, args.python, project)} files"
        check = [*FOREWARN, "check", "--python", args.python]
        costs = {"forewarn": measure_command(check, project, env)}
        warm_cost = measure_command(check, project, env)
        costs["basedpyright"] = measure_command([peer, "--pythonpath", args.python], project, env)
    for clock, goal in (("cpu", 0.5), ("wall", 0.5)):
        measurements = {name: getattr(cost, clock) for name, cost in costs.items()}
        report_comparison(f"{label}, {clock}", "s", measurements, {"basedpyright": goal})
    report_ratio(f"{label} again / the first time", warm_cost.wall / costs["forewarn"].wall, 0.1)


if __name__ == "__main__":
    main()
