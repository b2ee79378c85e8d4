"""The abstract state of a tensor, and functions that create and query it.

| Field | Holds |
| --- | --- |
| `_sizes` | a tuple whose items may be unknown; unknown if the rank is |
| `_tail` | the last sizes, as far as they are known; all of `_sizes` if the rank is |
| `_strides` | None if it is contiguous, else a tuple; or unknown |
| `_live` | a list that views share: whether it requires grad; what is known of its elements |
| `_leaf` | whether it was made to require grad, rather than computed from one that does |

The elements are described by their minimum and maximum, a class from `cast_fixes`, or None.
"""

from forewarn_model import (
    assume_instance,
    certainly,
    create_opaque_instance,
    is_standalone,
    known,
    suggest,
    unknown,
)

from torch._model.ambient import is_grad_enabled
from torch._tensor import Tensor

_new = object.__new__
_NEVER_TENSORS = (list, tuple, dict, str, int, float, bool, type(None))


def create_tensor(sizes, dtype, device, grad=False, strides=None):
    result = _new(Tensor)
    result._sizes = result._tail = sizes
    result.dtype, result.device, result._live, result._strides = (
        dtype,
        device,
        [grad, None],
        strides,
    )
    return result


def create_unranked(tail, dtype, device, grad=False):
    """Return a tensor of unknown rank whose shape ends with `tail`."""
    result = create_tensor(unknown(of=tuple), dtype, device, grad, unknown())
    result._tail = tail
    return result


def create_opaque_tensor():
    return create_opaque_instance(Tensor)


def get_result_strides(source):
    """Return the strides of a result: contiguous if `source` is, otherwise unknown."""
    return None if certainly(source._strides is None) else unknown()


def create_like(source, dtype, grad=False):
    result = create_tensor(source._sizes, dtype, source.device, grad, get_result_strides(source))
    result._tail = source._tail
    return result


def get_tail(tensor):
    return tensor._tail if known(tensor._tail) else ()


def get_sizes_for_dims(tensor, *dims):
    """Return the shape of `tensor`, or its known tail if that contains `dims`; else unknown."""
    if not certainly([type(dim) for dim in dims] == [int] * len(dims)) or not known(*dims):
        return unknown()
    if known(tensor._sizes):
        return tensor._sizes
    tail = get_tail(tensor)
    return tail if all([-len(tail) <= dim < 0 for dim in dims]) else unknown()


def create_with_sizes(source, sizes, dtype, grad=False, strides=None):
    """Return a result with `sizes`, which are only its tail if `source` has an unknown rank."""
    if known(source._sizes, sizes):
        return create_tensor(sizes, dtype, source.device, grad, strides)
    return create_unranked(sizes, dtype, source.device, grad)


def replace_last_sizes(source, dropped, last, dtype, grad, strides=None):
    """Return a result with the shape of `source`, its last `dropped` sizes replaced by `last`."""
    tail = get_tail(source)
    return create_with_sizes(
        source, (*tail[: max(len(tail) - dropped, 0)], *last), dtype, grad, strides
    )


def share_storage(result, source):
    """Make the new tensor in the first argument a view of `source`, and return it."""
    # A view created with gradients disabled reports its base's flag but does not propagate it.
    if certainly(source._live[0] is False) or certainly(is_grad_enabled()):
        result._live = source._live
    else:
        result._live[0], source._live[1] = unknown(of=bool), None
    return result


def create_view(source, sizes, strides):
    return share_storage(create_with_sizes(source, sizes, source.dtype, False, strides), source)


def create_partial_view(source, sizes, strides):
    source._live[1] = None
    return create_view(source, sizes, strides)


def infer_requires_grad(*inputs):
    """Return whether a differentiable result of `inputs` requires grad; non-tensors are skipped."""
    flags = [tensor._live[0] for tensor in inputs if not certainly(type(tensor) in _NEVER_TENSORS)]
    if certainly(True in flags):
        return is_grad_enabled()
    return False if known(*flags) or certainly(is_grad_enabled() is False) else unknown(of=bool)


def require_tensor(value, function, name="input", position=1):
    """Return `value` as a tensor, or raise `TypeError` if it is known not to be one."""
    if certainly(isinstance(value, Tensor)):
        return value
    if is_non_tensor(value):
        if is_array(value):
            # numpy's default dtype is not torch's, and only a known default shows the mismatch.
            may_be_double = not certainly(value.dtype.name != "float64")
            if may_be_double and certainly(function == "linear" or function.startswith("conv")):
                title = "Convert with torch.from_numpy() and .float(), which may round"
                suggest(title, value, "torch.from_numpy({}).float()")
            is_safe = not (may_be_double and is_standalone())
            suggest("Convert with torch.from_numpy()", value, "torch.from_numpy({})", is_safe)
        else:
            # A list of tensors would lose its gradients, and a Python float is rounded.
            suggest("Convert with torch.tensor()", value, "torch.tensor({})")
        raise TypeError(  # site: torch-not-a-tensor
            f"{function}(): argument '{name}' (position {position}) must be Tensor, "
            f"not {get_type_name(value)}"
        )
    assumed = assume_instance(value, Tensor)
    return assumed if certainly(isinstance(assumed, Tensor)) else create_opaque_tensor()


def is_tensor(value):
    return certainly(isinstance(value, Tensor))


def is_number(value):
    return certainly(type(value) in (int, float, bool))


def is_array(value):
    return certainly(type(value).__name__ == "ndarray")


def is_non_tensor(value):
    return certainly(type(value) in _NEVER_TENSORS) or is_array(value)


def get_type_name(value):
    return "numpy.ndarray" if is_array(value) else type(value).__name__


def get_rank(tensor):
    return len(tensor._sizes) if known(tensor._sizes) else unknown(of=int)


def set_shape(tensor, sizes, strides):
    tensor._sizes = tensor._tail = sizes
    tensor._strides = strides


def narrow_rank(tensor, rank):
    """Set the rank of `tensor` to `rank`, which a preceding check has established."""
    if is_tensor(tensor) and not known(tensor._sizes):
        tail = get_tail(tensor)[-rank:]
        leading = [unknown(of=int) for _ in range(rank - len(tail))]
        tensor._sizes = tensor._tail = (*leading, *tail)


def describe_tensor(tensor):
    dtype = tensor.dtype
    words = [dtype._name] if known(dtype._name) else []
    if not words and certainly(dtype.is_floating_point):
        words = ["float"]
    sizes = [str(size) if known(size) else "?" for size in get_tail(tensor)]
    if known(tensor._sizes):
        words.append(f"({', '.join(sizes)}{',' if len(sizes) == 1 else ''})")
    elif sizes:
        words.append(f"(..., {', '.join(sizes)})")
    if certainly(tensor.device.type != "cpu"):
        words.append(f"on {tensor.device.type}")
    return " ".join(words)
