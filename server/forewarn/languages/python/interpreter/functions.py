"""Defining functions, and binding a call's arguments to their parameters."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import NoReturn

from forewarn.absint.undo_log import Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Function, MethodWrapper
from forewarn.languages.python.domain.classes import TUPLE
from forewarn.languages.python.domain.containers import Dict, Entries, Tuple
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE
from forewarn.languages.python.domain.unknowns import ProbableValue, Unknown
from forewarn.languages.python.domain.values import Const
from forewarn.languages.python.interpreter import calls, expressions, invalidation, statements
from forewarn.languages.python.interpreter.state import CompiledStatement, InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.source import Source

_IMPLICIT_WRAPPERS = {
    "__new__": staticmethod,
    "__init_subclass__": classmethod,
    "__class_getitem__": classmethod,
}


_get_name = attrgetter("arg")


@dataclass(slots=True)
class Signature:
    positional: tuple[str, ...]
    keyword_only: tuple[str, ...]
    by_keyword: frozenset[str]
    star: str | None
    double_star: str | None
    # The number of variables that it binds.
    parameter_count: int


@ast_utils.cache_on_node
def get_signature(node: FunctionNode) -> Signature:
    arguments = node.args
    return Signature(
        tuple(map(_get_name, arguments.posonlyargs + arguments.args)),
        tuple(map(_get_name, arguments.kwonlyargs)),
        frozenset(map(_get_name, arguments.args + arguments.kwonlyargs)),
        arguments.vararg.arg if arguments.vararg else None,
        arguments.kwarg.arg if arguments.kwarg else None,
        len(ast_utils.list_parameters(arguments)),
    )


class CompiledFunction:
    """The facts about a function's syntax that each call needs, computed once."""

    __slots__ = ("body", "is_async", "is_generator", "signature")

    def __init__(self, node: FunctionNode, source: Source) -> None:
        self.signature = get_signature(node)
        self.is_generator = ast_utils.is_generator(node)
        self.is_async = isinstance(node, ast.AsyncFunctionDef)
        self.body: CompiledStatement
        if isinstance(node, ast.Lambda):
            self.body = _compile_lambda_body(node.body, source)
        else:
            self.body = statements.compile_block(node.body, source)


def compile_function(node: FunctionNode, source: Source) -> CompiledFunction:
    compiled = node.__dict__["_compiled"] = CompiledFunction(node, source)
    return compiled


def _compile_lambda_body(node: ast.expr, source: Source) -> CompiledStatement:
    code = expressions.compile_expression(node, source)

    def evaluate_body(state: InterpreterState, frame: Frame) -> Value:
        frame.node = node
        return code(state, frame)

    return evaluate_body


def find_closure(frame: Frame | None) -> Frame | None:
    """Return the nearest non-module frame that a function defined in `frame` can read."""
    while frame is not None and frame.is_class_body:
        frame = frame.parent
    if frame is None or frame.cursor is not None or frame.variables is frame.module.slots:
        return None
    return frame


def create_function(state: InterpreterState, node: FunctionNode) -> Function:
    frame, signature = state.frame, get_signature(node)
    default_nodes = [
        *zip(reversed(signature.positional), reversed(node.args.defaults), strict=False),
        *zip(signature.keyword_only, node.args.kw_defaults, strict=True),
    ]
    defaults = {
        name: expressions.evaluate_expression(state, default)
        for name, default in default_nodes
        if default is not None
    }
    name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
    function = Function(node, name, frame.source, frame.module, find_closure(frame), defaults)
    function.owner = frame.owner
    if node.lineno in frame.source.unparsed_statements:
        function.slots[STATE] = CLOBBERED
    if frame.is_checked and state.observers:
        state.observers.declarations.record_function(function)
    return function


def define_function(
    state: InterpreterState, outline: ast.FunctionDef | ast.AsyncFunctionDef
) -> Value:
    node = state.frame.source.load_definition(outline)
    decorators = [
        expressions.evaluate_expression(state, expression) for expression in node.decorator_list
    ]
    result: Value = create_function(state, node)
    for decorator, decorator_node in zip(
        reversed(decorators), reversed(node.decorator_list), strict=True
    ):
        decorated = _apply_decorator(state, decorator_node, decorator, result)
        # An opaque decorator may change the arguments, so the wrapped function is only probable.
        result = ProbableValue(result) if isinstance(decorated, Unknown) else decorated
    if (
        state.frame.is_class_body
        and node.name in _IMPLICIT_WRAPPERS
        and isinstance(result, Function)
    ):
        return MethodWrapper(result, _IMPLICIT_WRAPPERS[node.name])
    return result


def _apply_decorator(
    state: InterpreterState, node: ast.expr, decorator: Value, function: Value
) -> Value:
    arguments = Arguments([function])
    return expressions.evaluate_operation(
        state, node, [function], lambda: calls.call_value(state, decorator, arguments)
    )


def bind_arguments(
    state: InterpreterState,
    function: Function,
    signature: Signature,
    arguments: Arguments,
    variables: Store,
) -> None:
    names, positional = signature.positional, arguments.positional
    count = len(positional)
    # For so few items, this is faster than `zip`.
    index, bound_count = 0, count if count <= len(names) else len(names)
    while index < bound_count:
        variables[names[index]] = positional[index]
        index += 1
    has_unknown_arguments = arguments.has_unknown_positional or arguments.has_unknown_keywords
    if (
        count == bound_count == signature.parameter_count
        and not arguments.keywords
        and not has_unknown_arguments
    ):
        return
    if signature.star is not None:
        extra = positional[len(names) :]
        if arguments.has_unknown_positional:
            invalidation.invalidate_reachable(state, extra)
        variables[signature.star] = (
            Unknown((), TUPLE) if arguments.has_unknown_positional else Tuple(extra)
        )
    elif len(positional) > len(names):
        _reject_extra_arguments(state, function, names, positional)
    extra_keywords: dict[Hashable, tuple[Value, Value]] = {}
    for name, value in arguments.keywords.items():
        if name in signature.by_keyword:
            if name in variables:
                _raise_signature_error(
                    state, function, f"got multiple values for argument {name!r}", (name, value)
                )
            variables[name] = value
        elif signature.double_star is None:
            _raise_signature_error(
                state, function, f"got an unexpected keyword argument {name!r}", (name, value)
            )
        else:
            extra_keywords[name] = (Const(name), value)
    if signature.double_star is not None:
        variables[signature.double_star] = Dict(
            Entries(extra_keywords, not arguments.has_unknown_keywords)
        )
    if not has_unknown_arguments:
        for name, default in function.defaults.items():
            if name not in variables:
                variables[name] = default
    if has_unknown_arguments or len(variables) < signature.parameter_count:
        _bind_missing_arguments(state, function, arguments, variables)


def _reject_extra_arguments(
    state: InterpreterState, function: Function, names: tuple[str, ...], positional: list[Value]
) -> NoReturn:
    required_count = sum(name not in function.defaults for name in names)
    takes = (
        f"from {required_count} to {len(names)}" if required_count < len(names) else str(len(names))
    )
    plural, verb = "" if takes == "1" else "s", "was" if len(positional) == 1 else "were"
    text = f"takes {takes} positional argument{plural} but {len(positional)} {verb} given"
    _raise_signature_error(state, function, text, ("", positional[len(names)]))


def _bind_missing_arguments(
    state: InterpreterState, function: Function, arguments: Arguments, variables: Store
) -> None:
    signature, defaults = get_signature(function.node), function.defaults
    if arguments.has_unknown_positional or arguments.has_unknown_keywords:
        state.evidence.opaque_operation_count += 1
    for kind, names, may_be_passed in (
        (
            "positional",
            signature.positional,
            arguments.has_unknown_positional or arguments.has_unknown_keywords,
        ),
        ("keyword-only", signature.keyword_only, arguments.has_unknown_keywords),
    ):
        missing = []
        for name in names:
            if name in variables:
                continue
            if may_be_passed:
                variables[name] = Unknown()
            elif name in defaults:
                variables[name] = defaults[name]
            else:
                missing.append(repr(name))
        if missing:
            *leading, last = missing
            listed = (
                f"{', '.join(leading)}{',' * (len(leading) > 1)} and {last}" if leading else last
            )
            text = f"missing {len(missing)} required {kind} argument{'s' * bool(leading)}: {listed}"
            _raise_signature_error(state, function, text, None)


def _raise_signature_error(
    state: InterpreterState,
    function: Function,
    message: str,
    offending_operand: tuple[str, Value] | None,
) -> NoReturn:
    owner = f"{function.owner.name}." if function.owner is not None else ""
    error = state.create_implicit_error(TypeError, f"{owner}{function.name}() {message}")
    error.mismatched_function = function
    error.offending_operands = [offending_operand] if offending_operand else []
    if offending_operand and "unexpected keyword" in message:
        error.missing = (offending_operand[0], sorted(get_signature(function.node).by_keyword))
    raise error
