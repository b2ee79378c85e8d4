"""Changing an array's shape, and joining arrays."""

import math

from forewarn_model import certainly, concrete, known, unknown

from numpy._model import arrays, contents, conversion, dtypes, shapes


def _get_ordered_values(array, order):
    is_same = certainly(order == "C" or array.ndim <= 1)
    return contents.get_values(array) if is_same else None


def reshape(self, *sizes, order="C", copy=None):
    if certainly(len(sizes) == 1 and sizes[0] is None) or not sizes:
        return conversion.create_opaque_result(self)
    shape = shapes.to_sizes(sizes[0] if len(sizes) == 1 else sizes)
    if not known(shape):
        return (
            arrays.create_view(self, shape, None) if type(self) is arrays.ndarray else unknown(self)
        )
    free = [axis for axis, size in enumerate(shape) if certainly(size < 0)]
    if len(free) > 1:
        raise ValueError("can only specify one unknown dimension")  # site: numpy.reshape.free
    size = self.size
    if not concrete(shape, size):
        # An unknown size may be -1, which means an inferred size.
        sizes = [
            length if certainly(length >= 0) else shapes.create_unknown_size(length)
            for length in shape
        ]
        return arrays.create_view(self, tuple(sizes), None)
    given = math.prod([length for length in shape if length >= 0])
    if (given == 0 or size % given) if free else size != given:
        raise ValueError(  # site: numpy.reshape.size
            f"cannot reshape array of size {size} into shape {_format_requested_shape(shape)}"
        )
    if free:
        shape = shapes.replace_axis(shape, free[0], size // given)
    if not shape and type(self) is not arrays.ndarray:
        return self
    return arrays.create_view(
        self, shape, contents.get_values(self) if certainly(order == "C") else None
    )


def _format_requested_shape(shape):
    displayed = [
        "newaxis" if size < 0 else str(size) for size in (shape[1:] if shape[:1] < (0,) else shape)
    ]
    return f"({','.join(displayed)}{',' if len(shape) == 1 else ''})"


def ravel(self, order="C"):
    return arrays.create_view(self, (self.size,), _get_ordered_values(self, order))


def flatten(self, order="C"):
    return arrays.create_array((self.size,), self.dtype, _get_ordered_values(self, order))


def _permute_axes(array, order):
    if type(array) is not arrays.ndarray:
        return array
    values = contents.get_values(array)
    if array.ndim > 1:
        values = contents.permute_values(values, array.shape, order)
    return arrays.create_view(array, tuple([array.shape[axis] for axis in order]), values)


def _permute_unknown_axes(array):
    if type(array) is not arrays.ndarray:
        return unknown(array)
    shape = (
        (shapes.create_unknown_size(),) * array.ndim
        if known(array.ndim)
        else shapes.create_unknown_shape(array)
    )
    return arrays.create_view(array, shape, None)


def transpose(self, *axes):
    given = axes[0] if len(axes) == 1 else axes or None
    if not known(self.ndim, given):
        return _permute_unknown_axes(self)
    if given is None:
        return _permute_axes(self, range(self.ndim)[::-1])
    order = shapes.to_sizes(given)
    if certainly(len(order) != self.ndim):
        raise ValueError("axes don't match array")  # site: numpy.transpose
    if not concrete(order):
        return _permute_unknown_axes(self)
    seen = []
    for axis in order:
        axis = shapes.normalize_axis_index(axis, self.ndim)
        if axis in seen:
            raise ValueError("repeated axis in transpose")
        seen.append(axis)
    return _permute_axes(self, seen)


def swapaxes(self, axis1, axis2, /):
    first = shapes.normalize_axis_index(axis1, self.ndim, "axis1")
    second = shapes.normalize_axis_index(axis2, self.ndim, "axis2")
    if not known(first, second):
        return _permute_unknown_axes(self)
    order = list(range(self.ndim))
    order[first], order[second] = second, first
    return _permute_axes(self, order)


def squeeze(self, axis=None):
    if not certainly(type(self) is arrays.ndarray):
        return self
    if certainly(self.ndim == 0):
        return self
    axes = shapes.normalize_axes(axis, self.ndim)
    if not known(axes) or (axis is None and not concrete(self.shape)):
        return arrays.create_possible_alias(
            arrays.create_view(self, shapes.create_unknown_shape(self), None)
        )
    if axis is None:
        axes = [dim for dim in axes if self.shape[dim] == 1]
    if not axes:
        return self
    for each in axes:
        if certainly(self.shape[each] != 1):
            raise ValueError(  # site: numpy.squeeze
                "cannot select an axis to squeeze out which has size not equal to one"
            )
    shape = tuple([size for dim, size in enumerate(self.shape) if dim not in axes])
    return arrays.create_view(self, shape, contents.get_values(self))


def diagonal(self, offset=0, axis1=0, axis2=1):
    if certainly(self.ndim < 2):
        raise ValueError("diag requires an array of at least two dimensions")
    if not certainly(self.ndim == 2 and (axis1, axis2) == (0, 1)) or not concrete(
        self.shape, offset
    ):
        return conversion.create_opaque_result(self)
    rows, columns = self.shape
    length = max(0, min(rows + min(offset, 0), columns - max(offset, 0)))
    return arrays.create_view(self, (length,), None)


def repeat(self, repeats, axis=None):
    if not known(axis) or (axis is not None and not certainly(self.ndim > 0)):
        return unknown(self)
    shape = (self.size,) if axis is None else self.shape
    axis = shapes.normalize_axis_index(axis or 0, len(shape))
    size = shapes.create_unknown_size(repeats)
    if certainly(type(repeats) is int):
        if certainly(repeats < 0 and shape[axis] > 0):
            raise ValueError("negative dimensions are not allowed")
        size = shape[axis] * repeats
    values = (
        contents.get_values(self) if certainly(len(shape) == 1 and type(repeats) is int) else None
    )
    is_concrete = values is not None and contents.is_small((size,))
    values = tuple([value for value in values for _ in range(repeats)]) if is_concrete else None
    return arrays.create_array(shapes.replace_axis(shape, axis, size), self.dtype, values)


def _check_concatenation(parts, axis):
    first = parts[0]
    for position, other in enumerate(parts):
        if certainly(other.ndim != first.ndim):
            raise ValueError(  # site: numpy.concatenate.rank
                "all the input arrays must have same number of dimensions, but the array at "
                f"index 0 has {first.ndim} dimension(s) and the array at index {position} has "
                f"{other.ndim} dimension(s)"
            )
        for each in range(first.ndim if position and known(other.ndim) else 0):
            if each != axis and certainly(first.shape[each] != other.shape[each]):
                raise ValueError(  # site: numpy.concatenate.size
                    "all the input array dimensions except for the concatenation axis must match "
                    f"exactly, but along dimension {each}, the array at index 0 has size "
                    f"{first.shape[each]} and the array at index {position} has size "
                    f"{other.shape[each]}"
                )


def concatenate(given, /, axis=0, out=None, *, dtype=None, casting="same_kind"):
    if certainly(type(axis) is arrays.ndarray) and certainly(axis.ndim > 0):
        # The caller passed the arrays as separate arguments instead of a list.
        axis.__index__()
    is_listed = certainly(type(given) in (list, tuple) and len(given) <= contents.MAX_VALUES)
    if not is_listed or not certainly(out is None) or not known(axis, dtype):
        return conversion.create_opaque_result(given, out)
    if not given:
        raise ValueError("need at least one array to concatenate")  # site: numpy.concatenate.none
    parts = [conversion.to_operand(argument) for argument in given]
    if any(each is None for each in parts):
        return unknown(*given)
    if axis is None:
        parts, axis = [ravel(part) for part in parts], 0
    dtype = dtypes.result_type(*parts) if dtype is None else dtypes.to_dtype(dtype)
    if certainly(parts[0].ndim == 0):
        raise ValueError(  # site: numpy.concatenate.scalars
            "zero-dimensional arrays cannot be concatenated"
        )
    axis = shapes.normalize_axis_index(axis, parts[0].ndim)
    if not known(axis):
        return arrays.create_array(shapes.create_unknown_shape(*given), dtype)
    _check_concatenation(parts, axis)
    size = sum(
        [
            part.shape[axis] if known(part.shape) else shapes.create_unknown_size(part)
            for part in parts
        ]
    )
    columns = [contents.get_values(part) for part in parts]
    is_listed = axis == 0 and None not in columns and certainly(dtype.kind != "U")
    values = contents.cast_values(sum(columns, ()), dtype) if is_listed else None
    return arrays.create_array(shapes.replace_axis(parts[0].shape, axis, size), dtype, values)
