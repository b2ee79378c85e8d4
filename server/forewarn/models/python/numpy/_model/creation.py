"""Array constructors that take a shape or a range, and the limits of numeric types."""

import math

from forewarn_model import Compiled, certainly, concrete, invalidate, known, unknown

from numpy._model import arrays, contents, conversion, dtypes, scalars, shapes


def _create_filled(shape, dtype, value):
    shape, spec = shapes.to_shape(shape), dtype
    dtype = dtypes.FLOAT64 if spec is None else dtypes.to_dtype(spec)
    if not known(dtype) and dtypes.is_subarray_spec(spec):
        return arrays.create_array(shapes.create_unknown_shape(shape), dtype)
    if value is None or not contents.is_small(shape) or not certainly(dtype.kind in "biuf"):
        return arrays.create_array(shape, dtype)
    stored = {"b": bool, "f": float}.get(dtype.kind, int)
    return arrays.create_array(shape, dtype, (stored(value),) * math.prod(shape))


def empty(shape, dtype=None, order="C", *, device=None):
    return _create_filled(shape, dtype, None)


def zeros(shape, dtype=None, order="C", *, device=None):
    return _create_filled(shape, dtype, 0)


def ones(shape, dtype=None, order="C", *, device=None):
    return _create_filled(shape, dtype, 1)


def full(shape, fill_value, dtype=None, order="C", *, device=None):
    filling = conversion.asarray(fill_value)
    result = _create_filled(shape, filling.dtype if dtype is None else dtype, None)
    check_assignable(filling.shape, result.shape)
    values = contents.cast_values(contents.get_values(filling), result.dtype)
    is_number = certainly(result.dtype.kind in "biuf") and certainly(filling.ndim <= result.ndim)
    values = contents.broadcast_values(values, filling.shape, result.shape) if is_number else None
    return arrays.create_array(result.shape, result.dtype, values)


def check_assignable(shape, target):
    if not known(shape, target):
        return
    while len(shape) > len(target) and not certainly(shape[0] != 1):
        shape = shape[1:]
    if not shapes.may_broadcast_to(shape, target):
        raise ValueError(  # site: numpy.assign.shape
            f"could not broadcast input array from shape {shapes.format_shape(shape)} "
            f"into shape {shapes.format_shape(target)}"
        )


def _create_like_constructor(value):
    def construct_like(a, dtype=None, order="K", subok=True, shape=None, *, device=None):
        original = conversion.to_operand(a)
        if original is None or not known(dtype, shape):
            return unknown(a)
        shape = original.shape if shape is None else shape
        return _create_filled(shape, original.dtype if dtype is None else dtype, value)

    return construct_like


empty_like = _create_like_constructor(None)
zeros_like = _create_like_constructor(0)
ones_like = _create_like_constructor(1)


def copyto(dst, src, casting="same_kind", where=True):
    source = conversion.to_operand(src)
    if certainly(type(dst) is arrays.ndarray) and source is not None:
        check_assignable(source.shape, dst.shape)
    invalidate(dst, src)


def _to_python_number(value):
    """Convert an `int64` or `float64` scalar to a Python number; return other values unchanged."""
    if certainly(type(value) in (scalars.int64, scalars.float64)):
        return value.item()
    return value


def arange(start=None, stop=None, step=None, dtype=None, *, device=None):
    if stop is None:
        start, stop = 0, start
    limits = [_to_python_number(limit) for limit in (start or 0, stop, 1 if step is None else step)]
    start, stop, step = limits
    types = {type(limit) for limit in limits}
    if not certainly(types <= {int, float}):
        dtype = unknown() if dtype is None else dtypes.to_dtype(dtype)
        return arrays.create_array((shapes.create_unknown_size(*limits),), dtype)
    inferred_dtype = dtypes.FLOAT64 if float in types else dtypes.INT64
    dtype = inferred_dtype if dtype is None else dtypes.to_dtype(dtype)
    if not concrete(limits) or max(abs(start), abs(stop)) > 2**53:
        return arrays.create_array(
            (shapes.create_unknown_size(*limits),), dtype if not concrete(limits) else unknown()
        )
    count = max(0, math.ceil((stop - start) / step))
    is_concrete = count <= contents.MAX_VALUES and contents.are_integral(limits)
    if not is_concrete or not certainly(dtype.kind in "iuf"):
        return arrays.create_array((count,), dtype)
    values = tuple(range(int(start), int(stop), int(step)))
    return arrays.create_array(
        (count,), dtype, values if dtype is dtypes.INT64 else contents.cast_values(values, dtype)
    )


def create_linspace(start, stop, count, endpoint):
    """Return the result of `linspace` for the Python numbers `start` and `stop`."""
    values = None
    if concrete(start, stop, count, endpoint) and 1 < count <= contents.MAX_VALUES:
        step = (float(stop) - start) / (count - 1 if endpoint else count)
        values = tuple([position * step + start for position in range(count)])
        values = (*values[:-1], float(stop)) if endpoint else values
    return arrays.create_array((count,), dtypes.FLOAT64, values)


def frombuffer(buffer, dtype=None, count=-1, offset=0):
    invalidate(buffer)
    return arrays.create_array((shapes.create_unknown_size(buffer),), dtypes.to_dtype(dtype))


def fromiter(iter, dtype, count=-1):
    items, dtype = list(iter), dtypes.to_dtype(dtype)
    if not known(dtype.kind):
        return conversion.create_opaque_result(items)
    values = None
    if certainly(count in (-1, len(items)) and len(items) <= contents.MAX_VALUES):
        is_flat = certainly({type(item) for item in items} <= conversion.CONSTANTS)
        values = contents.cast_values(items, dtype) if is_flat and dtype.kind != "U" else None
    if values is None:
        invalidate(*items)
    return arrays.create_array((len(items) if count < 0 else count,), dtype, values)


class finfo(Compiled):
    _immutable_fields = ("dtype", "bits", "eps", "max", "min", "tiny", "smallest_normal")

    def __init__(self, dtype):
        given = dtype.dtype if isinstance(dtype, scalars.Shaped) else dtypes.to_dtype(dtype)
        if certainly(given.kind in "biu"):
            raise ValueError(f"data type {given!r} not compatible with finfo")
        self.dtype = dtypes.get_real_dtype(given) if dtypes.is_numeric(given) else unknown()
        self.bits = self.dtype.itemsize * 8
        limits = [None] * 4
        if certainly(self.dtype is dtypes.FLOAT64):
            largest = 1.7976931348623157e308
            limits = [(2.0**-52,), (largest,), (-largest,), (2.0**-1022,)]
        self.eps, self.max, self.min, self.tiny = [
            scalars.create_scalar(self.dtype, n) for n in limits
        ]
        self.smallest_normal = self.tiny

    def __bool__(self):
        return True


class errstate(Compiled):
    def __init__(self, **settings):
        pass

    def __enter__(self):
        pass

    def __exit__(self, *error):
        pass

    def __call__(self, function):
        return function


class iinfo(Compiled):
    _immutable_fields = ("dtype", "kind", "bits", "min", "max")

    def __init__(self, int_type):
        is_number = isinstance(int_type, scalars.Shaped)
        self.dtype = int_type.dtype if is_number else dtypes.to_dtype(int_type)
        self.kind = self.dtype.kind
        self.bits = self.dtype.itemsize * 8
        if self.kind not in "iu":
            raise ValueError(f"Invalid integer data type {self.kind!r}.")
        if known(self.kind, self.bits):
            self.min, self.max = dtypes.get_bounds(self.dtype)
        else:
            self.min, self.max = shapes.create_unknown_size(), shapes.create_unknown_size()

    def __bool__(self):
        return True
