"""Data types and type promotion."""

from forewarn_model import Compiled, certainly, create_opaque_instance, known, unknown

BOOL, INTEGER, FLOATING, COMPLEX, OTHER = range(5)


class dtype(Compiled):
    _immutable_fields = (
        "_hash_key",
        "_name",
        "_label",
        "_kind",
        "_presumed",
        "itemsize",
        "is_floating_point",
    )

    def __eq__(self, other):
        return self is other

    def __ne__(self, other):
        return self is not other

    def __bool__(self):
        return True

    def __repr__(self):
        return f"torch.{self._name}"

    __str__ = _describe_value = __repr__

    @property
    def is_complex(self):
        return self._kind == COMPLEX


def _define_dtype(name, label, kind, itemsize):
    result = object.__new__(dtype)
    result._name, result._label, result._kind, result.itemsize = name, label, kind, itemsize
    result._hash_key, result._presumed, result.is_floating_point = name, False, kind == FLOATING
    return result


boolean = _define_dtype("bool", "Bool", BOOL, 1)
uint8 = _define_dtype("uint8", "Byte", INTEGER, 1)
int8 = _define_dtype("int8", "Char", INTEGER, 1)
int16 = _define_dtype("int16", "Short", INTEGER, 2)
int32 = _define_dtype("int32", "Int", INTEGER, 4)
int64 = _define_dtype("int64", "Long", INTEGER, 8)
float16 = _define_dtype("float16", "Half", FLOATING, 2)
bfloat16 = _define_dtype("bfloat16", "BFloat16", FLOATING, 2)
float32 = _define_dtype("float32", "Float", FLOATING, 4)
float64 = _define_dtype("float64", "Double", FLOATING, 8)
complex64 = _define_dtype("complex64", "ComplexFloat", COMPLEX, 8)
complex128 = _define_dtype("complex128", "ComplexDouble", COMPLEX, 16)
qint8 = _define_dtype("qint8", "QInt8", OTHER, 1)
quint8 = _define_dtype("quint8", "QUInt8", OTHER, 1)
qint32 = _define_dtype("qint32", "QInt32", OTHER, 4)

BY_NAME = {
    "bool": boolean,
    "uint8": uint8,
    "int8": int8,
    "int16": int16,
    "int32": int32,
    "int64": int64,
    "float16": float16,
    "bfloat16": bfloat16,
    "float32": float32,
    "float64": float64,
    "complex64": complex64,
    "complex128": complex128,
}
_C_NAMES = {
    "Bool": "bool",
    "Byte": "unsigned char",
    "Char": "signed char",
    "Short": "short int",
    "Int": "int",
    "Long": "long int",
    "Float": "float",
    "Double": "double",
    "ComplexFloat": "c10::complex<float>",
    "ComplexDouble": "c10::complex<double>",
}


def get_c_name(dtype):
    label = dtype._label
    return _C_NAMES.get(label, f"c10::{label}") if known(label) else unknown(of=str)


def create_unknown_float(presumed=False):
    """Return an unknown floating dtype. If `presumed`, it is float32 unless the default changed."""
    result = create_opaque_instance(dtype)
    result._kind, result.is_floating_point, result._presumed = FLOATING, True, presumed
    result._label = "Float" if presumed else unknown(of=str)
    return result


def are_different(first, second):
    return certainly(first._kind != second._kind) or first is not second


def promote_types(type1, type2):
    if certainly(type1 is type2):
        return type1
    if not certainly(type1._kind < COMPLEX) or not certainly(type2._kind < COMPLEX):
        return unknown()
    if type1._kind != type2._kind:
        return type1 if type1._kind > type2._kind else type2
    if not known(type1._name, type2._name):
        return join_dtypes(type1, type2)
    if type1.itemsize == type2.itemsize:
        return float32 if type1._kind == FLOATING else int16
    return type1 if type1.itemsize > type2.itemsize else type2


def join_dtypes(first, second):
    """Return a dtype that covers `first`, `second` and their promotion."""
    if not certainly(first._kind == FLOATING) or not certainly(second._kind == FLOATING):
        return unknown()
    return create_unknown_float(
        certainly(first._label == second._label) and certainly(first._label == "Float")
    )
