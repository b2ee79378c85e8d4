"""Makes a git revision of forewarn runnable, without changing the working tree."""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy.errors import BenchmarkError

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]


def install_revision(repository: Path, revision: str, directory: Path) -> Sequence[str]:
    """Export `revision` to `directory`, and return the command that runs it.

    The revision uses this interpreter's dependencies. It gets a virtual environment, because
    forewarn would treat an entry of PYTHONPATH as part of the environment that it analyses.
    """
    directory.mkdir(parents=True, exist_ok=True)
    archive_path, source_directory = directory / "source.zip", directory / "source"
    process = subprocess.run(
        ["git", "archive", f"--output={archive_path}", "--end-of-options", revision],
        cwd=repository,
        capture_output=True,
        text=True,
    )
    if process.returncode:
        raise BenchmarkError(f"cannot export revision {revision!r}: {process.stderr.strip()}")
    with zipfile.ZipFile(archive_path) as archive:
        archive.extractall(source_directory)
    # Otherwise the installed package would be imported, and compared with itself.
    if not (source_directory / "server/forewarn/__init__.py").is_file():
        raise BenchmarkError(f"revision {revision!r} has no package server/forewarn")
    prefix = str(directory / "venv")
    venv.create(prefix, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": prefix, "platbase": prefix})
    search_paths = [source_directory / "server", *map(sysconfig.get_path, ("purelib", "platlib"))]
    Path(paths["purelib"], "revision.pth").write_text(
        "".join(f"{path}\n" for path in search_paths), encoding="utf-8"
    )
    executable = Path(paths["scripts"], "python.exe" if sys.platform == "win32" else "python")
    return (str(executable), "-m", "forewarn")
