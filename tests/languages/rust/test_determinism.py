"""Names, the order of functions, other functions and the caches change no finding."""

import random
import re

import pytest

from forewarn.base.types import Document
from forewarn.languages.rust.checker import file_analysis
from forewarn.languages.rust.semantics import text_index
from forewarn.languages.rust.syntax import outline
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests.languages.rust.projects import Project, require_rust_src
from tests.languages.rust.test_fixtures import FIXTURES, read_blocks

FUNCTION = re.compile(r"^(?:#\[[^\n]*\n)*fn (\w+)[^\n]*\{\n.*?^\}\n", re.M | re.S)
# Names that a heuristic could take for a test, a handler or a model.
NAME_STEMS = ["test_", "is_", "try_", "unwrap_or_", "fail_", "main_", "forewarn_", "_"]
EXPENSIVE_FUNCTION = """fn unrelated() {
    for row in 0..12usize {
        let text: Vec<String> = (0..8).map(|column| (row + column).to_string()).collect();
        text.iter().filter(|cell| cell.len() > 1).count();
    }
}
"""
each_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)


@pytest.fixture
def check_program(fixture, tmp_path, monkeypatch):
    """Check a text in a new workspace. Return its findings, and the steps of each function."""
    require_rust_src()
    project = Project(tmp_path, library=read_blocks(fixture, "rust library"))
    original = file_analysis.evaluate_standalone

    def check_text(text):
        steps = set()

        def count_steps(function, *arguments, **keywords):
            state = original(function, *arguments, **keywords)
            steps.add((function.label, state.budget.spent))
            return state

        monkeypatch.setattr(file_analysis, "evaluate_standalone", count_steps)
        document = project.write_main(text)
        return Workspace(project.root, Settings()).check_document(
            document, verify_fixes=False
        ), steps

    return check_text


def describe_findings(findings, text):
    """Describe each finding by the text of its line, which reordering preserves."""
    lines = text.split("\n")
    return sorted(
        (
            lines[finding.call.line - 1],
            finding.location.span.column,
            finding.certainty,
            finding.message,
            [(cause.name, cause.value) for cause in finding.causes],
            [fix.title for fix in finding.fixes],
        )
        for finding in findings
    )


@each_fixture
def test_order_and_unrelated_function_change_no_finding_or_step_count(fixture, check_program):
    text = read_blocks(fixture, "rust")
    functions = [match[0] for match in FUNCTION.finditer(text)]
    random.Random(fixture.stem).shuffle(functions)
    reordered = FUNCTION.sub("", text) + EXPENSIVE_FUNCTION + "".join(functions)
    (expected, expected_steps), (actual, steps) = map(check_program, (text, reordered))
    assert len(functions) > 3
    assert describe_findings(actual, reordered) == describe_findings(expected, text)
    assert {entry for entry in steps if entry[0] != "unrelated"} == expected_steps


@each_fixture
def test_renaming_functions_and_variables_changes_no_finding(fixture, check_program):
    text, generator = read_blocks(fixture, "rust"), random.Random(fixture.stem)
    declared = re.findall(r"(?:^fn|\blet(?: mut)?) ([a-z]\w+)\b(?!::)", text, re.M)
    # A name that is also a member, a path segment or a library's word has other meanings.
    reserved = {"mut", "ref", *re.findall(r"\w+", read_blocks(fixture, "rust library"))}
    reserved |= set(re.findall(r"(?:\.|::|\{|[ \t]fn )(\w+)", text))
    reserved |= set(re.findall(r"(\w+)(?:!|::)", text))
    names = {name: generator.choice(NAME_STEMS) + name for name in declared if name not in reserved}
    renamed = re.sub(r'"[^"\n]*"|\w+', lambda match: names.get(match[0], match[0]), text)
    expected, actual = (
        [(finding.call.line, finding.certainty, finding.message) for finding in findings]
        for findings, _ in map(check_program, (text, renamed))
    )
    assert len(names) > 3 and actual == expected


@each_fixture
def test_warm_cache_gives_same_findings_without_scanning(
    fixture, check_program, tmp_path, monkeypatch, stable_fingerprints
):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))
    text = read_blocks(fixture, "rust")
    cold = check_program(text)
    describe_members = outline._describe_members

    def reject_outlining(source, container):
        is_stored = isinstance(source, outline.OutlinedSource) and not (
            container and container.node
        )
        assert not is_stored, f"{source.file.path} was outlined again"
        return describe_members(source, container)

    monkeypatch.setattr(outline, "_describe_members", reject_outlining)
    monkeypatch.setattr(text_index, "_scan_text", lambda _: pytest.fail("a file was scanned again"))
    assert check_program(text) == cold


LIBRARY = """pub struct Tray;
mod methods { impl crate::Tray { pub fn fill(size: usize) { assert!(size > 0, "empty"); } } }
"""
PROGRAM = "fn main() {\n    shop::Tray::fill(0);\n}\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"Tray", b"Trap"),
        lambda _: b"",
    ],
    ids=["truncated", "altered", "empty"],
)
def test_damaged_cache_files_are_ignored(tmp_path, monkeypatch, stable_fingerprints, damage):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))
    project = Project(tmp_path, library=LIBRARY)
    expected = project.check_source(PROGRAM)
    cache_files = list(tmp_path.glob("cache/rust-*/*"))
    assert {path.parent.name for path in cache_files} == {"rust-outlines", "rust-scans"}
    for path in cache_files:
        path.write_bytes(damage(path.read_bytes()))
    actual = Workspace(project.root, Settings()).check_document(
        Document(str(project.main), PROGRAM)
    )
    assert actual == expected and [finding.message for finding in actual] == ["empty"]


def test_module_named_forewarn_is_user_code(tmp_path):
    text = "mod NAME {\n    pub fn fill() {\n\n        shop::Tray::fill(0);\n    }\n}\n"
    text += "fn main() {\n    NAME::fill();\n}\n"
    project = Project(tmp_path, library=LIBRARY)
    for name in ("helpers", "forewarn"):
        assert [
            finding.call.line for finding in project.check_source(text.replace("NAME", name))
        ] == [4]
