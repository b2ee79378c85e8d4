"""Environment selection, on the layouts that `test_real_managers.py` verifies."""

import os
from pathlib import Path, PurePosixPath

import pytest

from forewarn.languages.python.environment.discovery.candidates import hash_path
from forewarn.languages.python.environment.discovery.scopes import ScopeFinder
from forewarn.languages.python.environment.discovery.uv_hash import hash_rust_path
from forewarn.languages.python.environment.python_environment import find_environment
from forewarn.project.settings import Settings
from tests.cli.support import (
    GAUGES_SOURCE,
    SITE_PACKAGES,
    VERSION,
    install_package,
    make_project,
    make_venv,
    run_forewarn,
    write_files,
)
from tests.languages.python.environment.support import METADATA, create_script_environment

MINOR = VERSION.rpartition(".")[0]
FAILING_PROGRAM = "from gauges import gauge\ngauge(11)\n"


@pytest.fixture
def root(tmp_path, home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    return write_files(tmp_path / "app", {"pyproject.toml": '[project]\nname = "My_App"\n'})


def get_prefix(root, python=None, scope=None):
    return Path(dict(find_environment(root, python, scope).create_report().details)["environment"])


def create_environment(prefix):
    make_venv(prefix)
    return prefix


def test_path_hashes_match_tool_output():
    assert hash_rust_path(PurePosixPath("/tmp/et/s/My_Script.v2.py")) == "61d3e7699576166a"
    assert hash_path("/tmp/et/p") == "hJtHlDdj"


@pytest.mark.parametrize(
    ("template", "hashed_path", "algorithm"),
    [
        (".cache/pypoetry/virtualenvs/my-app-{}-py3.12", ".", "sha256"),
        (".local/share/virtualenvs/app-{}", "pyproject.toml", "sha256"),
        (".local/share/hatch/env/virtual/my-app/{}/my-app", ".", "sha256"),
        (".local/share/hatch/env/virtual/my-app/{}/hatch-test.py3.12", ".", "sha256"),
        (".local/share/pdm/venvs/app-{}-3.12", ".", "md5"),
    ],
)
def test_stored_environment_is_matched_by_path_hash(root, home, template, hashed_path, algorithm):
    other = create_environment(home / template.format("0" * 8))
    assert get_prefix(root) != other
    path_hash = hash_path(str(root / hashed_path), algorithm)
    expected = create_environment(home / template.format(path_hash))
    link = root.with_name("link")
    link.symlink_to(root)
    assert get_prefix(root) == get_prefix(link) == get_prefix(root / "nested") == expected
    assert create_environment(root / ".venv") == get_prefix(root)


def test_poetry_follows_env_use_and_in_project_setting(root, home):
    name, storage = f"my-app-{hash_path(str(root))}", home / ".cache/pypoetry/virtualenvs"
    for minor in ("3.11", "3.12", "3.13"):
        create_environment(storage / f"{name}-py{minor}")
    write_files(storage, {"envs.toml": f'[{name}]\nminor = "3.12"\npatch = "3.12.1"\n'})
    assert create_environment(write_files(root, {"poetry.lock": ""}) / ".venv") == get_prefix(root)
    write_files(root, {"poetry.toml": "[virtualenvs]\nin-project = false\n"})
    assert get_prefix(root) == storage / f"{name}-py3.12"


def test_invalid_configuration_is_reported_and_skipped(root):
    create_environment(
        write_files(root, {"poetry.toml": "[virtualenvs]\nin-project = \n"}) / ".venv"
    )
    report = find_environment(root, None).create_report()
    assert report.label.endswith("(.venv)")
    (problem,) = report.problems
    assert problem.startswith(f"{root / 'poetry.toml'}: not valid TOML")


def test_uv_project_environment_is_relative_to_workspace_root(root, monkeypatch):
    member = write_files(root, {"uv.lock": "", "member/pyproject.toml": ""}) / "member"
    create_environment(root / ".venv")
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", "build/env")
    (problem,) = find_environment(member, None).create_report().problems
    assert problem.startswith(f"UV_PROJECT_ENVIRONMENT is {root / 'build/env'}, which is not")
    assert create_environment(root / "build/env") == get_prefix(member)


def test_dangling_venv_file_or_symlink_is_reported(root, tmp_path):
    write_files(root, {".venv": "../elsewhere\r\n"})
    assert str(tmp_path / "elsewhere") in find_environment(root, None).create_report().problems[0]
    assert create_environment(tmp_path / "elsewhere") == get_prefix(root)
    (root / ".venv").unlink()
    (root / ".venv").symlink_to(tmp_path / "pruned")
    assert str(tmp_path / "pruned") in find_environment(root, None).create_report().problems[0]


def test_pdm_adds_pypackages_to_search_path(root, tmp_path):
    write_files(tmp_path / "base", {f"lib/python{MINOR}/os.py": "", "bin/python3": ""})
    site = root / "__pypackages__" / MINOR / "lib"
    install_package(site, "a", "1", {"a.py": ""})
    write_files(root, {".pdm-python": str(tmp_path / "base/bin/python3")})
    assert find_environment(root, None).find_package(str(site / "a.py")).name == "a"


@pytest.mark.parametrize("name", ["base", ""])
def test_conda_base_ranks_below_project_environment(root, tmp_path, monkeypatch, name):
    base = write_files(tmp_path / "conda", {"lib/python3.12/os.py": "", "condabin/conda": ""})
    monkeypatch.setenv("CONDA_PREFIX", str(base))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", name)
    assert get_prefix(root) == base
    assert create_environment(root / ".venv") == get_prefix(root)
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "research")
    assert get_prefix(root) == base


@pytest.mark.parametrize(
    ("directory", "marker"),
    [
        ("prek/hooks/python-AbC", ".prek-hook.json"),
        ("pre-commit/repo1/py_env-python3", ".install_state_v2"),
        ("uv/archive-v0/AbC", "CACHEDIR.TAG"),
        ("uv/tools/forewarn", "uv-receipt.toml"),
    ],
)
def test_tool_environment_is_ignored(root, tmp_path, monkeypatch, directory, marker):
    own = write_files(create_environment(tmp_path / directory), {marker: "", "bin/python": ""})
    activated = write_files(create_environment(tmp_path / "activated"), {"bin/python": ""})
    monkeypatch.setenv("VIRTUAL_ENV", str(own))
    monkeypatch.setenv("PATH", os.pathsep.join([str(own / "bin"), str(activated / "bin")]))
    assert get_prefix(root) == activated


@pytest.mark.parametrize("argument", ['__import__("os").fsdecode({!r})', "{!r}"])
def test_layered_environment_preserves_layer_order(root, tmp_path, monkeypatch, argument):
    added, own = make_venv(tmp_path / "l'été"), make_venv(root / ".venv")
    checkout = write_files(tmp_path / "checkout", {"editable.py": ""})
    install_package(added, "a", "2", {"a.py": ""})
    install_package(own, "a", "1", {"a.py": "", "editable.pth": str(checkout)})
    paths = [os.fsencode(site) if "fsdecode" in argument else str(site) for site in (added, own)]
    overlay = "import site" + "".join(f"; site.addsitedir({argument.format(p)})" for p in paths)
    fingerprints = set()
    for run in ("first", "second"):
        write_files(make_venv(tmp_path / run), {"_uv_ephemeral_overlay.pth": overlay})
        with open(tmp_path / run / "pyvenv.cfg", "a") as config:
            config.write(f"extends-environment = {root / '.venv'}\n")
        monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / run))
        environment = find_environment(root, None)
        assert (
            environment.find_package(environment.create_finder().find_module("a").path).version
            == "2"
        )
        assert environment.create_finder().find_module("editable").path == str(
            checkout / "editable.py"
        )
        fingerprints.add(environment.compute_fingerprint())
    assert len(fingerprints) == 1


def test_cyclic_site_directories_are_read_once(root, tmp_path):
    own, other = make_venv(root / ".venv"), make_venv(tmp_path / "other")
    for site, added in ((own, other), (other, own)):
        write_files(site, {"a.pth": f"import site; site.addsitedir({str(added)!r})"})
    assert find_environment(root, None).search_paths[-2:] == (own, other)


@pytest.mark.parametrize(
    ("text", "is_script"),
    [
        (METADATA, True),
        ("\ufeff" + METADATA.replace("\n", "\r\n"), True),
        ('#!/usr/bin/env -S uv run\n"""Text."""\n' + METADATA.rstrip(), True),
        (METADATA.replace("\n", " \n"), True),
        ("# /// script\nx = 1\n", False),
        ("", False),
    ],
)
def test_script_scope_requires_inline_metadata(root, home, text, is_script):
    script = write_files(root, {"job.py": text.encode()}) / "job.py"
    find_scope = ScopeFinder(root, Settings()).find_scope
    assert find_scope(str(script)) is None
    create_script_environment(home / ".cache/uv", script)
    assert find_scope(str(script)) == (str(script) if is_script else None)


def test_check_selects_environment_per_file(root, home):
    files = {
        "a.py": METADATA + FAILING_PROGRAM,
        "other/a.py": METADATA + FAILING_PROGRAM,
        "b.py": FAILING_PROGRAM,
    }
    make_venv(write_files(root, {**files, "backend/api/c.py": FAILING_PROGRAM}) / ".venv")
    make_project(root / "backend").joinpath("pyproject.toml").unlink()
    site = create_script_environment(home / ".cache/uv", root / "a.py")
    install_package(
        site, "gauges", "1", {"gauges.py": GAUGES_SOURCE.replace("ValueError", "KeyError")}
    )

    def run_check(*arguments):
        lines = run_forewarn(root, "check", *arguments).stdout.splitlines()
        return [line.split(": ")[::2] for line in lines if ": error: " in line]

    expected = [["a.py:5:7", "KeyError"], ["backend/api/c.py:2:7", "ValueError"]]
    assert run_check() == run_check() == expected
    assert str(site) in run_forewarn(root, "doctor", "a.py").stdout
    assert (
        str(root / "backend/.venv" / SITE_PACKAGES)
        in run_forewarn(root / "backend/api", "doctor").stdout
    )
    assert run_check("--python", ".venv") == []
    write_files(root, {"forewarn.toml": 'python = ".venv"'})
    assert run_check() == expected[:1]
