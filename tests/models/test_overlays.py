"""The overlays of scikit-learn and matplotlib, against those libraries."""

import subprocess

import pytest

from tests import prerequisites
from tests.models import differential

PROGRAMS = {
    "sklearn": (
        "from sklearn.metrics import f1_score, get_scorer\n"
        "from sklearn.preprocessing import FunctionTransformer, StandardScaler\n",
        "StandardScaler().transform([[1.0]])",
        "StandardScaler().fit([[1.0]]).transform([[1.0]])",
        "StandardScaler().set_output(transform='pandas').fit_transform([[1.0]]).columns",
        "FunctionTransformer().transform([[1.0]])",
        "result = hasattr(StandardScaler(), 'set_fit_request')",
        "get_scorer('mean_squared_error')",
        "get_scorer('f1_macro')",
        "f1_score([0, 1], [0, 1], average='weighed')",
        "f1_score([0, 1], [0, 1], average='weighted')",
    ),
    "matplotlib": (
        "import matplotlib.pyplot as plt\n",
        "plt.subplots()[1].set_title('a', loc='middle')",
        "plt.subplots()[1].set_title('a', loc='left')",
        "plt.subplots(subplot_kw={'projection': '3d'})[1].set_zlabel('z')",
    ),
}


@pytest.mark.parametrize("library", PROGRAMS)
def test_only_invalid_calls_are_reported(library, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    command = [prerequisites.require_large_python(), "-c", f"import {library}"]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        prerequisites.skip_or_fail(f"needs {library} in the environment of FOREWARN_TEST_PYTHON")
    prelude, *programs = PROGRAMS[library]
    assert differential.assert_agreement(prelude, programs, min_caught=1).error_count
