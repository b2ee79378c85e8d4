"""`NaT`."""

from datetime import datetime

from forewarn_model import Compiled, unknown

iNaT = -(2**63)
NON_SCALAR_MEMBERS = (
    "__iter__",
    "__len__",
    "__call__",
    "__array__",
    "_typ",
    "dtype",
    "ndim",
    "shape",
)


class NaTType(Compiled, datetime):
    _immutable_fields = ()
    _absent_members = NON_SCALAR_MEMBERS
    tz = tzinfo = None

    def __new__(cls):
        return unknown()

    def __repr__(self):
        return "NaT"


NaT = object.__new__(NaTType)
