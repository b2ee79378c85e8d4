"""Queries of a tensor's shape, dtype, device and layout."""

from forewarn_model import certainly, known, unknown

import torch
from torch._model.dtypes import COMPLEX
from torch._model.facts import get_tail, require_tensor
from torch._model.sizes import Size, multiply_sizes, normalize_dim


def shape(self):
    return Size(self._sizes) if known(self._sizes) else unknown(self)


def size(self, dim=None):
    if certainly(dim is None):
        return shape(self)
    if not known(self._sizes):
        return (
            self._tail[dim] if certainly(-len(get_tail(self)) <= dim < 0) else unknown(self, of=int)
        )
    if not self._sizes:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    dim = normalize_dim(dim, len(self._sizes))
    return self._sizes[dim] if known(dim) else unknown(self, of=int)


def dim(self):
    return len(self._sizes) if known(self._sizes) else unknown(self, of=int)


def numel(input):
    return multiply_sizes(require_tensor(input, "numel")._sizes)


def is_floating_point(input):
    return require_tensor(input, "is_floating_point").dtype.is_floating_point


def is_complex(input):
    return require_tensor(input, "is_complex").dtype._kind == COMPLEX


def create_device_property(kind):
    return property(lambda self: self.device.type == kind)


def has_special_layout(self):
    """Return whether `self` is sparse, nested or quantized. Such a tensor has no known shape."""
    return False if known(self._sizes) else unknown(of=bool)


def layout(self):
    return torch.strided if known(self._sizes) else unknown()
