"""Each file in fixtures/ is a library and its caller, in fenced blocks between explanations.

Blocks marked `rust library` make up the crate `shop`, and those marked `rust` its caller. A comment
`//~ certain: MESSAGE` or `//~ possible: MESSAGE` expects that finding on its line, and no other
line may have one. Each function without parameters is also compiled and run: it must fail, with the
same message, if and only if it has a certain finding or the comment `//~ fails`.
"""

import re
import subprocess
from pathlib import Path

import pytest

from tests import prerequisites
from tests.languages.rust.projects import Project, require_rust_src

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("*.md"))
EXPECTATION = re.compile(r"//~ (certain|possible): (.*)")
RUNNER = """
fn main() {
    std::panic::set_hook(Box::new(|info| print!("{:?}", info.payload_as_str().unwrap_or(""))));
    %s
}
"""


def read_blocks(fixture, kind):
    return "\n".join(
        re.findall(rf"^```{kind}\n(.*?)^```$", fixture.read_text("utf-8"), re.M | re.S)
    )


def find_runnable_functions(caller):
    for text in re.findall(r"^fn \w+\(\)[^\n]*\{\n.*?^\}$", caller, re.M | re.S):
        header = text.partition("\n")[0]
        if "->" not in header or "-> Result<()," in header:
            yield header[3:].partition("(")[0], "->" in header, text


def assert_expected_findings(fixture, directory):
    caller = read_blocks(fixture, "rust")
    lines = caller.split("\n")
    findings = Project(directory, library=read_blocks(fixture, "rust library")).check_source(caller)
    code = [line.partition("//~")[0].strip() for line in lines]
    actual = [
        (
            line := finding.location.span.line,
            code[line - 1],
            finding.certainty,
            finding.message.split("\n")[0],
        )
        for finding in findings
    ]
    expected = [
        (line_number, code[line_number - 1], *match.groups())
        for line_number, line in enumerate(lines, 1)
        if (match := EXPECTATION.search(line))
    ]
    assert actual == expected


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_findings_match_expectations(fixture, tmp_path):
    require_rust_src()
    assert_expected_findings(fixture, tmp_path)


@pytest.mark.parametrize(
    "fixture",
    [path for path in FIXTURES if path.stem != "standard_library"],
    ids=lambda path: path.stem,
)
def test_findings_are_unchanged_without_rust_src(fixture, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "forewarn.languages.rust.environment.discovery.find_standard_library", lambda _: None
    )
    assert_expected_findings(fixture, tmp_path)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_execution_confirms_expectations(fixture, tmp_path):
    caller = read_blocks(fixture, "rust")
    functions = list(find_runnable_functions(caller))
    calls = []
    for name, returns_result, _ in functions:
        call = (
            f'if let Err(e) = {name}() {{ print!("{{:?}}", e.to_string()) }}'
            if returns_result
            else f"{name}()"
        )
        calls.append(f'print!("{name} "); std::panic::catch_unwind(|| {{ {call} }}); println!();')
    (tmp_path / "shop.rs").write_text(read_blocks(fixture, "rust library"), "utf-8")
    (tmp_path / "app.rs").write_text(caller + RUNNER % "\n".join(calls), "utf-8")
    rustc = [prerequisites.require_program("rustc"), "--edition=2021", "--cap-lints=allow"]
    for arguments in (["--crate-type=lib", "shop.rs"], ["--extern=shop=libshop.rlib", "app.rs"]):
        result = subprocess.run(rustc + arguments, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    output = subprocess.run([tmp_path / "app"], capture_output=True, encoding="utf-8").stdout
    printed = dict(line.split(" ", 1) for line in output.splitlines())
    for name, _, text in functions:
        expected = EXPECTATION.search(text)
        message = printed[name][1:-1].replace('\\"', '"').replace("\\'", "'").partition("\\n")[0]
        if expected and expected[1] == "certain":
            assert message == expected[2], name
        else:
            assert bool(printed[name]) == ("//~ fails" in text), (name, message)
