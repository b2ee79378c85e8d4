"""Real torch and unsloth, under each client's profile."""

import subprocess

import pytest
from lsprotocol import types

from tests import prerequisites

LAYERS_SOURCE = """\
import torch
from torch.utils.data import DataLoader, RandomSampler

drop = torch.nn.Dropout(p=1.5)

def batches(ds):
    s = RandomSampler(ds)
    return DataLoader(ds, shuffle=True, sampler=s)

def convolution():
    return torch.nn.Conv2d(3, 8, 3, padding_mode="reflekt")
"""
QUANTIZING_SOURCE = """\
import torch

def known():
    half = torch.zeros(4, dtype=torch.float16)
    return torch.quantize_per_tensor(half, 0.1, 0, torch.qint8)

def unknown(weights):
    return torch.quantize_per_tensor(weights, 0.1, 0, torch.qint8)

def cast(x):
    return torch.quantize_per_tensor(x.float(), 0.1, 0, torch.qint8)

def checked(x):
    if x.dtype == torch.float32:
        return torch.quantize_per_tensor(x, 0.1, 0, torch.qint8)
"""
ATTENTION_SOURCE = """\
import sys
from torch import nn

heads = 7 + len(sys.argv)
print("built", nn.MultiheadAttention(100, heads), nn.ReLU())
"""
DIFFUSION_SOURCE = """\
from studio.backend.core.inference.diffusion import DiffusionBackend

def check(backend: DiffusionBackend, family, kind, precision):
    backend.assert_precision_available(family, model_kind=kind, transformer_quant=precision)
"""


@pytest.fixture
async def editor(start_editor, tmp_path, profile):
    return await start_editor(
        tmp_path, profile=profile, options={"python": str(prerequisites.require_large_python())}
    )


async def test_torch_errors_are_predicted_and_fixed(editor):
    app = editor.open_file("layers.py", LAYERS_SOURCE)
    dropout, loader, padding = await app.wait_for_diagnostics()
    assert "1.5" in app.get_text(dropout.range)
    assert "between 0 and 1, but got 1.5" in dropout.message
    assert "mutually exclusive with shuffle" in loader.message
    assert {diagnostic.severity for diagnostic in (dropout, loader, padding)} == {
        types.DiagnosticSeverity.Error
    }
    await app.apply_action(await app.find_action("reflekt", "reflect"))
    assert app.text == LAYERS_SOURCE.replace("reflekt", "reflect")
    assert len(await app.wait_for_diagnostics()) == 2

    app = editor.open_file("quantizing.py", QUANTIZING_SOURCE)
    assert [
        (app.get_text(diagnostic.range), diagnostic.severity)
        for diagnostic in await app.wait_for_diagnostics()
    ] == [
        ("half", types.DiagnosticSeverity.Error),
        ("weights", types.DiagnosticSeverity.Hint),
    ]
    assert "Cast the input with" in await app.request_hover("weights, 0.1")
    await app.apply_action(await app.find_action("weights, 0.1", "float"))
    assert "quantize_per_tensor(weights.float(), " in app.text
    assert await app.wait_for_underlined() == ["half"]


async def test_chunked_torch_traceback_locates_failing_call(editor):
    app = editor.open_file("app.py", ATTENTION_SOURCE)
    command = [prerequisites.require_large_python(), "app.py"]
    log = subprocess.run(command, cwd=editor.root, capture_output=True, text=True).stderr
    for offset in range(0, len(log), 11):
        editor.send_output(log[offset : offset + 11], done=False)
    assert await app.wait_for_underlined(1) == ["nn.MultiheadAttention(100, heads)"]
    hover = await app.request_hover("MultiheadAttention")
    assert hover.startswith("**Failed in a run:** `AssertionError: embed_dim must be divisible")
    assert "torch/nn/modules/activation.py" in hover


async def test_hover_shows_record_for_unsloth_method(editor):
    hover = await editor.open_file("app.py", DIFFUSION_SOURCE).request_hover(
        "assert_precision_available"
    )
    assert "transformer_quant=" in hover
    assert "which is never refused" in hover
    assert "diffusion.py" in hover
    assert "forewarn (model-written)" in hover
