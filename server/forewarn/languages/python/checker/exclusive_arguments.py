"""Proposes alternative fixes for a call that passes mutually exclusive arguments."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from forewarn.base.types import Edit, Fix, Location, Span
from forewarn.languages.python.checker import evidence
from forewarn.languages.python.checker.evidence import Argument, GuardOperand
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.values import Const
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source

EXCLUSIVE_MESSAGE = re.compile(
    r"exclusive|\bboth\b|together|same time|simultaneous|\beither\b|(only|exactly|at most) one"
    r"|combin|not be (used|specified|given|set) (with|when|if)|incompatible",
    re.IGNORECASE,
)


def propose_removals(
    source: Source,
    error: PythonError,
    arguments: Sequence[Argument],
    operands: Sequence[GuardOperand],
) -> Iterator[Fix]:
    supplied = (evidence.find_source_argument(operand, arguments) for operand in operands)
    conflicting = list({argument.node: argument for argument in supplied if argument}.values())
    if len(conflicting) < 2:
        return
    # Flags come first: they indicate the user's intent less than a constructed object does.
    for argument in sorted(conflicting, key=lambda argument: not _is_flag(argument)):
        if argument.keyword is None:
            continue
        keyword_text = source.get_segment(argument.keyword)
        implied = _find_implied_keywords(error, argument, arguments)
        if not implied:
            location = Location(source.path, _include_comma(source, argument.keyword))
            yield Fix(f"Remove {keyword_text}", (Edit(location, ""),))
        elif expansion := _format_keywords(error, implied):
            edit = Edit(source.get_location(argument.keyword), expansion)
            yield Fix(f"Replace {keyword_text} with {expansion}", (edit,))


def _is_flag(argument: Argument) -> bool:
    return isinstance(argument.value, Const) and isinstance(argument.value.value, bool)


def _find_implied_keywords(
    error: PythonError, flag: Argument, arguments: Sequence[Argument]
) -> dict[str, ast.expr]:
    """Return the keywords that the library sets under `if flag:` and `arguments` do not pass.

    Removing a flag that is shorthand for several keywords would drop those too.
    """
    function = error.traceback[0].frame.function
    if function is None or not _is_flag(flag):
        return {}
    implied = {}
    for branch in ast_utils.walk_tree(function.node):
        if isinstance(branch, ast.If) and ast_utils.get_dotted_name(branch.test) == flag.name:
            for statement in branch.body:
                match statement:
                    case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=str(name)))]):
                        implied[name] = statement.value
    passed_names = {argument.name for argument in arguments}
    return {name: value for name, value in implied.items() if name not in passed_names}


def _format_keywords(error: PythonError, keywords: dict[str, ast.expr]) -> str | None:
    """Format `keywords`, whose values are library globals, as source for the user's call."""
    library_frame, call = error.traceback[0].frame, error.traceback[-1].node
    if len(error.traceback) != 2 or not isinstance(call, ast.Call):
        return None
    module = (
        ast_utils.get_dotted_name(call.func.value) if isinstance(call.func, ast.Attribute) else None
    )
    is_function = library_frame.function is not None and library_frame.function.owner is None
    formatted = []
    for name, value in keywords.items():
        if not (module and is_function and isinstance(value, ast.Name) and value.id.isupper()):
            return None
        formatted.append(f"{name}={module}.{value.id}")
    return ", ".join(formatted)


def _include_comma(source: Source, keyword: ast.keyword) -> Span:
    lines, span = source.lines, source.get_span(keyword)
    start, end = (
        lines.get_offset(span.line, span.column),
        lines.get_offset(span.end_line, span.end_column),
    )
    after = re.compile(r"\s*,[ \t]*").match(lines.text, end)
    # A comma on an earlier line may be in a comment, and a trailing comma is valid.
    before = re.search(r",[ \t]*\Z", lines.get_line(span.line)[: span.column - 1])
    if after:
        end = after.end()
        starts_line = not lines.get_line(span.line)[: span.column - 1].strip()
        if starts_line and lines.text.startswith("\n", end):
            start, end = start - span.column + 1, end + 1
    elif before:
        start -= len(before[0])
    return Span(*lines.get_position(start), *lines.get_position(end))
