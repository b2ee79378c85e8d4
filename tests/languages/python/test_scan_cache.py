"""A library file gives the same syntax and scans whether its cache is cold, warm or damaged."""

import ast
import importlib.util
import time
from pathlib import Path

import pytest

from forewarn.base.directories import get_cache_directory
from forewarn.base.filesystem import read_metadata
from forewarn.base.read_set import compute_stable_fingerprint
from forewarn.languages.python.checker import library_search
from forewarn.languages.python.syntax import parsing, scan_cache
from forewarn.languages.python.syntax.bindings import Bindings
from forewarn.languages.python.syntax.source import Source, SourceKind
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests.cli.support import install_package, make_project, run_forewarn
from tests.languages.python.projects import Project

UNUSUAL_LAYOUT = '''\
# A comment before the first statement.
"""Text."""; first = 1
import sys
from os import *
this = sys.modules[__name__]
second = """
"""; third = 3
fourth = 4; \\
fifth = 5
@(
    staticmethod
)
def decorated(): pass
class OneLine: size = 1
@decorated
class Table(
    OneLine,
):  # A comment.
\t# Another.
\trows: list = []
\tname = "é"; width: int = 2
# Dedented.
\t@property
\tdef height(self):
\t\tglobal first
\t\tTable.name = self.width = 1
\t\tself.rows.append(1)
\tif first:
\t\tdef depth(self): return 1
\tclass Nested:
\t\tdef method(self): return f"{self!r}"
if first:
    class Table:
        size = 2
setattr(this, "sixth", 6)
Table.rows.append(first)
'''
UNUSUAL_LAYOUT += "\n" * 2_000 + "def last(): return (\n    1)\ndel first"


@pytest.fixture(autouse=True)
def empty_cache(isolated_directories, tmp_path, monkeypatch):
    scan_cache.save_scan_caches()
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))


def load_source(text):
    scan_cache.save_scan_caches()
    return Source("/library/module.py", text, SourceKind.LIBRARY)


def describe_statement(source, statement):
    if isinstance(statement, ast.ClassDef):
        header = [*statement.decorator_list, *statement.bases, *statement.keywords]
        members = describe_body(source, source.get_body(statement))
        return statement.lineno, [describe_statement(source, part) for part in header], members
    if isinstance(statement, ast.FunctionDef):
        statement = source.load_definition(statement)
    return ast.dump(statement, include_attributes=True)


def describe_body(source, body):
    def describe_leaves(leaves):
        return [
            (describe_statement(source, statement), [b.statement.lineno for b in branches], role)
            for statement, branches, role in leaves
        ]

    bindings, writes = Bindings(source, body, None), source.writes
    return (
        [(name, describe_leaves(leaves)) for name, leaves in bindings.by_name.items()],
        describe_leaves([*bindings.star_imports, *bindings.dynamic_statements]),
        bindings.module_aliases,
        [statement.lineno for statement in body.list_annotated_assignments()],
        [statement.lineno for statement in body.list_statements()],
        [
            (writes.rewrites_attribute(name), writes.rewrites_class_attribute(name))
            for name in bindings.by_name
        ],
        [writes.mutates_container(name) for name in bindings.by_name],
        writes.rebound_names,
    )


def describe_source(text):
    source = load_source(text)
    return source.get_body().index is not None, describe_body(source, source.get_body())


def read_module(name):
    return Path(importlib.util.find_spec(name).origin).read_text()


def list_cache_files():
    scan_cache.save_scan_caches()
    return list(get_cache_directory().glob("python-scans/*/*"))


@pytest.mark.parametrize("module", [None, "argparse", "enum", "socket"])
def test_warm_cache_gives_the_same_statements_and_scans(module):
    text = read_module(module) if module else UNUSUAL_LAYOUT
    (was_warm, cold), (is_warm, warm) = describe_source(text), describe_source(text)
    assert (was_warm, is_warm) == (False, True)
    assert warm == cold


def test_function_far_down_a_file_keeps_its_positions():
    source = load_source(UNUSUAL_LAYOUT)
    loaded, expected = source.load_definition(source.tree.body[-2]), ast.parse(UNUSUAL_LAYOUT)
    assert describe_statement(source, loaded) == ast.dump(
        expected.body[-2], include_attributes=True
    )


def test_warm_cache_parses_only_the_needed_statements(monkeypatch):
    describe_source(UNUSUAL_LAYOUT)
    source, texts, parse_strictly = load_source(UNUSUAL_LAYOUT), [], parsing.parse_strictly
    bindings = Bindings(source, source.get_body(), None)
    monkeypatch.setattr(
        parsing, "parse_strictly", lambda text: texts.append(text) or parse_strictly(text)
    )
    members = Bindings(source, source.get_body(bindings.by_name["Table"][0].statement), None)
    assert members.by_name["rows"][0].statement.lineno == 20
    assert "rows: list" in "".join(texts)
    assert not any(name in "".join(texts) for name in ("height", "fifth", "last"))


def test_changed_text_is_scanned_again():
    describe_source(UNUSUAL_LAYOUT)
    is_warm, (names, *_) = describe_source(UNUSUAL_LAYOUT.replace("third", "other"))
    assert not is_warm
    assert "other" in dict(names)
    assert len(list_cache_files()) == 1


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"1", b"2")]
)
def test_damaged_cache_file_is_ignored(damage):
    cold = describe_source(UNUSUAL_LAYOUT)
    [path] = list_cache_files()
    path.write_bytes(damage(path.read_bytes()))
    assert describe_source(UNUSUAL_LAYOUT) == cold


def test_cache_file_stops_growing(monkeypatch):
    monkeypatch.setattr(scan_cache, "MAX_STORED_RESULTS", 20)
    sizes = []
    for index in range(30):
        load_source(UNUSUAL_LAYOUT).writes.stores_attribute(f"name_{index}")
        sizes.append(list_cache_files()[0].stat().st_size)
    assert sizes[0] < sizes[20] == sizes[-1]


def test_check_reports_the_same_with_a_cold_and_a_warm_cache(tmp_path):
    code = "import random, argparse\nargparse.ArgumentParser()\nrandom.sample([1], 5)\n"
    project = make_project(tmp_path / "project", {"main.py": code})
    cold = run_forewarn(project, "check", "--no-cache").stdout
    assert "Sample larger than population" in cold
    assert list_cache_files()
    assert run_forewarn(project, "check", "--no-cache").stdout == cold


def wait_until_stable(directory):
    while not all(compute_stable_fingerprint(path.stat()) for path in directory.rglob("*")):
        time.sleep(0.05)


def test_package_search_is_reused_until_a_file_changes(tmp_path, monkeypatch):
    library = (
        "CODECS = {'raw': 1}\n"
        "def load(name):\n    if name not in CODECS:\n        raise ValueError('no such codec')\n"
    )
    files = {f"media/plugin_{index}.py": "" for index in range(20)}
    project = Project(tmp_path)
    install_package(project.site_packages, "media", "1.0", {"media/__init__.py": library, **files})
    read_paths = []
    monkeypatch.setattr(
        library_search, "read_metadata", lambda path: read_paths.append(path) or read_metadata(path)
    )

    def check_in_new_workspace():
        wait_until_stable(project.site_packages)
        read_paths.clear()
        workspace = Workspace(project.root, Settings(python=str(tmp_path / "venv")))
        document = project.create_document("import media\nmedia.load('zip')\n")
        return len(workspace.check_document(document)), bool(read_paths)

    assert [check_in_new_workspace(), check_in_new_workspace()] == [(1, True), (1, False)]
    plugin = project.site_packages / "media/plugin_7.py"
    plugin.write_text("from media import CODECS\nCODECS['zip'] = 2\n")
    assert check_in_new_workspace() == (0, True)
