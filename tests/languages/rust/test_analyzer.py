import pytest

from forewarn.base.positions import LineIndex
from forewarn.base.types import Document, Frame
from tests.languages.rust.projects import Project, write_files

LIBRARY = """
/// Makes a batch.
///
/// # Panics
///
/// If [`size`](Self) is zero.
///
/// # Examples
pub fn batch(size: usize, mode: &str) {
    assert!(size > 0, "size must be positive");
    check(mode);
}

fn check(mode: &str) {
    if mode != "zeros" && mode != "reflect" {
        panic!("unknown mode {mode}");
    }
}

pub fn harmless(_size: usize) {}
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, library=LIBRARY)


def create_main(*lines):
    return "fn main() {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def list_finding_lines(findings):
    return [finding.location.span.line for finding in findings]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_finding_is_at_argument_with_cause_and_site(project, newline):
    text = create_main("let n = 0;", '/* é😀 */ shop::batch(n, "zeros");').replace("\n", newline)
    (finding,) = project.check_source(text)
    assert LineIndex(text).get_text(finding.location.span) == "n"
    assert (finding.error_class, finding.site.short_path, finding.site.line) == (
        "panic",
        "shop/src/lib.rs",
        10,
    )
    assert [(cause.name, cause.value, cause.location.span.line) for cause in finding.causes] == [
        ("size", "0", 2)
    ]


def test_misspelled_option_is_fixed_and_program_runs(project):
    text = create_main('let mode = "reflct";', "shop::batch(1, mode);")
    (finding,) = project.check_source(text)
    fixed = LineIndex(text).apply_edits(finding.fixes[0].edits)
    assert fixed == text.replace("reflct", "reflect")
    assert project.check_source(fixed) == []
    assert project.run_cargo("run", "--offline").returncode == 0


def test_hover_omits_sites_unreachable_with_given_arguments(project):
    report = project.get_call_report("fn f(mode: &str) { shop::batch(1, mode); }", "batch")
    assert [
        (str(reachable.site.templates[0]), reachable.depth) for reachable in report.reachable_sites
    ] == [("unknown mode {mode}", 1)]
    assert (report.package, report.version, report.is_complete) == ("shop", "1.0.0", True)
    assert report.notes == (("Panics", "If `size` is zero."),)
    assert project.get_call_report(create_main("shop::harmless(0);"), "harmless") is None


def test_function_is_found_by_path(project):
    report = project.workspace.analyze_symbol("shop::batch")
    assert [reachable.site.line for reachable in report.reachable_sites] == [10, 16]


def test_callers_include_only_calls_that_reach_site(project):
    text = "fn f(n: usize, mode: &str) {\n" + 'shop::batch(n, "zeros");\nshop::batch(n, mode);\n}'
    site = project.workspace.analyze_symbol("shop::batch").reachable_sites[1].site
    project.write_main(text)
    assert [frame.line for frame in project.workspace._find_callers(site)] == [3]


def test_frame_column_selects_call(project):
    text = create_main("let x = a.first(1).second(2).third();")
    call, statement = project.workspace.find_failing_span(
        project.write_main(text), Frame("", 2, column=24)
    )
    assert LineIndex(text).get_text(call) == "a.first(1).second(2)"
    assert LineIndex(text).get_text(statement).startswith("let x")


@pytest.mark.parametrize(
    "incomplete_line", ["let a = shop::batch(1,", "let b = ", "foo.", "if x {", 'let s = "abc']
)
def test_incomplete_line_does_not_affect_other_lines(project, incomplete_line):
    failing_call = 'shop::batch(0, "zeros");'
    assert list_finding_lines(
        project.check_source(
            create_main(failing_call, incomplete_line, failing_call)
            + f"fn other() {{ {failing_call} }}"
        )
    ) == [
        2,
        4,
        6,
    ]


def test_incomplete_line_invalidates_referenced_variables(project):
    assert (
        project.check_source(
            create_main("let n = 0;", "let n = grow(n,", 'shop::batch(n, "zeros");')
        )
        == []
    )


@pytest.mark.parametrize(
    "pathological_code",
    [
        "(" * 20_000 + "1" + ")" * 20_000 + ";",
        "{" * 20_000 + "}" * 20_000,
        "1" + " + 1" * 20_000 + ";",
        "vec![" * 5_000 + "]" * 5_000 + ";",
        "let x: " + "Vec<" * 5_000 + "u8" + ">" * 5_000 + ";",
        "let " + "(" * 5_000 + "x" + ",)" * 5_000 + " = y;",
        "macro_rules! m { ($($t:tt)*) => { m!($($t)* $($t)*) } } m!(a);",
        "macro_rules! m { () => { m!(); m!(); } } m!();",
        "fn r<T>(x: T) { r((x, 1)); r(&x) } r(1);",
        "use a::*; mod a { pub use super::*; pub use self::b as c; pub use self::c as b; } a::b();",
        "let x = 1;" + "let x = (x, x); let x = Some(x);" * 60,
        "let v = vec![0; 1 << 40]; for _ in 0..u64::MAX { 2u64.pow(4_000_000_000); }",
        "const A: u8 = B; const B: u8 = A; type T = T; let _: T = A;",
    ],
    ids=lambda code: code[:24],
)
def test_exceeding_limits_affects_only_one_function(project, pathological_code):
    text = f'fn hard() {{ {pathological_code} }}\nfn easy() {{ shop::batch(0, "zeros"); }}'
    assert list_finding_lines(project.check_source(text)) == [2]


def test_modules_are_read_from_open_documents_and_from_changed_dependencies(project):
    write_files(project.root, {"src/sizes.rs": "pub const SIZE: usize = 1;"})
    document = project.write_main(
        "mod sizes;\n" + create_main('shop::batch(sizes::SIZE, "zeros");')
    )
    unsaved = {str(project.root / "src/sizes.rs"): "pub const SIZE: usize = 0;"}
    assert project.workspace.check_document(document) == []
    assert list_finding_lines(project.workspace.check_document(document, unsaved)) == [3]
    write_files(project.root.parent, {"shop/src/lib.rs": "pub fn batch(_: usize, _: &str) {}"})
    assert project.workspace.check_document(document, unsaved) == []


def test_file_is_checked_as_module_of_its_crate(project):
    write_files(project.root, {"src/jobs/mod.rs": "mod train;", "src/jobs/train.rs": ""})
    project.write_main("const SIZE: usize = 0; mod jobs;")
    text = 'struct T; impl T { fn run(&self) { shop::batch(crate::SIZE, "zeros") } }'
    assert list_finding_lines(
        project.workspace.check_document(Document(str(project.root / "src/jobs/train.rs"), text))
    ) == [1]


def test_hover_during_check_does_not_change_findings(project):
    document = project.write_main(
        create_main('for _ in 0..9 { shop::batch(1, "zeros"); }' * 9, 'shop::batch(0, "zeros");')
    )
    newer = Document(document.path, "fn f(n: usize) { shop::batch(n, n) }")
    hovers = []

    def request_hover():
        hovers.append(project.workspace.analyze_call_at(newer, 1, 25))

    assert list_finding_lines(
        project.workspace.check_document(document, check_cancelled=request_hover)
    ) == [3]
    assert len(hovers) > 1 and all(hovers)


def test_stub_method_of_disabled_backend_is_not_reported(tmp_path):
    # Like candle's Metal storage: the user's value selects a backend whose methods all fail.
    library = """
    pub struct Metal;
    impl Metal { pub fn load(&self) -> Result<u8, String> { Err("not compiled".to_string()) } }
    pub fn load(device: u8) -> Result<u8, String> {
        if device == 1 { Metal.load() } else { Err("no such device".to_string()) }
    }"""
    text = create_main("shop::load(1).unwrap();", "shop::load(2).unwrap();")
    assert list_finding_lines(Project(tmp_path, library=library).check_source(text)) == [3]


@pytest.mark.parametrize("number", ["0x110000u32", "-1i32"])
def test_invalid_code_point_casts_to_unknown_char(tmp_path, number):
    library = "pub fn digit(c: char) { assert!(c == '0', \"{c} is no digit\") }"
    text = create_main(f"shop::digit(({number}) as char);", "shop::digit(65u8 as char);")
    findings = Project(tmp_path, library=library).check_source(text)
    assert [finding.message for finding in findings] == ["A is no digit"]


def test_library_parsing_handles_raw_strings_and_line_endings(tmp_path):
    library = """
/// Holds `}` and "quotes".
pub struct Tray;
const SAMPLE: &str = r#"
fn sample() {
    let text = "{";
}
"#;
impl Tray {
    /// Documented.
    pub fn fill(size: usize) {
        let _ = r#"
    }
        "#;
        inner::check(size)
    }
}
mod inner {
    pub fn check(size: usize) {
        assert!(size > 0, "empty");
    }
}
"""
    for name, text in (("unix", library), ("windows", library.replace("\n", "\r\n"))):
        findings = Project(tmp_path / name, library=text).check_source(
            create_main("shop::Tray::fill(0);")
        )
        assert [(finding.message, finding.site.line) for finding in findings] == [("empty", 20)]


def test_impl_is_found_in_module_with_path_attribute(tmp_path):
    library = {
        "src/lib.rs": "pub mod units;",
        "src/units.rs": '#[path = "units_int.rs"] mod int;\npub trait Unit { fn halve(self); }',
        "src/units_int.rs": "impl super::Unit for u8 {\n"
        '    fn halve(self) { assert!(self % 2 == 0, "odd"); }\n}',
    }
    text = "fn main() { shop::units::Unit::halve(3u8); }"
    assert [
        finding.message for finding in Project(tmp_path, library=library).check_source(text)
    ] == ["odd"]


def test_recursive_type_macro_affects_only_its_type(tmp_path):
    library = """macro_rules! endless { () => { (endless!(), endless!()) }; }
pub fn fill(count: u8, _: Option<endless!()>) { assert!(count > 0, "empty"); }"""
    text = "fn main() { shop::fill(0, None); }"
    assert [
        finding.message for finding in Project(tmp_path, library=library).check_source(text)
    ] == ["empty"]
