"""A replayed library call has the effects and the step count of an evaluated one."""

from pathlib import Path

import pytest

from forewarn.absint.values import Value
from forewarn.base.types import Document
from forewarn.languages.python.interpreter.budget_policy import BudgetPolicy
from forewarn.languages.python.interpreter.escapes import EscapeState
from forewarn.languages.python.interpreter.evidence import Evidence
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.replay import call_cache
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.languages.python.evaluation_log import (
    check_with_step_counts,
    disable_replay,
    log_library_calls,
    replay_every_call,
)
from tests.languages.python.projects import Project
from tests.languages.python.test_fixtures import iter_sections

LIBRARY = """
class Settings:
    limit = 1300

class Kiln:
    def __init__(self, heat):
        self.heat = heat
        self.pots = []
    def load(self, pot):
        self.pots.append(pot)
    def fire(self):
        if self.heat > Settings.limit:
            raise ValueError("too hot")
        if len(self.pots) > 1:
            raise ValueError("too full")

def lower_limit():
    setattr(Settings, "li" + "mit", 500)

def fill(first, second):
    first.append(1)
    return len(second)

def require_zero(count):
    if count:
        raise ValueError("not zero")

def apply(function):
    return function()

def describe(value):
    return 1 if repr(value) in ("1", "0.0", "(1,)") else 0

def count_pots(kiln):
    for pot in kiln.pots:
        yield pot

def has_glaze(pot):
    return hasattr(pot, "glaze")

def read_heat(kiln):
    return kiln.heat

def maybe_fail(value):
    if value:
        raise KeyError(value)
"""
POT = "class Pot:\n    {} = 1\nkiln.require_zero(kiln.has_glaze(Pot()))\n"
# Pairs of programs with similar calls, of which only the second fails.
PROGRAM_PAIRS = {
    "argument": ("kiln.Kiln(1).fire()", "kiln.Kiln(2000).fire()"),
    "earlier write": (
        "k = kiln.Kiln(1)\nk.load(1)\nk.fire()",
        "k = kiln.Kiln(1)\nk.load(1)\nk.load(1)\nk.fire()",
    ),
    "results are distinct objects": (
        "a, b = kiln.Kiln(1), kiln.Kiln(1)\na.load(1)\nb.load(1)\na.fire()",
        "a = b = kiln.Kiln(1)\na.load(1)\nb.load(1)\na.fire()",
    ),
    "aliased arguments": (
        "a, b = [], []\nkiln.require_zero(kiln.fill(a, b))",
        "a = b = []\nkiln.require_zero(kiln.fill(a, b))",
    ),
    "library state": (
        "kiln.Kiln(1000).fire()",
        "kiln.lower_limit()\nkiln.Kiln(1000).fire()",
    ),
    "callback": (
        "def count():\n    return 0\nkiln.require_zero(kiln.apply(count))",
        "def count():\n    return 1\nkiln.require_zero(kiln.apply(count))",
    ),
    **{
        f"{second} equals {first}": tuple(
            f"kiln.require_zero(kiln.describe({value}))" for value in (first, second)
        )
        for first, second in (("True", "1"), ("-0.0", "0.0"), ("(True,)", "(1,)"))
    },
    "generator": (
        "k = kiln.Kiln(1)\nkiln.require_zero(len(list(kiln.count_pots(k))))",
        "k = kiln.Kiln(1)\nk.load(1)\nkiln.require_zero(len(list(kiln.count_pots(k))))",
    ),
    "member of the user's class": (POT.format("clay"), POT.format("glaze")),
    "attribute that opaque code may set": tuple(
        f"import absent\nk = kiln.Kiln(2000)\nabsent.thing.{name} = 1\n"
        "kiln.require_zero(kiln.read_heat(k))"
        for name in ("heat", "colour")
    ),
}


@pytest.fixture
def project(tmp_path):
    with replay_every_call():
        yield Project(tmp_path, {"kiln.py": LIBRARY})


@pytest.mark.parametrize(("working", "failing"), PROGRAM_PAIRS.values(), ids=PROGRAM_PAIRS)
def test_call_is_not_replayed_for_other_inputs(project, working, failing):
    programs = [f"import kiln\n{text}\n" for text in (working, failing, working, failing)]
    assert [len(project.check_text(text)) for text in programs] == [0, 1, 0, 1]


def test_only_calls_with_changed_inputs_are_evaluated(project):
    text = "import kiln\nk = kiln.Kiln(1)\nk.load({})\nk.fire()\nkiln.describe(5)\n"
    project.check_text(text.format(1))
    with log_library_calls() as evaluated:
        project.check_text("\n\n" + text.format(2))
    assert evaluated == ["load", "fire"]


def test_causes_follow_a_replayed_call_to_their_new_lines(project):
    text = "import kiln\nheat = 2000\nk = kiln.Kiln(heat)\nk.fire()\n"
    project.check_text(text)
    with log_library_calls() as evaluated:
        (finding,) = project.check_text("\n\n" + text)
    assert "__init__" not in evaluated
    assert [cause.location.span.line for cause in finding.causes if cause.location] == [4]


def test_hover_lists_the_errors_of_a_replayed_call(project):
    text = "import kiln\nkiln.maybe_fail(input())\n"
    expected = project.get_call_report(text, "maybe_fail").reachable_sites
    with log_library_calls() as evaluated:
        assert project.get_call_report(f"{text}\n", "maybe_fail").reachable_sites == expected
    assert (len(expected), evaluated) == (1, [])


def test_lazy_global_leaves_no_write_in_a_library(project):
    project.check_text("import kiln\nDONE = kiln.lower_limit()\ndef bake():\n    return DONE\n")
    assert project.check_text("import kiln\nkiln.Kiln(1000).fire()\n") == []
    assert len(project.check_text("import kiln\nkiln.Kiln(2000).fire()\n")) == 1


def test_unused_records_are_dropped(project, monkeypatch):
    monkeypatch.setattr(call_cache, "MAX_NODES_PER_GENERATION", 100)
    with log_library_calls() as evaluated:
        for heat in (*range(100), 0):
            project.check_text(f"import kiln\nkiln.describe(5)\nkiln.Kiln({heat})\n")
    assert (evaluated.count("describe"), evaluated.count("__init__")) == (1, 101)


def assert_replay_changes_nothing(workspace, document):
    with disable_replay():
        expected = check_with_step_counts(workspace, document)
    with replay_every_call():
        assert check_with_step_counts(workspace, document) == expected
        assert check_with_step_counts(workspace, document) == expected


@pytest.mark.parametrize("blocks", list(iter_sections()))
def test_replay_changes_no_fixture_result(blocks, tmp_path):
    project = Project(
        tmp_path,
        libraries={name: text for kind, name, text in blocks if kind == "library"},
        files={name: text for kind, name, text in blocks if kind == "file"},
    )
    (text,) = (text for kind, _, text in blocks if not kind)
    assert_replay_changes_nothing(project.workspace, project.create_document(text))


@pytest.mark.parametrize("name", ["forecast.py", "reviews.py"])
def test_replay_changes_no_result_in_a_training_script(name, tmp_path):
    workspace = Workspace(tmp_path, Settings(python=str(prerequisites.require_large_python())))
    text = Path(prerequisites.REPO, "benchmarks", "inputs", name).read_text(encoding="utf-8")
    assert_replay_changes_nothing(workspace, Document(str(tmp_path / name), text))


def list_subclasses(cls):
    return [cls, *(nested for child in cls.__subclasses__() for nested in list_subclasses(child))]


def test_replay_accounts_for_every_field():
    """A new field must be described or recorded for replay, or end a recording when it is used."""
    classes = [InterpreterState, Evidence, EscapeState, BudgetPolicy]
    classes += [cls for cls in list_subclasses(Value) if ".python." in cls.__module__]
    fields = {f"{cls.__name__}.{name}" for cls in classes for name in cls.__slots__}
    accounted = Path(__file__).with_name("replayed_fields.txt").read_text(encoding="utf-8")
    assert fields == set(accounted.split())
