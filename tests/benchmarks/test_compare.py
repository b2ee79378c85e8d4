"""`python -m benchmarks.accuracy.compare`, on commands and on git revisions."""

import json
import subprocess
from dataclasses import replace

import pytest

from benchmarks.accuracy.case_files import write_files
from benchmarks.accuracy.compare import main
from benchmarks.accuracy.datasets import DATASETS
from benchmarks.accuracy.environments import EMPTY
from tests import prerequisites
from tests.benchmarks.support import create_finding, create_stub_command, write_cases


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "corpus", {"main.py": ""})
    return (tmp_path / "corpus").resolve()


def compare_outputs(before_output, after_output, *options):
    before_command, after_command = map(create_stub_command, (before_output, after_output))
    commands = ["--before-command", before_command, "--after-command", after_command]
    return main(["corpus", *commands, *options])


def test_added_and_removed_findings_are_listed(corpus, capsys):
    first, second, third = (create_finding(corpus / "main.py", line) for line in (1, 2, 3))
    skipped = [{"path": str(corpus / "other.py"), "reason": "timeout"}]
    after_output = {"findings": [second, third], "skipped": skipped}
    assert compare_outputs({"findings": [first, second]}, after_output) == 1
    assert capsys.readouterr().out.splitlines() == [
        "- corpus/main.py:1:1: certain ValueError: bad",
        "+ corpus/main.py:3:1: certain ValueError: bad",
        "+ corpus/other.py: skipped: timeout",
        "2 added, 1 removed, 1 unchanged",
    ]


@pytest.mark.parametrize(
    ("change", "options", "expected_status"),
    [
        ({}, [], 0),
        ({"message": "reworded"}, [], 1),
        ({"message": "reworded"}, ["--ignore-messages"], 0),
        ({"certainty": "possible"}, ["--ignore-messages"], 1),
        ({"cell": 2}, [], 1),
    ],
)
def test_exit_status_reports_a_difference(corpus, change, options, expected_status):
    finding = create_finding(corpus / "main.py", 1)
    status = compare_outputs({"findings": [finding]}, {"findings": [finding | change]}, *options)
    assert status == expected_status


def test_dataset_findings_are_named_by_case(tmp_path, monkeypatch, capsys):
    source = "import fractions\nfractions.Fraction(1, {})\n"
    case = {"id": "zero", "env": "dev", "bad": source.format(0), "good": source.format(2)}
    path = write_cases(tmp_path / "pairs.jsonl", case)
    dataset = replace(DATASETS["mistakes-dev"], path=path, environment=EMPTY)
    monkeypatch.setitem(DATASETS, "mistakes-dev", dataset)
    before_command = create_stub_command({"findings": []})
    assert main(["--before-command", before_command, "--dataset", "mistakes-dev"]) == 1
    added_line, summary = capsys.readouterr().out.splitlines()
    assert added_line.startswith("+ mistakes-dev/zero/bad:2:")
    assert summary == "1 added, 0 removed, 0 unchanged"


def test_missing_environment_is_an_error(capsys):
    assert main(["--before-command", create_stub_command({}), "--dataset", "ml-dev"]) == 2
    assert "needs --ml-python" in capsys.readouterr().err


def test_each_revision_runs_its_own_source(corpus, tmp_path, capsys):
    repository = tmp_path / "repository"

    def run_git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = [
            prerequisites.require_program("git"),
            *identity,
            "-c",
            "commit.gpgsign=false",
            *arguments,
        ]
        subprocess.run(command, cwd=repository, check=True, capture_output=True)

    repository.mkdir()
    run_git("init")
    run_git("commit", "--allow-empty", "--message", "No package")
    for line in (1, 2):
        output = json.dumps({"findings": [create_finding(corpus / "main.py", line)]})
        files = {"__init__.py": "", "__main__.py": f"import pygls\nprint({output!r})"}
        write_files(repository / "server/forewarn", files)
        run_git("add", ".")
        run_git("commit", "--message", f"Report line {line}")
    arguments = ["corpus", "--repository", str(repository), "--after", "HEAD", "--before"]
    assert main([*arguments, "HEAD~1"]) == 1
    assert capsys.readouterr().out.splitlines()[:2] == [
        "- corpus/main.py:1:1: certain ValueError: bad",
        "+ corpus/main.py:2:1: certain ValueError: bad",
    ]
    assert main([*arguments, "HEAD~2"]) == 2
    assert "has no package" in capsys.readouterr().err
    assert main([*arguments, "absent"]) == 2
    assert "cannot export revision 'absent'" in capsys.readouterr().err
