"""An index is immutable, so its labels survive opaque calls."""

from pandas.core import base


class IndexOpsMixin(base.IndexOpsMixin):
    _immutable_fields = ("_data", "_range", "_references")
