"""The scalar types, and what they share with arrays."""

from forewarn_model import (
    Compiled,
    certainly,
    concrete,
    create_opaque_instance,
    invalidate,
    known,
    unknown,
)

from numpy._model import (
    arrays,
    contents,
    conversion,
    dtypes,
    indexing,
    reductions,
    reshaping,
    shapes,
    ufuncs,
)

_OTHER_ATTRIBUTES = {
    *("__array_finalize__", "__array_function__", "__array_interface__", "__array_struct__"),
    *("__array_ufunc__", "__buffer__", "__ceil__", "__class_getitem__", "__complex__"),
    *("__copy__", "__deepcopy__", "__divmod__", "__dlpack__", "__dlpack_device__", "__doc__"),
    *("__floor__", "__getitem__", "__rdivmod__", "__reduce__", "__reduce_ex__", "__round__"),
    *("__setstate__", "__sizeof__", "__trunc__", "argpartition", "argsort"),
    *("as_integer_ratio", "base", "bit_count", "byteswap", "choose", "compress", "ctypes"),
    *("data", "denominator", "diagonal", "dot", "dump", "dumps", "fill", "flags", "flat"),
    *("fromhex", "getfield", "hex", "is_integer", "itemset", "mT", "nbytes", "newbyteorder"),
    *("nonzero", "numerator", "partition", "ptp", "put", "resize", "searchsorted", "setfield"),
    *("setflags", "sort", "strides", "to_device", "tobytes", "tofile", "tostring", "trace"),
    *("view",),
}

_ANY_FLOAT, _ANY_COMPLEX = unknown(of=float), unknown(of=complex)


def _create_operator(name):
    return lambda self, other: ufuncs.apply_operator(getattr(ufuncs, name), self, other)


def _create_reflected_operator(name):
    return lambda self, other: ufuncs.apply_operator(getattr(ufuncs, name), other, self)


class Shaped(Compiled):
    _memory = ()
    _values = None
    device = "cpu"

    def __getattr__(self, name):
        if name in _OTHER_ATTRIBUTES:
            # The attribute may allow writes to the array.
            invalidate(self)
            return unknown(self)
        raise AttributeError(f"'numpy.{type(self).__name__}' object has no attribute '{name}'")

    def _describe_value(self):
        name = self.dtype.name if known(self.dtype.name) else ""
        if not known(self.shape):
            return name
        sizes = ", ".join([str(size) if known(size) else "?" for size in self.shape])
        return f"{name} ({sizes}{',' if self.ndim == 1 else ''})".strip()

    @property
    def size(self):
        return shapes.count_elements(self.shape)

    @property
    def itemsize(self):
        return self.dtype.itemsize

    @property
    def T(self):
        return reshaping.transpose(self)

    @property
    def real(self):
        if not dtypes.is_numeric(self.dtype):
            return conversion.create_opaque_result(self)
        if self.dtype.kind != "c":
            return self
        return arrays.create_like(self, self.shape, dtypes.get_real_dtype(self.dtype))

    @property
    def imag(self):
        if not dtypes.is_numeric(self.dtype):
            return conversion.create_opaque_result(self)
        return arrays.create_like(self, self.shape, dtypes.get_real_dtype(self.dtype))

    def __array__(self, dtype=None, /, *, copy=None):
        return conversion.array(self, dtype, copy=copy)

    def __array_namespace__(self, *, api_version=None):
        import numpy

        return numpy

    def __array_wrap__(self, array, context=None, return_scalar=False):
        return array if certainly(array.ndim > 0) else conversion.create_opaque_result(array)

    def __bool__(self):
        if certainly(self.size > 1):
            raise ValueError(  # site: numpy.truth
                "The truth value of an array with more than one element is ambiguous. "
                "Use a.any() or a.all()"
            )
        values = contents.get_values(self)
        return bool(values[0]) if values else unknown(self, of=bool)

    def _to_number(self, kind):
        if certainly(self.size != 1):
            raise TypeError(  # site: numpy.scalar
                "only 0-dimensional arrays can be converted to Python scalars"
            )
        values = contents.get_values(self)
        return kind(values[0]) if values else unknown(self, of=kind)

    def __float__(self):
        return self._to_number(float)

    def __int__(self):
        return self._to_number(int)

    def item(self, *position):
        if position:
            is_flat = len(position) == 1 and certainly(type(position[0]) is int)
            if not is_flat or not certainly(type(self) is arrays.ndarray and self.ndim == 1):
                return conversion.create_opaque_result(self)
            values = contents.get_values(self)
            if values and certainly(-len(values) <= position[0] < len(values)):
                return values[position[0]]
            return unknown(self, of=_get_python_type(self.dtype))
        if certainly(self.size != 1):
            raise ValueError(  # site: numpy.item
                "can only convert an array of size 1 to a Python scalar"
            )
        values = contents.get_values(self)
        return values[0] if values else unknown(self, of=_get_python_type(self.dtype))

    def tolist(self):
        if not contents.is_small(self.shape):
            return list(unknown(self)) if certainly(self.ndim > 0) else unknown(self)
        if self.ndim == 0:
            return self.item()
        if self.ndim > 1:
            return [self[row].tolist() for row in range(self.shape[0])]
        values = contents.get_values(self)
        if values is None:
            return [unknown(self, of=_get_python_type(self.dtype))] * self.shape[0]
        return list(values)

    def copy(self, order="C"):
        return arrays.create_like(self, self.shape, self.dtype, contents.get_values(self))

    def conj(self):
        return self if certainly(self.dtype.kind in "biuf") else ufuncs.conjugate(self)

    def round(self, decimals=0, out=None):
        is_whole = certainly(type(self) is arrays.ndarray and self.dtype.kind in "iu")
        if is_whole and certainly(out is None and decimals >= 0 and self.ndim > 0):
            # Whether it is a copy changed within numpy 2.
            return conversion.asarray(self, order="A")
        if not certainly(out is None and self.dtype.kind in "fc"):
            return conversion.create_opaque_result(self, out)
        return arrays.create_result(self.shape, self.dtype)

    def clip(self, min=None, max=None, out=None):
        if not certainly(out is None) or not known(type(min), type(max)):
            return conversion.create_opaque_result(self, out)
        if certainly(self.dtype.kind in "iu") and int in (type(min), type(max)):
            # A Python integer beyond the type's range is allowed here.
            min, max = [self.dtype.type(0) if type(n) is int else n for n in (min, max)]
            self = arrays.create_like(self, self.shape, self.dtype)
        raised = self.copy() if min is None else ufuncs.maximum(self, min)
        return raised if max is None else ufuncs.minimum(raised, max)

    conjugate = conj
    astype = conversion.astype
    take = indexing.take
    reshape = reshaping.reshape
    ravel = reshaping.ravel
    flatten = reshaping.flatten
    transpose = reshaping.transpose
    swapaxes = reshaping.swapaxes
    squeeze = reshaping.squeeze
    repeat = reshaping.repeat
    sum = reductions.reduce_sum
    prod = reductions.reduce_product
    min = reductions.reduce_min
    max = reductions.reduce_max
    any = reductions.reduce_any
    all = reductions.reduce_all
    mean = reductions.mean
    std = reductions.reduce_variance
    var = reductions.reduce_variance
    argmin = reductions.argmin
    argmax = reductions.argmax
    cumsum = reductions.cumsum
    cumprod = reductions.cumprod

    __add__ = _create_operator("add")
    __radd__ = _create_reflected_operator("add")
    __sub__ = _create_operator("subtract")
    __rsub__ = _create_reflected_operator("subtract")
    __mul__ = _create_operator("multiply")
    __rmul__ = _create_reflected_operator("multiply")
    __truediv__ = _create_operator("divide")
    __rtruediv__ = _create_reflected_operator("divide")
    __floordiv__ = _create_operator("floor_divide")
    __rfloordiv__ = _create_reflected_operator("floor_divide")
    __mod__ = _create_operator("remainder")
    __rmod__ = _create_reflected_operator("remainder")
    __pow__ = _create_operator("power")
    __rpow__ = _create_reflected_operator("power")
    __and__ = _create_operator("bitwise_and")
    __rand__ = _create_reflected_operator("bitwise_and")
    __or__ = _create_operator("bitwise_or")
    __ror__ = _create_reflected_operator("bitwise_or")
    __xor__ = _create_operator("bitwise_xor")
    __rxor__ = _create_reflected_operator("bitwise_xor")
    __lshift__ = _create_operator("left_shift")
    __rshift__ = _create_operator("right_shift")
    __eq__ = _create_operator("equal")
    __ne__ = _create_operator("not_equal")
    __lt__ = _create_operator("less")
    __le__ = _create_operator("less_equal")
    __gt__ = _create_operator("greater")
    __ge__ = _create_operator("greater_equal")

    def __neg__(self):
        return ufuncs.negative(self)

    def __pos__(self):
        return ufuncs.positive(self)

    def __abs__(self):
        return ufuncs.absolute(self)

    def __invert__(self):
        return ufuncs.invert(self)


def _get_python_type(dtype):
    types = {"b": bool, "i": int, "u": int, "f": float, "c": complex}
    return types[dtype.kind] if dtypes.is_numeric(dtype) else None


def _instantiate_scalar(dtype, values):
    if dtype.type is float64:
        result = float.__new__(float64, values[0] if values else _ANY_FLOAT)
    elif dtype.type is complex128:
        result = complex.__new__(complex128, _ANY_COMPLEX)
    else:
        result = object.__new__(dtype.type)
    result.__dict__.update(dtype=dtype, _values=values)
    return result


def create_scalar(dtype, values=None):
    """Return the value that reading one element of `dtype` produces."""
    if not dtypes.is_numeric(dtype):
        return values[0] if values and certainly(dtype.kind == "O") else unknown()
    if dtype is not dtypes.BOOL:
        return _instantiate_scalar(dtype, values)
    # `True_` and `False_` are singletons.
    if concrete(values) and values:
        return True_ if values[0] else False_
    either = create_opaque_instance(bool_)
    either.__dict__.update(dtype=dtype, _values=None)
    return either


class generic(Shaped):
    _immutable_fields = ("dtype", "_values")
    # `__iter__` is left unknown: a scalar can be indexed, and yet not iterated over.
    _absent_members = (
        *("__len__", "__call__", "__contains__", "__next__", "__iadd__", "__isub__"),
        *("__imul__", "__itruediv__", "__ifloordiv__", "__iand__", "__ior__"),
    )
    _memory = True
    shape = ()
    ndim = 0
    size = 1
    __array_priority__ = -1000000.0

    def __new__(cls, value=0):
        dtype = dtypes.to_dtype(cls)
        if not dtypes.is_numeric(dtype):
            return conversion.create_opaque_result(value)
        result = conversion.array(value, dtype)
        if not known(result.ndim):
            return unknown(value)
        return result if result.ndim else create_scalar(dtype, contents.get_values(result))

    def __init__(self, value=0):
        pass

    def __hash__(self):
        return unknown(of=int)

    def __str__(self):
        values = contents.get_values(self)
        return str(values[0]) if values else unknown(self, of=str)

    def __format__(self, spec):
        values = contents.get_values(self)
        return format(values[0], spec) if values else unknown(self, of=str)

    def __repr__(self):
        return f"np.{self}_" if self.dtype.kind == "b" else f"np.{self.dtype.name}({self})"


class number(generic):
    _virtual_bases = ("Number",)


class integer(number):
    _virtual_bases = ("Integral", "Rational", "Real", "Complex", "Number")

    def __index__(self):
        return int(self)


class signedinteger(integer): ...


class unsignedinteger(integer): ...


class inexact(number):
    _virtual_bases = ("Complex", "Number")
    _absent_members = (*generic._absent_members, "__index__")


class floating(inexact):
    _virtual_bases = ("Real", "Complex", "Number")


class complexfloating(inexact): ...


class flexible(generic):
    _absent_members = ("__call__",)


class character(flexible): ...


class bool_(generic): ...


bool_.__name__ = "bool"


class int8(signedinteger): ...


class int16(signedinteger): ...


class int32(signedinteger): ...


class int64(signedinteger): ...


class uint8(unsignedinteger): ...


class uint16(unsignedinteger): ...


class uint32(unsignedinteger): ...


class uint64(unsignedinteger): ...


class float16(floating): ...


class float32(floating): ...


class float64(floating, float): ...


class complex64(complexfloating): ...


class complex128(complexfloating, complex): ...


class object_(generic): ...


class str_(character, str): ...


class bytes_(character, bytes): ...


class void(flexible): ...


class datetime64(generic): ...


class timedelta64(signedinteger): ...


class longdouble(floating): ...


class clongdouble(complexfloating): ...


True_ = _instantiate_scalar(dtypes.BOOL, (True,))
False_ = _instantiate_scalar(dtypes.BOOL, (False,))
