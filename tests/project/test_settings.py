import pytest

from forewarn.base.types import ForewarnError
from forewarn.project.roots import find_root
from forewarn.project.settings import Settings, load_settings
from tests.cli.support import write_files


def test_paths_are_relative_to_settings_file_and_options_override(tmp_path):
    table = '\ufeff[tool.forewarn]\r\npython = "envs/a"\r\nrecords = ["r"]\r\nhints = false\r\n'
    write_files(tmp_path, {"pyproject.toml": table, "sub/pyproject.toml": "not even TOML"})
    assert load_settings(tmp_path / "sub", {"records": ["s"], "python": None}) == Settings(
        python=str(tmp_path / "envs/a"),
        records=(str(tmp_path / "r"), str(tmp_path / "sub/s")),
        hints=False,
        file=str(tmp_path / "pyproject.toml"),
    )
    assert load_settings(tmp_path, {"python": "python3.12"}).python == "python3.12"


def test_forewarn_toml_takes_precedence_and_search_stops_at_repository(tmp_path):
    files = {"forewarn.toml": 'risky = ["a"]', "pyproject.toml": '[tool.forewarn]\nrisky = ["b"]'}
    write_files(tmp_path, {**files, "other/.git/HEAD": ""})
    assert load_settings(tmp_path, {}).risky == ("a",)
    assert load_settings(tmp_path / "other", {}) == Settings()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("exclud = []", "unknown setting 'exclud'"),
        ('exclude = "build"', "exclude must be a list of strings"),
        ("hints = 0", "hints must be true or false"),
        ("python = 3.12", "python must be a path"),
        ("python = ", "not valid TOML"),
        ("hints = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_invalid_setting_error_names_file_and_cause(tmp_path, text, cause):
    with pytest.raises(ForewarnError, match=f"forewarn.toml: {cause}"):
        load_settings(write_files(tmp_path, {"forewarn.toml": text}), {})


def test_find_root_detects_project_workspace_and_import_root(tmp_path):
    files = {"py/pyproject.toml": "", "py/a/b.py": "", "bare/pkg/__init__.py": ""}
    write_files(tmp_path, {**files, "rs/Cargo.toml": "[workspace]", "rs/one/Cargo.toml": ""})
    assert find_root(tmp_path / "py/a/b.py") == tmp_path / "py"
    assert find_root(tmp_path / "rs/one") == tmp_path / "rs"
    assert find_root(tmp_path / "bare/pkg/__init__.py") == tmp_path / "bare"
