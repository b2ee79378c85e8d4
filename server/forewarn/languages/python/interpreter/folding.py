"""Constant folding on the host. Only pure operations, on inputs of bounded size."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable

from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.domain.host_values import MAX_BITS, MAX_STRING_LENGTH, from_host
from forewarn.languages.python.interpreter.state import InterpreterState

# Errors about signatures and grammars, which each version of Python extends.
_VERSION_DEPENDENT = re.compile(
    r"keyword|\btakes\b|missing (\d+ )?required|expected (at \w+ )?\d+ argument|format spec"
    r"|Cannot specify|bad escape|unknown (extension|flag)|multiple repeat|must be str, not bytes"
    r"|fromhex"
)
_RESTRICTED_BY_LATER_VERSIONS = re.compile(
    r"interpreted as an integer|global flags|group name|NotImplemented"
)


def fold_constant(state: InterpreterState, run: Callable[[], object], *operands: Value) -> Value:
    try:
        result = run()
    except (ArithmeticError, ValueError, TypeError, LookupError) as error:
        if may_differ_on_target(state, str(error)):
            return state.create_unknown(*operands)
        state.raise_error(type(error), str(error), *operands)
    except re.error:
        return state.create_unknown(*operands)
    return from_host(result, collect_origins(operands))


def may_differ_on_target(state: InterpreterState, message: str) -> bool:
    """Return whether the project's Python may accept what the host rejected with `message`."""
    target, host = state.modules.environment.version[:2], sys.version_info[:2]
    is_older = target < host and _RESTRICTED_BY_LATER_VERSIONS.search(message)
    is_different = target != host and bool(is_older or _VERSION_DEPENDENT.search(message))
    # The limit on the digits of an integer is a setting of the process.
    return is_different or message.startswith("Exceeds the limit")


def is_too_large(operator: type, left: object, right: object) -> bool:
    if operator is ast.Mod:
        return isinstance(left, bytes)
    if operator is ast.Mult:
        for sized, count in ((left, right), (right, left)):
            if isinstance(sized, (str, bytes)) and isinstance(count, int):
                return len(sized) * count > MAX_STRING_LENGTH
    if not (isinstance(left, int) and isinstance(right, int)):
        return False
    if operator is ast.Pow:
        return left.bit_length() * right > MAX_BITS
    return operator is ast.LShift and right > MAX_BITS
