"""Formats values as a program would print them, with a placeholder for each unknown part."""

from __future__ import annotations

import math
import re

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.control_flow import ProgramError, Unreachable
from forewarn.absint.truth import MAYBE, YES
from forewarn.languages.rust.domain.arithmetic import round_float
from forewarn.languages.rust.domain.values import (
    Bool,
    MutableReference,
    Number,
    Seq,
    SharedReference,
    StringValue,
    Struct,
    Value,
)
from forewarn.languages.rust.interpreter import calls
from forewarn.languages.rust.interpreter.budget_policy import STEPS_PER_FORMAT
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics.items import RecordItem
from forewarn.languages.rust.syntax.formats import parse_format_string, parse_string_literal

_PLACEHOLDER = "_"
_MAX_ITEMS = 24
_MAX_DEPTH = 8
_FIRST_STRING = re.compile(r'r(#*)".*?"\1|"(?:[^"\\]|\\.)*"', re.DOTALL)


def format_value(state: InterpreterState, value: Value, *, debug: bool) -> str | None:
    limit, call, summary = state.budget.limit, state.call, state.summary
    state.budget.grant_steps(STEPS_PER_FORMAT)
    state.call = state.summary = None
    try:
        return _ValueFormatter(state).format_with_spec(value, "?" if debug else "", 0)
    finally:
        state.budget.limit, state.call, state.summary = limit, call, summary


def _format_float(value: Number, spec: str) -> str:
    number = value.value
    if math.isnan(number) or math.isinf(number):
        return "NaN" if math.isnan(number) else str(number)
    if precision := re.search(r"\.(\d{1,2})", spec):
        return f"{number:.{precision[1]}f}"
    candidates = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    text = repr(
        next(
            (candidate for candidate in candidates if round_float(candidate, value.type) == number),
            number,
        )
    )
    return text if "?" in spec else text.removesuffix(".0")


def _quote_text(text: str, quote: str) -> str:
    escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", "\\n")
    return quote + escaped + quote


class _ValueFormatter:
    def __init__(self, state: InterpreterState) -> None:
        self._state = state

    def format_with_spec(self, value: Value, spec: str, depth: int) -> str | None:
        value, debug = self._state.memory.strip_references(value), "?" in spec
        if depth > _MAX_DEPTH:
            return None
        if isinstance(value, Number):
            if value.type.head == "char":
                return _quote_text(chr(int(value.value)), "'") if debug else chr(int(value.value))
            return (
                _format_float(value, spec) if isinstance(value.value, float) else str(value.value)
            )
        if isinstance(value, Bool) and value.truth is not MAYBE:
            return "true" if value.truth is YES else "false"
        if isinstance(value, StringValue):
            text = value.text if value.text is not None else self._format_pieces(value, depth)
            return _quote_text(text, '"') if debug and text is not None else text
        if isinstance(value, Seq) and value.items is not None:
            formatted = [self._format_part(item, depth) for item in value.items[:_MAX_ITEMS]]
            return f"[{', '.join(formatted + ['..'] * (value.length > _MAX_ITEMS))}]"
        return self._format_struct(value, spec, depth) if isinstance(value, Struct) else None

    def _format_part(self, value: Value, depth: int) -> str:
        return self.format_with_spec(value, "?", depth + 1) or _PLACEHOLDER

    def _format_pieces(self, text: StringValue, depth: int) -> str | None:
        parts = []
        for piece in text.pieces:
            formatted = (
                piece
                if isinstance(piece, str)
                else self.format_with_spec(piece.value, piece.spec, depth + 1)
            )
            parts.append(
                f"{{{piece.source_range.text}}}"
                if formatted is None and not isinstance(piece, str)
                else formatted or ""
            )
        return "".join(parts) if parts else None

    def _format_struct(self, value: Struct, spec: str, depth: int) -> str | None:
        record, get_part = value.record, self._state.memory.get_part
        if value.type.is_standard("Box", "Arc", "Rc", "NonZero"):
            return self.format_with_spec(get_part(value, "0"), spec, depth + 1)
        if value.type.is_standard("Range", "RangeInclusive"):
            dots = ".." if value.type.is_standard("Range") else "..="
            return dots.join(
                self._format_part(get_part(value, end), depth) for end in ("start", "end")
            )
        if (
            record
            and "?" not in spec
            and (message := self._format_error_attribute(value, record, depth))
        ):
            return message
        if record and (
            "?" not in spec
            or "Debug" not in record.data_type.derived_traits - record.data_type.custom_derives
        ):
            output = self._format_with_impl(value, "Debug" if "?" in spec else "Display", depth)
            return output or (f"{record.name} {{ .. }}" if "?" in spec else None)
        names = list(record.fields if record else value.fields)
        formatted = [self._format_part(get_part(value, name), depth) for name in names]
        name = record.name if record else ""
        if names and not names[0].isdecimal():
            fields = ", ".join(
                f"{field}: {text}" for field, text in zip(names, formatted, strict=True)
            )
            return f"{name} {{ {fields} }}"
        return f"{name}({', '.join(formatted)})" if formatted or not name else name

    def _format_error_attribute(self, value: Struct, record: RecordItem, depth: int) -> str | None:
        """Return the message from thiserror's `#[error(...)]` on `record`."""
        attribute = record.attributes.get_arguments("error") or ""
        if attribute == "transparent" and record.fields:
            return self.format_with_spec(
                self._state.memory.get_part(value, next(iter(record.fields))), "", depth + 1
            )
        match = _FIRST_STRING.match(attribute)
        parts = []
        for piece in parse_format_string(parse_string_literal(match[0]) or "") if match else ():
            if isinstance(piece, str):
                parts.append(piece)
            else:
                argument = self._state.memory.get_part(value, str(piece.argument))
                parts.append(
                    self.format_with_spec(argument, piece.spec, depth + 1)
                    or f"{{{piece.argument}}}"
                )
        return "".join(parts)

    def _format_with_impl(self, value: Struct, trait: str, depth: int) -> str | None:
        state = self._state
        type = state.get_standard_type("fmt", "Formatter")
        sink = MutableReference(state.memory.allocate_temporary(StringValue(None, type)), type)
        try:
            calls.call_trait(state, "fmt", trait, "fmt", value.type, [SharedReference(value), sink])
        except (ProgramError, Unreachable, AnalysisAborted):
            return None
        output = state.memory.read_place(sink.place)
        return self._format_pieces(output, depth) if isinstance(output, StringValue) else None
