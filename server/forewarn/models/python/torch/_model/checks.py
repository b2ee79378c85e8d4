"""Argument checks that many kernels share."""

from forewarn_model import certainly, known, suggest

from torch._model.ambient import may_autocast
from torch._model.cast_fixes import get_float_fix
from torch._model.devices import are_cpu_and_cuda, get_move_fix
from torch._model.dtypes import FLOATING, are_different


def check_same_device(tensor, other):
    if are_cpu_and_cuda(tensor.device, other.device):
        on_cpu, on_cuda = (tensor, other) if tensor.device.type == "cpu" else (other, tensor)
        suggest(*get_move_fix(on_cpu, on_cuda.device))
        raise RuntimeError(  # site: torch-two-devices
            "Expected all tensors to be on the same device, but found at least two devices, "
            f"{tensor.device} and {other.device}!"
        )


def check_floating(input, kernel):
    """Require a floating `input`. All devices raise this class; `kernel` is the CPU kernel."""
    if certainly(input.dtype._kind < FLOATING):
        suggest(*get_float_fix(input))
        raise NotImplementedError(  # site: torch-kernel-dtype
            f"\"{kernel}\" not implemented for '{input.dtype._label}'"
        )


def have_dtype_conflict(first, second):
    """Return whether two dtypes differ even under autocast, which does not cast float64."""
    if certainly(first is second):
        return False
    if may_autocast() and not certainly(first._kind != second._kind):
        return certainly((first.itemsize == 8) != (second.itemsize == 8))
    return are_different(first, second)


def select_known_dtype(first, second):
    """Return the more precisely known of two dtypes that were checked to be equal."""
    if may_autocast() and not known(first._kind):
        return second
    return first if known(first._name) or not known(second._kind) else second


def find_out_of_range(tensor, lowest, limit, ignored=None):
    """Return a known element of `tensor` outside [`lowest`, `limit`), or None.

    Only CPU tensors count, because CUDA reports such errors asynchronously.
    """
    extremes = tensor._live[1]
    if known(extremes) and type(extremes) is tuple and certainly(tensor.device.type == "cpu"):
        for value in extremes:
            is_outside = certainly(value < lowest) or certainly(value >= limit)
            if is_outside and certainly(value != ignored):
                return value
    return None
