"""The working projects that need only the libraries of CI get no `certain` finding."""

import re
import sys
from pathlib import PurePosixPath

import pytest

from benchmarks.accuracy.case_files import load_cases
from benchmarks.accuracy.datasets import DATASETS
from benchmarks.accuracy.runner import Runner
from benchmarks.accuracy.scorers.working_projects import find_false_positives
from tests import prerequisites

# The modules that .ci/run installs for FOREWARN_TEST_PYTHON, directly or as dependencies.
INSTALLED_MODULES = frozenset(
    "PIL hypothesis jinja2 joblib matplotlib networkx numpy packaging pandas pytest scipy sklearn"
    " torch".split()
)
# Also matches inside the JSON strings of a notebook.
IMPORT_STATEMENT = re.compile(
    r'(?:^|"|\\n)[ \t]*(?:from (\w+)[\w.]* import|import ([\w., ]+))', re.M
)
KNOWN_FALSE_POSITIVES = {"tensor-like-ragged-argument"}
FAILING_PROJECT = {
    "id": "failing-project",
    "files": {"pyproject.toml": "", "main.py": "import torch\n\ntorch.nn.Dropout(2)\n"},
}


def list_external_modules(case):
    """Return the third-party modules that `case` imports."""
    local_names = {
        PurePosixPath(part).stem for path in case["files"] for part in PurePosixPath(path).parts
    }
    imported_names = {
        name
        for text in case["files"].values()
        for from_module, module_list in IMPORT_STATEMENT.findall(text)
        for name in re.findall(r"(?:^|,) *(\w+)", from_module or module_list)
    }
    return imported_names - local_names - sys.stdlib_module_names


CASES = [
    case
    for dataset_name in ("working-dev", "working-projects")
    for case in load_cases(DATASETS[dataset_name].path)
    if list_external_modules(case) <= INSTALLED_MODULES
]


def create_parameter(case):
    is_known = case["id"] in KNOWN_FALSE_POSITIVES
    mark = pytest.mark.xfail(reason="known false positive", raises=AssertionError, strict=True)
    return pytest.param(case["id"], marks=[mark] if is_known else [])


@pytest.fixture(scope="module")
def messages_by_project(tmp_path_factory):
    variables = {
        "FOREWARN_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "FOREWARN_DATA_DIR": str(tmp_path_factory.mktemp("data")),
        "PYTHONPATH": "",
    }
    runner = Runner(
        python=str(prerequisites.require_large_python()), environment_variables=variables
    )
    return find_false_positives([*CASES, FAILING_PROJECT], runner)


def test_selection_has_distinct_ids_and_the_known_false_positives():
    case_ids = {case["id"] for case in CASES}
    assert len(case_ids) == len(CASES) >= 150
    assert case_ids >= KNOWN_FALSE_POSITIVES


def test_failing_project_has_a_certain_finding(messages_by_project):
    assert "dropout probability" in messages_by_project[FAILING_PROJECT["id"]]


@pytest.mark.parametrize("case_id", [create_parameter(case) for case in CASES])
def test_working_project_has_no_certain_finding(messages_by_project, case_id):
    assert messages_by_project.get(case_id) is None
