"""The assertions compare contents, which are seldom known, so their bodies are skipped."""

from unittest._model import wrap_comparison

from numpy import ndarray
from pandas import DataFrame, Index, RangeIndex, Series
from pandas._testing.asserters import assert_almost_equal as _assert_almost_equal
from pandas._testing.asserters import assert_attr_equal as _assert_attr_equal
from pandas._testing.asserters import assert_categorical_equal as _assert_categorical_equal
from pandas._testing.asserters import assert_class_equal as _assert_class_equal
from pandas._testing.asserters import assert_datetime_array_equal as _assert_datetime_array_equal
from pandas._testing.asserters import assert_dict_equal as _assert_dict_equal
from pandas._testing.asserters import assert_equal as _assert_equal
from pandas._testing.asserters import assert_extension_array_equal as _assert_extension_array_equal
from pandas._testing.asserters import assert_frame_equal as _assert_frame_equal
from pandas._testing.asserters import assert_index_equal as _assert_index_equal
from pandas._testing.asserters import assert_interval_array_equal as _assert_interval_array_equal
from pandas._testing.asserters import assert_numpy_array_equal as _assert_numpy_array_equal
from pandas._testing.asserters import assert_period_array_equal as _assert_period_array_equal
from pandas._testing.asserters import assert_series_equal as _assert_series_equal
from pandas._testing.asserters import assert_sp_array_equal as _assert_sp_array_equal
from pandas._testing.asserters import assert_timedelta_array_equal as _assert_timedelta_array_equal

_CONTAINERS = (DataFrame, Series, Index, RangeIndex, ndarray)

assert_almost_equal = wrap_comparison(_assert_almost_equal, *_CONTAINERS)
assert_attr_equal = wrap_comparison(_assert_attr_equal, *_CONTAINERS)
assert_categorical_equal = wrap_comparison(_assert_categorical_equal, *_CONTAINERS)
assert_class_equal = wrap_comparison(_assert_class_equal, *_CONTAINERS)
assert_datetime_array_equal = wrap_comparison(_assert_datetime_array_equal, *_CONTAINERS)
assert_dict_equal = wrap_comparison(_assert_dict_equal, *_CONTAINERS)
assert_extension_array_equal = wrap_comparison(_assert_extension_array_equal, *_CONTAINERS)
assert_frame_equal = wrap_comparison(_assert_frame_equal, *_CONTAINERS)
assert_index_equal = wrap_comparison(_assert_index_equal, *_CONTAINERS)
assert_interval_array_equal = wrap_comparison(_assert_interval_array_equal, *_CONTAINERS)
assert_numpy_array_equal = wrap_comparison(_assert_numpy_array_equal, *_CONTAINERS)
assert_period_array_equal = wrap_comparison(_assert_period_array_equal, *_CONTAINERS)
assert_series_equal = wrap_comparison(_assert_series_equal, *_CONTAINERS)
assert_sp_array_equal = wrap_comparison(_assert_sp_array_equal, *_CONTAINERS)
assert_timedelta_array_equal = wrap_comparison(_assert_timedelta_array_equal, *_CONTAINERS)
assert_equal = wrap_comparison(_assert_equal, *_CONTAINERS)
