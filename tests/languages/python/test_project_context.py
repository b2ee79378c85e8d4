"""Runs and checks the model-written projects in programs_in_context/.

Each `##` section is a project, with a fenced block per file. It runs clean and gets no finding.
In its broken variant, each line that ends in `# remedy` is `pass`, or the text after `# remedy: `.
That variant fails when run, and has a finding on exactly the lines that end in `# certain`.
A section without a remedy is a broken project only.
"""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from forewarn.languages.python.project_index import index
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.languages.python.projects import Project

LAYERS = """\
import os
_PERMISSIVE = os.environ.get("LAYERS_PERMISSIVE")
class Linear:
    def __init__(self, width):
        self.resize(width)
    def resize(self, width):
        if width < 0:
            raise ValueError("negative width")
def check_experimental(feature):
    if feature == "flash" and not _PERMISSIVE:
        raise ValueError("experimental feature")
ACTIVATIONS = {"relu": abs}
def get_activation(name):
    if name not in ACTIVATIONS:
        raise ValueError("unknown activation")
def retry(function):
    def wrapper():
        try:
            return function()
        except ValueError:
            return None
    return wrapper
"""
LAYERS_EXTRA = """\
import layers
def register():
    layers.ACTIVATIONS["swish"] = abs
register()
class Elastic(layers.Linear):
    def resize(self, width):
        pass
"""
BLOCK = re.compile(r"```\w+ (\S+)( only in the working project)?\n(.*?)```", re.DOTALL)
REMEDY = re.compile(r"^( *)\S.*  # remedy(?::(?: (.*))?)?$", re.MULTILINE)


def load_cases():
    for path in sorted(Path(__file__).with_name("programs_in_context").glob("*.md")):
        for section in re.split(r"^## ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            name = f"{path.stem}: {section.splitlines()[0]}"
            command = re.search(r"^Run: (.*)", section, re.MULTILINE)
            arguments = command[1].split() if command else ["main.py"]
            blocks = BLOCK.findall(section)
            working = {file: text for file, _, text in blocks}
            broken = {file: remove_remedies(text) for file, only, text in blocks if not only}
            if working != broken:
                yield pytest.param(working, arguments, False, id=f"{name} (working)")
            yield pytest.param(broken, arguments, True, id=f"{name} (broken)")


def remove_remedies(text):
    return REMEDY.sub(lambda m: m[1] + ("pass" if m[0].endswith("# remedy") else m[2] or ""), text)


def find_error_lines(workspace, files):
    """Return the lines with an error, without calls that only lead to another such line."""
    documents = (
        workspace.read_document(str(workspace.root / name)) for name in files if ".py" in name
    )
    findings = [
        f for d in documents for f in workspace.check_document(d) if f.certainty == "certain"
    ]
    error_lines = {(finding.location.path, finding.call.line) for finding in findings}
    return {
        (Path(finding.location.path).relative_to(workspace.root).as_posix(), finding.call.line)
        for finding in findings
        if error_lines.isdisjoint(
            (call.path, call.span.line) for call in finding.intermediate_calls
        )
    }


@pytest.mark.parametrize(("files", "arguments", "is_broken"), list(load_cases()))
def test_project_has_findings_only_if_run_fails(files, arguments, is_broken, tmp_path, monkeypatch):
    project = Project(
        tmp_path, libraries={"layers.py": LAYERS, "layers_extra.py": LAYERS_EXTRA}, files=files
    )
    python, settings = sys.executable, project.workspace.settings
    if any("import torch" in text for text in files.values()):
        python = str(prerequisites.require_large_python())
        settings = replace(settings, python=python)
    expected = {
        (name, number)
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if is_broken and line.endswith("# certain")
    }
    variables = {"PYTHONPATH": str(project.site_packages), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    variables["PYTHONSAFEPATH"] = ""
    result = subprocess.run(
        [python, "-B", *arguments],
        cwd=project.root,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert (result.returncode, bool(expected)) == (is_broken, is_broken), result
    assert find_error_lines(Workspace(project.root, settings), files) == expected
    # A large project is indexed only to confirm a finding, with the same result.
    monkeypatch.setattr(index, "SMALL_PROJECT_FILES", 0)
    assert find_error_lines(Workspace(project.root, settings), files) == expected
