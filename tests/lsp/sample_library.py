"""A small library in a real virtual environment, for tests of the server and the editors."""

import json
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

SOURCE = """\
class Oven:
    def __init__(self, heat=180, mode="bake", label=""):
        if heat > 300:
            raise ValueError(f"heat must be at most 300 degrees, but got {heat}")
        if mode not in ("bake", "grill", "steam"):
            raise ValueError(f"mode must be bake, grill or steam, but got {mode!r}")
        self.heat = heat


def fire(moisture, cone=6):
    _check_dry(moisture)
    return cone


def _check_dry(moisture):
    if moisture > 0.1:
        raise RuntimeError(f"the clay is too wet to fire: its moisture is {moisture}")


def glaze(coats):
""" + "".join(
    f'    if coats == {n}:\n        raise ValueError("a glaze of {n} coats will crack in firing")\n'
    for n in range(3, 12)
)

WET_CLAY_RECORD = {
    "id": "kiln-wet-clay",
    "repo": "pottery/kiln",
    "package": "kiln",
    "filePath": "kiln/__init__.py",
    "errorClass": "RuntimeError",
    "errorMessage": "the clay is too wet to fire: its moisture is {moisture}",
    "documentation": "Water in the clay turns to steam and cracks the pot.",
    "solutions": ["Let the pot dry for a week.", "Candle it overnight with kiln.Oven(heat=90)."],
    "exampleFix": "kiln.fire(0.05)",
    "credit": "the kiln manual",
}

# Fails on a value that is known only at run time.
FAILING_SOURCE = """\
import os

import kiln

moisture = float(os.environ.get("MOISTURE", "0.4"))
print("fired at cone", kiln.fire(moisture))
"""


@dataclass
class Environment:
    directory: Path
    python: Path
    site: Path

    @classmethod
    def create(cls, directory):
        builder = venv.EnvBuilder(symlinks=sys.platform != "win32")
        builder.create(directory)
        paths = builder.ensure_directories(directory)
        (site,) = directory.glob("[Ll]ib/**/site-packages")
        environment = cls(directory, Path(paths.env_exe), site)
        environment.install_library(SOURCE, "1.0")
        return environment

    def install_library(self, source, version):
        for old in self.site.glob("kiln-*.dist-info"):
            old.rename(self.site / f"kiln-{version}.dist-info")
        metadata = self.site / f"kiln-{version}.dist-info"
        write_file(self.site / "kiln" / "__init__.py", source)
        source_url = "Project-URL: Source, https://github.com/pottery/kiln"
        write_file(metadata / "METADATA", f"Name: kiln\nVersion: {version}\n{source_url}\n")
        write_file(metadata / "RECORD", f"kiln/__init__.py,,{len(source)}\n")

    def capture_traceback(self, script):
        process = subprocess.run([self.python, script], capture_output=True, encoding="utf-8")
        assert process.returncode == 1, process.stdout
        return process.stderr


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def add_record(project, record):
    return write_file(project / ".forewarn" / "records" / "record.json", json.dumps(record))
