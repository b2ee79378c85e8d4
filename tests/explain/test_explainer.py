from types import SimpleNamespace

import pytest

from forewarn.base.trace import Trace
from forewarn.base.types import Frame, Match, Site
from forewarn.explain.explainer import FailureExplainer
from tests.cli.support import write_files

SITE = Site("kiln", "1.0", "/k/src/lib.rs", "src/lib.rs", 8, 8, "fire", "panic", (), "")
CALL = Frame("/shop/src/main.rs", 3)
FILES = {
    "main.py": "import kiln\nfire(1400)\n",
    "models.py": "\nprepare()\n",
    "api/server.py": "\nserve()\n",
    "one/util.py": "\nsame()\n",
    "two/util.py": "\nsame()\n",
    "two/main.py": "\nother()\n",
    "crates/shop/src/main.rs": "fn main() {\n    open();\n}\n",
    "src/main/java/com/shop/Till.java": "\n\n",
    "till.mjs": "\n\n",
    "shop_test.go": '\nt.Logf("a note")\nt.Errorf("wrong")\n',
    ".venv/lib/python3.11/site-packages/web/models.py": "\nprepare()\n",
}


@pytest.fixture
def root(tmp_path):
    return write_files(tmp_path / "shop", FILES)


def explain_traces(root, traces, matches=(), cwd=None):
    catalog = SimpleNamespace(find_matches=lambda *_, **__: list(matches))
    return FailureExplainer(root, catalog, {}, lambda site: [CALL]).explain_traces(traces, cwd)


def make_trace(*frames, name="ValueError", message="too hot", language="python", **fields):
    return Trace(1, language, name, message, frames, **fields)


def resolve_user_file(root, frame, cwd=None):
    user_frame = explain_traces(root, [make_trace(frame)], cwd=cwd)[0].user_frame
    return user_frame and user_frame.path.removeprefix(str(root)).replace("\\", "/")[1:]


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("/home/runner/work/shop/shop/main.py", "fire(1400)", "main.py"),
        ("C:\\Users\\me\\My Shop\\api\\server.py", "serve()", "api/server.py"),
        ("/app/server.py", "serve()", "api/server.py"),
        ("/app/main.py", "other()", "two/main.py"),
        ("/app/two/util.py", "same()", "two/util.py"),
        ("src/main.rs", None, "crates/shop/src/main.rs"),
        ("com/shop/Till.java", None, "src/main/java/com/shop/Till.java"),
        ("file:///C:/my%20shop/till.mjs", None, "till.mjs"),
        # Ambiguous between two files.
        ("/app/util.py", "same()", None),
        # The name is the same, but the code is not.
        ("/opt/tool/main.py", "launch()", None),
        ("org/other/Till.java", None, None),
        ("/env/lib/python3.12/site-packages/web/models.py", "prepare()", None),
        ("C:\\Python312\\Lib\\models.py", "prepare()", None),
        (".venv/lib/python3.11/site-packages/web/models.py", "prepare()", None),
        ("/u/.cargo/registry/src/x-0a1b/kiln-1.0.0/src/main.rs", None, None),
        ("/app/node_modules/till/till.mjs", None, None),
        ("/opt/tools/go/1.22.0/x64/src/testing/shop_test.go", None, None),
        ("/go/src/shop/shop_test.go", None, "shop_test.go"),
        ("<frozen main>", None, None),
    ],
)
def test_frame_path_resolves_to_user_file(root, path, source, expected):
    assert resolve_user_file(root, Frame(path, 2, source=source)) == expected


def test_relative_path_resolves_against_cwd(root):
    frame = Frame("util.py", 2, source="same()")
    assert resolve_user_file(root, frame, cwd=str(root / "two")) == "two/util.py"


def test_relative_path_resolves_by_source_after_chdir(root):
    assert resolve_user_file(root, Frame("main.py", 2, source="other()")) == "two/main.py"


def test_other_local_project_resolves_only_if_identical(root, tmp_path):
    write_files(tmp_path, {"other/main.py": "\nfire(1400)\n", "copy/main.py": FILES["main.py"]})
    assert (
        resolve_user_file(root, Frame(str(tmp_path / "other/main.py"), 2, source="fire(1400)"))
        is None
    )
    assert resolve_user_file(root, Frame(str(tmp_path / "copy/main.py"), 2)) == "main.py"


def test_project_under_vendor_directory_is_user_code(tmp_path):
    root = write_files(tmp_path / "vendor" / "shop", FILES)
    assert resolve_user_file(root, Frame(str(root / "main.py"), 2)) == "main.py"


def test_calls_are_inferred_only_for_exact_site_without_user_frame(root):
    exact, similar = (Match(SITE, None, 0.9, kind) for kind in ("exact", "similar"))
    in_library = make_trace(Frame(SITE.path, 8), language="rust")
    assert explain_traces(root, [in_library], [exact])[0].inferred_frames == (CALL,)
    assert explain_traces(root, [in_library], [similar])[0].inferred_frames == ()
    assert explain_traces(root, [make_trace(Frame("main.py", 2))], [exact])[0].inferred_frames == ()


def test_tentative_line_requires_exact_match(root):
    line = make_trace(name=None, tentative=True)
    assert explain_traces(root, [line], [Match(SITE, None, 0.9, "similar")]) == []
    assert explain_traces(root, [line], [Match(SITE, None, 0.9, "exact")])[0].error_class == "panic"


def test_error_in_user_code_matches_no_library_site(root):
    user_trace = make_trace(
        Frame("src/main.rs", 2), language="rust", message="attempt to divide by zero"
    )
    assert explain_traces(root, [user_trace], [Match(SITE, None, 1, "exact")])[0].matches == ()


def test_launcher_error_is_dropped_when_other_failure_exists(root):
    launcher = make_trace(Frame("/env/site-packages/run.py", 9), name="errors.ChildFailedError")
    assert len(explain_traces(root, [launcher])) == 1
    (kept,) = explain_traces(root, [make_trace(Frame("main.py", 2)), launcher])
    assert kept.error_class == "ValueError"


def test_same_writer_errors_with_different_values_are_distinct(root):
    traces = [make_trace(Frame("main.py", 2), message=f"got {value}") for value in (1, 2)]
    assert len(explain_traces(root, traces)) == 2


def test_go_test_log_messages_are_not_failures(root):
    traces = [make_trace(Frame("shop_test.go", line), name=None, language="go") for line in (2, 3)]
    assert [failure.user_frame.line for failure in explain_traces(root, traces)] == [3]
