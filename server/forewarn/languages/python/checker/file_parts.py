"""Divides a file into its top-level statements, with the names that connect them."""

from __future__ import annotations

import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping

from forewarn.checker.incremental import Part
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.bindings import Bindings, GuardedStatement
from forewarn.languages.python.syntax.source import Source

# A statement's text, and how many earlier statements have the same.
StatementKey = tuple[str, int]
# The line within the statement, and the column.
RelativePosition = tuple[int, int]
# Stands for the statements that may bind any name, on which every statement depends.
_ANY_NAME = "*"


class FileParts:
    """A function reaches other code in its file only through names, so these bound its reads."""

    def __init__(self, source: Source, bindings: Bindings, previous: FileParts | None) -> None:
        statements = source.tree.body
        # Each statement extends to the next, so that it includes any text that was not parsed.
        self._first_lines = sorted({ast_utils.get_first_line(node) for node in statements})
        lines, counts = source.text.split("\n"), Counter[str]()
        self._keys: list[StatementKey] = []
        for first, end in zip(self._first_lines, [*self._first_lines[1:], 0], strict=False):
            text = "\n".join(lines[first - 1 : end - 1 if end else None]).rstrip()
            self._keys.append((text, counts[text]))
            counts[text] += 1
        known = previous._identifiers if previous else {}
        self._identifiers: dict[str, tuple[str, ...]] = {
            text: known.get(text) or _find_identifiers(text) for text in counts
        }
        binders = {name: self._find_indices(leaves) for name, leaves in bindings.by_name.items()}
        binders[_ANY_NAME] = self._find_indices(
            (*bindings.star_imports, *bindings.dynamic_statements)
        )
        self.parts: Mapping[Hashable, Part] = self._create_parts(binders)

    def locate_function(self, node: FunctionNode) -> tuple[StatementKey, RelativePosition]:
        index = self._find_index(node.lineno)
        return self._keys[index], (node.lineno - self._first_lines[index], node.col_offset)

    def _find_index(self, line: int) -> int:
        return bisect_right(self._first_lines, line) - 1

    def _find_indices(self, leaves: Iterable[GuardedStatement]) -> list[int]:
        return sorted({self._find_index(leaf.statement.lineno) for leaf in leaves})

    def _create_parts(self, binders: Mapping[str, list[int]]) -> dict[Hashable, Part]:
        keys = self._keys
        parts: dict[Hashable, Part] = {
            name: Part(None, [keys[index] for index in indices])
            for name, indices in binders.items()
        }
        for index, key in enumerate(keys):
            names = sorted(binders.keys() & self._identifiers[key[0]])
            # Top-level code sees only the bindings above it.
            earlier_counts = tuple(bisect_left(binders[name], index) for name in names)
            parts[key] = Part(earlier_counts, names)
        return parts


def _find_identifiers(text: str) -> tuple[str, ...]:
    """Return the words of `text`, also those in strings, which may be annotations."""
    words = ast_utils.find_identifiers(unicodedata.normalize("NFKC", text))
    return (_ANY_NAME, *map(sys.intern, set(words)))
