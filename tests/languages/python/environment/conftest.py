import os

import pytest

MANAGER_PREFIXES = ("POETRY_", "PIPENV_", "WORKON_", "HATCH_", "PDM_", "PREK_", "UV_", "XDG_")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home directory, with no variable that moves a manager's storage out of it."""
    for variable in [name for name in os.environ if name.startswith(MANAGER_PREFIXES)]:
        monkeypatch.delenv(variable)
    directory = tmp_path / "home"
    directory.mkdir()
    monkeypatch.setenv("HOME", str(directory))
    return directory
