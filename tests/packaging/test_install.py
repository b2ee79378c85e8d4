"""Tests forewarn installed outside the checkout, as users install it."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests import prerequisites
from tests.cli.support import make_project


def run_command(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def uv():
    if not os.environ.get("FOREWARN_TEST_INSTALLS"):
        prerequisites.skip_or_fail(
            "needs FOREWARN_TEST_INSTALLS=1, as it downloads forewarn's dependencies"
        )
    return prerequisites.require_program("uv")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_has_seeds_and_checks_project(uv, tmp_path, source):
    clone = tmp_path / "clone"
    run_command("git", "clone", "--quiet", prerequisites.REPO, clone)
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        # Built from the sdist, as a release is.
        run_command(uv, "build", "--out-dir", tmp_path / "dist", clone)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    venv = tmp_path / "venv"
    run_command(uv, "venv", "--python", sys.executable, venv)
    run_command(
        uv, "pip", "install", "--python", venv, "-c", clone / "constraints.txt", requirement
    )
    shutil.rmtree(clone)

    command = venv / ("Scripts" if os.name == "nt" else "bin") / "forewarn"
    code = "from gauges import gauge\ndef f(): gauge(11)\n"
    project = make_project(tmp_path / "project", {"main.py": code})
    assert "only f32 can be quantized" in run_command(command, "records", "list", cwd=project)
    assert str(venv) in run_command(command, "records", "show", "8b7f689c8b2bef2b", cwd=project)
    result = subprocess.run([command, "check"], cwd=project, capture_output=True, check=False)
    assert (result.returncode, result.stdout[:19]) == (1, b"main.py:2:16: error")


def test_pre_commit_hook_reports_error_and_skips_excluded_file(uv, tmp_path):
    clone, tools = tmp_path / "clone", tmp_path / "tools"
    run_command("git", "clone", "--quiet", prerequisites.REPO, clone)
    run_command(uv, "venv", "--python", sys.executable, tools)
    run_command(
        uv, "pip", "install", "--python", tools, "-c", clone / "constraints.txt", "pre-commit"
    )
    revision = run_command("git", "rev-parse", "HEAD", cwd=clone).strip()
    hooks = {"repos": [{"repo": str(clone), "rev": revision, "hooks": [{"id": "forewarn"}]}]}
    code = "from gauges import gauge\ngauge(11)\n"
    files = {"main.py": code, "old.py": code, "forewarn.toml": 'exclude = ["old.py"]'}
    project = make_project(tmp_path / "project", files)
    (project / ".pre-commit-config.yaml").write_text(json.dumps(hooks))
    run_command("git", "init", "--quiet", cwd=project)
    run_command("git", "add", ".pre-commit-config.yaml", *files, cwd=project)
    result = subprocess.run(
        [tools / ("Scripts" if os.name == "nt" else "bin") / "pre-commit", "run"],
        cwd=project,
        env=os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "hooks")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stdout.count(": error: ")) == (1, 1), result.stdout
    assert "main.py:2:7: error: ValueError" in result.stdout
