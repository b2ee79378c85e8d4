"""The hover description of a tensor or an array that is passed to a call."""

import pytest

from forewarn.base.types import Document
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.models import differential

HEADER = differential.HELPERS + "import numpy as np, torch\nfrom torch import nn\n"
EXPECTED_DESCRIPTIONS = {
    "torch.ones(8, 3)": "float32 (8, 3)",
    "torch.arange(4)": "int64 (4,)",
    "torch.ones(hidden_int(2), 3).half()": "float16 (?, 3)",
    "torch.ones(2, 3).cuda()": "float32 (2, 3) on cuda",
    "nn.Linear(3, 64)(hidden(torch.ones(3)))": "float32 (..., 64)",
    "np.zeros((hidden_int(2), 3), 'uint8')": "uint8 (?, 3)",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    return directory, Workspace(
        directory, Settings(python=str(prerequisites.require_large_python()))
    )


@pytest.mark.parametrize("value", EXPECTED_DESCRIPTIONS)
def test_hover_shows_dtype_and_shape(project, value):
    directory, workspace = project
    text = f"{HEADER}x = {value}\ntorch.as_tensor(x)\n"
    report = workspace.analyze_call_at(
        Document(str(directory / "train.py"), text), text.count("\n"), 9
    )
    assert report.arguments == (("x", EXPECTED_DESCRIPTIONS[value]),)
