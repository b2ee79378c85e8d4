"""Every frame makes a weak reference here, which would count as a call that may raise."""

from forewarn_model import unknown
from pandas.core.flags import Flags as _Flags

_UNKNOWN_REFERENCE = unknown()


class Flags(_Flags):
    def __init__(self, obj, *, allows_duplicate_labels):
        self._allows_duplicate_labels = allows_duplicate_labels
        self._obj = _UNKNOWN_REFERENCE
