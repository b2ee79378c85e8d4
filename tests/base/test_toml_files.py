import pytest

from forewarn.base.toml_files import parse_toml, read_toml
from forewarn.base.types import ForewarnError
from forewarn.project.settings import load_settings

# A multi-line inline table with a trailing comma, and the `\x` escape, are new in TOML 1.1.
TOML_1_1 = 'tool = {\n  forewarn = { risky = ["\\x61"], },\n}\ntext = """a\nb"""\n'
EXPECTED = {"tool": {"forewarn": {"risky": ["a"]}}, "text": "a\nb"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_reads_toml_1_1_with_bom_or_crlf(tmp_path, encoding, newline):
    path = tmp_path / "pyproject.toml"
    path.write_text(TOML_1_1, encoding=encoding, newline=newline)
    assert read_toml(path) == EXPECTED
    assert load_settings(tmp_path, {}).risky == ("a",)


def test_parse_error_names_origin_and_line():
    with pytest.raises(ForewarnError, match=r"job.py: not valid TOML: .*line 2"):
        parse_toml("a = 1\nb = ?\n", "job.py")


def test_read_error_names_path_and_cause(tmp_path):
    path = tmp_path / "Cargo.toml"
    with pytest.raises(ForewarnError, match=r"Cargo.toml: No such file"):
        read_toml(path)
    path.write_text("a = 1", encoding="utf-16")
    with pytest.raises(ForewarnError, match=r"Cargo.toml: not UTF-8"):
        read_toml(path)
