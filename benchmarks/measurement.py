"""Shared benchmark helpers: an isolated environment, process timing and result output."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

FOREWARN = (sys.executable, "-m", "forewarn")
RESULT_LINE = re.compile(
    r"(?P<label>.+): (?P<ratio>\S+), goal (?P<goal>\S+): (?P<outcome>met|MISSED)"
)


class Cost(NamedTuple):
    wall: float
    cpu: float
    output: str


def create_isolated_env(scratch: Path) -> dict[str, str]:
    """Return environment variables that keep forewarn's cache, data and bytecode in `scratch`."""
    return {
        **os.environ,
        "FOREWARN_CACHE_DIR": str(scratch / "cache"),
        "FOREWARN_DATA_DIR": str(scratch / "data"),
        "PYTHONPYCACHEPREFIX": os.environ.get("PYTHONPYCACHEPREFIX", str(scratch / "bytecode")),
        "PYTHONDONTWRITEBYTECODE": "",
    }


def compile_forewarn(env: Mapping[str, str]) -> None:
    """Write the bytecode that an installation has, so that no measured run compiles it."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "empty.py").write_text("int('ten')\n", encoding="utf-8")
        own_cache = {**env, "FOREWARN_CACHE_DIR": str(Path(directory, "cache"))}
        measure_command([*FOREWARN, "check", "--jobs=1", "empty.py"], Path(directory), own_cache)


def find_peer(name: str, directory: str | None) -> str:
    """Return the program `name` in `directory`, or on `PATH` if that is None."""
    return shutil.which(name, path=directory) or sys.exit(f"{name} is not installed")


def measure_command(command: Sequence[str | Path], directory: Path, env: Mapping[str, str]) -> Cost:
    """Return the seconds that `command` and its workers take. Status 1 (findings) is accepted."""
    before, started = os.times(), time.perf_counter()
    result = subprocess.run(command, cwd=directory, env=env, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, os.times()
    if result.returncode not in (0, 1):
        sys.exit(f"{' '.join(map(str, command))} ended with {result.returncode}:\n{result.stderr}")
    return Cost(wall, sum(after[2:4]) - sum(before[2:4]), result.stdout)


def measure_milliseconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def compute_percentile(samples: Sequence[float], percent: int) -> float:
    return sorted(samples)[min(len(samples) * percent // 100, len(samples) - 1)]


def report_ratio(label: str, ratio: float, goal: float) -> None:
    """Print whether `ratio` is at most `goal`, in the format that run.py parses."""
    outcome = "met" if ratio <= goal else "MISSED"
    print(f"{label}: {_format_ratio(ratio)}, goal {_format_ratio(goal)}: {outcome}", flush=True)


def report_comparison(
    label: str, unit: str, measurements: Mapping[str, float], goals: Mapping[str, float]
) -> None:
    """Print each program's measurement, and forewarn's ratio to each program in `goals`."""
    listed = ", ".join(f"{name} {value:,.1f} {unit}" for name, value in measurements.items())
    print(f"{label}: {listed}", flush=True)
    for name, goal in goals.items():
        report_ratio(f"{label} / {name}", measurements["forewarn"] / measurements[name], goal)


def _format_ratio(ratio: float) -> str:
    return f"1/{1 / ratio:,.0f}" if 0 < ratio <= 0.02 else f"{ratio:.3g}"
