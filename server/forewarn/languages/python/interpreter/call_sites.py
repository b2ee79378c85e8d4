"""Call expressions: evaluating the callee and the arguments."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.values import Value, merge_origins
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import BoundMethod, Builtin, Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.unknowns import (
    DeferredMethodCall,
    Native,
    ProbableValue,
    Unknown,
    get_deferred_call,
)
from forewarn.languages.python.domain.values import Instance, get_string
from forewarn.languages.python.interpreter import (
    attributes,
    builtin_calls,
    builtin_registry,
    calls,
    containers,
    expressions,
    invalidation,
)
from forewarn.languages.python.interpreter.state import CompiledExpression, InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source

CompiledArguments = Callable[[InterpreterState, Frame], Arguments]


def compile_call(node: ast.Call, source: Source) -> CompiledExpression:
    if isinstance(node.func, ast.Attribute):
        return _compile_method_call(node, node.func, source)
    evaluate_callee = expressions.compile_expression(node.func, source)
    if source.is_user or node.keywords or expressions.has_star(node.args):
        evaluate_arguments = _compile_arguments(node, source)
        return lambda state, frame: calls.evaluate_call(
            state, node, evaluate_callee(state, frame), evaluate_arguments(state, frame)
        )
    count, cost = len(node.args), int(not source.is_model)
    # Most calls have one or two arguments, which need no list of closures.
    leading = [expressions.compile_expression(argument, source) for argument in node.args[:2]]
    evaluate_rest = expressions.compile_expressions(node.args[2:], source) if count > 2 else None
    local = expressions.get_local_name(node.args[0]) if count else ""

    def evaluate_call(state: InterpreterState, frame: Frame) -> Value:
        callee = evaluate_callee(state, frame)
        if count:
            if (first := frame.variables.get(local)) is None:
                first = leading[0](state, frame)
            positional = [first] if count == 1 else [first, leading[1](state, frame)]
            if evaluate_rest is not None:
                positional += evaluate_rest(state, frame)
        else:
            positional = []
        frame.node = node
        if type(callee) is Function:
            return calls.call_function(state, callee, Arguments(positional))
        if type(callee) is Class and callee.host is not None:
            callee = builtin_registry.get_constructor(callee.host)
        if type(callee) is Builtin:
            state.budget.spent += cost
            return builtin_calls.run_builtin(state, callee, positional)
        return calls.call_value(state, callee, Arguments(positional))

    return evaluate_call


def _compile_method_call(
    node: ast.Call, method: ast.Attribute, source: Source
) -> CompiledExpression:
    evaluate_receiver, evaluate_arguments = (
        expressions.compile_expression(method.value, source),
        _compile_arguments(node, source),
    )
    has_fast_path = not source.is_user and not method.attr.startswith("__")
    local, name = expressions.get_local_name(method.value), method.attr

    def evaluate_method_call(state: InterpreterState, frame: Frame) -> Value:
        if (receiver := frame.variables.get(local)) is None:
            receiver = evaluate_receiver(state, frame)
        if has_fast_path:
            frame.node = method
            callee = attributes.get_attribute(state, receiver, name)
        else:
            callee = expressions.evaluate_attribute(state, method, receiver)
        arguments = evaluate_arguments(state, frame)
        if has_fast_path and type(callee) is BoundMethod:
            # No other code holds `arguments` yet.
            arguments.positional.insert(0, callee.receiver)
            frame.node, callee = node, callee.function
            if type(callee) is Function:
                return calls.call_function(state, callee, arguments)
            return calls.call_value(state, callee, arguments)
        if isinstance(callee, Unknown):
            _invalidate_receiver(state, receiver, name)
            return _record_deferred_call(
                state,
                node,
                receiver,
                calls.evaluate_call(state, node, callee, arguments),
                arguments,
            )
        if has_fast_path:
            frame.node = node
            return calls.call_value(state, callee, arguments)
        return calls.evaluate_call(state, node, callee, arguments)

    return evaluate_method_call


def _invalidate_receiver(state: InterpreterState, receiver: Value, method: str) -> None:
    if (
        type(receiver) is Instance
        and receiver.cls.has_opaque_base
        and any(type(base.opaque_base) is Native for base in receiver.cls.mro)
    ):
        invalidation.invalidate_native_arguments(state, [receiver])
    else:
        invalidation.invalidate_reachable(state, [receiver])
    deferred_call = get_deferred_call(receiver)
    if deferred_call is not None and re.fullmatch(r".*[^_]_", method):
        # By convention such a method mutates in place, so the recorded call is stale.
        deferred_call.method = ""


def _record_deferred_call(
    state: InterpreterState, node: ast.Call, receiver: Value, result: Value, arguments: Arguments
) -> Value:
    """Return `result`, with the call recorded if the user made it on an unknown `receiver`."""
    if not (state.frame.source.is_user and isinstance(receiver, Unknown)):
        return result
    deferred_call = DeferredMethodCall(
        receiver, ast_utils.get_last_name(node.func), arguments, result.origins
    )
    if isinstance(result, ProbableValue):
        result.deferred_call = deferred_call
        result.origins = merge_origins(state.frame.source.get_origins(node), result.origins)
    return deferred_call if type(result) is Unknown else result


def _compile_arguments(node: ast.Call, source: Source) -> CompiledArguments:
    names = [keyword.arg for keyword in node.keywords if keyword.arg is not None]
    if expressions.has_star(node.args) or len(names) < len(node.keywords):
        return lambda state, frame: _evaluate_starred_arguments(state, node)
    if not node.args and not names:
        return lambda state, frame: Arguments([])
    evaluate_positional = expressions.compile_expressions(node.args, source)
    if not names:
        return lambda state, frame: Arguments(evaluate_positional(state, frame))
    evaluate_keywords = expressions.compile_expressions(
        [keyword.value for keyword in node.keywords], source
    )
    return lambda state, frame: Arguments(
        evaluate_positional(state, frame),
        dict(zip(names, evaluate_keywords(state, frame))),  # noqa: B905
    )


def _evaluate_starred_arguments(state: InterpreterState, node: ast.Call) -> Arguments:
    positional, complete = expressions.evaluate_elements(state, node.args)
    keywords: dict[str, Value] = {}
    has_unknown_keywords = False
    for keyword in node.keywords:
        value = expressions.evaluate_expression(state, keyword.value)
        if keyword.arg is not None:
            keywords[keyword.arg] = value
            continue
        entries = containers.unpack_mapping(state, value)
        has_unknown_keywords = has_unknown_keywords or not entries.complete
        for key, item in entries.known.values():
            name = get_string(key)
            if name is None or name in keywords:
                raise AnalysisAborted
            keywords[name] = item
    return Arguments(positional, keywords, not complete, has_unknown_keywords)
