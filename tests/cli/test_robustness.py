"""End-to-end tests with pathological source, and with projects that try to execute code."""

import json
import os
import re
import select
import subprocess
import sys

import pytest

from tests.cli.support import COMMAND, make_project, run_forewarn, write_files
from tests.languages.rust.projects import Project

FAILING_SOURCE = "from gauges import gauge\ngauge(11)\n"
REJECTED_FILES = {
    "huge.py": "x = 1\n" * 1_000_000,
    "huge.rs": "fn f() {}\n" * 1_000_000,
    "binary.py": bytes(range(256)),
    "latin.py": b"x = '\xe9'\n",
    "unknown_encoding.py": "# coding: none\n",
    "broken.ipynb": "[" * 100_000,
}
TOLERATED_FILES = {
    "brackets.py": "x = " + "(" * 100_000 + ")" * 100_000,
    "sum.py": "x = " + "1+" * 100_000 + "1",
    "attributes.py": "x = a" + ".b" * 100_000,
    "indented.py": "".join(" " * n + "if x:\n" for n in range(600)) + " " * 600 + "pass",
    "blocks.rs": "fn f() " + "{" * 100_000 + "}" * 100_000,
    "numbers.py": "from gauges import gauge\ngauge(9**9**9)\ngauge(len('a' * 10**12))\n",
    "hen.py": "from egg import *\nfrom gauges import gauge\nA = B\ngauge(A)\n",
    "egg.py": "from hen import *\nB = A\n",
}


def set_resource_limits():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory")
def test_pathological_files_are_skipped_within_resource_limits(tmp_path):
    project = make_project(
        tmp_path, {**REJECTED_FILES, **TOLERATED_FILES, "wrong.py": FAILING_SOURCE}
    )
    (project / "loop").symlink_to(project)
    process = run_forewarn(
        project, "check", "--jobs=0", "--format=json", preexec_fn=set_resource_limits
    )
    assert process.returncode == 1, process.stderr
    result = json.loads(process.stdout)
    assert [finding["path"] for finding in result["findings"]] == [str(project / "wrong.py")]
    reasons = {os.path.basename(entry["path"]): entry["reason"] for entry in result["skipped"]}
    assert reasons.keys() >= REJECTED_FILES.keys()
    assert [reason for reason in reasons.values() if "bug" in reason] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_cargo_tools_and_build_scripts_are_not_executed(tmp_path):
    marker, tool = tmp_path / "marker", tmp_path / "bin" / "tool"
    library = 'pub fn batch(size: usize) { assert!(size > 0, "empty") }'
    project = Project(tmp_path, library=library)
    project.write_main("fn main() { shop::batch(0) }")
    write_files(tmp_path, {"bin/tool": f"#!/bin/sh\n>{marker}\n"})
    tool.chmod(0o755)
    for name in ("cargo", "rustc", "rustup"):
        tool.with_name(name).symlink_to(tool)
    files = {
        ".cargo/config.toml": f"[build]\nrustc = '{tool}'\nrustc-wrapper = '{tool}'\n",
        "rust-toolchain.toml": f"[toolchain]\npath = '{tmp_path}'\n",
        "build.rs": f'fn main() {{ std::fs::write("{marker}", "").unwrap() }}',
    }
    write_files(project.root, files)
    variables = os.environ | {"PATH": str(tool.parent), "RUST_SRC_PATH": ""}
    assert run_forewarn(project.root, "check", env=variables).returncode == 1
    assert run_forewarn(project.root, "raises", "shop::batch", env=variables).returncode == 0
    assert "shop" not in run_forewarn(project.root, "doctor", env=variables).stderr
    assert not marker.exists()


SLOW_CHECK = """
import sys, time
from forewarn.cli.main import main
from forewarn.service.workspace import Workspace
Workspace.check_document = lambda *_: time.sleep(0.4) or []
sys.exit(main(["check", "--no-cache"]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_slow_check_shows_progress_only_on_terminal(tmp_path):
    project = make_project(tmp_path, {"a.py": "", "b.py": ""})
    command, variables = [COMMAND[0], "-c", SLOW_CHECK], os.environ | {"TERM": "xterm"}
    piped = subprocess.run(command, cwd=project, env=variables, capture_output=True, check=True)
    assert piped.stdout + piped.stderr == b""
    controller, terminal = os.openpty()
    subprocess.run(command, cwd=project, env=variables, stderr=terminal, check=True)
    output = b""
    while b"Nothing found" not in output:
        assert select.select([controller], [], [], 5)[0], output
        output += os.read(controller, 65536)
    os.close(controller)
    os.close(terminal)
    assert b" 1/2 a.py" in re.sub(rb"\x1b\[[\d;]*m", b"", output)
    assert b"\x1b[2KNothing found" in output


def test_closed_standard_output_is_reported(tmp_path):
    result = run_forewarn(tmp_path, "check", preexec_fn=lambda: os.close(1))
    assert (result.returncode, result.stderr) == (2, "forewarn: standard output is closed\n")
