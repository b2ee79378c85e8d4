"""The distinct values of an array, which numpy finds with a compiled hash table."""

from forewarn_model import certainly, unknown
from numpy._model import arrays, dtypes, searching, shapes


def _unique1d(ar, return_index=False, return_inverse=False, return_counts=False, **options):
    if not certainly(type(ar) is arrays.ndarray):
        return unknown(ar, of=tuple)
    values = searching.get_sortable_values(ar.flatten())
    values = None if values is None else tuple(sorted(set(values)))
    shape = (shapes.create_unknown_size(ar) if values is None else len(values),)
    result = [arrays.create_array(shape, ar.dtype, values if options.get("sorted", True) else None)]
    if return_index:
        result.append(arrays.create_array(shape, dtypes.INT64))
    if return_inverse:
        result.append(arrays.create_array(shapes.create_unknown_shape(ar), dtypes.INT64))
    if return_counts:
        result.append(arrays.create_array(shape, dtypes.INT64))
    return tuple(result)
