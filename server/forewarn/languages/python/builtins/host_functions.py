"""Pure functions of the host interpreter, run on known arguments of bounded size."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import BoundMethod, Builtin, Function
from forewarn.languages.python.domain.classes import BOOL, FLOAT, INT, STR, Class
from forewarn.languages.python.domain.host_values import (
    MAX_STRING_LENGTH,
    NotConcreteError,
    to_host,
)
from forewarn.languages.python.domain.iterators import Generator, Iterator
from forewarn.languages.python.domain.values import Const
from forewarn.languages.python.interpreter import invalidation
from forewarn.languages.python.interpreter.folding import fold_constant
from forewarn.languages.python.interpreter.state import InterpreterState

# The largest count, width or exponent accepted by a function whose result has that size.
MAX_SIZE_ARGUMENT = 1_000
MAX_MATCH_WORK = 10**7

_SIZED_BY_ARGUMENT = frozenset(
    {"center", "ljust", "rjust", "zfill", "expandtabs", "to_bytes", "factorial", "comb", "perm"}
)
_CODECS = frozenset({"utf-8", "utf8", "ascii", "latin-1", "latin1", "strict", "ignore", "replace"})
_PATTERN_METHODS = frozenset({"match", "fullmatch", "search", "findall", "split", "sub", "subn"})
_STRING_RESULT_METHODS = frozenset(
    "lower upper casefold title capitalize strip lstrip rstrip replace removeprefix removesuffix "
    "center ljust rjust zfill decode".split()
)
_RUNNABLE = (Generator, Iterator, Function, BoundMethod)


def create_folding_wrapper(
    function: Callable[..., object], result_class: Class | None = None
) -> Callable[..., Value]:
    """Wrap the pure `function` to fold constants. Unknown input gives an unknown `result_class`."""
    name = function.__name__

    def fold_call(
        state: InterpreterState, /, *arguments: Value, **keyword_arguments: Value
    ) -> Value:
        operands = [*arguments, *keyword_arguments.values()]
        try:
            positional = [to_host(argument) for argument in arguments]
            keywords = {key: to_host(argument) for key, argument in keyword_arguments.items()}
        except NotConcreteError:
            # `function` may iterate or call these operands, which executes their code.
            invalidation.invalidate_reachable(
                state, [operand for operand in operands if isinstance(operand, _RUNNABLE)]
            )
            return state.create_unknown(*operands, cls=result_class)
        if not _has_bounded_cost(name, positional, [*positional[1:], *keywords.values()]):
            return state.create_unknown(*operands, cls=result_class)
        if name in ("startswith", "endswith") and len(arguments) > 1:
            state.evidence.record_comparison(
                arguments[0], getattr(arguments[1], "items", None) or arguments[1:2]
            )
        return fold_constant(state, lambda: function(*positional, **keywords), *operands)

    return fold_call


def _has_bounded_cost(name: str, positional: list[Any], rest: list[Any]) -> bool:
    receiver = positional[0] if positional else None
    if isinstance(receiver, re.Pattern):
        return name in _PATTERN_METHODS and _has_bounded_backtracking(receiver.pattern, rest)
    if name in _SIZED_BY_ARGUMENT:
        sizes = rest if name == "to_bytes" else [receiver, *rest]
        return all(abs(size) <= MAX_SIZE_ARGUMENT for size in sizes if isinstance(size, int))
    if name in ("encode", "decode"):
        # Any other codec would be imported.
        return all(isinstance(argument, str) and argument.lower() in _CODECS for argument in rest)
    if name in ("replace", "join", "translate", "expand"):
        return len(str(receiver)) * len(str(rest)) <= MAX_STRING_LENGTH * 100
    return type(receiver) is not range or (
        name not in ("prod", "fsum", "dist", "sumprod")
        and all(type(argument) is int for argument in rest)
    )


def _has_bounded_backtracking(pattern: str | bytes, arguments: Iterable[Any]) -> bool:
    """Estimate from its quantifiers and alternatives whether `pattern` is cheap to match."""
    length = max(
        (len(argument) for argument in arguments if isinstance(argument, (str, bytes))), default=0
    )
    text = pattern if isinstance(pattern, str) else pattern.decode("latin-1")
    repeat_count = len(re.findall(r"[*+{]", text))
    alternative_count = 2.0 ** min(text.count("?") + text.count("|"), 60)
    if re.search(r"\)[*+{]", text):
        return length <= 12 and repeat_count <= 3 and alternative_count <= 16
    return (
        length <= 2_000
        and repeat_count < 30
        and (length + 1) * math.comb(length + repeat_count, repeat_count) * alternative_count
        <= MAX_MATCH_WORK
    )


def create_method(host: type, name: str) -> Callable[..., Value]:
    """Return the implementation of the method `name` of the immutable built-in class `host`."""
    result_class = None
    if name.startswith("is") or name in ("startswith", "endswith"):
        result_class = BOOL
    elif name in ("find", "rfind", "index", "count", "bit_length"):
        result_class = INT
    elif host is str and name in _STRING_RESULT_METHODS:
        result_class = STR
    return create_folding_wrapper(getattr(host, name), result_class)


def create_math_members() -> dict[str, Value]:
    names: dict[str, Value] = {}
    for name, member in vars(math).items():
        if isinstance(member, float):
            names[name] = Const(member)
        elif callable(member) and not name.startswith("_"):
            returns_int = name in (
                "floor",
                "ceil",
                "trunc",
                "gcd",
                "lcm",
                "isqrt",
                "factorial",
                "comb",
            )
            returns_float = name in (
                "sqrt",
                "log",
                "log2",
                "log10",
                "exp",
                "sin",
                "cos",
                "pow",
                "fabs",
            )
            result_class = INT if returns_int else FLOAT if returns_float else None
            result_class = (
                BOOL if name in ("isnan", "isinf", "isfinite", "isclose") else result_class
            )
            names[name] = Builtin(name, create_folding_wrapper(member, result_class))
    return names
