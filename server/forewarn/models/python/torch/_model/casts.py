"""Changing a tensor's type, device or layout."""

from forewarn_model import certainly, known, unknown

from torch._model import devices, dtypes
from torch._model.cast_fixes import INTEGRAL, get_element_class
from torch._model.dtypes import FLOATING, OTHER
from torch._model.facts import (
    create_like,
    create_opaque_tensor,
    get_tail,
    infer_requires_grad,
    is_tensor,
    share_storage,
)


def convert_tensor(tensor, dtype, device):
    """Return `tensor` with `dtype` on `device`; like torch, the same object if neither changes."""
    if certainly(dtype is tensor.dtype) and certainly(device is tensor.device):
        return tensor
    if certainly(device.type == "meta") or certainly(dtype._kind == OTHER):
        return create_opaque_tensor()
    result = create_like(tensor, dtype)
    result.device = device
    if certainly(tensor.dtype._kind < FLOATING) and certainly(dtype._kind == FLOATING):
        result._live[1] = get_element_class(tensor) or INTEGRAL
    if certainly(dtype._kind < FLOATING):
        tensor._live[1] = None
    elif not known(dtype._kind) and not certainly(tensor._live[0] is False):
        result._live[0] = unknown(of=bool)
    elif certainly(dtypes.are_different(dtype, tensor.dtype)) or devices.are_cpu_and_cuda(
        device, tensor.device
    ):
        result._live[0] = infer_requires_grad(tensor)
    else:
        _mark_possible_alias(result, tensor)
    return result


def _mark_possible_alias(result, tensor):
    result._leaf = False if certainly(tensor._leaf is False) else unknown(of=bool)
    return share_storage(result, tensor)


def create_cast_method(dtype):
    return lambda self: convert_tensor(self, dtype, self.device)


def parse_to_arguments(
    *given, device=None, dtype=None, non_blocking=False, copy=False, memory_format=None
):
    """Return the device and dtype that the arguments of `to` request, None if unchanged."""
    for index, argument in enumerate(given[:2]):
        if is_tensor(argument):
            device, dtype = argument.device, argument.dtype
        elif certainly(isinstance(argument, dtypes.dtype)):
            dtype = argument
        elif certainly(argument is None) or certainly(isinstance(argument, bool)):
            pass
        elif index == 1:
            dtype = unknown()
        elif certainly(isinstance(argument, (str, int, devices.device))):
            device = argument
        else:
            device, dtype = argument, unknown() if certainly(dtype is None) else dtype
    if not certainly(dtype is None) and not certainly(isinstance(dtype, dtypes.dtype)):
        dtype = unknown()
    return None if certainly(device is None) else devices.resolve_device(device), dtype


def to(self, *given, **options):
    device, dtype = parse_to_arguments(*given, **options)
    result = convert_tensor(
        self,
        self.dtype if certainly(dtype is None) else dtype,
        self.device if certainly(device is None) else device,
    )
    if len(given) > 2 or "copy" in options or "memory_format" in options:
        result = _mark_possible_alias(create_like(result, result.dtype), result)
        result._strides = unknown()
    return result


def type_(self, dtype=None, non_blocking=False):
    if certainly(dtype is None):
        return unknown(of=str)
    if certainly(isinstance(dtype, dtypes.dtype)):
        return convert_tensor(self, dtype, self.device)
    if certainly(isinstance(dtype, type)):
        return convert_tensor(self, dtype.dtype, devices.cpu)
    return convert_tensor(self, unknown(), unknown())


def type_as(self, other):
    return convert_tensor(self, other.dtype, other.device)


def cpu(self):
    return convert_tensor(self, self.dtype, devices.cpu)


def cuda(self, device=None, non_blocking=False):
    return convert_tensor(self, self.dtype, devices.cuda)


def pin_memory(self):
    return _mark_possible_alias(create_like(self, self.dtype), self)


def detach(input):
    result = create_like(input, input.dtype)
    result._strides, input._live[1] = input._strides, None
    return result


def clone(input, *, memory_format=None):
    result = create_like(input, input.dtype, infer_requires_grad(input))
    if not certainly(memory_format is None):
        result._strides = unknown()
    return result


def contiguous(self, memory_format=None):
    if certainly(memory_format is None) and certainly(self._strides is None):
        return self
    result = _mark_possible_alias(create_like(self, self.dtype), self)
    # With a size of 1, an image can be contiguous and channels-last at once, and stays both.
    sizes = get_tail(self)
    is_ambiguous = len(sizes) in (4, 5) and not all([certainly(size > 1) for size in sizes[1:3]])
    if certainly(memory_format is None) and known(self._sizes) and not is_ambiguous:
        result._strides = None
    return result
