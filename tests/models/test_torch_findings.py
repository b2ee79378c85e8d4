"""The findings that the torch models produce, and the programs that must have none."""

import ast

import pytest

from forewarn.base.positions import LineIndex
from forewarn.base.types import Document
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites
from tests.models import differential
from tests.models.torch_programs import PRELUDE

HEADER = differential.HELPERS + PRELUDE


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def check_program(project_directory):
    workspace = Workspace(
        project_directory, Settings(python=str(prerequisites.require_large_python()))
    )
    return lambda program: workspace.check_document(
        Document(str(project_directory / "train.py"), HEADER + program)
    )


@pytest.fixture(scope="module")
def actual_outcomes():
    """The actual outcome of each program in this file."""
    programs = [
        *FIXABLE,
        *VALID_PROGRAMS,
        LIST_RESHAPING_METHODS,
        *map(wrap_in_fake_tensor_mode, DEVICE_PROGRAMS),
    ]
    return dict(zip(programs, differential.run_programs(PRELUDE, programs), strict=True))


def apply_fix(program, fix):
    return LineIndex(HEADER + program).apply_edits(fix.edits).removeprefix(HEADER)


# Each failing program, with the text that its first fix inserts.
FIXABLE = {
    "nn.Linear(3, 2)(torch.tensor(np.zeros((4, 3))))": ".float()",
    "nn.Linear(3, 2).half()(torch.ones(4, 3))": ".half()",
    "nn.Linear(3, 2)(np.zeros((4, 3), dtype='float32'))": "torch.from_numpy(",
    "nn.Embedding(9, 2)(torch.ones(4))": ".long()",
    "nn.Conv2d(3, 4, 3)(torch.ones(1, 8, 8, 3))": ".permute(0, 3, 1, 2)",
    "F.cross_entropy(torch.ones(4, 3), torch.ones(4))": ".long()",
    "F.cross_entropy(torch.ones(4, 3), torch.ones(4, 1).long())": ".squeeze(1)",
    "nn.BCELoss()(torch.ones(4), torch.ones(4).long())": ".float()",
    "torch.ones(4, 5)[:, 1:].view(-1)": ".reshape(-1)",
    "torch.ones(2, requires_grad=True).numpy()": ".detach().numpy()",
    "torch.ones(2).bfloat16().numpy()": ".float().numpy()",
    "(torch.ones(2) > 0).mean()": ".float()",
    "torch.ones(2).masked_fill(torch.ones(2), 0)": ".bool()",
    "torch.ones(2).to('gpu')": "'cuda'",
    "torch.ones(2, 6).view(2, 6 / 1)": "int(6 / 1)",
    "torch.quantize_per_tensor(torch.ones(2).half(), 0.1, 0, torch.qint8)": ".float()",
    "torch.quantize_per_tensor(torch.ones(2), 0.1, 0, torch.uint8)": "torch.quint8",
}


def test_errors_have_torch_message_and_working_fix(check_program, actual_outcomes):
    fixed_programs = []
    for program, text in FIXABLE.items():
        outcome = actual_outcomes[program]
        (finding,) = check_program(program)
        assert (finding.error_class, finding.message) == (outcome["error"][0], outcome["message"])
        assert finding.fixes, program
        fixed_programs.append(apply_fix(program, finding.fixes[0]))
        assert text in fixed_programs[-1]
    runnable = [source for source in fixed_programs if "cuda" not in source]
    assert not [
        result for result in differential.run_programs(PRELUDE, runnable) if "error" in result
    ]


def test_finding_locates_origins_of_both_sizes(check_program):
    (finding,) = check_program("layer = nn.Linear(30, 2)\nx = torch.ones(4, 20)\nlayer(x)")
    first = HEADER.count("\n")
    cause_lines = {cause.value: cause.location.span.line - first for cause in finding.causes}
    assert (cause_lines["30"], cause_lines["20"]) == (1, 2)


@pytest.mark.parametrize(
    "program",
    [
        "def f(n): nn.Linear(30, 2)(torch.ones(n, 20))",
        "def f(x): nn.Sequential(nn.Linear(5, 20), nn.ReLU(), nn.Linear(30, 2))(x)",
        "def f(x): nn.Linear(30, 2)(x.view(-1, 20))",
        "def f(x): nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(16))(x)",
        "x = torch.ones(hidden_int(2), 4, 5)\nnn.Linear(30, 2)(x.view(x.size(0), -1))",
        "x = torch.ones(hidden_int(2), 4, 5)\nx.transpose(1, 2).view(len(x), 20)",
        "def f(device): nn.Linear(30, 2).to(device)(torch.ones(4, 20).to(device))",
        "def f(): nn.Embedding(9, 2)(torch.ones(4))",
        "m = nn.Linear(30, 2)\nm.load_state_dict(torch.load('m.pt'))\nm(torch.ones(20))",
        "with torch.autocast('cpu'): nn.Linear(2, 2)(torch.ones(2).double())",
        "@torch.no_grad()\ndef f(x): return nn.Linear(30, 2)(x)\nf(torch.ones(20))",
        "torch.compile(nn.Linear(30, 2))(torch.ones(20))",
        "data = torch.utils.data.TensorDataset(torch.ones(9, 20), torch.ones(9))\n"
        "for x, y in torch.utils.data.DataLoader(data, 4): nn.Linear(30, 2)(x)",
    ],
)
def test_unknown_values_do_not_hide_errors(check_program, program):
    assert [finding.certainty for finding in check_program(program)] == ["certain"]


LINEAR = "m = nn.Linear(2, 2)\n"
HALF_INPUT = "nn.Linear(2, 2)(torch.ones(2).bfloat16())"
VALID_PROGRAMS = [
    "class Net(nn.Module):\n  def __init__(self):\n"
    "    super(nn.Module, self).__setattr__('aside', nn.ReLU())\nNet()",
    f"with torch.autocast('cpu'): {HALF_INPUT}",
    f"with hidden(torch.autocast('cpu')): {HALF_INPUT}",
    f"def f(): {HALF_INPUT}\nhidden(torch.autocast('cpu'))(f)()",
    "with hidden(torch.no_grad()): nn.Linear(2, 2)(torch.ones(2)).numpy()",
    "def f(): nn.Linear(2, 2)(torch.ones(2)).numpy()\ntorch.no_grad()(hidden(f))()",
    "w = torch.ones(2, requires_grad=True)\nwith torch.no_grad(): w -= 1\nw.data -= 1",
    "def f(): nn.Linear(2, 2)(torch.ones(2).double())\n"
    "torch.set_default_dtype(hidden(torch.float64))\nf()\ntorch.set_default_dtype(torch.float32)",
    LINEAR + "m.to(hidden(torch.float64))(torch.ones(2).double())",
    LINEAR + "hidden(m).double()\nm(torch.ones(2).double())",
    LINEAR
    + "for p in hidden(list(m.parameters())): p.data = p.double()\nm(torch.ones(2).double())",
    LINEAR + "state = hidden(nn.Linear(2, 2).double().state_dict())\n"
    "m.load_state_dict(state, assign=True)\nm(torch.ones(2).double())",
    LINEAR + "m.register_forward_pre_hook(lambda _, x: x[0][:2])\nm(torch.ones(3))",
    LINEAR + "m.register_forward_hook(lambda *x: torch.ones(3))\nm(torch.ones(2)) + torch.ones(3)",
    LINEAR + "hook = nn.modules.module.register_module_forward_pre_hook(lambda _, x: x[0][:2])\n"
    "m(torch.ones(3))\nhook.remove()",
    LINEAR + "nn.utils.parametrize.register_parametrization(m, 'weight', nn.Identity())\n"
    "def f(m): assert type(m) is not nn.Linear\nf(m)",
    "class Lenient(torch.Tensor):\n"
    "    @classmethod\n"
    "    def __torch_function__(cls, *given, **options): return 0\n"
    "F.linear(Lenient(3), torch.ones(2, 2))\n"
    "F.linear(torch.ones(3).as_subclass(Lenient), torch.ones(2, 2))",
    "x = torch.zeros(2)\nx[:1].index_add_(0, torch.tensor([0]), nn.Linear(1, 1).bias)\n"
    "x.sum().backward()",
    "ids = torch.tensor([7])\nids[:1].zero_()\nnn.Embedding(2, 2)(ids)",
    "ids = torch.tensor([7])\nids.numpy()[0] = 0\nnn.Embedding(2, 2)(ids)",
    "ids = torch.tensor([7])\nids.remainder_(2)\nnn.Embedding(2, 2)(ids)",
    "def f(x):\n    y = x.view(3, 2)\n    y.t_()\n    nn.Linear(3, 1)(y)\nf(torch.ones(6))",
    "x = torch.ones(1, 3, 4, 4).to(memory_format=torch.channels_last)\n"
    "nn.Conv2d(3, 4, 1)(x).permute(0, 2, 3, 1).view(-1)",
    "torch.cat([torch.tensor([]), torch.ones(2, 3)], dim=1)",
]


def test_valid_programs_have_no_findings(check_program, actual_outcomes):
    assert not [program for program in VALID_PROGRAMS if "error" in actual_outcomes[program]]
    assert not [program for program in VALID_PROGRAMS if check_program(program)]


def test_default_dtype_set_by_import_is_respected(check_program, project_directory):
    (project_directory / "precision.py").write_text(
        "import torch\ntorch.set_default_dtype(torch.float64)\n"
    )
    program = "nn.Linear(2, 2)(torch.ones(2).double())"
    assert check_program(program)
    assert not check_program("import precision\n" + program)


LIST_RESHAPING_METHODS = """
def reshapes(name):
    packet = getattr(torch.ops.aten, name, None)
    overloads = [getattr(packet, each) for each in packet.overloads()] if packet else []
    return any(torch.Tag.inplace_view in each.tags for each in overloads)
in_place = [name for name in dir(torch.Tensor) if name.endswith("_") and not name.startswith("_")]
result = " ".join(filter(reshapes, in_place))
"""


def test_in_place_reshape_invalidates_shape(check_program, actual_outcomes):
    names = set(
        ast.literal_eval(actual_outcomes[LIST_RESHAPING_METHODS]["facts"]["result"]).split()
    )
    program = "x = torch.ones(2, 3)\nx.{}(*hidden([0]))\nnn.Linear(9, 1)(x)".format
    unchanged = {
        name
        for name in names
        for finding in check_program(program(name))
        if "2x3" in finding.message
    }
    assert "unsqueeze_" in names
    assert unchanged == {"detach_"}


ON_CUDA = "torch.ones({}, device='cuda')".format
DEVICE_PROGRAMS = [
    f"{ON_CUDA(2)} + torch.ones(2)",
    f"{ON_CUDA(2)} + torch.tensor(1.0)",
    f"torch.tensor(1.0) * {ON_CUDA(2)} * {ON_CUDA(2)}",
    f"torch.cat([{ON_CUDA(2)}, torch.ones(2)])",
    f"{ON_CUDA('2, 2')} @ torch.ones(2, 2)",
    f"F.linear(torch.ones(2), {ON_CUDA('2, 2')})",
    f"F.embedding(torch.ones(2).long(), {ON_CUDA('2, 2')})",
    f"F.layer_norm(torch.ones(2), (2,), {ON_CUDA(2)})",
    f"F.nll_loss({ON_CUDA('2, 2')}, torch.ones(2).long())",
    f"torch.zeros_like({ON_CUDA(2)}) + {ON_CUDA(2)}.new_ones(2)",
    f"{ON_CUDA(2)}.cpu() + torch.ones(2)",
]


def wrap_in_fake_tensor_mode(program):
    return f"with torch._subclasses.FakeTensorMode(): {program}"


def test_device_mixing_matches_fake_tensor_mode(check_program, actual_outcomes):
    for program in DEVICE_PROGRAMS:
        assert bool(check_program(program)) == (
            "error" in actual_outcomes[wrap_in_fake_tensor_mode(program)]
        ), program


def test_short_function_runs_a_deep_network(check_program):
    (finding,) = check_program(
        "def smoke():\n"
        "    layers = [torch.nn.Conv1d(2, 2, 1) for _ in range(20)]\n"
        "    torch.nn.Sequential(*layers, torch.nn.Linear(9, 1))(torch.ones(4, 2, 8))"
    )
    assert "8x8 and 9x1" in finding.message
