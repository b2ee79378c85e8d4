"""Expands `macro_rules!`: matches a call against the rules and transcribes the first match."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from forewarn.languages.rust.syntax.parsing import SourceRange
from forewarn.languages.rust.syntax.tokens import HygieneMark, Token, flatten_tokens

MAX_TOKENS = 200_000
_LITERAL = re.compile(r"""\d|[bcr]*#*"|b?'.+'$|true$|false$""", re.DOTALL)
_ANGLE_DEPTH_CHANGES = {"<": 1, "<<": 2, ">": -1, ">>": -2}
_NOT_AN_EXPRESSION = frozenset({",", ";", "=>", "=", "@", ":", ".", "$", "+", ">", "?", "%", "let"})
_INFIX = frozenset({"as", "else", "in"})
_PREFIX = _INFIX | {"if", "match", "mut", "move", "return", "break", "while", "for", "let"}
_PREFIX |= {"async", "raw", "const", "dyn", "ref", "unsafe"}


class ExpansionError(Exception):
    """No rule matches, or the output exceeds a limit."""


@dataclass(slots=True)
class _Fragment:
    kind: str
    tokens: Sequence[Token]


@dataclass(slots=True)
class _Variable:
    name: str
    kind: str


@dataclass(slots=True)
class _Repetition:
    parts: list[_Part]
    separator: Token | None
    operator: str
    names: set[str]


@dataclass(slots=True)
class _Group:
    token: Token
    parts: list[_Part]


_Part: TypeAlias = "Token | _Variable | _Repetition | _Group"
_Bindings: TypeAlias = "dict[str, _Fragment | list[_Bindings]]"


class MacroRules:
    def __init__(self, body: Sequence[Token]) -> None:
        groups = [token.inner for token in body if token.inner is not None]
        self._rules = [
            (_compile_matcher(pattern), output)
            for pattern, output in zip(groups[::2], groups[1::2], strict=False)
        ]

    def expand_call(
        self, tokens: Sequence[Token], defining_unit: object, call_site: SourceRange | None
    ) -> list[Token]:
        for pattern, output in self._rules:
            bindings: _Bindings = {}
            if _match_parts(pattern, tokens, 0, bindings) == len(tokens):
                return _Transcriber(defining_unit, call_site).transcribe_tokens(output, bindings)
        raise ExpansionError


def _parse_repetition_suffix(
    tokens: Sequence[Token], position: int
) -> tuple[Token | None, str, int]:
    """Return the separator and operator after `$(...)`, and the index that follows them."""
    texts = [token.text for token in tokens[position : position + 2]] + ["", ""]
    if texts[0] in ("*", "+", "?") and not (texts[0] == "+" and texts[1] in ("*", "+")):
        return None, texts[0], position + 1
    if not texts[1]:
        raise ExpansionError
    return tokens[position], texts[1], position + 2


def _compile_matcher(tokens: Sequence[Token]) -> list[_Part]:
    parts: list[_Part] = []
    position = 0
    while position < len(tokens):
        token, rest = tokens[position], tokens[position + 1 : position + 4]
        position += 1
        if token.text == "$" and rest and rest[0].inner is not None:
            separator, operator, position = _parse_repetition_suffix(tokens, position + 1)
            inner = _compile_matcher(rest[0].inner)
            parts.append(
                _Repetition(inner, separator, operator, _collect_metavariables(rest[0].inner))
            )
        elif token.text == "$" and len(rest) == 3 and rest[1].text == ":":
            parts.append(_Variable(rest[0].text, rest[2].text))
            position += 3
        elif token.inner is not None:
            parts.append(_Group(token, _compile_matcher(token.inner)))
        else:
            parts.append(token)
    return parts


def _collect_metavariables(tokens: Sequence[Token]) -> set[str]:
    """Return the names of the metavariables in `tokens`, at any depth."""
    lists = [tokens, *(token.inner for token in flatten_tokens(tokens) if token.inner)]
    pairs = (pair for sequence in lists for pair in itertools.pairwise(sequence))
    return {name.text for sigil, name in pairs if sigil.text == "$" and name.inner is None}


def _match_parts(
    parts: list[_Part], tokens: Sequence[Token], position: int, bindings: _Bindings
) -> int:
    """Match `parts` against `tokens` from `position`. Return the end index, or -1."""
    for part in parts:
        if isinstance(part, _Repetition):
            position = _match_repetition(part, tokens, position, bindings)
        elif isinstance(part, _Variable):
            end = _find_fragment_end(part.kind, tokens, position)
            bindings[part.name] = _Fragment(part.kind, tokens[position:end])
            position = end if end > position or part.kind == "vis" else -1
        elif position == len(tokens):
            return -1
        elif isinstance(part, _Group):
            inner = tokens[position].inner or []
            is_match = tokens[position].text == part.token.text
            position = (
                position + 1
                if is_match and _match_parts(part.parts, inner, 0, bindings) == len(inner)
                else -1
            )
        else:
            position = position + 1 if tokens[position].text == part.text else -1
        if position < 0:
            return -1
    return position


def _match_repetition(
    part: _Repetition, tokens: Sequence[Token], position: int, bindings: _Bindings
) -> int:
    iterations: list[_Bindings] = []
    while position < len(tokens) and not (iterations and part.operator == "?"):
        start = position
        if iterations and part.separator:
            if tokens[position].text != part.separator.text:
                break
            start += 1
        iteration: _Bindings = {}
        end = _match_parts(part.parts, tokens, start, iteration)
        if end <= start:
            break
        iterations.append(iteration)
        position = end
    bindings.update(dict.fromkeys(part.names, iterations))
    return position if iterations or part.operator != "+" else -1


def _find_fragment_end(kind: str, tokens: Sequence[Token], position: int) -> int:
    """Return the end index of the `kind` fragment at `position`.

    Rust restricts the tokens that may follow each kind, so no parsing is needed.
    """
    if position == len(tokens):
        return position
    text = tokens[position].text
    if scan := _SCANNERS.get(kind):
        return scan(tokens, position)
    if kind == "vis":
        restricted = position + 1 < len(tokens) and tokens[position + 1].text == "("
        return position + (text == "pub") * (1 + restricted)
    if kind == "literal" and text == "-":
        return (
            end
            if (end := _find_fragment_end(kind, tokens, position + 1)) > position + 1
            else position
        )
    matches_by_kind = {
        "tt": True,
        "ident": tokens[position].is_word and text != "_",
        "literal": bool(_LITERAL.match(text)),
        "block": text == "{",
        "lifetime": text.startswith("'"),
    }
    return position + matches_by_kind.get(kind, False)


def find_expression_end(tokens: Sequence[Token], position: int) -> int:
    if tokens[position].text in _NOT_AN_EXPRESSION:
        return position
    angle_depth, in_closure, in_type, after_operand, previous = 0, False, False, False, ""
    for index in range(position, len(tokens)):
        token = tokens[index]
        text = token.text
        operand = token.is_word or bool(_LITERAL.match(text))
        if angle_depth or (text == "<" and (in_type or not after_operand)):
            angle_depth = max(angle_depth + _ANGLE_DEPTH_CHANGES.get(text, 0), 0)
        elif text == "|" and (in_closure or not after_operand):
            in_closure = not in_closure
        elif in_closure:
            pass
        elif (
            text in (",", ";", "=>", "@")
            or (text == ":" and not previous.startswith("'"))
            or (operand and after_operand and text not in _INFIX)
        ):
            return index
        in_type = text == "as" or (in_type and (operand or text == "::"))
        after_operand = (operand and text not in _PREFIX) or token.inner is not None or text == "?"
        previous = text
    return len(tokens)


def _find_type_end(tokens: Sequence[Token], position: int) -> int:
    angle_depth, after_name = 0, False
    for index in range(position, len(tokens)):
        token = tokens[index]
        text = token.text
        if text in _ANGLE_DEPTH_CHANGES:
            angle_depth += _ANGLE_DEPTH_CHANGES[text]
            if angle_depth < 0:
                return index
        elif not angle_depth:
            continues_type = text in ("::", "->", "+", "!") or (
                text == "(" and tokens[index - 1].is_word
            )
            starts_type = (
                token.is_word or text in ("&", "&&", "*", "(", "[") or text.startswith("'")
            )
            if not (continues_type and index > position) and (
                after_name or not (starts_type or text in ("::", "!"))
            ):
                return index
        ends_name = token.is_word or token.inner is not None or text in (">", ">>")
        after_name = ends_name and text not in ("mut", "const", "dyn", "impl", "unsafe")
    return len(tokens)


def _create_scanner(*stops: str) -> Callable[[Sequence[Token], int], int]:
    def find_stop_token(tokens: Sequence[Token], position: int) -> int:
        return next(
            (i for i in range(position, len(tokens)) if tokens[i].text in stops), len(tokens)
        )

    return find_stop_token


def _find_item_end(tokens: Sequence[Token], position: int) -> int:
    to_semicolon = False
    for index in range(position, len(tokens)):
        text = tokens[index].text
        if text in ("use", "static", "type", "const", "fn", "impl", "trait"):
            to_semicolon = text not in ("fn", "impl", "trait")
        elif text == ";" or (text == "{" and not to_semicolon):
            return index + 1
    return position


_SCANNERS: dict[str, Callable[[Sequence[Token], int], int]] = {
    "expr": find_expression_end,
    "expr_2021": find_expression_end,
    "ty": _find_type_end,
    "path": _find_type_end,
    "pat": _create_scanner("=>", ",", "=", "if", "in", ";"),
    "pat_param": _create_scanner("=>", ",", "=", "if", "in", ";", "|"),
    "stmt": _create_scanner("=>", ",", ";"),
    "meta": _create_scanner(","),
    "item": _find_item_end,
}


class _Transcriber:
    def __init__(self, defining_unit: object, call_site: SourceRange | None) -> None:
        self._defining_unit = defining_unit
        self._call_site = call_site
        self._marks: dict[HygieneMark | None, HygieneMark] = {}
        self._token_count = 0

    def transcribe_tokens(self, tokens: Sequence[Token], bindings: _Bindings) -> list[Token]:
        output: list[Token] = []
        position = 0
        while position < len(tokens):
            token = tokens[position]
            position += 1
            name = tokens[position] if token.text == "$" and position < len(tokens) else None
            if name and name.text == "(" and name.inner is not None:
                separator, _, position = _parse_repetition_suffix(tokens, position + 1)
                output += self._transcribe_repetition(name.inner, separator, bindings)
            elif name and name.text == "crate":
                output.append(self._mark_token(name, bindings))
                output[-1].defining_unit = self._defining_unit
                position += 1
            elif name and isinstance(fragment := bindings.get(name.text), _Fragment):
                position += 1
                output += self._substitute_fragment(
                    fragment, position < len(tokens) and tokens[position].text == "::"
                )
            else:
                output.append(self._mark_token(token, bindings))
        self._token_count += len(output)
        if self._token_count > MAX_TOKENS:
            raise ExpansionError
        return output

    def _mark_token(self, token: Token, bindings: _Bindings) -> Token:
        mark = self._marks.get(token.mark)
        if mark is None:
            mark = self._marks[token.mark] = HygieneMark(
                self._defining_unit, self._call_site, token.mark
            )
        inner = None if token.inner is None else self.transcribe_tokens(token.inner, bindings)
        return Token(
            token.text, token.file, token.start, token.end, inner, mark, token.defining_unit
        )

    def _substitute_fragment(self, fragment: _Fragment, before_path: bool) -> Sequence[Token]:
        tokens = fragment.tokens
        self._token_count += sum(1 for _ in flatten_tokens(tokens))
        if len(tokens) > 1 and fragment.kind.startswith("expr"):
            group = tokens[0].with_text("(", list(tokens))
            if tokens[-1].file is group.file and tokens[-1].mark is group.mark:
                group.end = max(tokens[-1].end, group.end)
            return [group]
        if len(tokens) > 1 and fragment.kind == "ty" and before_path:
            return [tokens[0].with_text("<"), *tokens, tokens[-1].with_text(">")]
        return tokens

    def _transcribe_repetition(
        self, body: list[Token], separator: Token | None, bindings: _Bindings
    ) -> list[Token]:
        repeated = {
            name: t
            for name in _collect_metavariables(body)
            if isinstance(t := bindings.get(name), list)
        }
        output: list[Token] = []
        for iteration in range(min(map(len, repeated.values()), default=0)):
            if iteration and separator:
                output.append(self._mark_token(separator, bindings))
            current = {name: iterations[iteration][name] for name, iterations in repeated.items()}
            output += self.transcribe_tokens(body, bindings | current)
        return output
