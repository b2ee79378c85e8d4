"""Magics and the saved order of execution."""

import json

import pytest

from tests.languages.python.projects import Project

LAYERS = """\
class Linear:
    def __init__(self, width):
        if width < 0:
            raise ValueError("negative width")
"""
SETUP_CELL = "import layers\nwidth = -1\nsizes = [-1]"
BUILD_CELL = "layers.Linear(width)"


def count_findings(tmp_path, cells, counts=None, files=()):
    counts = counts or range(1, len(cells) + 1)
    notebook = {
        "cells": [
            {"cell_type": "code", "source": source, "execution_count": count}
            for source, count in zip(cells, counts, strict=True)
        ]
    }
    files = {**dict(files), "main.ipynb": json.dumps(notebook)}
    workspace = Project(tmp_path, libraries={"layers.py": LAYERS}, files=files).workspace
    return len(
        workspace.check_document(workspace.read_document(str(workspace.root / "main.ipynb")))
    )


@pytest.mark.parametrize(
    ("cells", "counts", "expected"),
    [
        ([SETUP_CELL, BUILD_CELL, "width = 4"], [1, 2, 3], 1),
        ([SETUP_CELL, BUILD_CELL, "width = 4"], [1, 3, 2], 0),
        ([SETUP_CELL, BUILD_CELL, "width = 4"], [None, None, None], 1),
        ([SETUP_CELL, BUILD_CELL, "other = 4"], [1, 3, 2], 1),
        (["width = 4", SETUP_CELL, BUILD_CELL], [5, 2, 6], 0),
        # Running the first cell again changes nothing.
        ([SETUP_CELL, BUILD_CELL], [3, 2], 1),
        ([SETUP_CELL, "layers.Linear(sizes[0])", "sizes[0] = 4"], [1, 3, 2], 0),
        (
            [SETUP_CELL, BUILD_CELL, "def widen():\n    global width\n    width = 4", "widen()"],
            [1, 4, 2, 3],
            0,
        ),
    ],
)
def test_out_of_order_execution_invalidates_variables(tmp_path, cells, counts, expected):
    assert count_findings(tmp_path, cells, counts) == expected


@pytest.mark.parametrize(
    ("magic", "expected"),
    [
        ("%run -i settings.py", 0),
        ("%run settings.ipynb", 0),
        ("%store -r", 0),
        ("get_ipython().run_line_magic('run', '-i settings.py')", 0),
        ("%%writefile layers.py\nLinear = str", 0),
        ("%timeit -n1 sizes.insert(0, 4)", 0),
        ("%matplotlib inline", 1),
        ("!pip install layers", 1),
        ("!pip install -q 'layers<2' tqdm", 0),
    ],
)
def test_magics_invalidate_variables_or_libraries(tmp_path, magic, expected):
    assert count_findings(tmp_path, [SETUP_CELL, magic, "layers.Linear(sizes[0])"]) == expected


@pytest.mark.parametrize(("magic", "expected"), [("%run settings.py", 0), ("%pwd", 1)])
def test_run_magic_invalidates_globals_in_functions(tmp_path, magic, expected):
    assert (
        count_findings(tmp_path, [SETUP_CELL, magic, f"def build():\n    {BUILD_CELL}"]) == expected
    )


@pytest.mark.parametrize(("magic", "expected"), [("%cd variant", 0), ("%cd $name", 0), ("", 1)])
def test_cd_magic_changes_import_resolution(tmp_path, magic, expected):
    files = {"config.py": "width = -1", "variant/config.py": "width = 4"}
    cells = [magic, f"import layers\nfrom config import width\n{BUILD_CELL}"]
    assert count_findings(tmp_path, cells, files=files) == expected
