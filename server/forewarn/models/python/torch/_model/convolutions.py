"""Convolutions."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.ambient import get_autocast_dtype
from torch._model.cast_fixes import get_layer_fix
from torch._model.checks import have_dtype_conflict, select_known_dtype
from torch._model.devices import are_cpu_and_cuda, get_move_fix
from torch._model.dtypes import get_c_name
from torch._model.facts import (
    get_rank,
    get_tail,
    infer_requires_grad,
    is_tensor,
    replace_last_sizes,
    require_tensor,
)
from torch._model.sizes import create_unknown_sizes, expand_per_dim, format_shape, multiply_sizes


def get_last_sizes(input, count):
    tail = get_tail(input)[-count:]
    return tail if len(tail) == count else (*create_unknown_sizes(count - len(tail)), *tail)


def _check_rank(input, name, count):
    if get_rank(input) not in (count + 1, count + 2):
        if certainly(get_rank(input) == count):
            suggest("Add a channel dimension", input, "{}.unsqueeze(0)")
        raise RuntimeError(  # site: torch-conv-rank
            f"Expected {count + 1}D (unbatched) or {count + 2}D (batched) input to {name}, "
            f"but got input of size: {format_shape(input._sizes)}"
        )


def _get_batched_shape(input, count):
    if not known(input._sizes):
        return get_last_sizes(input, count + 2)
    return input._sizes if len(input._sizes) == count + 2 else (1, *input._sizes)


def _check_types(input, weight, has_bias):
    if are_cpu_and_cuda(input.device, weight.device):
        suggest(*get_move_fix(input, weight.device))
        raise RuntimeError(  # site: torch-conv-device
            f"Input type ({_get_type_name(input)}) and weight type ({_get_type_name(weight)}) "
            "should be the same"
        )
    if have_dtype_conflict(input.dtype, weight.dtype):
        suggest(*get_layer_fix(input, weight))
        if has_bias:
            raise RuntimeError(  # site: torch-conv-dtype
                f"Input type ({get_c_name(input.dtype)}) and "
                f"bias type ({get_c_name(weight.dtype)}) "
                "should be the same"
            )
        raise RuntimeError(
            f"expected scalar type {input.dtype._label} but found {weight.dtype._label}"
        )


def _create_result(input, weight, bias, sizes):
    # A channels-last input or weight gives a channels-last result.
    strides = None if certainly((input._strides, weight._strides) == (None, None)) else unknown()
    dtype = get_autocast_dtype(select_known_dtype(input.dtype, weight.dtype))
    result = replace_last_sizes(
        input, len(sizes), sizes, dtype, infer_requires_grad(input, weight, bias), strides
    )
    result.device = input.device if known(input.device.type) else weight.device
    return result


def _get_type_name(tensor):
    return f"torch.{'cuda.' if tensor.device.type == 'cuda' else ''}{tensor.dtype._label}Tensor"


def _compute_output_sizes(sizes, kernel, stride, padding, dilation):
    count = len(sizes)
    if certainly(padding == "same"):
        return sizes
    if certainly(isinstance(padding, str)):
        padding = 0 if certainly(padding == "valid") else unknown()
    padded = [size + 2 * pad for size, pad in zip(sizes, expand_per_dim(padding, count))]
    spans = [gap * (size - 1) + 1 for size, gap in zip(kernel, expand_per_dim(dilation, count))]
    if any([certainly(span > size) for span, size in zip(spans, padded)]):
        raise RuntimeError(  # site: torch-conv-kernel-size
            f"Calculated padded input size per channel: ({_format_sizes(padded)}). Kernel size: "
            f"({_format_sizes(spans)}). Kernel size can't be greater than actual input size"
        )
    steps = expand_per_dim(stride, count)
    return [(size - span) // step + 1 for size, span, step in zip(padded, spans, steps)]


def _format_sizes(sizes):
    return " x ".join([f"{size}" for size in sizes])


def create_conv(count):
    name = f"conv{count}d"

    def apply_convolution(input, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
        input, weight = require_tensor(input, name), require_tensor(weight, name, "weight", 2)
        _check_rank(input, name, count)
        _check_types(input, weight, is_tensor(bias))
        filters, per_group, *kernel = get_last_sizes(weight, count + 2)
        channels, *sizes = get_last_sizes(input, count + 1)
        in_channels = per_group * groups
        if channels != in_channels:
            if (
                count == 2
                and certainly(get_rank(input) == 4)
                and certainly(sizes[-1] == in_channels)
            ):
                suggest("Put the channels first", input, "{}.permute(0, 3, 1, 2)")
            if count == 1 and certainly(sizes[-1] == in_channels):
                suggest("Put the channels first", input, "{}.transpose(-1, -2)")
            raise RuntimeError(  # site: torch-conv-channels
                f"Given groups={groups}, weight of size {format_shape(weight._sizes)}, expected "
                f"input{format_shape(_get_batched_shape(input, count))} to have "
                f"{in_channels} channels, "
                f"but got {channels} channels instead"
            )
        return _create_result(
            input,
            weight,
            bias,
            (filters, *_compute_output_sizes(sizes, kernel, stride, padding, dilation)),
        )

    apply_convolution.__name__ = name
    return apply_convolution


def create_conv_transpose(count):
    name = f"conv_transpose{count}d"

    def apply_convolution(
        input, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1
    ):
        input, weight = require_tensor(input, name), require_tensor(weight, name, "weight", 2)
        _check_rank(input, name, count)
        _check_types(input, weight, False)
        in_channels, per_group, *kernel = get_last_sizes(weight, count + 2)
        channels, *sizes = get_last_sizes(input, count + 1)
        if channels != in_channels:
            raise RuntimeError(
                f"Given transposed=1, weight of size {format_shape(weight._sizes)}, expected "
                f"input{format_shape(_get_batched_shape(input, count))} to have "
                f"{in_channels} channels, "
                f"but got {channels} channels instead"
            )
        settings = [
            expand_per_dim(setting, count)
            for setting in (stride, padding, output_padding, dilation)
        ]
        grown = [
            (size - 1) * step - 2 * pad + gap * (width - 1) + extra + 1
            for size, width, step, pad, extra, gap in zip(sizes, kernel, *settings)
        ]
        return _create_result(input, weight, bias, (per_group * groups, *grown))

    apply_convolution.__name__ = name
    return apply_convolution


def im2col(input, kernel_size, dilation, padding, stride):
    input = require_tensor(input, "im2col")
    channels, *sizes = get_last_sizes(input, 3)
    kernel = expand_per_dim(kernel_size, 2)
    settings = [expand_per_dim(setting, 2) for setting in (dilation, padding, stride)]
    counts = [
        (size + 2 * pad - gap * (width - 1) - 1) // step + 1
        for size, width, gap, pad, step in zip(sizes, kernel, *settings)
    ]
    blocks = (channels * multiply_sizes(kernel), multiply_sizes(counts))
    return replace_last_sizes(input, 3, blocks, input.dtype, infer_requires_grad(input))
