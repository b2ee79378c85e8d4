"""Element-wise functions: broadcasting, result types and casting into `out`."""

import math

from forewarn_model import Compiled, certainly, concrete, invalidate, known, unknown

from numpy._core import _exceptions
from numpy._model import arrays, contents, conversion, dtypes, reductions, shapes

_WEAK_TYPES = (int, float, complex, bool)


class UFuncTypeError(_exceptions.UFuncTypeError):
    def __init__(self, message):
        self.args = (message,)


class ufunc(Compiled):
    """A ufunc. `_gives` maps the promoted dtype to the result dtype, or None if no loop exists."""

    _immutable_fields = ("__name__", "nin", "_gives", "_compute")
    nout = 1
    signature = None

    def __init__(self, name, nin, gives, compute=None):
        self.__name__ = name
        self.nin = nin
        self._gives = gives
        self._compute = compute

    def __bool__(self):
        return True

    def __call__(self, *given, out=None, dtype=None, casting="same_kind", where=True):
        if (
            known(out, dtype, where)
            and out is dtype is None
            and certainly(where is True and len(given) == self.nin)
        ):
            return _apply_ufunc(self, given)
        if len(given) == self.nin + 1 and out is None:
            given, out = given[:-1], given[-1]
        if certainly(type(out) is tuple and len(out) == 1):
            out = out[0]
        if len(given) != self.nin or not certainly(where is True):
            return conversion.create_opaque_result(out, *given)
        if certainly(out is ... and dtype is None):
            result = _apply_ufunc(self, given)
            return conversion.asarray(result) if known(result) else result
        if certainly(out is None and dtype is None):
            return _apply_ufunc(self, given)
        if certainly(out is None):
            result = (
                _apply_ufunc(equal, given) if self.nin == 2 else conversion.to_operand(given[0])
            )
            is_known = (
                result is not None and known(result) and self._gives is not _get_absolute_dtype
            )
            return (
                arrays.create_result(result.shape, dtypes.to_dtype(dtype))
                if is_known
                else unknown(*given)
            )
        return _apply_with_output(self, given, out, dtype, casting)

    def reduce(self, array, axis=0, dtype=None, out=None, **options):
        if self.__name__ not in reductions.BY_UFUNC:
            return conversion.create_opaque_result(array, out)
        return reductions.reduce_with_ufunc(self.__name__, array, axis, dtype, out, **options)

    def outer(self, first, second, /):
        left, right = conversion.to_operand(first), conversion.to_operand(second)
        if left is None or right is None or not known(left.shape, right.shape):
            return unknown(first, second)
        widened = arrays.create_array(left.shape + (1,) * right.ndim, left.dtype)
        return self(widened, arrays.create_array(right.shape, right.dtype))


def apply_operator(function, left, right):
    """Apply `function` as an operator. A scalar defers to a sequence or string operand."""
    is_scalar = not certainly(type(left) is arrays.ndarray or type(right) is arrays.ndarray)
    if is_scalar and not certainly({type(left), type(right)}.isdisjoint((list, tuple, str))):
        return conversion.create_opaque_result(left, right)
    if function is power and certainly(type(right) is int and left.dtype.kind == "b"):
        return unknown(left)
    return _apply_ufunc(function, (left, right))


def _apply_ufunc(function, inputs):
    operands, weak = [], []
    for argument in inputs:
        if certainly(type(argument) is arrays.ndarray):
            operands.append(argument)
        elif certainly(type(argument) in _WEAK_TYPES):
            weak.append(argument)
        elif (converted := conversion.to_operand(argument)) is not None:
            operands.append(converted)
        else:
            return unknown(*inputs)
    if not operands:
        operands, weak = [conversion.to_operand(argument) for argument in inputs], []
    first, last = operands[0], operands[-1]
    common, shape = first.dtype, first.shape
    if weak:
        common = dtypes.promote_weak_scalar(common, type(weak[0]))
    elif len(operands) > 1 and not certainly(common is last.dtype is dtypes.FLOAT64):
        common = dtypes.promote_dtypes(common, last.dtype)
    dtype = _infer_result_dtype(function, common, first.dtype, last.dtype, weak)
    if len(operands) > 1 and not (known(shape) and certainly(shape == last.shape)):
        shape = _broadcast_operands(first, last)
        if not known(shape) and certainly(first.ndim > 0 or last.ndim > 0):
            return arrays.create_array(shape, dtype)
    is_concrete = concrete(first._values, last._values) and None not in (
        first._values,
        last._values,
    )
    if not (
        is_concrete
        and callable(function._compute)
        and contents.is_small(shape)
        and dtypes.is_numeric(common)
    ):
        return arrays.create_result(shape, dtype)
    values = _compute_values(function, inputs, operands, common, shape)
    return arrays.create_result(
        shape, dtype, values if dtype is dtypes.BOOL else contents.cast_values(values, dtype)
    )


def _broadcast_operands(first, second):
    shape = shapes.broadcast_pair(first.shape, second.shape)
    if shape is None:
        raise ValueError(  # site: numpy.broadcast
            "operands could not be broadcast together with shapes "
            f"{shapes.format_shape(first.shape)} {shapes.format_shape(second.shape)} "
        )
    return shape


def _infer_result_dtype(function, common, first, last, weak):
    gives = function._gives
    if dtypes.is_numeric(common):
        if gives is _get_inexact_dtype and first is not last:
            common = dtypes.promote_dtypes(
                dtypes.get_inexact_dtype(first), dtypes.get_inexact_dtype(last)
            )
        elif gives is _get_inexact_dtype and weak and type(weak[0]) is int and first.kind == "b":
            return unknown()
        dtype = gives(common)
        if weak and dtype is not None and certainly(dtype.kind in "iu"):
            _check_integer_bounds(weak[0], dtype)
    elif gives is _get_finiteness_dtype and certainly(first.kind in "OU"):
        dtype = None
    elif gives in (_get_comparison_dtype, _get_finiteness_dtype):
        return dtypes.BOOL
    else:
        return (
            dtypes.OBJECT
            if gives is _keep_dtype and certainly(common is dtypes.OBJECT)
            else unknown()
        )
    if dtype is None:
        raise TypeError(  # site: numpy.ufunc.types
            f"ufunc '{function.__name__}' not supported for the input types, and the inputs could "
            "not be safely coerced to any supported types according to the casting rule ''safe''"
        )
    return dtype


def _check_integer_bounds(value, dtype):
    low, high = dtypes.get_bounds(dtype)
    if certainly(value < low or value > high) and abs(value) < 2**63:
        raise OverflowError(  # site: numpy.ufunc.overflow
            f"Python integer {value} out of bounds for {dtype.name}"
        )


def _compute_values(function, inputs, operands, common, shape):
    columns, rest = [], list(operands)
    for argument in inputs:
        if len(operands) < len(inputs) and type(argument) in _WEAK_TYPES:
            values, own = contents.cast_values((argument,), common), ()
        else:
            operand = rest.pop(0)
            values, own = contents.get_values(operand), operand.shape
            if operand.dtype is not common:
                values = contents.cast_values(values, common)
        if values is None:
            return None
        columns.append(values if own == shape else contents.broadcast_values(values, own, shape))
    compute = function._compute
    if len(columns) == 1:
        values = tuple([compute(column) for column in columns[0]])
    else:
        values = tuple([compute(one, other) for one, other in zip(*columns)])
    return values if concrete(values) and None not in values else None


def _apply_with_output(function, given, out, dtype, casting):
    # The other operand's class may override the ufunc and return its own object.
    if not certainly(type(out) is arrays.ndarray) or not all(map(conversion.is_plain, given)):
        invalidate(out)
        return unknown(*given)
    if not certainly(dtype is None and casting == "same_kind"):
        invalidate(out)
        return out
    # Types are checked before shapes.
    samples = [
        n if type(n) in _WEAK_TYPES else arrays.create_array((), conversion.to_operand(n).dtype)
        for n in given
    ]
    result = _apply_ufunc(function, samples).dtype
    if certainly(not dtypes.can_cast(result, out.dtype, casting)):
        raise UFuncTypeError(  # site: numpy.ufunc.output_type
            f"Cannot cast ufunc '{function.__name__}' output from {result!r} to "
            f"{out.dtype!r} with casting rule 'same_kind'"
        )
    made = _apply_ufunc(function, given)
    if not shapes.may_broadcast_to(made.shape, out.shape):
        raise ValueError(  # site: numpy.ufunc.output_shape
            f"non-broadcastable output operand with shape {shapes.format_shape(out.shape)} "
            f"doesn't match the broadcast shape {shapes.format_shape(made.shape)}"
        )
    is_whole = certainly(made.shape == out.shape and out.dtype.kind in "biuf")
    values = contents.cast_values(contents.get_values(made), out.dtype) if is_whole else None
    contents.store_values(out, values and range(len(values)), values)
    return out


def _keep_dtype(dtype):
    return dtype


def _get_subtract_dtype(dtype):
    if dtype.kind == "b":
        raise TypeError(  # site: numpy.bool.subtract
            "numpy boolean subtract, the `-` operator, is not supported, use the bitwise_xor, "
            "the `^` operator, or the logical_xor function instead."
        )
    return dtype


def _get_negative_dtype(dtype):
    if dtype.kind == "b":
        raise TypeError(  # site: numpy.bool.negative
            "The numpy boolean negative, the `-` operator, is not supported, use the `~` "
            "operator or the logical_not function instead."
        )
    return dtype


def _get_sign_dtype(dtype):
    return unknown() if dtype.kind == "b" else dtype


def _get_numeric_dtype(dtype):
    return dtypes.INT8 if dtype.kind == "b" else dtype


def _get_floor_divide_dtype(dtype):
    return None if dtype.kind == "c" else _get_numeric_dtype(dtype)


def _get_divide_dtype(dtype):
    return dtype if dtype.kind in "fc" else dtypes.FLOAT64


def _get_inexact_dtype(dtype):
    return dtypes.get_inexact_dtype(dtype)


def _get_rounding_dtype(dtype):
    # Whether integers stay integers changed within numpy 2.
    return dtype if dtype.kind == "f" else unknown()


def _get_absolute_dtype(dtype):
    return dtypes.get_real_dtype(dtype)


def _get_bitwise_dtype(dtype):
    return None if dtype.kind in "fc" else dtype


def _get_shift_dtype(dtype):
    return None if dtype.kind in "fc" else _get_numeric_dtype(dtype)


# These three are compared by identity, to distinguish their handling of non-numeric dtypes.
def _get_comparison_dtype(dtype):
    return dtypes.BOOL


def _get_logical_dtype(dtype):
    return dtypes.BOOL


def _get_finiteness_dtype(dtype):
    return dtypes.BOOL


def _compute_power(base, exponent):
    is_exact = contents.are_integral((base, exponent)) and 0 <= exponent <= 8 and abs(base) <= 64
    return base**exponent if is_exact else None


def _wrap_rounding(function):
    return lambda x: function(x) if math.isfinite(x) else x


add = ufunc("add", 2, _keep_dtype, lambda x, y: x + y if type(x) is not bool else x or y)
subtract = ufunc("subtract", 2, _get_subtract_dtype, lambda x, y: x - y)
multiply = ufunc("multiply", 2, _keep_dtype, lambda x, y: x * y if type(x) is not bool else x and y)
divide = ufunc("divide", 2, _get_divide_dtype, lambda x, y: float(x) / float(y) if y else None)
floor_divide = ufunc("floor_divide", 2, _get_floor_divide_dtype, lambda x, y: x // y if y else None)
remainder = ufunc("remainder", 2, _get_floor_divide_dtype, lambda x, y: x % y if y else None)
fmod = ufunc("fmod", 2, _get_floor_divide_dtype)
power = ufunc("power", 2, _get_numeric_dtype, _compute_power)
square = ufunc("square", 1, _get_numeric_dtype, lambda x: x * x)
reciprocal = ufunc("reciprocal", 1, _get_numeric_dtype)
conjugate = ufunc("conjugate", 1, _get_numeric_dtype, lambda x: x)
negative = ufunc("negative", 1, _get_negative_dtype, lambda x: -x)
positive = ufunc("positive", 1, _get_sign_dtype, lambda x: x)
sign = ufunc("sign", 1, _get_sign_dtype, lambda x: (x > 0) - (x < 0) if x == x else x)
absolute = ufunc("absolute", 1, _get_absolute_dtype, lambda x: x if type(x) is bool else abs(x))
maximum = ufunc("maximum", 2, _keep_dtype, lambda x, y: x if x >= y or x != x else y)
minimum = ufunc("minimum", 2, _keep_dtype, lambda x, y: x if x <= y or x != x else y)
fmax = ufunc("fmax", 2, _keep_dtype)
fmin = ufunc("fmin", 2, _keep_dtype)
floor = ufunc("floor", 1, _get_rounding_dtype, _wrap_rounding(math.floor))
ceil = ufunc("ceil", 1, _get_rounding_dtype, _wrap_rounding(math.ceil))
trunc = ufunc("trunc", 1, _get_rounding_dtype, _wrap_rounding(math.trunc))
rint = ufunc("rint", 1, _get_rounding_dtype, _wrap_rounding(round))

bitwise_and = ufunc("bitwise_and", 2, _get_bitwise_dtype, lambda x, y: x & y)
bitwise_or = ufunc("bitwise_or", 2, _get_bitwise_dtype, lambda x, y: x | y)
bitwise_xor = ufunc("bitwise_xor", 2, _get_bitwise_dtype, lambda x, y: x ^ y)
invert = ufunc("invert", 1, _get_bitwise_dtype, lambda x: not x if type(x) is bool else ~x)
left_shift = ufunc("left_shift", 2, _get_shift_dtype)
right_shift = ufunc("right_shift", 2, _get_shift_dtype)

equal = ufunc("equal", 2, _get_comparison_dtype, lambda x, y: x == y)
not_equal = ufunc("not_equal", 2, _get_comparison_dtype, lambda x, y: x != y)
less = ufunc("less", 2, _get_comparison_dtype, lambda x, y: x < y)
less_equal = ufunc("less_equal", 2, _get_comparison_dtype, lambda x, y: x <= y)
greater = ufunc("greater", 2, _get_comparison_dtype, lambda x, y: x > y)
greater_equal = ufunc("greater_equal", 2, _get_comparison_dtype, lambda x, y: x >= y)
logical_and = ufunc("logical_and", 2, _get_logical_dtype, lambda x, y: bool(x and y))
logical_or = ufunc("logical_or", 2, _get_logical_dtype, lambda x, y: bool(x or y))
logical_xor = ufunc("logical_xor", 2, _get_logical_dtype, lambda x, y: bool(x) != bool(y))
logical_not = ufunc("logical_not", 1, _get_logical_dtype, lambda x: not x)
signbit = ufunc("signbit", 1, _get_logical_dtype)
isnan = ufunc("isnan", 1, _get_finiteness_dtype, math.isnan)
isinf = ufunc("isinf", 1, _get_finiteness_dtype, math.isinf)
isfinite = ufunc("isfinite", 1, _get_finiteness_dtype, math.isfinite)

sqrt = ufunc("sqrt", 1, _get_inexact_dtype, lambda x: math.sqrt(x) if x >= 0 else None)
fabs = ufunc("fabs", 1, _get_inexact_dtype, abs)
exp = ufunc("exp", 1, _get_inexact_dtype)
exp2 = ufunc("exp2", 1, _get_inexact_dtype)
expm1 = ufunc("expm1", 1, _get_inexact_dtype)
log = ufunc("log", 1, _get_inexact_dtype)
log2 = ufunc("log2", 1, _get_inexact_dtype)
log10 = ufunc("log10", 1, _get_inexact_dtype)
log1p = ufunc("log1p", 1, _get_inexact_dtype)
sin = ufunc("sin", 1, _get_inexact_dtype)
cos = ufunc("cos", 1, _get_inexact_dtype)
tan = ufunc("tan", 1, _get_inexact_dtype)
arcsin = ufunc("arcsin", 1, _get_inexact_dtype)
arccos = ufunc("arccos", 1, _get_inexact_dtype)
arctan = ufunc("arctan", 1, _get_inexact_dtype)
sinh = ufunc("sinh", 1, _get_inexact_dtype)
cosh = ufunc("cosh", 1, _get_inexact_dtype)
tanh = ufunc("tanh", 1, _get_inexact_dtype)
arcsinh = ufunc("arcsinh", 1, _get_inexact_dtype)
arccosh = ufunc("arccosh", 1, _get_inexact_dtype)
arctanh = ufunc("arctanh", 1, _get_inexact_dtype)
cbrt = ufunc("cbrt", 1, _get_inexact_dtype)
deg2rad = ufunc("deg2rad", 1, _get_inexact_dtype)
rad2deg = ufunc("rad2deg", 1, _get_inexact_dtype)
degrees = ufunc("degrees", 1, _get_inexact_dtype)
radians = ufunc("radians", 1, _get_inexact_dtype)
spacing = ufunc("spacing", 1, _get_inexact_dtype)
arctan2 = ufunc("arctan2", 2, _get_inexact_dtype)
hypot = ufunc("hypot", 2, _get_inexact_dtype)
logaddexp = ufunc("logaddexp", 2, _get_inexact_dtype)
copysign = ufunc("copysign", 2, _get_inexact_dtype)
nextafter = ufunc("nextafter", 2, _get_inexact_dtype)
