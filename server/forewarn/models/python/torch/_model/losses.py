"""Loss functions. A reduction of 0 keeps every element."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.ambient import get_autocast_float_dtype, may_autocast
from torch._model.cast_fixes import (
    BINARY,
    INTEGRAL,
    get_binary_target_fix,
    get_cast_fix,
    get_element_class,
    get_index_fix,
)
from torch._model.checks import check_floating, check_same_device, find_out_of_range
from torch._model.dtypes import FLOATING, are_different, int64, uint8
from torch._model.facts import (
    create_tensor,
    get_rank,
    get_tail,
    infer_requires_grad,
    is_tensor,
    require_tensor,
)
from torch._model.pointwise import broadcast_operands, result_type
from torch._model.reductions import reduce_dims
from torch._model.sizes import format_shape, multiply_sizes, replace_dim


def _apply_reduction(losses, reduction):
    if certainly(reduction == 0):
        return losses
    sizes = () if known(reduction) else unknown(of=tuple)
    return create_tensor(sizes, losses.dtype, losses.device, losses._live[0])


def _create_sample_losses(input, target, weight):
    sizes = unknown(of=tuple)
    if known(input._sizes):
        sizes = replace_dim(input._sizes, 1 if len(input._sizes) > 1 else 0)
    dtype = (
        get_autocast_float_dtype(input.dtype)
        if certainly(target.dtype._kind < FLOATING)
        else unknown()
    )
    return create_tensor(
        sizes, dtype, input.device, infer_requires_grad(input, target, weight), unknown()
    )


def _check_target_shape(input, target):
    shape, given = input._sizes, target._sizes
    if len(shape) == 1:
        return
    batch_size, target_batch_size = shape[0], given[0] if given else 0
    if batch_size != target_batch_size:
        raise ValueError(  # site: torch-loss-batch-size
            f"Expected input batch_size ({batch_size}) to match target batch_size "
            f"({target_batch_size})."
        )
    if len(shape) == 2 and target.dim() > 1:
        if certainly(given[1:] == (1,)):
            suggest("Drop the last dimension", target, "{}.squeeze(1)", safe=True)
        raise RuntimeError(  # site: torch-loss-multi-target
            "0D or 1D target tensor expected, multi-target not supported"
        )
    if len(shape) == 4 and target.dim() != 3:
        if certainly(given[1:2] == (1,)):
            suggest("Drop the channel dimension", target, "{}.squeeze(1)", safe=True)
        raise RuntimeError(
            "only batches of spatial targets supported (3D tensors) but got targets of "
            f"dimension: {target.dim()}"
        )
    if input.shape[2:] != target.shape[1:]:
        if len(shape) == 4:
            raise RuntimeError(
                f"size mismatch (got input: {format_shape(shape)} , target: {format_shape(given)}"
            )
        raise RuntimeError(  # site: torch-loss-target-size
            f"Expected target size {format_shape(replace_dim(shape, 1))}, got {format_shape(given)}"
        )


def _check_class_target(input, target, weight, ignore_index):
    if certainly(get_rank(input) > 0) and known(target._sizes):
        _check_target_shape(input, target)
    if are_different(target.dtype, int64) and are_different(target.dtype, uint8):
        suggest(*get_index_fix(target))
        raise RuntimeError(  # site: torch-loss-target-dtype
            f"expected target dtype to be Long or Byte, but got {target.dtype._label}"
        )
    if get_tail(target):
        check_same_device(input, target)
    classes = input._sizes[:2][-1] if certainly(get_rank(input) > 0) else unknown(of=int)
    if is_tensor(weight) and multiply_sizes(weight._sizes) != classes:
        raise RuntimeError(
            f"weight tensor should be defined either for all {classes} classes or no classes but "
            f"got weight tensor of shape: {format_shape(weight._sizes)}"
        )
    if is_tensor(weight) and not may_autocast() and are_different(input.dtype, weight.dtype):
        raise RuntimeError(
            f"expected scalar type {input.dtype._label} but found {weight.dtype._label}"
        )
    label = find_out_of_range(target, 0, classes, ignore_index)
    if label is not None and not 0 <= label < classes:
        raise IndexError(f"Target {label} is out of bounds.")  # site: torch-loss-target-range


def nll_loss_nd(input, target, weight=None, reduction=1, ignore_index=-100):
    input, target = (
        require_tensor(input, "nll_loss_nd"),
        require_tensor(target, "nll_loss_nd", "target", 2),
    )
    _check_class_target(input, target, weight, ignore_index)
    return _apply_reduction(_create_sample_losses(input, target, weight), reduction)


def _may_be_probabilities(input, target):
    if known(input._sizes, target._sizes):
        return not certainly(input._sizes != target._sizes)
    return not certainly(get_rank(target) < len(get_tail(input)))


def cross_entropy_loss(
    input, target, weight=None, reduction=1, ignore_index=-100, label_smoothing=0.0
):
    name = "cross_entropy_loss"
    input, target = require_tensor(input, name), require_tensor(target, name, "target", 2)
    if certainly(label_smoothing > 1):
        raise RuntimeError(f"label_smoothing must be between 0.0 and 1.0. Got: {label_smoothing:g}")
    if certainly(input._sizes == target._sizes):
        if target.dtype._kind < FLOATING:
            # Class indices of the input's shape would silently be read as probabilities.
            elements = get_element_class(target)
            if elements != INTEGRAL and certainly(get_rank(input) > 1 and input._sizes[1] > 1):
                suggest(*get_cast_fix(target, input.dtype, is_ambiguous=elements != BINARY))
            raise RuntimeError(  # site: torch-loss-probabilities-dtype
                "Expected floating point type for target with class probabilities, "
                f"got {target.dtype._label}"
            )
    elif not _may_be_probabilities(input, target):
        check_floating(input, "log_softmax_lastdim_kernel_impl")
        _check_class_target(input, target, weight, ignore_index)
    return _apply_reduction(_create_sample_losses(input, target, weight), reduction)


def _compute_elementwise_loss(input, target, dtype, reduction, *others):
    return _apply_reduction(
        broadcast_operands(
            input,
            target,
            get_autocast_float_dtype(dtype),
            infer_requires_grad(input, target, *others),
        ),
        reduction,
    )


def binary_cross_entropy(input, target, weight=None, reduction=1):
    name = "binary_cross_entropy"
    input, target = require_tensor(input, name), require_tensor(target, name, "target", 2)
    if (not may_autocast() and are_different(input.dtype, target.dtype)) or certainly(
        input.dtype._kind != target.dtype._kind
    ):
        suggest(*get_binary_target_fix(target, input.dtype))
        raise RuntimeError(  # site: torch-loss-dtype
            f"Found dtype {target.dtype._label} but expected {input.dtype._label}"
        )
    return _compute_elementwise_loss(input, target, input.dtype, reduction, weight)


def binary_cross_entropy_with_logits(input, target, weight=None, pos_weight=None, reduction=1):
    name = "binary_cross_entropy_with_logits"
    input, target = require_tensor(input, name), require_tensor(target, name, "target", 2)
    if certainly(input.dtype._kind == FLOATING) and target.dtype._kind < FLOATING:
        suggest(*get_binary_target_fix(target, input.dtype))
        raise RuntimeError(  # site: torch-loss-integer-target
            f"result type {input.dtype._label} can't be cast to the desired output type "
            f"{target.dtype._label}"
        )
    dtype = input.dtype if certainly(input.dtype is target.dtype) else unknown()
    return _compute_elementwise_loss(input, target, dtype, reduction, weight, pos_weight)


def create_distance_loss(name):
    def compute_loss(input, target, reduction=1, *settings, log_target=False):
        input, target = require_tensor(input, name), require_tensor(target, name, "target", 2)
        dtype = result_type(input, target)
        return _compute_elementwise_loss(
            input, target, dtype if certainly(dtype._kind == FLOATING) else unknown(), reduction
        )

    return compute_loss


def cosine_similarity(x1, x2, dim=1, eps=1e-8):
    x1, x2 = (
        require_tensor(x1, "cosine_similarity", "x1"),
        require_tensor(x2, "cosine_similarity", "x2", 2),
    )
    pairs = broadcast_operands(
        x1, x2, get_autocast_float_dtype(result_type(x1, x2)), infer_requires_grad(x1, x2)
    )
    dtype = pairs.dtype if certainly(x1.dtype is x2.dtype) else unknown()
    return reduce_dims(pairs, dim, False, dtype, pairs._live[0])
