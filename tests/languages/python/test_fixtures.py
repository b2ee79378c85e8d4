"""Runs the Markdown files in fixtures/, one for each part of the evaluator.

Each `##` section is a program. A block that starts with `# library: NAME` is installed, one that
starts with `# file: NAME` is in the project, and the other is checked. Blocks above the first
section belong to all of them. A comment `# certain: CLASS` or `# possible: CLASS` expects a finding
on its line, then `| TEXT` part of its message and `-> TITLE` its first fix. Any other one fails.
The program is also run, and each certain finding at its top level must really be raised.
"""

import ast
import re
import sys
from pathlib import Path

import pytest

from tests.languages.python.projects import Project

BLOCK = re.compile(r"```python\n(?:# (library|file): (\S+)\n)?(.*?)```", re.DOTALL)
EXPECTED = re.compile(r"# (certain|possible): (\w+)(?: \| (.*?))?(?: -> (.*))?$")


def iter_sections():
    for path in sorted(Path(__file__).with_name("fixtures").glob("*.md")):
        shared, *parts = re.split(r"^## ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for part in parts:
            title = part.partition("\n")[0]
            yield pytest.param(BLOCK.findall(shared + part), id=f"{path.stem}: {title}")


def collect_raised_classes(project, text, monkeypatch):
    """Execute `text`, and map each top-level statement's lines to the class that it raises."""
    monkeypatch.syspath_prepend(project.site_packages)
    monkeypatch.syspath_prepend(project.root)
    loaded, namespace, raised = set(sys.modules), {"__name__": "__main__"}, {}
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            lines = ()
        else:
            lines = range(statement.lineno, statement.end_lineno + 1)
        try:
            exec(compile(ast.Module([statement], []), "app.py", "exec"), namespace)
            raised.update(dict.fromkeys(lines))
        except (Exception, SystemExit) as error:
            raised.update(dict.fromkeys(lines, type(error).__name__))
    for name in set(sys.modules) - loaded:
        if str(project.root.parent) in repr(sys.modules[name]):
            del sys.modules[name]
    return raised


@pytest.mark.parametrize("blocks", list(iter_sections()))
def test_findings_match_fixture_expectations(blocks, tmp_path, monkeypatch):
    project = Project(
        tmp_path,
        libraries={name: text for kind, name, text in blocks if kind == "library"},
        files={name: text for kind, name, text in blocks if kind == "file"},
    )
    (text,) = (text for kind, _, text in blocks if not kind)
    lines = enumerate(text.split("\n"), 1)
    expected = {number: match for number, line in lines if (match := EXPECTED.search(line))}
    findings = {finding.location.span.line: finding for finding in project.check_text(text)}

    assert {n: (f.certainty, f.error_class) for n, f in findings.items()} == {
        n: match.group(1, 2) for n, match in expected.items()
    }
    raised = collect_raised_classes(project, text, monkeypatch)
    for number, match in expected.items():
        certainty, error_class, message, fix = match.groups()
        assert (message or "") in findings[number].message
        if fix:
            assert [proposal.title for proposal in findings[number].fixes][:1] == (
                [] if fix == "none" else [fix]
            )
        if certainty == "certain":
            assert raised.get(number, error_class) == error_class
