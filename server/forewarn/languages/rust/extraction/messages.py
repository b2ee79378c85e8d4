"""Extracts message templates from the source text that builds them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from forewarn.base.types import Template
from forewarn.languages.rust.syntax.formats import (
    COMPARISON_ASSERTS,
    PANIC_MACROS,
    parse_format_string,
    parse_string_literal,
)

STRING = r"""r(?P<hashes>\#*)".*?"(?P=hashes)|"(?:[^"\\]|\\.)*\""""
_STRUCTURE = re.compile(STRING + r"|'(?:[^'\\]|\\.)'|//[^\n]*|::<[^()]*>|[(\[{,}\])]", re.DOTALL)
_MESSAGE = re.compile(
    r"\b(?:format|format_args|anyhow|eyre|format_err)\s*!\s*[({]|" + STRING, re.DOTALL
)
_NAMED_ARGUMENT = re.compile(r"(\w+)\s*=(?!=)\s*(.*)", re.DOTALL)
_INTEGER_COMPARISON = re.compile(r"\blen\b|[<>]=? \d+$")
_NEGATED_OPERATORS = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_STRING_MACRO = re.compile(r"(concat|stringify)\s*!\s*\(")

# Literal text, or a 1-tuple with the expression of a placeholder.
Piece = str | tuple[str]


def collapse_whitespace(code: str) -> str:
    return " ".join(code.split())


def split_arguments(code: str, start: int) -> tuple[list[str], int]:
    """Return the arguments that begin at `start`, and the offset after the closing bracket."""
    parts, part, depth = [], "", 0
    for match in _STRUCTURE.finditer(code, start):
        token = match[0]
        if token.startswith("//"):
            part, start = part + code[start : match.start()], match.end()
        elif token in "([{":
            depth += 1
        elif token in ")]}" and depth:
            depth -= 1
        elif token in ")]}," and not depth:
            parts.append((part + code[start : match.start()]).strip())
            part, start = "", match.end()
            if token != ",":
                break
    return [argument for argument in parts if argument], start


def build_template(pieces: Iterable[Piece]) -> Template:
    literals, placeholders = [""], []
    for piece in pieces:
        if isinstance(piece, str):
            literals[-1] += piece
        else:
            placeholders.append(collapse_whitespace(piece[0]))
            literals.append("")
    return Template(tuple(literals), tuple(placeholders))


def _evaluate_string(code: str) -> str | None:
    """Return the value of a literal or a `concat!`. Non-literal parts become placeholders."""
    if match := _STRING_MACRO.match(code):
        parts, _ = split_arguments(code, match.end())
        texts = (_evaluate_string(part) if match[1] == "concat" else None for part in parts)
        return "".join("{_}" if text is None else text for text in texts)
    return parse_string_literal(code) if code.endswith(('"', "#")) else None


def parse_format_arguments(arguments: list[str]) -> list[Piece]:
    text = _evaluate_string(arguments[0]) if arguments else ""
    if text is None:
        return extract_message(arguments[0]) or [(arguments[0],)]
    values: dict[int | str, str] = dict(enumerate(arguments[1:]))
    for index, argument in enumerate(arguments[1:]):
        if match := _NAMED_ARGUMENT.fullmatch(argument):
            values[index] = values[match[1]] = match[2]
    return [
        piece if isinstance(piece, str) else (values.get(piece.argument, str(piece.argument)),)
        for piece in parse_format_string(text)
    ]


def extract_message(code: str) -> list[Piece]:
    """Return the first format string or string literal in the expression `code`."""
    match = _MESSAGE.search(code)
    if not match:
        return []
    if match[0].endswith(("(", "{")):
        return parse_format_arguments(split_arguments(code, match.end())[0])
    return [parse_string_literal(match[0]) or ""]


def build_panic_message(macro: str, arguments: list[str]) -> list[Piece]:
    if macro in PANIC_MACROS:
        prefix, default_message = PANIC_MACROS[macro]
        return [prefix, *parse_format_arguments(arguments)] if arguments else [default_message]
    if operator := COMPARISON_ASSERTS.get(macro):
        left, right, *rest = [*arguments, "", ""][: max(len(arguments), 2)]
        custom_message: list[Piece] = [": ", *parse_format_arguments(rest)] if rest else []
        head = f"assertion `left {operator} right` failed"
        return [head, *custom_message, "\n  left: ", (left,), "\n right: ", (right,)]
    return (
        parse_format_arguments(arguments[1:])
        if arguments[1:]
        else [f"assertion failed: {collapse_whitespace(''.join(arguments))}"]
    )


def negate_condition(condition: str) -> str:
    condition = collapse_whitespace(condition)
    if re.fullmatch(r"[\w.:$]+(\([^()]*\))?", condition):
        return f"!{condition}"
    if re.fullmatch(r"![\w.:$]+(\([^()]*\))?", condition):
        return condition[1:]
    if let_match := re.fullmatch(r"let (.+?) = ([^&]+)", condition):
        return f"!matches!({let_match[2]}, {let_match[1]})"
    comparison = re.fullmatch(r"([^=!&|<>]+) ([=!<>]=|[<>]) ([^=!&|<>]+)", condition)
    # A float ordering cannot be inverted, as NaN fails both comparisons.
    if comparison and (comparison[2] in ("==", "!=") or _INTEGER_COMPARISON.search(condition)):
        return f"{comparison[1]} {_NEGATED_OPERATORS[comparison[2]]} {comparison[3]}"
    return f"!({condition})"
