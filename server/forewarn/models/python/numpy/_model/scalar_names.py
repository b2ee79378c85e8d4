"""The public names of the scalar types."""

from numpy._model.scalars import (
    bool_,
    bytes_,
    character,
    clongdouble,
    complex64,
    complex128,
    complexfloating,
    datetime64,
    flexible,
    float16,
    float32,
    float64,
    floating,
    generic,
    inexact,
    int8,
    int16,
    int32,
    int64,
    integer,
    longdouble,
    number,
    object_,
    signedinteger,
    str_,
    timedelta64,
    uint8,
    uint16,
    uint32,
    uint64,
    unsignedinteger,
    void,
)

bool = bool_
byte = int8
short = int16
intp = int_ = int64
ubyte = uint8
ushort = uint16
uintp = uint = uint64
half = float16
single = float32
double = float64
csingle = complex64
cdouble = complex128
