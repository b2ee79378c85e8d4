import pytest

from tests.index.support import Project


@pytest.fixture
def project(tmp_path, monkeypatch, isolated_directories):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cache"))
    return Project(tmp_path)
