"""Anything that makes `check` incomplete is reported, in every output format."""

import errno
import json
import os
import sys

import pytest

from forewarn.base.types import AnalysisWarning, EnvironmentReport
from forewarn.cli.main import main
from forewarn.languages.python.analyzer import PythonAnalyzer
from forewarn.records.sources import get_project_directory
from forewarn.render.locations import SourceCache
from forewarn.render.warnings import summarize_warnings
from tests.cli.support import (
    SITE_PACKAGES,
    install_package,
    make_notebook,
    make_project,
    run_forewarn,
    write_files,
)
from tests.languages.python.environment.support import METADATA


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = make_project(tmp_path / "project", {"a.py": "import gauges\n", "b.py": ""})
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def get_warnings(project, capsys):
    def run_check(*arguments, status=0):
        assert main(["check", "--format=json", "--jobs=0", *arguments]) == status
        output = capsys.readouterr()
        warnings = json.loads(output.out)["warnings"]
        printed = [line for line in output.err.splitlines() if "forewarn: skipped" not in line]
        assert printed == [f"forewarn: warning: {warning['message']}" for warning in warnings]
        return warnings

    return run_check


@pytest.fixture
def checked_paths(monkeypatch):
    """The paths passed to the analyzer. A `# crash` or `# recover` comment injects an error."""
    paths, check = [], PythonAnalyzer.check_document

    def check_or_fail(self, document, open_texts, check_cancelled, on_warning):
        paths.append(document.path)
        if "# crash" in document.text:
            raise KeyError("a key")
        if "# recover" in document.text:
            on_warning(AnalysisWarning("internal-error", "A statement failed.", document.path, 1))
        return check(self, document, open_texts, check_cancelled, on_warning)

    monkeypatch.setattr(PythonAnalyzer, "check_document", check_or_fail)
    return paths


def test_unresolved_imports_are_reported_once_with_their_environment(
    project, get_warnings, checked_paths
):
    assert get_warnings() == []
    write_files(project, {"a.py": "\nimport absent.core\n", "b.py": "import absent\n"})
    write_files(project, {"c.ipynb": make_notebook("x = 1\n", "\nimport missing\n")})
    (warning,) = get_warnings()
    assert warning["kind"] == "unresolved-import"
    assert warning["imports"] == [
        {"module": "absent", "path": str(project / "a.py"), "line": 2},
        {"module": "missing", "path": str(project / "c.ipynb"), "cell": 2, "line": 2},
    ]
    assert warning["environment"]["path"] == str(project / ".venv")
    for expected in (
        "absent (a.py:2), missing (c.ipynb:cell 2:2)",
        f"The environment is {project / '.venv'}",
        "chosen by its location in the project",
        "--python",
    ):
        assert expected in warning["message"]

    checked_paths.clear()
    assert (get_warnings(), checked_paths) == ([warning], [])
    assert [entry["module"] for entry in get_warnings("b.py")[0]["imports"]] == ["absent"]
    install_package(project / ".venv" / SITE_PACKAGES, "absent", "1", {"absent/core.py": ""})
    write_files(project, {"missing.cpython-312-x86_64-linux-gnu.so": ""})
    assert get_warnings() == []


def test_ignore_comment_suppresses_one_unresolved_import(project, get_warnings):
    write_files(project, {"a.py": "import bpy  # forewarn: ignore\nimport absent\n"})
    assert [entry["module"] for entry in get_warnings()[0]["imports"]] == ["absent"]


def test_sarif_and_github_include_warning_location(project):
    write_files(project, {"a.py": "\nimport absent\n"})
    log = json.loads(run_forewarn(project, "check", "--format=sarif").stdout)
    (notification,) = log["runs"][0]["invocations"][0]["toolExecutionNotifications"]
    location = notification["locations"][0]["physicalLocation"]
    assert (location["artifactLocation"]["uri"], location["region"]) == ("a.py", {"startLine": 2})
    (annotation,) = run_forewarn(project, "check", "--format=github").stdout.splitlines()
    properties, message = annotation.split("::")[1:]
    assert properties == "warning file=a.py,line=2,title=forewarn%3A unresolved-import"
    assert message == notification["message"]["text"]


def test_missing_script_environment_suggests_uv_sync(project, get_warnings):
    write_files(project, {"a.py": METADATA + "import gauges\n"})
    assert get_warnings() == []
    write_files(project, {"a.py": METADATA + "import absent\n"})
    assert "uv sync --script" in get_warnings()[0]["message"]


def test_environment_problems_are_reported_for_checked_languages_only(
    project, get_warnings, monkeypatch
):
    write_files(project, {"Cargo.toml": "[package", "main.rs": ""})
    assert get_warnings("a.py") == []
    monkeypatch.setenv("VIRTUAL_ENV", str(project / "gone"))
    for _ in ("cold", "cached"):
        (warning,) = get_warnings("a.py")
        assert warning["message"].startswith(f"VIRTUAL_ENV is {project / 'gone'}")
    messages = [warning["message"] for warning in get_warnings("main.rs")]
    assert sum("not valid TOML" in message for message in messages) == 1
    assert not any("VIRTUAL_ENV" in message for message in messages)


def test_duplicate_environment_problem_is_reported_once(project, get_warnings):
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\n[dependencies]\nunfetched = "1"\n'
    write_files(project, {"Cargo.toml": manifest, "src/main.rs": "fn main() { unfetched::run() }"})
    assert sum("cargo fetch" in warning["message"] for warning in get_warnings("src")) == 1


def test_unreadable_record_file_is_reported_until_removed(project, get_warnings):
    path = write_files(get_project_directory(project), {"bad.json": '[{"id": '}) / "bad.json"
    (warning,) = get_warnings()
    assert (warning["kind"], str(path) in warning["message"]) == ("unreadable-records", True)
    assert get_warnings() == [warning]
    path.unlink()
    assert get_warnings() == []


def test_syntax_error_is_reported_and_remaining_code_is_checked(project, get_warnings):
    write_files(project, {"a.py": "from gauges import gauge\nx = = 1\ngauge(11)\n"})
    (warning,) = get_warnings(status=1)
    assert (warning["kind"], warning["line"]) == ("unchecked-source", 2)


def test_unreadable_or_empty_directory_is_reported(project, get_warnings, monkeypatch):
    write_files(project, {"locked/c.py": "", "data/rows.csv": ""})
    assert [w["message"] for w in get_warnings("data")] == ["found no file to check in data"]
    scandir = os.scandir

    # Permissions do not stop root, which tests may run as.
    def deny_locked(path):
        if path == str(project / "locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny_locked)
    (warning,) = get_warnings()
    assert warning["message"] == "locked: the directory was not checked: Permission denied"


@pytest.mark.parametrize("failure", ["crash", "recover"])
def test_result_with_internal_error_is_not_cached(project, get_warnings, checked_paths, failure):
    write_files(project, {"b.py": f"# {failure}\n", "c.py": f"# {failure}\n"})
    (warning,) = get_warnings()
    assert (warning["kind"], warning["path"]) == ("internal-error", str(project / "b.py"))
    assert "a bug in forewarn" in warning["message"]
    assert warning["message"].endswith("(also in 1 other file)")
    checked_paths.clear()
    assert get_warnings() == [warning]
    assert checked_paths == [str(project / "b.py"), str(project / "c.py")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", "Nothing found in 2 files."),
        ("x = = 1", "No findings in 2 files, but the check is incomplete: 1 warning."),
        ("\0", "No findings in 1 file, but the check is incomplete: 1 file skipped."),
    ],
)
def test_summary_reports_incomplete_check(project, capsys, monkeypatch, source, expected):
    write_files(project, {"a.py": source})
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "dumb")
    assert main(["check"]) == 0
    assert capsys.readouterr().err.splitlines()[-1] == expected


def test_warnings_are_bounded_and_sanitized():
    reported = [
        AnalysisWarning(kind, f"{index}\x1b[2J\n" + "x" * 5000, f"/{index}.py", 1)
        for index in range(300)
        for kind in ("unresolved-import", "internal-error")
    ]
    report = EnvironmentReport("python", "Python", ())
    summaries = summarize_warnings({report: reported}, SourceCache(lambda path: None))
    messages = [summary.message for summary in summaries]
    assert len(messages) == 7
    assert all(len(message) < 700 and message.isprintable() for message in messages)
    assert "and 295 more internal-error warnings" in messages
    assert "cannot resolve 300 imports" in messages[-1]
