"""The predicate for a frame of any library. The real one uses introspection."""

from numpy._model.foreign import exclude_plain_values
from sklearn.utils.validation import _nw_into_df_or_series as real_is_frame

_nw_into_df_or_series = exclude_plain_values(real_is_frame)
