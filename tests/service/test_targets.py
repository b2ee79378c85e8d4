import os

from forewarn.project.settings import load_settings
from forewarn.service.targets import find_targets
from tests.cli.support import write_files


def find_target_roots(root, *names, force_exclude=False):
    paths = [str(root / name) for name in names or ["."]]
    targets = find_targets(
        paths, lambda directory: load_settings(directory, {}), force_exclude=force_exclude
    )
    return {os.path.relpath(target.path, root): target.project.root for target in targets}


def test_environments_and_build_output_are_skipped(tmp_path):
    included = [".github/a.py", "a.ipynb", "crate/src/a.rs", "target/a.py"]
    excluded = ["any/pyvenv.cfg", "any/a.py", "node_modules/a.py", "crate/Cargo.toml", "._a.py"]
    excluded += ["crate/target/a.rs", ".ipynb_checkpoints/a.ipynb", "a.txt"]
    write_files(tmp_path, dict.fromkeys(included + excluded, ""))
    (tmp_path / "crate/loop").symlink_to(tmp_path)
    assert list(find_target_roots(tmp_path)) == included


def test_gitignore_follows_git_semantics(tmp_path):
    sources = ["top.py", "gen/a.py", "src/top.py", "src/a_pb.py", "src/b_pb.py", "src/local.py"]
    rules = {
        ".gitignore": "\ufeff/top.py\r\ngen/\r\n*_pb.py\r\n!\r\nbad\\\r\n",
        "src/.gitignore": "!b_pb.py",
        ".git/info/exclude": "local.py",
    }
    write_files(tmp_path, dict.fromkeys(sources, "") | rules)
    assert (
        list(find_target_roots(tmp_path))
        == list(find_target_roots(tmp_path, "src"))
        == ["src/b_pb.py", "src/top.py"]
    )
    assert list(find_target_roots(tmp_path, "gen", "top.py")) == ["gen/a.py", "top.py"]


def test_nested_project_uses_own_exclude_setting(tmp_path):
    settings = {"forewarn.toml": 'exclude = ["old/"]', "sub/forewarn.toml": 'exclude = ["/b.py"]'}
    write_files(
        tmp_path, dict.fromkeys(["b.py", "old/a.py", "sub/a.py", "sub/b.py"], "") | settings
    )
    assert find_target_roots(tmp_path) == {"b.py": tmp_path, "sub/a.py": tmp_path / "sub"}
    assert list(find_target_roots(tmp_path, "old/a.py")) == ["old/a.py"]
    assert find_target_roots(tmp_path, "old/a.py", "sub/b.py", force_exclude=True) == {}
