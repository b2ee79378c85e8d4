"""The ignore comment suppresses a finding, and writing it leaves the program unchanged."""

import ast
import io
import sys
import tokenize
from dataclasses import replace
from pathlib import Path

import pytest

from forewarn.base.positions import LineIndex
from forewarn.base.types import Document
from forewarn.languages.registry import LANGUAGES
from tests.languages.python.projects import Project
from tests.languages.rust import projects as rust

LIBRARY = """\
def rate(p, *notes):
    if p > 1:
        raise ValueError("p must be at most 1")
"""
RUST_LIBRARY = 'pub fn rate(p: u32, _note: &str) { assert!(p <= 1, "p must be at most 1"); }'


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, libraries={"lib.py": LIBRARY})


def add_ignore_comment(workspace, document):
    """Return the text of `document` with its one finding ignored, which must then be gone."""
    (finding,) = workspace.check_document(document)
    text = LineIndex(document.text).apply_edits([workspace.build_ignore_edit(document, finding)])
    assert workspace.check_document(replace(document, text=text)) == []
    return text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "code",
    [
        "rate(5)",
        "rate(5)  # a note that ends in a backslash \\\nx = 1\n",
        'rate(5, """a\nb""")\n',
        "rate(5); x = '''a\n\"\"\"\nb'''\n",
        'x = """a\n""", rate(5), """b\n"""\n',
        'rate(5, "a\\\nb")\n',
        'rate(5, r"""a\\"""\n""")\n',
        'x = f"""a\n{rate(5)}\nb"""\n',
        "rate(5, f'''{1:#x} {{ {\"#\"}\n''')\n",
        "x = rate(5), \\\n    1, \\\n    2\n",
        "x = [rate(5), \\\n    1,\n]\n",
        "rate(\n    2 +\n    3,\n)\n",
        'if rate(5, """\n"""):\n    pass\n',
        'rate(5, "# forewarn: ignore")\n',
        'rate(5, """\n# forewarn: ignore""")\n',
        "rate(5, f'{1:#x} forewarn: ignore')\n",
        "rate(5, 4 // 2, 'forewarn: ignore')\n",
    ],
)
def test_comment_suppresses_finding_and_preserves_python_ast(project, code, newline):
    text = f"from lib import rate\n{code}".replace("\n", newline)
    ignored = add_ignore_comment(project.workspace, project.create_document(text))
    assert ast.dump(ast.parse(ignored)) == ast.dump(ast.parse(text))


def test_comment_suppresses_no_other_statement(project):
    text = "from lib import rate\nrate(2)\nrate(3)  # forewarn: ignore\nrate(4)\n"
    assert [finding.call.line for finding in project.check_text(text)] == [2, 4]


@pytest.mark.parametrize(("comment_line", "expected_lines"), [(2, []), (3, [4]), (4, [3]), (5, [])])
def test_comment_on_first_or_last_line_covers_statement(project, comment_line, expected_lines):
    lines = ["from lib import rate", "x = [", "  rate(2),", "  rate(3),", "]", ""]
    lines[comment_line - 1] += "  # forewarn: ignore"
    assert [finding.call.line for finding in project.check_text("\n".join(lines))] == expected_lines


@pytest.mark.parametrize("magic", ["!echo it's (", "%env A='''", "files = !ls '''", "%%bash\n'''"])
def test_ipython_magic_does_not_hide_following_code(project, magic):
    text = f"{magic}\nfrom lib import rate\nrate(5)\nx = 1\n"
    cell_starts = (1, magic.count("\n") + 2)
    document = Document(str(project.root / "n.ipynb"), text, cell_starts)
    ignored = add_ignore_comment(project.workspace, document)
    assert ignored == text.replace("rate(5)", "rate(5)  # forewarn: ignore")


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("%cd data\nx\n", None),
        ("!echo a \\\n b\nx\n", None),
        ("x = 1, \\\n", None),
        ("x = '''\n", None),
        ("%time f(x)\n", 1),
        ('f"{d["#"]}", """\n"""\n', 2),
        ('f"{\n1}"\n', 2),
        ('f"{x"\ny\n', 1),
    ],
)
def test_comment_line_is_found_in_unparsable_text(text, expected_line):
    index = LANGUAGES["python"].index_comments(Document("n.ipynb", text, (1,)))
    assert index.find_comment_line(1) == expected_line


@pytest.mark.parametrize("module", [ast, tokenize, sys.modules["dataclasses"]])
def test_comment_index_matches_tokenize(module):
    text = Path(module.__file__).read_text(encoding="utf-8")
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    expected = {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}
    index = LANGUAGES["python"].index_comments(Document(module.__file__, text))
    lines = range(1, text.count("\n") + 1)
    assert {line: index.get_comment(line) for line in lines if index.get_comment(line)} == expected


def test_comment_on_call_chain_suppresses_from_any_file(project):
    helper = "from lib import rate\ndef inner(p):\n    rate(p){}\ndef outer(p):\n    inner(p){}\n"
    path, comment = project.root / "helper.py", "  # forewarn: ignore"
    document = project.create_document("import helper\nhelper.outer(5)\n")
    path.write_text(helper.format("", "; '# forewarn: ignore'"))
    assert len(project.workspace.check_document(document)) == 1
    assert project.workspace.check_document(document, {str(path): helper.format("", comment)}) == []
    path.write_text(helper.format(comment, ""))
    assert project.workspace.check_document(document) == []
    assert project.check_text(helper.format(comment, "") + "outer(5)\n") == []


@pytest.mark.parametrize(
    ("code", "last_commented_text"),
    [
        ('shop::rate(5, "");', '"");'),
        ('shop::rate(5, "a\nb");', 'b");'),
        ('shop::rate(5, "a\\\n  b");', 'b");'),
        ('shop::rate(5, r#"a"\n"b\nc"#);', 'c"#);'),
        ('shop::rate(5, ""); println!("a\nb");', 'b");'),
        ('shop::rate(5, ""); /* a /* b */\nc */', "c */"),
        ('shop::rate(5, "");\rlet _x = 1;', "= 1;"),
        ("""shop::rate(5, ""); let _c = '"';""", """'"';"""),
        ('shop::rate(5, "// forewarn: ignore");', 'ignore");'),
        ('shop::rate(5, r"\n/* forewarn: ignore */");', '*/");'),
    ],
)
def test_comment_suppresses_finding_and_preserves_rust_code(tmp_path, code, last_commented_text):
    project = rust.Project(tmp_path, library=RUST_LIBRARY)
    text = f"fn main() {{\n{code}\n}}\n"
    ignored = add_ignore_comment(project.workspace, project.write_main(text))
    assert ignored == text.replace(
        last_commented_text, f"{last_commented_text}  // forewarn: ignore"
    )


@pytest.mark.parametrize(
    "text",
    [
        'fn main() { shop::rate(/* forewarn: ignore */ 5, ""); }',
        'fn main() {\nlet _x = (\nshop::rate(5, ""),\n); // forewarn: ignore\n}',
        'fn run(p: u32) {\nshop::rate(p, ""); // forewarn: ignore\n}\nfn main() { run(5); }',
    ],
)
def test_rust_comment_covers_statement_and_callers(tmp_path, text):
    project = rust.Project(tmp_path, library=RUST_LIBRARY)
    assert len(project.check_source(text.replace("forewarn", "other"))) == 1
    assert project.check_source(text) == []
