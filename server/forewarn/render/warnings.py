"""Condenses a run's warnings into the short list that every view shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from forewarn.base.types import AnalysisWarning, EnvironmentReport, Location, Span, WarningKind
from forewarn.render.locations import SourceCache, format_path
from forewarn.render.text import format_count, sanitize_text

MAX_WARNINGS_PER_KIND = 5
MAX_MODULES_NAMED = 5
MAX_DETAIL_LENGTH = 500
_MAX_MODULE_NAME_LENGTH = 80

# The warnings of the files that were checked in each environment.
WarningsByEnvironment = Mapping[EnvironmentReport, Iterable[AnalysisWarning]]
# The key for warnings that concern no environment, or one that was not found.
NO_ENVIRONMENT = EnvironmentReport("python", "no environment", ())


class WarningSummary(NamedTuple):
    kind: WarningKind
    # One line, with control characters escaped, that names the files concerned.
    message: str
    # The first occurrence of each unresolved module, or of this warning. Empty for an "and N more"
    # summary.
    occurrences: tuple[AnalysisWarning, ...] = ()
    # For `unresolved-import`, the environment that was searched.
    environment: EnvironmentReport | None = None

    def get_first_location(self, sources: SourceCache) -> tuple[str | None, int | None]:
        """Return the path and line of the first occurrence. The line is None in a notebook cell."""
        if not self.occurrences:
            return None, None
        first = self.occurrences[0]
        location = get_location(first)
        return first.path, first.line if location and not sources.locate_in_cell(location)[
            0
        ] else None


def summarize_warnings(
    warnings: WarningsByEnvironment, sources: SourceCache, base: str | None = None
) -> list[WarningSummary]:
    """Deduplicate and limit `warnings` and environment problems. Paths are relative to `base`."""
    imports: list[WarningSummary] = []
    by_detail: dict[str, list[AnalysisWarning]] = {}
    for environment, reported in warnings.items():
        ordered = sorted(set(reported), key=lambda w: (w.path or "", w.line or 0, w.detail))
        problems = list_unreported_problems(environment, ordered)
        unresolved: dict[str, AnalysisWarning] = {}
        for warning in (*ordered, *problems):
            if warning.kind == "unresolved-import":
                unresolved.setdefault(warning.detail, warning)
            else:
                by_detail.setdefault(warning.detail, []).append(warning)
        if unresolved:
            imports.append(_summarize_imports([*unresolved.values()], environment, sources, base))
    others = [_summarize_repeats(repeats, sources, base) for repeats in by_detail.values()]
    return list(_limit_each_kind([*others, *imports]))


def list_unreported_problems(
    environment: EnvironmentReport, reported: Sequence[AnalysisWarning]
) -> list[AnalysisWarning]:
    """Return, as warnings, the problems of `environment` that nothing in `reported` quotes."""
    return [
        AnalysisWarning("environment", problem)
        for problem in environment.problems
        if not any(problem in warning.detail for warning in reported)
    ]


def get_location(warning: AnalysisWarning) -> Location | None:
    if warning.path is None or warning.line is None:
        return None
    return Location(warning.path, Span(warning.line, 1, warning.line, 1))


def _summarize_imports(
    imports: Sequence[AnalysisWarning],
    environment: EnvironmentReport,
    sources: SourceCache,
    base: str | None,
) -> WarningSummary:
    names = [
        _truncate(warning.detail, _MAX_MODULE_NAME_LENGTH)
        + (f" ({_format_location(warning, sources, base)})" if warning.path else "")
        for warning in imports[:MAX_MODULES_NAMED]
    ]
    if len(imports) > len(names):
        names.append(f"and {len(imports) - len(names):,} more")
    advice = environment.import_advice or f"The environment is {environment.label}."
    message = (
        f"cannot resolve {format_count(len(imports), 'import')}, so calls into "
        f"{'them' if imports[1:] else 'it'} were not checked: {', '.join(names)}. {advice}"
    )
    text = sanitize_text(message, one_line=True)
    return WarningSummary("unresolved-import", text, tuple(imports), environment)


def _summarize_repeats(
    repeats: Sequence[AnalysisWarning], sources: SourceCache, base: str | None
) -> WarningSummary:
    first = repeats[0]
    message = _truncate(first.detail, MAX_DETAIL_LENGTH)
    if first.kind == "internal-error":
        message = f"a bug in forewarn: {message}"
    if first.path and first.path not in message:
        message = f"{_format_location(first, sources, base)}: {message}"
    if other_count := len({warning.path for warning in repeats} - {first.path, None}):
        message += f" (also in {format_count(other_count, 'other file')})"
    return WarningSummary(first.kind, sanitize_text(message, one_line=True), (first,))


def _limit_each_kind(summaries: Iterable[WarningSummary]) -> Iterator[WarningSummary]:
    by_kind: dict[WarningKind, list[WarningSummary]] = {}
    for summary in summaries:
        by_kind.setdefault(summary.kind, []).append(summary)
    for kind, kind_summaries in by_kind.items():
        yield from kind_summaries[:MAX_WARNINGS_PER_KIND]
        if (omitted_count := len(kind_summaries) - MAX_WARNINGS_PER_KIND) > 0:
            yield WarningSummary(kind, f"and {format_count(omitted_count, f'more {kind} warning')}")


def _format_location(warning: AnalysisWarning, sources: SourceCache, base: str | None) -> str:
    location = get_location(warning)
    return (
        sources.format_location(location, base)
        if location
        else format_path(warning.path or "", base)
    )


def _truncate(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 3] + "..."
