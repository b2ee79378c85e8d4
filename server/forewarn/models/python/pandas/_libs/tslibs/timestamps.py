"""`Timestamp`. Only the presence of a time zone is modelled, for simple date formats."""

import re
from datetime import datetime

from forewarn_model import Compiled, certainly, concrete, unknown
from pandas._libs.tslibs.nattype import NON_SCALAR_MEMBERS

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{8}|\d{4}|\d\d?/\d\d?/\d{4}")
_TIME = re.compile(r"[ T]\d\d:\d\d:?\d?\d?")


def _is_naive(text):
    date = text.partition(" ")[0].partition("T")[0]
    return _DATE.fullmatch(date) and (date == text or _TIME.fullmatch(text[len(date) :]))


class Timestamp(Compiled, datetime):
    _immutable_fields = ("tz", "tzinfo")
    _absent_members = NON_SCALAR_MEMBERS

    def __new__(cls, ts_input, *, tz=None, unit=None):
        if certainly(type(ts_input) is Timestamp and tz is None):
            return ts_input
        # Anything else may give `NaT`.
        if not (concrete(ts_input) and type(ts_input) is str and _is_naive(ts_input)):
            return unknown(ts_input)
        result = object.__new__(cls)
        result.tz = result.tzinfo = None if certainly(tz is None) else unknown(tz)
        return result

    def __init__(self, *arguments, **options):
        pass

    def __bool__(self):
        return True
