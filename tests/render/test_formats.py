import json
import subprocess
from dataclasses import replace

import pytest

from forewarn.base.types import (
    AnalysisWarning,
    Cause,
    Edit,
    EnvironmentReport,
    Finding,
    Fix,
    Location,
    Site,
    Span,
)
from forewarn.languages.python.syntax.documents import read_document
from forewarn.render.diff import create_patch
from forewarn.render.github import format_workflow_commands
from forewarn.render.json import serialize_findings
from forewarn.render.locations import SourceCache
from forewarn.render.sarif import build_sarif_log
from forewarn.render.text import Style, format_finding, sanitize_text
from forewarn.render.warnings import summarize_warnings
from forewarn.service.source_files import detect_encoding
from tests import prerequisites
from tests.cli.support import make_notebook, write_files

CODE = "width = 100\nattend(width, heads)"
SITE = Site("nets", "2.0", "/env/nets/a.py", "nets/a.py", 9, 9, "attend", "ValueError", (), "")


@pytest.fixture
def sources(tmp_path, monkeypatch):
    files = {"a, b.py": CODE, "n.ipynb": make_notebook(*CODE.split("\n"))}
    monkeypatch.chdir(write_files(tmp_path, files))
    return SourceCache(read_document)


@pytest.fixture
def make_finding(tmp_path):
    def create_finding(name="a, b.py", **changes):
        location = Location(str(tmp_path / name), Span(2, 8, 2, 13))
        cause = Cause("dim", "100", Location(location.path, Span(1, 9, 1, 12)))
        finding = Finding(
            location, Span(2, 1, 2, 21), "certain", "ValueError", "bad dim", SITE, (cause,)
        )
        fixes = (Fix("Use 96", (Edit(location, "96"),), "safe"),)
        return replace(finding, other_arguments=(Span(2, 15, 2, 20),), fixes=fixes, **changes)

    return create_finding


def test_text_shows_excerpt_and_notes(make_finding, sources):
    assert format_finding(make_finding(), sources, Style(use_color=False)).splitlines() == [
        "a, b.py:2:8: error: ValueError: bad dim",
        "    2 | attend(width, heads)",
        "      |        ^^^^^  ^^^^^",
        "  because dim = 100 (a, b.py:1)",
        "  raised at nets/a.py:9 (nets 2.0)",
        "  fix: Use 96",
    ]


def test_carets_align_after_tabs_wide_characters_and_escapes(make_finding, sources, tmp_path):
    write_files(tmp_path, {"w.py": "#\n\t幅\x1b=at(width, heads)"})
    rows = format_finding(make_finding("w.py"), sources, Style(use_color=False)).splitlines()
    assert rows[1:3] == [
        r"    2 |     幅\x1b=at(width, heads)",
        "      | " + " " * 14 + "^^^^^  ^^^^^",
    ]


def test_notebook_finding_includes_cell_number(make_finding, sources):
    finding = make_finding("n.ipynb")
    text = format_finding(finding, sources, Style(use_color=False))
    assert text.startswith("n.ipynb:cell 2:1:8: error")
    assert "    1 | attend" in text
    (row,) = serialize_findings([finding], {}, sources)["findings"]
    assert (row["cell"], row["line"], row["fixes"][0]["edits"][0]["line"]) == (2, 1, 1)
    assert "at n.ipynb:cell 2:1" in format_workflow_commands([finding], {}, sources)
    assert b"# +++ b/n.ipynb:cell 2\n# @@ -1 +1 @@\n# -attend(width" in create_patch(
        [finding], sources, detect_encoding
    )


def test_sanitize_text_escapes_control_characters():
    assert sanitize_text("a\x1b[2J\x9b\r\u202eb\r\n\té") == "a\\x1b[2J\\x9b\\r\\u202eb\n\té"


def test_annotation_cannot_inject_workflow_command(make_finding, sources):
    (line,) = format_workflow_commands(
        [make_finding(message="5%\n::stop::")], {}, sources
    ).splitlines()
    assert line.startswith(
        "::error file=a%2C b.py,line=2,endLine=2,col=8,endColumn=12,"
        "title=forewarn%3A will raise ValueError::ValueError: 5%25%0A::stop::%0Abecause"
    )


def test_sarif_escapes_message_and_uri(make_finding, sources):
    (result,) = build_sarif_log([make_finding(message="[a](http://b) {0}")], {}, sources)["runs"][
        0
    ]["results"]
    assert result["message"]["text"].startswith(r"ValueError: \[a\](http://b) {{0}}")
    location = result["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "a%2C%20b.py"
    assert location["region"] == {"startLine": 2, "startColumn": 8, "endLine": 2, "endColumn": 13}


def test_sarif_conforms_to_schema(make_finding, sources):
    import jsonschema

    schema = prerequisites.require_path(
        "FOREWARN_TEST_SARIF_SCHEMA", "the JSON schema of SARIF 2.1.0"
    )
    findings = [make_finding(), make_finding("n.ipynb", certainty="possible", site=None)]
    reported = [AnalysisWarning("unresolved-import", "torch", findings[0].location.path, 1)]
    warnings = summarize_warnings({EnvironmentReport("python", "", (), ("a",)): reported}, sources)
    log = build_sarif_log(findings, {"/elsewhere/x.py": "binary"}, sources, warnings)
    jsonschema.validate(log, json.loads(schema.read_bytes()))


@pytest.mark.parametrize("code", [CODE, CODE.replace("\n", "\r\n") + "\r\n"])
def test_patch_applies_with_git(make_finding, sources, tmp_path, code):
    (tmp_path / "a, b.py").write_bytes(code.encode())
    text = create_patch([make_finding(), make_finding()], sources, detect_encoding)
    subprocess.run([prerequisites.require_program("git"), "apply"], input=text, check=True)
    assert (tmp_path / "a, b.py").read_bytes() == code.replace("(width", "(96").encode()
