"""A check after an edit re-evaluates few functions, and matches a full check."""

import random

import pytest

from forewarn.base.read_set import record_reads
from forewarn.base.types import Document
from forewarn.languages.rust import analyzer
from forewarn.languages.rust.checker import file_analysis
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests.languages.rust.projects import Project, create_manifest, write_files
from tests.languages.rust.test_environment import REGISTRY, create_lock_file

LIBRARY = """
pub fn batch(size: usize, mode: &str) {
    assert!(size > 0, "size must be positive");
    if mode != "zeros" && mode != "reflect" {
        panic!("unknown mode {mode}");
    }
}

pub fn open(size: usize) -> Result<usize, String> {
    if size == 0 { Err("empty".to_string()) } else { Ok(size) }
}
"""
PROGRAM = """mod sizes;
const SIZE: usize = 1;
fn size() -> usize {
    1
}
fn through_a_helper() {
    shop::batch(size(), "zeros");
}
fn passes_up() -> Result<usize, String> {
    let size = shop::open(0)?;
    Ok(size)
}
fn handles() {
    passes_up().is_err();
}
fn misspelt() {
    shop::batch(SIZE, "zero");
    shop::batch(LATE, MODE);
}
fn nests() {
    const INNER: usize = 1;
    fn inner() {
        shop::batch(INNER, "zeros");
    }
    shop::batch(sizes::OTHER, "zeros");
}
const LATE: usize = 1;
const MODE: &str = "reflekt";
"""
# Each edit is reverted if it is already applied.
EDITS = [
    ("    1\n}", "    let size = 0;\n    size\n}"),
    ("SIZE: usize = 1", "SIZE: usize = 0"),
    ("LATE: usize = 1", "LATE: usize = 0"),
    ("INNER: usize = 1", "INNER: usize = 0"),
    ("passes_up().is_err();", "passes_up().unwrap();"),
    ("shop::open(0)", "shop::open(\n        2,\n    )"),
    ('SIZE, "zero")', 'SIZE, "zeros")'),
    ("fn handles() {\n    p", "fn handles() {\n    shop::batch(\n    p"),
    ("    Ok(size)\n", "    Ok(size) /*\n"),
    ("    shop::batch(size()", "}\nfn split() {\n    shop::batch( size()"),
    ("const LATE", "\n// A comment.\nconst LATE"),
    ("fn size() -> usize", "fn size(_: u8) -> usize"),
    ("fn nests() {\n", "fn nests() {\n    let _ = MODE;\n"),
    ("fn through_a_helper", "#[should_panic]\nfn through_a_helper"),
    ("    fn inner", "    use sizes::shadow as shop; fn inner"),
]
SIZES = "pub const OTHER: usize = %d;\npub mod shadow { pub fn batch(_: usize, _: &str) {} }\n"
MANIFEST = create_manifest("app", '[dependencies]\nshop = { path = "../shop", features = [%s] }')
STRICT_LIBRARY = LIBRARY.replace("size > 0", 'size > if cfg!(feature = "strict") { 1 } else { 0 }')
# The versions of each other file, by its path from the package. None is an absent file.
FILE_VERSIONS = {
    "src/sizes.rs": [SIZES % 0, SIZES % 1, None, SIZES % 1 + "fn f() { crate::passes_up().ok(); }"],
    "src/sizes/mod.rs": [SIZES % 0, None],
    "Cargo.toml": [MANIFEST % "", MANIFEST % '"strict"'],
    "../shop/src/lib.rs": [LIBRARY, STRICT_LIBRARY, "\n" + LIBRARY.replace("== 0", "== 2")],
}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, library=LIBRARY)
    write_files(project.root, {"src/sizes.rs": "pub const OTHER: usize = 1;"})
    return project


@pytest.fixture
def evaluated_names(monkeypatch):
    names, original = [], analyzer.evaluate_standalone

    def record_evaluation(function, *rest):
        names.append(function.name)
        return original(function, *rest)

    for module in (analyzer, file_analysis):
        monkeypatch.setattr(module, "evaluate_standalone", record_evaluation)
    return names


@pytest.mark.parametrize("seed", range(2))
def test_long_lived_analyzer_matches_fresh_one_after_random_edits(project, seed):
    features = "[features]\nstrict = []"
    write_files(project.root, {"../shop/Cargo.toml": create_manifest("shop", features)})
    generator, text, open_texts, seen = random.Random(seed), PROGRAM, {}, set()
    for _ in range(40):
        if generator.random() < 0.6:
            old, new = generator.choice(EDITS)
            text = text.replace(new, old) if new in text else text.replace(old, new)
        else:
            name, versions = generator.choice(list(FILE_VERSIONS.items()))
            path, content = (project.root / name).resolve(), generator.choice(versions)
            open_texts.pop(str(path), None)
            if content is None:
                path.unlink(missing_ok=True)
            elif name.endswith(".rs") and generator.random() < 0.3:
                open_texts[str(path)] = content
            else:
                write_files(project.root, {name: content})
        is_saved = generator.random() < 0.5
        document = project.write_main(text) if is_saved else Document(str(project.main), text)
        line = text[: text.index("shop::batch(LATE")].count("\n") + 1
        actual, expected = (
            (
                workspace.check_document(document, open_texts),
                workspace.analyze_call_at(document, line, 11, open_texts),
            )
            for workspace in (project.workspace, Workspace(project.root, Settings()))
        )
        assert actual == expected, text
        seen.add(tuple(actual[0]))
    assert len(seen) > 15


def test_fix_becomes_unsafe_when_another_function_reads_its_constant(project):
    edited = PROGRAM.replace("    1\n}", "    let _ = MODE;\n    1\n}")
    fixes = [project.check_source(text)[-1].fixes[0] for text in (PROGRAM, edited)]
    assert [fix.applicability for fix in fixes] == ["safe", "unsafe"]


def test_edit_to_registry_file_reaches_long_lived_analyzer(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "home"))
    package = tmp_path / "home/registry/src/index/shop-1.0.0"
    write_files(package, {"Cargo.toml": create_manifest("shop"), "src/lib.rs": LIBRARY})
    project = Project(tmp_path, 'shop = "1"')
    lock_file = create_lock_file(("app", "1.0.0", "", "shop"), ("shop", "1.0.0", REGISTRY))
    text = 'fn main() { shop::batch(1, "zeros"); }'
    assert project.check_source(text.replace("1", "0")) == []
    write_files(project.root, {"Cargo.lock": lock_file})
    assert len(project.check_source(text.replace("1", "0"))) == 1
    assert project.check_source(text) == []
    write_files(package, {"src/lib.rs": "\n" + LIBRARY.replace("size > 0", "size > 1")})
    assert [finding.site.line for finding in project.check_source(text)] == [4]


@pytest.mark.parametrize(
    "name",
    [
        "../shop/src/lib.rs",
        "../shop/Cargo.toml",
        "Cargo.lock",
        ".cargo/config.toml",
        "src/sizes.rs",
    ],
)
@pytest.mark.parametrize("previous_check_count", [0, 1])
def test_check_records_its_reads_also_from_caches(project, name, previous_check_count):
    document = project.write_main(PROGRAM)
    for _ in range(previous_check_count + 1):
        with record_reads() as reads:
            assert any(finding.fixes for finding in project.workspace.check_document(document))
    write_files(project.root, {"../unrelated/src/lib.rs": ""})
    assert reads.is_current()
    write_files(project.root, {name: "\n"})
    assert not reads.is_current()


def test_only_edited_function_and_callers_are_reevaluated(project, evaluated_names):
    before = project.check_source(PROGRAM)
    evaluated_names.clear()
    assert project.check_source(PROGRAM) == before
    assert evaluated_names == []
    after = project.check_source(PROGRAM.replace(*EDITS[0]))
    assert evaluated_names == ["size", "through_a_helper"]
    assert len(after) == len(before) + 1
    assert after[-1].fixes[0].edits[0].location.span.line == PROGRAM.count("\n") + 1


def test_comments_between_items_and_edits_to_two_bodies_keep_other_outcomes(
    project, evaluated_names
):
    project.check_source(PROGRAM)
    edited = PROGRAM.replace("fn misspelt", "\n/// A comment.\nfn misspelt")
    edited = edited.replace("const MODE", "// A comment.\n\nconst MODE")
    edited = edited.replace(*EDITS[0]).replace(*EDITS[3])
    evaluated_names.clear()
    findings = project.check_source(edited)
    assert evaluated_names == ["size", "through_a_helper", "nests", "inner"]
    assert findings == Workspace(project.root, Settings()).check_document(
        project.write_main(edited)
    )


def test_blank_line_in_string_constant_is_an_edit(project):
    text = 'const MODE: &str = "a\n";\nfn main() {\n    shop::batch(1, MODE);\n}\n'
    for mode in ("a\n", "a\n\n", "a\n// b\n"):
        findings = project.check_source(text.replace("a\n", mode))
        assert [finding.message for finding in findings] == [f"unknown mode {mode}"]


def test_hover_is_evaluated_once_and_only_on_calls(project, evaluated_names):
    document = project.write_main(PROGRAM)
    first, second = (project.workspace.analyze_call_at(document, 17, column) for column in (11, 12))
    assert first == second and first.callee == "batch"
    assert project.workspace.analyze_call_at(document, 17, 18) is None
    assert evaluated_names == ["misspelt"]
