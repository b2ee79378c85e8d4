"""Functions along a dimension."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model import pointwise
from torch._model.ambient import get_autocast_float_dtype
from torch._model.cast_fixes import get_float_fix, get_index_fix
from torch._model.checks import check_floating
from torch._model.constructors import resolve_dtype
from torch._model.dtypes import FLOATING, boolean, int64, uint8
from torch._model.facts import (
    create_like,
    create_opaque_tensor,
    create_tensor,
    create_unranked,
    create_with_sizes,
    get_result_strides,
    get_sizes_for_dims,
    infer_requires_grad,
    is_tensor,
    require_tensor,
)
from torch._model.sizes import normalize_dim, normalize_dims, replace_dim


class _ValuesAndIndices(tuple):
    @property
    def values(self):
        return self[0]

    @property
    def indices(self):
        return self[1]


def _create_result_class(name):
    class Result(_ValuesAndIndices):
        pass

    Result.__name__ = name
    return Result


_RESULT_CLASSES = {
    name: _create_result_class(name) for name in ("max", "min", "median", "sort", "topk")
}


def reduce_dims(input, dim, keepdim, dtype, grad, *, axis=None, keepdims=None):
    """Return `input` reduced over `dim`. torch also accepts numpy's `axis` and `keepdims`."""
    dim = dim if certainly(axis is None) else axis
    keepdim = keepdim if certainly(keepdims is None) else keepdims
    if certainly(dim is None) and certainly(keepdim is False):
        return create_tensor((), dtype, input.device, grad)
    dims = (dim,) if certainly(type(dim) is int) else dim
    if certainly(dim is None) and known(input._sizes):
        dims = list(range(len(input._sizes)))
    is_concrete = certainly(isinstance(dims, (tuple, list))) and certainly(len(dims) > 0)
    sizes = get_sizes_for_dims(input, *dims) if is_concrete and known(keepdim) else unknown()
    if not known(sizes):
        return create_unranked((), dtype, input.device, grad)
    dims = normalize_dims(dims, len(sizes))
    for at, each in enumerate(dims):
        if each in dims[:at]:
            raise RuntimeError(f"dim {each} appears multiple times in the list of dims")
    kept = [
        1 if index in dims else size
        for index, size in enumerate(sizes)
        if keepdim or index not in dims
    ]
    return create_with_sizes(input, tuple(kept), dtype, grad, get_result_strides(input))


def _infer_accumulator(input, dtype, function):
    inferred_dtype = (
        int64 if certainly(input.dtype._kind < FLOATING) else get_autocast_float_dtype(input.dtype)
    )
    dtype = resolve_dtype(
        dtype, inferred_dtype if known(input.dtype._kind) else unknown(), function
    )
    return dtype, False if certainly(dtype._kind < FLOATING) else infer_requires_grad(input)


def reduce_sum(input, dim=None, keepdim=False, *, dtype=None, **spellings):
    input = require_tensor(input, "sum")
    return reduce_dims(input, dim, keepdim, *_infer_accumulator(input, dtype, "sum"), **spellings)


def mean(input, dim=None, keepdim=False, *, dtype=None, **spellings):
    input = require_tensor(input, "mean")
    if certainly(dtype is None) and input.dtype._kind < FLOATING:
        suggest(*get_float_fix(input))
        raise RuntimeError(  # site: torch-mean-dtype
            "mean(): could not infer output dtype. Input dtype must be either a floating point "
            f"or complex dtype. Got: {input.dtype._label}"
        )
    dtype = resolve_dtype(dtype, input.dtype, "mean")
    return reduce_dims(input, dim, keepdim, dtype, infer_requires_grad(input), **spellings)


def _get_real_dtype(dtype):
    return get_autocast_float_dtype(dtype) if certainly(dtype._kind == FLOATING) else unknown()


def reduce_variance(input, dim=None, unbiased=True, keepdim=False, *, correction=1, **spellings):
    input = require_tensor(input, "std")
    if input.dtype._kind < FLOATING:
        suggest(*get_float_fix(input))
        raise RuntimeError("std and var only support floating point and complex dtypes")
    dim = None if certainly(isinstance(dim, bool)) else dim
    return reduce_dims(
        input, dim, keepdim, _get_real_dtype(input.dtype), infer_requires_grad(input), **spellings
    )


def vector_norm(x, ord=2, dim=None, keepdim=False, *, dtype=None):
    x = require_tensor(x, "linalg_vector_norm")
    if x.dtype._kind < FLOATING:
        suggest(*get_float_fix(x))
        raise RuntimeError(
            "linalg.vector_norm: Expected a floating point or complex tensor as input. "
            f"Got {x.dtype._label}"
        )
    grad = infer_requires_grad(x) if certainly(ord != 0) else unknown(of=bool)
    return reduce_dims(
        x, dim, keepdim, _get_real_dtype(resolve_dtype(dtype, x.dtype, "norm")), grad
    )


def norm(input, ord=None, dim=None, keepdim=False):
    """Model `linalg.norm`. With `ord` and no `dim`, the rank selects a vector or matrix norm."""
    if certainly(ord is None):
        return vector_norm(input, 2, dim, keepdim)
    return vector_norm(input, ord, dim, keepdim) if certainly(type(dim) is int) else unknown()


def logsumexp(input, dim, keepdim=False):
    input = require_tensor(input, "logsumexp")
    return reduce_dims(
        input, dim, keepdim, pointwise.get_floating_dtype(input.dtype), infer_requires_grad(input)
    )


def reduce_logical(input, dim=None, keepdim=False, **spellings):
    input = require_tensor(input, "any")
    dtype = (
        boolean
        if certainly(input.dtype is not uint8) or certainly(input.dtype.is_floating_point)
        else unknown()
    )
    return reduce_dims(input, dim, keepdim, dtype, False, **spellings)


def count_nonzero(input, dim=None):
    return reduce_dims(require_tensor(input, "count_nonzero"), dim, False, int64, False)


def create_arg_reduction(name):
    def apply_reduction(input, dim=None, keepdim=False, **spellings):
        input = require_tensor(input, name)
        result = reduce_dims(input, dim, keepdim, int64, False, **spellings)
        if certainly(input.dtype is boolean):
            suggest("Cast with .int()", input, "{}.int()", safe=True)
            raise RuntimeError(f"{name}(): does not support bool input")
        return result

    return apply_reduction


def amax(input, dim=None, keepdim=False):
    input = require_tensor(input, "amax")
    return reduce_dims(input, dim, keepdim, input.dtype, infer_requires_grad(input))


def create_extremum_reduction(name):
    def apply_reduction(input, dim=None, keepdim=False, *, axis=None):
        input = require_tensor(input, name)
        dim = dim if certainly(axis is None) else axis
        if is_tensor(dim):
            return pointwise.create_extremum_op(name)(input, dim)
        if certainly(type(dim) is float):
            raise TypeError(
                f"{name}() received an invalid combination of arguments - got (Tensor, float)"
            )
        if certainly(dim is None):
            return amax(input)
        if not certainly(type(dim) is int):
            return unknown(input)
        return _attach_indices(name, amax(input, dim, keepdim))

    return apply_reduction


def _attach_indices(function, values):
    return _RESULT_CLASSES[function]((values, create_like(values, int64)))


def _map_along_dim(input, dim, dtype, grad):
    if known(input._sizes):
        normalize_dim(dim, len(input._sizes))
    return create_like(input, dtype, grad)


def accumulate_dim(input, dim, *, dtype=None):
    input = require_tensor(input, "cumsum")
    return _map_along_dim(input, dim, *_infer_accumulator(input, dtype, "cumsum"))


def create_softmax(name):
    def apply_softmax(input, dim, dtype=None):
        input = require_tensor(input, name)
        result = _map_along_dim(
            input,
            dim,
            resolve_dtype(dtype, get_autocast_float_dtype(input.dtype), name),
            infer_requires_grad(input),
        )
        if certainly(dtype is None) and not certainly(0 in input._sizes):
            is_last = not certainly(0 <= dim < len(input._sizes) - 1) and not certainly(dim < -1)
            check_floating(input, f"{name}{'_lastdim' if is_last else ''}_kernel_impl")
        return result

    return apply_softmax


def sort(input, dim=-1, descending=False, *, stable=False):
    input = require_tensor(input, "sort")
    return _attach_indices(
        "sort", _map_along_dim(input, dim, input.dtype, infer_requires_grad(input))
    )


def argsort(input, dim=-1, descending=False, *, stable=False):
    return _map_along_dim(require_tensor(input, "argsort"), dim, int64, False)


def topk(input, k, dim=-1, largest=True, sorted=True):
    input = require_tensor(input, "topk")
    sizes = get_sizes_for_dims(input, dim)
    if known(sizes) and sizes:
        dim = normalize_dim(dim, len(sizes))
        size = sizes[dim]
        if k > size:
            raise RuntimeError("selected index k out of range")  # site: torch-topk-range
        sizes = replace_dim(sizes, dim, k if certainly(type(k) is int) else unknown(of=int))
    return _attach_indices(
        "topk",
        create_with_sizes(
            input, sizes, input.dtype, infer_requires_grad(input), get_result_strides(input)
        ),
    )


def quantile(input, q, dim=None, keepdim=False, *, interpolation="linear"):
    input = require_tensor(input, "quantile")
    if not certainly(type(q) is float and (dim is None or type(dim) is int)):
        return create_opaque_tensor()
    if certainly(input.dtype._kind < FLOATING):
        suggest(*get_float_fix(input))
        raise RuntimeError("quantile() input tensor must be either float or double dtype")
    if q < 0 or q > 1:
        raise RuntimeError(f"quantile() q must be in the range [0, 1] but got {q}")
    result = reduce_dims(input, dim, keepdim, input.dtype, infer_requires_grad(input))
    result._strides = unknown()
    return result


def bincount(input, weights=None, minlength=0):
    input = require_tensor(input, "bincount")
    is_filled = known(input._sizes) and certainly(len(input._sizes) == 1 and input._sizes[0] > 0)
    if is_filled and certainly(input.dtype._kind == FLOATING and weights is None):
        suggest(*get_index_fix(input))
        raise NotImplementedError(f"\"bincount_cpu\" not implemented for '{input.dtype._label}'")
    return (
        create_tensor((unknown(of=int),), int64, input.device)
        if weights is None
        else create_opaque_tensor()
    )
