"""Scores `explain --lines` on the messages that libraries' test suites raised, without tracebacks.

A match is correct when it is inside a `raise` statement that produced the message. The main metric
is the share of messages whose first match is correct.
"""

from __future__ import annotations

import random
from collections import defaultdict
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory, load_cases
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.score import Score, count_by_group, count_true
from benchmarks.accuracy.suite_labels import (
    get_library_name,
    is_same_site,
    read_test_sources,
    select_guard_exceptions,
)


def match_messages(messages: list[str], runner: Runner) -> list[list[Json]]:
    """Return the first three matches of each of `messages`."""
    with create_temporary_directory() as directory:
        log_path = directory / "messages.txt"
        log_path.write_text("".join(f"{message}\n" for message in messages), "utf-8", "replace")
        failures = runner.run_subcommand("explain", ["--lines", log_path], "failures")["failures"]
    # Reversed, so that the first failure on a line is the one that is scored.
    matches_by_line = {failure["log_line"]: failure["matches"] for failure in reversed(failures)}
    return [matches_by_line.get(line, [])[:3] for line in range(1, len(messages) + 1)]


def score_dataset(path: Path, runner: Runner) -> Score:
    labels = load_cases(path)
    # Verifies that the installed versions are the labelled ones.
    read_test_sources(labels, runner.require_python())
    expected_sites: dict[str, list[Json]] = defaultdict(list)
    libraries: dict[str, str] = {}
    for row in labels:
        for exception in select_guard_exceptions(row) if row["kind"] == "raises" else []:
            message = f"{exception['class']}: {' '.join(exception['message'].splitlines())}"
            expected_sites[message].append(exception["site"])
            libraries.setdefault(message, get_library_name(row))
    messages = sorted(expected_sites)
    # Adjacent lines must not reveal the library.
    random.Random(0).shuffle(messages)
    outcomes = {
        message: [
            any(is_same_site(match["site"], site) for site in expected_sites[message])
            for match in matches
        ]
        for message, matches in zip(messages, match_messages(messages, runner), strict=True)
    }
    is_first_correct = {message: any(outcomes[message][:1]) for message in messages}
    by_library = ((libraries[message], is_first_correct[message]) for message in messages)
    return Score(
        correct=count_true(is_first_correct.values()),
        details={
            "correct in the first three": count_true(map(any, outcomes.values())),
            "messages with a match": count_true(map(bool, outcomes.values())),
            **count_by_group("library", by_library),
        },
        miss_descriptions=[
            f"{message[:140]!r} {site['path']}:{site['line']}"
            for message in messages
            if not is_first_correct[message]
            for site in expected_sites[message][:1]
        ],
    )
