"""The base of extension arrays that wrap an ndarray. It lists every member of the real one."""

import numpy as np
from forewarn_model import certainly, invalidate, unknown
from numpy._model import arrays, contents, dtypes


def _delete_known_positions(array, positions):
    """Return `array` without `positions` if both have known values, else None (fast path)."""
    if not certainly(type(array) is type(positions) is np.ndarray):
        return None
    values, dropped = contents.get_values(array), contents.get_values(positions)
    is_flat = certainly(array.ndim == positions.ndim == 1 and positions.dtype is dtypes.INT64)
    if not (is_flat and values and dropped and 0 <= min(dropped) <= max(dropped) < len(values)):
        return None
    kept = tuple([value for index, value in enumerate(values) if index not in dropped])
    return arrays.create_array((len(kept),), array.dtype, kept)


class NDArrayBacked:
    def __init__(self, values, dtype):
        self._ndarray = values
        self._dtype = dtype

    @classmethod
    def _simple_new(cls, values, dtype):
        result = object.__new__(cls)
        NDArrayBacked.__init__(result, values, dtype)
        return result

    def _from_backing_data(self, values):
        result = object.__new__(type(self))
        NDArrayBacked.__init__(result, values, self._dtype)
        return result

    def __setstate__(self, state):
        invalidate(self)
        self._ndarray = self._dtype = unknown(state)

    def __len__(self):
        return len(self._ndarray)

    @property
    def shape(self):
        return self._ndarray.shape

    @property
    def ndim(self):
        return self._ndarray.ndim

    @property
    def size(self):
        return self._ndarray.size

    @property
    def nbytes(self):
        return unknown(of=int)

    @property
    def T(self):
        return self._from_backing_data(self._ndarray.T)

    def copy(self, order="C"):
        return self._from_backing_data(self._ndarray.copy())

    def delete(self, loc, axis=0):
        if (
            certainly(axis == 0)
            and (kept := _delete_known_positions(self._ndarray, loc)) is not None
        ):
            return self._from_backing_data(kept)
        return self._from_backing_data(np.delete(self._ndarray, loc, axis=axis))

    def swapaxes(self, axis1, axis2):
        return self._from_backing_data(self._ndarray.swapaxes(axis1, axis2))

    def repeat(self, repeats, axis=0):
        return self._from_backing_data(self._ndarray.repeat(repeats, axis or 0))

    def reshape(self, *shape, **options):
        return self._from_backing_data(self._ndarray.reshape(*shape, **options))

    def ravel(self, order="C"):
        return self._from_backing_data(self._ndarray.ravel(order))

    def transpose(self, *axes):
        return self._from_backing_data(self._ndarray.transpose(*axes))

    @classmethod
    def _concat_same_type(cls, to_concat, axis=0):
        joined = np.concatenate([array._ndarray for array in to_concat], axis)
        return to_concat[0]._from_backing_data(joined)
