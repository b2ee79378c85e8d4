"""A tensor's autograd state."""

from forewarn_model import certainly, unknown

from torch._model.dtypes import FLOATING
from torch._model.facts import is_tensor


def _set_requires_grad(tensor, flag):
    if not certainly(tensor._live[0] is flag):
        tensor._live[0] = unknown(of=bool)
        is_leaf = certainly(tensor._leaf) or certainly(flag is False)
        tensor._live, tensor._leaf = [flag, None], flag if is_leaf else unknown(of=bool)


def requires_grad_(self, requires_grad=True):
    if certainly(requires_grad) and self.dtype._kind < FLOATING:
        raise RuntimeError("only Tensors of floating point dtype can require gradients")
    was_off = certainly(self._live[0] is False)
    _set_requires_grad(self, requires_grad)
    if was_off:
        self._leaf = requires_grad
    return self


def detach_(self):
    return requires_grad_(self, False)


def is_leaf(self):
    if certainly(self._leaf) or certainly(self._live[0] is False):
        return True
    return (
        False if certainly(self._live[0]) and certainly(self._leaf is False) else unknown(of=bool)
    )


def grad_fn(self):
    return None if certainly(is_leaf(self)) else unknown()


def run_backward(outputs, *given, **options):
    for number, output in enumerate(outputs):
        if is_tensor(output) and not output.requires_grad:
            raise RuntimeError(  # site: torch-backward-without-grad
                f"element {number} of tensors does not require grad and does not have a grad_fn"
            )
    return unknown()
