"""`check --diff` gives a patch that `git apply` turns into exactly the fixed bytes."""

import json
import os
import subprocess
import sys

import pytest

from tests import prerequisites
from tests.cli.support import COMMAND, make_notebook, make_project, run_forewarn, write_files

PROGRAM = b'from gauges import gauge\ngauge(1, mode="exakt")\n'
CONTENTS = {
    "bom.py": b"\xef\xbb\xbf" + PROGRAM,
    "bom_on_the_changed_line.py": b"\xef\xbb\xbf" + PROGRAM.replace(b"\n", b"; ", 1),
    "latin1.py": b"# coding: latin-1\n" + PROGRAM.replace(b"gauge(", b'"\xe9\x85"; gauge('),
    "duplicate_character.py": b"# coding: cp932\n# \x87\x90\n" + PROGRAM,
    "crlf.py": PROGRAM.replace(b"\n", b"\r\n"),
    "cr.py": PROGRAM.replace(b"\n", b"\r"),
    "cr_latin1.py": b"# coding: latin-1\r# \xe9\r" + PROGRAM.replace(b"\n", b"\r"),
    "mixed.py": b"# a\r# b\r\n" + PROGRAM + b"# c\r",
    "no_final_newline.py": PROGRAM.rstrip(),
    "controls.py": b"\x0c\n# \x1b[2J\x07\x0b\xe2\x80\xae\xe2\x80\xa8\n" + PROGRAM,
}
NAMES = ["a b.py", "données.py", "-x.py", "a b/c d.py"]
if sys.platform == "linux":
    NAMES += ['q"uote.py', "back\\slash.py", "t\tab.py", "new\nline.py", "esc\x1b.py"]
    NAMES += [os.fsdecode(b"latin\xe9.py")]


def run_git(directory, *arguments, stdin=b""):
    subprocess.run(
        [prerequisites.require_program("git"), *arguments], cwd=directory, input=stdin, check=True
    )


def get_patch(directory, *arguments):
    return run_forewarn(directory, "check", "--diff", "--jobs=0", *arguments, text=False).stdout


def assert_fixed(project, files):
    expected = {name: data.replace(b"exakt", b"exact") for name, data in files.items()}
    assert {name: (project / name).read_bytes() for name in files} == expected


@pytest.mark.parametrize("files", [CONTENTS, dict.fromkeys(NAMES, PROGRAM)], ids=["bytes", "names"])
def test_patch_changes_only_misspelled_bytes(tmp_path, files):
    project = make_project(tmp_path, files)
    run_git(project, "apply", stdin=get_patch(project))
    assert_fixed(project, files)


@pytest.mark.parametrize(
    ("check_directory", "apply_directory"),
    [("app/src", "app/src"), ("app/src", "app"), ("app/docs", "app"), ("elsewhere", "app")],
)
def test_patch_applies_from_any_directory(tmp_path, check_directory, apply_directory):
    files = {"src/main.py": PROGRAM}
    project = make_project(tmp_path / "app", files)
    run_git(project, "init", "--quiet")
    (tmp_path / check_directory).mkdir(exist_ok=True)
    patch = get_patch(tmp_path / check_directory, project / "src")
    run_git(tmp_path / apply_directory, "apply", stdin=patch)
    assert_fixed(project, files)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_symlinked_file_is_patched_once_at_target(tmp_path):
    project = make_project(tmp_path, {"main.py": PROGRAM})
    (project / "link.py").symlink_to("main.py")
    run_git(project, "apply", stdin=get_patch(project))
    assert_fixed(project, {"main.py": PROGRAM})


def test_patch_with_notebook_changes_still_applies(tmp_path):
    files = {"a.py": PROGRAM, "z.py": PROGRAM}
    project = make_project(tmp_path, {**files, "n.ipynb": make_notebook(PROGRAM.decode())})
    patch = get_patch(project)
    assert b'# +gauge(1, mode="exact")\n' in patch
    run_git(project, "apply", stdin=patch)
    assert_fixed(project, files)


def test_unsafe_fix_is_labelled_and_printed_only_on_request(tmp_path):
    project = write_files(
        make_project(tmp_path), {"main.py": PROGRAM.replace(b"exakt", b"fastest")}
    )
    assert get_patch(project) == b""
    assert b'+gauge(1, mode="fast")\n' in get_patch(project, "--unsafe-fixes")
    assert '  unsafe fix: Change "fastest" to "fast"\n' in run_forewarn(project, "check").stdout
    (run,) = json.loads(run_forewarn(project, "check", "--format=sarif").stdout)["runs"]
    (fix,) = run["results"][0]["fixes"]
    assert fix["properties"] == {"applicability": "unsafe"}
    assert fix["description"]["text"].endswith("(unsafe)")


def test_terminal_output_escapes_control_characters(tmp_path):
    pty = pytest.importorskip("pty", reason="needs a pseudo-terminal")
    project = make_project(tmp_path, {"main.py": CONTENTS["controls.py"]})
    controller, terminal = pty.openpty()
    with open(controller, "rb", buffering=0) as screen, open(terminal, "wb") as stdout:
        command = [*COMMAND, "check", "--diff"]
        subprocess.run(command, cwd=project, stdout=stdout, stderr=subprocess.DEVNULL, timeout=120)
        output = screen.read(4096).decode()
    assert r"# \x1b[2J\x07\x0b\u202e" in output
    assert not set(output) & set("\x1b\x07\x0b\x0c\u202e")
