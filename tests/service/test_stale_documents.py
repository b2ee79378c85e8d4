"""A long-lived workspace notices every change to what a check read, and no other change."""

import pytest

from forewarn.base import read_set
from forewarn.languages.python.checker import program_context
from tests.languages.python.projects import Project

STRICT = "def gauge(level):\n    if level > 10:\n        raise ValueError('at most 10')\n"
RELAXED = STRICT.replace("10", "99")
PROGRAM = "import gauges\ngauges.gauge(11)\n"


def check_file(project, name="app.py", open_texts=None):
    workspace = project.workspace
    return workspace.check_document(
        workspace.read_document(str(project.root / name)), open_texts or {}
    )


def list_stale_names(project, open_texts=None):
    paths = project.workspace.find_stale_documents(open_texts or {})
    return [path.removeprefix(f"{project.root}/") for path in paths]


@pytest.mark.parametrize("location", ["project", "site-packages", "editable"])
def test_edited_module_makes_its_importer_stale(tmp_path, location):
    project = Project(tmp_path, {"x.pth": str(tmp_path / "checkout")}, {"app.py": PROGRAM})
    (tmp_path / "checkout").mkdir()
    directories = {"project": project.root, "site-packages": project.site_packages}
    module = directories.get(location, tmp_path / "checkout") / "gauges.py"
    assert check_file(project) == []
    for text, finding_count in ((STRICT, 1), (RELAXED, 0), (f"\n\n{STRICT}", 1)):
        assert list_stale_names(project) == []
        module.write_text(text)
        assert list_stale_names(project) == ["app.py"]
        assert len(findings := check_file(project)) == finding_count
    assert location == "project" or findings[0].site.line == 5


def test_hover_and_symbol_follow_an_edited_library(tmp_path):
    project = Project(tmp_path, {"gauges.py": STRICT})
    text = "import gauges\ndef run(level):\n    gauges.gauge(level)\n"
    for source, guard in ((STRICT, "level > 10"), (RELAXED, "level > 99")):
        (project.site_packages / "gauges.py").write_text(source)
        reports = (
            project.get_call_report(text, "gauge("),
            project.workspace.analyze_symbol("gauges.gauge"),
        )
        assert [report.reachable_sites[0].site.guard for report in reports] == [guard, guard]


def test_open_buffer_makes_only_its_readers_stale(tmp_path):
    project = Project(tmp_path, files={"app.py": PROGRAM, "gauges.py": STRICT, "other.py": ""})
    check_file(project, "other.py")
    assert len(check_file(project)) == 1
    open_texts = {str(project.root / "gauges.py"): RELAXED}
    assert list_stale_names(project, open_texts) == ["app.py"]
    assert check_file(project, open_texts=open_texts) == []
    assert list_stale_names(project, open_texts) == []
    assert list_stale_names(project) == ["app.py"]
    project.workspace.forget_document(str(project.root / "app.py"))
    assert list_stale_names(project) == []


def test_related_file_counts_only_through_its_effects(tmp_path):
    files = {"app.py": PROGRAM, "main.py": "import app\n"}
    project = Project(tmp_path, {"gauges.py": STRICT}, files)
    (project.root / "app.py").write_text("import gauges\ngauges.gauge(1)\n")
    check_file(project)
    (project.root / "main.py").write_text("import app\nprint(app)\n")
    (project.root / "run.yaml").write_text("LEARNING_RATE: 0.1\n")
    assert list_stale_names(project) == []
    (project.root / "main.py").write_text("import app, gauges\ngauges.gauge = print\n")
    assert list_stale_names(project) == ["app.py"]


def test_saving_an_installed_project_keeps_the_libraries(tmp_path, monkeypatch):
    registries = []
    create_registry = program_context.create_module_registry
    monkeypatch.setattr(
        program_context,
        "create_module_registry",
        lambda *arguments: registries.append(None) or create_registry(*arguments),
    )
    files = {"app.py": PROGRAM, "gauges.py": STRICT}
    project = Project(tmp_path, {"x.pth": str(tmp_path / "project")}, files)
    assert len(check_file(project)) == 1
    (project.root / "gauges.py").write_text(RELAXED)
    assert (check_file(project), len(registries)) == ([], 1)


def test_poll_without_changes_reads_no_content(tmp_path, monkeypatch):
    monkeypatch.setattr(read_set, "_FINE_GRANULARITY_NS", 0)
    monkeypatch.setattr(read_set, "_COARSE_GRANULARITY_NS", 0)
    project = Project(tmp_path, {"gauges.py": STRICT}, {"app.py": PROGRAM, "main.py": "import app"})
    assert len(check_file(project)) == 1
    for name in ("builtins.open", "os.listdir", "os.scandir"):
        monkeypatch.setattr(name, None)
    stale_names = list_stale_names(project)
    monkeypatch.undo()
    assert stale_names == []


def test_link_retargeted_out_of_a_library_becomes_a_project_module(tmp_path):
    project = Project(tmp_path, {"gauges.py": STRICT}, {"app.py": PROGRAM})
    (tmp_path / "relaxed.py").write_text(RELAXED)
    (link := project.root / "gauges.py").symlink_to(project.site_packages / "gauges.py")
    assert len(check_file(project)) == 1
    link.unlink()
    link.symlink_to(tmp_path / "relaxed.py")
    assert (list_stale_names(project), check_file(project)) == (["app.py"], [])
