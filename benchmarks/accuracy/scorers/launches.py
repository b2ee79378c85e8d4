"""Scores `check` on launches: whole projects, started by a command, that fail or succeed.

An error is detected by a `certain` finding, of the class of the error or of one of its causes, that
starts on an edited line or on a statement of the project in the real traceback. Any `certain`
finding on a case that succeeds is a false positive. Cases with `"static": false` depend on data
values and are not scored. `check` is not given the command.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy import launch_projects
from benchmarks.accuracy.case_files import Json
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.runner import Runner, get_class_name, select_certain
from benchmarks.accuracy.score import Ratio, Score, abbreviate_message, count_by_group, count_true


@dataclass(frozen=True)
class Launch:
    project_name: str
    case: Json
    corpus: Corpus
    edited_ranges: list[Json]

    @property
    def name(self) -> str:
        return f"{self.project_name}/{self.case['id']}"

    def is_detected_by(self, finding: Json) -> bool:
        error = self.case["error"]
        return get_class_name(finding) in (error["error_class"], *error["causes"]) and any(
            Path(finding["path"]) == self.corpus.root / line_range["path"]
            and line_range["line"] <= finding["line"] <= line_range["end_line"]
            for line_range in (*error["frames"], *self.edited_ranges)
        )


def generate_launches(path: Path, python: str | None) -> Iterator[Launch]:
    """Yield each scored case under `path`. Its files exist until the next one is requested."""
    for project in launch_projects.find_projects(path):
        with launch_projects.prepare_project(project, python or sys.executable) as template:
            for case in launch_projects.load_manifest(project)["cases"]:
                if not case.get("static", True):
                    continue
                with launch_projects.apply_case(template, case) as (root, edited_ranges):
                    corpus = Corpus(root, [Path()], root, prefix=f"{project.name}/{case['id']}/")
                    yield Launch(project.name, case, corpus, edited_ranges)


def generate_corpora(path: Path, python: str | None) -> Iterator[Corpus]:
    return (launch.corpus for launch in generate_launches(path, python))


def score_dataset(path: Path, runner: Runner) -> Score:
    failing: list[tuple[Launch, bool]] = []
    false_positives, succeeding_count = [], 0
    for launch in generate_launches(path, runner.python):
        findings = select_certain(runner.check_corpus(launch.corpus)["findings"])
        if launch.case["error"]:
            failing.append((launch, any(map(launch.is_detected_by, findings))))
            continue
        succeeding_count += 1
        if findings:
            false_positives.append(f"{launch.name}: {abbreviate_message(findings[0]['message'])}")
    by_project = ((launch.project_name, is_detected) for launch, is_detected in failing)
    by_kind = ((launch.case["kind"], is_detected) for launch, is_detected in failing)
    return Score(
        correct=count_true(is_detected for _, is_detected in failing),
        false_positives=Ratio(len(false_positives), succeeding_count),
        details=count_by_group("project", by_project) | count_by_group("kind", by_kind),
        miss_descriptions=[
            describe_error(launch) for launch, is_detected in failing if not is_detected
        ],
        false_positive_descriptions=false_positives,
    )


def describe_error(launch: Launch) -> str:
    error = launch.case["error"]
    return f"{launch.name}: {error['error_class']}: {abbreviate_message(error['message'])}"
