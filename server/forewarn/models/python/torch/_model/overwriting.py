"""Methods that change a tensor in place."""

from forewarn_model import certainly, invalidate, known, unknown

from torch._model.ambient import is_grad_enabled
from torch._model.facts import get_tail, infer_requires_grad, is_tensor, set_shape
from torch._model.sizes import broadcast_shapes, format_shape


def record_write(tensor, *sources, through_view=False):
    """Record that `tensor` is assigned values computed from `sources`, and return it."""
    if certainly(tensor._leaf) and certainly(tensor.requires_grad) and certainly(is_grad_enabled()):
        raise RuntimeError(  # site: torch-leaf-in-place
            f"{'a view of ' if through_view else ''}a leaf Variable that requires grad "
            "is being used in an in-place operation."
        )
    tensor._live[1] = None
    if not certainly(tensor._live[0]) and not certainly(infer_requires_grad(*sources) is False):
        tensor._live[0] = unknown(of=bool)
    return tensor


def _check_in_place_result(tensor, result):
    if certainly(result._sizes != tensor._sizes):
        raise RuntimeError(  # site: torch-in-place-shape
            f"output with shape {format_shape(tensor._sizes)} doesn't match the broadcast shape "
            f"{format_shape(result._sizes)}"
        )
    if certainly(result.dtype._kind > tensor.dtype._kind):
        raise RuntimeError(  # site: torch-in-place-dtype
            f"result type {result.dtype._label} can't be cast to the desired output type "
            f"{tensor.dtype._label}"
        )


def create_in_place_op(function):
    def apply_op(input, *given, **options):
        if not is_tensor(input):
            return unknown(input)
        record_write(input, *given, *options.values())
        result = function(input, *given, **options)
        if is_tensor(result):
            _check_in_place_result(input, result)
        return input

    return apply_op


def create_augmented_op(function):
    """Return an operator such as `+=`. For an array operand, Python falls back to numpy's."""
    change = create_in_place_op(function)

    def apply_op(self, other):
        if is_tensor(other) or certainly(type(other) in (int, float, bool)):
            return change(self, other)
        record_write(self, unknown())
        return unknown(self, other) if known(other) else self

    return apply_op


def overwrite_values(input, *given, **options):
    return record_write(input, *given) if is_tensor(input) else unknown(input)


def copy_(self, other, non_blocking=False):
    record_write(self, other)
    if is_tensor(other):
        broadcast_shapes(get_tail(self), get_tail(other))
    return self


def create_in_place_reshape(function):
    def apply_op(self, *given, **options):
        result = function(self, *given, **options)
        set_shape(self, result._sizes, result._strides)
        return self

    return apply_op


def invalidate_shape(self, *given, **options):
    invalidate(self, *given)
    set_shape(self, unknown(of=tuple), unknown())
    return self


def set_data(self, value):
    set_shape(self, value._sizes, value._strides)
    self._tail, self.dtype, self.device = value._tail, value.dtype, value.device
    self._live[1] = value._live[1] = None
