"""Sorting, searching, counting and selection."""

from forewarn_model import certainly, concrete, known, unknown

from numpy._model import arrays, contents, conversion, dtypes, shapes


def get_sortable_values(array):
    """Return the values of `array` if it is one-dimensional and totally ordered, else None."""
    values = contents.get_values(array)
    if values is None or not certainly(array.ndim == 1 and array.dtype.kind in "biuf"):
        return None
    return values if all(value == value for value in values) else None


def nonzero(self):
    if not certainly(self.ndim > 0):
        return unknown(self, of=tuple)
    values = contents.get_values(self)
    if values is not None and self.ndim == 1:
        found = tuple([position for position, value in enumerate(values) if value])
        return (arrays.create_array((len(found),), dtypes.INT64, found),)
    count = (
        shapes.create_unknown_size(self)
        if values is None
        else len([value for value in values if value])
    )
    return tuple([arrays.create_array((count,), dtypes.INT64) for _ in self.shape])


def argsort(self, axis=-1, kind=None, order=None, *, stable=None):
    if not certainly(self.ndim > 0) or not known(axis):
        return unknown(self)
    if axis is None:
        return arrays.create_array((self.size,), dtypes.INT64)
    shapes.normalize_axis_index(axis, self.ndim)
    values = get_sortable_values(self)
    # The order of equal values depends on the CPU.
    if values is not None and len(set(values)) == len(values):
        return arrays.create_array(
            self.shape, dtypes.INT64, tuple([values.index(n) for n in sorted(values)])
        )
    return arrays.create_array(self.shape, dtypes.INT64)


def check_partition(array, kth, axis):
    axis = shapes.normalize_axis_index(axis, array.ndim)
    if known(axis) and certainly(type(kth) is int and array.size > 0):
        size = array.shape[axis]
        if certainly(kth >= size or kth < -size):
            shown = kth + size if kth < 0 else kth
            raise ValueError(f"kth(={shown}) out of bounds ({size})")  # site: numpy.partition


def argpartition(self, kth, axis=-1, kind="introselect", order=None):
    if not certainly(self.ndim > 0 and axis is not None):
        return unknown(self)
    check_partition(self, kth, axis)
    return arrays.create_array(self.shape, dtypes.INT64)


def searchsorted(self, v, side="left", sorter=None):
    if certainly(type(side) is str and side not in ("left", "right")):
        raise ValueError(f"search side must be 'left' or 'right' (got {side!r})")
    targets = conversion.to_operand(v)
    return (
        unknown(self, v) if targets is None else arrays.create_result(targets.shape, dtypes.INT64)
    )


def where(condition, /, *choices):
    mask = conversion.to_operand(condition)
    if len(choices) == 1:
        raise ValueError("either both or neither of x and y should be given")
    parts = [conversion.to_operand(choice) for choice in choices]
    if mask is None or any(each is None for each in parts) or len(choices) > 2:
        return unknown(condition, *choices)
    if not choices:
        return nonzero(mask)
    first, second = parts
    shape = shapes.broadcast_pair(mask.shape, first.shape)
    shape = None if shape is None else shapes.broadcast_pair(shape, second.shape)
    if shape is None:
        raise ValueError(  # site: numpy.where
            f"operands could not be broadcast together with shapes "
            f"{shapes.format_shape(mask.shape)} "
            f"{shapes.format_shape(first.shape)} {shapes.format_shape(second.shape)} "
        )
    typed = [
        original if type(original) in (int, float, complex) else part
        for original, part in zip(choices, parts)
    ]
    is_weak = all(type(operand) in (int, float, complex) for operand in typed)
    return arrays.create_array(shape, dtypes.result_type(*(parts if is_weak else typed)))


def bincount(x, /, weights=None, minlength=0):
    array = conversion.to_operand(x)
    if array is None or not known(weights):
        return unknown(x)
    if certainly(array.ndim > 1):
        raise ValueError("object too deep for desired array")
    if certainly(type(x) is arrays.ndarray and array.ndim == 1 and array.dtype.kind == "f"):
        raise TypeError(  # site: numpy.bincount
            f"Cannot cast array data from {array.dtype!r} to dtype('int64') "
            "according to the rule 'safe'"
        )
    values = get_sortable_values(array) if certainly(array.dtype.kind == "i") else None
    if values and min(values) < 0:
        raise ValueError("'list' argument must have no negative elements")
    size = (
        max(max(values) + 1, minlength)
        if values and concrete(minlength)
        else shapes.create_unknown_size(x)
    )
    return arrays.create_array((size,), dtypes.INT64 if weights is None else unknown())


def interp(x, xp, fp, left=None, right=None):
    queries, points, heights = [conversion.asarray(data) for data in (x, xp, fp)]
    if certainly(points.ndim == 1 and heights.ndim == 1 and points.size != heights.size):
        raise ValueError("fp and xp are not of the same length.")  # site: numpy.interp
    return arrays.create_result(queries.shape, dtypes.FLOAT64)
