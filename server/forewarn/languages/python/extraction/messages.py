"""Builds the message templates of an expression, with placeholders for run-time values."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, product
from operator import methodcaller

from forewarn.base.types import Template
from forewarn.languages.python.extraction.formats import (
    FormatField,
    parse_brace_format,
    parse_percent_format,
)
from forewarn.languages.python.extraction.origins import (
    ExpressionContext,
    Origin,
    OriginTracer,
    SourceExpression,
)
from forewarn.languages.python.syntax.ast_utils import get_last_name

MAX_TEMPLATES = 32
MAX_LENGTH = 4000
_MAX_PLACEHOLDERS = 40
_MAX_PLACEHOLDER_LENGTH = 60
_MAX_NESTING = 60
# A field with more alternatives than this stays a placeholder.
_MAX_FIELD_TEMPLATES = 6
# With this much literal text around it, a field is a detail and not the message itself.
_MIN_MESSAGE_LENGTH = 20
_STRIP_METHODS = frozenset({"strip", "lstrip", "rstrip"})
_DEDENT_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "dedent": textwrap.dedent,
    "cleandoc": inspect.cleandoc,
}
# Functions that preserve the words of their argument.
_WRAPPERS = frozenset({"str", "_", "gettext", "gettext_lazy", "fill", "indent", "filldedent"})
_NON_MESSAGE_FUNCTIONS = frozenset({"len", "type", "repr", "sorted", "list", "tuple", "set"})
# Represents a placeholder while a template is stripped or dedented.
_SENTINEL = "\0"

Templates = list[Template]


def create_literal(text: str) -> Templates:
    return [Template((text[:MAX_LENGTH],))]


def create_placeholder(name: str) -> Templates:
    return [Template(("", ""), (name if len(name) <= _MAX_PLACEHOLDER_LENGTH else "...",))]


def measure_literals(template: Template) -> int:
    return sum(map(len, template.literals))


def concatenate_alternatives(pieces: Iterable[Templates]) -> Templates:
    """Return every concatenation of one template from each of `pieces`."""
    chosen, combination_count = [], 1
    for piece in pieces:
        if combination_count * len(piece) > MAX_TEMPLATES:
            piece = create_placeholder("...")
        chosen.append(piece)
        combination_count *= len(piece)
    return [_concatenate_templates(parts) for parts in product(*chosen)]


def _concatenate_templates(parts: Iterable[Template]) -> Template:
    literals, placeholders, length = [""], list[str](), 0
    for part in parts:
        if length > MAX_LENGTH or len(placeholders) > _MAX_PLACEHOLDERS:
            if literals[-1]:
                literals.append("")
                placeholders.append("...")
            break
        literals[-1] += part.literals[0]
        literals += part.literals[1:]
        placeholders += part.placeholders
        length += measure_literals(part)
    return Template(tuple(literals), tuple(placeholders))


def deduplicate_templates(templates: Iterable[Template]) -> Templates:
    by_literals: dict[tuple[str, ...], Template] = {}
    for text in templates:
        by_literals.setdefault(text.literals, text)
    return list(by_literals.values())[:MAX_TEMPLATES]


class TemplateBuilder:
    """Builds the templates of one site's expressions."""

    def __init__(self, tracer: OriginTracer) -> None:
        self._tracer = tracer
        self._nesting = 0
        # A message that grows under several conditions would otherwise take exponential time.
        self._cache: dict[tuple[ast.expr, int], tuple[ExpressionContext, Templates]] = {}

    def build_templates(self, node: ast.expr, context: ExpressionContext) -> Templates:
        """Return the templates of `node`. An unresolved one yields a placeholder named after it."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return create_literal(node.value)
        templates = self.build_from_origins(self._tracer.find_origins(node, context))
        named = [
            text
            if any(text.literals) or not text.placeholders
            else _create_named_placeholder(node, context)[0]
            for text in (deduplicate_templates(templates) if len(templates) > 1 else templates)
        ]
        return deduplicate_templates(named) if len(named) > 1 else named

    def build_from_origins(self, origins: Iterable[Origin]) -> Templates:
        templates: Templates = []
        for origin in origins:
            templates += (
                self._build_cached(origin)
                if isinstance(origin, SourceExpression)
                else create_placeholder("...")
            )
        return templates

    def _build_cached(self, expression: SourceExpression) -> Templates:
        key = expression.node, id(expression.context.arguments)
        if key not in self._cache:
            if self._nesting > _MAX_NESTING or not self._tracer.consume_step():
                return create_placeholder("...")
            self._nesting += 1
            self._cache[key] = (
                expression.context,
                self._build_expression(*expression) or create_placeholder("..."),
            )
            self._nesting -= 1
        return self._cache[key][1]

    def _build_expression(self, node: ast.expr, context: ExpressionContext) -> Templates:
        match node:
            case ast.Constant(str(text)):
                return create_literal(text)
            case ast.JoinedStr(values):
                return self._build_f_string(values, context)
            case ast.BinOp(_, ast.Add(), _):
                return concatenate_alternatives(
                    self.build_templates(operand, context) for operand in _flatten_addition(node)
                )
            case ast.BinOp(left, ast.Mod(), right):
                return self._build_formatted(
                    left, parse_percent_format, _index_percent_arguments(right), context
                )
            case ast.Call(ast.Attribute(text, "format"), arguments, keywords):
                values_by_key = _index_arguments(arguments) | {
                    k.arg: k.value for k in keywords if k.arg
                }
                return self._build_formatted(text, parse_brace_format, values_by_key, context)
            case ast.Call(ast.Attribute(text, "format_map")):
                return self._build_formatted(text, parse_brace_format, {}, context)
            case ast.Call(ast.Attribute(ast.Constant(str(separator)), "join"), [items]):
                return self._build_joined(separator, items, context)
            case ast.Call(ast.Attribute(text, method), []) if method in _STRIP_METHODS:
                return _transform_templates(
                    self.build_templates(text, context), getattr(str, method)
                )
            case ast.Call(ast.Attribute(text, method), [ast.Constant(str(chars))]) if (
                method in _STRIP_METHODS
            ):
                return _transform_templates(
                    self.build_templates(text, context),
                    methodcaller(method, chars.replace(_SENTINEL, "")),
                )
            case ast.Call(function, [text, *_]) if get_last_name(function) in _DEDENT_FUNCTIONS:
                return _transform_templates(
                    self.build_templates(text, context), _DEDENT_FUNCTIONS[get_last_name(function)]
                )
            case ast.Call(function, [text, *_]) if get_last_name(function) in _WRAPPERS:
                return self.build_templates(text, context)
        return []

    def _build_f_string(self, values: list[ast.expr], context: ExpressionContext) -> Templates:
        literal_length = sum(
            len(str(part.value)) for part in values if isinstance(part, ast.Constant)
        )
        pieces = []
        for value in values:
            if not isinstance(value, ast.FormattedValue):
                pieces.append(self.build_templates(value, context))
            elif value.format_spec or value.conversion not in (-1, ord("s")):
                pieces.append(_create_named_placeholder(value.value, context))
            else:
                pieces.append(self._build_field(value.value, context, literal_length))
        return concatenate_alternatives(pieces)

    def _build_field(
        self, node: ast.expr, context: ExpressionContext, literal_length: int
    ) -> Templates:
        if isinstance(node, ast.Call) and get_last_name(node.func) in _NON_MESSAGE_FUNCTIONS:
            return _create_named_placeholder(node, context)
        if literal_length < _MIN_MESSAGE_LENGTH:
            return self.build_templates(node, context)
        previous, self._tracer.follows_imports = self._tracer.follows_imports, False
        templates = self.build_templates(node, context)
        self._tracer.follows_imports = previous
        return (
            templates
            if len(templates) <= _MAX_FIELD_TEMPLATES
            else _create_named_placeholder(node, context)
        )

    def _build_formatted(
        self,
        pattern: ast.expr,
        split: Callable[[str, count[int]], Iterator[str | FormatField]],
        arguments: Mapping[int | str, ast.expr],
        context: ExpressionContext,
    ) -> Templates:
        def iter_pieces(template: Template) -> Iterator[Templates]:
            positions = count()
            for text, name in zip(template.literals, (*template.placeholders, None), strict=True):
                for part in split(text, positions):
                    if isinstance(part, str):
                        yield create_literal(part)
                    elif (argument := arguments.get(part.key)) is None:
                        yield create_placeholder(f"{part.key}{part.accessor}")
                    elif part.is_plain:
                        yield self._build_field(argument, context, measure_literals(template))
                    else:
                        yield create_placeholder(
                            _create_named_placeholder(argument, context)[0].placeholders[0]
                            + part.accessor
                        )
                if name is not None:
                    yield create_placeholder(name)

        return deduplicate_templates(
            t
            for template in self.build_templates(pattern, context)
            for t in concatenate_alternatives(iter_pieces(template))
        )

    def _build_joined(
        self, separator: str, items: ast.expr, context: ExpressionContext
    ) -> Templates:
        """Return the templates of `separator.join(items)`, for literal or appended `items`."""
        appended = context.scope.bindings.get(f"{get_last_name(items)}.append", [])[:MAX_TEMPLATES]
        templates: Templates = []
        for origin in self._tracer.find_origins(items, context):
            if not isinstance(origin, SourceExpression):
                templates += create_placeholder("...")
            elif isinstance(origin.node, ast.List | ast.Tuple) and origin.node.elts:
                parts = [
                    self.build_templates(element, origin.context)
                    for element in origin.node.elts[:_MAX_PLACEHOLDERS]
                ]
                spaced = [piece for part in parts for piece in (create_literal(separator), part)][
                    1:
                ]
                templates += concatenate_alternatives(
                    [*spaced, create_placeholder("...")] if appended else spaced
                )
        for statement, block, value in appended:
            if isinstance(value, ast.expr):
                item = self.build_templates(value, context.move_to(statement, block))
                sentences = [text for text in item if measure_literals(text) >= _MIN_MESSAGE_LENGTH]
                templates += concatenate_alternatives(
                    [create_placeholder("..."), sentences, create_placeholder("...")]
                ) + create_placeholder("...")
        return deduplicate_templates(templates)


def _create_named_placeholder(node: ast.expr, context: ExpressionContext) -> Templates:
    """Return a placeholder named after `node`, or after the caller's argument for a parameter."""
    while isinstance(node, ast.Name) and context.arguments:
        argument = context.arguments.get(node.id)
        if not isinstance(argument, SourceExpression) or isinstance(argument.node, ast.Constant):
            break
        node, context = argument
    return create_placeholder(_format_expression(node))


def _format_expression(node: ast.expr) -> str:
    # Not sliced from the source: before Python 3.12, positions inside an f-string are unreliable.
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name() | ast.Attribute() | ast.Call() as owner, name):
            return f"{_format_expression(owner)}.{name}"
        case ast.Call(ast.Name("str" | "repr"), [argument], []):
            return _format_expression(argument)
        case ast.Call(ast.Name(function), [argument], []):
            return f"{function}({_format_expression(argument)})"
        case ast.Call(ast.Attribute() as method, [], []):
            return f"{_format_expression(method)}()"
        case ast.Subscript(
            ast.Name() | ast.Attribute() as owner, ast.Constant() | ast.Name() as index
        ):
            return f"{_format_expression(owner)}[{_format_expression(index)}]"
    try:
        return repr(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
    except ValueError:
        return "..."


def _flatten_addition(node: ast.expr) -> list[ast.expr]:
    operands = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        operands.append(node.right)
        node = node.left
    return [node, *reversed(operands)]


def _index_arguments(arguments: list[ast.expr]) -> dict[int | str, ast.expr]:
    has_starred = any(isinstance(argument, ast.Starred) for argument in arguments)
    return {} if has_starred else dict(enumerate(arguments))


def _index_percent_arguments(node: ast.expr) -> dict[int | str, ast.expr]:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
    return _index_arguments(node.elts if isinstance(node, ast.Tuple) else [node])


def _transform_templates(templates: Templates, transform: Callable[[str], str]) -> Templates:
    return [
        Template(
            tuple(transform(_SENTINEL.join(text.literals)).split(_SENTINEL)), text.placeholders
        )
        if not any(_SENTINEL in part for part in text.literals)
        else text
        for text in templates
    ]
