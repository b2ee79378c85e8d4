"""Traces to failures: the user's line, the site that raised, and its record."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from forewarn.base.trace import CellFrame, Trace
from forewarn.base.types import Failure, Frame, Match, ProgressCallback, Site, ignore_progress
from forewarn.explain.deduplication import deduplicate_traces
from forewarn.explain.frame_resolution import FrameResolver
from forewarn.languages.registry import get_failure_rules, list_failure_rules

if TYPE_CHECKING:
    from forewarn.languages.protocols import Environment

_Lookup = Callable[[str | None, str, Sequence[Frame], str | None], Sequence[Match]]

MAX_INFERRED_FRAMES = 20


class MessageMatcher(Protocol):
    """Finds the raise sites and records that may explain an error message."""

    def find_matches(
        self,
        error_class: str | None,
        message: str,
        frames: Sequence[Frame] = (),
        language: str | None = None,
        *,
        wait: bool = True,
        progress: ProgressCallback = ignore_progress,
    ) -> list[Match]:
        """Return the matches, best first. Without `wait`, skip packages that are not indexed."""


class FailureExplainer:
    def __init__(
        self,
        root: Path,
        matcher: MessageMatcher,
        environments: Mapping[str, Environment],
        find_callers: Callable[[Site], Sequence[Frame]],
    ) -> None:
        self._root = root
        self._matcher = matcher
        self._environments = environments
        self._find_callers = find_callers

    def explain_traces(
        self,
        traces: Sequence[Trace],
        cwd: str | None,
        *,
        wait: bool = True,
        progress: ProgressCallback | None = None,
        separately: bool = False,
    ) -> list[Failure]:
        """Return the distinct failures in `traces`.

        Without `wait`, packages that are not indexed yet are skipped. `separately` is for a list of
        unrelated messages: they are not deduplicated, and no calls are inferred.
        """
        files = FrameResolver(self._root, cwd, self._environments)
        lookup = partial(
            self._matcher.find_matches, wait=wait, progress=progress or ignore_progress
        )
        failures = [
            failure
            for trace in (traces if separately else deduplicate_traces(traces))
            if (failure := self._explain_trace(trace, files, lookup))
            and not _is_test_log_message(trace, failure)
        ]
        if separately:
            return failures
        primary = [failure for failure in failures if not _is_launcher_failure(failure)]
        return [self._add_inferred_frames(failure) for failure in primary or failures]

    def _explain_trace(self, trace: Trace, files: FrameResolver, lookup: _Lookup) -> Failure | None:
        if trace.ordinary and not self._find_record_matches(trace, ()):
            return None
        user_frame, is_innermost = files.find_user_frame(trace.frames)
        # A cell without a line says where the output was saved, not where the error was raised.
        raising = (
            frame for frame in trace.frames if frame.line or not isinstance(frame, CellFrame)
        )
        frames = [files.make_absolute(frame) for frame in raising]
        if user_frame and is_innermost and _is_raised_by_user_code(trace, user_frame):
            # No library raised it, so only a record can match.
            matches = self._find_record_matches(trace, frames)
        else:
            matches = _find_matches(trace, frames, lookup)
        if trace.tentative and not (
            matches := [match for match in matches if match.kind == "exact"]
        ):
            return None
        causes = (self._explain_trace(cause, files, lookup) for cause in trace.causes)
        return Failure(
            trace.log_line,
            trace.error_class or (_get_error_class(matches[0]) if trace.tentative else None),
            trace.message,
            user_frame,
            causes=tuple(cause for cause in causes if cause),
            matches=tuple(matches),
        )

    def _find_record_matches(self, trace: Trace, frames: Sequence[Frame]) -> list[Match]:
        candidates = _find_matches(trace, frames, partial(self._matcher.find_matches, wait=False))
        return [
            replace(match, site=None)
            for match in candidates
            if match.advice and match.kind == "exact"
        ]

    def _add_inferred_frames(self, failure: Failure) -> Failure:
        if any(member.user_frame for member in (failure, *failure.causes)):
            return failure
        for member in (failure, *failure.causes):
            exact = [match for match in member.matches if match.kind == "exact" and match.site]
            sites = [match.site for match in exact if match.site and match.score >= exact[0].score]
            if frames := dict.fromkeys(
                frame for site in sites for frame in self._find_callers(site)
            ):
                return replace(failure, inferred_frames=tuple(frames)[:MAX_INFERRED_FRAMES])
        return failure


def _find_matches(trace: Trace, frames: Sequence[Frame], lookup: _Lookup) -> list[Match]:
    candidates = [get_failure_rules(trace.language)] if trace.language else list_failure_rules()
    is_label = any(trace.error_class in rules.error_labels for rules in candidates)
    best: Sequence[Match] = ()
    for message in dict.fromkeys(_generate_message_variants(trace.message)):
        matches = lookup(None if is_label else trace.error_class, message, frames, trace.language)
        if any(match.kind == "exact" for match in matches):
            return list(matches)
        best = best or matches
    return list(best)


def _generate_message_variants(message: str) -> Iterator[str]:
    """Yield variants of `message`, whose later lines may be notes, other output or wrapping."""
    yield message
    if "\n" in message:
        yield message.partition("\n\n")[0]
        yield message.partition("\n")[0]
        yield message.replace("\n", "")


def _is_raised_by_user_code(trace: Trace, innermost: Frame) -> bool:
    if get_failure_rules(trace.language).is_compiler_check(trace.message):
        return True
    return any(rules.is_raise_statement(innermost.source or "") for rules in list_failure_rules())


def _get_error_class(match: Match) -> str | None:
    source = match.site or match.advice
    return source.error_class if source else None


def _is_test_log_message(trace: Trace, failure: Failure) -> bool:
    source = failure.user_frame.source if failure.user_frame else None
    rules = get_failure_rules(trace.language)
    return not trace.error_class and rules.is_log_statement(source or "")


def _is_launcher_failure(failure: Failure) -> bool:
    error_class = failure.error_class or ""
    return not failure.user_frame and any(
        rules.is_launcher_error(error_class) for rules in list_failure_rules()
    )
