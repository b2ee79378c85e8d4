"""Scores `check` on small projects that run without an error.

A project with any `certain` finding is a false positive. Each case has its `files`, the `command`
that was run to confirm it, and a `kind`: `succeeds` (the suspicious line runs), `handled` (it
raises, and the program handles the error), `unreached` (the program skips it) or `control`.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory, load_cases, write_files
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.runner import Runner, select_certain
from benchmarks.accuracy.score import Ratio, Score, abbreviate_message


def write_corpus(cases: list[Json], root: Path) -> Corpus:
    for case in cases:
        write_files(root / case["id"], case["files"])
    return Corpus(root, [root / case["id"] for case in cases])


def generate_corpora(path: Path, python: str | None) -> Iterator[Corpus]:
    with create_temporary_directory() as root:
        yield write_corpus(load_cases(path), root)


def find_false_positives(cases: list[Json], runner: Runner) -> dict[str, str]:
    """Map the id of each case that has a `certain` finding to that finding's message."""
    with create_temporary_directory() as root:
        output = runner.check_corpus(write_corpus(cases, root))
    # A skipped file has no findings, so it would count as correct.
    if output.get("skipped"):
        raise BenchmarkError(f"`check` skipped {output['skipped'][0]}")
    return {
        Path(finding["path"]).relative_to(root).parts[0]: abbreviate_message(finding["message"])
        for finding in select_certain(output["findings"])
    }


def score_dataset(path: Path, runner: Runner) -> Score:
    cases = load_cases(path)
    messages = find_false_positives(cases, runner)
    return Score(
        correct=None,
        false_positives=Ratio(len(messages), len(cases)),
        false_positive_descriptions=[
            f"{case_id}: {message}" for case_id, message in sorted(messages.items())
        ],
    )
