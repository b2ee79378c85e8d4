"""Scores `check` on pairs of programs: `bad` raises, and `good` runs without an error.

An error is detected when a `certain` finding starts on the failing statement or on one of the
case's `other_lines`. A `certain` finding anywhere in `good` is a false positive. `raised_in` is
"python" for a `raise` or `assert` in Python source, and "native" for any other Python error.
Rust programs become the binaries of one Cargo package.
"""

from __future__ import annotations

import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory, load_cases, write_files
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.runner import Runner, get_class_name, select_certain
from benchmarks.accuracy.score import Score, abbreviate_message, count_by_group, count_true
from benchmarks.accuracy.scorers.fixes import is_fix_successful

GROUP_KEYS = ("library", "kind", "raised_in")


@dataclass(frozen=True)
class PairResult:
    case: Json
    # The `certain` findings that locate the error, those on the failing statement first.
    detections: list[Json]
    has_possible_detection: bool
    good_findings: list[Json]

    @property
    def fixes(self) -> list[Json]:
        return [fix for finding in self.detections for fix in finding.get("fixes") or []]


def write_corpus(cases: list[Json], root: Path) -> Corpus:
    """Write both programs of each case, shuffled and under names that do not reveal the label."""
    if len({case["env"] for case in cases}) > 1:
        raise BenchmarkError("the cases have different values of `env`")
    is_rust = cases[0]["env"] == "rust"
    path_template = "src/bin/program_{:04d}.rs" if is_rust else "program_{:04d}.py"
    programs = [(case, variant) for case in cases for variant in ("bad", "good")]
    random.Random(0).shuffle(programs)
    aliases = {}
    for index, (case, variant) in enumerate(programs):
        relative_path = path_template.format(index)
        write_files(root, {relative_path: case[variant]})
        aliases[relative_path] = f"{case['id']}/{variant}"
    if is_rust:
        fetch_crates(cases, root)
    return Corpus(root, [root], aliases=aliases)


def fetch_crates(cases: list[Json], root: Path) -> None:
    """Write a manifest with the dependencies of all `cases`, and run `cargo fetch`."""
    crates = {name: spec for case in cases for name, spec in case["dependencies"].items()}
    lines = ["[package]", 'name = "programs"', 'version = "0.1.0"', 'edition = "2021"']
    lines += ["[dependencies]", *(f"{name} = {spec}" for name, spec in crates.items())]
    write_files(root, {"Cargo.toml": "\n".join(lines) + "\n"})
    process = subprocess.run(["cargo", "fetch"], cwd=root, capture_output=True, text=True)
    if process.returncode:
        raise BenchmarkError(f"cargo fetch failed: {process.stderr.strip()[-500:]}")


def generate_corpora(path: Path, python: str | None) -> Iterator[Corpus]:
    with create_temporary_directory() as root:
        yield write_corpus(load_cases(path), root)


def select_detections(case: Json, findings: list[Json], certainty: str) -> list[Json]:
    failing_lines = range(case["line"], case["end_line"] + 1)
    detections = [
        finding
        for finding in findings
        if finding["certainty"] == certainty
        and (finding["line"] in failing_lines or finding["line"] in case["other_lines"])
    ]
    return sorted(detections, key=lambda finding: finding["line"] not in failing_lines)


def evaluate_pairs(cases: list[Json], runner: Runner) -> list[PairResult]:
    with create_temporary_directory() as root:
        corpus = write_corpus(cases, root)
        findings = runner.check_corpus(corpus)["findings"]
    findings_by_program: dict[str, list[Json]] = {name: [] for name in corpus.aliases.values()}
    for finding in sorted(findings, key=lambda finding: (finding["line"], finding["column"])):
        findings_by_program[corpus.format_path(finding["path"])].append(finding)
    results = []
    for case in cases:
        bad_findings = findings_by_program[f"{case['id']}/bad"]
        results.append(
            PairResult(
                case,
                detections=select_detections(case, bad_findings, "certain"),
                has_possible_detection=bool(select_detections(case, bad_findings, "possible")),
                good_findings=findings_by_program[f"{case['id']}/good"],
            )
        )
    return results


def summarize_results(results: list[PairResult]) -> Score:
    detected = [result for result in results if result.detections]
    missed = [result for result in results if not result.detections]
    details = {
        "correct error class": count_true(
            get_class_name(result.detections[0]) == result.case["error_class"]
            for result in detected
        ),
        "misses with a possible finding": count_true(
            result.has_possible_detection for result in missed
        ),
        "good programs with a possible finding": count_true(
            any(finding["certainty"] == "possible" for finding in result.good_findings)
            for result in results
        ),
        "fix offered": count_true(bool(result.fixes) for result in detected),
    }
    for key in GROUP_KEYS:
        outcomes = ((result.case[key], bool(result.detections)) for result in results)
        details |= count_by_group(key, outcomes)
    return Score(
        correct=count_true(bool(result.detections) for result in results),
        false_positives=count_true(
            bool(select_certain(result.good_findings)) for result in results
        ),
        details=details,
        miss_descriptions=[
            f"{case['id']}: {case['error_class']}: {abbreviate_message(case['message'])}"
            for case in (result.case for result in missed)
        ],
        false_positive_descriptions=[
            f"{result.case['id']}: {abbreviate_message(finding['message'])}"
            for result in results
            for finding in select_certain(result.good_findings)[:1]
        ],
    )


def score_dataset(path: Path, runner: Runner) -> Score:
    return summarize_results(evaluate_pairs(load_cases(path), runner))


def score_dataset_with_fixes(path: Path, runner: Runner) -> Score:
    """Also apply the first fix of each detected error, and run the program. Python only."""
    python = runner.require_python()
    results = evaluate_pairs(load_cases(path), runner)
    score = summarize_results(results)
    score.details["first fix makes the program run"] = count_true(
        is_fix_successful(result.case["bad"], result.fixes[0], python)
        for result in results
        if result.fixes
    )
    return score
