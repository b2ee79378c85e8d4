"""Parsing of a frequency such as "15min"."""

from forewarn_model import Compiled, certainly, create_opaque_instance, suggest, unknown
from pandas._model import IS_VERSION_3

_RENAMED = {
    "H": "h",
    "T": "min",
    "S": "s",
    "L": "ms",
    "U": "us",
    "N": "ns",
    "BH": "bh",
    "CBH": "cbh",
}
_FOR_PERIODS_ONLY = {"M": "ME", "Q": "QE", "Y": "YE", "BM": "BME", "BQ": "BQE", "SM": "SME"}
# Common words that are not valid aliases.
_WORDS = (
    *("second", "seconds", "minute", "minutes", "hour", "hours", "hourly", "days", "daily"),
    *("week", "weeks", "weekly", "month", "months", "monthly", "quarter", "quarterly", "year"),
    *("years", "yearly", "annual"),
)


class _Offset(Compiled):
    _immutable_fields = ()

    def __bool__(self):
        return True


def to_offset(freq, is_period=False):
    if certainly(freq is None or type(freq) is _Offset):
        return freq
    if not certainly(type(freq) is str):
        return unknown(freq)
    name = freq.lstrip("0123456789")
    if name in _WORDS or (IS_VERSION_3 and name in ("A", "AS")):
        raise ValueError(f"Invalid frequency: {freq}")  # site: pandas.frequency
    if IS_VERSION_3 and name in _RENAMED:
        written = freq.replace(name, _RENAMED[name])
        suggest(f'Use "{written}"', freq, f'"{written}"', safe=True)
        raise ValueError(  # site: pandas.frequency.renamed
            f"Invalid frequency: {freq}. Failed to parse with error message: "
            f"ValueError('Invalid frequency: {name}. Did you mean {_RENAMED[name]}?')"
        )
    if IS_VERSION_3 and not is_period and name in _FOR_PERIODS_ONLY:
        current = _FOR_PERIODS_ONLY[name]
        written = freq.replace(name, current)
        suggest(f'Use "{written}"', freq, f'"{written}"', safe=True)
        raise ValueError(  # site: pandas.frequency.period
            f"Invalid frequency: {freq}. Failed to parse with error message: ValueError("
            f"\"'{name}' is no longer supported for offsets. Please use '{current}' instead.\")"
        )
    return create_opaque_instance(_Offset)
