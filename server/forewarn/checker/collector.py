"""Combines the outcomes of the user's calls, on all paths, into the findings of a file."""

from __future__ import annotations

from dataclasses import dataclass, replace

from forewarn.base.types import Finding, Location, Span


@dataclass(frozen=True, slots=True)
class _Observation:
    finding: Finding
    # No undecided condition controls this evaluation of the call, given the earlier ones.
    is_inevitable: bool
    # The function's callers appear to handle or avoid the error.
    is_expected: bool


class FindingCollector:
    """The call outcomes of one file. A function is evaluated standalone and under each caller."""

    def __init__(self) -> None:
        self._observations: list[_Observation] = []
        self._passed: set[Span] = set()
        self._handled: set[Location] = set()

    def record_pass(self, call: Span) -> None:
        """Record that one evaluation of `call`, such as one loop iteration, did not raise."""
        self._passed.add(call)

    def record_raise(
        self, finding: Finding, *, is_inevitable: bool, is_expected: bool = False
    ) -> None:
        self._observations.append(_Observation(finding, is_inevitable, is_expected))

    def record_handled(self, calls: tuple[Location, ...]) -> None:
        """Record that an error propagated through the user's `calls`, and a caller caught it."""
        self._handled.update(calls)

    def has_varying_outcome(self, finding: Finding) -> bool:
        """Return whether another evaluation of the same call passed or needs other fixes."""
        others = (
            observation.finding
            for observation in self._observations
            if observation.finding.call == finding.call
        )
        return finding.call in self._passed or any(other.fixes != finding.fixes for other in others)

    def list_findings(self) -> list[Finding]:
        """Return at most one finding per call, on the outermost call that the error depends on."""
        by_call: dict[Location, Finding] = {}
        # An evaluation that reached a call without a handler overrides `is_expected`.
        reached = {
            call
            for observation in self._observations
            if not observation.is_expected
            for call in observation.finding.intermediate_calls
        }
        for observation in self._observations:
            finding = observation.finding
            call = Location(finding.location.path, finding.call)
            if observation.is_expected and call not in reached:
                continue
            if finding.call in self._passed and not observation.is_inevitable:
                finding = replace(finding, certainty="possible")
            earlier = by_call.get(call)
            if earlier is None or (earlier.certainty, finding.certainty) == ("possible", "certain"):
                by_call[call] = finding

        def is_reported_on_inner_call(finding: Finding) -> bool:
            inner = [by_call[call] for call in finding.intermediate_calls if call in by_call]
            return any(other.certainty in ("certain", finding.certainty) for other in inner)

        return [
            finding
            for call, finding in by_call.items()
            if call not in self._handled and not is_reported_on_inner_call(finding)
        ]
