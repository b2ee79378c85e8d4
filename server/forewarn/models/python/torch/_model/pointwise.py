"""Elementwise functions, with promotion and broadcasting."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.ambient import get_autocast_dtype, get_autocast_float_dtype, get_default_dtype
from torch._model.cast_fixes import get_float_fix, get_mask_fix, get_widening_fix
from torch._model.checks import check_floating, check_same_device
from torch._model.constructors import get_number_dtype
from torch._model.dtypes import (
    COMPLEX,
    FLOATING,
    are_different,
    boolean,
    join_dtypes,
    promote_types,
)
from torch._model.facts import (
    create_like,
    create_opaque_tensor,
    create_tensor,
    create_unranked,
    get_result_strides,
    get_tail,
    infer_requires_grad,
    is_number,
    is_tensor,
    require_tensor,
    share_storage,
)
from torch._model.sizes import broadcast_shapes

_INVERT_INSTEAD = (
    "If you are trying to invert a mask, use the `~` or `logical_not()` operator instead."
)


def get_floating_dtype(dtype):
    if certainly(dtype._kind < FLOATING):
        return get_default_dtype()
    return get_autocast_float_dtype(dtype) if known(dtype._kind) else unknown()


def _get_real_dtype(dtype):
    return dtype if certainly(dtype._kind < COMPLEX) else unknown()


def _get_promotion_priority(value):
    """Return 2 for a tensor with dimensions, 1 for a 0-d tensor and 0 for a number."""
    if not is_tensor(value):
        return 0 if is_number(value) else unknown()
    return 2 if get_tail(value) else 1 if known(value._sizes) else unknown()


def result_type(tensor, other):
    first, second = [x.dtype if is_tensor(x) else get_number_dtype(x) for x in (tensor, other)]
    if certainly(first is second):
        return first
    if not certainly(first._kind < COMPLEX) or not certainly(second._kind < COMPLEX):
        return unknown()
    if first._kind != second._kind:
        return first if first._kind > second._kind else second
    if is_number(other) or is_number(tensor):
        return first if is_number(other) else second
    lead = _get_promotion_priority(tensor) - _get_promotion_priority(other)
    if not known(lead):
        return join_dtypes(first, second)
    return promote_types(first, second) if lead == 0 else first if lead > 0 else second


def broadcast_operands(input, other, dtype, grad):
    """Return the result of broadcasting `input` with a tensor, a number or an unknown value."""
    if not is_tensor(other):
        if is_number(other):
            return create_like(input, dtype, grad)
        other = create_opaque_tensor()
    device = input.device
    if get_tail(input) and get_tail(other):
        check_same_device(input, other)
    elif not certainly(device is other.device):
        device = device if get_tail(input) else other.device if get_tail(other) else unknown()
    sizes = broadcast_shapes(get_tail(input), get_tail(other))
    if not known(input._sizes, other._sizes):
        return create_unranked(_get_known_tail(sizes, input, other), dtype, device, grad)
    return create_tensor(
        sizes,
        dtype,
        device,
        grad,
        get_result_strides(input) if certainly(other._strides is None) else unknown(),
    )


def _get_known_tail(sizes, *operands):
    """Return `sizes` with each 1 made unknown where an operand's unknown size may expand it."""
    seen = min([len(get_tail(operand)) for operand in operands if not known(operand._sizes)])
    outer = sizes[: len(sizes) - seen]
    return (
        *[size if certainly(size > 1) else unknown(of=int) for size in outer],
        *sizes[len(outer) :],
    )


def _apply_arithmetic(input, other, dtype):
    grad = infer_requires_grad(input, other)
    if certainly(dtype._kind < FLOATING):
        grad = False
    return broadcast_operands(input, other, dtype, grad)


def _order_operands(name, input, other):
    """Return the operands with the tensor first; most functions accept a number as either."""
    if is_number(input) and not is_number(other):
        return require_tensor(other, name, "other", 2), input
    return (create_opaque_tensor() if is_number(input) else require_tensor(input, name)), other


def add(input, other, *, alpha=1):
    input, other = _order_operands("add", input, other)
    return _apply_arithmetic(input, other, result_type(input, other))


def mul(input, other):
    input, other = _order_operands("mul", input, other)
    return _apply_arithmetic(input, other, result_type(input, other))


def sub(input, other, *, alpha=1):
    input, other = _order_operands("sub", input, other)
    for each in (input, other):
        if is_tensor(each) and certainly(each.dtype is boolean):
            partner = other if each is input else input
            # The result keeps the other operand's dtype, such as that of a tensor of indices.
            fix = get_widening_fix(each, partner) if is_tensor(partner) else get_float_fix(each)
            suggest(*fix)
            if is_tensor(other) and certainly(input.dtype is other.dtype):
                raise RuntimeError(
                    "Subtraction, the `-` operator, with two bool tensors is not supported. "
                    "Use the `^` or `logical_xor()` operator instead."
                )
            raise RuntimeError(  # site: torch-bool-subtraction
                "Subtraction, the `-` operator, with a bool tensor is not supported. "
                + _INVERT_INSTEAD
            )
    return _apply_arithmetic(input, other, result_type(input, other))


def div(input, other, *, rounding_mode=None):
    input, other = _order_operands("div", input, other)
    dtype = result_type(input, other)
    if not certainly(rounding_mode is None):
        return _apply_arithmetic(input, other, dtype if known(rounding_mode) else unknown())
    return _apply_arithmetic(
        input, other, get_default_dtype() if certainly(dtype._kind < FLOATING) else dtype
    )


def power(input, exponent):
    input, other = _order_operands("pow", input, exponent)
    dtype = result_type(input, other)
    return _apply_arithmetic(
        input, other, unknown() if certainly(dtype is boolean) else get_autocast_float_dtype(dtype)
    )


def remainder(input, other):
    input, other = _order_operands("remainder", input, other)
    return _apply_arithmetic(input, other, result_type(input, other))


def atan2(input, other):
    input, other = require_tensor(input, "atan2"), require_tensor(other, "atan2", "other", 2)
    return _apply_arithmetic(input, other, get_floating_dtype(result_type(input, other)))


def create_extremum_op(name):
    def apply_op(input, other):
        input, other = require_tensor(input, name), require_tensor(other, name, "other", 2)
        return _apply_arithmetic(input, other, result_type(input, other))

    return apply_op


def compare_elements(input, other):
    return broadcast_operands(require_tensor(input, "eq"), other, boolean, False)


def create_bitwise_op(name):
    def apply_op(input, other):
        input, other = _order_operands(name, input, other)
        made = broadcast_operands(input, other, result_type(input, other), False)
        if certainly(made.dtype._kind == FLOATING):
            raise NotImplementedError(f"\"{name}_cpu\" not implemented for '{made.dtype._label}'")
        return made

    return apply_op


def create_operator(function, symbol=None):
    """Return `function` as a special method. An array operand defers to numpy's operator."""

    def apply_op(self, other):
        if is_tensor(other) or is_number(other):
            return function(self, other)
        if symbol and certainly(type(other) in (list, tuple, str, dict, type(None))):
            if certainly(type(other) in (list, tuple, str)) and symbol == "*":
                return unknown()
            raise TypeError(
                f"unsupported operand type(s) for {symbol}: 'Tensor' and '{type(other).__name__}'"
            )
        if known(other):
            return unknown(self, other)
        # `other` may be an array. The result is then a tensor too, with numpy's dtype.
        return function(self, other)

    return apply_op


def create_tensor_operator(function):
    """Return `function` as an operator whose result is unknown unless `other` is a tensor."""
    return lambda self, other: function(self, other) if is_tensor(other) else unknown(self, other)


def create_equality_operator(when_unrelated):
    def apply_op(self, other):
        if certainly(other is None) or certainly(isinstance(other, str)):
            return when_unrelated
        # The result is a plain bool if `other` is neither a tensor nor a number.
        return (
            compare_elements(self, other)
            if is_tensor(other) or is_number(other)
            else unknown(self, other)
        )

    return apply_op


def _set_name(name, function):
    function.__name__ = name
    return function


def create_same_dtype_op(name):
    """Return the function `name`, whose result has the shape and dtype of its input."""

    def apply_op(input, *settings, decimals=0, nan=0.0, posinf=None, neginf=None):
        input = require_tensor(input, name)
        return create_like(input, _get_real_dtype(input.dtype), infer_requires_grad(input))

    return _set_name(name, apply_op)


def create_floating_op(name):
    def apply_op(input):
        input = require_tensor(input, name)
        return create_like(input, get_floating_dtype(input.dtype), infer_requires_grad(input))

    return _set_name(name, apply_op)


def create_boolean_op(name):
    return _set_name(name, lambda input: create_like(require_tensor(input, name), boolean))


def create_activation(name, kernel):
    def apply_op(input, *settings):
        input = require_tensor(input, name)
        check_floating(input, kernel)
        return create_like(input, get_autocast_float_dtype(input.dtype), infer_requires_grad(input))

    return _set_name(name, apply_op)


def gelu(input, *, approximate="none"):
    input = require_tensor(input, "gelu")
    if approximate not in ("none", "tanh"):
        raise RuntimeError("approximate argument must be either none or tanh.")
    check_floating(input, "GeluKernelImpl")
    return create_like(input, input.dtype, infer_requires_grad(input))


def dropout(input, p, train):
    """Model dropout, which returns `input` itself if `train` is false or `p` is 0."""
    input = require_tensor(input, "dropout")
    if certainly(train is False) or certainly(p == 0):
        return input
    result = create_like(input, input.dtype)
    result._leaf = unknown(of=bool)
    return share_storage(result, input)


def neg(input):
    input = require_tensor(input, "neg")
    if certainly(input.dtype is boolean):
        raise RuntimeError(
            "Negation, the `-` operator, on a bool tensor is not supported. " + _INVERT_INSTEAD
        )
    return create_like(input, input.dtype, infer_requires_grad(input))


def invert(self):
    if certainly(self.dtype._kind == FLOATING):
        suggest(*get_mask_fix(self))
        raise TypeError(
            "~ (operator.invert) is only implemented on integer and Boolean-type tensors"
        )
    return create_like(self, self.dtype)


def clamp(input, min=None, max=None):
    result = input = require_tensor(input, "clamp")
    if certainly(min is None) and certainly(max is None):
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    for bound in (min, max):
        if not certainly(bound is None):
            result = _apply_arithmetic(result, bound, result_type(result, bound))
    return result


def clamp_min(input, min):
    return clamp(input, min)


def clamp_max(input, max):
    return clamp(input, None, max)


def square(input):
    return power(require_tensor(input, "square"), 2)


def prelu(input, weight):
    input = require_tensor(input, "prelu")
    return create_like(input, get_autocast_dtype(input.dtype), infer_requires_grad(input, weight))


def lerp(input, end, weight):
    input, end = require_tensor(input, "lerp"), require_tensor(end, "lerp", "end", 2)
    dtype = input.dtype if certainly(input.dtype is end.dtype) else unknown()
    return broadcast_operands(
        broadcast_operands(input, end, dtype, False),
        weight,
        dtype,
        infer_requires_grad(input, end, weight),
    )


def isclose(input, other, rtol=1e-5, atol=1e-8, equal_nan=False):
    input, other = require_tensor(input, "isclose"), require_tensor(other, "isclose", "other", 2)
    if are_different(input.dtype, other.dtype):
        suggest(*get_widening_fix(other, input))
        raise RuntimeError(f"{input.dtype._label} did not match {other.dtype._label}")
    return broadcast_operands(input, other, boolean, False)


def allclose(input, other, *given, **options):
    isclose(input, other, *given, **options)
    return unknown(of=bool)
