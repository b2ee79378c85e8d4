"""Remembers the functions in which evaluation met no error, so that a later check skips them.

A function with an error is always evaluated again, as any caller in the project may suppress it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from forewarn.checker.incremental import OutcomeCache
from forewarn.languages.python.checker.file_parts import FileParts, RelativePosition
from forewarn.languages.python.interpreter.escapes import list_interpreted_effects
from forewarn.languages.python.modules.registry import ProjectModuleRegistry
from forewarn.languages.python.replay.project_reads import LoggingScanner, answer_query
from forewarn.languages.python.syntax.ast_utils import FunctionNode
from forewarn.languages.python.syntax.bindings import Bindings
from forewarn.languages.python.syntax.source import Source


class _Outcome(NamedTuple):
    # The functions that its reachable code defines.
    defined_functions: list[RelativePosition]


class ErrorFreeFunctions:
    """Those of one analysis of `source`, and those of `previous` that no change affects."""

    def __init__(
        self,
        source: Source,
        bindings: Bindings,
        project: ProjectModuleRegistry,
        functions: Iterable[FunctionNode],
        previous: ErrorFreeFunctions | None,
    ) -> None:
        self._source, self._project = source, project
        self._parts: FileParts = FileParts(source, bindings, previous._parts if previous else None)
        self._functions = {self._parts.locate_function(node): node for node in functions}
        self._outcomes: OutcomeCache[_Outcome] = OutcomeCache(self._parts.parts)
        vars(source)["writes"] = LoggingScanner(source.writes, source.path, project.query_answers)
        if previous and self._has_same_context(previous):
            self._outcomes.inherit_outcomes(previous._outcomes)

    def find_defined_functions(self, node: FunctionNode) -> list[FunctionNode] | None:
        """Return the functions that `node` defines; None if it must be evaluated."""
        statement, _ = key = self._parts.locate_function(node)
        if (outcome := self._outcomes.get_outcome(key)) is None:
            return None
        return [self._functions[statement, position] for position in outcome.defined_functions]

    def add_function(self, node: FunctionNode, defined: Iterable[FunctionNode]) -> None:
        statement, _ = key = self._parts.locate_function(node)
        outcome = _Outcome([self._parts.locate_function(nested)[1] for nested in defined])
        self._outcomes.store_outcome(key, outcome, [statement])

    def _has_same_context(self, previous: ErrorFreeFunctions) -> bool:
        """Return whether all that `previous` read, besides statements, is unchanged."""
        project, earlier = self._project, previous._project
        source = self._source
        return (
            project.libraries is earlier.libraries
            and list_interpreted_effects(project.effects)
            == list_interpreted_effects(earlier.effects)
            and project.has_same_modules(earlier)
            # The other files' answers hold, as their sources are the same.
            and all(
                project.query_answers.setdefault(query, answer_query(query, source, project))
                == answer
                for query, answer in earlier.query_answers.items()
                if query.path == source.path
            )
        )
