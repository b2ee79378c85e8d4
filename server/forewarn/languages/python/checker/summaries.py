"""Records what each user call can raise during an evaluation, for hovers."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from forewarn.base.types import CallReport, ReachableSite, Span
from forewarn.languages.protocols import Environment, SiteLookup
from forewarn.languages.python.checker import descriptions
from forewarn.languages.python.checker.reporting import find_raise_location
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.interpreter import handlers
from forewarn.languages.python.interpreter.state import InterpreterState

RaiseLocation = tuple[str, int]

MAX_REACHABLE_SITES = 200
MAX_UNREACHED_DEPTH = 4
_LOOKUP_HOOKS = frozenset({"__getattr__", "__setattr__", "__missing__"})


@dataclass(slots=True)
class CallSummary:
    callee: str
    # The file that defines the callee.
    path: str | None
    # The depth of each raise that was reached, by file and line.
    raise_depths: dict[RaiseLocation, int] = field(default_factory=dict)
    complete: bool = True
    # The arguments that a model can describe, per evaluation of the call.
    arguments: list[dict[ast.expr, Instance]] = field(default_factory=list)

    def describe_arguments(self, state: InterpreterState) -> tuple[tuple[str, str], ...]:
        """Return the argument descriptions that are equal in every evaluation, as in a loop."""
        described = []
        for node in self.arguments[0] if self.arguments else ():
            texts = {
                descriptions.describe_modelled_value(state, evaluation[node])
                if node in evaluation
                else None
                for evaluation in self.arguments
            }
            if len(texts) == 1 and (text := texts.pop()):
                described.append((state.frame.source.get_segment(node), text))
        return tuple(described)

    def add_errors(
        self, errors: Iterable[PythonError], unreached: Iterable[tuple[RaiseLocation, int]]
    ) -> None:
        """Record `errors`. The `unreached` raises are in aborted functions, so they rank lower."""
        for location, depth in unreached:
            if depth <= MAX_UNREACHED_DEPTH:
                self.raise_depths.setdefault(location, depth + 1)
        for error in errors:
            if not (raise_location := find_raise_location(error)):
                continue
            depth = len([None for frame, _ in error.traceback if not frame.source.is_user]) - 1
            known_depth = self.raise_depths.get(raise_location, depth + 1)
            if depth < known_depth and _is_relevant_to_caller(error):
                self.raise_depths[raise_location] = depth

    def create_report(
        self, environment: Environment, sites: SiteLookup, call: Span | None
    ) -> CallReport:
        nearest = sorted(self.raise_depths.items(), key=lambda pair: pair[1])[:MAX_REACHABLE_SITES]
        located_sites = ((sites.find_site(*location), depth) for location, depth in nearest)
        reachable_sites = [ReachableSite(site, depth) for site, depth in located_sites if site]
        # An assertion without a message is usually an internal invariant, so it sorts last.
        reachable_sites.sort(key=lambda reachable: not reachable.site.templates)
        package = environment.find_package(self.path) if self.path else None
        name, version = (package.name, package.version) if package else ("", "")
        if package is None and reachable_sites:
            name, version = reachable_sites[0].site.package, reachable_sites[0].site.version
        complete = self.complete and len(nearest) == len(self.raise_depths)
        return CallReport(self.callee, name, version, tuple(reachable_sites), complete, call)


def _is_relevant_to_caller(error: PythonError) -> bool:
    functions = (step.frame.function for step in error.traceback)
    is_in_lookup_hook = any(
        function is not None and function.name in _LOOKUP_HOOKS for function in functions
    )
    return not is_in_lookup_hook and not handlers.is_error_of_type(error, StopIteration)
