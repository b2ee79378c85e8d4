"""Pathological or unusually encoded source does not affect the analysis of other code."""

from pathlib import Path

import pytest

from forewarn.base.types import ForewarnError
from forewarn.languages.python.interpreter.budget_policy import BudgetPolicy
from forewarn.languages.python.modules import registry
from tests.languages.python.projects import Project

LIBRARY = "def rate(p):\n    if p > 1:\n        raise ValueError('café')\n"
PATHOLOGICAL_SOURCES = {
    "long chain": "x = " + " + ".join(["1"] * 900),
    "many branches": "def f(a):\n" + "".join(f"    if a == {n}: return {n}\n" for n in range(500)),
    "nested loops": "".join(" " * n + f"for v{n} in range(20):\n" for n in range(15))
    + " " * 15
    + "print(v0)",
    "endless recursion": "def f(n):\n    return f(n + 1) + f(n + 2)\nf(0)",
    "doubling tuple": "t = (1,)\n" + "t = (t, t)\n" * 60 + "print(t == (t, t), {t: 1}, f'{t}')",
    "doubling text": "s = 'ab'\n" + "s = s + s\n" * 60,
    "wide lists": "xs = [0]\n"
    + "xs = [xs] * 999\n" * 6
    + "print(sorted(xs), str(xs), xs == xs[:])",
    "list in itself": "xs = []\nxs.append(xs)\nprint(xs == [xs], str(xs))",
    "endless generator": "def g():\n    while True:\n        yield 1\nprint(sum(g()))",
}


@pytest.mark.parametrize("name", PATHOLOGICAL_SOURCES)
def test_pathological_source_preserves_other_findings(tmp_path, name):
    text = f"import lib\ndef later():\n    lib.rate(2)\n{PATHOLOGICAL_SOURCES[name]}\n"
    findings = Project(tmp_path, {"lib.py": LIBRARY}).check_text(text)
    assert [finding.location.span.line for finding in findings] == [3]


@pytest.mark.parametrize(
    "content",
    [
        LIBRARY.replace("\n", "\r\n").encode(),
        LIBRARY.replace("    ", "\t").encode("utf-8-sig"),
        ("# coding: latin-1\n" + LIBRARY).encode("latin-1"),
        (LIBRARY + "def newer[T](x: T): return t'{x}'\ntype Alias = int\n").encode(),
    ],
)
def test_library_analysis_is_independent_of_encoding(tmp_path, content):
    project = Project(tmp_path)
    (project.site_packages / "lib.py").write_bytes(content)
    assert [finding.message for finding in project.check_text("import lib\r\nlib.rate(2)\r\n")] == [
        "café"
    ]


def test_unreadable_library_is_opaque(tmp_path):
    project = Project(tmp_path, {"lib.py": LIBRARY})
    (project.site_packages / "junk.py").write_bytes(bytes(range(256)))
    assert len(project.check_text("import junk, lib\njunk.rate(2)\nlib.rate(2)\n")) == 1


def test_binary_file_is_rejected(tmp_path):
    with pytest.raises(ForewarnError, match="null byte"):
        Project(tmp_path).check_text("x = 1\0")


def test_type_checking_star_imports_are_not_read(tmp_path, monkeypatch):
    lazy = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from .vast import *\n"
    project = Project(tmp_path, {"lazy/__init__.py": lazy, "lazy/vast.py": "size = 1\n"})
    read_paths, read_source = [], registry.read_source
    monkeypatch.setattr(
        registry, "read_source", lambda path: read_paths.append(path) or read_source(path)
    )
    project.check_text("import lazy\nhasattr(lazy, 'size')\n")
    assert [Path(path).name for path in read_paths if "lazy" in Path(path).parts] == ["__init__.py"]


def test_each_error_renews_the_budget_of_its_function(tmp_path):
    deep_guard = "def deep(p):\n" + "    p = abs(p)\n" * 400 + "    rate(p)\n"
    text = "import lib\ndef job():\n" + "    lib.deep(2)\n" * 10
    assert len(Project(tmp_path, {"lib.py": LIBRARY + deep_guard}).check_text(text)) == 10


def test_loop_does_not_repeat_expensive_calls_after_an_overrun(tmp_path, monkeypatch):
    budgets, create_budget = [], BudgetPolicy.__init__
    monkeypatch.setattr(
        BudgetPolicy, "__init__", lambda self, *a: budgets.append(self) or create_budget(self, *a)
    )
    work = "def work(seed):\n" + "    seed = abs(seed)\n" * 150
    calls = "".join(f"        lib.work(seed + {number})\n" for number in range(20))
    text = f"import lib\ndef job():\n    for seed in range(9):\n{calls}    lib.rate(2)\n"
    assert len(Project(tmp_path, {"lib.py": LIBRARY + work}).check_text(text)) == 1
    steps_per_iteration = 20 * 300
    assert steps_per_iteration < max(b.total_steps for b in budgets) < 2 * steps_per_iteration
