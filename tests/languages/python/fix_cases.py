"""Model-written faulty programs, each with its expected fixes and their expected results.

A case is a program, then for each fix in order: its applicability, text that it introduces, and the
`repr` of `result` once the fixed program has run. A case without fixes must still get a finding.
"""

SAFE, UNSAFE = "safe", "unsafe"

TORCH_PRELUDE = """\
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
def identity_layer(bias=True):
    layer = nn.Linear(1, 1, bias=bias)
    for name, parameter in layer.named_parameters():
        nn.init.constant_(parameter, float(name == "weight"))
    return layer
"""
WEIGHTS = "w = torch.tensor([[0.25, 0.5]])\n"
LOGITS = "logits = torch.tensor([[0.0, 50.0], [0.0, 50.0]])\n"
VALUES = "x = torch.tensor([10.0, 20.0, 30.0])\n"
TRANSPOSED = "x = torch.ones(2, 3).t()\n"

TORCH = {
    "integer right operand": (
        WEIGHTS + "counts = torch.tensor([[3], [4]])\nresult = (w @ counts).item()",
        (SAFE, "counts.float()", "2.75"),
    ),
    "integer left operand": (
        WEIGHTS + "result = torch.mm(torch.tensor([[3, 4]]), w.t()).item()",
        (SAFE, "]]).float()", "2.75"),
    ),
    "boolean operand": (
        WEIGHTS + "m = torch.tensor([[True], [False]])\nresult = (w @ m).item()",
        (SAFE, "m.float()", "0.25"),
    ),
    "double operand": (
        WEIGHTS + "d = torch.ones(2, 1, dtype=torch.float64)\nresult = (w @ d).item()",
        (SAFE, "w.double()", "0.75"),
    ),
    "half operand": (
        WEIGHTS + "h = torch.ones(2, 1).half()\nresult = (w @ h).item()",
        (SAFE, "h.float()", "0.75"),
    ),
    "neither half type holds the other": ("torch.ones(1, 2).half() @ torch.ones(2, 1).bfloat16()",),
    "integers beyond the precision of float32": (
        WEIGHTS + "w @ torch.tensor([[1700000001], [1700000002]])",
    ),
    "integers of unknown range": (
        WEIGHTS + "n = torch.randint(4, 5, (2, 1))\nresult = (w @ n).item()",
        (UNSAFE, "n.float()", "3.0"),
    ),
    "double input to a layer": (
        "result = identity_layer()(torch.tensor(np.array([0.5]))).item()",
        (UNSAFE, ".float()", "0.5"),
    ),
    "double input to a layer without bias": (
        "result = identity_layer(False)(torch.ones(1).double()).item()",
        (UNSAFE, ".float()", "1.0"),
    ),
    "byte input to a layer": (
        "result = identity_layer()(torch.tensor([200], dtype=torch.uint8)).item()",
        (SAFE, ".float()", "200.0"),
    ),
    "integer weight": (
        WEIGHTS + "k = torch.tensor([[2, 4]])\nresult = F.linear(w, k).item()",
        (SAFE, "k.float()", "2.5"),
    ),
    "integer convolution kernel": (
        "k = torch.tensor([[[1, 2]]])\nresult = F.conv1d(torch.tensor([[[0.5, 0.25]]]), k).item()",
        (SAFE, "k.float()", "1.0"),
    ),
    "array input": (
        "result = identity_layer()(np.ones(1, dtype='float32')).item()",
        (SAFE, "torch.from_numpy(", "1.0"),
    ),
    "double array input": (
        "result = identity_layer()(np.ones(1)).item()",
        (UNSAFE, "torch.from_numpy(np.ones(1)).float()", "1.0"),
    ),
    "mask for index_select": (VALUES + "x.index_select(0, x > 15)",),
    "view written through unpacking": (TRANSPOSED + "flat, n = x.view(-1), 6; flat.zero_()",),
    "view written in a loop": (TRANSPOSED + "for row in x.view(2, 3): row.zero_()",),
    "same dtype in every iteration": (
        VALUES + "for limit in (15, 35): result = (x > limit).mean().item()",
        (SAFE, ".float()", "0.0"),
    ),
    "list input": ("result = torch.sum([1.5, 2.0]).item()", (UNSAFE, "torch.tensor(", "3.5")),
    "soft labels": (LOGITS + "F.cross_entropy(logits, torch.tensor([0.9, 0.8]))",),
    "random labels": (LOGITS + "F.cross_entropy(logits, torch.rand(2))",),
    "predictions as labels": (LOGITS + "F.nll_loss(logits, nn.Linear(2, 2)(torch.ones(2)))",),
    "whole float labels": (
        LOGITS + "result = F.cross_entropy(logits, torch.tensor([1.0, 0.0])).item()",
        (SAFE, ".long()", "25.0"),
    ),
    "labels that were cast to float": (
        LOGITS + "y = torch.tensor([1, 0]).float()\nresult = F.cross_entropy(logits, y).item()",
        (SAFE, "y.long()", "25.0"),
    ),
    "labels of unknown values": (
        LOGITS + "y = torch.zeros(2)\ny[0] = 1\nresult = F.cross_entropy(logits, y).item()",
        (UNSAFE, "y.long()", "25.0"),
    ),
    "int32 labels": (
        LOGITS + "result = F.cross_entropy(logits, torch.tensor([1, 0]).int()).item()",
        (SAFE, ".long()", "25.0"),
    ),
    "column of labels": (
        LOGITS + "result = F.cross_entropy(logits, torch.tensor([[1], [0]])).item()",
        (SAFE, ".squeeze(1)", "25.0"),
    ),
    "one-hot integer labels": (
        LOGITS + "result = F.cross_entropy(logits, torch.tensor([[0, 1], [1, 0]])).item()",
        (SAFE, ".float()", "25.0"),
    ),
    "class indices of the shape of the logits": (
        "F.cross_entropy(torch.ones(3), torch.tensor([2, 0, 1]))",
    ),
    "integer binary targets": (
        "p = torch.tensor([1.0, 0.0])\nresult = nn.BCELoss()(p, torch.tensor([1, 0])).item()",
        (SAFE, ".float()", "0.0"),
    ),
    "binary targets out of range": ("nn.BCELoss()(torch.ones(2), torch.tensor([1, 2]))",),
    "swapped binary arguments": ("nn.BCELoss()(torch.tensor([1, 0]), torch.tensor([0.9, 0.2]))",),
    "continuous embedding input": ("nn.Embedding(9, 2)(torch.randn(4))",),
    "whole float indices": (
        VALUES + "result = x[torch.tensor([2.0, 0.0])].tolist()",
        (SAFE, ".long()", "[30.0, 10.0]"),
    ),
    "float indices or mask": (
        VALUES + "result = x[torch.tensor([1.0, 0.0, 1.0])].tolist()",
        (UNSAFE, ".long()", "[20.0, 10.0, 20.0]"),
        (UNSAFE, ".bool()", "[10.0, 30.0]"),
    ),
    "fractional indices": (VALUES + "x[torch.tensor([0.5, 1.5])]",),
    "integer mask": (
        VALUES + "result = x.masked_fill(torch.tensor([1, 0, 0]), 0).tolist()",
        (SAFE, ".bool()", "[0.0, 20.0, 30.0]"),
    ),
    "indices as a mask": (VALUES + "x.masked_fill(torch.tensor([0, 1, 2]), 0)",),
    "probabilities as a condition": (VALUES + "torch.where(torch.rand(3), x, -x)",),
    "complement of a mask": (
        VALUES + "result = (1 - (x > 15)).tolist()",
        (SAFE, "(x > 15).float()", "[1.0, 0.0, 0.0]"),
    ),
    "mask subtracted from indices": (
        VALUES + "m = x > 15\nresult = (torch.tensor([5, 5, 5]) - m).tolist()",
        (SAFE, "m.long()", "[5, 4, 4]"),
    ),
    "accuracy": (
        "result = (torch.tensor([1, 2]) == 1).mean().item()",
        (SAFE, "== 1).float().mean()", "0.5"),
    ),
    "fractions scattered into integers": (
        "torch.zeros(2).long().scatter(0, torch.tensor([0]), torch.tensor([0.5]))",
    ),
    "comparison of integers with floats": (
        "n = torch.tensor([1])\nresult = torch.isclose(n, torch.tensor([1.5])).item()",
        (SAFE, "n.float()", "False"),
    ),
    "in-place method on the narrower tensor": ("torch.tensor([True]).sub_(torch.ones(1))",),
    "view that is read": (
        TRANSPOSED + "result = x.view(-1).sum().item()",
        (UNSAFE, ".reshape(-1)", "6.0"),
    ),
    "view that is cloned and then written": (
        TRANSPOSED + "x.view(-1).clone().zero_()\nresult = x.sum().item()",
        (UNSAFE, ".reshape(-1)", "6.0"),
    ),
    "variable that is rebound before the write": (
        "def f():\n  y = torch.ones(2, 3).t().view(-1)\n  y = torch.relu(y)\n"
        "  y += 1\n  return y\nresult = f().sum().item()",
        (UNSAFE, ".reshape(-1)", "12.0"),
    ),
    "view written by a method": (TRANSPOSED + "x.view(-1).zero_()",),
    "view written by index": (TRANSPOSED + "x.view(-1)[::2] = 0",),
    "view written through a variable": (TRANSPOSED + "flat = x.view(-1)\nflat[:2] *= 2",),
    "view written by a function": (TRANSPOSED + "nn.init.zeros_(x.view(-1))",),
    "view as an output": (TRANSPOSED + "torch.neg(torch.ones(6), out=x.view(-1))",),
    "numpy's transpose": (
        "result = tuple(torch.ones(2, 3, 4).transpose(2, 0, 1).shape)",
        (SAFE, ".permute(2, 0, 1)", "(4, 2, 3)"),
    ),
    "numpy's transpose as a function": ("torch.transpose(torch.ones(2, 3, 4), 2, 0, 1)",),
    "array of a parameter": (
        "result = torch.ones(1, requires_grad=True).numpy().tolist()",
        (SAFE, ".detach().numpy()", "[1.0]"),
    ),
    "divided size": (
        "result = len(torch.ones(6).view(6 / 2, 2))",
        (SAFE, "int(6 / 2)", "3"),
    ),
    "capitalised device": ("result = str(torch.device('CPU'))", (SAFE, "'cpu'", "'cpu'")),
    "device of another framework": ("torch.device('tpu')",),
    "misspelt reduction": (
        VALUES + "result = F.l1_loss(x, x * 0, reduction='maen').item()",
        (SAFE, "'mean'", "20.0"),
    ),
    "in-place variant that does not exist": (VALUES + "F.gelu_(x)",),
    "another activation": ("nn.TransformerEncoderLayer(8, 2, activation='elu')",),
    "opposite direction": ("torch.optim.SGD(nn.Linear(1, 1).parameters(), minimize=True)",),
    "function for a class": (
        "result = type(nn.linear(2, 3)).__name__",
        (UNSAFE, "nn.Linear", "'Linear'"),
    ),
    "argument with other uses in the user's function": (
        "def scale(v): return v.mean() + v[0]\nresult = scale(torch.tensor([1, 2])).item()",
        (UNSAFE, ".float()", "2.5"),
    ),
}

NUMPY_PRELUDE = "import numpy as np\n"
NUMPY = {
    "computed count": (
        "result = np.linspace(0, 1, 1.5 * 2).tolist()",
        (SAFE, "int(1.5 * 2)", "[0.0, 0.5, 1.0]"),
    ),
    "count that is whole in one iteration": (
        "for count in (2.0, 2.5): result = len(np.zeros(count))",
        (UNSAFE, "int(count)", "2"),
    ),
    "count that is whole in one branch": (
        "count = 2.0 if hidden(True) else 2.5\nresult = len(np.zeros(count))",
        (UNSAFE, "int(count)", "2"),
    ),
    "step as a count": ("np.linspace(0, 1, 0.1)",),
    "middle index": (
        "a = np.arange(5)\nresult = int(a[len(a) / 2])",
        (UNSAFE, "int(len(a) / 2)", "2"),
    ),
    "fractional index": ("np.arange(5)[2.5]",),
    "copy": ("result = np.array([1], copy=False).tolist()", (SAFE, "copy=None", "[1]")),
    "misspelt function": ("result = np.zeroes(1).tolist()", (SAFE, "np.zeros", "[0.0]")),
    "removed alias": ("result = np.Inf", (SAFE, "np.inf", "inf")),
    "removed type": ("result = np.float_.__name__", (SAFE, "np.float64", "'float64'")),
    "removed function without an equivalent": ("np.asfarray([1])",),
    "misspelt mode": (
        "result = np.pad([1, 2], 1, mode='relfect').tolist()",
        (SAFE, "'reflect'", "[2, 1, 2, 1]"),
    ),
}

PANDAS_PRELUDE = """\
import pandas as pd
df = pd.DataFrame({"Amount": [2, 1], "price_2023": [3, 4], "weight": [5, 6], "x_mean": [7, 8]})
"""
PANDAS = {
    "opposite keyword": ("df.sort_values('Amount', descending=True)",),
    "misspelt keyword": (
        "result = df.sort_values('Amount', acsending=False).index.tolist()",
        (SAFE, "ascending=False", "[0, 1]"),
    ),
    "column of another year": ("df['price_2024']",),
    "column of another quantity": ("df['height']",),
    "column of another axis": ("df['y_mean']",),
    "column with a common stem": ("df['weight_kg']",),
    "column in another case": ("result = df['amount'].tolist()", (SAFE, "'Amount'", "[2, 1]")),
    "transposed column": ("result = df['wieght'].tolist()", (SAFE, "'weight'", "[5, 6]")),
    "similar column": ("result = df['weights'].tolist()", (UNSAFE, "'weight'", "[5, 6]")),
    "renamed frequency": (
        "result = pd.date_range('2024', periods=2, freq='2H')[1].hour",
        (SAFE, "'2h'", "2"),
    ),
    "frequency that a period also reads": (
        "FREQ = 'M'\nresult = pd.date_range('2024', periods=1, freq=FREQ)[0].day\n"
        "def get_period(): return pd.Period('2024-01', FREQ)",
        (UNSAFE, "FREQ = 'ME'", "31"),
    ),
    "frequency passed to the user's function": (
        "def get_hour(freq): return pd.date_range('2024', periods=2, freq=freq)[1].hour\n"
        "result = get_hour('3h'), get_hour('H')",
        (SAFE, "get_hour('h')", "(3, 1)"),
    ),
}

STDLIB_PRELUDE = "import json, logging, multiprocessing, subprocess, sys, textwrap\n"
ECHO = "command = [sys.executable, '-c', 'import os; os.write(1, b\"a\"); os.write(2, b\"b\")']\n"
STDLIB = {
    "merged output": (
        ECHO + "result = subprocess.run(command, capture_output=True, stderr=subprocess.STDOUT)"
        ".stdout",
        (UNSAFE, "stdout=subprocess.PIPE", "b'ab'"),
        (UNSAFE, "capture_output=True)", "b'a'"),
    ),
    "captured twice": (
        ECHO + "result = subprocess.run(command, capture_output=True, stdout=subprocess.PIPE)"
        ".stderr",
        (UNSAFE, "stderr=subprocess.PIPE", "b'b'"),
        (UNSAFE, "capture_output=True)", "b'b'"),
    ),
    "level in lower case": (
        "handler = logging.Handler('warning')\nresult = handler.level",
        (SAFE, "'WARNING'", "30"),
    ),
    "level that other code reads": (
        "level = 'info'\nresult = logging.Handler(level).level\n"
        "def log(logger): getattr(logger, level)('text')",
        (UNSAFE, "'INFO'", "20"),
    ),
    "start method": (
        "method = 'spwan'\nresult = multiprocessing.get_context(method).get_start_method()",
        (SAFE, "'spawn'", "'spawn'"),
    ),
    "misspelt function": ("result = json.laods('1')", (SAFE, "json.loads", "1")),
    "opposite function": ("textwrap.undent('a')",),
}

GROUPS = {
    "torch": (TORCH_PRELUDE, TORCH),
    "numpy": (NUMPY_PRELUDE, NUMPY),
    "pandas": (PANDAS_PRELUDE, PANDAS),
    "stdlib": (STDLIB_PRELUDE, STDLIB),
}
