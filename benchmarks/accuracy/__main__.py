"""Prints forewarn's accuracy on each dataset. A dataset whose environment is missing is skipped.

The exit status is 0 on success and 1 if there is a false positive. It is 2 if a dataset could not
be scored, if a dataset that was named was skipped, or if every dataset was skipped.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.accuracy.case_files import create_temporary_directory
from benchmarks.accuracy.datasets import DATASETS, Dataset, get_dataset
from benchmarks.accuracy.environments import MissingEnvironmentError, add_environment_options
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.runner import Runner, parse_command
from benchmarks.accuracy.table import DatasetResult, format_json, format_table


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.accuracy",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "datasets", nargs="*", metavar="DATASET", help=f"by default, all of {', '.join(DATASETS)}"
    )
    add_environment_options(parser)
    parser.add_argument("--command", help="how to start forewarn; by default, the installed one")
    parser.add_argument(
        "--cases",
        type=Path,
        metavar="PATH",
        help="score these cases with the scorer and the environment of the one DATASET",
    )
    parser.add_argument("--fixes", action="store_true", help="run Python pairs after their fix")
    parser.add_argument("--details", action="store_true", help="print the secondary metrics")
    parser.add_argument(
        "--show-misses", type=int, default=0, metavar="N", help="list N misses of each dataset"
    )
    parser.add_argument("--json", action="store_true", help="print all results as JSON")
    return parser


def evaluate_dataset(
    dataset: Dataset, runner: Runner, arguments: argparse.Namespace
) -> DatasetResult:
    scorer = dataset.scorer
    score_dataset = (arguments.fixes and scorer.score_dataset_with_fixes) or scorer.score_dataset
    result = DatasetResult(dataset.name, scorer.metric, dataset.developed_against)
    if arguments.cases:
        result = replace(result, name=arguments.cases.name, developed_against="unknown")
    try:
        python = dataset.environment.resolve_python(arguments)
        print(f"scoring {result.name}", file=sys.stderr, flush=True)
        score = score_dataset(arguments.cases or dataset.path, replace(runner, python=python))
    except MissingEnvironmentError as error:
        return replace(result, skip_reason=str(error))
    except (BenchmarkError, OSError, subprocess.SubprocessError) as error:
        return replace(result, error=str(error))
    except (KeyError, TypeError, ValueError) as error:
        return replace(result, error=f"malformed cases or output: {error!r}")
    return replace(result, score=score)


def compute_exit_status(results: Sequence[DatasetResult], allow_skips: bool) -> int:
    scores = [result.score for result in results if result.score]
    if not scores or any(result.error for result in results):
        return 2
    if len(scores) < len(results) and not allow_skips:
        return 2
    return int(any(score.false_positives and score.false_positives.count for score in scores))


def main(argv: Sequence[str] | None = None) -> int:
    parser = create_parser()
    arguments = parser.parse_intermixed_args(argv)
    if arguments.cases and len(arguments.datasets) != 1:
        parser.error("--cases needs exactly one DATASET")
    try:
        datasets = [get_dataset(name) for name in arguments.datasets or DATASETS]
        command = parse_command(arguments.command)
    except BenchmarkError as error:
        parser.error(str(error))
    # An empty data directory, so that the user's own records do not change the scores.
    with create_temporary_directory() as data_directory:
        runner = Runner(command, environment_variables={"FOREWARN_DATA_DIR": str(data_directory)})
        results = [evaluate_dataset(dataset, runner, arguments) for dataset in datasets]
    if arguments.json:
        print(format_json(results))
    else:
        print(format_table(results, arguments.details, arguments.show_misses))
    return compute_exit_status(results, allow_skips=not arguments.datasets)


if __name__ == "__main__":
    sys.exit(main())
