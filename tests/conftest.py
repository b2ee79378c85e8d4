import pytest

from forewarn.base.runtime import configure_garbage_collector, ensure_recursion_limit


def pytest_configure():
    """Apply the runtime settings for tests that call an analyzer without an entry point."""
    configure_garbage_collector()
    ensure_recursion_limit()


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path_factory, monkeypatch):
    """Isolate tests from the user's records, cache and environment, and raise internal errors."""
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("FOREWARN_DATA_DIR", str(tmp_path_factory.mktemp("data")))
    monkeypatch.setenv("FOREWARN_RAISE_FAULTS", "1")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("CONDA_DEFAULT_ENV", raising=False)
    monkeypatch.delenv("UV_PROJECT_ENVIRONMENT", raising=False)
