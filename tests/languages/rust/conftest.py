import pytest

from forewarn.base import read_set


@pytest.fixture(autouse=True)
def strict_internal_errors(monkeypatch):
    monkeypatch.setenv("FOREWARN_RAISE_FAULTS", "1")


@pytest.fixture
def stable_fingerprints(monkeypatch):
    """Trust the timestamps of new files, whose data is otherwise not cached."""
    monkeypatch.setattr(read_set, "_FINE_GRANULARITY_NS", 0)
    monkeypatch.setattr(read_set, "_COARSE_GRANULARITY_NS", 0)
