"""Applies every fix of each case, and runs the result against the real library."""

from functools import cache

import pytest

from forewarn.base.positions import LineIndex
from tests.languages.python.fix_cases import GROUPS, TORCH_PRELUDE
from tests.models import differential


def get_fixed_programs(prelude, program):
    """Return the applicability and the resulting program of each fix of the first finding."""
    text = prelude + program + "\n"
    findings = differential.get_certain_findings(text)
    assert findings, program
    return [
        (fix.applicability, LineIndex(text).apply_edits(fix.edits).removeprefix(prelude))
        for fix in findings[0].fixes
    ]


@cache
def run_group(group):
    """Return each case's fixes, and the real outcome of each program before and after them."""
    prelude, cases = GROUPS[group]
    header = differential.HELPERS + prelude
    fixes = {name: get_fixed_programs(header, case[0]) for name, case in cases.items()}
    programs = [case[0] for case in cases.values()]
    programs += [program for case_fixes in fixes.values() for _, program in case_fixes]
    outcomes = differential.run_programs(
        prelude, [f"{text}\nresult = repr(result)" for text in programs]
    )
    return fixes, dict(zip(programs, outcomes, strict=True))


@pytest.mark.parametrize(
    ("group", "name"), [(group, name) for group, (_, cases) in GROUPS.items() for name in cases]
)
def test_each_fix_computes_expected_result(group, name):
    program, *expected_fixes = GROUPS[group][1][name]
    fixes, outcomes = run_group(group)
    assert "NameError" not in outcomes[program]["error"]
    assert [fix[0] for fix in fixes[name]] == [fix[0] for fix in expected_fixes], fixes[name]
    for (_, fixed), (_, text, expected) in zip(fixes[name], expected_fixes, strict=True):
        assert text in fixed
        assert outcomes[fixed].get("facts", {}).get("result") == repr(expected), outcomes[fixed]


def test_cast_causing_later_error_is_unsafe():
    program = "y = torch.ones(1, 2) @ torch.ones(2, 1).double()\n"
    assert [fix[0] for fix in get_fixed_programs(TORCH_PRELUDE, program)] == ["safe"]
    program += "nn.Linear(1, 1)(y)"
    assert [fix[0] for fix in get_fixed_programs(TORCH_PRELUDE, program)] == ["unsafe"]


@pytest.mark.parametrize(
    ("imports", "expected"),
    [
        ("import torch.nn", ["torch.from_numpy(x)"]),
        ("import torch as th", ["th.from_numpy(x)"]),
        ("", []),
        ("torch = None", []),
    ],
)
def test_fix_uses_only_bound_names(imports, expected):
    prelude = f"import numpy as np\nfrom torch import sum\n{imports}\nx = np.ones(2)\n"
    fixes = get_fixed_programs(prelude, "sum(x)")
    assert [program for _, program in fixes] == [f"sum({call})\n" for call in expected]


def test_mutated_tensor_is_not_moved_to_another_device():
    prelude = "import torch\non_cpu, on_cuda = torch.ones(2), torch.ones(2, device='cuda:1')\n"
    assert get_fixed_programs(prelude, "on_cpu.add_(on_cuda)") == []
    assert get_fixed_programs(prelude, "on_cuda.add_(on_cpu)") == [
        ("unsafe", 'on_cuda.add_(on_cpu.to("cuda:1"))\n')
    ]


def test_cast_preserves_line_endings_in_expression():
    program = "torch.mean(torch.tensor(\r\n    [1, 2]\r\n) + 1)\r"
    ((_, fixed),) = get_fixed_programs("import torch\r\n", program)
    assert fixed == "torch.mean((torch.tensor(\r\n    [1, 2]\r\n) + 1).float())\r\n"
