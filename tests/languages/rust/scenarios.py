"""Small Cargo projects whose labels are model-written, and confirmed by running Cargo."""

import os
import shlex
import subprocess
from dataclasses import dataclass, field

from forewarn.base.types import Document
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.languages.rust.projects import write_files

# Ends each line that must have a `certain` finding. No other line may have one.
MARKER = "//~ certain"


@dataclass
class Scenario:
    # File contents by path. The workspace is `app`, and its dependencies are its siblings.
    files: dict[str, str]
    # Cargo command lines that succeed, and that panic. `cd DIRECTORY` and variables may come first.
    passing: tuple[str, ...] = ()
    panicking: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)


def isolate_cargo(monkeypatch, directory):
    """Hide the user's Cargo configuration, registry and flags."""
    monkeypatch.setenv("CARGO_HOME", str(directory / "home"))
    for name in list(os.environ):
        if name.endswith("RUSTFLAGS") or name.startswith("CARGO_BUILD_"):
            monkeypatch.delenv(name)


def run_cargo(root, command):
    words, directory, variables = shlex.split(command), root, {}
    if words[0] == "cd":
        directory, words = root / words[1], words[2:]
    while "=" in words[0]:
        name, _, variables[name] = words.pop(0).partition("=")
    return subprocess.run(
        [prerequisites.require_program("cargo"), "--offline", "--quiet", *words],
        cwd=directory,
        env=os.environ | {"CARGO_TARGET_DIR": str(root.parent / "target")} | variables,
        capture_output=True,
        text=True,
    )


def assert_findings(scenario, directory):
    workspace = Workspace(directory / "app", Settings())
    actual, expected = [], []
    for name, text in scenario.files.items():
        if name.startswith("app/") and name.endswith(".rs") and "/vendor/" not in name:
            findings = workspace.check_document(Document(str(directory / name), text))
            lines = text.split("\n")
            actual += [
                (name, lines[finding.location.span.line - 1].strip())
                for finding in findings
                if finding.certainty == "certain"
            ]
            expected += [(name, line.strip()) for line in lines if line.endswith(MARKER)]
    assert actual == expected, set(actual) ^ set(expected)


def assert_commands(scenario, directory):
    for command in scenario.passing:
        result = run_cargo(directory / "app", command)
        assert result.returncode == 0, (command, result.stderr)
    for command in scenario.panicking:
        result = run_cargo(directory / "app", command)
        assert result.returncode and "panicked at" in result.stderr + result.stdout, result.stderr


def prepare_scenario(scenario, directory, monkeypatch):
    isolate_cargo(monkeypatch, directory)
    for name, value in scenario.variables.items():
        monkeypatch.setenv(name, value)
    write_files(directory, scenario.files)
