"""IPython's additions to Python: cell magics, line magics and the order of execution."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from forewarn.base.positions import split_lines
from forewarn.base.types import Document
from forewarn.languages.python.syntax import ast_utils

_FOREIGN_CELL_MAGIC = re.compile(r"\s*%%(?!time|capture|prun|px)")
_REBINDING_MAGIC = re.compile(r"\s*%(run|load|store|pylab|rerun|macro|reset\w*)\b")
_EXECUTING_MAGIC = re.compile(r"\s*(?:[\w, ]+=\s*)?%(time|timeit|\w*prun|memit|debug)\b")
_MAGIC_RUNNERS = frozenset({"run_line_magic", "run_cell_magic", "magic"})
_WRITTEN_FILE = re.compile(r"%%(?:write)?file +(?:-\S+ +)?(\S*\w\.py)\b")
_INSTALL_COMMAND = re.compile(r"^[ \t]*[!%].*\b(?:pip3?|conda|mamba|uv)\b.* install (.*)", re.M)
_PINNED_REQUIREMENT = re.compile(r"([A-Za-z][\w.-]*)(?:\[[\w,-]*\])?\s*(?:[<>~=]=?)\s*(\d[\d.]*)")


def extract_python_text(document: Document) -> str:
    """Return the text of `document`, with each notebook cell in another language blanked."""
    if not document.cell_starts:
        return document.text
    lines = split_lines(document.text)
    ends = [*document.cell_starts[1:], len(lines) + 1]
    for first, after in zip(document.cell_starts, ends, strict=True):
        if _FOREIGN_CELL_MAGIC.match("".join(lines[first - 1 : after - 1])):
            lines[first - 1 : after - 1] = ["\n"] * (after - first)
    return "".join(lines)


def find_magic(statement: ast.stmt, unparsed: Mapping[int, str]) -> str:
    """Return the magic that `statement` is, also in the form that exported notebooks have."""
    call = getattr(statement, "value", None)
    if isinstance(call, ast.Call) and ast_utils.get_last_name(call.func) in _MAGIC_RUNNERS:
        return "%" + " ".join(str(getattr(argument, "value", "")) for argument in call.args)
    return unparsed.get(statement.lineno, "")


def find_written_modules(text: str) -> set[str]:
    """Return the top-level modules that `%%writefile` cells in `text` create or replace."""
    paths = (PurePath(path).with_suffix("") for path in _WRITTEN_FILE.findall(text))
    return {part for path in paths for part in path.parts}


def may_rebind_globals(statement: str) -> bool:
    """Return whether `statement` is a magic that may assign any variable."""
    return bool(_REBINDING_MAGIC.match(statement))


def executes_code(statement: str) -> bool:
    """Return whether `statement` is a magic that runs its argument as Python."""
    return bool(_EXECUTING_MAGIC.match(statement))


def find_pinned_packages(text: str) -> dict[str, str]:
    """Return the version that the install commands in `text` name for each package."""
    commands = " ".join(_INSTALL_COMMAND.findall(text))
    return {name.lower(): version for name, version in _PINNED_REQUIREMENT.findall(commands)}


class CellOrder:
    """The effects of cells that the saved execution counts put in another order."""

    def __init__(self, document: Document, body: Sequence[ast.stmt]) -> None:
        self._starts = document.cell_starts
        self._counts = document.execution_counts or (None,) * len(self._starts)
        self._cells: list[list[ast.stmt]] = [[] for _ in self._starts]
        for statement in body:
            self._cells[self._find_cell(statement)].append(statement)
        self._stored = [frozenset().union(*map(_list_rebound_names, cell)) for cell in self._cells]
        self._binding_counts = Counter(name for names in self._stored for name in names)

    def find_uncertain_names(self, statement: ast.stmt) -> set[str]:
        """Return the variables whose value may differ from what the cells above leave.

        It is empty unless `statement` begins a cell.
        """
        index = self._find_cell(statement)
        if self._cells[index][0] is not statement:
            return set()
        # The cell above may have overwritten what really ran after it.
        previous = next((other for other in reversed(range(index)) if self._cells[other]), index)
        names: set[str] = set()
        for other in {
            *self._find_reordered_cells(index),
            *self._find_reordered_cells(previous, before=previous),
        }:
            names.update(name for name in self._stored[other] if self._binding_counts[name] > 1)
            names.update(*map(_list_mutated_names, self._cells[other]))
        return names

    def _find_reordered_cells(self, index: int, before: int | None = None) -> Iterator[int]:
        """Yield the cells, above `before`, that ran in another order relative to cell `index`."""
        count = self._counts[index]
        for other, other_count in enumerate(self._counts[:before] if count is not None else ()):
            if other_count is not None and (other - index) * (other_count - (count or 0)) < 0:
                yield other

    def _find_cell(self, statement: ast.stmt) -> int:
        return max(bisect_right(self._starts, statement.lineno) - 1, 0)


def _list_rebound_names(statement: ast.stmt) -> frozenset[str]:
    is_import = isinstance(statement, (ast.Import, ast.ImportFrom))
    return frozenset() if is_import else ast_utils.find_stored_names(statement)


@ast_utils.cache_on_node
def _list_mutated_names(statement: ast.stmt) -> frozenset[str]:
    """Return the variables that `statement` may change in place."""
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return frozenset()
    return ast_utils.find_mutated_names(statement).union(_iter_call_operands(statement))


def _iter_call_operands(statement: ast.stmt) -> Iterator[str]:
    """Yield the names in calls whose result is dropped, as those are made for their effect."""
    for inner in ast_utils.walk_statements([statement]):
        if isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call):
            is_display = ast_utils.get_last_name(inner.value.func) in ("print", "display")
            yield from () if is_display else ast_utils.find_referenced_names(inner.value)
