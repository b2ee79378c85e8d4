"""Scores `explain` on recorded terminal output.

Each case has a log, the user's source files and the expected failures. The files are written to a
new directory and the log is unchanged, so forewarn must map the log's paths by suffix. Dependencies
are not installed there.

A case passes when each expected failure matches a distinct reported failure. A case that expects
none passes only when none is reported. Otherwise extra failures are counted, and do not fail it.

- `error_class` is compared by its last dotted segment. Null means that the log names no class (a
  Rust or Go panic), and matches any class.
- `message_contains` is a substring of the message after white space is collapsed.
- `user_frame` is the innermost frame in the user's files, for the outermost error of a chain or
  group. An error that a worker process sends back is one error, so its frame is in the worker.
  Null means that the log has no such frame, and null must be reported.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory, load_cases, write_files
from benchmarks.accuracy.errors import BenchmarkError
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.score import Ratio, Score, count_by_group, count_true

WORKER_COUNT = 2
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Failure:
    """An expected or reported failure. `frame` has the form "relative/path:line"."""

    error_class: str | None
    message: str
    frame: str | None

    def is_matched_by(self, reported: Failure) -> bool:
        return (
            self.error_class in (None, reported.error_class)
            and self.message in reported.message
            and self.frame == reported.frame
        )

    def __str__(self) -> str:
        return f"{self.error_class or '-'} {self.message[:120]!r} at {self.frame or '-'}"


@dataclass(frozen=True)
class LogResult:
    case: Json
    expected: list[Failure]
    reported: list[Failure]
    command_error: str | None = None

    @property
    def passed(self) -> bool:
        if self.command_error is not None:
            return False
        return can_match_all(self.expected, self.reported) if self.expected else not self.reported

    @property
    def extra_failure_count(self) -> int:
        return max(0, len(self.reported) - len(self.expected)) if self.expected else 0

    def __str__(self) -> str:
        lines = [self.case["id"] + (f": {self.command_error}" if self.command_error else "")]
        lines += [f"expected {failure}" for failure in self.expected]
        lines += [f"reported {failure}" for failure in self.reported]
        return "\n    ".join(lines)


def parse_failure(row: Json, message_key: str, project: Path) -> Failure:
    error_class, frame = row["error_class"], row["user_frame"]
    location = None
    if frame is not None:
        path = (project / frame["path"]).resolve()
        if path.is_relative_to(project):
            path = path.relative_to(project)
        location = f"{path.as_posix()}:{frame['line']:d}"
    return Failure(
        error_class=None if error_class is None else error_class.rpartition(".")[2],
        message=" ".join(row[message_key].split()),
        frame=location,
    )


def explain_log(runner: Runner, log_path: Path, project: Path) -> list[Failure]:
    output = runner.run_subcommand("explain", [log_path], "failures", project, TIMEOUT_SECONDS)
    try:
        for row in output["failures"]:
            if not (isinstance(row["log_line"], int) and isinstance(row["matches"], list)):
                raise BenchmarkError("`log_line` must be an integer, and `matches` a list")
        return [parse_failure(row, "message", project) for row in output["failures"]]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BenchmarkError(f"malformed failure: {error!r}") from error


def can_match_all(expected: list[Failure], reported: list[Failure]) -> bool:
    """Return whether each of `expected` matches a distinct element of `reported`."""
    return not expected or any(
        expected[0].is_matched_by(failure)
        and can_match_all(expected[1:], reported[:index] + reported[index + 1 :])
        for index, failure in enumerate(reported)
    )


def evaluate_case(runner: Runner, case: Json) -> LogResult:
    with create_temporary_directory() as directory:
        project = directory / "workspace"
        project.mkdir()
        write_files(project, case["files"])
        write_files(directory, {"output.log": case["log"]})
        expected = [parse_failure(row, "message_contains", project) for row in case["expect"]]
        try:
            return LogResult(case, expected, explain_log(runner, directory / "output.log", project))
        except BenchmarkError as error:
            return LogResult(case, expected, [], str(error))


def score_dataset(path: Path, runner: Runner) -> Score:
    with ThreadPoolExecutor(WORKER_COUNT) as executor:
        results = list(executor.map(partial(evaluate_case, runner), load_cases(path)))
    details = {
        "logs with a failure": count_true(result.passed for result in results if result.expected),
        "logs with no failure": count_true(
            result.passed for result in results if not result.expected
        ),
        "extra failures": Ratio(
            sum(result.extra_failure_count for result in results),
            sum(len(result.reported) for result in results),
        ),
        "command errors": count_true(result.command_error is not None for result in results),
    }
    by_family = ((result.case["family"], result.passed) for result in results)
    return Score(
        correct=count_true(result.passed for result in results),
        details=details | count_by_group("family", by_family),
        miss_descriptions=[str(result) for result in results if not result.passed],
    )
