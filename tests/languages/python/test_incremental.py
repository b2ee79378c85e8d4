"""A check after any edits equals a fresh one, and evaluates only what the edits can affect."""

import random
import re

import pytest

from forewarn.base.types import Cancelled
from forewarn.service.workspace import Workspace
from tests.languages.python.evaluation_log import log_standalone_evaluations, replay_every_call
from tests.languages.python.projects import Project
from tests.languages.python.test_fixtures import iter_sections

LIBRARY = """
HEAT = 1

def fire(heat):
    if heat > 1300:
        raise ValueError("too hot")

def maybe_fail(value):
    if value:
        raise KeyError(value)

class Kiln:
    def __init__(self, heat):
        self.heat = heat
    def start(self):
        fire(self.heat)
"""
BAKE = "def bake():\n    kiln.fire({})\n"
# Each program has one `@`, with a text for which it has no finding and one for which it has.
EDITS = {
    "body": (BAKE.format("@"), "1", "2000"),
    "global": ("HEAT = @\n" + BAKE.format("HEAT"), "1", "2000"),
    "indirect global": ("LOW = @\nHEAT = LOW * 2\n" + BAKE.format("HEAT"), "1", "1000"),
    "callee": ("def get():\n    return @\n" + BAKE.format("get()"), "1", "2000"),
    "callee of a global": ("def get():\n    return @\nH = get()\n" + BAKE.format("H"), "1", "2000"),
    "class attribute": ("class Plan:\n    heat = @\n" + BAKE.format("Plan.heat"), "1", "2000"),
    "new binding": (BAKE.format("HEAT") + "@\n", "pass", "HEAT = 2000"),
    "removed binding": ("HEAT = 2000\n" + BAKE.format("HEAT") + "@\n", "HEAT = 1", "pass"),
    "order of bindings": (
        "A = 2000\n@\n" + BAKE.format("B"),
        "A = 1\nB = A",
        "B = A\nA = 1",
    ),
    "shadowed built-in": ("@\n" + BAKE.format("abs(-2000)"), "abs = int", "pass"),
    "star import": ("HEAT = 2000\n@\n" + BAKE.format("HEAT"), "from kiln import *", "pass"),
    "global declaration": (
        "HEAT = 2000\ndef tune():\n    @\n    HEAT = 1\n" + BAKE.format("HEAT"),
        "global HEAT",
        "pass",
    ),
    "patch in another function": (
        "def tune():\n    @\n" + BAKE.format(2000),
        "kiln.fire = print",
        "pass",
    ),
    "handler in a caller": (
        BAKE.format(2000)
        + "def run():\n    try:\n        @\n    except ValueError:\n        pass\n",
        "bake()",
        "pass",
    ),
    "reachability": ("if @:\n    def bake():\n        kiln.fire(2000)\n", "False", "True"),
    "nested function": (
        "H = @\ndef outer():\n    def bake():\n        kiln.fire(H)\n    return bake\n",
        "1",
        "2000",
    ),
    "look-alike name": ("HEAT = @\n" + BAKE.format("\uff28EAT"), "1", "2000"),
}
MUTATION_COUNT = 6


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, {"kiln.py": LIBRARY})


def check_afresh(project, document):
    return Workspace(project.root, project.workspace.settings).check_document(document)


def list_evaluated_functions(project, text):
    with log_standalone_evaluations() as log:
        project.workspace.check_document(project.create_document(text), verify_fixes=False)
    return [name for name, _ in log if name]


@pytest.mark.parametrize(("text", "working", "failing"), EDITS.values(), ids=EDITS)
def test_edit_reaches_every_function_that_reads_it(project, text, working, failing):
    versions = [f"import kiln\n{text.replace('@', part)}" for part in (working, failing) * 2]
    assert [len(project.check_text(version)) for version in versions] == [0, 1, 0, 1]


def test_edit_of_an_imported_module_reaches_its_readers(project):
    document = project.create_document("import kiln, plan\n" + BAKE.format("plan.HEAT"))
    path = project.root / "plan.py"
    assert project.workspace.check_document(document) == []
    path.write_text("HEAT = 2000\n", encoding="utf-8")
    assert len(project.workspace.check_document(document)) == 1
    assert project.workspace.check_document(document, {str(path): "HEAT = 1\n"}) == []
    assert len(project.workspace.check_document(document)) == 1


def test_only_readers_of_an_edit_are_evaluated(project):
    text = (
        "import kiln\nLOW = 1\nHIGH = 2\ndef low():\n    kiln.fire(LOW)\n"
        "def high():\n    kiln.fire(HIGH)\ndef both():\n    low(), high()\n"
    )
    assert list_evaluated_functions(project, text) == ["low", "high", "both"]
    assert list_evaluated_functions(project, "\n\n" + text) == []
    text = text.replace("= 2", "= 3")
    assert list_evaluated_functions(project, text) == ["high", "both"]
    assert list_evaluated_functions(project, text + "def other():\n    pass\n") == ["other"]


def test_cancelled_check_keeps_its_finished_functions(project):
    text = "import kiln\n" + "".join(f"def f{n}():\n    kiln.fire({n})\n" for n in range(4))
    with log_standalone_evaluations() as log, pytest.raises(Cancelled):

        def cancel_after_two():
            if len(log) > 2:
                raise Cancelled

        project.workspace.check_document(project.create_document(text), {}, cancel_after_two)
    assert list_evaluated_functions(project, text) == ["f2", "f3"]


def test_hover_in_a_skipped_function_has_its_errors(project):
    text = "import kiln\ndef bake(value):\n    kiln.maybe_fail(value)\n    kiln.maybe_fail(0)\n"
    project.check_text(text)
    text = "\n" + text
    assert list_evaluated_functions(project, text) == []
    assert len(project.get_call_report(text, "maybe_fail(value").reachable_sites) == 1
    assert project.get_call_report(text, "maybe_fail(0") is None


def mutate_text(text, generator):
    """Return `text` after one random edit, which may also leave it half-typed."""
    lines, kind = text.split("\n"), generator.randrange(6)
    first, second = (generator.randrange(len(lines)) for _ in range(2))
    if kind == 0:
        del lines[first]
    elif kind == 1:
        lines.insert(first, lines[second])
    elif kind == 2:
        lines[first], lines[second] = lines[second], lines[first]
    elif kind == 3:
        lines[first] = lines[first][: generator.randrange(len(lines[first]) + 1)]
    elif tokens := list(re.finditer(r"\d+" if kind == 4 else r"\b[a-zA-Z_]\w*", text)):
        old, new = generator.choice(tokens), generator.choice(tokens)
        return text[: old.start()] + new[0] + text[old.end() :]
    return "\n".join(lines)


@pytest.mark.parametrize("blocks", list(iter_sections()))
def test_check_after_random_edits_equals_a_fresh_check(blocks, tmp_path, request):
    project = Project(
        tmp_path,
        libraries={name: text for kind, name, text in blocks if kind == "library"},
        files={name: text for kind, name, text in blocks if kind == "file"},
    )
    (text,) = (text for kind, _, text in blocks if not kind)
    generator = random.Random(request.node.name)
    with replay_every_call():
        for edit_count in range(MUTATION_COUNT + 1):
            document = project.create_document(text)
            findings = project.workspace.check_document(document)
            # A fresh check reads the libraries again, which is the slow part.
            if edit_count in (MUTATION_COUNT // 2, MUTATION_COUNT):
                assert findings == check_afresh(project, document)
            text = mutate_text(text, generator)
