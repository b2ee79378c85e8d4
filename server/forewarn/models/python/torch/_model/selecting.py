"""Selecting and rearranging elements."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.cast_fixes import get_cast_fix, get_index_fix, get_mask_fix
from torch._model.constructors import get_number_dtype
from torch._model.dtypes import (
    are_different,
    boolean,
    float16,
    get_c_name,
    int64,
    promote_types,
    uint8,
)
from torch._model.facts import (
    create_like,
    create_tensor,
    create_unranked,
    create_with_sizes,
    get_rank,
    get_sizes_for_dims,
    get_tail,
    infer_requires_grad,
    is_number,
    is_tensor,
    require_tensor,
)
from torch._model.pointwise import broadcast_operands, result_type
from torch._model.sizes import (
    create_unknown_sizes,
    format_shape,
    multiply_sizes,
    normalize_dim,
    normalize_dims,
    replace_dim,
)

_LARGEST_HALF = 65504


def masked_fill(input, mask, value):
    input, mask = require_tensor(input, "masked_fill"), require_tensor(mask, "masked_fill", "mask")
    result = broadcast_operands(mask, input, input.dtype, infer_requires_grad(input, value))
    if are_different(mask.dtype, boolean):
        suggest(*get_mask_fix(mask))
        raise RuntimeError(  # site: torch-mask-dtype
            "masked_fill_ only supports boolean masks, but got mask with dtype "
            f"{get_c_name(mask.dtype)}"
        )
    if certainly(input.dtype is float16) and is_number(value):
        magnitude = abs(value)
        if certainly(_LARGEST_HALF < magnitude < float("inf")):
            suggest("Use infinity", value, 'float("-inf")' if value < 0 else 'float("inf")')
            raise RuntimeError(  # site: torch-half-overflow
                "value cannot be converted to type c10::Half without overflow"
            )
    result._strides = (
        None if known(result._sizes) and certainly(result._strides is None) else unknown()
    )
    return result


def where(condition, input, other):
    condition = require_tensor(condition, "where", "condition")
    if are_different(condition.dtype, boolean) and are_different(condition.dtype, uint8):
        suggest(*get_mask_fix(condition))
        raise RuntimeError(
            "where expected condition to be a boolean tensor, but got a tensor with dtype "
            f"{condition.dtype._label}"
        )
    if is_number(input) and is_number(other):
        dtype = promote_types(get_number_dtype(input), get_number_dtype(other))
    else:
        dtype = result_type(input, other)
    return broadcast_operands(
        broadcast_operands(condition, input, dtype, False),
        other,
        dtype,
        infer_requires_grad(input, other),
    )


def select_where(self, condition, other):
    return where(condition, self, other)


def _check_index(function, input, dim, index):
    dim = normalize_dim(dim, len(input._sizes)) if known(input._sizes) else unknown(of=int)
    if certainly(multiply_sizes(index._sizes) > 0):
        if certainly(index.dtype._kind != int64._kind) or certainly(index.dtype.itemsize < 4):
            suggest(*get_index_fix(index, accepts_mask=True))
            raise RuntimeError(f"{function}(): Expected dtype int32/int64 for index")
        if certainly(max(get_rank(input), 1) != max(get_rank(index), 1)):
            whose = "input" if function == "gather" else "self"
            raise RuntimeError(  # site: torch-gather-rank
                f"Index tensor must have the same number of dimensions as {whose} tensor"
            )
    return dim


def gather(input, dim, index):
    input, index = require_tensor(input, "gather"), require_tensor(index, "gather", "index", 3)
    dim = _check_index("gather", input, dim, index)
    if known(dim, index._sizes) and certainly(multiply_sizes(index._sizes) > 0):
        for at, (size, limit) in enumerate(zip(index._sizes, input._sizes)):
            if at != dim and size > limit:
                raise RuntimeError(
                    f"Size does not match at dimension {at} expected "
                    f"index {format_shape(index._sizes)} to "
                    f"be no larger than self {format_shape(input._sizes)} apart "
                    f"from dimension {dim}"
                )
    return create_like(index, input.dtype, infer_requires_grad(input))


def scatter(input, dim, index, src=None, *, value=None):
    input, index = require_tensor(input, "scatter"), require_tensor(index, "scatter", "index", 2)
    _check_index("scatter", input, dim, index)
    if is_tensor(src) and are_different(input.dtype, src.dtype):
        suggest(*get_cast_fix(src, input.dtype))
        raise RuntimeError("scatter(): Expected self.dtype to be equal to src.dtype")
    return create_like(input, input.dtype, infer_requires_grad(input, src))


def index_select(input, dim, index):
    input, index = (
        require_tensor(input, "index_select"),
        require_tensor(index, "index_select", "index", 3),
    )
    sizes = get_sizes_for_dims(input, dim)
    dim = normalize_dim(dim, len(sizes)) if known(sizes) else dim
    if certainly(get_rank(index) > 1):
        raise IndexError("index_select(): Index is supposed to be a vector")
    if certainly(index.dtype._kind != int64._kind):
        # A boolean index is meant as a mask, and as integers would select only rows 0 and 1.
        if not certainly(index.dtype is boolean):
            suggest(*get_index_fix(index, accepts_mask=True))
        raise RuntimeError("index_select(): Expected dtype int32 or int64 for index")
    sizes = (
        replace_dim(sizes, dim, multiply_sizes(index._sizes))
        if known(sizes) and sizes
        else unknown()
    )
    return create_with_sizes(input, sizes, input.dtype, infer_requires_grad(input), unknown())


def masked_select(input, mask):
    input = require_tensor(input, "masked_select")
    return create_tensor(
        create_unknown_sizes(1), input.dtype, input.device, infer_requires_grad(input)
    )


def nonzero(input):
    input = require_tensor(input, "nonzero")
    return create_tensor((unknown(of=int), get_rank(input)), int64, input.device, False, unknown())


def create_triangular_op(name):
    def apply_op(input, diagonal=0):
        input = require_tensor(input, name)
        if get_rank(input) < 2:
            raise RuntimeError(f"{name}: input tensor must have at least 2 dimensions")
        return create_like(input, input.dtype, infer_requires_grad(input))

    return apply_op


def diag(input, diagonal=0):
    input = require_tensor(input, "diag")
    if certainly(get_rank(input) == 1):
        side = input._sizes[0] + abs(diagonal)
        return create_tensor((side, side), input.dtype, input.device, infer_requires_grad(input))
    if certainly(get_rank(input) == 2) and certainly(diagonal == 0) and known(*input._sizes):
        return create_tensor(
            (min(input._sizes),), input.dtype, input.device, infer_requires_grad(input), unknown()
        )
    return create_unranked((), input.dtype, input.device, infer_requires_grad(input))


def flip(input, *given, dims=None):
    input = require_tensor(input, "flip")
    if known(input._sizes):
        normalize_dims(
            dims if not given else given[0] if len(given) == 1 else given, len(input._sizes)
        )
    return create_like(input, input.dtype, infer_requires_grad(input))


def roll(input, shifts, dims=None):
    input = require_tensor(input, "roll")
    return create_like(input, input.dtype, infer_requires_grad(input))


def repeat_interleave(input, repeats, dim=None):
    input = require_tensor(input, "repeat_interleave")
    times = repeats if certainly(type(repeats) is int) else unknown(of=int)
    if certainly(dim is None):
        return create_tensor(
            (multiply_sizes(input._sizes) * times,),
            input.dtype,
            input.device,
            infer_requires_grad(input),
        )
    sizes = get_sizes_for_dims(input, dim)
    if known(sizes) and sizes:
        dim = normalize_dim(dim, len(sizes))
        sizes = replace_dim(sizes, dim, sizes[dim] * times)
    return create_with_sizes(input, sizes, input.dtype, infer_requires_grad(input), unknown())


def multinomial(input, num_samples, replacement=False, *, generator=None):
    input = require_tensor(input, "multinomial")
    if get_rank(input) not in (1, 2):
        raise RuntimeError("prob_dist must be 1 or 2 dim")
    sizes = get_tail(input)
    if sizes and certainly(replacement is False) and num_samples > sizes[-1]:
        raise RuntimeError(
            "cannot sample n_sample > prob_dist.size(-1) samples without replacement"
        )
    return create_with_sizes(input, (*sizes[:-1], num_samples), int64)
