"""Data types and promotion. Structured, byte-swapped and platform-sized types stay unknown."""

from forewarn_model import (
    PLATFORM,
    Compiled,
    certainly,
    concrete,
    create_opaque_instance,
    known,
    unknown,
)

from numpy._model import scalars


class dtype(Compiled):
    _immutable_fields = ("name", "kind", "itemsize", "type", "char", "_hash_key")
    _absent_members = ("__iter__", "__call__", "__array__")
    names = fields = subdtype = None
    shape = ()
    ndim = 0

    def __new__(cls, spec):
        return to_dtype(spec)

    def __init__(self, spec):
        pass

    def __getattr__(self, name):
        if name in _OTHER_ATTRIBUTES or name.startswith("__"):
            return unknown()
        raise AttributeError(f"'numpy.dtype' object has no attribute '{name}'")

    def __eq__(self, other):
        if certainly(type(other) is type) and certainly(other in _BY_CLASS):
            other = _BY_CLASS[other]
        elif certainly(other is scalars.void) and known(self.kind):
            return False
        elif type(other) is not dtype:
            if isinstance(other, str) and certainly(other in _FOREIGN_NAMES):
                return False
            if _is_pandas_dtype(other):
                return NotImplemented
            other = look_up_dtype(other)
        if certainly(self.kind != other.kind):
            return False
        return self.name == other.name

    def __ne__(self, other):
        return not self == other

    def __hash__(self):
        return unknown(of=int)

    def __len__(self):
        return 0

    def __bool__(self):
        return True

    def __str__(self):
        return self.name if certainly(self.kind not in "US") else unknown(of=str)

    def __repr__(self):
        return "dtype('O')" if self is OBJECT else f"dtype('{self}')"

    def _describe_value(self):
        return str(self)

    @property
    def base(self):
        return self

    @property
    def hasobject(self):
        return self.kind == "O"

    @property
    def isnative(self):
        return True

    @property
    def byteorder(self):
        return "|" if self.kind in "OS" or self.itemsize == 1 else "="


_OTHER_ATTRIBUTES = (
    *("alignment", "descr", "flags", "isalignedstruct", "isbuiltin", "metadata"),
    *("newbyteorder", "num", "str"),
)


def _is_pandas_dtype(other):
    """Return whether `other` is a pandas dtype, to which numpy defers the comparison."""
    is_pandas = hasattr(type(other), "construct_array_type")
    return certainly(is_pandas) and certainly(not hasattr(other, "dtype"))


def _define_dtype(name, kind, itemsize, scalar, char):
    result = object.__new__(dtype)
    result.__dict__.update(
        name=name, kind=kind, itemsize=itemsize, type=scalar, char=char, _hash_key=name
    )
    return result


# The C type of a 32- or 64-bit integer depends on the platform.
_IS_WINDOWS = PLATFORM == "win32"
BOOL = _define_dtype("bool", "b", 1, scalars.bool_, "?")
INT8 = _define_dtype("int8", "i", 1, scalars.int8, "b")
INT16 = _define_dtype("int16", "i", 2, scalars.int16, "h")
INT32 = _define_dtype("int32", "i", 4, scalars.int32, unknown(of=str) if _IS_WINDOWS else "i")
INT64 = _define_dtype("int64", "i", 8, scalars.int64, "q" if _IS_WINDOWS else "l")
UINT8 = _define_dtype("uint8", "u", 1, scalars.uint8, "B")
UINT16 = _define_dtype("uint16", "u", 2, scalars.uint16, "H")
UINT32 = _define_dtype("uint32", "u", 4, scalars.uint32, unknown(of=str) if _IS_WINDOWS else "I")
UINT64 = _define_dtype("uint64", "u", 8, scalars.uint64, "Q" if _IS_WINDOWS else "L")
FLOAT16 = _define_dtype("float16", "f", 2, scalars.float16, "e")
FLOAT32 = _define_dtype("float32", "f", 4, scalars.float32, "f")
FLOAT64 = _define_dtype("float64", "f", 8, scalars.float64, "d")
COMPLEX64 = _define_dtype("complex64", "c", 8, scalars.complex64, "F")
COMPLEX128 = _define_dtype("complex128", "c", 16, scalars.complex128, "D")
OBJECT = _define_dtype("object", "O", 8, scalars.object_, "O")


_ANY_NAME, _ANY_SIZE = unknown(of=str), unknown(of=int)


def create_string_dtype():
    """Return a string dtype of unknown length."""
    result = create_opaque_instance(dtype)
    result.__dict__.update(
        name=_ANY_NAME, kind="U", itemsize=_ANY_SIZE, type=scalars.str_, char="U"
    )
    return result


_TIME_DTYPES = {
    spelling: result
    for unit in ("D", "s", "ms", "us", "ns")
    for result in (
        _define_dtype(f"datetime64[{unit}]", "M", 8, scalars.datetime64, "M"),
        _define_dtype(f"timedelta64[{unit}]", "m", 8, scalars.timedelta64, "m"),
    )
    for spelling in (result.name, f"{result.kind}8[{unit}]", f"<{result.kind}8[{unit}]")
}
_NUMERIC = (
    *(BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64),
    *(FLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128),
)
SIZED = {(numeric_dtype.kind, numeric_dtype.itemsize): numeric_dtype for numeric_dtype in _NUMERIC}
_BY_CLASS = {
    **{numeric_dtype.type: numeric_dtype for numeric_dtype in (*_NUMERIC, OBJECT)},
    bool: BOOL,
    int: INT64,
    float: FLOAT64,
    complex: COMPLEX128,
    object: OBJECT,
}
_BY_NAME = {
    **{numeric_dtype.name: numeric_dtype for numeric_dtype in (*_NUMERIC, OBJECT)},
    **{
        f"{order}{numeric_dtype.kind}{numeric_dtype.itemsize}": numeric_dtype
        for numeric_dtype in _NUMERIC
        for order in ("", "<")
    },
    "?": BOOL,
    "b": INT8,
    "B": UINT8,
    "h": INT16,
    "H": UINT16,
    "i": INT32,
    "I": UINT32,
    "e": FLOAT16,
    "f": FLOAT32,
    "d": FLOAT64,
    "F": COMPLEX64,
    "D": COMPLEX128,
    "O": OBJECT,
    "int": INT64,
    "float": FLOAT64,
    "double": FLOAT64,
    "single": FLOAT32,
    "half": FLOAT16,
    "complex": COMPLEX128,
    "intp": INT64,
    "uint": UINT64,
}
# Names from pandas, torch and other libraries that are often passed to numpy.
_FOREIGN_NAMES = (
    *("category", "string", "boolean", "datetime", "integer", "numeric", "text", "date"),
    *("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64"),
    *("Float32", "Float64", "fp16", "fp32", "float_", "complex_", "unicode_", "string_"),
)


def look_up_dtype(spec):
    kind = type(spec)
    if not known(kind):
        return unknown(spec)
    if kind is type and certainly(spec in _BY_CLASS):
        return _BY_CLASS[spec]
    if kind is dtype:
        return spec
    if spec is None:
        return FLOAT64
    if kind is str and known(spec):
        if spec in _BY_NAME:
            return _BY_NAME[spec]
        if spec in ("str", "U") or (spec.lstrip("<")[:1] == "U" and spec.lstrip("<U").isdigit()):
            return create_string_dtype()
        return _TIME_DTYPES[spec] if spec in _TIME_DTYPES else unknown(spec)
    return (
        create_string_dtype() if certainly(spec is str or spec is scalars.str_) else unknown(spec)
    )


def to_dtype(spec):
    if certainly(type(spec) is dtype):
        return spec
    if concrete(spec):
        if isinstance(spec, str) and spec in _FOREIGN_NAMES:
            raise TypeError(f"data type '{spec}' not understood")  # site: numpy.dtype.name
        if type(spec) in (int, float):
            raise TypeError(f"Cannot interpret '{spec}' as a data type")  # site: numpy.dtype.number
    return look_up_dtype(spec)


def is_subarray_spec(spec):
    """Return whether `spec` is a dtype such as "3f8", whose elements are arrays."""
    return certainly(type(spec) is tuple) or (
        concrete(spec) and type(spec) is str and spec.lstrip("<>=")[:1] in "(0123456789"
    )


def is_numeric(given):
    return certainly(given.kind in "biufc") and known(given.name)


def get_inexact_dtype(source):
    """Return the smallest floating or complex dtype that represents the argument's values."""
    return source if source.kind in "fc" else SIZED["f", min(8, 2 * source.itemsize)]


def get_real_dtype(source):
    return SIZED["f", source.itemsize // 2] if source.kind == "c" else source


def promote_dtypes(first, second):
    if not (is_numeric(first) and is_numeric(second)):
        is_same = known(first.name) and certainly(first is second)
        if is_same or certainly(first is OBJECT):
            return first
        if certainly(first.kind == "U" and second.kind in "Ubiuf"):
            return create_string_dtype()
        return second if certainly(second is OBJECT) else unknown()
    if first is second:
        return first
    low, high = first, second
    if "buifc".index(low.kind) > "buifc".index(high.kind):
        low, high = high, low
    if low.kind == "b":
        return high
    if low.kind == high.kind:
        return low if low.itemsize > high.itemsize else high
    if high.kind == "i":
        return SIZED.get(("i", max(high.itemsize, 2 * low.itemsize)), FLOAT64)
    needed = get_inexact_dtype(low).itemsize * (2 if high.kind == "c" else 1)
    return SIZED[high.kind, max(high.itemsize, needed)]


def promote_weak_scalar(source, python_type):
    """Return the dtype promoted with a number of `python_type`, which keeps the array precision."""
    if not is_numeric(source):
        return source if certainly(source is OBJECT) else unknown()
    if python_type is bool or source.kind == "c":
        return source
    if python_type is complex:
        return promote_dtypes(source, COMPLEX64) if source.kind == "f" else COMPLEX128
    if python_type is int:
        return INT64 if source.kind == "b" else source
    return source if source.kind == "f" else FLOAT64


def promote_types(first, second, /):
    return promote_dtypes(to_dtype(first), to_dtype(second))


def result_type(*given):
    found, weak = None, []
    for argument in given:
        if not known(type(argument)):
            return unknown(*given)
        if type(argument) in (int, float, complex):
            weak.append(type(argument))
            continue
        own = argument.dtype if isinstance(argument, scalars.Shaped) else look_up_dtype(argument)
        found = own if found is None else promote_dtypes(found, own)
    # Promotion of three kinds is not associative.
    if found is None or (len(given) - len(weak) > 2 and not certainly(found.itemsize == 8)):
        return unknown(*given)
    for python_type in weak:
        found = promote_weak_scalar(found, python_type)
    return found


def can_cast(from_, to, casting="safe"):
    source = from_.dtype if certainly(isinstance(from_, scalars.Shaped)) else look_up_dtype(from_)
    target = look_up_dtype(to)
    if not (is_numeric(source) and is_numeric(target) and known(casting)):
        return unknown(from_, to, of=bool)
    if casting in ("no", "equiv"):
        return source is target
    if casting == "same_kind":
        return "buifc".index(source.kind) <= "buifc".index(target.kind)
    return promote_dtypes(source, target) is target if casting == "safe" else True


def get_bounds(integral):
    bits = 8 * integral.itemsize
    return (0, 2**bits - 1) if integral.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
