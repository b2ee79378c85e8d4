"""`Parameter`, which a module converts in place."""

from forewarn_model import certainly, unknown
from torch import Tensor
from torch._model.dtypes import FLOATING
from torch._model.facts import create_opaque_tensor, is_tensor


class Parameter(Tensor):
    # Opaque code may move or cast a parameter, so its device and dtype are not listed.
    _immutable_fields = ("_sizes", "_tail")
    _met_in = None

    def __new__(cls, data=None, requires_grad=True):
        if cls is not Parameter:
            return unknown()
        if not is_tensor(data):
            data = create_opaque_tensor()
        if certainly(requires_grad) and data.dtype._kind < FLOATING:
            raise RuntimeError(
                "Only Tensors of floating point and complex dtype can require gradients"
            )
        result = object.__new__(Parameter)
        result._sizes, result._tail, result._strides = data._sizes, data._tail, data._strides
        result.dtype, result.device = data.dtype, data.device
        result._live, result._leaf, data._live[1] = [requires_grad, None], requires_grad, None
        return result

    def __init__(self, data=None, requires_grad=True):
        pass

    def __deepcopy__(self, memo):
        return Parameter(self, self.requires_grad)
