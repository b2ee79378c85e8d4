"""`Tensor` is read from its source, except for printing, copying and subclass dispatch."""

from forewarn_model import unknown

from torch._tensor import Tensor as _Tensor


def _handle_torch_function_and_wrap_type_error_to_not_implemented(f):
    return f


class Tensor(_Tensor):
    def __repr__(self):
        return unknown(of=str)

    def __deepcopy__(self, memo):
        from torch._model.facts import create_like

        result = create_like(self, self.dtype, self.requires_grad)
        result._leaf = self._leaf
        return result

    def __pow__(self, other):
        from torch._model.pointwise import create_operator, power

        return create_operator(power)(self, other)
