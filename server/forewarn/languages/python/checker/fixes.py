"""Proposes edits that may remove a finding. Re-evaluating the file later verifies each one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from forewarn.absint.values import Origin, Value
from forewarn.base.types import Edit, Fix, Location, Span
from forewarn.checker.misspellings import find_correction
from forewarn.languages.python.checker import evidence, fix_context
from forewarn.languages.python.checker.evidence import Argument, GuardOperand
from forewarn.languages.python.checker.exclusive_arguments import (
    EXCLUSIVE_MESSAGE,
    propose_removals,
)
from forewarn.languages.python.domain.errors import PythonError, Suggestion, TracebackEntry
from forewarn.languages.python.domain.values import Const
from forewarn.languages.python.interpreter import handlers
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.modules import exports
from forewarn.languages.python.syntax.source import Source

_STRING_LITERAL = re.compile(r"""([rRuU]?(["']))([^"'\\\n]*)\2""")
_QUOTED = re.compile(r"""["'`]([\w .+-]+)["'`]""")
_SUCCESSOR = re.compile(r"\bUse `(?:\w+\.)?(\w+)` instead\.?\Z")
# The module or built-in with which a template starts, as in `torch.tensor({})`.
_LEADING_GLOBAL = re.compile(r"\w+(?=[.(])")
_NEEDS_NO_BRACKETS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript)


@dataclass(frozen=True, slots=True)
class FixProposer:
    state: InterpreterState
    source: Source
    arguments: Sequence[Argument]
    error: PythonError
    operands: Sequence[GuardOperand]
    message: str

    def __iter__(self) -> Iterator[Fix]:
        """Yield the fixes, most probable first."""
        for suggestion in self.error.suggestions:
            yield from self._propose_suggestion(suggestion)
        if self.error.missing:
            yield from self._propose_rename(*self.error.missing, self.error.traceback[0])
            return
        if fixes := list(self._propose_module_attribute()):
            yield from fixes
            return
        if not self.error.suggestions:
            yield from self._propose_spellings()
        if EXCLUSIVE_MESSAGE.search(self.message):
            yield from propose_removals(self.source, self.error, self.arguments, self.operands)

    def _create_fix(self, title: str, *replacements: tuple[Span, str], is_safe: bool) -> Fix:
        edits = tuple(Edit(Location(self.source.path, span), text) for span, text in replacements)
        return Fix(title, edits, "safe" if is_safe else "unsafe")

    def _match_literal(self, origin: Origin) -> re.Match[str] | None:
        if origin.location.path != self.source.path:
            return None
        return _STRING_LITERAL.fullmatch(self.source.lines.get_text(origin.location.span))

    def _is_shared(self, literal: Span) -> bool:
        """Return whether an edit of `literal` may affect other code than the failing calls."""
        calls = [
            self.source.get_span(node)
            for frame, node in self.error.traceback
            if frame.source is self.source
        ]
        return fix_context.has_other_readers(self.source, literal, calls)

    def _propose_spellings(self) -> Iterator[Fix]:
        """Propose corrections from the strings that the library compared or quoted in `message`."""
        origins = (
            o for operand in self.operands for o in evidence.collect_origins(operand.value, 1)
        )
        for origin in dict.fromkeys(origins):
            literal, compared = (
                self._match_literal(origin),
                self.state.evidence.compared_strings.get(origin, {}),
            )
            # If the library accepts this option, the error has another cause.
            if literal is None or literal[3] in compared:
                continue
            options = {*compared, *_QUOTED.findall(self.message)}
            usable = (o for o in options if len(o) > 1 and not set(o) & set("\"'\\\n"))
            is_lookup = handlers.is_error_of_type(self.error, KeyError)
            labels = {option for option in options if compared.get(option, is_lookup)}
            if correction := find_correction(literal[3], usable, labels):
                span, text = origin.location.span, f"{literal[1]}{correction.option}{literal[2]}"
                is_safe = correction.applicability == "safe" and not self._is_shared(span)
                title = f"Change {literal[0]} to {text}"
                yield self._create_fix(title, (span, text), is_safe=is_safe)

    def _propose_module_attribute(self) -> Iterator[Fix]:
        """Rename an attribute that a module's `__getattr__` rejects."""
        frame, node = self.error.traceback[0].frame, self.error.traceback[-1].node
        function = frame.function
        if function is None or function.name != "__getattr__" or function.owner is not None:
            return
        if not isinstance(node, ast.Attribute) or len(self.error.traceback) != 2:
            return
        existing_names = exports.list_public_names(frame.module)
        # Any other message explains a removal, and a removed name is not a misspelling.
        if self.message.endswith(f"has no attribute {node.attr!r}"):
            yield from self._propose_rename(node.attr, existing_names, self.error.traceback[-1])
        elif (successor := _SUCCESSOR.search(self.message)) and successor[1] in existing_names:
            replacement = _get_attribute_span(self.source.get_span(node), node.attr), successor[1]
            yield self._create_fix(
                f"Change {node.attr} to {successor[1]}", replacement, is_safe=True
            )

    def _propose_rename(
        self, name: str, existing_names: Sequence[str], step: TracebackEntry
    ) -> Iterator[Fix]:
        correction = find_correction(name, existing_names)
        if correction is None or any(a.name == correction.option for a in self.arguments):
            return
        new_name, is_safe = correction.option, correction.applicability == "safe"
        frame, node = step
        keywords = [a.keyword for a in self.arguments if a.keyword and a.name == name]
        if keywords:
            span = self.source.get_span(keywords[0])
            span = replace(span, end_line=span.line, end_column=span.column + len(name))
        elif isinstance(node, ast.Attribute) and frame.source is self.source:
            span = _get_attribute_span(self.source.get_span(node), name)
            # A class may accept a function's arguments and do something else: `nn.ReLU(x)`.
            is_class_for_function = (
                name.islower() and new_name[0].isupper() and not new_name.isupper()
            )
            is_safe = is_safe and not is_class_for_function
        else:
            return
        yield self._create_fix(f"Change {name} to {new_name}", (span, new_name), is_safe=is_safe)

    def _propose_suggestion(self, suggestion: Suggestion) -> Iterator[Fix]:
        if suggestion.value is None:
            yield from self._propose_method(suggestion)
        elif "{}" not in suggestion.template and (fix := self._replace_literal(suggestion)):
            yield fix
        elif argument := self._find_argument(suggestion.value):
            yield from self._rewrite_argument(suggestion, argument)

    def _propose_method(self, suggestion: Suggestion) -> Iterator[Fix]:
        # The user's innermost call must be of the model itself, with no library code between.
        frame, call = next(step for step in self.error.traceback if not step.frame.source.is_model)
        function = self.error.traceback[0].frame.function
        if frame.source is not self.source or not isinstance(call, ast.Call) or function is None:
            return
        if not isinstance(call.func, ast.Attribute) or call.func.attr != function.name:
            return
        if self._is_module_attribute(call.func):
            return
        # An unsafe method may return a copy where this one returns a view.
        if suggestion.is_safe or not fix_context.is_mutated(
            self.source, call, through_aliases=True
        ):
            span = _get_attribute_span(self.source.get_span(call.func), call.func.attr)
            replacement = span, suggestion.template
            yield self._create_fix(suggestion.title, replacement, is_safe=suggestion.is_safe)

    def _replace_literal(self, suggestion: Suggestion) -> Fix | None:
        """Edit the string literal at its origin, since a variable may also hold other values."""
        value, new = suggestion.value, _STRING_LITERAL.fullmatch(suggestion.template)
        if new is None or not isinstance(value, Const) or len(value.origins) != 1:
            return None
        old, span = self._match_literal(value.origins[0]), value.origins[0].location.span
        if old is None or old[3] != value.value:
            return None
        is_safe = suggestion.is_safe and not self._is_shared(span)
        return self._create_fix(suggestion.title, (span, old[1] + new[3] + old[2]), is_safe=is_safe)

    def _rewrite_argument(self, suggestion: Suggestion, argument: Argument) -> Iterator[Fix]:
        node, value, template = argument.node, argument.value, suggestion.template
        if leading := _LEADING_GLOBAL.match(template):
            spelling = fix_context.resolve_global(self.source, leading[0], node)
            if spelling is None:
                return
            template = spelling + template[leading.end() :]
        # The user's function may also use the argument in operations that do not fail.
        is_direct = sum(step.frame.source.is_user for step in self.error.traceback) == 1
        is_sole_value = _is_same_value(value, suggestion.value) and not argument.is_alternative
        is_safe = suggestion.is_safe and is_direct and is_sole_value
        if template == "int({})" and not _is_whole_number(value):
            # A computed value such as `0.8 * count` is meant to be truncated; a literal is not.
            if self._is_literal_fraction(value):
                return
            is_safe = False
        prefix, placeholder, suffix = template.partition("{}")
        if not placeholder:
            # Replacing a variable would discard the other values that it may have.
            is_safe = is_safe and (
                isinstance(node, ast.Constant) or self._is_module_attribute(node)
            )
            yield self._create_fix(
                suggestion.title, (self.source.get_span(node), prefix), is_safe=is_safe
            )
        elif not fix_context.is_mutated(self.source, node):
            replacements = self._wrap_argument(argument, prefix, suffix)
            yield self._create_fix(suggestion.title, *replacements, is_safe=is_safe)

    def _is_module_attribute(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Attribute) or not isinstance(node.value, ast.Name):
            return False
        return node.value.id in fix_context.get_imported_names(self.source.tree)

    def _is_literal_fraction(self, value: Value) -> bool:
        if not isinstance(value, Const) or not isinstance(value.value, float):
            return False
        locations = [o.location for o in value.origins if o.location.path == self.source.path]
        literals = [self.source.lines.get_text(location.span) for location in locations]
        return not 1 <= abs(value.value) < float("inf") or repr(value.value) in literals

    def _wrap_argument(
        self, argument: Argument, prefix: str, suffix: str
    ) -> list[tuple[Span, str]]:
        """Return the replacements that put `prefix` and `suffix` around `argument`."""
        span, text = self.source.get_span(argument.node), self.source.get_segment(argument.node)
        if not prefix and not isinstance(argument.node, _NEEDS_NO_BRACKETS):
            before = self.source.lines.get_line(span.line)[: span.column - 1]
            after = self.source.lines.get_line(span.end_line)[span.end_column - 1 :]
            is_operand = argument.is_receiver or not isinstance(
                self.error.traceback[-1].node, ast.Call
            )
            if is_operand and before.endswith("(") and after.startswith(")"):
                span, text = replace(span, end_column=span.end_column + 1), text + ")"
            else:
                prefix, suffix = "(", ")" + suffix
        if span.line == span.end_line:
            return [(span, prefix + text + suffix)]
        # Insertions preserve the line endings inside the expression.
        start = Span(span.line, span.column, span.line, span.column)
        end = Span(span.end_line, span.end_column, span.end_line, span.end_column)
        return [(start, prefix), (end, suffix)] if prefix else [(end, suffix)]

    def _find_argument(self, value: Value) -> Argument | None:
        """Return the argument, receiver or operand of the reported call that supplied `value`."""
        explicit_arguments = [
            argument
            for argument in self.arguments
            if not isinstance(argument.node, ast.Starred)
            and (argument.keyword or not argument.name)
        ]
        identical = [argument for argument in explicit_arguments if argument.value is value]
        related = [
            a for a in explicit_arguments if value.origins and a.value.origins == value.origins
        ]
        return next(iter(identical or related), None)


def _is_same_value(first: Value, second: Value | None) -> bool:
    if isinstance(first, Const) and isinstance(second, Const):
        return bool(first.value == second.value)
    return first is second


def _is_whole_number(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, float) and value.value.is_integer()


def _get_attribute_span(span: Span, name: str) -> Span:
    return replace(span, line=span.end_line, column=span.end_column - len(name))
