"""Reads cases, and writes the files that they contain."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.accuracy.errors import BenchmarkError

Json = dict[str, Any]

CASES_DIRECTORY = Path(__file__).with_name("cases")


def load_cases(path: Path) -> list[Json]:
    """Return the rows of the JSON Lines file `path`, which must have at least one."""
    cases = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    if not cases:
        raise BenchmarkError(f"{path} contains no cases")
    return cases


def write_files(directory: Path, files: Mapping[str, str]) -> None:
    """Write `files` (relative path to text) under `directory`, without newline translation."""
    for relative_path, text in files.items():
        path = directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yield a temporary directory with symlinks resolved, as they are in forewarn's output."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory).resolve()
