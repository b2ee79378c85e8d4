"""Calls of the functions that are implemented in `builtins`."""

from __future__ import annotations

from collections.abc import Mapping

from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import NO_KEYWORDS, Arguments
from forewarn.languages.python.domain.callables import Builtin
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.interpreter import builtin_registry, invalidation
from forewarn.languages.python.interpreter.state import InterpreterState

# These behave the same whatever an unknown `*` or `**` argument adds.
_ACCEPTS_UNKNOWN_ARGUMENTS = frozenset(
    {"print", "object.__new__", "object.__init__", "unknown", "invalidate"}
)


def call_builtin(state: InterpreterState, builtin: Builtin, arguments: Arguments) -> Value:
    has_unknown_arguments = arguments.has_unknown_positional or arguments.has_unknown_keywords
    if not has_unknown_arguments or builtin.name in _ACCEPTS_UNKNOWN_ARGUMENTS:
        return run_builtin(state, builtin, arguments.positional, arguments.keywords)
    if builtin.name.endswith(".__new__") and arguments.positional:
        return builtin.implementation(state, arguments.positional[0], Unknown())
    return evaluate_unmodelled_call(state, *arguments.list_values())


def run_builtin(
    state: InterpreterState,
    builtin: Builtin,
    positional: list[Value],
    keywords: Mapping[str, Value] = NO_KEYWORDS,
) -> Value:
    implementation = builtin.implementation
    try:
        # Without star arguments, the host inlines the call in its evaluation loop.
        if keywords or len(positional) > 2 or not positional:
            return implementation(state, *positional, **keywords)
        return (
            implementation(state, positional[0])
            if len(positional) == 1
            else implementation(state, positional[0], positional[1])
        )
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next:
            raise
    return evaluate_unmodelled_call(state, *positional, *keywords.values())


def evaluate_unmodelled_call(
    state: InterpreterState, /, *positional: Value, **keywords: Value
) -> Value:
    values = [*positional, *keywords.values()]
    invalidation.invalidate_native_arguments(state, values)
    return state.create_unknown(*values)


def construct_builtin(state: InterpreterState, host: type, arguments: Arguments) -> Value:
    return call_builtin(state, builtin_registry.get_constructor(host), arguments)
