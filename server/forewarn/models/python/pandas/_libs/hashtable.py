"""The check on `keep`, which only the compiled search for duplicates makes."""

from numpy._model import arrays, dtypes


def duplicated(values, keep="first", mask=None):
    if keep not in ("last", "first", False):
        raise ValueError('keep must be either "first", "last" or False')  # site: pandas.keep
    return arrays.create_array((len(values),), dtypes.BOOL)
