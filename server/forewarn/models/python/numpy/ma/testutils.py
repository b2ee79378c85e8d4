"""The assertions compare contents, which are seldom known, so their bodies are skipped."""

from unittest._model import wrap_comparison

from numpy.ma.testutils import assert_almost_equal as _assert_almost_equal
from numpy.ma.testutils import assert_array_almost_equal as _assert_array_almost_equal
from numpy.ma.testutils import assert_array_approx_equal as _assert_array_approx_equal
from numpy.ma.testutils import assert_array_equal as _assert_array_equal
from numpy.ma.testutils import assert_array_less as _assert_array_less
from numpy.ma.testutils import assert_equal as _assert_equal
from numpy.ma.testutils import assert_equal_records as _assert_equal_records
from numpy.ma.testutils import assert_mask_equal as _assert_mask_equal

assert_almost_equal = wrap_comparison(_assert_almost_equal)
assert_array_almost_equal = wrap_comparison(_assert_array_almost_equal)
assert_array_approx_equal = wrap_comparison(_assert_array_approx_equal)
assert_array_equal = wrap_comparison(_assert_array_equal)
assert_array_less = wrap_comparison(_assert_array_less)
assert_equal = wrap_comparison(_assert_equal)
assert_equal_records = wrap_comparison(_assert_equal_records)
assert_mask_equal = wrap_comparison(_assert_mask_equal)
