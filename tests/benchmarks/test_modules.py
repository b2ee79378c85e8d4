"""Each benchmark imports and parses its options, so a change to forewarn's modules is noticed."""

import subprocess
import sys

import pytest

from tests import prerequisites

MODULE_NAMES = [
    *sorted(
        f"benchmarks.{path.stem}" for path in (prerequisites.REPO / "benchmarks").glob("[a-z]*.py")
    ),
    "benchmarks.accuracy",
    "benchmarks.accuracy.compare",
    "benchmarks.accuracy.labelling.launches",
    "benchmarks.accuracy.labelling.suites",
]


@pytest.mark.skipif(sys.platform == "win32", reason="several benchmarks need POSIX")
@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_benchmark_module_starts(module_name):
    command = [sys.executable, "-m", module_name, "--help"]
    process = subprocess.run(
        command, cwd=prerequisites.REPO, capture_output=True, text=True, timeout=120
    )
    assert process.returncode == 0, process.stderr
