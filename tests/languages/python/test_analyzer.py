"""Hovers, hints from records, locations and partial checks, through the workspace."""

import json
import re

import pytest

from forewarn.base.positions import LineIndex
from forewarn.base.types import ForewarnError, Frame
from tests.languages.python.projects import Project

LIBRARY = """\
def _check_mode(mode):
    if mode not in ("slow", "fast"):
        raise ValueError(f"unknown mode {mode!r}")

def fire(heat, mode="slow"):
    if heat > 1300:
        raise OverflowError("the kiln cannot get that hot")
    _check_mode(mode)
    try:
        if heat < 0:
            raise KeyError("caught inside")
    except KeyError:
        pass

class Kiln:
    def load(self, pots):
        if pots > 12:
            raise IndexError("too many pots")

def build() -> Kiln:
    return __import__("kiln").Kiln()
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"kiln.py": LIBRARY})


def list_error_classes(report):
    return [reachable.site.error_class for reachable in report.reachable_sites]


def test_hover_follows_helpers_and_omits_caught_errors(project):
    text = "from kiln import fire as bake\ndef run(heat, mode):\n    bake(heat, mode)\n"
    report = project.get_call_report(text, "bake(")
    assert (report.callee, list_error_classes(report)) == ("fire", ["OverflowError", "ValueError"])
    assert [reachable.depth for reachable in report.reachable_sites] == [0, 1]
    assert report.is_complete


def test_hover_omits_errors_excluded_by_arguments(project):
    assert list_error_classes(
        project.get_call_report("import kiln\nf = lambda h: kiln.fire(h)\n", "fire")
    ) == ["OverflowError"]
    assert project.get_call_report("import kiln\nkiln.fire(900)\n", "fire") is None


@pytest.mark.parametrize(
    "text",
    [
        "def run(n):\n    oven = kiln.Kiln()\n    oven.load(n)",
        "def run(oven: 'kiln.Kiln | None', n):\n    oven.load(n)",
        "def run(n):\n    kiln.build().load(n)",
        "class A:\n    def __init__(self):\n        self.oven = kiln.Kiln()\n"
        "    def run(self, n):\n        self.oven.load(n)",
        "oven = kiln.Kiln()\ntotal = sum(oven.load(n) for n in unknown)",
        "oven = kiln.Kiln()\noven.load(",
    ],
)
def test_receiver_type_is_inferred(project, text):
    assert list_error_classes(project.get_call_report(f"import kiln\n{text}\n", "load")) == [
        "IndexError"
    ]


def test_unrelated_callee_with_same_name_does_not_match(project):
    text = "import kiln\ndef fire(heat):\n    return heat\ndef run(x):\n    "
    text += "x.fire(2000)\n    fire(2000)\n"
    assert project.get_call_report(text, "fire(2000)") is None
    assert project.check_text(text) == []


def test_raises_resolves_functions_and_methods_and_rejects_unknown_symbols(project):
    assert list_error_classes(project.workspace.analyze_symbol("kiln.fire")) == [
        "OverflowError",
        "ValueError",
    ]
    assert list_error_classes(project.workspace.analyze_symbol("kiln.Kiln.load")) == ["IndexError"]
    with pytest.raises(ForewarnError, match=r"kiln\.glaze"):
        project.workspace.analyze_symbol("kiln.glaze")


def test_finding_spans_argument_and_links_origin(project):
    text = (
        "import kiln\nHEAT = 1500\ndef bake(heat):\n    kiln.fire(heat)\nprint('é😀', bake(HEAT))\n"
    )
    (finding,) = project.check_text(text)
    lines = LineIndex(text)
    assert lines.get_text(finding.location.span) == "HEAT"
    assert [(c.name, c.value, lines.get_text(c.location.span)) for c in finding.causes] == [
        ("heat", "1500", "1500")
    ]
    assert [lines.get_text(call.span) for call in finding.intermediate_calls] == ["kiln.fire(heat)"]
    assert (finding.site.short_path, finding.site.line) == ("kiln.py", 7)


@pytest.mark.parametrize("broken", ["x = foo(1,", "type Heat[T] = T", "if x ==", "%time x = 1"])
def test_invalid_statement_preserves_other_findings(project, broken):
    findings = project.check_text(f"import kiln\nkiln.fire(2000)\n{broken}\nkiln.fire(3000)\n")
    assert [finding.location.span.line for finding in findings] == [2, 4]


def test_invalid_statement_invalidates_its_variables(project):
    assert project.check_text("import kiln\nheat = 2000\nheat = min(heat,\nkiln.fire(heat)\n") == []


@pytest.mark.parametrize(
    ("body", "is_hinted"),
    [
        ("kiln.fire(heat)", True),
        ("kiln.fire(900)", False),
        ("kiln.fire(900, heat)", False),
        ("kiln.fire(int(heat))", False),
        ("if heat < 1000: kiln.fire(heat)", False),
        ("assert heat < 1000; kiln.fire(heat)", False),
        ("if heat is not None: kiln.fire(heat)", True),
    ],
)
def test_risky_record_gives_hint_for_unchecked_value(tmp_path, body, is_hinted):
    record = {
        "id": "kiln-too-hot",
        "repo": "pottery/kiln",
        "package": "kiln",
        "risky": True,
        "errorMessage": "the kiln cannot get that hot",
        "filePath": "kiln.py",
        "documentation": "Too hot.",
        "solutions": ["Turn it down."],
    }
    (tmp_path / "record.json").write_text(json.dumps(record))
    project = Project(tmp_path, {"kiln.py": LIBRARY}, records=[tmp_path / "record.json"])
    findings = project.check_text(f"import kiln\ndef run(heat):\n    {body}\n")
    assert [(finding.certainty, finding.advice.id) for finding in findings] == [
        ("possible", "kiln-too-hot")
    ] * is_hinted


def test_frame_resolves_to_underlined_call(project):
    text = "import kiln\nif print(kiln.fire(heat), 1):\n    pass\n"
    document = project.create_document(text)
    call, statement = project.workspace.find_failing_span(
        document, Frame(document.path, 2, underlined="kiln.fire(heat)")
    )
    assert LineIndex(text).get_text(call) == "kiln.fire(heat)"
    assert LineIndex(text).get_text(statement) == "if print(kiln.fire(heat), 1)"


def test_analysis_executes_no_code(tmp_path):
    marker = tmp_path / "marker"
    touch = f"open({str(marker)!r}, 'w')\n"
    project = Project(tmp_path, {"kiln.py": touch + LIBRARY}, {"helper.py": touch + "HEAT = 2000"})
    text = f"import kiln, helper\n{touch}exec({touch!r})\ndef run():\n    kiln.fire(helper.HEAT)\n"
    assert len(project.check_text(text)) == 1
    assert not marker.exists()


def test_invalid_regex_gets_certain_finding(project):
    (finding,) = project.check_text("import re\nre.compile('(')\n")
    assert finding.error_class == re.error.__name__
    assert "unterminated subpattern" in finding.message
