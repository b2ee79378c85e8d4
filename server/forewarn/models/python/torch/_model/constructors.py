"""Tensor constructors that take sizes."""

from forewarn_model import certainly, concrete, known, unknown

from torch._model import dtypes
from torch._model.ambient import get_default_device, get_default_dtype
from torch._model.cast_fixes import BINARY, FRACTIONAL
from torch._model.devices import resolve_device
from torch._model.dtypes import FLOATING, INTEGER, OTHER, boolean, float64, int64
from torch._model.facts import (
    create_opaque_tensor,
    create_tensor,
    get_result_strides,
    infer_requires_grad,
    is_number,
    is_tensor,
    require_tensor,
)
from torch._model.sizes import format_shape, parse_sizes

_PYTHON_TYPES = {float: float64, int: int64, bool: boolean}


def resolve_dtype(given, default, function):
    if certainly(given is None):
        return default
    if certainly(isinstance(given, dtypes.dtype)):
        return given
    if certainly(isinstance(given, str)):
        raise TypeError(f"{function}(): argument 'dtype' must be torch.dtype, not str")
    return _PYTHON_TYPES[given] if certainly(given in _PYTHON_TYPES) else unknown()


def create_leaf(sizes, dtype, device, requires_grad, strides=None):
    """Return a new leaf tensor. `device` is the caller's unparsed argument."""
    if certainly(requires_grad) and dtype._kind < FLOATING:
        raise RuntimeError(  # site: torch-integer-requires-grad
            "Only Tensors of floating point and complex dtype can require gradients"
        )
    device = get_default_device() if certainly(device is None) else resolve_device(device)
    if certainly(device.type == "meta") or certainly(dtype._kind == OTHER):
        return create_opaque_tensor()
    if certainly(sizes == (0,)):
        # Such a tensor is a placeholder, which `cat` skips and other functions resize.
        sizes = unknown(of=tuple)
    result = create_tensor(sizes, dtype, device, requires_grad, strides)
    result._leaf = requires_grad
    return result


def _validate_sizes(sizes, function):
    if not known(sizes) or (concrete(sizes) and min(0, 0, *sizes) == 0):
        return sizes
    for size in sizes:
        if certainly(size < 0):
            raise RuntimeError(  # site: torch-negative-dimension
                "zeros: Dimension size must be non-negative."
                if function == "zeros"
                else f"Trying to create tensor with negative dimension "
                f"{size}: {format_shape(sizes)}"
            )
    return sizes


def _check_random_dtype(dtype, kernel):
    if kernel and certainly(dtype._kind < FLOATING):
        raise NotImplementedError(f"\"{kernel}\" not implemented for '{dtype._label}'")


def _create_constructor(name, kernel=None, elements=None):
    def construct_tensor(
        *sizes,
        size=None,
        dtype=None,
        device=None,
        requires_grad=False,
        pin_memory=False,
        generator=None,
    ):
        sizes = _validate_sizes(parse_sizes(sizes or (size,), name), name)
        dtype = resolve_dtype(dtype, get_default_dtype(), name)
        result = create_leaf(sizes, dtype, device, requires_grad)
        result._live[1] = elements
        _check_random_dtype(dtype, kernel)
        return result

    construct_tensor.__name__ = name
    return construct_tensor


def _create_like_constructor(name, kernel=None, elements=None):
    def construct_tensor(
        input, *, dtype=None, device=None, requires_grad=False, memory_format=None
    ):
        input = require_tensor(input, name)
        dtype = resolve_dtype(dtype, input.dtype, name)
        strides = get_result_strides(input) if certainly(memory_format is None) else unknown()
        result = create_leaf(
            input._sizes, dtype, _get_or_default(device, input.device), requires_grad, strides
        )
        result._tail = input._tail
        result._live[1] = elements
        _check_random_dtype(dtype, kernel)
        return result

    construct_tensor.__name__ = name
    return construct_tensor


def _get_or_default(value, default):
    return default if certainly(value is None) else value


empty = _create_constructor("empty")
zeros = _create_constructor("zeros", elements=BINARY)
ones = _create_constructor("ones", elements=BINARY)
rand = _create_constructor("rand", "check_uniform_bounds", FRACTIONAL)
randn = _create_constructor("randn", "normal_kernel_cpu", FRACTIONAL)
empty_like = _create_like_constructor("empty_like")
zeros_like = _create_like_constructor("zeros_like", elements=BINARY)
ones_like = _create_like_constructor("ones_like", elements=BINARY)
rand_like = _create_like_constructor("rand_like", "check_uniform_bounds", FRACTIONAL)
randn_like = _create_like_constructor("randn_like", "normal_kernel_cpu", FRACTIONAL)


def get_number_dtype(number):
    if certainly(isinstance(number, bool)):
        return boolean
    if certainly(type(number) is int):
        return int64
    return get_default_dtype() if certainly(type(number) is float) else unknown()


def _parse_size_tuple(size, function):
    if certainly(type(size) is int):
        raise TypeError(
            f"{function}(): argument 'size' (position 1) must be tuple of ints, not int"
        )
    return _validate_sizes(parse_sizes((size,), function), function)


def full(size, fill_value, *, dtype=None, device=None, requires_grad=False):
    dtype = resolve_dtype(dtype, get_number_dtype(fill_value), "full")
    return create_leaf(_parse_size_tuple(size, "full"), dtype, device, requires_grad)


def full_like(input, fill_value, **options):
    return empty_like(input, **options)


def new_empty(self, *sizes, size=None, dtype=None, device=None, requires_grad=False):
    sizes = _validate_sizes(parse_sizes(sizes or (size,), "new_empty"), "new_empty")
    dtype = resolve_dtype(dtype, self.dtype, "new_empty")
    return create_leaf(sizes, dtype, _get_or_default(device, self.device), requires_grad)


def new_full(self, size, fill_value, **options):
    return new_empty(self, size, **options)


def randint(*given, low=0, high=None, size=None, dtype=None, device=None, generator=None):
    if certainly(size is None):
        *given, size = given
    if certainly(high is None):
        *given, high = given
    (low,) = given or (low,)
    if certainly(type(size) is int):
        raise TypeError("randint() received an invalid combination of arguments")
    if certainly(type(low) is type(high)) and low >= high:
        raise RuntimeError(
            f"random_ expects 'from' to be less than 'to', but got from={low} >= to={high}"
        )
    return create_leaf(
        _parse_size_tuple(size, "randint"), resolve_dtype(dtype, int64, "randint"), device, False
    )


def _to_size(size):
    """Return `size`, which may be any number, as a non-negative or unknown int."""
    if not known(size):
        return size if certainly(type(size) is int) else unknown(of=int)
    return size if certainly(type(size) is int) and size >= 0 else unknown(of=int)


def randperm(n, *, dtype=None, device=None, generator=None):
    return create_leaf((_to_size(n),), resolve_dtype(dtype, int64, "randperm"), device, False)


def arange(start=0, end=None, step=1, *, dtype=None, device=None, requires_grad=False):
    if certainly(end is None):
        start, end = 0, start
    kinds = [get_number_dtype(limit)._kind for limit in (start, end, step)]
    are_integers = certainly(kinds == [INTEGER] * 3)
    if certainly(step == 0):
        raise RuntimeError("step must be nonzero")
    if known(start, end, step, *kinds) and (end - start) * step < 0:
        raise RuntimeError("upper bound and lower bound inconsistent with step sign")
    inferred_dtype = int64 if are_integers else unknown()
    if certainly(FLOATING in kinds):
        inferred_dtype = get_default_dtype()
    length = unknown(of=int)
    if are_integers:
        length = end if certainly((start, step) == (0, 1)) else -((start - end) // step)
    result = create_leaf(
        (length,), resolve_dtype(dtype, inferred_dtype, "arange"), device, requires_grad
    )
    if are_integers and certainly(length > 0) and certainly(step > 0):
        result._live[1] = (start, start + (length - 1) * step)
    return result


def linspace(start, end, steps, *, dtype=None, device=None, requires_grad=False):
    is_real = known(get_number_dtype(start), get_number_dtype(end))
    dtype = resolve_dtype(dtype, get_default_dtype() if is_real else unknown(), "linspace")
    return create_leaf((_to_size(steps),), dtype, device, requires_grad)


def eye(n, m=None, *, dtype=None, device=None, requires_grad=False):
    dtype = resolve_dtype(dtype, get_default_dtype(), "eye")
    return create_leaf((_to_size(n), _to_size(_get_or_default(m, n))), dtype, device, requires_grad)


def normal(mean, std, size=None, *, generator=None, **options):
    if not certainly(size is None):
        return randn(size, **options)
    is_paired = is_number(std) or (is_tensor(std) and certainly(std._sizes == mean._sizes))
    if not is_tensor(mean) or not is_paired or options:
        return unknown()
    return create_tensor(
        mean._sizes, mean.dtype, mean.device, infer_requires_grad(mean, std), unknown()
    )
