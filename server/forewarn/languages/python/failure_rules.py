"""How Python reports failures."""

from __future__ import annotations

import builtins
import re

from forewarn.languages.failure_rules import FailureRules

_LAUNCHER_ERROR = (
    r"(?:Child|Process|Worker)\w*(?:Failed|Exited)|CalledProcess|HaltServer|ExecutionError"
)
# Libraries imitate these messages, but the interpreter is their usual source.
_INTERPRETER_MESSAGES = (
    "'{}' object has no attribute '{}'",
    "'{}' object is not {}",
    "'{}' object cannot be interpreted as an integer",
    "'{}' object does not support item {}",
    "'{}' not supported between instances of '{}' and '{}'",
    "module '{}' has no attribute '{}'",
    "type object '{}' has no attribute '{}'",
    "type '{}' is not subscriptable",
    "name '{}' is not defined",
    "No module named '{}'",
    "cannot import name '{}' from {}",
    "unsupported operand type(s) for {}: '{}' and '{}'",
    "bad operand type for {}: '{}'",
    "can only concatenate {} (not {}) to {}",
    "can't multiply sequence by non-int of type '{}'",
    "argument of type '{}' is not iterable",
    "object of type '{}' has no len()",
    "unhashable type: '{}'",
    "{}() got an unexpected keyword argument '{}'",
    "{}() got multiple values for argument '{}'",
    "{}() missing {} required {}",
    "{}() takes {} positional argument{} but {} given",
    "{}() takes {} positional argument{} given)",
    "type '{}' is not an acceptable base type",
    "list index out of range",
    "tuple index out of range",
    "string index out of range",
    "{} values to unpack (expected {})",
    "invalid literal for int() with base {}",
    "could not convert string to float: {}",
    "cannot convert float {} to integer",
    "{}division by zero",
    "math domain error",
    "[Errno {}] No such file or directory: {}",
    "[Errno {}] Permission denied: {}",
)


class PythonFailureRules(FailureRules):
    source_suffixes = (".py",)
    trace_ends_at_raise = True
    prints_error_class = True
    runtime_messages = _INTERPRETER_MESSAGES
    placeholder_formats = (
        (r"len\([^()]*\)|[\w.]+\.ndim", r"\d+"),
        (r"[\w.()]+\.__name__", r"\S+"),
        (r"type\([^()]*\)", r"<.*|[A-Za-z_][\w.]*"),
    )

    def is_builtin_class(self, name: str) -> bool:
        return hasattr(builtins, name)

    def is_launcher_error(self, error_class: str) -> bool:
        return bool(re.search(_LAUNCHER_ERROR, error_class))

    def is_raise_statement(self, source: str) -> bool:
        return bool(re.match(r"raise [\w.]+\(", source))

    def may_raise(self, source: str) -> bool:
        return "raise" in source or "assert" in source

    def find_callee(self, runtime_message: str) -> str | None:
        name, parentheses, _ = runtime_message.partition("() ")
        return f"{name}()" if parentheses else None
