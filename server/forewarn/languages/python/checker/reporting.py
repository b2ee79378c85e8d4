"""Converts an error that propagates to a user call into a finding."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from forewarn.absint.values import Value
from forewarn.base.types import Cause, Certainty, Finding, Location, Site
from forewarn.languages.protocols import SiteLookup
from forewarn.languages.python.checker import descriptions, evidence, fixes
from forewarn.languages.python.checker.evidence import Argument, GuardOperand
from forewarn.languages.python.domain.errors import PythonError
from forewarn.languages.python.domain.frames import Node
from forewarn.languages.python.domain.values import Const, get_string
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax.source import Source, SourceKind

MAX_CAUSES = 3


def find_raise_location(error: PythonError) -> tuple[str, int] | None:
    """Return the path and line of the dependency's `raise` or `assert` that raised `error`."""
    if not error.traceback or error.is_placeholder:
        return None
    frame, node = error.traceback[0]
    is_dependency = frame.source.kind in (SourceKind.LIBRARY, SourceKind.MODEL)
    if is_dependency and isinstance(node, (ast.Raise, ast.Assert)):
        return frame.source.path, node.lineno
    return None


def list_user_calls(error: PythonError) -> tuple[Location, ...]:
    """Return the user calls of `error` below the checked frame, outermost first."""
    steps = reversed(error.traceback[:-1])
    return tuple(frame.source.get_location(node) for frame, node in steps if frame.source.is_user)


@dataclass(frozen=True, slots=True)
class FindingBuilder:
    state: InterpreterState
    source: Source
    sites: SiteLookup

    def create_finding(
        self,
        node: Node,
        arguments: Sequence[Argument],
        error: PythonError,
        certainty: Certainty,
        operands: Sequence[GuardOperand] | None = None,
    ) -> Finding:
        operands = evidence.find_guard_operands(error) if operands is None else operands
        raise_location = find_raise_location(error)
        site = self.sites.find_site(*raise_location) if raise_location else None
        supplied = (evidence.find_source_argument(operand, arguments) for operand in operands)
        offending = list(
            {
                argument.node: argument
                for argument in supplied
                if argument and not argument.is_receiver
            }.values()
        )
        if error.missing and error.mismatched_function is not None:
            offending = [
                argument for argument in arguments if argument.name == error.missing[0]
            ] or offending
        spans = [
            self.source.get_span(
                argument.keyword if argument.keyword and error.missing else argument.node
            )
            for argument in offending
        ]
        call, message = self.source.get_span(node), self._format_message(error, site)
        return Finding(
            location=Location(self.source.path, spans[0] if spans else call),
            call=call,
            certainty=certainty,
            error_class=self._get_class_name(error, site),
            message=message,
            site=site,
            causes=self._list_causes(operands, message),
            other_arguments=tuple(spans[1:]),
            intermediate_calls=list_user_calls(error),
            fixes=tuple(
                fixes.FixProposer(self.state, self.source, arguments, error, operands, message)
            ),
        )

    @staticmethod
    def _get_class_name(error: PythonError, site: Site | None) -> str:
        if error.cls is not None:
            return error.cls.name
        return (site.error_class if site else None) or "Exception"

    def _format_message(self, error: PythonError, site: Site | None) -> str:
        message = descriptions.format_error_message(self.state, error)
        if message.strip("…'"):
            return message
        if site and site.templates:
            return str(site.templates[0])
        return f"fails when {site.guard}" if site and site.guard else ""

    def _list_causes(self, operands: Sequence[GuardOperand], message: str) -> tuple[Cause, ...]:
        """Return the causes for `operands`, with the user's literals before computed values."""
        is_any_supplied = any(operand.origins for operand in operands)
        literal_causes: dict[tuple[str, Location | None], Cause] = {}
        computed_causes: dict[tuple[str, Location | None], Cause] = {}
        for name, value, origins, _ in operands:
            value_text = descriptions.format_value(self.state, value)
            is_relevant = name not in ("", "self") and (origins or not is_any_supplied)
            if is_relevant and value_text and get_string(value) != message:
                location = origins[0].location if origins else None
                group = computed_causes if self._is_computed(value, location) else literal_causes
                group.setdefault(
                    (value_text, location), Cause(name.removeprefix("self."), value_text, location)
                )
        causes = [
            *literal_causes.values(),
            *(computed_causes.values() if len(literal_causes) < 2 else ()),
        ]
        return tuple(causes[:MAX_CAUSES])

    def _is_computed(self, value: Value, location: Location | None) -> bool:
        if not isinstance(value, Const) or location is None or location.path != self.source.path:
            return False
        try:
            return repr(ast.literal_eval(self.source.lines.get_text(location.span))) != repr(
                value.value
            )
        except (ValueError, SyntaxError, TypeError):
            return True
