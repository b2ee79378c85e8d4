"""Evaluates one function without a calling context, knowing only its argument types."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import Unreachable
from forewarn.absint.values import Origins
from forewarn.languages.rust.domain.values import SharedReference, Unknown, Value
from forewarn.languages.rust.interpreter import (
    call_expressions,
    coercion,
    control_flow,
    expressions,
    patterns,
)
from forewarn.languages.rust.interpreter.budget_policy import STEPS_PER_FUNCTION
from forewarn.languages.rust.interpreter.dispatch import NativeFunction
from forewarn.languages.rust.interpreter.observer import CallMonitor, Observer, StopEvaluation
from forewarn.languages.rust.interpreter.state import InterpreterState, Panicked
from forewarn.languages.rust.semantics import call_resolution
from forewarn.languages.rust.semantics.declared_types import list_assumed_bounds
from forewarn.languages.rust.semantics.items import FunctionItem, Item, TraitItem
from forewarn.languages.rust.semantics.lowering import get_lowered_body
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import Bindings, Type

_EVALUATORS = control_flow.EVALUATORS | expressions.EVALUATORS | call_expressions.EVALUATORS
_log = logging.getLogger(__name__)


def create_state(
    function: Item,
    observer: Observer,
    check_cancelled: Callable[[], None],
    native_functions: Mapping[str, NativeFunction],
) -> InterpreterState:
    """Return a new interpreter state with `function` as its outermost frame."""
    return InterpreterState(
        function, CallMonitor(observer), check_cancelled, _EVALUATORS, native_functions
    )


def create_generic_bindings(function: FunctionItem) -> Bindings:
    """Bind each generic parameter of `function` to an unknown type with its trait bounds."""
    names = function.all_generics.names + ["Self"] * isinstance(function.owner, TraitItem)
    bindings: Bindings = {}
    for name in names:
        traits = (
            trait for subject, trait in list_assumed_bounds(function) if subject.head == f"'{name}"
        )
        bindings[name] = Type("dyn", tuple(substitute_type(trait, bindings) for trait in traits))
    return bindings


def create_unknown(state: InterpreterState, type: Type, origins: Origins) -> Value:
    if type.is_reference:
        inner = create_unknown(state, type.get_arg(), origins)
        return (
            SharedReference(inner)
            if type.head == "&"
            else coercion.borrow_value(state, inner, None, "&mut")
        )
    return Unknown(type, origins)


def evaluate_function(state: InterpreterState, function: FunctionItem) -> None:
    """Evaluate the body of `function`, for which `state` was created, on unknown arguments."""
    state.budget.grant_steps(STEPS_PER_FUNCTION)
    try:
        _evaluate_body(state, function)
    except (AnalysisAborted, Unreachable, Panicked, StopEvaluation, RecursionError):
        pass
    except Exception as error:
        # An internal error aborts this function only, not the file.
        if os.environ.get("FOREWARN_RAISE_FAULTS"):
            raise
        state.internal_error, state.crate_graph.has_internal_error = error, True
        _log.debug(
            "cannot evaluate %s in %s", function.label, function.span.file.path, exc_info=True
        )


def _evaluate_body(state: InterpreterState, function: FunctionItem) -> None:
    frame = state.frame
    frame.bindings = create_generic_bindings(function)
    parameters, result = call_resolution.get_signature(function)
    frame.return_type = substitute_type(result, frame.bindings)
    body = get_lowered_body(function)
    for parameter, pattern, type in zip(
        function.parameters, body.parameters, parameters, strict=True
    ):
        origins = state.get_origins(function.source.get_span(parameter.node))
        patterns.bind_pattern(
            state,
            pattern,
            create_unknown(state, substitute_type(type, frame.bindings), origins),
            None,
        )
    state.return_value(state.evaluate(body.expression, frame.return_type))
