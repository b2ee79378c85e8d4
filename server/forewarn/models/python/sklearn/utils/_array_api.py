"""numpy's arrays get numpy's namespace, whether or not dispatch is enabled."""

from forewarn_model import certainly
from numpy._model.conversion import is_plain
from sklearn.utils._array_api import get_namespace as real_get_namespace
from sklearn.utils._array_api import np_compat


def get_namespace(*arrays, xp=None, **options):
    if certainly(xp is None or xp is np_compat) and all(is_plain(array) for array in arrays):
        return np_compat, False
    return real_get_namespace(*arrays, xp=xp, **options)
