"""Normalisation and embedding."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.ambient import get_autocast_float_dtype
from torch._model.cast_fixes import get_index_fix, get_layer_fix
from torch._model.checks import check_floating, check_same_device, find_out_of_range
from torch._model.dtypes import INTEGER, are_different, float32, float64, int64
from torch._model.facts import (
    create_like,
    create_with_sizes,
    get_rank,
    get_result_strides,
    get_sizes_for_dims,
    get_tail,
    infer_requires_grad,
    is_tensor,
    replace_last_sizes,
    require_tensor,
)
from torch._model.sizes import format_shape, multiply_sizes, normalize_dim, replace_dim


def _get_channel_count(input):
    return input._sizes[1] if certainly(get_rank(input) > 1) else unknown(of=int)


def _check_weight(input, weight):
    """Check the device and dtype of `weight`. float32 accepts a half `input` but not float64."""
    if not is_tensor(weight):
        return
    check_same_device(input, weight)
    if certainly(input.dtype is float64) and certainly(weight.dtype is float32):
        suggest(*get_layer_fix(input, weight))
        raise RuntimeError(  # site: torch-norm-dtype
            "mixed dtype (CPU): all inputs must share same datatype."
        )


def batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps, cudnn):
    input = require_tensor(input, "batch_norm")
    name, held = ("running_mean", running_mean) if is_tensor(running_mean) else ("weight", weight)
    if is_tensor(held):
        channels, num_features = _get_channel_count(input), multiply_sizes(held._sizes)
        if channels != num_features:
            raise RuntimeError(  # site: torch-batch-norm-features
                f"{name} should contain {channels} elements not {num_features}"
            )
    check_floating(input, "batch_norm")
    _check_weight(input, weight)
    return create_like(input, input.dtype, infer_requires_grad(input, weight, bias))


def instance_norm(input, weight, bias, *settings):
    input = require_tensor(input, "instance_norm")
    return create_like(
        input, get_autocast_float_dtype(input.dtype), infer_requires_grad(input, weight, bias)
    )


def _check_normalized_shape(input, normalized_shape, separator):
    if not certainly(isinstance(normalized_shape, (tuple, list))) or not known(
        len(normalized_shape)
    ):
        return
    expected = tuple(normalized_shape)
    last = get_tail(input)[-len(expected) :]
    if expected and (known(input._sizes) or len(last) == len(expected)) and last != expected:
        shape = (
            format_shape(input._sizes) if known(input._sizes) else f"[..., {format_shape(last)[1:]}"
        )
        raise RuntimeError(  # site: torch-layer-norm-shape
            f"Given normalized_shape={format_shape(expected)}, expected input with shape "
            f"[*{separator}{', '.join([f'{size}' for size in expected])}], but got input of "
            f"size{shape}"
        )


def layer_norm(input, normalized_shape, weight=None, bias=None, eps=1e-5, cudnn=True):
    input = require_tensor(input, "layer_norm")
    _check_normalized_shape(input, normalized_shape, ", ")
    _check_weight(input, weight)
    return create_like(
        input, get_autocast_float_dtype(input.dtype), infer_requires_grad(input, weight, bias)
    )


def rms_norm(input, normalized_shape, weight=None, eps=None):
    input = require_tensor(input, "rms_norm")
    if certainly(get_rank(input) >= len(normalized_shape)) or not known(input._sizes):
        _check_normalized_shape(input, normalized_shape, "")
    is_mixed = not certainly(weight is None) and not certainly(weight.dtype is input.dtype)
    return create_like(
        input,
        unknown() if is_mixed else get_autocast_float_dtype(input.dtype),
        infer_requires_grad(input, weight),
    )


def group_norm(input, num_groups, weight=None, bias=None, eps=1e-5, cudnn=True):
    input = require_tensor(input, "group_norm")
    channels = _get_channel_count(input)
    if channels % num_groups:
        raise RuntimeError(
            "Expected number of channels in input to be divisible by num_groups, but got input "
            f"of shape {format_shape(input._sizes)} and num_groups={num_groups}"
        )
    if is_tensor(weight) and channels != multiply_sizes(weight._sizes):
        raise RuntimeError(
            "Expected weight to be a vector of size equal to the number of channels in input, but "
            f"got weight of shape {format_shape(weight._sizes)} and "
            f"input of shape {format_shape(input._sizes)}"
        )
    _check_weight(input, weight)
    return create_like(
        input, get_autocast_float_dtype(input.dtype), infer_requires_grad(input, weight, bias)
    )


def embedding(weight, indices, padding_idx=-1, scale_grad_by_freq=False, sparse=False):
    weight = require_tensor(weight, "embedding", "weight")
    indices = require_tensor(indices, "embedding", "indices", 2)
    if indices.dtype._kind != INTEGER or certainly(indices.dtype.itemsize < 4):
        suggest(*get_index_fix(indices))
        raise RuntimeError(  # site: torch-embedding-dtype
            "Expected tensor for argument #1 'indices' to have one of the following scalar types: "
            f"Long, Int; but got torch.{indices.dtype._label}Tensor instead (while checking "
            "arguments for embedding)"
        )
    if get_tail(indices):
        check_same_device(indices, weight)
    is_matrix = certainly(get_rank(weight) == 2)
    num_embeddings, width = weight._sizes if is_matrix else (unknown(of=int), unknown(of=int))
    index = find_out_of_range(indices, 0, num_embeddings)
    if (
        index is not None
        and certainly(weight.device.type == "cpu")
        and not 0 <= index < num_embeddings
    ):
        raise IndexError("index out of range in self")  # site: torch-embedding-range
    result = replace_last_sizes(indices, 0, (width,), weight.dtype, infer_requires_grad(weight))
    result.device = weight.device
    return result


def one_hot(input, num_classes=-1):
    input = require_tensor(input, "one_hot")
    if are_different(input.dtype, int64):
        suggest(*get_index_fix(input))
        raise RuntimeError("one_hot is only applicable to index tensor of type LongTensor.")
    is_given = certainly(num_classes > 0)
    if is_given and find_out_of_range(input, float("-inf"), num_classes) is not None:
        raise RuntimeError("Class values must be smaller than num_classes.")
    return replace_last_sizes(
        input, 0, (num_classes if is_given else unknown(of=int),), int64, False
    )


def glu(input, dim=-1):
    input = require_tensor(input, "glu")
    sizes = get_sizes_for_dims(input, dim)
    if known(sizes) and sizes:
        dim = normalize_dim(dim, len(sizes))
        size = sizes[dim]
        if size % 2:
            raise RuntimeError(
                f"Halving dimension must be even, but dimension {dim} is size {size}"
            )
        sizes = replace_dim(sizes, dim, size // 2)
    return create_with_sizes(
        input, sizes, input.dtype, infer_requires_grad(input), get_result_strides(input)
    )
