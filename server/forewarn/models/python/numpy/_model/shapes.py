"""Sizes, axes and broadcasting. A shape is a tuple whose items may be unknown, or is unknown."""

import math

from forewarn_model import certainly, concrete, index, known, suggest, unknown

from numpy._model import arrays, contents
from numpy.exceptions import AxisError


def create_unknown_shape(*sources):
    return unknown(*sources, of=tuple)


def create_unknown_size(*sources):
    return unknown(*sources, of=int)


def count_elements(shape):
    return math.prod(shape) if concrete(shape) else create_unknown_size(shape)


def format_shape(shape):
    """Return `shape` as numpy's error messages format it."""
    sizes = ",".join([f"{size}" for size in shape])
    return f"({sizes},)" if len(shape) == 1 else f"({sizes})"


def to_integer(value):
    if certainly(type(value) is int):
        return value
    if certainly(type(value) in (float, str, type(None), list, tuple)):
        name = type(value).__name__
        if name == "float":
            suggest("Convert to int", value, "int({})", safe=True)
        raise TypeError(
            f"'{name}' object cannot be interpreted as an integer"
        )  # site: numpy.integer
    return index(value) if known(value) else create_unknown_size(value)


def to_sizes(given):
    """Return an integer or a sequence of integers as a tuple."""
    kind = type(given)
    if not known(kind):
        return create_unknown_shape(given)
    if kind is arrays.ndarray:
        values = contents.get_values(given)
        return (
            values
            if values is not None and given.dtype.kind in "iu"
            else create_unknown_shape(given)
        )
    if isinstance(given, (tuple, list)):
        if not known(len(given)):
            return create_unknown_shape(given)
        return tuple([size if certainly(type(size) is int) else to_integer(size) for size in given])
    if kind is float:
        suggest("Convert to int", given, "int({})", safe=True)
        raise TypeError(  # site: numpy.shape.float
            f"expected a sequence of integers or a single integer, got '{given}'"
        )
    return (
        (index(given),)
        if kind is int or certainly(given.ndim == 0)
        else create_unknown_shape(given)
    )


def to_shape(value):
    shape = (value,) if certainly(type(value) is int) else to_sizes(value)
    for size in shape if known(shape) else ():
        if certainly(size < 0):
            raise ValueError("negative dimensions are not allowed")  # site: numpy.shape.negative
    return shape


def normalize_axis_index(axis, ndim, msg_prefix=None):
    axis = to_integer(axis)
    if axis < -ndim or axis >= ndim:
        raise AxisError(axis, ndim, msg_prefix)  # site: numpy.axis
    return axis % ndim if known(axis, ndim) else create_unknown_size(axis)


def normalize_axes(axis, ndim):
    """Return the axes that None, an int or a tuple denotes; unknown unless all are known."""
    if not known(axis, ndim):
        return unknown(axis)
    if axis is None:
        return tuple(range(ndim))
    requested = axis if isinstance(axis, tuple) else (axis,)
    axes = tuple([normalize_axis_index(argument, ndim) for argument in requested])
    if not concrete(axes):
        return unknown(axis)
    if len(set(axes)) < len(axes):
        raise ValueError("duplicate value in 'axis'")
    return axes


def broadcast_pair(first, second):
    """Return the broadcast of two shapes, or None if they are known to be incompatible."""
    if not known(first, second):
        return create_unknown_shape(first, second)
    if not second or certainly(first == second):
        return first
    if not first:
        return second
    missing = len(first) - len(second)
    sizes = []
    for one, other in zip((1,) * -missing + first, (1,) * missing + second):
        if certainly(one == 1) or (certainly(other != 1) and not known(one)):
            sizes.append(other)
        elif certainly(other == 1 or one == other) or not known(other):
            sizes.append(one)
        else:
            return None
    return tuple(sizes)


def may_broadcast_to(shape, target):
    """Return False only if `shape` is known not to broadcast to `target`."""
    if not known(shape, target):
        return True
    if len(shape) > len(target):
        return False
    pairs = zip(shape[::-1], target[::-1])
    return not any(certainly(size != 1 and size != target_size) for size, target_size in pairs)


def replace_axis(shape, axis, *sizes):
    return shape[:axis] + sizes + shape[axis + 1 :]
