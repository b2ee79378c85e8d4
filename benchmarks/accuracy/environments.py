"""The environments that datasets need, and the command-line options that name them."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

REQUIREMENTS_DIRECTORY = Path(__file__).with_name("requirements")
LIST_DISTRIBUTIONS = (
    "import json, importlib.metadata as metadata;"
    "print(json.dumps([package.name for package in metadata.distributions()]))"
)


class MissingEnvironmentError(Exception):
    """The environment that a dataset needs is not available, so the dataset is skipped."""


class Environment(Protocol):
    def resolve_python(self, arguments: argparse.Namespace) -> str | None:
        """Return the interpreter to analyse, if any, or raise `MissingEnvironmentError`."""


@dataclass(frozen=True)
class PythonEnvironment:
    option: str
    requirements_name: str

    def resolve_python(self, arguments: argparse.Namespace) -> str:
        python: str | None = getattr(arguments, self.option.removeprefix("--").replace("-", "_"))
        if python is None:
            raise MissingEnvironmentError(
                f"needs {self.option}, with requirements/{self.requirements_name} installed"
            )
        if not Path(python).is_file():
            raise MissingEnvironmentError(f"{self.option} is not an interpreter: {python}")
        # Without its libraries a dataset gets no findings, and so no false positives.
        if missing := self.read_requirement_names() - list_distributions(python):
            raise MissingEnvironmentError(f"{self.option} lacks {', '.join(sorted(missing))}")
        return python

    def read_requirement_names(self) -> set[str]:
        text = (REQUIREMENTS_DIRECTORY / self.requirements_name).read_text(encoding="utf-8")
        return set(map(normalize_name, re.findall(r"^[\w.-]+", text, re.MULTILINE)))


class RustEnvironment:
    def resolve_python(self, arguments: argparse.Namespace) -> None:
        if not shutil.which("cargo"):
            raise MissingEnvironmentError("needs cargo on PATH")
        if not has_rust_source():
            raise MissingEnvironmentError("needs the rust-src component, or RUST_SRC_PATH")


class EmptyEnvironment:
    def resolve_python(self, arguments: argparse.Namespace) -> None:
        return None


CORE = PythonEnvironment("--python", "core.txt")
ML = PythonEnvironment("--ml-python", "ml.txt")
FRESH = PythonEnvironment("--fresh-python", "fresh.txt")
RUST = RustEnvironment()
EMPTY = EmptyEnvironment()


def normalize_name(distribution_name: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution_name).lower()


def list_distributions(python: str) -> set[str]:
    output = subprocess.check_output([python, "-I", "-c", LIST_DISTRIBUTIONS], text=True)
    return {normalize_name(name) for name in json.loads(output) if name}


def has_rust_source() -> bool:
    if source_path := os.environ.get("RUST_SRC_PATH"):
        return Path(source_path).is_dir()
    if not shutil.which("rustc"):
        return False
    process = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True)
    return Path(process.stdout.strip(), "lib/rustlib/src/rust/library").is_dir()


def add_environment_options(parser: argparse.ArgumentParser) -> None:
    for environment in (CORE, ML, FRESH):
        parser.add_argument(
            environment.option,
            # Not `resolve`: following the symlink would leave the virtual environment.
            type=os.path.abspath,
            metavar="PYTHON",
            help=f"an interpreter with requirements/{environment.requirements_name} installed",
        )
