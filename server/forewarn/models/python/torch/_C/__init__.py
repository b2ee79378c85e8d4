"""The classes and flags of torch's compiled module."""

from forewarn_model import certainly

from torch import _VF as _VariableFunctions
from torch._model import ambient
from torch._model.devices import device
from torch._model.dtypes import dtype
from torch._model.sizes import Size
from torch._model.tensor import TensorBase

_TensorMeta = type
_set_grad_enabled = ambient.set_grad_enabled
_is_any_autocast_enabled = ambient.is_autocast_enabled


def _add_docstr(function, text):
    return function


def _has_torch_function_unary(value):
    """Treat an unknown `value` as a plain tensor; otherwise every check would be conditional."""
    return not certainly(isinstance(value, TensorBase)) and certainly(
        hasattr(type(value), "__torch_function__")
    )


def _has_torch_function_variadic(first=None, *others):
    return _has_torch_function_unary(first)


def _has_torch_function(values):
    return certainly(len(values) > 0) and _has_torch_function_unary(values[0])


def _get_tracing_state():
    return None


def _is_tracing():
    return False


def _are_functorch_transforms_active():
    return False


def _get_deterministic_algorithms():
    return False
