"""Predicates for other libraries' frames. The real ones inspect `sys.modules`."""

from numpy._model.foreign import exclude_plain_values
from sklearn.utils._dataframe import is_pandas_df as real_pandas_df
from sklearn.utils._dataframe import is_pandas_df_or_series as real_pandas
from sklearn.utils._dataframe import is_polars_df as real_polars_df
from sklearn.utils._dataframe import is_polars_df_or_series as real_polars
from sklearn.utils._dataframe import is_pyarrow_data as real_pyarrow

is_pandas_df = exclude_plain_values(real_pandas_df)
is_pandas_df_or_series = exclude_plain_values(real_pandas)
is_polars_df = exclude_plain_values(real_polars_df)
is_polars_df_or_series = exclude_plain_values(real_polars)
is_pyarrow_data = exclude_plain_values(real_pyarrow)
