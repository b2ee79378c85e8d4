"""`Timedelta`. Only the type is modelled, not the value."""

import re
from datetime import timedelta

from forewarn_model import Compiled, certainly, concrete, unknown
from pandas._libs.tslibs.nattype import NON_SCALAR_MEMBERS


class Timedelta(Compiled, timedelta):
    _immutable_fields = ()
    _absent_members = NON_SCALAR_MEMBERS

    def __new__(cls, *given, **parts):
        unit = given[1] if len(given) > 1 else parts.get("unit")
        if certainly(unit in ("Y", "y", "M")):
            raise ValueError(  # site: pandas.timedelta.unit
                "Units 'M', 'Y', and 'y' are no longer supported, as they do not represent "
                "unambiguous timedelta values durations."
            )
        # Anything else may give `NaT`.
        is_number = concrete(given) and (not given or re.match(r"-?\d{1,9}(?!\d)", str(given[0])))
        is_plain = is_number and concrete(tuple(parts.values()))
        return object.__new__(cls) if is_plain else unknown(*given)

    def __init__(self, *arguments, **options):
        pass
