"""The assertions compare contents, which are seldom known, so their bodies are skipped."""

from unittest._model import wrap_comparison, wrap_expectation

from numpy import ndarray as _ndarray
from numpy.testing._private.utils import assert_allclose as _assert_allclose
from numpy.testing._private.utils import assert_almost_equal as _assert_almost_equal
from numpy.testing._private.utils import assert_approx_equal as _assert_approx_equal
from numpy.testing._private.utils import assert_array_almost_equal as _assert_array_almost_equal
from numpy.testing._private.utils import (
    assert_array_almost_equal_nulp as _assert_array_almost_equal_nulp,
)
from numpy.testing._private.utils import assert_array_equal as _assert_array_equal
from numpy.testing._private.utils import assert_array_less as _assert_array_less
from numpy.testing._private.utils import assert_equal as _assert_equal
from numpy.testing._private.utils import assert_no_warnings as _assert_no_warnings
from numpy.testing._private.utils import assert_raises as _assert_raises
from numpy.testing._private.utils import assert_raises_regex as _assert_raises_regex
from numpy.testing._private.utils import assert_string_equal as _assert_string_equal
from numpy.testing._private.utils import assert_warns as _assert_warns

assert_allclose = wrap_comparison(_assert_allclose, _ndarray)
assert_almost_equal = wrap_comparison(_assert_almost_equal, _ndarray)
assert_approx_equal = wrap_comparison(_assert_approx_equal, _ndarray)
assert_array_almost_equal = wrap_comparison(_assert_array_almost_equal, _ndarray)
assert_array_almost_equal_nulp = wrap_comparison(_assert_array_almost_equal_nulp, _ndarray)
assert_array_equal = wrap_comparison(_assert_array_equal, _ndarray)
assert_array_less = wrap_comparison(_assert_array_less, _ndarray)
assert_equal = wrap_comparison(_assert_equal, _ndarray)
assert_string_equal = wrap_comparison(_assert_string_equal, _ndarray)
assert_no_warnings = wrap_expectation(_assert_no_warnings)
assert_raises = wrap_expectation(_assert_raises)
assert_raises_regex = wrap_expectation(_assert_raises_regex)
assert_warns = wrap_expectation(_assert_warns)
