"""Creates projects and environments on disk, and runs the command line on them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

COMMAND = (sys.executable, "-m", "forewarn")
VERSION = "{}.{}.{}".format(*sys.version_info)
SITE_PACKAGES = "lib/python{}.{}/site-packages".format(*sys.version_info)

GAUGES_SOURCE = """\
    def gauge(level, mode="fast"):
        if level > 10:
            raise ValueError(f"the level must be at most ten, but got {level}")
        if mode not in ("fast", "exact"):
            raise ValueError(f"unknown gauge mode {mode!r}")
        return level
    """


def write_files(directory, files):
    for name, text in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return directory


def make_venv(directory):
    """Create a venv of this Python, without an interpreter, and return its site-packages."""
    home = Path(os.path.realpath(sys.executable)).parent
    write_files(directory, {"pyvenv.cfg": f"home = {home}\nversion = {VERSION}\n"})
    (directory / SITE_PACKAGES).mkdir(parents=True)
    return directory / SITE_PACKAGES


def install_package(site_packages, name, version, files, headers=""):
    info = f"{name}-{version}.dist-info"
    record = "".join(f"{path},sha256={hash(text)},1\n" for path, text in files.items())
    metadata = f"Name: {name}\nVersion: {version}\n{headers}\n"
    write_files(site_packages, {**files, f"{info}/RECORD": record, f"{info}/METADATA": metadata})


def make_project(directory, files=None):
    """Create a project in `directory` whose only dependency is `gauges`."""
    site_packages = make_venv(directory / ".venv")
    link = "Project-URL: Source, https://github.com/acme/gauges\n"
    install_package(site_packages, "gauges", "1.0", {"gauges/__init__.py": GAUGES_SOURCE}, link)
    return write_files(directory, {"pyproject.toml": "", **(files or {})})


def make_notebook(*cells):
    code_cells = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps(
        {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "#"}, *code_cells]}
    )


def run_forewarn(directory, *arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": 120, **options}
    return subprocess.run(command, cwd=directory, check=False, **options)
