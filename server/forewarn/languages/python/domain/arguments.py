"""The evaluated arguments of a call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from forewarn.absint.values import Value

NO_KEYWORDS: Final[Mapping[str, Value]] = {}


class Arguments:
    """`has_unknown_*` is set if a `*` or `**` argument of unknown contents may add more."""

    __slots__ = ("has_unknown_keywords", "has_unknown_positional", "keywords", "positional")

    def __init__(
        self,
        positional: list[Value],
        keywords: Mapping[str, Value] = NO_KEYWORDS,
        has_unknown_positional: bool = False,
        has_unknown_keywords: bool = False,
    ) -> None:
        self.positional = positional
        self.keywords = keywords
        self.has_unknown_positional = has_unknown_positional
        self.has_unknown_keywords = has_unknown_keywords

    def list_values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]

    def replace_positional(self, positional: list[Value]) -> Arguments:
        return Arguments(
            positional, self.keywords, self.has_unknown_positional, self.has_unknown_keywords
        )

    def replace_value(self, old: Value, new: Value) -> Arguments:
        changed = self.replace_positional(
            [new if value is old else value for value in self.positional]
        )
        changed.keywords = {
            name: new if value is old else value for name, value in self.keywords.items()
        }
        return changed
