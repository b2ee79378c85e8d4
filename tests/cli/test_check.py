import json
import os
import select
import subprocess
import sys

import pytest

from forewarn.base.directories import get_cache_directory
from forewarn.cli.main import main
from forewarn.records.sources import get_project_directory
from forewarn.service.workspace import Workspace
from tests.cli.support import (
    COMMAND,
    GAUGES_SOURCE,
    SITE_PACKAGES,
    install_package,
    make_project,
    run_forewarn,
    write_files,
)
from tests.languages.rust.projects import Project
from tests.records.support import make_record

FILES = {
    "main.py": "from gauges import gauge\nfrom config import LEVEL\ngauge(LEVEL)\n",
    "config.py": "LEVEL = 11\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path / "project", FILES))
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "project"


@pytest.fixture
def analyzed_paths(monkeypatch):
    paths, original = [], Workspace.check_document

    def record_check(workspace, document, *arguments):
        paths.append(document.path)
        return original(workspace, document, *arguments)

    monkeypatch.setattr(Workspace, "check_document", record_check)
    return paths


@pytest.fixture
def check(project, capsys):
    def run_check(*arguments):
        main(["check", "--format=json", *arguments])
        return json.loads(capsys.readouterr().out)["findings"]

    return run_check


def test_check_sets_exit_status_and_output_streams(project):
    process = run_forewarn(project, "check")
    assert (process.returncode, process.stderr) == (1, "")
    assert process.stdout.startswith(
        "main.py:3:7: error: ValueError: the level must be at most ten"
    )
    assert run_forewarn(project, "check", "config.py").returncode == 0
    for arguments in (["absent.py"], ["pyproject.toml"], ["--python=absent"], ["--records=absent"]):
        process = run_forewarn(project, "check", *arguments)
        assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)


def test_missing_command_prints_help(capsys):
    assert main([]) == 2
    assert "predict which calls will raise" in capsys.readouterr().err


def test_output_is_independent_of_worker_count(project):
    outputs = {run_forewarn(project, "check", "--no-cache", f"--jobs={n}").stdout for n in (0, 2)}
    assert len(outputs) == 1
    assert "main.py:3" in outputs.pop()


def test_unreadable_file_does_not_affect_other_files(project):
    (write_files(project, {"binary.py": b"\0\1"}) / "loop.py").symlink_to("loop.py")
    process = run_forewarn(project, "check", "--format=json")
    result = json.loads(process.stdout)
    assert (process.returncode, len(result["findings"]), len(result["skipped"])) == (1, 1, 2)
    assert "skipped binary.py: contains null bytes" in process.stderr
    assert run_forewarn(project, "check", "binary.py", "config.py").returncode == 2


def test_second_run_uses_cached_results(check, analyzed_paths):
    first = check()
    assert (len(first), len(analyzed_paths)) == (1, 2)
    assert (check(), check("main.py"), len(analyzed_paths)) == (first, first, 2)


def create_relaxed_library():
    return {"gauges/__init__.py": GAUGES_SOURCE.replace("> 10", "> 100")}


CHANGES = {
    "an imported file": lambda root: write_files(root, {"config.py": "LEVEL = 9\n"}),
    "a new file": lambda root: write_files(root, {"gauges.py": "def gauge(level): pass"}),
    "an upgrade": lambda root: install_package(
        root / ".venv" / SITE_PACKAGES, "gauges", "1.0", create_relaxed_library()
    ),
    "an edited guard": lambda root: write_files(
        root / ".venv" / SITE_PACKAGES, create_relaxed_library()
    ),
    "a record": lambda root: write_files(
        get_project_directory(root), {"a": json.dumps(make_record())}
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_change_invalidates_cache(project, check, change):
    write_files(project, {".gitignore": "config.py\ngauges.py"})
    before = check()
    CHANGES[change](project)
    assert before != check() == check("--no-cache")


def test_edit_to_dependency_without_findings_invalidates_cache(tmp_path, check):
    crate = Project(tmp_path, library="pub fn batch(size: usize) {}")
    crate.write_main("fn main() { shop::batch(0) }")
    link = json.dumps({"url": (tmp_path / "dials").as_uri(), "dir_info": {"editable": True}})
    files = {"dials.pth": str(tmp_path / "dials"), "dials-1.dist-info/direct_url.json": link}
    install_package(tmp_path / "project" / ".venv" / SITE_PACKAGES, "dials", "1", files)
    code = {"project/main.py": "import dials\ndials.gauge(11)\n"}
    write_files(tmp_path, {**code, "dials/dials.py": "def gauge(level): pass"})
    assert check("main.py", str(crate.root)) == []
    guarded = 'pub fn batch(size: usize) { assert!(size > 0, "empty") }'
    write_files(tmp_path, {"dials/dials.py": GAUGES_SOURCE, "shop/src/lib.rs": guarded})
    assert len(check("main.py", str(crate.root))) == 2


def test_corrupt_or_unusable_cache_does_not_change_results(check, tmp_path, monkeypatch):
    first = check()
    (stored,) = (get_cache_directory() / "results").iterdir()
    stored.write_bytes(stored.read_bytes().replace(b"at most", b"at best"))
    assert check() == first
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(write_files(tmp_path, {"file": ""}) / "file"))
    assert check() == first


def test_diff_prints_fix_without_modifying_file(project):
    code = 'from gauges import gauge\ngauge(1, mode="exakt")\n'
    process = run_forewarn(write_files(project, {"main.py": code}), "check", "--diff")
    assert process.stdout.endswith('-gauge(1, mode="exakt")\n+gauge(1, mode="exact")\n')
    assert (project / "main.py").read_text() == code


def test_raises_lists_reachable_sites(project):
    output = run_forewarn(project, "raises", "gauges.gauge").stdout
    assert output.startswith("gauges.gauge (gauges 1.0) can raise 2 errors")
    assert "  when level > 10\n" in output
    report = json.loads(run_forewarn(project, "raises", "gauges.gauge", "--format=json").stdout)
    assert {entry["site"]["line"] for entry in report["raises"]} == {3, 5}
    assert run_forewarn(project, "raises", "gauges.absent").returncode == 2


def test_project_code_is_not_executed(project):
    marker = project / "marker"
    code = f"import os; open({str(marker)!r}, 'w')\n"
    hooks = {f".venv/{SITE_PACKAGES}/{name}": code for name in ("a.pth", "sitecustomize.py")}
    hooks |= dict.fromkeys(("argparse.py", "json.py", "pickle.py", "socket.py"), code)
    write_files(
        project, {**hooks, "conftest.py": code, ".venv/bin/python": f"#!/bin/sh\n>{marker}"}
    )
    (project / ".venv/bin/python").chmod(0o755)
    assert run_forewarn(project, "check", "--python=.venv/bin/python", "--jobs=1").returncode == 1
    assert run_forewarn(project, "doctor").returncode == 0
    spawn_script = (
        "import multiprocessing as m, forewarn.cli.main as c; m.set_start_method('spawn');"
        "raise SystemExit(c.main(['check', '--jobs=1', '--no-cache']))"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", f"import sys; del sys.path[0]; {spawn_script}"], check=False
        ).returncode
        == 1
    )
    assert not marker.exists()


def test_closed_pipe_exits_without_error_message(project):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run(
        [*COMMAND, "check"], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_terminal_output_has_color_and_summary(project, no_color):
    controller, terminal = os.openpty()
    variables = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(
        [*COMMAND, "check"], stdout=terminal, stderr=terminal, env=variables, check=False
    )
    output = b""
    while b"in 2 files." not in output:
        assert select.select([controller], [], [], 5)[0], output
        output += os.read(controller, 65536)
    os.close(controller)
    os.close(terminal)
    assert (b"\x1b[1;31merror:" in output) == (not no_color)


def test_added_record_gives_hints_unless_no_risky(project, check):
    code = "from gauges import gauge\ndef read(level):\n    return gauge(level)\n"
    write_files(project, {"main.py": code, "r.json": json.dumps(make_record())})
    assert check() == []
    run_forewarn(project, "records", "add", "r.json")
    assert [(finding["certainty"], finding["record"]) for finding in check()] == [
        ("possible", "r1")
    ]
    run_forewarn(project, "records", "add", "--no-risky", "r.json")
    assert check() == []
