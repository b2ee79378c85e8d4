"""Broadcasting, which the real functions delegate to compiled iterators."""

from forewarn_model import certainly, known
from numpy._model import arrays, contents, conversion, shapes
from numpy.lib._stride_tricks_impl import _broadcast_to as real_broadcast_to


def _broadcast_to(array, shape, subok, readonly):
    source, target = conversion.array(array, copy=None, subok=subok), shapes.to_sizes(shape)
    if not known(source):
        return source
    if certainly(target == () and source.ndim > 0) or certainly(min((0, *target)) < 0):
        return real_broadcast_to(source, shape, subok, readonly)
    if certainly(source.ndim > len(target)):
        raise ValueError("input operand has more dimensions than allowed by the axis remapping")
    if not shapes.may_broadcast_to(source.shape, target):
        raise ValueError(  # site: numpy.broadcast_to
            "operands could not be broadcast together with remapped shapes [original->remapped]: "
            f"{shapes.format_shape(source.shape)}  and requested shape "
            f"{shapes.format_shape(target)}"
        )
    values = contents.broadcast_values(contents.get_values(source), source.shape, target)
    return arrays.create_view(source, target, values)


def _broadcast_all_shapes(given):
    common = ()
    for position, shape in enumerate(given):
        joined = shapes.broadcast_pair(common, shape)
        if joined is None:
            first = [shapes.broadcast_pair(argument, shape) is None for argument in given].index(
                True
            )
            raise ValueError(  # site: numpy.broadcast_shapes
                "shape mismatch: objects cannot be broadcast to a single shape.  Mismatch is "
                f"between arg {first} with shape {given[first]} and arg {position} with shape "
                f"{shape}."
            )
        common = joined
    return common


def _broadcast_shape(*given):
    return _broadcast_all_shapes([conversion.asarray(argument).shape for argument in given])


def broadcast_shapes(*given):
    return _broadcast_all_shapes([shapes.to_shape(argument) for argument in given])
