"""`python -m benchmarks.accuracy`: the table, skipped datasets and the exit status."""

import json
import sys
import venv
from dataclasses import replace

import pytest

from benchmarks.accuracy.__main__ import main
from benchmarks.accuracy.case_files import CASES_DIRECTORY, load_cases
from benchmarks.accuracy.datasets import DATASETS
from benchmarks.accuracy.environments import EMPTY
from tests.benchmarks.support import create_stub_command, write_cases


def parse_rows(output):
    lines = [line for line in output.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


@pytest.fixture
def working_dataset(tmp_path, monkeypatch):
    """Reduce `working-dev` to two projects that need no environment, of which one raises."""
    cases = [
        {"id": name, "files": {"pyproject.toml": "", "main.py": f"import fractions\n{call}\n"}}
        for name, call in (
            ("valid", "fractions.Fraction(1, 2)"),
            ("invalid", "fractions.Fraction(1, 0)"),
        )
    ]
    path = write_cases(tmp_path / "cases.jsonl", *cases)
    dataset = replace(DATASETS["working-dev"], path=path, environment=EMPTY)
    monkeypatch.setitem(DATASETS, "working-dev", dataset)


def test_every_case_file_belongs_to_a_dataset():
    assert {dataset.path for dataset in DATASETS.values()} == set(CASES_DIRECTORY.iterdir())


def test_table_counts_passes_and_lists_misses(tmp_path, capsys):
    case = load_cases(DATASETS["logs-dev"].path)[0]
    mislabelled = {**case, "id": "mislabelled", "expect": []}
    path = write_cases(tmp_path / "logs.jsonl", case, mislabelled)
    assert main(["logs-dev", "--cases", str(path), "--show-misses", "5"]) == 0
    output = capsys.readouterr().out
    assert parse_rows(output) == [["logs.jsonl", "logs explained", "1/2 (50.0%)", "-", "unknown"]]
    assert "missed mislabelled" in output


def test_false_positive_is_listed_and_sets_exit_status(working_dataset, capsys):
    assert main(["working-dev"]) == 1
    output = capsys.readouterr().out
    assert parse_rows(output) == [["working-dev", "working projects", "-", "1/2", "yes"]]
    assert "false positive invalid: " in output


def test_missing_environment_is_an_error_only_for_a_named_dataset(
    working_dataset, monkeypatch, capsys
):
    for name in DATASETS.keys() - {"working-dev", "ml-dev"}:
        monkeypatch.delitem(DATASETS, name)
    command = ["--command", create_stub_command({"findings": []})]
    assert main(command) == 0
    output = capsys.readouterr().out
    assert [row[2:4] for row in parse_rows(output)] == [["skipped", "-"], ["-", "0/2"]]
    assert "ml-dev: skipped: needs --ml-python" in output
    assert main(["working-dev", "ml-dev", *command]) == 2


def test_environment_without_the_libraries_is_skipped(tmp_path, capsys):
    venv.create(tmp_path, symlinks=sys.platform != "win32")
    python = tmp_path / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    assert main(["mistakes-dev", "--python", str(python), "--json"]) == 2
    (result,) = json.loads(capsys.readouterr().out)["datasets"]
    assert result["score"] is None
    assert "torch" in result["skip_reason"]


@pytest.mark.parametrize(
    ("output", "exit_status", "expected_error"),
    [
        ({"findings": []}, 3, "exited with 3"),
        ({}, 0, "no list 'findings'"),
        ({"findings": [{"certainty": "sure"}]}, 1, "unknown certainty"),
        ({"findings": [], "skipped": [{"path": "main.py"}]}, 0, "skipped"),
    ],
)
def test_invalid_output_is_not_scored(working_dataset, capsys, output, exit_status, expected_error):
    command = create_stub_command(output, exit_status)
    assert main(["working-dev", "--command", command, "--json"]) == 2
    (result,) = json.loads(capsys.readouterr().out)["datasets"]
    assert expected_error in result["error"]
