"""The public names of numpy's compiled core."""

from math import e, inf, nan, pi

from numpy._model.arrays import ndarray
from numpy._model.conversion import array, asanyarray, asarray, ascontiguousarray
from numpy._model.creation import arange, copyto, empty, empty_like, frombuffer, fromiter, zeros
from numpy._model.dtypes import can_cast, dtype, promote_types, result_type
from numpy._model.products import dot, inner, matmul
from numpy._model.reshaping import concatenate
from numpy._model.searching import bincount, where
from numpy._model.ufuncs import (
    absolute,
    add,
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    cbrt,
    ceil,
    conjugate,
    copysign,
    cos,
    cosh,
    deg2rad,
    degrees,
    divide,
    equal,
    exp,
    exp2,
    expm1,
    fabs,
    floor,
    floor_divide,
    fmax,
    fmin,
    fmod,
    greater,
    greater_equal,
    hypot,
    invert,
    isfinite,
    isinf,
    isnan,
    left_shift,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    negative,
    nextafter,
    not_equal,
    positive,
    power,
    rad2deg,
    radians,
    reciprocal,
    remainder,
    right_shift,
    rint,
    sign,
    signbit,
    sin,
    sinh,
    spacing,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    trunc,
    ufunc,
)

asfortranarray = ascontiguousarray

true_divide = divide
mod = remainder
conj = conjugate
bitwise_not = invert
