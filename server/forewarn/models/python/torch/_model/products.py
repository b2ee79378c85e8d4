"""Matrix products, and the layers that consist of one."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.ambient import get_autocast_dtype, get_autocast_float_dtype
from torch._model.cast_fixes import get_layer_fix, get_mask_fix, get_widening_fix
from torch._model.checks import check_same_device, have_dtype_conflict, select_known_dtype
from torch._model.dtypes import FLOATING, boolean, get_c_name
from torch._model.facts import (
    create_tensor,
    create_unranked,
    get_rank,
    get_tail,
    infer_requires_grad,
    is_tensor,
    replace_last_sizes,
    require_tensor,
)
from torch._model.pointwise import result_type
from torch._model.sizes import broadcast_shapes, check_expandable, format_shape, multiply_sizes


def _infer_product_dtype(input, other, get_fix=get_widening_fix):
    check_same_device(input, other)
    if have_dtype_conflict(input.dtype, other.dtype):
        suggest(*get_fix(input, other))
        if len(get_tail(other)) > 2:
            raise RuntimeError(
                f"expected scalar type {input.dtype._label} but found {other.dtype._label}"
            )
        raise RuntimeError(  # site: torch-matmul-dtype
            "expected m1 and m2 to have the same dtype, but got: "
            f"{get_c_name(input.dtype)} != {get_c_name(other.dtype)}"
        )
    return get_autocast_dtype(select_known_dtype(input.dtype, other.dtype))


def _count_rows(tensor):
    return multiply_sizes(tensor._sizes[:-1]) if known(tensor._sizes) else unknown(of=int)


def linear(input, weight, bias=None):
    input, weight = require_tensor(input, "linear"), require_tensor(weight, "linear", "weight", 2)
    if certainly(input._sizes == ()):
        raise RuntimeError(
            "both arguments to linear need to be at least 1D, but they are 0D and "
            f"{get_rank(weight)}D"
        )
    if is_tensor(bias) and have_dtype_conflict(input.dtype, weight.dtype):
        suggest(*get_layer_fix(input, weight))
        raise RuntimeError(  # site: torch-linear-dtype
            "mat1 and mat2 must have the same dtype, but got "
            f"{input.dtype._label} and {weight.dtype._label}"
        )
    if not certainly(get_rank(weight) == 2):
        dtype = _infer_product_dtype(input, weight, get_layer_fix)
        return create_unranked((), dtype, input.device, infer_requires_grad(input, weight, bias))
    out_features, in_features = weight._sizes
    features = input._tail[-1] if get_tail(input) else unknown(input, of=int)
    if features != in_features:
        raise RuntimeError(  # site: torch-linear-size
            f"mat1 and mat2 shapes cannot be multiplied ({_count_rows(input)}x{features} and "
            f"{in_features}x{out_features})"
        )
    dtype = _infer_product_dtype(input, weight, get_layer_fix)
    result = replace_last_sizes(
        input, 1, (out_features,), dtype, infer_requires_grad(input, weight, bias)
    )
    result.device = input.device if known(input.device.type) else weight.device
    return result


def _check_inner_sizes(input, other, batch):
    left, right = input._tail[-1], other._tail[-2:][0]
    if left != right:
        if len(other._tail) > 2:
            count = multiply_sizes(batch)
            raise RuntimeError(  # site: torch-bmm-size
                "Expected size for first two dimensions of batch2 tensor to be: "
                f"[{count}, {left}] but got: [{count}, {right}]."
            )
        if len(other._tail) == 2:
            raise RuntimeError(  # site: torch-matmul-size
                f"mat1 and mat2 shapes cannot be multiplied ({_count_rows(input)}x{left} and "
                f"{right}x{other._tail[1]})"
            )
        if certainly(get_rank(input) == 1):
            raise RuntimeError(
                f"inconsistent tensor size, expected tensor [{left}] and src [{right}] to have the "
                f"same number of elements, but got {left} and {right} elements respectively"
            )
        rows = _count_rows(input)
        raise RuntimeError(f"size mismatch, got input ({rows}), mat ({rows}x{left}), vec ({right})")


def matmul(input, other):
    input, other = require_tensor(input, "matmul"), require_tensor(other, "matmul", "other", 2)
    if certainly(input._sizes == ()) or certainly(other._sizes == ()):
        raise RuntimeError(
            "both arguments to matmul need to be at least 1D, but they are "
            f"{get_rank(input)}D and {get_rank(other)}D"
        )
    left, right, grad = get_tail(input), get_tail(other), infer_requires_grad(input, other)
    is_right_seen = known(other._sizes) or len(right) > 1
    batch = broadcast_shapes(left[:-2], right[:-2])
    if left and is_right_seen:
        _check_inner_sizes(input, other, batch)
    dtype = _infer_product_dtype(input, other)
    columns = right[-1:] if len(right) > 1 else ()
    if known(input._sizes, other._sizes):
        strides = None if len(left) >= len(right) else unknown()
        return create_tensor((*batch, *left[-2:-1], *columns), dtype, input.device, grad, strides)
    rows = left[-2:-1] if is_right_seen else ()
    return create_unranked((*rows, *columns), dtype, input.device, grad)


def _create_fixed_rank_matmul(name, ranks, messages):
    def multiply_tensors(input, other):
        pair = require_tensor(input, name), require_tensor(other, name, "mat2", 2)
        for tensor, rank, complaint in zip(pair, ranks, messages):
            if get_rank(tensor) != rank:
                raise RuntimeError(complaint.format(get_rank(pair[0]), get_rank(pair[1])))
        return matmul(*pair)

    multiply_tensors.__name__ = name
    return multiply_tensors


mm = _create_fixed_rank_matmul("mm", (2, 2), ("self must be a matrix", "mat2 must be a matrix"))
mv = _create_fixed_rank_matmul(
    "mv", (2, 1), ("vector + matrix @ vector expected, got 1, {}, {}",) * 2
)
dot = _create_fixed_rank_matmul(
    "dot", (1, 1), ("1D tensors expected, but got {}D and {}D tensors",) * 2
)
_multiply_batches = _create_fixed_rank_matmul(
    "bmm", (3, 3), ("batch1 must be a 3D tensor", "batch2 must be a 3D tensor")
)


def bmm(input, mat2):
    input, mat2 = require_tensor(input, "bmm"), require_tensor(mat2, "bmm", "mat2", 2)
    if certainly(get_rank(input) == 3) and certainly(get_rank(mat2) == 3):
        expected, given = (input._sizes[0], input._sizes[2]), mat2._sizes[:2]
        if expected != given:
            raise RuntimeError(
                "Expected size for first two dimensions of batch2 tensor to be: "
                f"{format_shape(expected)} but got: {format_shape(given)}."
            )
    return _multiply_batches(input, mat2)


def create_add_product(multiply):
    """Return a function such as `addmm`, which adds its input to the result of `multiply`."""

    def add_product(input, first, second, *, beta=1, alpha=1):
        input, result = require_tensor(input, "addmm"), multiply(first, second)
        if known(result._sizes):
            check_expandable(get_tail(input), result._sizes, input.dtype)
        result._live[0] = infer_requires_grad(input, result)
        return result

    return add_product


def outer(input, vec2):

    input, vec2 = require_tensor(input, "outer"), require_tensor(vec2, "outer", "vec2", 2)
    for name, tensor in (("self", input), ("vec2", vec2)):
        if get_rank(tensor) != 1:
            raise RuntimeError(f"outer: Expected 1-D argument {name}, but got {get_rank(tensor)}-D")
    sizes = (multiply_sizes(input._sizes), multiply_sizes(vec2._sizes))
    return create_tensor(
        sizes, result_type(input, vec2), input.device, infer_requires_grad(input, vec2), unknown()
    )


def scaled_dot_product_attention(
    query,
    key,
    value,
    attn_mask=None,
    dropout_p=0.0,
    is_causal=False,
    *,
    scale=None,
    enable_gqa=False,
):
    name = "scaled_dot_product_attention"
    query, key = require_tensor(query, name, "query"), require_tensor(key, name, "key", 2)
    value = require_tensor(value, name, "value", 3)
    if have_dtype_conflict(query.dtype, key.dtype) or have_dtype_conflict(query.dtype, value.dtype):
        raise RuntimeError(
            "Expected query, key, and value to have the same dtype, but got query.dtype: "
            f"{get_c_name(query.dtype)} key.dtype: {get_c_name(key.dtype)} and value.dtype: "
            f"{get_c_name(value.dtype)} instead."
        )
    if is_tensor(attn_mask) and certainly(attn_mask.dtype._kind not in (boolean._kind, FLOATING)):
        # A float mask is valid too, and is added to the scores.
        suggest(*get_mask_fix(attn_mask, is_ambiguous=True))
        raise RuntimeError(
            "Expected attn_mask dtype to be bool or float or to match query dtype, but got "
            f"attn_mask.dtype: {get_c_name(attn_mask.dtype)} and  "
            f"query.dtype: {get_c_name(query.dtype)} "
            "instead."
        )
    queries, keys, values = get_tail(query), get_tail(key), get_tail(value)
    dtype, grad = get_autocast_dtype(query.dtype), infer_requires_grad(query, key, value, attn_mask)
    if min(len(queries), len(keys), len(values)) < 2:
        return create_unranked(values[-1:], dtype, query.device, grad)
    batch = queries[:-2]
    if certainly(enable_gqa is False):
        batch = broadcast_shapes(broadcast_shapes(batch, keys[:-2]), values[:-2])
    if queries[-1] != keys[-1]:
        raise RuntimeError(
            "Expected size for first two dimensions of batch2 tensor to be: "
            f"[{multiply_sizes(batch)}, {queries[-1]}] but "
            f"got: [{multiply_sizes(batch)}, {keys[-1]}]."
        )
    if is_tensor(attn_mask):
        broadcast_shapes((*batch, queries[-2], keys[-2]), get_tail(attn_mask))
    if not known(query._sizes, key._sizes, value._sizes) or not certainly(enable_gqa is False):
        return create_unranked((queries[-2], values[-1]), dtype, query.device, grad)
    return create_tensor((*batch, queries[-2], values[-1]), dtype, query.device, grad, unknown())


def cdist(x1, x2, p, compute_mode):
    x1, x2 = require_tensor(x1, "cdist", "x1"), require_tensor(x2, "cdist", "x2", 2)
    if not certainly(get_rank(x1) > 1) or not certainly(get_rank(x2) > 1):
        return unknown()
    (*batch, rows, width), (*other_batch, columns, other_width) = x1._sizes, x2._sizes
    if width != other_width:
        raise RuntimeError(
            f"X1 and X2 must have the same number of columns. X1: {width} X2: {other_width}"
        )
    sizes = (*broadcast_shapes(tuple(batch), tuple(other_batch)), rows, columns)
    return create_tensor(
        sizes, get_autocast_float_dtype(x1.dtype), x1.device, infer_requires_grad(x1, x2), unknown()
    )
