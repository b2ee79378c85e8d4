import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.base.types import Template
from forewarn.records.templates import format_template, parse_template
from tests import prerequisites
from tests.records.support import make_record, parse_records, to_json_lines

PAGE = """\
Home  Repositories
acme/gauges · warning · GaugeError
E_LEVEL
E_LEVEL
Error message
level {n} is too high
Solutions
What it means
Gauges stop at ten.
Source
Thrown at src/gauges.py:7
if n > 10:

Solutions
View on GitHub (pinned to 0123456789)
Solutions
Use a lower level.
Use a larger gauge.
Example fix
# after
gauge(3)

done()
Defensive patterns
Strategy: validation
Validate before calling
assert n <= 10
Try / catch
try: gauge(n)
Prevention
Clamp it.
When it happens
Trigger: A level of eleven.
Common situations: Amplifiers.
Understand the failure class
Background: ranges
AI-assisted analysis of acme/gauges@0123456789 (2026-01-02). Data as JSON: /api/errors/abc123.
About
"""
TWO_RECORDS = [make_record("a"), make_record("b", errorMessage="é \u2028 😀")]
JSON_LAYOUTS = {
    "list": json.dumps(TWO_RECORDS, indent=2, ensure_ascii=False),
    "lines": to_json_lines(*TWO_RECORDS),
    "one after another": "".join(json.dumps(fields, indent=1) for fields in TWO_RECORDS),
    "replies": to_json_lines(*({"record": fields} for fields in TWO_RECORDS)),
}
ENCODERS = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}


@pytest.mark.parametrize("layout_name", JSON_LAYOUTS)
@pytest.mark.parametrize("encoder_name", ENCODERS)
def test_every_json_layout_loads_in_every_encoding(layout_name, encoder_name):
    records, problems = parse_records(ENCODERS[encoder_name](JSON_LAYOUTS[layout_name]))
    assert ([json.loads(record.to_json_bytes()) for record in records], problems) == (
        TWO_RECORDS,
        [],
    )


@pytest.mark.parametrize("encoder_name", ENCODERS)
def test_page_with_every_section_is_parsed(encoder_name):
    (page,), problems = parse_records(ENCODERS[encoder_name](PAGE))
    assert problems == []
    assert json.loads(page.to_json_bytes()) == {
        "id": "abc123",
        "repo": "acme/gauges",
        "severity": "warning",
        "errorClass": "GaugeError",
        "errorCode": "E_LEVEL",
        "errorMessage": "level {n} is too high\nSolutions",
        "documentation": "Gauges stop at ten.",
        "filePath": "src/gauges.py",
        "lineNumber": 7,
        "sourceCode": "if n > 10:\n\nSolutions",
        "githubUrl": "https://github.com/acme/gauges/blob/0123456789/src/gauges.py#L7",
        "solutions": ["Use a lower level.", "Use a larger gauge."],
        "exampleFix": "# after\ngauge(3)\n\ndone()",
        "handlingStrategy": "validation",
        "validationCode": "assert n <= 10",
        "tryCatchPattern": "try: gauge(n)",
        "preventionTips": ["Clamp it."],
        "triggerScenarios": "A level of eleven.",
        "commonSituations": "Amplifiers.",
        "background": "Background: ranges",
        "analyzedSha": "0123456789",
        "analyzedAt": "2026-01-02",
    }


def test_truncated_page_does_not_affect_next_page():
    records, problems = parse_records(PAGE.partition("When it")[0] + PAGE)
    assert len(records) == 1
    assert problems == ["f:2: record 1: id: the page lacks its last line, which gives the id"]


def test_json_samples_load_with_every_field():
    paths = list((prerequisites.require_errlookup_directory() / "samples").glob("*.json"))
    assert len(paths) == 3
    for path in paths:
        reply = json.loads(path.read_bytes())
        (loaded,), _ = parse_records(path.read_bytes())
        expected = reply["record"] | {"datasetVersion": reply["datasetVersion"]}
        assert json.loads(loaded.to_json_bytes()) == expected
        assert not loaded.model_extra


def test_sample_page_loads_with_every_field():
    (page,), _ = parse_records(
        (
            prerequisites.require_errlookup_directory() / "samples/burn-not-yet-supported.txt"
        ).read_bytes()
    )
    assert (page.id, page.line_number, page.analyzed_at) == ("640eed182b5d963d", 46, "2026-09-05")
    assert (len(page.solutions), len(page.snippets), len(page.related_errors)) == (3, 2, 5)
    assert page.example_fix.endswith("// supported")
    assert page.source_code.count("\n") == 35
    assert page.trigger_scenarios.startswith("Converting")
    assert page.common_situations.startswith("Enabling")


@pytest.mark.parametrize(
    ("invalid", "cause"),
    [
        (json.dumps(make_record(lineNumber="soon")), "lineNumber: Input should be a valid integer"),
        (
            json.dumps(make_record(solutions=["a", 2])),
            "solutions.1: Input should be a valid string",
        ),
        (json.dumps(make_record(errorMessage="")), "errorMessage: Field required"),
        ('{"errorMessage": "m"}', "id: Field required"),
        ('{"id": "x", "error_message": "m"}', "error_message should be spelt errorMessage"),
        ('{"id": "x", "errorMessage": "cut', "not valid JSON"),
        ('{"id": "x", "tags":', "not valid JSON"),
        ("17", "not a JSON object"),
        pytest.param('{"id": ' + "[" * 1_000_000, "not valid JSON", id="deep"),
        pytest.param('{"id": "x", "a": ' + "[" * 400 + "]" * 400 + "}", "", id="deep extra"),
        pytest.param('{"id": ' + "9" * 5000 + "}", "not valid JSON", id="long number"),
    ],
)
@pytest.mark.parametrize("layout", ["{}\n{}\n{}\n", "[ {},\n  {},\n  {}\n]"])
def test_invalid_record_is_reported_and_others_load(layout, invalid, cause):
    records, (problem,) = parse_records(
        layout.format(json.dumps(TWO_RECORDS[0]), invalid, json.dumps(TWO_RECORDS[1]))
    )
    assert [record.id for record in records] == ["a", "b"]
    assert problem.startswith(f"f:2: record 2: {cause}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[" + json.dumps(make_record()).encode(), "cut short"),
        (b"\x1f\x8b\x08\x00\xff", "not text"),
        (b"<html></html>", "neither JSON nor"),
    ],
)
def test_unreadable_file_reports_cause(content, cause):
    assert cause in parse_records(content)[1][0]


def test_extra_fields_are_kept_and_lone_surrogate_is_replaced():
    (loaded,), _ = parse_records(json.dumps(make_record(novel={"a": [1]}, sourceCode="cut \ud83d")))
    assert (loaded.to_dict()["novel"], loaded.source_code) == ({"a": [1]}, "cut ?")


@pytest.mark.parametrize(
    ("message", "pattern", "literals", "placeholders"),
    [
        ("got {n!r} (${a.b})", r"got (.+?) \((.+?)\)", ("got ", " (", ")"), ("n", "a.b")),
        ("got {:?}, %(k)s and %5.2f", None, ("got ", ", ", " and ", ""), ("", "k", "")),
        ("got Half here", "got (.+?) here", ("got ", " here"), ("",)),
        ("all hole {x}", "(.+?)", ("all hole ", ""), ("x",)),
        ("{a}{b} bad", r"\{a\}\{b\} bad", ("", " bad"), ("a",)),
        ("100% sure, 5%% or 9%done", "(a+)+$", ("100% sure, 5% or 9%done",), ()),
        (r"C:\x {}", r"C:\\x (.+?)", ("C:\\x ", ""), ("",)),
    ],
)
def test_template_is_parsed_from_message_and_pattern(message, pattern, literals, placeholders):
    assert parse_template(message, pattern) == Template(literals, placeholders)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("ab .()[\\$+?", min_size=1), min_size=1, max_size=4))
def test_template_round_trips(literals):
    template = Template(tuple(literals), ("name",) * (len(literals) - 1))
    assert parse_template(*format_template(template)).literals == template.literals


def test_page_with_no_break_spaces_is_parsed():
    assert parse_records(PAGE.replace(" ", "\xa0")) == parse_records(PAGE)
