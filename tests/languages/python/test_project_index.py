"""The project index: its freshness, its cache and its limits, and the warnings of an analysis."""

import sys

import pytest

from forewarn.base.directories import get_cache_directory
from forewarn.languages.python.checker.analysis_factory import AnalysisFactory
from forewarn.languages.python.interpreter import subscripts
from forewarn.languages.python.project_index import project_files, source_tree
from forewarn.languages.python.project_index.import_scan import scan_imports
from forewarn.service.workspace import Workspace
from tests.languages.python.projects import Project

WORKER = (
    "import multiprocessing, config\ndef start():\n    multiprocessing.get_context(config.METHOD)\n"
)
ENTRY_POINT = "import config, worker\nconfig.METHOD = 'spawn'\n"


def create_project(tmp_path, filler_count=0):
    filler = {f"module_{number}.py": "import config\n" for number in range(filler_count)}
    files = {"config.py": "METHOD = 'unset'\n", "worker.py": WORKER, **filler}
    return Project(tmp_path, files=files)


def count_findings(workspace, open_texts=None):
    return len(
        workspace.check_document(
            workspace.read_document(str(workspace.root / "worker.py")), open_texts or {}
        )
    )


def collect_warnings(project, text):
    warnings = []
    project.workspace.check_document(project.create_document(text), on_warning=warnings.append)
    return [(warning.kind, warning.detail, warning.line) for warning in warnings]


@pytest.mark.parametrize("filler_count", [0, 100])
def test_index_follows_files_and_open_documents(tmp_path, filler_count):
    project = create_project(tmp_path, filler_count)
    entry_point = project.root / "scripts" / "main.py"
    assert count_findings(project.workspace) == 1
    entry_point.parent.mkdir()
    entry_point.write_text(ENTRY_POINT)
    assert count_findings(project.workspace) == 0
    assert count_findings(project.workspace, {str(entry_point): "import worker\n"}) == 1
    assert count_findings(project.workspace) == 0
    entry_point.unlink()
    assert count_findings(project.workspace) == 1


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + ENTRY_POINT.encode(),
        ENTRY_POINT.replace("\n", "\r\n").encode(),
        ENTRY_POINT.replace("\n", "\r").replace("import", "pass\rimport").encode(),
        f"# coding: latin-1\n# \xe9\n{ENTRY_POINT}".encode("latin-1"),
        f"{ENTRY_POINT}def half_typed(\n".encode(),
    ],
)
def test_index_handles_encodings_newlines_and_syntax_errors(tmp_path, data):
    project = create_project(tmp_path)
    (project.root / "main.py").write_bytes(data)
    (project.root / "binary.py").write_bytes(b"\0\xff")
    assert count_findings(project.workspace) == 0


def test_stored_index_is_reused_unless_corrupt(tmp_path, monkeypatch):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))
    project = create_project(tmp_path, 100)
    (project.root / "main.py").write_text(ENTRY_POINT)
    scanned = []
    monkeypatch.setattr(
        project_files, "scan_imports", lambda t: scanned.append(t) or scan_imports(t)
    )

    def count_scans():
        scanned.clear()
        assert count_findings(Workspace(project.root, project.workspace.settings)) == 0
        return len(scanned)

    assert count_scans() == 103
    assert count_scans() == 0
    (stored,) = (get_cache_directory() / "projects").iterdir()
    stored.write_bytes(stored.read_bytes().replace(b"METHOD", b"MATHOD"))
    assert count_scans() == 103


def test_clean_file_in_large_project_reads_no_other_file(tmp_path, monkeypatch):
    project = create_project(tmp_path, 100)
    monkeypatch.setattr(
        project_files, "scan_imports", lambda _: pytest.fail("the project was scanned")
    )
    assert project.check_text("import json, sys\nif sys.argv:\n    json.dumps([])\n") == []


def test_data_directories_and_environments_are_not_searched(tmp_path):
    for name in ("main.py", "env/pyvenv.cfg", "env/site.py", "data/0/a.py", "run.sh"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for number in range(source_tree.DATA_DIRECTORY_ENTRIES):
        (tmp_path / "data" / f"{number}.jpg").touch()
    listing = source_tree.SourceTree(str(tmp_path)).list_files()
    assert listing == ([str(tmp_path / "main.py")], [str(tmp_path / "run.sh")], True)


def test_import_scan_reads_every_form():
    text = (
        "import a.b as c, d\nfrom . import e\nfrom ..f import (\n  g,  # h\n  i as j)\n"
        "if x: import k; from l import *\nimportlib.import_module('m.n')\n"
    )
    assert scan_imports(text).modules == ["a.b", "d", ".e", "..f.g", "..f.i", "k", "l", "m.n"]


def test_only_unresolved_required_imports_get_warning(tmp_path):
    project = Project(tmp_path, {"installed.py": ""}, {"lib/helper.py": ""})
    text = (
        "import installed, helper, winreg\nimport absent.part\nfrom absent import other\n"
        "try:\n    import optional\nexcept ImportError:\n    pass\n"
        "def load():\n    from lazy import name\n"
    )
    assert collect_warnings(project, text) == [
        ("unresolved-import", "absent", 2),
        ("unresolved-import", "lazy", 9),
    ]


def test_internal_error_gets_warning(tmp_path, monkeypatch):
    monkeypatch.delenv("FOREWARN_RAISE_FAULTS")
    monkeypatch.setattr(subscripts, "get_item", lambda *_: 1 / 0)
    ((kind, detail, line),) = collect_warnings(Project(tmp_path), "items = [1]\nitems[0]\n")
    assert (kind, line) == ("internal-error", 2)
    assert "ZeroDivisionError" in detail


@pytest.mark.parametrize(
    ("minor_offset", "expected_lines"), [(0, [2, 3, 4, 5]), (1, [4, 5]), (-1, [4, 5])]
)
def test_builtin_signatures_apply_only_to_same_python_version(
    tmp_path, minor_offset, expected_lines
):
    project = Project(tmp_path)
    major, minor = sys.version_info[:2]
    project.workspace._environments["python"].version = (major, minor + minor_offset, 0)
    text = (
        "import re\n'a-b'.replace('-', '_', limit=1)\nre.compile('a\\\\y')\n"
        "int('ten')\nre.compile('(')\n"
    )
    assert [finding.call.line for finding in project.check_text(text)] == expected_lines


def test_launch_file_without_settings_causes_no_second_evaluation(tmp_path, monkeypatch):
    project = create_project(tmp_path, 100)
    analyses, create_analysis = [], AnalysisFactory.create_analysis
    monkeypatch.setattr(
        AnalysisFactory,
        "create_analysis",
        lambda *arguments: analyses.append(None) or create_analysis(*arguments),
    )
    for text, evaluation_count in (("[project]\nname = 'shop'\n", 1), ("pythonpath = 'lib'", 2)):
        analyses.clear()
        (project.root / "pyproject.toml").write_text(text)
        assert (len(project.check_text("int('ten')\n")), len(analyses)) == (1, evaluation_count)
