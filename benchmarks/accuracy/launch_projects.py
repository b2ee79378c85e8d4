"""Instantiates the cases of a launch project in temporary directories.

A project is a directory with `cases.json` and, optionally, `prepare.py`, which writes its data
files and checkpoints and is deleted before any case runs. `cases.json` has the default `command`,
the modules to `preload` while labelling, and `cases`. A case has an `id`, a `kind` (argument,
config, code, data or checkpoint), optionally its own `command`, and `edits`, each of which replaces
the only occurrence of `old` in `path` with `new`. Its label is `error`: null if it succeeds.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.program_execution import PROGRAM_VARIABLES

MANIFEST_NAME = "cases.json"
TIMEOUT_SECONDS = 300


def find_projects(path: Path) -> list[Path]:
    """Return `path` if it is a project, and otherwise the projects directly under it."""
    if (path / MANIFEST_NAME).is_file():
        return [path]
    projects = [manifest.parent for manifest in sorted(path.glob(f"*/{MANIFEST_NAME}"))]
    if not projects:
        raise BenchmarkError(f"{path} contains no project with a {MANIFEST_NAME}")
    return projects


def load_manifest(project: Path) -> Json:
    return dict(json.loads((project / MANIFEST_NAME).read_bytes()))


@contextmanager
def copy_project(project: Path) -> Iterator[Path]:
    with create_temporary_directory() as directory:
        yield Path(shutil.copytree(project, directory / project.name))


@contextmanager
def prepare_project(project: Path, python: str) -> Iterator[Path]:
    """Yield a temporary copy of `project` with its generated files."""
    with copy_project(project) as root:
        (root / MANIFEST_NAME).unlink()
        if (root / "prepare.py").exists():
            process = subprocess.run(
                [python, "prepare.py"],
                cwd=root,
                env=os.environ | PROGRAM_VARIABLES,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
            )
            if process.returncode:
                raise BenchmarkError(f"{project.name}/prepare.py failed: {process.stderr[-500:]}")
            (root / "prepare.py").unlink()
        yield root


@contextmanager
def apply_case(template: Path, case: Json) -> Iterator[tuple[Path, list[Json]]]:
    """Yield a copy of `template` with the edits of `case`, and the edited line ranges."""
    with copy_project(template) as root:
        edited_ranges = []
        for edit in case.get("edits", []):
            path = root / edit["path"]
            text = path.read_text(encoding="utf-8")
            if (count := text.count(edit["old"])) != 1:
                raise BenchmarkError(
                    f"{case['id']}: {edit['old']!r} occurs {count} times in {edit['path']}"
                )
            line = text.count("\n", 0, text.index(edit["old"])) + 1
            end_line = line + edit["new"].rstrip("\n").count("\n")
            edited_ranges.append({"path": edit["path"], "line": line, "end_line": end_line})
            path.write_text(text.replace(edit["old"], edit["new"]), encoding="utf-8")
        yield root, edited_ranges
