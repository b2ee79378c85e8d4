"""The models of testing libraries' assertions, against those libraries."""

import pytest

from tests.models import differential

PRELUDE = """\
import numpy as np, numpy.ma.testutils as masked, pandas as pd, pytest, torch
from scipy._lib._array_api import xp_assert_close, xp_assert_equal
array, frame, tensor = np.ones((2, 3)), pd.DataFrame({"a": [1, 2]}), torch.ones(2, 3)
"""
# Each assertion, with a value that it compares.
COMPARISONS = {
    "np.testing.assert_allclose": "array",
    "np.testing.assert_almost_equal": "array",
    "np.testing.assert_array_almost_equal": "array",
    "np.testing.assert_array_equal": "array",
    "np.testing.assert_equal": "array",
    "masked.assert_array_equal": "array",
    "xp_assert_close": "array",
    "xp_assert_equal": "array",
    "pd.testing.assert_frame_equal": "frame",
    "pd.testing.assert_series_equal": "frame['a']",
    "pd.testing.assert_index_equal": "frame.columns",
    "torch.testing.assert_close": "tensor",
}


def test_compared_values_stay_known():
    programs = [
        f"result = {value}\n{function}(result, result)" for function, value in COMPARISONS.items()
    ]
    programs.append("result = [1, 2]\nnp.testing.assert_equal(result, [1, 2], err_msg='a')")
    comparison = differential.assert_agreement(PRELUDE, programs, min_claimed=0.9)
    assert comparison.error_count == 0


def test_misspelled_keyword_is_reported():
    programs = [
        f"{function}({value}, {value}, tolerance=1)" for function, value in COMPARISONS.items()
    ]
    programs += [
        "np.testing.assert_allclose(array)",
        "np.testing.assert_allclose(array, array, desired=array)",
        "torch.testing.assert_close(tensor, tensor, 0.1)",
        "pytest.approx(1, tolerance=1)",
    ]
    comparison = differential.assert_agreement(PRELUDE, programs, min_caught=1)
    assert comparison.error_count == len(programs)


@pytest.mark.parametrize(
    "statement",
    [
        "try:\n    np.testing.assert_equal(1, 2)\nexcept AssertionError:\n    result.append(1)",
        "with pytest.raises(AssertionError):\n    result.append(1)\n"
        "    torch.testing.assert_close(1, 2)\n    result.append(2)",
        "with pytest.raises(ValueError):\n    result.append(1)\n    array.reshape(7)",
        "pytest.raises(ZeroDivisionError, lambda: result.append(1) or 1 / 0)",
        "np.testing.assert_raises(ZeroDivisionError, lambda: result.append(1) or 1 / 0)",
        "class Spy:\n    def __init__(self, log): self.log = log\n"
        "    def __eq__(self, other): return self.log.append(1) or True\n"
        "np.testing.assert_equal(Spy(result), Spy(result))",
    ],
)
def test_effects_of_an_assertion_are_not_ruled_out(statement):
    comparison = differential.assert_agreement(
        PRELUDE, [f"result = []\n{statement}"], min_claimed=0
    )
    assert comparison.error_count == 0 and comparison.fact_count
