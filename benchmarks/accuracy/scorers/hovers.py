"""Scores hovers on common calls, over LSP. The labels are a model's judgement, not runs.

A case has a `source` whose last line contains the call, and the `token` to hover on. It passes when
the hover's first MAX_LINES non-blank lines match every regular expression in `expected` (the errors
that are common at this call), and the whole hover matches none in `forbidden` (errors that the
arguments exclude) and contains no unrendered template or escape code.
"""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.accuracy.case_files import Json, create_temporary_directory, load_cases, write_files
from benchmarks.accuracy.hover_client import HoverClient, start_server
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.score import Ratio, Score, count_true

MAX_LINES = 15
# An expression inside a placeholder, such as {type(x).__name__}, or a terminal escape.
UNRENDERED_PATTERN = r"\{[^{}\n]*[.(\[][^{}\n]*\}|\\x1b"
LINK_TARGET = re.compile(r"\]\((?:file|https?|command):[^)]*\)")


def get_hover_text(client: HoverClient, path: Path, case: Json) -> str:
    write_files(path.parent, {path.name: case["source"]})
    lines = case["source"].splitlines()
    character = lines[-1].index(case["token"] + "(")
    markdown = client.request_hover(path, case["source"], len(lines) - 1, character)
    return LINK_TARGET.sub("]", markdown)


def list_violations(case: Json, text: str) -> list[str]:
    first_lines = "\n".join([line for line in text.splitlines() if line.strip()][:MAX_LINES])
    missing = [
        f"does not match /{pattern}/"
        for pattern in case["expected"]
        if not re.search(pattern, first_lines, re.IGNORECASE)
    ]
    forbidden = [
        f"contains {match[0]!r}"
        for pattern in (*case["forbidden"], UNRENDERED_PATTERN)
        if (match := re.search(pattern, text))
    ]
    return missing + forbidden


def score_dataset(path: Path, runner: Runner) -> Score:
    cases = load_cases(path)
    with create_temporary_directory() as root:
        (root / "pyproject.toml").touch()
        with start_server(runner, root) as client:
            texts = [
                get_hover_text(client, root / f"case_{index}.py", case)
                for index, case in enumerate(cases)
            ]
    misses = [
        f"{case['id']}: {'; '.join(violations)}"
        for case, text in zip(cases, texts, strict=True)
        if (violations := list_violations(case, text))
    ]
    return Score(
        correct=Ratio(len(cases) - len(misses), len(cases)),
        details={"empty hovers": count_true(not text for text in texts)},
        miss_descriptions=misses,
    )
