"""The scoring rules, on cases whose scores are known."""

import json
import sys

import pytest

from benchmarks.accuracy.case_files import write_files
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.score import Ratio
from benchmarks.accuracy.scorers import fixes, hovers, launches, logs, pairs, suite_prediction
from benchmarks.accuracy.suite_rewriting import rewrite_test_source
from tests.benchmarks.support import create_finding, write_cases

RAISING_SOURCE = "import fractions\nvalue = fractions.Fraction(1, 0)\n"
VALID_SOURCE = RAISING_SOURCE.replace("0)", "2)")
TEST_SOURCE = b"""\
from .core import run
def test_run(flag):
    msg = "too large"
    with pytest.raises(ValueError, match=msg):
        run(11)
    run(1)
    flag and run(2)
    run(3)
"""


def create_pair(case_id, **fields):
    return {
        **dict.fromkeys(("library", "env", "kind", "raised_in", "message"), "example"),
        "id": case_id,
        "bad": RAISING_SOURCE,
        "good": VALID_SOURCE,
        "line": 2,
        "end_line": 2,
        "other_lines": [],
        "error_class": "ZeroDivisionError",
        **fields,
    }


def test_pairs_are_scored_by_line_class_and_variant(tmp_path):
    path = write_cases(
        tmp_path / "pairs.jsonl",
        create_pair("detected"),
        create_pair("wrong-line", line=1, end_line=1),
        create_pair("other-line", line=1, end_line=1, other_lines=[2], error_class="KeyError"),
        create_pair("good-raises", good=RAISING_SOURCE),
    )
    score = pairs.score_dataset(path, Runner(python=sys.executable))
    assert (score.correct, score.false_positives) == (Ratio(3, 4), Ratio(1, 4))
    assert score.details["correct error class"] == Ratio(2, 3)
    assert score.miss_descriptions[0].startswith("wrong-line")
    assert score.false_positive_descriptions[0].startswith("good-raises")


@pytest.mark.parametrize(
    ("text", "line", "expected"), [("2", 2, True), ("0", 2, False), ("2", 9, False)]
)
def test_fix_is_successful_only_if_the_program_runs(text, line, expected):
    edit = {"line": line, "column": 31, "end_line": line, "end_column": 32, "text": text}
    assert fixes.is_fix_successful(RAISING_SOURCE, {"edits": [edit]}, sys.executable) is expected


def test_launches_are_scored_by_class_and_edited_line(tmp_path):
    edits = [{"path": "main.py", "old": "2)", "new": "0)"}]
    error = {"error_class": "ZeroDivisionError", "causes": [], "message": "", "frames": []}
    cases = [
        {"id": "detected", "edits": edits, "error": error},
        {"id": "wrong-class", "edits": edits, "error": error | {"error_class": "KeyError"}},
        {"id": "dynamic", "edits": edits, "error": error, "static": False},
        {"id": "succeeds", "error": None},
        {"id": "mislabelled", "edits": edits, "error": None},
    ]
    manifest = json.dumps({"cases": [case | {"kind": "code"} for case in cases]})
    files = {"cases.json": manifest, "main.py": VALID_SOURCE, "pyproject.toml": ""}
    write_files(tmp_path / "project", files)
    score = launches.score_dataset(tmp_path, Runner(python=sys.executable))
    assert (score.correct, score.false_positives) == (Ratio(1, 2), Ratio(1, 2))
    assert score.miss_descriptions[0].startswith("project/wrong-class")


def test_rewritten_test_source_hides_the_expected_error():
    lines = rewrite_test_source(TEST_SOURCE, "library/tests/test_core.py").splitlines()
    assert lines[0] == b"from library.tests.core import run"
    assert lines[2:4] == [b'    msg = ""', b"    if True:"]
    assert lines[4:] == TEST_SOURCE.splitlines()[4:]


@pytest.mark.parametrize(
    ("line", "certainty", "detected_count", "false_positive_count"),
    [
        (5, "certain", 1, 0),
        (5, "possible", 0, 0),
        (6, "certain", 0, 1),
        (7, "certain", 0, 0),
        (8, "certain", 0, 0),
    ],
)
def test_suite_findings_are_scored_only_on_proven_statements(
    line, certainty, detected_count, false_positive_count
):
    file = "library/test_core.py"
    site = {"origin": "raise", "path": "library/core.py", "line": 3, "first": 3, "last": 3}
    seen = [{"class": "ValueError", "message": "too large", "site": site}]
    labels = [
        {
            "kind": "raises",
            "file": file,
            "first": 5,
            "last": 5,
            "parametrised": False,
            "seen": seen,
        },
        {"kind": "passed", "file": file, "first": 2, "last": 8, "unproven": [8]},
    ]
    finding = create_finding("library__test_core.py", line, certainty=certainty)
    score = suite_prediction.score_findings(labels, {file: TEST_SOURCE}, [finding])
    assert score.correct == Ratio(detected_count, 1)
    assert score.false_positives == Ratio(false_positive_count, 1)


def test_each_expected_failure_needs_a_distinct_reported_failure():
    expected = logs.Failure(None, "large", "main.py:2")
    reported = logs.Failure("ValueError", "too large", "main.py:2")
    assert logs.can_match_all([expected], [reported])
    assert not logs.can_match_all([expected, expected], [reported])
    assert not logs.can_match_all([expected], [logs.Failure("ValueError", "too large", None)])


@pytest.mark.parametrize(
    ("text", "violation_count"),
    [
        ("keyerror", 0),
        ("filler\n" * hovers.MAX_LINES + "KeyError", 1),
        ("KeyError dialect", 1),
        ("KeyError {type(x).__name__}", 1),
    ],
)
def test_hover_violations_are_counted(text, violation_count):
    case = {"expected": ["KeyError"], "forbidden": ["dialect"]}
    assert len(hovers.list_violations(case, text)) == violation_count
