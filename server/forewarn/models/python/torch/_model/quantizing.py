"""Quantization. A quantized tensor has its own kernels, so the result is unknown."""

from forewarn_model import certainly, known, suggest, unknown

from torch._model.cast_fixes import get_float_fix
from torch._model.dtypes import OTHER, float32, int8, int32, qint8, qint32, quint8, uint8
from torch._model.facts import create_like, require_tensor
from torch._model.sizes import multiply_sizes

_ZERO_POINTS = {qint8: (-128, 127), quint8: (0, 255), qint32: (-(2**31), 2**31 - 1)}
_QUANTIZED = {int8: qint8, uint8: quint8, int32: qint32}


def _resolve_presumed_dtype(input):
    """Return `input` as float32 if it has the default dtype.

    This avoids a hint that arises only because a caller might change the default.
    """
    return create_like(input, float32) if certainly(input.dtype._presumed) else input


def _check_input(input):
    scalar_type = input.dtype._label
    if input.dtype is not float32:
        suggest(*get_float_fix(input))
        raise RuntimeError(  # site: torch-quantize-per-tensor-dtype
            f"Quantize only works on Float Tensor, got {scalar_type}"
        )


def _check_target_dtype(dtype):
    if certainly(dtype._kind != OTHER):
        if dtype in _QUANTIZED:
            suggest(f"Use {_QUANTIZED[dtype]}", dtype, f"{_QUANTIZED[dtype]}", safe=True)
        raise RuntimeError(  # site: torch-quantize-target-dtype
            f"ScalarType {dtype._label} is not supported in new_qtensor."
        )


def _is_sequence(value):
    return certainly(isinstance(value, (list, tuple)))


def quantize_per_tensor(input, scale, zero_point, dtype):
    if _is_sequence(input):
        return unknown()
    input = _resolve_presumed_dtype(require_tensor(input, "quantize_per_tensor"))
    _check_input(input)
    _check_target_dtype(dtype)
    if certainly(type(zero_point) is int) and certainly(dtype in _ZERO_POINTS):
        lowest, highest = _ZERO_POINTS[dtype]
        if not lowest <= zero_point <= highest:
            side = "below lower" if zero_point < lowest else "above upper"
            raise RuntimeError(  # site: torch-quantize-zero-point
                f"quantize_tensor_per_tensor_affine zero_point {zero_point} is {side} bound."
            )
    return unknown()


def quantize_per_tensor_dynamic(input, dtype, reduce_range):
    input = _resolve_presumed_dtype(require_tensor(input, "quantize_per_tensor_dynamic"))
    if certainly(dtype in (qint8, quint8)):
        _check_input(input)
    return unknown()


def quantize_per_channel(input, scales, zero_points, axis, dtype):
    input = _resolve_presumed_dtype(require_tensor(input, "quantize_per_channel"))
    scales = require_tensor(scales, "quantize_per_channel", "scales", 2)
    zero_points = require_tensor(zero_points, "quantize_per_channel", "zero_points", 3)
    scalar_type = input.dtype._label
    count = multiply_sizes(scales._sizes)
    if certainly(count != multiply_sizes(zero_points._sizes)):
        raise RuntimeError("number of elements in scales and zero_points must match")
    _check_target_dtype(dtype)
    if certainly(zero_points.dtype.is_floating_point):
        _check_input(input)
    elif input.dtype is not float32:
        suggest(*get_float_fix(input))
        raise RuntimeError(  # site: torch-quantize-per-channel-dtype
            f"quantize_tensor_per_channel_affine expects a Float Tensor, got {scalar_type}"
        )
    if known(input._sizes, axis):
        if not 0 <= axis < len(input._sizes):
            raise RuntimeError(
                "Channel axis out of range in per channel affine quantization. "
                f"Got: {axis}Expected: [0, {len(input._sizes)})"
            )
        channels = input._sizes[axis]
        if channels != count:
            raise RuntimeError(
                f"length of scales must equal to channel, expected {channels} got, {count}"
            )
    return unknown()
