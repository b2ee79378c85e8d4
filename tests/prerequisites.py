"""External programs and files that some tests need. If one is missing they skip, or fail in CI."""

import os
import shutil
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent


def skip_or_fail(reason):
    # Set by .ci/run, which installs everything.
    if os.environ.get("FOREWARN_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_errlookup_directory():
    """Return the directory of ErrLookup's own samples, or skip: CI cannot install them."""
    directory = REPO.parent / "shared" / "errlookup"
    if not directory.is_dir():
        pytest.skip("needs ErrLookup's own samples in ../shared/errlookup")
    return directory


def require_path(variable, description):
    value = os.environ.get(variable)
    if not value or not Path(value).exists():
        skip_or_fail(f"needs {variable} to name {description}")
    return Path(value)


def require_large_python():
    """Return the interpreter of an environment with torch, pandas and other large libraries."""
    return require_path("FOREWARN_TEST_PYTHON", "a Python with the large libraries")


def require_program(name):
    return shutil.which(name) or skip_or_fail(f"needs {name} on PATH")
