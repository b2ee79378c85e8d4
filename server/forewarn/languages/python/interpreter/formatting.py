"""Converts values to strings. An unknown part is rendered as an ellipsis."""

from __future__ import annotations

import ast
import re
import string
from collections.abc import Iterable, Sequence

from forewarn.absint.values import Value, collect_origins
from forewarn.languages.python.domain import host_values
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import BoundMethod, Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import Dict, List, Set, Tuple
from forewarn.languages.python.domain.unknowns import PartialString, Unknown
from forewarn.languages.python.domain.values import Const, Instance, get_string, unwrap_payload
from forewarn.languages.python.domain.views import View
from forewarn.languages.python.interpreter import (
    attributes,
    calls,
    classes,
    containers,
    expressions,
    folding,
)
from forewarn.languages.python.interpreter.state import InterpreterState

ELLIPSIS = "…"
MAX_SHOWN_ITEMS = 40
MAX_NESTING = 4
_PERCENT = re.compile(r"%(?:\((\w+)\))?([-#0 +]*\d{0,3}(?:\.\d{1,3})?)([a-zA-Z%])")
_BOUNDED_SPEC = re.compile(r"\D*\d{0,3}(\D+\d{0,3})?\D*")


def get_display_text(value: Value) -> str:
    """Return the text of the string `value`, with `ELLIPSIS` for each unknown part."""
    known = get_string(value)
    return (
        known if known is not None else value.text if isinstance(value, PartialString) else ELLIPSIS
    )


def concatenate_strings(parts: Sequence[Value | str], *, exact: bool = True) -> Value:
    values = [part for part in parts if not isinstance(part, str)]
    text = "".join(part if isinstance(part, str) else get_display_text(part) for part in parts)
    if len(text) > host_values.MAX_STRING_LENGTH:
        return PartialString(text[:200] + ELLIPSIS, collect_origins(values))
    is_known = exact and all(get_string(value) is not None for value in values)
    return (Const if is_known else PartialString)(text, collect_origins(values))


def to_string(
    state: InterpreterState, value: Value, conversion: str = "s", depth: int = 0
) -> Value:
    """Return `str(value)`, or `repr(value)` if `conversion` is "r"."""
    if isinstance(value, Const):
        return folding.fold_constant(
            state, lambda: (str if conversion == "s" else repr)(value.value), value
        )
    if isinstance(value, PartialString):
        return value if conversion == "s" else concatenate_strings(["'", value, "'"])
    if isinstance(value, Instance):
        return _format_instance(state, value, conversion, depth)
    if isinstance(value, Class):
        prefix = "" if value.module == "builtins" else f"{value.module}."
        return (PartialString if value.host is None else Const)(
            f"<class '{prefix}{value.name}'>", ()
        )
    if depth < MAX_NESTING and (text := _format_container(state, value, depth + 1)) is not None:
        text.origins = text.origins or value.origins
        return text
    return PartialString(ELLIPSIS, value.origins)


def _format_instance(
    state: InterpreterState, instance: Instance, conversion: str, depth: int
) -> Value:
    arguments = instance.slots.get("args")
    is_error = issubclass(classes.get_host_base(instance.cls), BaseException)
    for name in ("__str__", "__repr__")[conversion != "s" :]:
        method = attributes.find_special_method(state, instance, name)
        if isinstance(method, BoundMethod) and isinstance(method.function, Function):
            # A library's `__str__` or `__repr__` is expensive, and rarely affects a branch.
            if not (is_error or method.function.source.is_model or instance.payload is not None):
                return PartialString(ELLIPSIS, instance.origins)
            result = calls.call_value(state, method, Arguments([]))
            return (
                result
                if get_string(result) is not None or isinstance(result, PartialString)
                else PartialString(ELLIPSIS, ())
            )
        if method is not None:
            return PartialString(ELLIPSIS, instance.origins)
        if is_error and name == "__str__" and isinstance(arguments, Tuple):
            return _format_error(state, instance, arguments)
        if name == "__str__" and get_string(instance) is not None:
            return unwrap_payload(instance)
    if instance.payload is None:
        return PartialString(ELLIPSIS, instance.origins)
    return to_string(state, instance.payload, conversion, depth)


def _format_error(state: InterpreterState, error: Instance, arguments: Tuple) -> Value:
    host = classes.get_host_base(error.cls)
    if len(arguments.items) == 1:
        return to_string(state, arguments.items[0], "r" if issubclass(host, KeyError) else "s")
    if not arguments.items:
        return Const("")
    return concatenate_strings(
        [to_string(state, arguments)], exact=not issubclass(host, OSError | UnicodeError)
    )


def _format_container(state: InterpreterState, value: Value, depth: int) -> Value | None:
    def format_items(opening: str, items: Iterable[Sequence[Value]], closing: str) -> Value:
        state.budget.consume_step()
        parts: list[Value | str] = []
        for count, item in enumerate(items):
            if count == MAX_SHOWN_ITEMS:
                return concatenate_strings([opening, *parts, ", " + ELLIPSIS, closing], exact=False)
            key, *rest = (to_string(state, element, "r", depth) for element in item)
            parts += [", " if parts else "", key, ": " if rest else "", *rest]
        return concatenate_strings(
            [opening, *parts, closing], exact=not isinstance(value, (Set, View))
        )

    if isinstance(value, Tuple):
        return format_items("(", zip(value.items), ",)" if len(value.items) == 1 else ")")
    if isinstance(value, List) and value.items is not None:
        return format_items("[", zip(value.items), "]")
    entries = containers.get_entries(value)
    if not entries.complete:
        return None
    if isinstance(value, Dict):
        return format_items("{", entries.known.values(), "}")
    if isinstance(value, View) and value.kind == "keys":
        return format_items("dict_keys([", (pair[:1] for pair in entries.known.values()), "])")
    if isinstance(value, Set) and entries.known:
        return format_items("{", (pair[:1] for pair in entries.known.values()), "}")
    return None


def format_field(
    state: InterpreterState, value: Value, conversion: str | None, spec: str | None
) -> Value:
    """Format `value` as one replacement field. `spec` is None if it is unknown."""
    if conversion:
        value = to_string(state, value, "s" if conversion == "s" else "r")
    if spec == "":
        is_custom = isinstance(
            attributes.find_special_method(state, value, "__format__"), BoundMethod
        )
        return concatenate_strings([to_string(state, value)], exact=not is_custom)
    inner = unwrap_payload(value)
    if spec is not None and isinstance(inner, Const) and _BOUNDED_SPEC.fullmatch(spec):
        return folding.fold_constant(state, lambda: format(inner.value, spec), inner)
    state.evidence.opaque_operation_count += 1
    return PartialString(ELLIPSIS, value.origins)


def evaluate_f_string(state: InterpreterState, node: ast.JoinedStr) -> Value:
    parts: list[Value | str] = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = expressions.evaluate_expression(state, part.value)
            spec = (
                get_string(expressions.evaluate_expression(state, part.format_spec))
                if part.format_spec
                else ""
            )
            conversion = chr(part.conversion) if part.conversion > 0 else None
            parts.append(format_field(state, value, conversion, spec))
        elif isinstance(part, ast.Constant):
            parts.append(str(part.value))
    result = concatenate_strings(parts)
    result.origins = result.origins or state.frame.source.get_origins(node)
    return result


def format_percent(state: InterpreterState, template: Value, operand: Value) -> Value:
    text, inner = get_display_text(template), unwrap_payload(operand)
    if isinstance(inner, Unknown) and inner.cls is None and text.count("%") > 1:
        state.evidence.opaque_operation_count += 1
        return PartialString(
            _PERCENT.sub(ELLIPSIS, get_display_text(template)), collect_origins((template, operand))
        )
    values = list(inner.items) if isinstance(inner, Tuple) else [operand]
    keywords = containers.get_entries(inner).known
    parts: list[Value | str] = []
    position = 0
    for field in _PERCENT.finditer(text):
        parts.append(text[position : field.start()])
        position = field.end()
        if field[3] == "%":
            parts.append("%")
            continue
        if field[1]:
            value = keywords[field[1]][1] if field[1] in keywords else Unknown()
        else:
            value = values.pop(0) if values else Unknown()
        parts.append(_format_percent_field(state, field[2], field[3], value))
    is_exact = "%" not in _PERCENT.sub("", text) and (bool(keywords) or not values)
    is_exact = is_exact and get_string(template) is not None
    state.evidence.opaque_operation_count += not is_exact
    return concatenate_strings([*parts, text[position:]], exact=is_exact)


def _format_percent_field(state: InterpreterState, flags: str, kind: str, value: Value) -> Value:
    if kind in "sra":
        value, kind = to_string(state, value, "s" if kind == "s" else "r"), "s"
    inner = unwrap_payload(value)
    if isinstance(inner, Const):
        return folding.fold_constant(state, lambda: f"%{flags}{kind}" % (inner.value,), inner)
    state.evidence.opaque_operation_count += 1
    return value if isinstance(value, PartialString) else PartialString(ELLIPSIS, value.origins)


def format_template(
    state: InterpreterState, template: Value, /, *positional: Value, **keywords: Value
) -> Value:
    """Implement `str.format`."""
    try:
        fields = list(string.Formatter().parse(get_display_text(template)))
    except ValueError:
        return state.create_unknown(template)
    parts: list[Value | str] = []
    automatic = iter(range(len(fields)))
    for literal, field, spec, conversion in fields:
        parts.append(literal)
        if field is None:
            continue
        first, *path = (field or str(next(automatic))).split(".")
        is_positional = first.isdecimal() and int(first) < len(positional)
        value = positional[int(first)] if is_positional else keywords.get(first)
        value = state.create_unknown() if value is None else value
        for name in path:
            value = (
                attributes.get_attribute(state, value, name) if name.isidentifier() else Unknown()
            )
        is_spec_known = not {"{", ELLIPSIS} & set(spec or "")
        parts.append(format_field(state, value, conversion, spec if is_spec_known else None))
    return concatenate_strings(parts, exact=get_string(template) is not None)
