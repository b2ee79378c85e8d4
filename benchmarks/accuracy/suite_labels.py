"""Reads the labels that `labelling/suites.py` records from libraries' own test suites.

Each row has a `kind`. "library" gives a version, and "file" the hash of a test file. "raises" gives
a statement's lines and the exceptions `seen` there. "passed" gives a test's lines and its
`unproven` statements: those that never ran, or through which an exception propagated.
"""

from __future__ import annotations

import hashlib
import subprocess
from pathlib import Path

from benchmarks.accuracy.case_files import Json
from benchmarks.accuracy.errors import BenchmarkError


def get_library_name(row: Json) -> str:
    return str(row["file"]).split("/")[0]


def select_guard_exceptions(row: Json) -> list[Json]:
    """Return the exceptions of a "raises" row that came from a library's `raise` or `assert`."""
    return [exception for exception in row["seen"] if exception["site"]["origin"] == "raise"]


def is_same_site(reported_site: Json | None, expected_site: Json) -> bool:
    return bool(
        reported_site
        and Path(reported_site["path"]).as_posix().endswith("/" + expected_site["path"])
        and expected_site["first"] <= reported_site["line"] <= expected_site["last"]
    )


def read_test_sources(labels: list[Json], python: str) -> dict[str, bytes]:
    """Read the labelled test files from the environment of `python`, and verify their hashes."""
    code = "import sysconfig; print(sysconfig.get_paths()['purelib'])"
    site_packages = Path(subprocess.check_output([python, "-c", code], text=True).strip())
    versions = [f"{row['name']} {row['version']}" for row in labels if row["kind"] == "library"]
    sources = {}
    for row in labels:
        if row["kind"] == "file":
            path = site_packages / row["file"]
            source = sources[row["file"]] = path.read_bytes() if path.exists() else b""
            if not hashlib.sha256(source).hexdigest().startswith(row["sha256"]):
                raise BenchmarkError(
                    f"{path} is missing or has another hash; the labels need {', '.join(versions)}"
                )
    return sources
