"""Calls that pass a message to a helper that raises it, such as `check(ok, "too long")`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from forewarn.languages.python.extraction.modules import ModuleCache
from forewarn.languages.python.extraction.origins import (
    ExpressionContext,
    MethodReference,
    OriginTracer,
    SourceExpression,
)
from forewarn.languages.python.extraction.partial_parsing import HELPER_WORDS
from forewarn.languages.python.extraction.scopes import LexicalScope, StatementPosition
from forewarn.languages.python.syntax.ast_utils import get_last_name

_MAX_HELPERS = 3
_MESSAGE_NAME = re.compile(r"msg|message", re.IGNORECASE)
_CALL_STATEMENTS = frozenset({ast.Expr, ast.Assign, ast.Return})


def may_pass_message(position: StatementPosition) -> bool:
    """Prefilter `position` cheaply, since following a call may require parsing another module."""
    call = _get_call(position[0])
    if call is None or not _is_helper(get_last_name(call.func)):
        return False
    with suppress(RecursionError):
        return any(map(_is_message_like, _list_arguments(call)))
    return False


@lru_cache(maxsize=4096)
def _is_helper(name: str) -> bool:
    return any(word in name for word in HELPER_WORDS)


def find_helper_raises(
    position: StatementPosition, modules: ModuleCache
) -> Iterator[ExpressionContext]:
    """Yield the raises that receive the message of the call at `position`, with arguments bound."""
    yield from _follow_helper_call(ExpressionContext(position), OriginTracer(modules), _MAX_HELPERS)


def _follow_helper_call(
    context: ExpressionContext, tracer: OriginTracer, max_depth: int
) -> Iterator[ExpressionContext]:
    call = _get_call(context.position[0])
    assert call
    for callee in tracer.find_origins(call.func, context):
        if not (
            isinstance(callee, MethodReference)
            or (isinstance(callee, LexicalScope) and callee.is_function)
        ):
            continue
        callee_context = tracer.enter_call(callee, SourceExpression(call, context))
        message_parameters = {
            name
            for name, argument in (callee_context.arguments or {}).items()
            if isinstance(argument, SourceExpression) and _is_message_argument(argument)
        }
        for statement, block in callee_context.scope.statements if message_parameters else ():
            if isinstance(statement, ast.Raise | ast.Assert):
                if (
                    _may_vary(statement)
                    and tracer.consume_step()
                    and tracer.can_run(block, callee_context)
                ):
                    yield callee_context.move_to(statement, block)
            elif (
                max_depth > 1
                and (nested_call := _get_call(statement))
                and any(
                    get_last_name(argument) in message_parameters
                    for argument in _list_arguments(nested_call)
                )
            ):
                yield from _follow_helper_call(
                    callee_context.move_to(statement, block), tracer, max_depth - 1
                )


def _may_vary(statement: ast.Raise | ast.Assert) -> bool:
    match statement:
        case ast.Raise(None | ast.Call(_, [ast.Constant()])) | ast.Assert(_, None | ast.Constant()):
            return False
    return True


def _is_message_argument(argument: SourceExpression) -> bool:
    forwarded = (argument.context.arguments or {}).get(get_last_name(argument.node))
    return (
        _is_message_argument(forwarded)
        if isinstance(forwarded, SourceExpression)
        else (_is_message_like(argument.node))
    )


def _get_call(statement: ast.stmt) -> ast.Call | None:
    value = statement.value if type(statement) in _CALL_STATEMENTS else None  # type: ignore[attr-defined]
    return value if type(value) is ast.Call else None


def _list_arguments(call: ast.Call) -> list[ast.expr]:
    return call.args + [keyword.value for keyword in call.keywords] if call.keywords else call.args


def _is_message_like(node: ast.expr) -> bool:
    kind = type(node)
    if kind is ast.Name:
        return bool(_MESSAGE_NAME.search(get_last_name(node)))
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and " " in node.value.strip()
    if isinstance(node, ast.JoinedStr):
        return any(map(_is_message_like, node.values))
    if isinstance(node, ast.Tuple):
        return any(map(_is_message_like, node.elts))
    if isinstance(node, ast.Lambda):
        return _is_message_like(node.body)
    if isinstance(node, ast.BinOp):
        return _is_message_like(node.right) or _is_message_like(node.left)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr == "format" and _is_message_like(node.func.value)
    return False
