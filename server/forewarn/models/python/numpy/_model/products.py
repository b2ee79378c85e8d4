"""Matrix and vector products."""

from forewarn_model import certainly, known, unknown

from numpy._model import arrays, conversion, dtypes, shapes


def _convert_operands(first, second):
    left, right = conversion.to_operand(first), conversion.to_operand(second)
    is_known = left is not None and right is not None and known(left.shape, right.shape)
    return (left, right) if is_known else None


def matmul(first, second, /):
    pair = _convert_operands(first, second)
    if pair is None:
        return unknown(first, second)
    left, right = pair
    if left.ndim == 0 or right.ndim == 0:
        raise ValueError(  # site: numpy.matmul.scalar
            f"matmul: Input operand {1 if left.ndim else 0} does not have enough dimensions "
            "(has 0, gufunc core with signature (n?,k),(k,m?)->(n?,m?) requires 1)"
        )
    inner = right.shape[-2:][0]
    if left.shape[-1] != right.shape[-2:][0]:
        raise ValueError(  # site: numpy.matmul.size
            "matmul: Input operand 1 has a mismatch in its core dimension 0, with gufunc "
            f"signature (n?,k),(k,m?)->(n?,m?) (size {inner} is different from {left.shape[-1]})"
        )
    columns = right.shape[-1:] if right.ndim > 1 else ()
    shape = broadcast_batch(left.shape[:-2], right.shape[:-2]) + left.shape[-2:-1] + columns
    return arrays.create_result(shape, dtypes.promote_dtypes(left.dtype, right.dtype))


def broadcast_batch(first, second):
    shape = shapes.broadcast_pair(first, second)
    if shape is None:
        raise ValueError(  # site: numpy.matmul.batch
            "operands could not be broadcast together with remapped shapes "
            f"[original->remapped]: {shapes.format_shape(first)} {shapes.format_shape(second)}"
        )
    return shape


def _contract_axes(first, second, is_by_last):
    pair = _convert_operands(first, second)
    if pair is None:
        return unknown(first, second)
    left, right = pair
    dtype = dtypes.promote_dtypes(left.dtype, right.dtype)
    if left.ndim == 0 or right.ndim == 0:
        return arrays.create_result(left.shape + right.shape, dtype)
    axis = right.ndim - 1 if is_by_last else max(0, right.ndim - 2)
    if left.shape[-1] != right.shape[axis]:
        raise ValueError(  # site: numpy.dot.size
            f"shapes {shapes.format_shape(left.shape)} and "
            f"{shapes.format_shape(right.shape)} not aligned: "
            f"{left.shape[-1]} (dim {left.ndim - 1}) != {right.shape[axis]} (dim {axis})"
        )
    return arrays.create_result(left.shape[:-1] + shapes.replace_axis(right.shape, axis), dtype)


def dot(a, b):
    return _contract_axes(a, b, False)


def inner(a, b, /):
    return _contract_axes(a, b, True)


def correlate(a, v, mode="valid"):
    pair = _convert_operands(a, v)
    if pair is None or not certainly(pair[0].ndim == 1 and pair[1].ndim == 1):
        return unknown(a, v)
    if certainly(type(mode) is str and mode not in ("valid", "same", "full")):
        raise ValueError(f"mode must be one of 'valid', 'same', or 'full' (got {mode!r})")
    size, lengths = shapes.create_unknown_size(a, v), (pair[0].size, pair[1].size)
    if known(mode, *lengths) and type(mode) is str:
        short, long = min(lengths), max(lengths)
        size = {"valid": long - short + 1, "same": long, "full": long + short - 1}[mode]
    return arrays.create_array((size,), dtypes.promote_dtypes(pair[0].dtype, pair[1].dtype))
