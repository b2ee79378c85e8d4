"""The table of datasets: each one's cases, scorer and environment."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from benchmarks.accuracy.case_files import CASES_DIRECTORY
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.environments import CORE, EMPTY, FRESH, ML, RUST, Environment
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.score import Score
from benchmarks.accuracy.scorers import (
    hovers,
    launches,
    logs,
    pairs,
    suite_location,
    suite_prediction,
    working_projects,
)


class DevelopedAgainst(StrEnum):
    """Whether forewarn was changed in response to a dataset's results."""

    YES = "yes"
    PARTLY = "false positives only"
    NO = "no"


@dataclass(frozen=True)
class Scorer:
    # What `Score.correct` counts.
    metric: str
    score_dataset: Callable[[Path, Runner], Score]
    # None if the scorer does not run `check`.
    generate_corpora: Callable[[Path, str | None], Iterator[Corpus]] | None = None
    score_dataset_with_fixes: Callable[[Path, Runner], Score] | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    path: Path
    scorer: Scorer
    environment: Environment
    developed_against: DevelopedAgainst


RUST_PAIRS = Scorer("errors detected", pairs.score_dataset, pairs.generate_corpora)
PYTHON_PAIRS = replace(RUST_PAIRS, score_dataset_with_fixes=pairs.score_dataset_with_fixes)
LAUNCHES = Scorer("errors detected", launches.score_dataset, launches.generate_corpora)
WORKING = Scorer(
    "working projects", working_projects.score_dataset, working_projects.generate_corpora
)
PREDICTION = Scorer(
    "guards detected", suite_prediction.score_dataset, suite_prediction.generate_corpora
)
LOCATION = Scorer("raise sites ranked first", suite_location.score_dataset)
LOGS = Scorer("logs explained", logs.score_dataset)
HOVERS = Scorer("hovers passed", hovers.score_dataset)

DATASETS = {
    name: Dataset(name, CASES_DIRECTORY / file_name, scorer, environment, developed_against)
    for name, file_name, scorer, environment, developed_against in (
        ("mistakes-dev", "mistakes-dev.jsonl", PYTHON_PAIRS, CORE, DevelopedAgainst.YES),
        ("fresh-pairs", "fresh-pairs.jsonl", PYTHON_PAIRS, FRESH, DevelopedAgainst.YES),
        ("ml-dev", "ml-dev.jsonl", PYTHON_PAIRS, ML, DevelopedAgainst.PARTLY),
        ("launches", "launches", LAUNCHES, ML, DevelopedAgainst.PARTLY),
        ("working-dev", "working-dev.jsonl", WORKING, ML, DevelopedAgainst.YES),
        ("working-projects", "working-projects.jsonl", WORKING, ML, DevelopedAgainst.YES),
        ("suites-predict", "suites-dev.jsonl", PREDICTION, CORE, DevelopedAgainst.YES),
        ("rust-dev", "rust-dev.jsonl", RUST_PAIRS, RUST, DevelopedAgainst.YES),
        ("rust-pairs", "rust-pairs.jsonl", RUST_PAIRS, RUST, DevelopedAgainst.YES),
        ("rust-programs-dev", "rust-programs-dev.jsonl", RUST_PAIRS, RUST, DevelopedAgainst.NO),
        ("suites-locate", "suites-dev.jsonl", LOCATION, CORE, DevelopedAgainst.YES),
        ("logs-dev", "logs-dev.jsonl", LOGS, EMPTY, DevelopedAgainst.YES),
        ("hovers-dev", "hovers-dev.jsonl", HOVERS, ML, DevelopedAgainst.NO),
    )
}


def get_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise BenchmarkError(f"unknown dataset {name!r}; choose from {', '.join(DATASETS)}")
    return DATASETS[name]
