"""Parsing dominates extraction time, so code after a function's last raise is parsed on demand."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from forewarn.base.types import ForewarnError
from forewarn.languages.python.syntax.outline import find_functions, find_name_end
from forewarn.languages.python.syntax.parsing import parse_and_repair, parse_strictly

# Substrings of the names of helpers that may raise their message argument.
HELPER_WORDS = (
    *("raise", "assert", "check", "err", "fail", "valid", "verify", "require", "ensure"),
    *("expect", "throw", "abort", "reject", "unimplemented", "unsupported"),
)
# The rest of a line that ends a call and holds neither a string nor a name such as `message`.
_NO_MESSAGE = r"(?:[^\n'\"#mM]|(?i:m(?!sg|essage))){0,200}+(?:(?<=\))|(?<=\):))\n"
_RAREST_FIRST = "qjzxwkvbyghfmupdclosnirate"


def _compile_word_pattern(word: str) -> re.Pattern[str]:
    """Compile a pattern that finds `word` by its rarest letter, faster than an alternation."""
    start = word.index(min(word, key=_RAREST_FIRST.index))
    helper = rf"\w{{0,40}}+\((?!{_NO_MESSAGE})"
    keyword = rf"|\b(?<![\w'\"`]{word})(?<![\w#,] {word})" if word in ("raise", "assert") else ""
    return re.compile(f"{word[start:]}(?<={word})(?:{helper}{keyword})")


_RAISE_PATTERNS = [_compile_word_pattern(word) for word in HELPER_WORDS]
_BODY = re.compile(r":[ \t]*+(?:#.*+)?\n(?:[ \t]*+(?:#.*+)?\n)*+([ \t]++)")


class PartialTree(NamedTuple):
    tree: ast.Module
    # The source text, with the same line numbers as `tree`.
    text: str
    # The source of each function that `tree` does not fully contain, by the line of its `def`.
    deferred_sources: dict[int, str]
    # The lines of the deferred functions whose first statements are in `tree`.
    partial_lines: set[int]


def find_raise_offsets(text: str) -> list[int]:
    """Return the sorted offsets in `text` of possible raises and raising helper calls."""
    return sorted(match.end() for pattern in _RAISE_PATTERNS for match in pattern.finditer(text))


def parse_partially(text: str, raise_offsets: Sequence[int]) -> PartialTree:
    """Parse `text`, truncating each function after the last of `raise_offsets` inside it."""
    pieces, deferred, partial_lines, line, position = [], {}, set(), 1, 0
    for extent in find_functions(text) or ():
        start, end = extent.start, extent.end
        if start == 0:
            # `parse_function` needs a line above the function.
            continue
        before = bisect_right(raise_offsets, end)
        last = raise_offsets[before - 1] if before else -1
        if last > start:
            cut = _find_statement_end(text, start, last, end)
        else:
            cut = find_name_end(text, extent)
        if cut is None:
            continue
        line += text.count("\n", position, start)
        deferred[line] = source = text[start:end]
        if last > start:
            partial_lines.add(line)
        pieces += [text[position:cut], "" if last > start else "():0"]
        pieces.append("\n" * text.count("\n", cut, end))
        line, position = line + source.count("\n"), end
    try:
        return PartialTree(
            parse_strictly("".join(pieces) + text[position:]), text, deferred, partial_lines
        )
    except SyntaxError:
        parsed = parse_and_repair(text)
        return PartialTree(parsed.tree, parsed.text, {}, set())


def _find_statement_end(text: str, start: int, offset: int, end: int) -> int | None:
    """Return where the function at `start` can be truncated after `offset`.

    An incorrect result only causes the whole file to be parsed.
    """
    if not (body := _BODY.search(text, start, end)):
        return None
    for match in _compile_statement_pattern(body[1]).finditer(text, max(offset, body.end()), end):
        head = text[start : match.start()]
        if not (head.count('"""') % 2 or head.count("'''") % 2):
            # An inner function can read names that are bound after it.
            return match.start() if head.count("def ") == 1 else None
    return None


@lru_cache(maxsize=32)
def _compile_statement_pattern(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n(?<!\\\n){indent}(?!else|elif|except|finally|def |class )[A-Za-z_]")


def parse_function(source: str, stub: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    """Set the parameters and body of `stub` by parsing `source`."""
    padding = "\n" * (stub.lineno - 2) + ("if 1:\n" if stub.col_offset else "\n")
    try:
        tree = parse_and_repair(padding + source).tree
    except ForewarnError:
        return
    match tree.body:
        case [ast.If(_, [function, *_]), *_] | [function, *_] if isinstance(function, type(stub)):
            stub.args, stub.body = function.args, function.body
