"""The condition under which a statement raises, as readable source text."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import islice

from forewarn.languages.python.extraction.scopes import Block, ParsedModule, StatementPosition

MAX_CONDITIONS = 8
_MAX_LENGTH = 400
# Excludes ordering comparisons, whose negations differ for NaN and for sets.
_NEGATED_OPERATORS = {
    ast.Eq: "!=",
    ast.NotEq: "==",
    ast.Is: "is not",
    ast.IsNot: "is",
    ast.In: "not in",
    ast.NotIn: "in",
}
_LOW_PRECEDENCE_NODES = (ast.BoolOp, ast.IfExp, ast.NamedExpr, ast.Lambda, ast.Compare)

# The text, and whether it needs parentheses as an operand of `and`.
_Condition = tuple[str, bool]


def format_guard(position: StatementPosition) -> str:
    """Join the conditions enclosing `position`, outermost first. Excess outer ones become `...`."""
    inner_first = list(islice(_iter_conditions(position), MAX_CONDITIONS + 1))
    if len(inner_first) == 1:
        return inner_first[0][0]
    kept: list[str] = []
    for text, needs_parentheses in inner_first:
        if kept and (len(kept) == MAX_CONDITIONS or sum(map(len, kept)) + len(text) > _MAX_LENGTH):
            kept.append("...")
            break
        kept.append(f"({text})" if needs_parentheses else text)
    return " and ".join(reversed(kept))


def _iter_conditions(position: StatementPosition) -> Iterator[_Condition]:
    statement, block = position
    module = block.scope.module
    if isinstance(statement, ast.Assert):
        if not isinstance(statement.test, ast.Constant):
            yield _format_negation(statement.test, module)
    elif not isinstance(block.owner, ast.If) or block.body is block.owner.orelse:
        # A raise that ends a block is often guarded by the early exits above it.
        for earlier in reversed(block.body):
            if (
                isinstance(earlier, ast.If)
                and earlier.lineno < statement.lineno
                and isinstance(earlier.body[-1], ast.Return | ast.Continue)
            ):
                yield _format_negation(earlier.test, module)
    for enclosing in block.iter_enclosing():
        yield from _iter_entry_conditions(enclosing, module)


def _iter_entry_conditions(block: Block, module: ParsedModule) -> Iterator[_Condition]:
    owner, clause = block.owner, block.clause
    if isinstance(owner, ast.If):
        yield (_format_condition if block.body is owner.body else _format_negation)(
            owner.test, module
        )
    elif isinstance(clause, ast.ExceptHandler):
        caught = module.format_source(clause.type) if clause.type else "an exception"
        yield f"{caught} was caught", False
    elif isinstance(owner, ast.Match) and clause:
        subject = module.format_source(owner.subject)
        if clause.guard:
            yield _format_condition(clause.guard, module)
        if not (isinstance(clause.pattern, ast.MatchAs) and clause.pattern.pattern is None):
            yield f"{subject} matches {module.format_source(clause.pattern)}", False
        elif not clause.guard:
            yield f"{subject} matches no other case", False
    elif isinstance(owner, ast.While) and not isinstance(owner.test, ast.Constant):
        yield (_format_condition if block.body is owner.body else _format_negation)(
            owner.test, module
        )
    elif isinstance(owner, ast.For | ast.AsyncFor) and block.body is owner.orelse:
        yield f"the loop over {module.format_source(owner.iter)} ends without a break", False


def _format_condition(test: ast.expr, module: ParsedModule) -> _Condition:
    needs_parentheses = isinstance(test, ast.IfExp | ast.NamedExpr) or (
        isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or)
    )
    return module.format_source(test), needs_parentheses


def _format_negation(test: ast.expr, module: ParsedModule) -> _Condition:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _format_condition(operand, module)
        case ast.Compare(left, [operator], [right]) if type(operator) in _NEGATED_OPERATORS:
            opposite = _NEGATED_OPERATORS[type(operator)]
            return (
                f"{_format_operand(left, module)} {opposite} {_format_operand(right, module)}",
                False,
            )
    return f"not {_format_operand(test, module)}", False


def _format_operand(node: ast.expr, module: ParsedModule) -> str:
    text = module.format_source(node)
    return f"({text})" if isinstance(node, _LOW_PRECEDENCE_NODES) else text
