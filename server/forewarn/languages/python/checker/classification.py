"""Classifies errors as user errors, intentional raises or unreliable results."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from forewarn.absint.values import Origin
from forewarn.languages.python.checker import evidence
from forewarn.languages.python.checker.evidence import Argument, GuardOperand
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.errors import PythonError, TracebackEntry
from forewarn.languages.python.domain.unknowns import Unknown, get_deferred_call
from forewarn.languages.python.interpreter import handlers
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils, name_heuristics

_MISUSE_ERRORS = (TypeError, ValueError, NotImplementedError, RuntimeError)


def is_intentional(error: PythonError) -> bool:
    """Return whether the user's code requests `error`, as with `sys.exit()` or `parser.error()`."""
    if error.is_implicit:
        return False
    if not handlers.is_error_of_type(error, Exception) or len(error.traceback) < 2:
        return True
    callee = error.traceback[-2].frame.function
    is_call = isinstance(error.traceback[-1].node, ast.Call)
    if _calls_raising_function(error):
        return True
    is_guarded = any(evidence.find_guards(step) for step in error.traceback[:-1])
    if not is_guarded and _is_base_class_call(error.traceback[-1].node):
        return True
    if error.traceback[0].frame.source.is_user:
        return not (
            is_guarded and any(operand.origins for operand in evidence.find_guard_operands(error))
        )
    if error.exception.origins:
        return True
    attribute = getattr(error.traceback[-1].node, "func", None)
    if (
        isinstance(attribute, ast.Attribute)
        and callee is not None
        and _is_replaced_method(attribute, callee)
    ):
        return False
    return (
        is_call
        and not is_guarded
        and not any(handlers.is_error_of_type(error, kind) for kind in _MISUSE_ERRORS)
    )


def _calls_raising_function(error: PythonError) -> bool:
    """Return whether the outermost call of `error` is to a function whose purpose is to raise.

    That is a library's function with such a name, a user's function without a way to return, or
    one that calls either unconditionally.
    """
    steps = error.traceback
    for index in reversed(range(len(steps) - 1)):
        step, callee = steps[index], steps[index].frame.function
        if callee is None:
            return False
        is_user = callee.source.is_user
        if isinstance(steps[index + 1].node, ast.Call) and not callee.name.startswith("__"):
            returns = getattr(callee.node, "returns", None)
            if returns is not None and ast.unparse(returns).endswith(("NoReturn", "Never")):
                return True
            if not is_user and name_heuristics.RAISING_FUNCTION.search(callee.name):
                return True
        if not is_user:
            is_guarded = any(map(evidence.find_guards, steps[: index + 1]))
            return not is_guarded and bool(name_heuristics.UNREACHABLE_MARKER.search(callee.name))
        if index == 0 and _always_raises(callee.node):
            return True
        if evidence.find_guards(step):
            return False
    return False


def _always_raises(function: ast_utils.FunctionNode) -> bool:
    if isinstance(function, ast.Lambda):
        return False
    statements = ast_utils.walk_statements(function.body)
    has_return = any(isinstance(statement, ast.Return) for statement in statements)
    return not has_return and _ends_by_raising(function.body)


def _ends_by_raising(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends_by_raising(last.body) and _ends_by_raising(last.orelse)
    return isinstance(last, ast.Raise)


def _is_replaced_method(attribute: ast.Attribute, callee: Function) -> bool:
    """Return whether `callee` replaces the method `attribute`, as on a frozen object."""
    is_other = callee.name != attribute.attr and "__name__" not in callee.slots
    return (
        is_other
        and callee.owner is None
        and (callee.source.is_user or not name_heuristics.RAISING_FUNCTION.search(attribute.attr))
    )


def _is_base_class_call(node: ast.AST) -> bool:
    """Return whether `node` calls a base class's method, as an override does to reject input."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    is_super = ast_utils.get_last_name(getattr(node.func.value, "func", node)) == "super"
    return is_super or (bool(node.args) and ast_utils.get_dotted_name(node.args[0]) == "self")


def is_reportable(error: PythonError) -> bool:
    """Return whether `error`, which certainly occurs, is a user error that gets a finding."""
    if not error.traceback or error.is_placeholder:
        return False
    frame, node = error.traceback[0]
    if error.mismatched_function is not None:
        if error.mismatched_function.source.is_user:
            return False
        forwards_keywords = isinstance(node, ast.Call) and any(
            keyword.arg is None for keyword in node.keywords
        )
        is_user_value = bool(error.offending_operands and error.offending_operands[0][1].origins)
        return _is_called_by_user(error) or (forwards_keywords and is_user_value)
    if error.missing:
        return True
    if error.is_implicit and frame.source.is_user and isinstance(node, (ast.Tuple, ast.List)):
        # Unpacking a shape or a returned tuple into the wrong number of targets.
        return bool(error.offending_operands) and handlers.is_error_of_type(error, ValueError)
    if error.is_implicit:
        is_supplied = any(value.origins for _, value in error.offending_operands)
        return is_supplied and (not frame.source.is_user or isinstance(node, ast.Call))
    if _is_unreachable_marker(error.traceback[0]):
        return False
    if any(
        handlers.is_error_of_type(error, kind) for kind in (ImportError, StopIteration, Warning)
    ):
        return False
    return not is_intentional(error)


def _is_called_by_user(error: PythonError) -> bool:
    """Return whether the user's code made the mismatched call, perhaps via a model's wrapper."""
    frame = error.traceback[0].frame
    wrapped = None if frame.function is None else frame.function.slots.get("__wrapped__")
    if frame.source.is_model and wrapped is error.mismatched_function and frame.caller:
        frame = frame.caller
    return frame.source.is_user


def _is_unreachable_marker(step: TracebackEntry) -> bool:
    """Return whether `step` is an unconditional `assert False`, as after a non-returning call."""
    is_false = isinstance(step.node, ast.Assert) and isinstance(step.node.test, ast.Constant)
    function = step.frame.function
    return is_false and function is not None and step.node in ast_utils.get_body(function.node)[1:]


def is_missing_name_error(error: PythonError) -> bool:
    """Return whether `error` concerns a missing name, which multi-version code often expects."""
    return bool(
        error.missing
        or error.mismatched_function is not None
        or handlers.is_error_of_type(error, AttributeError)
    )


def find_unchecked_operand(
    state: InterpreterState, error: PythonError, arguments: Sequence[Argument]
) -> GuardOperand | None:
    """Return a guard operand of `error` that comes from `arguments` unconverted and unchecked."""
    operands = evidence.find_guard_operands(error, all_guards=True)
    undecided = [operand for operand in operands if isinstance(operand.value, Unknown)]
    if any(_is_checked(state, origin) for operand in undecided for origin in operand.origins):
        return None
    for operand in sorted(operands, key=lambda operand: not isinstance(operand.value, Unknown)):
        argument = evidence.find_source_argument(operand, arguments)
        if argument is not None and not _is_converted(argument):
            return operand
    return None


def _is_checked(state: InterpreterState, origin: Origin) -> bool:
    lineage = origin.list_ancestors()
    return any(
        tested in lineage or origin in tested.list_ancestors()
        for tested in state.evidence.test_times
    )


def _is_converted(argument: Argument) -> bool:
    value = argument.value
    if (derived := get_deferred_call(value)) is not None:
        return bool(name_heuristics.CONVERSION_METHOD.fullmatch(derived.method))
    return (
        isinstance(value, Unknown) and value.cls is not None and isinstance(argument.node, ast.Call)
    )
