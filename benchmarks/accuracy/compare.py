"""Shows which findings a change adds (+) or removes (-) on directories or datasets.

    python -m benchmarks.accuracy.compare --before main ~/project --python PYTHON
    python -m benchmarks.accuracy.compare --before HEAD~1 --after HEAD --dataset rust-dev

Each side is a git revision or a command. By default the second is the installed forewarn, which in
a development environment is the working tree. The exit status is 0 if the findings are equal, 1 if
they differ, and 2 if they could not be compared.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy.case_files import create_temporary_directory
from benchmarks.accuracy.corpus import Corpus
from benchmarks.accuracy.datasets import DATASETS
from benchmarks.accuracy.environments import MissingEnvironmentError, add_environment_options
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.revisions import REPOSITORY_ROOT, install_revision
from benchmarks.accuracy.runner import Runner, parse_command

CORPUS_DATASETS = [name for name, dataset in DATASETS.items() if dataset.scorer.generate_corpora]


class FindingKey(NamedTuple):
    """The fields by which two findings are equal. A skipped file has line 0."""

    path: str
    cell: int
    line: int
    column: int
    description: str

    def __str__(self) -> str:
        cell = f":cell {self.cell}" if self.cell else ""
        position = f":{self.line}:{self.column}" if self.line else ""
        description = self.description.replace("\n", "\\n")
        return f"{self.path}{cell}{position}: {description}"


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.accuracy.compare",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "directories",
        nargs="*",
        type=Path,
        metavar="DIRECTORY",
        help="checked with --python if that is given, and otherwise with its own environment",
    )
    parser.add_argument(
        "--dataset",
        action="append",
        default=[],
        choices=[*CORPUS_DATASETS, "all"],
        metavar="NAME",
        help=f"one of {', '.join(CORPUS_DATASETS)}, or all; may be repeated",
    )
    for side in ("before", "after"):
        group = parser.add_mutually_exclusive_group(required=side == "before")
        group.add_argument(f"--{side}", metavar="REVISION")
        group.add_argument(f"--{side}-command", metavar="COMMAND")
    add_environment_options(parser)
    parser.add_argument(
        "--repository", type=Path, default=REPOSITORY_ROOT, help="the clone that has the revisions"
    )
    parser.add_argument(
        "--ignore-messages", action="store_true", help="treat a reworded finding as unchanged"
    )
    return parser


def create_runner(
    repository: Path, revision: str | None, command_line: str | None, directory: Path
) -> Runner:
    if revision is None:
        command = parse_command(command_line)
    else:
        command = install_revision(repository, revision, directory)
    # With a shared cache, one side could return the findings that the other stored.
    variables = {
        "FOREWARN_CACHE_DIR": str(directory / "cache"),
        "FOREWARN_DATA_DIR": str(directory / "data"),
    }
    return Runner(command, environment_variables=variables)


def generate_corpora(arguments: argparse.Namespace) -> Iterator[tuple[Corpus, str | None]]:
    """Yield each corpus that `arguments` selects, with the interpreter to analyse."""
    for directory in arguments.directories:
        root = directory.resolve()
        yield Corpus(root, [root], root, prefix=f"{directory.as_posix()}/"), arguments.python
    for name in CORPUS_DATASETS if "all" in arguments.dataset else arguments.dataset:
        dataset = DATASETS[name]
        try:
            python = dataset.environment.resolve_python(arguments)
        except MissingEnvironmentError as error:
            if name in arguments.dataset:
                raise BenchmarkError(f"{name}: {error}") from error
            print(f"{name}: skipped: {error}", file=sys.stderr)
            continue
        assert dataset.scorer.generate_corpora
        for corpus in dataset.scorer.generate_corpora(dataset.path, python):
            yield replace(corpus, prefix=f"{name}/{corpus.prefix}"), python


def collect_findings(runner: Runner, corpus: Corpus, ignore_messages: bool) -> Counter[FindingKey]:
    output = runner.check_corpus(corpus)
    keys: Counter[FindingKey] = Counter()
    for finding in output["findings"]:
        description = f"{finding['certainty']} {finding['error_class'] or 'error'}"
        if not ignore_messages:
            description += f": {finding['message']}"
        position = (finding.get("cell", 0), finding["line"], finding["column"])
        keys[FindingKey(corpus.format_path(finding["path"]), *position, description)] += 1
    for row in output.get("skipped", []):
        description = "skipped" if ignore_messages else f"skipped: {row['reason']}"
        keys[FindingKey(corpus.format_path(row["path"]), 0, 0, 0, description)] += 1
    return keys


def compare_findings(before: Runner, after: Runner, arguments: argparse.Namespace) -> bool:
    """Print the differences and their totals, and return whether there are any."""
    totals: Counter[str] = Counter()
    for corpus, python in generate_corpora(arguments):
        old_findings, new_findings = (
            collect_findings(replace(runner, python=python), corpus, arguments.ignore_messages)
            for runner in (before, after)
        )
        changes = [(key, "-") for key in (old_findings - new_findings).elements()]
        changes += [(key, "+") for key in (new_findings - old_findings).elements()]
        # The sort is stable, so at one position the removed finding precedes the added one.
        for key, sign in sorted(changes, key=lambda change: change[0][:4]):
            print(sign, key, flush=True)
            totals[sign] += 1
        totals.update(corpora=1, unchanged=(old_findings & new_findings).total())
    if not totals["corpora"]:
        raise BenchmarkError("every dataset was skipped")
    print(f"{totals['+']} added, {totals['-']} removed, {totals['unchanged']} unchanged")
    return bool(totals["+"] or totals["-"])


def main(argv: Sequence[str] | None = None) -> int:
    parser = create_parser()
    arguments = parser.parse_intermixed_args(argv)
    if not (arguments.directories or arguments.dataset):
        parser.error("give a DIRECTORY or --dataset")
    for directory in arguments.directories:
        if not directory.is_dir():
            parser.error(f"not a directory: {directory}")
    repository = arguments.repository
    try:
        with create_temporary_directory() as root:
            before = create_runner(
                repository, arguments.before, arguments.before_command, root / "before"
            )
            after = create_runner(
                repository, arguments.after, arguments.after_command, root / "after"
            )
            return int(compare_findings(before, after, arguments))
    except (BenchmarkError, OSError, subprocess.SubprocessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
