"""Finds, by indentation, the byte ranges that the parser can skip until they are needed."""

from __future__ import annotations

import re
from collections.abc import Iterator

# Doc comments, or an item whose body is fully indented, as rustfmt formats it.
_FOLDABLE = re.compile(
    rb"""\n([ ]*+)(?:
        (?P<docs>//[/!].*+(?:\n\1//[/!].*+)*+)
      | (?:(?:pub(?:\([^)\n]*\))?|unsafe|const|async|default)[ ])*+
        (?:(?:fn[ ]|impl[ <]|trait[ ]|mod[ ]|macro_rules!)[^{};]*+|[\w:]++![ ])\{(?=\r?\n)
        (?P<inside>(?:\n(?:\1[ ].*+|\r?(?=\n)))++\n\1)\}
    )""",
    re.VERBOSE,
)


def find_folds(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the outermost foldable ranges in order. An item's ends at its closing brace."""
    for match in _FOLDABLE.finditer(data, start, end):
        if match.start("docs") >= 0:
            yield match.span("docs")
            continue
        body_range = match.span("inside")
        # If the braces are unbalanced, the apparent closing brace may be in a string.
        if data.count(b"{", *body_range) == data.count(b"}", *body_range):
            yield body_range
