"""Findings depend on what the code does: not on names, order, earlier checks or a cache."""

import ast
import itertools
import random
from pathlib import Path

import pytest

from forewarn.base.types import Document
from forewarn.languages.python.interpreter import budget_policy
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.languages.python.program_variants import create_variant, list_findings
from tests.languages.python.projects import Project
from tests.languages.python.test_fixtures import iter_sections

FORECAST = Path(__file__).parents[3] / "benchmarks" / "inputs" / "forecast.py"
PLANTED_MISTAKES = {
    'sep=";", decimal=","': 'sep=";", delimiter=","',
    "nn.GELU()": "nn.Dropout(1.5)",
    'reduction="mean"': 'reduction="average"',
}
MERGING_FUNCTION = """
def NAME():
    left = pd.DataFrame({"key": [1, 2], "x": [3, 4]})
    right = pd.DataFrame({"key": [1, 2], "y": [5, 6]})
    assert pd.merge(left, right, on="key", left_on="key") is not None
    records = pd.DataFrame({"key": [1, 2]}).to_dict(orient="rows")
    np.testing.assert_equal(records, [])
"""
GUARD = "def require_empty(items):\n    if len(items):\n        raise ValueError(len(items))\n"
# Each library, with the attributes that programs read from it.
ORDER_SENSITIVE_LIBRARIES = {
    "write to another object": (
        "class Box:\n    items = (1,)\n"
        "def install(cls):\n    setattr(Box, 'it' + 'ems', (1, 2))\n    return (1,)\n"
        "plugin = install(Box)\n",
        ["Box.items", "plugin"],
    ),
    "object with two names": ("first = second = [1]\nsecond.append(2)\n", ["first", "second"]),
    "name that is deleted": (
        "work = [1]\nearly = tuple(work)\nwork.append(2)\n"
        "first = tuple(work)\nsecond = tuple(work)\ndel work\n",
        ["early", "first", "second"],
    ),
    "cycle through an undecided branch": (
        "import os\ndef create():\n    if os.getpid() < 0:\n        id(second)\n    return (1,)\n"
        "first = create()\nsecond = first + (2,)\n",
        ["first", "second"],
    ),
    "cycle through a mutation": (
        "class Box:\n    def __len__(self):\n        return 1\n"
        "shared = Box()\nBox.default = shared\n",
        ["Box.default", "shared"],
    ),
    "long chain of names": (
        "v0 = (1,)\n" + "".join(f"v{n + 1} = v{n} + ()\n" for n in range(150)),
        ["v50", "v100", "v150"],
    ),
    "long chain of assignments": (
        "v = (1,)\n" + "v = v + ()\n" * 1_000 + "middle = v\n" + "v = v + ()\n" * 1_000,
        ["middle", "v"],
    ),
}


@pytest.mark.parametrize("blocks", list(iter_sections()))
def test_fixture_variant_has_the_same_findings(blocks, tmp_path, request):
    libraries = {name: text for kind, name, text in blocks if kind == "library"}
    files = {name: text for kind, name, text in blocks if kind == "file"}
    (text,) = (text for kind, _, text in blocks if not kind)
    check_text = Project(tmp_path, libraries, files).check_text
    variant = create_variant(text, random.Random(request.node.name), " ".join(files.values()))
    found = list_findings(check_text, variant)
    assert found == list_findings(check_text, ast.parse(text)), ast.unparse(variant)


def test_realistic_variant_has_the_same_findings(tmp_path, monkeypatch):
    settings = Settings(python=str(prerequisites.require_large_python()))
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))
    (root := tmp_path / "project").mkdir()
    text = FORECAST.read_text(encoding="utf-8")
    for correct, mistaken in PLANTED_MISTAKES.items():
        assert correct in text
        text = text.replace(correct, mistaken)
    text += "".join(MERGING_FUNCTION.replace("NAME", n) for n in ("verify_merge", "test_merge"))

    def create_checker():
        workspace = Workspace(root, settings)
        return lambda text: workspace.check_document(Document(str(root / "app.py"), text))

    check_text = create_checker()
    expected = list_findings(check_text, ast.parse(text))
    assert len(expected) == len(PLANTED_MISTAKES) + 4
    # With the libraries' state from that check, and then with only its cache on disk.
    for seed, check in enumerate((check_text, create_checker())):
        assert list_findings(check, create_variant(text, random.Random(seed))) == expected


@pytest.mark.parametrize("name", ORDER_SENSITIVE_LIBRARIES)
def test_library_values_do_not_depend_on_earlier_checks(name, tmp_path):
    library, attributes = ORDER_SENSITIVE_LIBRARIES[name]
    outcomes = []
    for index, order in enumerate(itertools.permutations(attributes)):
        project = Project(tmp_path / str(index), {"lib.py": library + GUARD})
        findings = (project.check_text(f"import lib\nlib.require_empty(lib.{a})\n") for a in order)
        messages = ([finding.message for finding in found] for found in findings)
        outcomes.append(dict(zip(order, messages, strict=True)))
    assert all(outcome == outcomes[0] for outcome in outcomes)
    assert any(outcomes[0].values())


def test_function_steps_ignore_names_and_layout():
    compact, spread = (
        ast.parse(text).body[0]
        for text in (
            "def test_it(): return f(1, g(2))",
            'def other():\n    """Text."""\n\n    # Comment.\n    return f(\n1,\ng(2),\n)',
        )
    )
    assert budget_policy.get_function_steps(compact) == budget_policy.get_function_steps(spread)
