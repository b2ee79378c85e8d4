"""Error-tolerant parsing of incomplete code, notebook magics and syntax newer than our Python."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from forewarn.base.positions import split_lines
from forewarn.base.types import ForewarnError
from forewarn.languages.python.syntax.ast_utils import walk_tree
from forewarn.languages.python.syntax.outline import STRING_LITERAL

# Replaces source that could not be parsed.
UNPARSED_STUB = "_()"
MAX_REPAIRS = 200
_PADDING_LINES_PER_CHARACTER = 8

_TOKEN = re.compile(rf"#[^\n]*|{STRING_LITERAL}|\\\n|[][(){{}}\n]", re.DOTALL)
_TYPE_PARAMETERS = re.compile(r"^(\s*(?:async\s+def|def|class)\s+\w+\s*)(\[.*?\])(?=\s*[(:])", re.S)
_LAZY = re.compile(r"\A\s*lazy +(?=import |from )")
_KEYWORD = re.compile(r"(?:async\s+)?(\w+)")
_HEADERS = {
    "if": "if _():",
    "elif": "elif _():",
    "else": "else:",
    "try": "try:",
    "except": "except _():",
    "finally": "finally:",
    "case": "case _ if _():",
    "match": "match _():",
    "for": "while _():",
    "while": "while _():",
    "with": "with _():",
}
_DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+([A-Za-z_]\w*)")


class ParseResult(NamedTuple):
    tree: ast.Module
    # The source of `tree`: the same lines, with unparsable statements replaced.
    text: str
    # The original text of each replaced statement, by its first line.
    unparsed_statements: dict[int, str]


def parse_strictly(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (RecursionError, MemoryError):
        raise ForewarnError("the source is nested too deeply to parse") from None
    except ValueError as error:
        raise ForewarnError(f"the source cannot be parsed: {error}") from None


def pad_fragment(text: str, line: int, *, is_indented: bool) -> str:
    """Return a module in which `text` begins at `line`, inside an `if` if it `is_indented`."""
    return "\n" * (line - 2) + "if 1:\n" + text if is_indented else "\n" * (line - 1) + text


def parse_fragment(text: str, line: int, *, is_indented: bool) -> list[ast.stmt]:
    """Parse the statements `text`, which begin at `line`, in time linear in their length."""
    # The parser skips blank lines much faster than nodes are renumbered, but not in no time.
    padded_line = line if line < _PADDING_LINES_PER_CHARACTER * len(text) else 2
    tree = parse_strictly(pad_fragment(text, padded_line, is_indented=is_indented))
    if padded_line != line:
        for node in walk_tree(tree):
            position = node.__dict__
            if "lineno" in position:
                position["lineno"] += line - padded_line
                position["end_lineno"] += line - padded_line
    first = tree.body[0]
    return first.body if is_indented and isinstance(first, ast.If) else tree.body


def parse_and_repair(text: str) -> ParseResult:
    """Parse `text`, replacing each unparsable statement with a call of `_`."""
    if "\0" in text:
        raise ForewarnError("the source contains a null byte, so it is not Python text")
    try:
        return ParseResult(parse_strictly(text), text, {})
    except SyntaxError:
        pass
    repairer = _SourceRepairer(text)
    repairer.replace_broken_statements()
    for _ in range(MAX_REPAIRS):
        repaired = repairer.get_text()
        try:
            return ParseResult(parse_strictly(repaired), repaired, repairer.unparsed_statements)
        except SyntaxError as error:
            repairer.repair_structure(error)
    raise ForewarnError(f"the source has more than {MAX_REPAIRS} errors of indentation")


def _get_indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t\f"))]


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _is_parsable(statement: str) -> bool:
    """Return whether the logical line `statement` is valid in some context."""
    keyword = match[1] if (match := _KEYWORD.match(statement)) else ""
    prefix = {
        "elif": "if _: pass\n",
        "else": "if _: pass\n",
        "except": "try: pass\n",
        "finally": "try: pass\n",
    }.get(keyword, "")
    endings = ["", "\n  pass", "\n  pass\nfinally: pass", "\nfinally: pass", "\ndef _(): pass"]
    candidates = [prefix + statement + ending for ending in endings]
    if keyword in ("match", "case"):
        candidates += [f"{statement}\n case _: pass"]
        candidates += [f"match _:\n {statement}{ending}" for ending in endings[:2]]
    for candidate in candidates:
        try:
            parse_strictly(candidate)
        except SyntaxError:
            continue
        return True
    return False


class _SourceRepairer:
    """Replaces statements one at a time, preserving the positions of all others."""

    def __init__(self, text: str) -> None:
        self._lines = [line.rstrip("\r\n") for line in split_lines(text)]
        self._statements: list[tuple[int, int]] = []
        self.unparsed_statements: dict[int, str] = {}

    def get_text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def replace_broken_statements(self) -> None:
        text = self.get_text()
        starts = [0]
        for line in self._lines:
            starts.append(starts[-1] + len(line) + 1)
        first = 0
        while first < len(self._lines):
            if not _is_code(self._lines[first]):
                first += 1
                continue
            ends = list(self._iter_possible_ends(text, starts[first], first))
            last = ends[-1]
            if not self._try_fix_statement(first, last):
                last = ends[0]
                self._replace_statement(first, last)
            self._statements.append((first, last))
            first = last + 1

    def _iter_possible_ends(self, text: str, offset: int, first: int) -> Iterator[int]:
        """Yield the candidate last lines of the statement that starts on line `first`.

        The end by indentation comes first, if brackets are still open there; then the end by
        brackets.
        """
        depth, line, dedented = 0, first, False
        indent = len(_get_indent(self._lines[first]))
        for token in _TOKEN.finditer(text, offset):
            lexeme = token[0]
            if lexeme in "([{":
                depth += 1
            elif lexeme in ")]}":
                depth -= 1
            elif lexeme != "\n":
                line += lexeme.count("\n")
            elif depth <= 0 or line + 1 >= len(self._lines):
                break
            else:
                following = self._lines[line + 1]
                if _is_code(following) and len(_get_indent(following)) <= indent:
                    if _DEFINITION.match(following.lstrip()):
                        break
                    if not dedented and following.lstrip()[0] not in ")]}":
                        dedented = True
                        yield line
                line += 1
        yield min(line, len(self._lines) - 1)

    def _try_fix_statement(self, first: int, last: int) -> bool:
        statement = "\n".join(self._lines[first : last + 1])
        if _is_parsable(statement.lstrip()):
            return True
        if _LAZY.match(statement) and _is_parsable(eager := _LAZY.sub("", statement)):
            self._lines[first : last + 1] = (_get_indent(statement) + eager).split("\n")
            return True
        # Type parameters change nothing that is evaluated, so a definition survives without them.
        plain = _TYPE_PARAMETERS.sub(lambda m: m[1] + " " * len(m[2].encode()), statement)
        if "\n" not in (_TYPE_PARAMETERS.match(statement) or ["\n"])[0] and _is_parsable(
            plain.lstrip()
        ):
            self._lines[first : last + 1] = plain.split("\n")
            return True
        return False

    def _replace_statement(self, first: int, last: int, *, as_header: bool = True) -> None:
        line = self._lines[first]
        indent, code = _get_indent(line), line.lstrip()
        original = "\n".join(self._lines[first : last + 1])
        self.unparsed_statements.setdefault(first + 1, original)
        following = self._find_next_code_line(last)
        opens_block = following is not None and len(_get_indent(following)) > len(indent)
        keyword = match[1] if (match := _KEYWORD.match(code)) else ""
        if not (opens_block and as_header):
            stub = UNPARSED_STUB
        elif definition := _DEFINITION.match(code):
            parameters = "(*_, **__)" if definition[1] == "def" else "(_())"
            stub = f"{definition[0]}{parameters}:"
        else:
            stub = _HEADERS.get(keyword, _HEADERS["with"])
        self._lines[first : last + 1] = [indent + stub, *[""] * (last - first)]

    def _find_next_code_line(self, after: int) -> str | None:
        lines = self._lines
        return next((lines[n] for n in range(after + 1, len(lines)) if _is_code(lines[n])), None)

    def repair_structure(self, error: SyntaxError) -> None:
        """Fix the `error` of an empty block, a `try` with no handler, or incorrect indentation."""
        remaining = [extent for extent in self._statements if self._lines[extent[0]]]
        opened = re.search(r"on line (\d+)", error.msg) if "indented block" in error.msg else None
        line = (int(opened[1]) if opened else error.lineno or 1) - 1
        earlier = [extent for extent in remaining if extent[0] <= line] or remaining[:1]
        first, last = earlier[-1]
        if "'except' or 'finally'" in error.msg and (
            opening := self._find_unhandled_try(remaining, line)
        ):
            self._lines[opening[0]] = _get_indent(self._lines[opening[0]]) + _HEADERS["with"]
            self.unparsed_statements.setdefault(opening[0] + 1, "try:")
        elif len(earlier) > 1 and self._lines[earlier[-2][0]].lstrip().startswith("@"):
            self._replace_statement(*earlier[-2], as_header=False)
        elif opened:
            self._replace_statement(first, last, as_header=False)
        elif isinstance(error, IndentationError) or self._lines[first].strip() == UNPARSED_STUB:
            self.unparsed_statements.setdefault(first + 1, "\n".join(self._lines[first : last + 1]))
            above = self._lines[earlier[-2][0]] if len(earlier) > 1 else ""
            moved = _get_indent(above) + UNPARSED_STUB
            self._lines[first : last + 1] = [""] * (last + 1 - first)
            self._lines[first] = moved if isinstance(error, IndentationError) else ""
        else:
            # Such as an `else` that follows no `if`: keep its block, under an unknown header.
            self.unparsed_statements.setdefault(first + 1, self._lines[first])
            self._lines[first] = _get_indent(self._lines[first]) + "if"
            self._replace_statement(first, last)

    def _find_unhandled_try(
        self, statements: list[tuple[int, int]], line: int
    ) -> tuple[int, int] | None:
        for index in reversed(range(len(statements))):
            header = self._lines[statements[index][0]]
            if statements[index][0] <= line and re.match(r"\s*try\b", header):
                later = (self._lines[first] for first, _ in statements[index + 1 :])
                closer = next(
                    (t for t in later if len(_get_indent(t)) <= len(_get_indent(header))), ""
                )
                if not re.match(re.escape(_get_indent(header)) + r"(except|finally)\b", closer):
                    return statements[index]
        return None
