"""Pooling, padding and resizing."""

from forewarn_model import certainly, concrete, known, unknown

from torch._model.ambient import get_autocast_float_dtype
from torch._model.convolutions import get_last_sizes
from torch._model.facts import (
    create_unranked,
    get_rank,
    get_result_strides,
    infer_requires_grad,
    replace_last_sizes,
    require_tensor,
)
from torch._model.sizes import create_unknown_sizes, expand_per_dim

_PADDING_MODES = ("constant", "reflect", "replicate", "circular")


def _create_resized(input, sizes, dtype=None):
    dtype = input.dtype if dtype is None else dtype
    return replace_last_sizes(
        input,
        len(sizes),
        tuple(sizes),
        dtype,
        infer_requires_grad(input),
        get_result_strides(input),
    )


def _compute_pooled_size(size, width, step, pad, gap, ceil_mode):
    span = gap * (width - 1) + 1
    if certainly(pad > span // 2):
        raise RuntimeError(
            "pad should be at most half of effective kernel size, but got "
            f"pad={pad}, kernel_size={width} and dilation={gap}"
        )
    if not known(size, span, step, pad, ceil_mode):
        return unknown(of=int)
    count = (size + 2 * pad - span + (step - 1 if ceil_mode else 0)) // step + 1
    return count - 1 if ceil_mode and (count - 1) * step >= size + pad else count


def _compute_pooled_sizes(input, count, kernel_size, stride, padding, dilation, ceil_mode):
    if certainly(stride is None) or certainly(stride in ([], ())):
        stride = kernel_size
    settings = [
        expand_per_dim(setting, count) for setting in (kernel_size, stride, padding, dilation)
    ]
    channels, *sizes = get_last_sizes(input, count + 1)
    pooled = [
        _compute_pooled_size(*dim_settings, ceil_mode) for dim_settings in zip(sizes, *settings)
    ]
    if any([certainly(size < 1) for size in pooled]):
        before, after = [
            "x".join([f"{n}" for n in (channels, *shape)]) for shape in (sizes, pooled)
        ]
        raise RuntimeError(  # site: torch-pool-too-small
            f"Given input size: ({before}). Calculated output size: ({after}). Output size is too "
            "small"
        )
    return pooled


def create_max_pool(count):
    def apply_pooling(input, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False):
        input = require_tensor(input, f"max_pool{count}d")
        if get_rank(input) not in (count + 1, count + 2):
            raise RuntimeError(
                f"non-empty {count + 1}D or {count + 2}D (batch mode) tensor expected for input"
            )
        sizes = _compute_pooled_sizes(
            input, count, kernel_size, stride, padding, dilation, ceil_mode
        )
        return _create_resized(
            input, sizes, input.dtype if count < 3 else get_autocast_float_dtype(input.dtype)
        )

    return apply_pooling


def create_avg_pool(count):
    def apply_pooling(
        input,
        kernel_size,
        stride=None,
        padding=0,
        ceil_mode=False,
        count_include_pad=True,
        divisor_override=None,
    ):
        input = require_tensor(input, f"avg_pool{count}d")
        if certainly(get_rank(input) not in (count + 1, count + 2)):
            return unknown()
        sizes = _compute_pooled_sizes(input, count, kernel_size, stride, padding, 1, ceil_mode)
        return _create_resized(
            input, sizes, input.dtype if count < 3 else get_autocast_float_dtype(input.dtype)
        )

    return apply_pooling


def create_adaptive_pool(count):
    def apply_pooling(input, output_size):
        input = require_tensor(input, f"adaptive_avg_pool{count}d")
        if certainly(get_rank(input) not in (count + 1, count + 2)):
            return unknown()
        return _create_resized(
            input, expand_per_dim(output_size, count), get_autocast_float_dtype(input.dtype)
        )

    return apply_pooling


def create_adaptive_max_pool(count):
    def apply_pooling(input, output_size):
        return create_adaptive_pool(count)(input, output_size), unknown()

    return apply_pooling


def create_upsample(count):
    def apply_upsampling(input, output_size, *rest):
        input, factors = require_tensor(input, "upsample"), rest[-1]
        if not certainly(output_size is None):
            sizes = expand_per_dim(output_size, count)
        elif concrete(factors):
            sizes = [
                int(size * by) if known(size) else unknown(of=int)
                for size, by in zip(get_last_sizes(input, count), factors)
            ]
        else:
            sizes = create_unknown_sizes(count)
        sizes = [size if certainly(type(size) is int) else unknown(of=int) for size in sizes]
        return _create_resized(input, sizes, get_autocast_float_dtype(input.dtype))

    return apply_upsampling


def pad(input, pad, mode="constant", value=None):
    input = require_tensor(input, "pad")
    if mode not in _PADDING_MODES:
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if not known(len(pad)):
        return create_unranked(
            (), get_autocast_float_dtype(input.dtype), input.device, infer_requires_grad(input)
        )
    if len(pad) % 2:
        raise RuntimeError("Padding length must be divisible by 2")
    if len(pad) > 2 * get_rank(input):
        raise RuntimeError(
            "Padding length should be less than or equal to two times the input dimension but got "
            f"padding length {len(pad)} and input of dimension {get_rank(input)}"
        )
    count = len(pad) // 2
    if certainly(mode != "constant") and get_rank(input) not in (count + 1, count + 2):
        raise NotImplementedError(
            f"Padding size {len(pad)} is not supported for {get_rank(input)}D input tensor."
        )
    sizes = list(get_last_sizes(input, count)) if count else []
    for index in range(count):
        grown = sizes[-1 - index] + pad[2 * index] + pad[2 * index + 1]
        sizes[-1 - index] = grown if certainly(type(grown) is int) else unknown(of=int)
    return _create_resized(
        input,
        sizes,
        input.dtype if certainly(mode == "constant") else get_autocast_float_dtype(input.dtype),
    )


def pixel_shuffle(input, upscale_factor):
    input = require_tensor(input, "pixel_shuffle")
    channels, height, width = get_last_sizes(input, 3)
    square = upscale_factor * upscale_factor
    if channels % square:
        raise RuntimeError(
            "pixel_shuffle expects its input's 'channel' dimension to be divisible by the square "
            f"of upscale_factor, but input.size(-3)={channels} is not divisible by {square}"
        )
    return _create_resized(
        input, (channels // square, height * upscale_factor, width * upscale_factor)
    )
