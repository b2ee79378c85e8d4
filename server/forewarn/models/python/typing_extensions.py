"""The backports of what the model of `typing` covers."""

from typing import (
    Generic,
    Literal,
    NamedTuple,
    ParamSpec,
    Protocol,
    TypedDict,
    TypeVar,
    final,
    get_args,
    overload,
    override,
    runtime_checkable,
)
from warnings import deprecated
