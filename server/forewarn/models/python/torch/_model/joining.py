"""Concatenating, stacking and splitting tensors."""

from forewarn_model import certainly, known, unknown

from torch._model.checks import check_same_device
from torch._model.dtypes import FLOATING, promote_types
from torch._model.facts import (
    create_opaque_tensor,
    create_partial_view,
    create_tensor,
    create_unranked,
    get_sizes_for_dims,
    get_tail,
    get_type_name,
    infer_requires_grad,
    is_non_tensor,
    is_tensor,
    require_tensor,
    share_storage,
)
from torch._model.reshaping import expand, unsqueeze
from torch._model.sizes import (
    broadcast_shapes,
    format_shape,
    multiply_sizes,
    normalize_dim,
    replace_dim,
)
from torch._model.strides import get_strides

_MAX_PARTS = 64


def _require_tensor_list(tensors, function):
    """Return the items of `tensors` as tensors, or an empty list if its length is unknown."""
    if is_tensor(tensors):
        raise TypeError(  # site: torch-not-a-list-of-tensors
            f"{function}(): argument 'tensors' (position 1) must be tuple of Tensors, not Tensor"
        )
    if not certainly(isinstance(tensors, (list, tuple))) or not certainly(
        len(tensors) <= _MAX_PARTS
    ):
        return []
    for number, each in enumerate(tensors):
        if is_non_tensor(each):
            raise TypeError(
                f"expected Tensor as element {number} in argument 0, but got {get_type_name(each)}"
            )
    return [require_tensor(tensor, function) for tensor in tensors]


def _create_joined(tensors, sizes, is_whole):
    first, dtype = tensors[0], tensors[0].dtype
    for other in tensors[1:]:
        dtype = promote_types(dtype, other.dtype)
        if get_tail(first) and get_tail(other):
            check_same_device(first, other)
    device = first.device if get_tail(first) or len(tensors) == 1 else unknown()
    if not is_whole:
        return create_unranked(sizes, dtype, device, infer_requires_grad(*tensors))
    is_plain = all([certainly(tensor._strides is None) for tensor in tensors])
    return create_tensor(
        sizes, dtype, device, infer_requires_grad(*tensors), None if is_plain else unknown()
    )


def _merge_sizes(first, second):
    return tuple([a if known(a) or not known(b) else b for a, b in zip(first, second)])


def cat(tensors, dim=0, *, axis=None):
    if certainly(isinstance(tensors, (list, tuple))) and certainly(len(tensors) == 0):
        raise ValueError("torch.cat(): expected a non-empty list of Tensors")
    dim = dim if certainly(axis is None) else axis
    tensors = _require_tensor_list(tensors, "cat")
    if not tensors:
        return create_opaque_tensor()
    # torch skips an empty one-dimensional tensor, regardless of the other shapes.
    whole = [x for x in tensors if known(x._sizes) and not _may_be_skipped(x._sizes)]
    if not known(dim) or not certainly(type(dim) is int):
        return _create_joined(tensors, (), False)
    if whole:
        return _create_joined(tensors, _compute_cat_shape(tensors, whole, dim), True)
    is_along_last = dim == -1 and all([get_tail(tensor) for tensor in tensors])
    return _create_joined(
        tensors, (sum([x._tail[-1] for x in tensors]),) if is_along_last else (), False
    )


def _may_be_skipped(sizes):
    return len(sizes) == 1 and not certainly(sizes[0] > 0)


def _compute_cat_shape(tensors, whole, dim):
    first = whole[0]
    sizes, total = first._sizes, 0
    for number, other in enumerate(tensors):
        if certainly(other._sizes == ()):
            raise RuntimeError(  # site: torch-cat-scalars
                f"zero-dimensional tensor (at position {number}) cannot be concatenated"
            )
    dim = normalize_dim(dim, len(sizes))
    for number, other in enumerate(tensors):
        if not any([other is each for each in whole if certainly(other is each)]):
            tail = get_tail(other)
            is_known = not known(other._sizes) and len(tail) >= len(sizes) - dim
            total += tail[dim - len(sizes)] if is_known and len(tail) > 1 else unknown(of=int)
            continue
        _check_cat_sizes(first, other, dim, number)
        sizes, total = _merge_sizes(sizes, other._sizes), total + other._sizes[dim]
    return replace_dim(sizes, dim, total)


def _check_cat_sizes(first, other, dim, number):
    if first.dim() != other.dim():
        raise RuntimeError(  # site: torch-cat-rank
            f"Tensors must have same number of dimensions: got {first.dim()} and {other.dim()}"
        )
    for at, (expected, size) in enumerate(zip(first._sizes, other._sizes)):
        if at != dim and expected != size:
            raise RuntimeError(  # site: torch-cat-size
                f"Sizes of tensors must match except in dimension {dim}. Expected size {expected} "
                f"but got size {size} for tensor number {number} in the list."
            )


def stack(tensors, dim=0, *, axis=None):
    if certainly(isinstance(tensors, (list, tuple))) and certainly(len(tensors) == 0):
        raise RuntimeError("stack expects a non-empty TensorList")
    tensors = _require_tensor_list(tensors, "stack")
    return (
        _stack_tensors(tensors, dim if certainly(axis is None) else axis)
        if tensors
        else create_opaque_tensor()
    )


def _stack_tensors(tensors, dim):
    whole = [(number, tensor) for number, tensor in enumerate(tensors) if known(tensor._sizes)]
    if not whole or not known(dim):
        return _create_joined(tensors, (), False)
    start, first = whole[0]
    sizes = first._sizes
    dim = normalize_dim(dim, len(sizes) + 1)
    for number, other in whole[1:]:
        if first.shape != other.shape:
            raise RuntimeError(  # site: torch-stack-size
                f"stack expects each tensor to be equal size, but "
                f"got {format_shape(first._sizes)} at "
                f"entry {start} and {format_shape(other._sizes)} at entry {number}"
            )
        sizes = _merge_sizes(sizes, other._sizes)
    result = _create_joined(tensors, (*sizes[:dim], len(tensors), *sizes[dim:]), True)
    # A size of 1 can make the inputs look channels-last.
    result._strides = result._strides if len(sizes) < 3 else unknown()
    return result


def hstack(tensors):
    tensors = _require_tensor_list(tensors, "hstack")
    if not tensors or not all([certainly(len(tensor._sizes) > 0) for tensor in tensors]):
        return create_opaque_tensor()
    return cat(tensors, 0 if len(tensors[0]._sizes) == 1 else 1)


def vstack(tensors):
    tensors = _require_tensor_list(tensors, "vstack")
    if not tensors or not all([certainly(len(tensor._sizes) > 0) for tensor in tensors]):
        return create_opaque_tensor()
    return cat([unsqueeze(tensor, 0) if len(tensor._sizes) == 1 else tensor for tensor in tensors])


def broadcast_tensors(tensors):
    if not all([is_tensor(tensor) or not known(tensor) for tensor in tensors]):
        return unknown()
    tensors, sizes = [require_tensor(tensor, "broadcast_tensors") for tensor in tensors], ()
    for tensor in tensors:
        sizes = broadcast_shapes(sizes, get_tail(tensor)) if sizes else get_tail(tensor)
    if not known(*[tensor._sizes for tensor in tensors]):
        return tuple([share_storage(create_unranked((), x.dtype, x.device), x) for x in tensors])
    return tuple([expand(tensor, sizes) for tensor in tensors])


def _create_parts(input, sizes, dim, lengths):
    strides = get_strides(input) if known(input._sizes) else unknown()
    return tuple(
        [create_partial_view(input, replace_dim(sizes, dim, length), strides) for length in lengths]
    )


def _get_split_lengths(size, step):
    return [min(step, size - start) for start in range(0, size, step)]


def split(input, split_size, dim=0):
    sizes = get_sizes_for_dims(input, dim)
    if not known(sizes) or not sizes:
        return _create_unknown_parts(input)
    dim = normalize_dim(dim, len(sizes))
    if not certainly(0 < sizes[dim] <= split_size * _MAX_PARTS):
        return _create_unknown_parts(input)
    return _create_parts(input, sizes, dim, _get_split_lengths(sizes[dim], split_size))


def _create_unknown_parts(input):
    """Return an unknown tuple of views, whose writes to `input` cannot be tracked."""
    input._live[1] = None
    if not certainly(input._live[0]):
        input._live[0] = unknown(of=bool)
    return unknown(input, of=tuple)


def split_with_sizes(input, split_sizes, dim=0):
    sizes = get_sizes_for_dims(input, dim)
    if not known(sizes, split_sizes) or not sizes or not known(len(split_sizes)):
        return _create_unknown_parts(input)
    dim = normalize_dim(dim, len(sizes))
    size = sizes[dim]
    if sum(split_sizes) != size:
        raise RuntimeError(
            f"split_with_sizes expects split_sizes to sum exactly to {size} (input tensor's size "
            f"at dimension {dim}), but got split_sizes={format_shape(split_sizes)}"
        )
    return _create_parts(input, sizes, dim, split_sizes)


def chunk(input, chunks, dim=0):
    input = require_tensor(input, "chunk")
    if certainly(chunks <= 0):
        raise RuntimeError(f"chunk expects `chunks` to be greater than 0, got: {chunks}")
    sizes = get_sizes_for_dims(input, dim)
    if not known(sizes) or not sizes:
        return _create_unknown_parts(input)
    return split(input, -(-sizes[normalize_dim(dim, len(sizes))] // chunks), dim)


def unbind(input, dim=0):
    input = require_tensor(input, "unbind")
    sizes = get_sizes_for_dims(input, dim)
    if not known(sizes) or not sizes:
        return _create_unknown_parts(input)
    dim = normalize_dim(dim, len(sizes))
    if not certainly(sizes[dim] <= _MAX_PARTS):
        return _create_unknown_parts(input)
    strides = replace_dim(get_strides(input), dim) if known(input._sizes) else unknown()
    return tuple(
        [create_partial_view(input, replace_dim(sizes, dim), strides) for _ in range(sizes[dim])]
    )


def meshgrid(tensors, indexing="ij"):
    if not certainly(indexing == "ij") or not all([is_tensor(tensor) for tensor in tensors]):
        return unknown()
    sizes = tuple([multiply_sizes(tensor._sizes) for tensor in tensors])
    return tuple(
        [
            share_storage(create_tensor(sizes, x.dtype, x.device, False, unknown()), x)
            for x in tensors
        ]
    )


def pad_sequence(sequences, batch_first=False, padding_value=0.0, padding_side="right"):
    if not certainly(type(sequences) is tuple) or not known(sequences, batch_first):
        return create_opaque_tensor()
    if not sequences or not all(
        [is_tensor(sequence) and known(sequence._sizes) for sequence in sequences]
    ):
        return create_opaque_tensor()
    first, lengths = sequences[0], [sequence._sizes[0] for sequence in sequences]
    longest, rest = max(lengths) if known(*lengths) else unknown(of=int), first._sizes[1:]
    for sequence in sequences[1:]:
        if len(sequence._sizes) == len(first._sizes):
            broadcast_shapes((sequence._sizes[0], *rest), sequence._sizes)
    leading = (len(lengths), longest) if batch_first else (longest, len(lengths))
    is_floating = certainly(first.dtype._kind == FLOATING)
    grad = infer_requires_grad(*sequences) if is_floating else unknown(of=bool)
    return create_tensor((*leading, *rest), first.dtype, first.device, grad)
