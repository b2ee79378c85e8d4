"""The engines that find labels in an index, for strings and integers only."""

import numpy as np
from forewarn_model import Compiled, certainly, concrete, unknown
from numpy._model import arrays, contents, dtypes


def _get_labels(array):
    """Return the values of `array` if all are strings or all are non-NaN numbers, else None."""
    values = contents.get_values(array) if certainly(type(array) is np.ndarray) else None
    if values is None or not certainly(array.ndim == 1):
        return None
    types = {type(value) for value in values}
    is_plain = types <= {str} or (types <= {int, float} and all(value == value for value in values))
    return values if is_plain else None


class IndexEngine(Compiled):
    # An index does not change, so its labels are read once.
    _immutable_fields = ("_labels",)

    def __init__(self, values, na_value=None):
        self._labels = _get_labels(values)

    def _has_known_labels(self):
        return concrete(self._labels) and self._labels is not None

    def _count_key(self, key):
        if certainly(isinstance(key, np.integer)):
            key = int(key)
        if not (self._has_known_labels() and concrete(key) and type(key) in (str, int)):
            return key, unknown(key, of=int)
        return key, self._labels.count(key) if type(key) is str or abs(key) < 2**53 else unknown()

    def __contains__(self, val):
        return self._count_key(val)[1] > 0

    def get_loc(self, val):
        key, count = self._count_key(val)
        if count == 0:
            raise KeyError(val)
        return self._labels.index(key) if certainly(count == 1) else unknown(val)

    def get_indexer(self, values):
        targets, positions = _get_labels(values), None
        if targets is not None and certainly(self.is_unique):
            labels = self._labels
            positions = tuple([labels.index(label) if label in labels else -1 for label in targets])
        return arrays.create_array((len(values),), dtypes.INT64, positions)

    @property
    def is_unique(self):
        if not self._has_known_labels():
            return unknown(of=bool)
        return len(set(self._labels)) == len(self._labels)

    @property
    def is_monotonic_increasing(self):
        return (
            list(self._labels) == sorted(self._labels)
            if self._has_known_labels()
            else unknown(of=bool)
        )

    @property
    def is_monotonic_decreasing(self):
        if not self._has_known_labels():
            return unknown(of=bool)
        return list(self._labels)[::-1] == sorted(self._labels)

    def _update_from_sliced(self, other, reverse):
        pass


class ObjectEngine(IndexEngine): ...


class StringObjectEngine(IndexEngine): ...


class StringEngine(IndexEngine): ...


class Int64Engine(IndexEngine): ...


class Float64Engine(IndexEngine): ...
