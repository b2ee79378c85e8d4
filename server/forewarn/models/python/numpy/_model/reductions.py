"""Reductions such as sums, extrema and means, over all or some axes."""

import math

from forewarn_model import certainly, known, unknown

from numpy._model import arrays, contents, conversion, dtypes, shapes


def _get_accumulator_dtype(dtype):
    if not dtypes.is_numeric(dtype):
        return unknown()
    return {"b": dtypes.INT64, "i": dtypes.INT64, "u": dtypes.UINT64}.get(dtype.kind, dtype)


def _sum_values(values):
    """Return the sum of `values`, or None if the summation order could change it."""
    if len(values) > 2 and not contents.are_integral(values):
        return None
    return sum(values)


def _multiply_values(values):
    return math.prod(values) if all(type(value) is not float for value in values) else None


def _create_extremum_reducer(pick):
    return lambda values: pick(values) if all(value == value for value in values) else math.nan


# For each ufunc: functions that compute the result dtype and the result value.
BY_UFUNC = {
    "add": (_get_accumulator_dtype, _sum_values),
    "multiply": (_get_accumulator_dtype, _multiply_values),
    "maximum": (lambda dtype: dtype, _create_extremum_reducer(max)),
    "minimum": (lambda dtype: dtype, _create_extremum_reducer(min)),
    "logical_or": (lambda dtype: dtypes.BOOL, any),
    "logical_and": (lambda dtype: dtypes.BOOL, all),
}


def _resolve_axes(array, axis):
    # A 0-d array accepts an axis in some reductions.
    return (
        unknown()
        if certainly(array.ndim == 0 and axis is not None)
        else shapes.normalize_axes(axis, array.ndim)
    )


def _reduce_axes(array, axis, axes, keepdims, dtype, compute):
    if certainly(axis is None and not keepdims) and not known(axes):
        return arrays.create_result((), dtype)
    if not known(axes, keepdims):
        return unknown(array, axis)
    kept = [dim for dim in range(array.ndim) if dim not in axes]
    shape = tuple([array.shape[dim] for dim in kept])
    values = contents.get_values(array) if compute and dtypes.is_numeric(array.dtype) else None
    if values is not None and kept:
        values = contents.permute_values(values, array.shape, [*kept, *axes])
    if values is not None and contents.is_small(shape) and (values or not kept):
        count = math.prod(shape)
        size = len(values) // count
        values = [compute(values[group * size : (group + 1) * size]) for group in range(count)]
        values = None if None in values else contents.cast_values(values, dtype)
    else:
        values = None
    if keepdims:
        shape = tuple([1 if dim in axes else size for dim, size in enumerate(array.shape)])
    return arrays.create_result(shape, dtype, values)


def _is_empty_along(array, axes):
    return known(axes) and any(certainly(array.shape[axis] == 0) for axis in axes)


def reduce_with_ufunc(name, data, axis, dtype, out, keepdims=False, **options):
    array = conversion.to_operand(data)
    if array is None or not certainly(out is None):
        return conversion.create_opaque_result(data, out)
    axes = _resolve_axes(array, axis)
    if name in ("maximum", "minimum") and not options and _is_empty_along(array, axes):
        raise ValueError(  # site: numpy.reduce.empty
            f"zero-size array to reduction operation {name} which has no identity"
        )
    get_dtype, compute = BY_UFUNC[name]
    if not certainly(dtype is None):
        dtype = dtypes.to_dtype(dtype)
        compute = compute if name.startswith("logical") and dtype is dtypes.BOOL else None
    else:
        dtype = get_dtype(array.dtype) if dtypes.is_numeric(array.dtype) else unknown()
    return _reduce_axes(array, axis, axes, keepdims, dtype, None if options else compute)


def reduce_sum(self, axis=None, dtype=None, out=None, keepdims=False):
    return reduce_with_ufunc("add", self, axis, dtype, out, keepdims)


def reduce_product(self, axis=None, dtype=None, out=None, keepdims=False):
    return reduce_with_ufunc("multiply", self, axis, dtype, out, keepdims)


def reduce_min(self, axis=None, out=None, keepdims=False):
    return reduce_with_ufunc("minimum", self, axis, None, out, keepdims)


def reduce_max(self, axis=None, out=None, keepdims=False):
    return reduce_with_ufunc("maximum", self, axis, None, out, keepdims)


def reduce_any(self, axis=None, out=None, keepdims=False):
    return reduce_with_ufunc("logical_or", self, axis, dtypes.BOOL, out, keepdims)


def reduce_all(self, axis=None, out=None, keepdims=False):
    return reduce_with_ufunc("logical_and", self, axis, dtypes.BOOL, out, keepdims)


def _reduce_moment(data, axis, dtype, out, keepdims, is_variance):
    array = conversion.to_operand(data)
    if array is None or not certainly(out is None):
        return conversion.create_opaque_result(data, out)
    if not certainly(dtype is None) or not dtypes.is_numeric(array.dtype):
        dtype = unknown() if is_variance or certainly(dtype is None) else dtypes.to_dtype(dtype)
    elif array.dtype.kind in "fc":
        dtype = dtypes.get_real_dtype(array.dtype) if is_variance else array.dtype
    else:
        dtype = dtypes.FLOAT64
    return _reduce_axes(array, axis, _resolve_axes(array, axis), keepdims, dtype, None)


def mean(a, axis=None, dtype=None, out=None, keepdims=False):
    return _reduce_moment(a, axis, dtype, out, keepdims, False)


def reduce_variance(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False):
    return _reduce_moment(a, axis, dtype, out, keepdims, True)


def _create_arg_reduction(name, pick):
    def apply_reduction(self, axis=None, out=None, *, keepdims=False):
        if not certainly(out is None) or certainly(isinstance(axis, tuple)):
            return conversion.create_opaque_result(out)
        axes = _resolve_axes(self, axis)
        if _is_empty_along(self, axes):
            raise ValueError(f"attempt to get {name} of an empty sequence")  # site: numpy.argmax

        def find_index(values):
            return values.index(pick(values)) if all(value == value for value in values) else None

        return _reduce_axes(self, axis, axes, keepdims, dtypes.INT64, find_index)

    return apply_reduction


argmin = _create_arg_reduction("argmin", min)
argmax = _create_arg_reduction("argmax", max)


def cumsum(self, axis=None, dtype=None, out=None):
    if not certainly(out is None and self.ndim > 0) or not known(axis, dtype):
        return conversion.create_opaque_result(out)
    if axis is not None:
        shapes.normalize_axis_index(axis, self.ndim)
    dtype = _get_accumulator_dtype(self.dtype) if dtype is None else dtypes.to_dtype(dtype)
    return arrays.create_array((self.size,) if axis is None else self.shape, dtype)


cumprod = cumsum


def count_nonzero(a):
    array = conversion.to_operand(a)
    values = None if array is None else contents.get_values(array)
    if values is None:
        return unknown(a)
    # Whether this is Python's integer or numpy's changed within numpy 2.
    from numpy.version import version

    count = len([value for value in values if value])
    is_old = version.split(".")[1] in ("0", "1", "2")
    return count if is_old else arrays.create_result((), dtypes.INT64, (count,))
