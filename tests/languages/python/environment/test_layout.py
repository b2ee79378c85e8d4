import os
from pathlib import Path

import pytest

from forewarn.base.types import ForewarnError
from forewarn.languages.python.environment.python_environment import find_environment
from tests.cli.support import make_venv, write_files


@pytest.fixture(autouse=True)
def isolated_python_variables(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PYTHONNOUSERSITE", "1")
    monkeypatch.delenv("PYENV_VERSION", raising=False)


def create_installation(prefix, minor=12, micro=4):
    name = f"python3.{minor}"
    header = f'#define PY_VERSION   "3.{minor}.{micro}"'
    files = {f"lib/{name}/os.py": "", f"lib/{name}/site-packages/x": "", f"bin/{name}": ""}
    return write_files(prefix, {**files, "bin/python3": "", f"include/{name}/patchlevel.h": header})


def get_prefix(root, python=None):
    return Path(dict(find_environment(root, python).create_report().details)["environment"])


def test_environment_selection_follows_precedence(tmp_path, monkeypatch):
    root = write_files(tmp_path / "repo" / "app", {"main.py": ""})
    own = find_environment(root, None)
    assert own.stdlib == Path(os.__file__).parent
    assert "only the standard library" in own.create_report().problems[0]
    monkeypatch.setenv("PATH", str(create_installation(tmp_path / "system") / "bin"))
    assert get_prefix(root) == tmp_path / "system"
    for venv in (tmp_path / "repo" / ".venv", root / "any-name"):
        make_venv(venv)
        assert get_prefix(root) == venv
    for variable in ("CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.setenv(variable, str(create_installation(tmp_path / variable)))
        assert get_prefix(root) == tmp_path / variable
    assert get_prefix(root, str(tmp_path / "system")) == tmp_path / "system"


def test_pre_commit_environment_is_ignored(tmp_path, monkeypatch):
    for venv in (".venv", "hooks/py_env-python3"):
        make_venv(tmp_path / venv)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "hooks/py_env-python3"))
    assert get_prefix(tmp_path) == tmp_path / ".venv"


def test_stale_variable_is_reported_and_skipped(tmp_path, monkeypatch):
    make_venv(tmp_path / ".venv")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "gone"))
    report = find_environment(tmp_path, None).create_report()
    assert report.label.endswith("(.venv)")
    assert "VIRTUAL_ENV" in report.problems[0]


@pytest.mark.parametrize("python_option", ["env", "env/bin", "env/bin/python"])
@pytest.mark.parametrize("config", ["version = 3.12.4", "version_info = 3.12", ""])
def test_venv_uses_own_packages_and_base_stdlib(tmp_path, python_option, config):
    base = create_installation(create_installation(tmp_path / "base"), minor=13)
    text = f"\ufeffhome = {base}/bin\r\n{config}\r\n"
    write_files(
        tmp_path / "env", {"pyvenv.cfg": text, "lib/python3.12/site-packages/x": "", "bin/x": ""}
    )
    (tmp_path / "env/bin/python").symlink_to(base / "bin/python3.12")
    (tmp_path / "env/lib64").symlink_to("lib")
    environment = find_environment(tmp_path, python_option)
    assert environment.version == (3, 12, 4)
    site = tmp_path / "env/lib/python3.12/site-packages"
    assert environment.search_paths == (base / "lib/python3.12", site)


def test_venv_may_include_system_site_packages(tmp_path):
    base = write_files(
        create_installation(tmp_path / "usr"), {"lib/python3/dist-packages/apt.py": ""}
    )
    config = f"home = {base}/bin\nversion = 3.12.4\ninclude-system-site-packages = true"
    write_files(tmp_path / ".venv", {"pyvenv.cfg": config})
    assert base / "lib/python3/dist-packages" in find_environment(tmp_path, None).search_paths


def test_venv_with_missing_base_keeps_packages(tmp_path):
    files = {"pyvenv.cfg": "home = /gone/bin", "lib/python3.9/site-packages/a.py": ""}
    write_files(tmp_path / ".venv", files)
    environment = find_environment(tmp_path, None)
    assert environment.create_finder().find_module("a")
    assert environment.version == (3, 9, 0)
    assert "is missing" in environment.create_report().problems[0]


def test_windows_and_conda_layouts_are_detected(tmp_path):
    files = {"Lib/os.py": "", "DLLs/_ssl.pyd": "", "conda-meta/python-3.10.9-h0.json": ""}
    base = write_files(tmp_path / "conda", {**files, "python.exe": ""})
    assert find_environment(tmp_path, "conda/python.exe").version == (3, 10, 9)
    files = {"pyvenv.cfg": f"home = {base}", "Scripts/python.exe": "", "Lib/site-packages/a.py": ""}
    write_files(tmp_path / "env", files)
    environment = find_environment(tmp_path, "env/Scripts/python.exe")
    assert environment.platform == "win32"
    assert environment.search_paths == (
        base / "Lib",
        base / "DLLs",
        tmp_path / "env/Lib/site-packages",
    )


def test_pyenv_shim_resolves_to_selected_version(tmp_path, monkeypatch):
    home = write_files(tmp_path / "pyenv", {"shims/python3": "#!/bin/sh", "version": "3.13.1\n"})
    for minor, micro in ((12, 9), (12, 10), (13, 1)):
        create_installation(home / f"versions/3.{minor}.{micro}", minor, micro)
    monkeypatch.setenv("PATH", str(home / "shims"))
    assert find_environment(tmp_path, None).version == (3, 13, 1)
    write_files(tmp_path, {".python-version": "3.12\n"})
    assert find_environment(tmp_path, "python3").version == (3, 12, 10)


@pytest.mark.parametrize(
    ("python_option", "cause"),
    [("missing", "does not exist"), ("src", "not a Python 3"), ("src/a.py", "not a Python 3")],
)
def test_invalid_python_raises_without_fallback(tmp_path, python_option, cause):
    make_venv(write_files(tmp_path, {"src/a.py": ""}) / ".venv")
    with pytest.raises(ForewarnError, match=cause):
        find_environment(tmp_path, python_option)
