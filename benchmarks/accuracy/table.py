"""Formats the results of datasets as a Markdown table, or as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from benchmarks.accuracy.score import Ratio, Score

HEADER = ("Dataset", "Metric", "Correct", "False positives", "Developed against")
FOOTNOTE = "Scores on datasets that forewarn was developed against overstate it on other code."


@dataclass(frozen=True)
class DatasetResult:
    """Exactly one of `score`, `skip_reason` and `error` is set."""

    name: str
    metric: str
    developed_against: str
    score: Score | None = None
    skip_reason: str | None = None
    error: str | None = None


def format_percentage(ratio: Ratio | None) -> str:
    if ratio is None:
        return "-"
    return f"{ratio} ({ratio.count / ratio.total:.1%})" if ratio.total else str(ratio)


def format_cells(result: DatasetResult) -> tuple[str, ...]:
    if result.score is None:
        counts = ("error" if result.error else "skipped", "-")
    else:
        counts = (format_percentage(result.score.correct), str(result.score.false_positives or "-"))
    return (result.name, result.metric, *counts, result.developed_against)


def format_notes(result: DatasetResult, show_details: bool, miss_limit: int) -> Iterator[str]:
    if result.score is None:
        yield f"error: {result.error}" if result.error else f"skipped: {result.skip_reason}"
        return
    if show_details:
        yield from (f"{name}: {ratio}" for name, ratio in result.score.details.items())
    yield from (f"missed {text}" for text in result.score.miss_descriptions[:miss_limit])
    yield from (f"false positive {text}" for text in result.score.false_positive_descriptions)


def format_table(results: Sequence[DatasetResult], show_details: bool, miss_limit: int) -> str:
    rows = [HEADER, *map(format_cells, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    notes = [
        f"{result.name}: {note}"
        for result in results
        for note in format_notes(result, show_details, miss_limit)
    ]
    return "\n\n".join(filter(None, ["\n".join(lines), FOOTNOTE, "\n".join(notes)]))


def format_json(results: Sequence[DatasetResult]) -> str:
    return json.dumps({"datasets": [asdict(result) for result in results]}, indent=2)
