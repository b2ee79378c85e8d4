"""Runs forewarn in a subprocess and validates its JSON output."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.accuracy.case_files import Json
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.errors import BenchmarkError

INSTALLED_COMMAND = (sys.executable, "-m", "forewarn")
DEFAULT_TIMEOUT_SECONDS = 3600


def parse_command(command_line: str | None) -> Sequence[str]:
    """Split `command_line` into arguments. None selects the forewarn of this interpreter."""
    if command_line is None:
        return INSTALLED_COMMAND
    arguments = shlex.split(command_line)
    executable = shutil.which(arguments[0]) if arguments else None
    if executable is None:
        raise BenchmarkError(f"command not found: {command_line!r}")
    # Absolute, because some scorers change the working directory.
    return (os.path.abspath(executable), *arguments[1:])


def select_certain(findings: Sequence[Json]) -> list[Json]:
    return [finding for finding in findings if finding["certainty"] == "certain"]


def get_class_name(finding: Json) -> str:
    """Return the last dotted segment of the finding's `error_class`, or "" if it has none."""
    return str(finding.get("error_class") or "").rpartition(".")[2]


@dataclass(frozen=True)
class Runner:
    """A forewarn command, and the interpreter of the environment that it analyses."""

    command: Sequence[str] = INSTALLED_COMMAND
    python: str | None = None
    environment_variables: Mapping[str, str] = field(default_factory=dict)

    def require_python(self) -> str:
        if self.python is None:
            raise BenchmarkError("this dataset needs a Python environment")
        return self.python

    def run_subcommand(
        self,
        subcommand: str,
        arguments: Sequence[str | Path],
        result_key: str,
        working_directory: Path | None = None,
        timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> Json:
        """Return the JSON output of `subcommand`, in which `result_key` must be a list."""
        options = ["--format", "json", *(["--python", self.python] if self.python else [])]
        try:
            process = subprocess.run(
                [*self.command, subcommand, *options, *arguments],
                cwd=working_directory,
                env={**os.environ, **self.environment_variables},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout_seconds,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BenchmarkError(f"`{subcommand}` did not complete: {error}") from error
        stderr = process.stderr.decode(errors="replace").strip()[-500:]
        if process.returncode not in (0, 1):
            raise BenchmarkError(f"`{subcommand}` exited with {process.returncode}: {stderr}")
        try:
            output = json.loads(process.stdout)
        except ValueError as error:
            raise BenchmarkError(f"`{subcommand}` printed no JSON: {stderr}") from error
        if not (isinstance(output, dict) and isinstance(output.get(result_key), list)):
            raise BenchmarkError(f"the output of `{subcommand}` has no list {result_key!r}")
        return output

    def check_corpus(self, corpus: Corpus) -> Json:
        """Return the JSON output of `check` on `corpus`."""
        output = self.run_subcommand("check", corpus.targets, "findings", corpus.working_directory)
        for finding in output["findings"]:
            if finding["certainty"] not in ("certain", "possible"):
                raise BenchmarkError(f"unknown certainty {finding['certainty']!r}")
        return output
