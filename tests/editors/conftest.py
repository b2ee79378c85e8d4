import os
import sys
from pathlib import Path

import pytest

from tests.lsp.fixtures import *  # noqa: F403


@pytest.fixture
def user_environment(tmp_path, environment):
    """Environment variables with an empty HOME, and forewarn and the project's Python on PATH."""
    home = tmp_path / "home"
    home.mkdir()
    directories = [environment.python.parent, Path(sys.executable).parent, os.environ["PATH"]]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    path = os.pathsep.join(map(str, directories))
    (home / ".bashrc").write_text(f"PS1='$ '\nexport PATH='{path}'\n")
    (home / ".bash_profile").write_text(". ~/.bashrc\n")
    for name, default in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
        variables.setdefault(name, str(Path.home() / default))
    return variables | {"HOME": str(home), "PATH": path, "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
