"""Compares `check` after a change to one file of a generated project with its first run."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measurement import (
    FOREWARN,
    compile_forewarn,
    create_isolated_env,
    measure_command,
    report_ratio,
)
from benchmarks.program_generator import PYTHON, write_project

GOAL = 0.1
NEW_ERROR = "\nint('a changed file')\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, type=os.path.abspath, help="has the libraries")
    parser.add_argument("--files", type=int, default=500, help="the size of the project")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        root, env = Path(directory, "project"), create_isolated_env(Path(directory))
        compile_forewarn(env)
        write_project(PYTHON, root, args.files)
        check = [*FOREWARN, "check", "--python", args.python]
        first = measure_command(check, root, env)
        costs = {"no change": measure_command(check, root, env)}
        (root / "run.yaml").write_text("loss: 0.1\n", encoding="utf-8")
        costs["a new YAML file"] = measure_command(check, root, env)
        modules = sorted(path for path in root.rglob("*.py") if path.stem != "__init__")
        with modules[len(modules) // 2].open("a", encoding="utf-8") as module:
            module.write(NEW_ERROR)
        changed = costs["one changed file"] = measure_command(check, root, env)
    if changed.output.count(": error: ") != first.output.count(": error: ") + 1:
        sys.exit("check did not add exactly the changed file's error to its findings")
    label = f"check of {args.files} files"
    listed = ", ".join(f"after {name} {cost.cpu:.2f} s" for name, cost in costs.items())
    print(f"{label}, CPU: first {first.cpu:.1f} s, {listed}")
    for name, cost in costs.items():
        report_ratio(f"{label} after {name} / the first, CPU", cost.cpu / first.cpu, GOAL)


if __name__ == "__main__":
    main()
