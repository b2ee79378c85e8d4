"""Operations that change a tensor's shape but not its elements."""

from forewarn_model import certainly, is_same_unknown, known, suggest_method, unknown

from torch._model.facts import (
    create_opaque_tensor,
    create_tensor,
    create_unranked,
    create_view,
    get_result_strides,
    get_sizes_for_dims,
    get_tail,
    infer_requires_grad,
    require_tensor,
    share_storage,
)
from torch._model.sizes import (
    check_expandable,
    create_unknown_sizes,
    format_shape,
    multiply_sizes,
    normalize_dim,
    normalize_dims,
    parse_sizes,
    replace_dim,
)
from torch._model.strides import compute_view_strides, get_strides


def _cancel_shared_sizes(sizes, target):
    """Return `sizes` and `target` without the unknown sizes that they share."""
    left, kept = list(sizes), []
    for size in target:
        matches = (
            []
            if known(size)
            else [index for index, x in enumerate(left) if is_same_unknown(x, size)]
        )
        if matches:
            del left[matches[0]]
        else:
            kept.append(size)
    return left, kept


def _resolve_shape(input, shape):
    """Return `shape` with its -1 inferred from the element count of `input`."""
    free = [dim for dim, size in enumerate(shape) if certainly(size == -1)]
    if len(free) > 1:
        raise RuntimeError("only one dimension can be inferred")
    is_whole = known(input._sizes)
    sizes, target = _cancel_shared_sizes(get_tail(input), shape)
    have = multiply_sizes([size for size in sizes if known(size)])
    want = multiply_sizes([size for size in target if not certainly(size == -1)])
    is_exact = is_whole and known(*sizes)
    if certainly(want > 0) and have > 0:
        is_short = is_exact and (have % want if free else have != want)
        if is_short or (not free and want % have):
            raise RuntimeError(  # site: torch-reshape-size
                f"shape '{format_shape(shape)}' is invalid for input "
                f"of size {multiply_sizes(input._sizes)}"
            )
    inferred = have // want if is_exact and certainly(want > 0) else unknown(of=int)
    return replace_dim(shape, free[0], inferred) if free else shape


def _infer_view_strides(input, shape):
    """Return the strides of `input` viewed as `shape`, or None if `view` fails.

    An unknown batch size is treated as 1, the most permissive case.
    """
    sizes, strides = input._sizes, input._strides
    if not known(sizes, strides) or not known(*strides) or not sizes or not shape:
        return unknown()
    if known(*sizes, *shape):
        return compute_view_strides(sizes, strides, shape) if min(*sizes, *shape) > 0 else unknown()
    if known(*sizes[1:], *shape[1:]) and certainly(
        multiply_sizes(sizes[1:]) == multiply_sizes(shape[1:]) > 0
    ):
        return (
            None if compute_view_strides(sizes[1:], strides[1:], shape[1:]) is None else unknown()
        )
    return unknown()


def _create_ranked_view(input, shape, strides):
    return share_storage(create_tensor(shape, input.dtype, input.device, False, strides), input)


def view(self, *sizes, size=None):
    if len(sizes) == 1 and not certainly(isinstance(sizes[0], (int, tuple, list, float))):
        return create_opaque_tensor()
    shape = parse_sizes(sizes or (size,), "view")
    if not known(shape):
        return _create_ranked_view(self, shape, get_result_strides(self))
    shape = _resolve_shape(self, shape)
    if certainly(self._strides is None):
        return _create_ranked_view(self, shape, None)
    strides = _infer_view_strides(self, shape)
    if certainly(strides is None):
        suggest_method("Use .reshape(), which copies if it must", "reshape")
        raise RuntimeError(  # site: torch-view-stride
            "view size is not compatible with input tensor's size and stride (at least one "
            "dimension spans across two contiguous subspaces). Use .reshape(...) instead."
        )
    return _create_ranked_view(self, shape, strides)


def _reshape_to(input, shape):
    if certainly(input._strides is None):
        return _create_ranked_view(input, shape, None)
    return _create_ranked_view(
        input, shape, _infer_view_strides(input, shape) if known(shape) else unknown()
    )


def reshape(input, *sizes, shape=None):
    input = require_tensor(input, "reshape")
    shape = parse_sizes(sizes or (shape,), "reshape", "shape")
    return _reshape_to(input, _resolve_shape(input, shape) if known(shape) else shape)


def view_as(self, other):
    return view(self, require_tensor(other, "view_as", "other")._sizes)


def reshape_as(self, other):
    return reshape(self, require_tensor(other, "reshape_as", "other")._sizes)


def _regroup_dims(input, sizes):
    return (
        _reshape_to(input, sizes) if known(input._sizes) else create_view(input, sizes, unknown())
    )


def flatten(input, start_dim=0, end_dim=-1):
    input = require_tensor(input, "flatten")
    sizes = get_sizes_for_dims(input, start_dim, end_dim)
    if not known(sizes):
        is_to_the_end = certainly(end_dim == -1) and certainly(0 <= start_dim < 8)
        return _reshape_to(
            input, create_unknown_sizes(start_dim + 1) if is_to_the_end else unknown(of=tuple)
        )
    start, end = normalize_dim(start_dim, len(sizes)), normalize_dim(end_dim, len(sizes))
    if start > end:
        raise RuntimeError("flatten() has invalid args: start_dim cannot come after end_dim")
    if start == end and sizes:
        return input
    return _regroup_dims(
        input, (*sizes[:start], multiply_sizes(sizes[start : end + 1]), *sizes[end + 1 :])
    )


def ravel(input):
    input = require_tensor(input, "ravel")
    return _create_ranked_view(input, (multiply_sizes(input._sizes),), get_result_strides(input))


def unflatten(input, dim, sizes):
    input = require_tensor(input, "unflatten")
    whole, parts = get_sizes_for_dims(input, dim), parse_sizes((sizes,), "unflatten")
    if not known(whole, parts) or not whole:
        return create_view(input, unknown(), unknown())
    dim = normalize_dim(dim, len(whole))
    size, free = whole[dim], [index for index, part in enumerate(parts) if certainly(part == -1)]
    count = multiply_sizes([part for part in parts if not certainly(part == -1)])
    if certainly(count > 0) and len(free) < 2 and (size % count if free else size != count):
        raise RuntimeError(
            f"unflatten: Provided sizes {format_shape(parts)} don't multiply up to the size of "
            f"dim {dim} ({size}) in the input tensor"
        )
    parts = replace_dim(parts, free[0], size // count) if free else parts
    return create_view(input, replace_dim(whole, dim, *parts), get_result_strides(input))


def _select_dims(input, sizes, dims):
    """Return a view of `input` with the dimensions `dims`, in that order."""
    kept = tuple([sizes[dim] for dim in dims])
    if not known(input._sizes) or (certainly(input._strides is None) and dims == sorted(dims)):
        return create_view(input, kept, get_result_strides(input))
    strides = get_strides(input)
    return create_view(input, kept, tuple([strides[dim] for dim in dims]))


def _create_unknown_view(input, rank):
    sizes = create_unknown_sizes(rank) if known(rank) else unknown(of=tuple)
    return _create_ranked_view(input, sizes, unknown())


def squeeze(input, dim=None):
    input = require_tensor(input, "squeeze")
    sizes = input._sizes if certainly(dim is None) else get_sizes_for_dims(input, dim)
    if not known(sizes):
        return _create_unknown_view(input, unknown())
    asked = range(len(sizes)) if dim is None else [normalize_dim(dim, len(sizes))][: len(sizes)]
    if not known(*[sizes[dim_index] for dim_index in asked]):
        last_unknown_dim = max([dim_index for dim_index in asked if not known(sizes[dim_index])])
        tail = [
            size
            for index, size in enumerate(sizes)
            if index > last_unknown_dim and (index not in asked or size != 1)
        ]
        return share_storage(create_unranked(tuple(tail), input.dtype, input.device), input)
    return _select_dims(
        input,
        sizes,
        [index for index in range(len(sizes)) if index not in asked or sizes[index] != 1],
    )


def unsqueeze(input, dim):
    input = require_tensor(input, "unsqueeze")
    sizes = get_tail(input)
    if not known(dim) or not (known(input._sizes) or -len(sizes) - 1 <= dim < 0):
        if not known(input._sizes) and certainly(dim == 0):
            return create_view(input, sizes, unknown())
        return _create_unknown_view(input, len(input._sizes) + 1)
    index = normalize_dim(dim, len(sizes) + 1)
    strides = input._strides
    if known(strides) and strides is not None:
        strides = (*strides[:index], 1, *strides[index:])
    return create_view(input, (*sizes[:index], 1, *sizes[index:]), strides)


def transpose(input, *given, **named):
    input = require_tensor(input, "transpose")
    if len(given) > 2:
        suggest_method("Use .permute(), which takes every dimension", "permute", safe=True)
        raise TypeError(f"transpose() takes 2 positional arguments but {len(given)} were given")
    first, second = (*given, *named.values())
    sizes = get_sizes_for_dims(input, first, second)
    if not known(sizes):
        return _create_unknown_view(input, len(input._sizes))
    first, second = normalize_dim(first, len(sizes)), normalize_dim(second, len(sizes))
    swapped = {first: second, second: first}
    return _select_dims(input, sizes, [swapped.get(dim, dim) for dim in range(len(sizes))])


def t(input):
    input = require_tensor(input, "t")
    if certainly(len(input._sizes) > 2):
        raise RuntimeError(
            f"t() expects a tensor with <= 2 dimensions, but self is {len(input._sizes)}D"
        )
    return reverse_dims(input)


def reverse_dims(input):
    if not known(input._sizes):
        return _create_unknown_view(input, unknown())
    return _select_dims(input, input._sizes, list(range(len(input._sizes)))[::-1])


def permute(input, *given, dims=None):
    input = require_tensor(input, "permute")
    dims = parse_sizes(given or (dims,), "permute", "dims")
    if not known(dims):
        return _create_unknown_view(input, len(input._sizes))
    rank, tail = len(dims), get_tail(input)
    if len(input._sizes) != rank:
        raise RuntimeError(  # site: torch-permute-rank
            "permute(sparse_coo): number of dimensions in the tensor input does not match the "
            f"length of the desired ordering of dimensions i.e. input.dim() = {len(input._sizes)} "
            f"is not equal to len(dims) = {rank}"
        )
    dims = normalize_dims(dims, rank)
    if not known(dims) or len(tail) > rank:
        return _create_unknown_view(input, rank)
    if len(set(dims)) < rank:
        raise RuntimeError("permute(): duplicate dims are not allowed.")
    if known(input._sizes):
        return _select_dims(input, tail, dims)
    sizes = (*create_unknown_sizes(rank - len(tail)), *tail)
    return _create_ranked_view(input, tuple([sizes[dim] for dim in dims]), unknown())


def movedim(input, source, destination):
    input = require_tensor(input, "movedim")
    if not known(input._sizes, get_sizes_for_dims(input, source, destination)) or not input._sizes:
        return _create_unknown_view(input, len(input._sizes))
    dims = list(range(len(input._sizes)))
    moved, target_dim = normalize_dim(source, len(dims)), normalize_dim(destination, len(dims))
    dims.remove(moved)
    dims.insert(target_dim, moved)
    return _select_dims(input, input._sizes, dims)


def expand(self, *given, size=None):
    target, sizes = parse_sizes(given or (size,), "expand"), get_tail(self)
    if not known(target):
        return _create_unknown_view(self, unknown())
    new = len(target) - len(sizes)
    if new >= 0:
        before = (*create_unknown_sizes(new), *sizes)
        target = tuple(
            [old if certainly(size == -1) else size for old, size in zip(before, target)]
        )
    check_expandable(sizes, target, self.dtype)
    if not known(self._sizes):
        return _create_ranked_view(self, target, unknown())
    strides = [
        stride if certainly(old == size) else 0 if certainly(old != size) else unknown(of=int)
        for old, size, stride in zip(sizes, target[new:], get_strides(self))
    ]
    return _create_ranked_view(self, target, (*[0] * new, *strides))


def expand_as(self, other):
    other = require_tensor(other, "expand_as", "other")
    if known(other._sizes):
        return expand(self, other._sizes)
    return share_storage(create_unranked(get_tail(other), self.dtype, self.device), self)


def repeat(self, *given):
    counts, sizes = parse_sizes(given, "repeat", "repeats"), get_tail(self)
    if not known(counts):
        return create_unranked((), self.dtype, self.device, infer_requires_grad(self))
    if len(counts) < len(sizes):
        raise RuntimeError(
            "Number of dimensions of repeat dims can not be smaller than number of dimensions of "
            "tensor"
        )
    new = len(counts) - len(sizes)
    before = (*((1,) * new if known(self._sizes) else create_unknown_sizes(new)), *sizes)
    after = [
        count if certainly(size == 1) else size if certainly(count == 1) else size * count
        for size, count in zip(before, counts)
    ]
    return create_tensor(tuple(after), self.dtype, self.device, infer_requires_grad(self))


def tile(input, *given):
    input, counts = require_tensor(input, "tile"), parse_sizes(given, "tile", "dims")
    if not known(input._sizes, counts):
        return create_unranked((), input.dtype, input.device, infer_requires_grad(input))
    return repeat(input, (*(1,) * (len(input._sizes) - len(counts)), *counts))


def broadcast_to(input, *given):
    return expand(require_tensor(input, "broadcast_to"), *given)
