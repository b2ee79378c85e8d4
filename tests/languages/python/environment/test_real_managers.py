"""Each manager creates an environment, offline, and forewarn must find the one that it uses."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from textwrap import dedent

import pytest

from forewarn.languages.python.environment.python_environment import find_environment
from tests import prerequisites
from tests.cli.support import COMMAND, GAUGES_SOURCE, make_project, run_forewarn, write_files

PYTHON = os.path.realpath(sys.executable)
PRINT_PREFIX = "import sys; print(sys.prefix)"
MANIFEST = '[project]\nname = "My_App.Core"\nversion = "1"\nrequires-python = ">=3.11"\n'
HATCH_MANIFEST = MANIFEST + "[tool.hatch.envs.default]\nskip-install = true\n"
FAILING_PROGRAM = "from gauges import gauge\ngauge(11)\n"
METADATA = "# /// script\n# dependencies = [{}]\n# ///\n"


@pytest.fixture
def project(tmp_path):
    return write_files(tmp_path / "my (app) é", {"pyproject.toml": MANIFEST})


@pytest.fixture
def run_tool(home, project, monkeypatch):
    tools = prerequisites.require_path(
        "FOREWARN_TEST_MANAGERS", "a directory with Poetry, uv and the others"
    )
    search_path = [str(tools), os.path.dirname(PYTHON), os.defpath]
    monkeypatch.setenv("PATH", os.pathsep.join(search_path))
    for variable in ("UV_OFFLINE", "PIP_NO_INDEX", "VIRTUALENV_NO_PERIODIC_UPDATE"):
        monkeypatch.setenv(variable, "1")
    monkeypatch.setenv("PDM_CHECK_UPDATE", "false")

    def run_command(*command, cwd=project, status=0):
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout.strip()

    return run_command


@pytest.fixture
def wheel(tmp_path):
    path = tmp_path / "gauges-1.0-py3-none-any.whl"
    files = {
        "gauges/__init__.py": dedent(GAUGES_SOURCE),
        "gauges-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: gauges\nVersion: 1.0\n",
        "gauges-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    }
    files["gauges-1.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def get_prefix(root, scope=None):
    report = find_environment(root, None, scope).create_report()
    assert report.problems == ()
    return dict(report.details)["environment"]


@pytest.mark.parametrize(
    ("tool", "files", "variables"),
    [
        ("poetry", {}, {}),
        ("poetry", {"pyproject.toml": "[tool.poetry]\npackage-mode = false\n"}, {}),
        ("poetry", {"poetry.toml": '[virtualenvs]\npath = "{cache-dir}/other"\n'}, {}),
        ("poetry", {}, {"POETRY_CACHE_DIR": "~/poetry"}),
        ("pipenv", {"Pipfile": ""}, {}),
        ("pipenv", {}, {"WORKON_HOME": "~/environments"}),
        ("pipenv", {"Pipfile": "", ".venv": "named\n"}, {}),
        ("hatch", {"pyproject.toml": HATCH_MANIFEST}, {}),
        ("hatch", {"pyproject.toml": HATCH_MANIFEST + 'path = "build/environment"\n'}, {}),
        (
            "hatch",
            {
                "pyproject.toml": HATCH_MANIFEST,
                "../home/.config/hatch/config.toml": '[dirs.env]\nvirtual = ".hatch"\n',
            },
            {},
        ),
        ("pdm", {}, {"PDM_VENV_IN_PROJECT": "false"}),
        ("uv", {}, {"UV_PROJECT_ENVIRONMENT": "../elsewhere"}),
    ],
)
def test_manager_environment_is_found(run_tool, project, monkeypatch, tool, files, variables):
    write_files(project, files)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    expected = run_tool(tool, "run", "python", "-c", PRINT_PREFIX).splitlines()[-1]
    assert Path(expected, "pyvenv.cfg").is_file()
    assert get_prefix(project) == os.path.abspath(expected)


def test_venv_file_redirect_matches_uv(run_tool, project):
    run_tool("uv", "venv", "../redirected")
    write_files(project, {".venv": "../redirected\n"})
    expected = run_tool("uv", "run", "python", "-c", PRINT_PREFIX)
    assert get_prefix(project) == os.path.abspath(expected)


@pytest.mark.parametrize("tool", ["uv", "hatch", "pdm"])
def test_script_environment_is_found(run_tool, project, tool):
    write_files(project, {"tools/My_Job.v2.py": METADATA.format("") + PRINT_PREFIX})
    expected = run_tool(tool, "run", "tools/My_Job.v2.py").splitlines()[-1]
    assert get_prefix(project, str(project / "tools/My_Job.v2.py")) == expected


def test_script_is_checked_against_inline_dependencies(run_tool, project, wheel):
    write_files(
        project, {"job.py": METADATA.format(f'"gauges @ {wheel.as_uri()}"') + FAILING_PROGRAM}
    )
    run_tool("uv", "sync")
    assert run_forewarn(project, "check").returncode == 0
    run_tool("uv", "sync", "--script", "job.py")
    assert "job.py:5:7: error: ValueError" in run_forewarn(project, "check").stdout


def test_uv_run_with_adds_layer_to_project_environment(run_tool, project, wheel):
    write_files(project, {"job.py": FAILING_PROGRAM})
    command = ("uv", "run", "--with", str(wheel), *COMMAND)
    assert "job.py:2:7: error: ValueError" in run_tool(*command, "check", status=1)
    sections = json.loads(run_tool(*command, "doctor", "--format=json"))["sections"]
    assert dict(sections[1]["details"])["environment"] == str(project / ".venv")


def test_prek_hook_uses_project_environment(run_tool, project):
    hook = {"id": "a", "name": "a", "language": "python", "types": ["python"]}
    hook["entry"] = " ".join((*COMMAND, "check"))
    configuration = json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    make_project(project, {"job.py": FAILING_PROGRAM, ".pre-commit-config.yaml": configuration})
    run_tool("git", "init", "-q")
    run_tool("git", "add", "job.py", ".pre-commit-config.yaml")
    assert "job.py:2:7: error: ValueError" in run_tool("prek", "run", "--all-files", status=1)
