import os

from forewarn.languages.python.environment.python_environment import find_environment
from tests.cli.support import install_package, make_venv, write_files


def test_external_entries_are_libraries_with_highest_precedence(tmp_path, monkeypatch):
    root = write_files(tmp_path / "project", {"src/own.py": ""})
    install_package(make_venv(root / ".venv"), "shared", "1", {"shared.py": ""})
    libraries = write_files(tmp_path / "libraries", {"shared.py": "", "random.py": ""})
    monkeypatch.chdir(root)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(["src", "../libraries", "", "absent", "src"]))
    environment = find_environment(root, None)
    assert environment.python_path == (root / "src", libraries, root, root / "absent")
    assert environment.search_paths[:2] == (libraries, environment.stdlib)
    for name in ("shared", "random"):
        path = environment.create_finder().find_module(name).path
        assert path == str(libraries / f"{name}.py")
        assert environment.find_package(path).root == str(libraries)
    assert environment.find_package(str(root / "src/own.py")) is None


def test_fingerprint_tracks_entries_and_modules(tmp_path, monkeypatch):
    root, libraries = tmp_path / "project", write_files(tmp_path / "libraries", {"a.py": ""})
    make_venv(root / ".venv")
    fingerprints = [find_environment(root, None).compute_fingerprint()]
    for entry in (root / "src", libraries):
        monkeypatch.setenv("PYTHONPATH", str(entry))
        fingerprints.append(find_environment(root, None).compute_fingerprint())
    write_files(libraries, {"__pycache__/a.pyc": "", "job.log": ""})
    assert find_environment(root, None).compute_fingerprint() == fingerprints[-1]
    write_files(libraries, {"b.py": ""})
    fingerprints.append(find_environment(root, None).compute_fingerprint())
    assert len(set(fingerprints)) == 4
