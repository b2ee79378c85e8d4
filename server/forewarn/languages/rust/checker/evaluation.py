"""Runs the interpreter, with the built-ins, on one function."""

from __future__ import annotations

from forewarn.base.types import CancellationCheck
from forewarn.languages.rust.builtins.registry import NATIVE_FUNCTIONS
from forewarn.languages.rust.interpreter.entry import create_state, evaluate_function
from forewarn.languages.rust.interpreter.observer import Observer
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics.items import FunctionItem


def evaluate_standalone(
    function: FunctionItem,
    observer: Observer,
    check_cancelled: CancellationCheck,
    *,
    is_debug_profile: bool = False,
) -> InterpreterState:
    """Evaluate `function` with no calling context, report to `observer`, and return the state."""
    state = create_state(function, observer, check_cancelled, NATIVE_FUNCTIONS)
    state.is_debug_profile = is_debug_profile
    evaluate_function(state, function)
    return state
