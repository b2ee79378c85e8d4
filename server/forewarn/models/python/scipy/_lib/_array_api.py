"""A decorator that only writes documentation, and assertions, each of thousands of steps."""

from unittest._model import wrap_comparison

from numpy import ndarray as _ndarray
from scipy._lib._array_api import xp_assert_close as _xp_assert_close
from scipy._lib._array_api import xp_assert_equal as _xp_assert_equal
from scipy._lib._array_api import xp_assert_less as _xp_assert_less

xp_assert_close = wrap_comparison(_xp_assert_close, _ndarray)
xp_assert_equal = wrap_comparison(_xp_assert_equal, _ndarray)
xp_assert_less = wrap_comparison(_xp_assert_less, _ndarray)


def xp_capabilities(**capabilities):
    return lambda function: function
