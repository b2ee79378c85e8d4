"""`forewarn explain` of one traceback with a warm cache, against `python -c pass`.

The target is at most 10 times its CPU time. `--python` names the environment, by default this one.
POSIX only.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measurement import FOREWARN, create_isolated_env, report_ratio

RUNS = 21


def measure_cpu_seconds(command, directory):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=directory, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_with_baseline(label, explain, directory):
    baseline = [sys.executable, "-c", "pass"]
    pairs = [
        (measure_cpu_seconds(baseline, directory), measure_cpu_seconds(explain, directory))
        for _ in range(RUNS)
    ]
    baseline_ms, forewarn_ms = (
        1000 * statistics.median(samples) for samples in zip(*pairs, strict=True)
    )
    print(f"{label}: python -c pass {baseline_ms:.0f} ms, forewarn {forewarn_ms:.0f} ms")
    report_ratio(
        f"explain of one traceback, {label} / python -c pass, CPU", forewarn_ms / baseline_ms, 7
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    python = os.path.abspath(parser.parse_args().python)
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= create_isolated_env(Path(directory, ".scratch"))
        Path(directory, "app.py").write_text("import uuid\n\nuuid.UUID('1234')\n")
        failed = subprocess.run([python, "app.py"], cwd=directory, capture_output=True, check=False)
        Path(directory, "app.log").write_bytes(failed.stderr)
        explain = [*FOREWARN, "explain", "--python", python, "app.log"]
        first = subprocess.run(explain, cwd=directory, capture_output=True, text=True, check=False)
        if "uuid.py" not in first.stdout:
            sys.exit(f"the site was not found:\n{first.stdout}{first.stderr}")
        compare_with_baseline("not indexed", explain, directory)
        measure_cpu_seconds([*FOREWARN, "index", "--python", python], directory)
        compare_with_baseline("indexed", explain, directory)


if __name__ == "__main__":
    main()
