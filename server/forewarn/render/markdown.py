"""Renders hovers and pages as Markdown, with the cause and the fix first."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from forewarn.base.types import (
    Advice,
    CallReport,
    Failure,
    Finding,
    Location,
    Match,
    ReachableSite,
    Site,
    Span,
)
from forewarn.render.locations import SourceCache
from forewarn.render.markdown_text import (
    format_code_block,
    format_code_span,
    format_link,
    format_prose,
)
from forewarn.render.text import format_count, format_headline

HORIZONTAL_RULE = "\n\n---\n\n"


@dataclass(frozen=True, slots=True)
class _Limits:
    """The maximum size of each part of a hover or a page."""

    message_length: int
    message_lines: int
    condition_length: int
    paragraph_length: int
    item_count: int


_HOVER_LIMITS = _Limits(
    message_length=300, message_lines=4, condition_length=90, paragraph_length=240, item_count=3
)
_PAGE_LIMITS = _Limits(
    message_length=5000,
    message_lines=60,
    condition_length=1000,
    paragraph_length=5000,
    item_count=50,
)
_MAX_ERRORS_ALONE, _MAX_ERRORS_AFTER_SECTION = 4, 2


class MarkdownRenderer:
    """Renders one hover or, if `is_page` is true, one page with much higher size limits."""

    def __init__(
        self, sources: SourceCache, root: str, *, use_links: bool, is_page: bool = False
    ) -> None:
        self._sources = sources
        self._root = root
        self._use_links = use_links
        self._limits = _PAGE_LIMITS if is_page else _HOVER_LIMITS

    def render_hover(
        self,
        failures: Sequence[tuple[Failure, bool]],
        findings: Sequence[Finding],
        report: CallReport | None,
        errors_page: Path | None,
    ) -> str:
        """Return the hover text, possibly empty. `failures` has (failure, is_inferred) pairs."""
        sections = [
            self.render_failure(failure, inferred=inferred) for failure, inferred in failures[:2]
        ]
        reported_sites = {
            match.site for failure, _ in failures[:2] for match in failure.matches[:1]
        }
        # A finding that a failure confirms is not repeated, but it contributes its cause and fix.
        for finding in findings[:2]:
            is_repeated = finding.site is not None and finding.site in reported_sites
            sections.append(
                self._render_cause_and_fix(finding)
                if is_repeated
                else self._render_finding(finding)
            )
            reported_sites.add(finding.site)
        if report:
            reachable_sites = [
                reachable
                for reachable in report.reachable_sites
                if reachable.site not in reported_sites
            ]
            sections.append(
                self._render_call_report(report, reachable_sites, bool(sections), errors_page)
            )
        return HORIZONTAL_RULE.join(filter(None, sections))

    def render_failure(self, failure: Failure, *, inferred: bool = False) -> str:
        label = "May have failed here in a run" if inferred else "Failed in a run"
        return _join_paragraphs(
            self._render_message(label, format_failure_headline(failure)),
            *self._render_failure_details(failure),
        )

    def render_explanation(self, failures: Sequence[Failure]) -> str:
        return HORIZONTAL_RULE.join(map(self._render_explained_failure, failures))

    def render_errors_page(self, report: CallReport) -> str:
        title = (
            f"# {format_code_span(report.callee)} can raise "
            f"{format_count(len(report.reachable_sites), 'error')}"
        )
        parts = [
            title,
            format_prose(f"{report.package} {report.version}"),
            *self._render_notes(report),
        ]
        for reachable in report.reachable_sites:
            site = reachable.site
            parts.append(
                f"## {format_code_span(site.error_class or 'error')} in "
                f"{format_code_span(site.function or '-')}"
            )
            parts += (format_code_block(str(template)) for template in site.templates[:1])
            parts += self._render_advice_and_origin(site, reachable.advice)
        return _join_paragraphs(*parts, "" if report.is_complete else _INCOMPLETE_NOTE) + "\n"

    def _render_finding(self, finding: Finding) -> str:
        label = "Will raise" if finding.certainty == "certain" else "May raise"
        return _join_paragraphs(
            self._render_message(label, format_headline(finding)),
            self._render_cause_and_fix(finding),
            *self._render_advice_and_origin(finding.site, finding.advice),
        )

    def _render_cause_and_fix(self, finding: Finding) -> str:
        causes = [
            format_code_span(f"{cause.name} = {cause.value}", self._limits.condition_length)
            + (
                f" ({self._render_location(cause.location)})"
                if _is_outside_call(cause.location, finding)
                else ""
            )
            for cause in finding.causes[: self._limits.item_count + 1]
        ]
        through = ", ".join(
            map(self._render_location, finding.intermediate_calls[: self._limits.item_count])
        )
        listed = " and ".join(filter(None, (", ".join(causes[:-1]), *causes[-1:])))
        sentences = [f"Because {listed}." if causes else ""]
        sentences.append(f"Reached through {through}." if through else "")
        fixes = [
            f"**{'Fix' if fix.applicability == 'safe' else 'Unsafe fix'}:** "
            + format_prose(fix.title, self._limits.paragraph_length)
            for fix in finding.fixes[:1]
        ]
        return _join_paragraphs(" ".join(sentences).strip(), *fixes)

    def _render_explained_failure(self, failure: Failure) -> str:
        frames = [failure.user_frame] if failure.user_frame else failure.inferred_frames
        locations = ", ".join(
            self._render_location(Location(frame.path, Span(frame.line, 1, frame.line, 1)))
            for frame in frames[: self._limits.item_count]
        )
        label = "In your code at" if failure.user_frame else "May come from"
        return _join_paragraphs(
            self._render_message("Failure", format_failure_headline(failure)),
            f"{label} {locations}." if locations else "",
            *self._render_failure_details(failure),
        )

    def _render_failure_details(self, failure: Failure) -> Iterator[str]:
        # A wrapper such as "worker 0 failed" says less than the error that it wraps.
        explained = next((error for error in (failure, *failure.causes) if error.matches), None)
        for cause in failure.causes[: self._limits.item_count - 1]:
            yield "Caused by " + format_code_span(
                format_failure_headline(cause), self._limits.message_length
            )
        if explained:
            yield from self._render_match(explained.matches[0])

    def _render_match(self, match: Match) -> Iterator[str]:
        if match.kind == "similar":
            yield "No raise has exactly this message; this is the closest."
        if values := [
            (placeholder, text) for placeholder, text in match.captures if placeholder and text
        ]:
            pairs = (
                format_code_span(f"{placeholder} = {text}", self._limits.condition_length)
                for placeholder, text in values
            )
            yield "With " + ", ".join(list(pairs)[: self._limits.item_count + 1])
        yield from self._render_advice_and_origin(match.site, match.advice)
        if match.is_other_version:
            yield "The run used another version of that library."

    def _render_call_report(
        self,
        report: CallReport,
        reachable_sites: Sequence[ReachableSite],
        follows_section: bool,
        errors_page: Path | None,
    ) -> str:
        described_arguments = (
            (text, description) for text, description in report.arguments if text != description
        )
        argument_notes = [
            f"{format_code_span(text, 40)} is {format_prose(description, 60)}"
            for text, description in described_arguments
        ]
        parts = [", ".join(argument_notes[: self._limits.item_count + 1])]
        if reachable_sites:
            visible = reachable_sites[
                : _MAX_ERRORS_AFTER_SECTION if follows_section else _MAX_ERRORS_ALONE
            ]
            visible = visible[: self._limits.item_count] if visible[0].advice else visible
            origin = format_prose(f"{report.package} {report.version}")
            verb = (
                "can also raise"
                if len(reachable_sites) < len(report.reachable_sites)
                else "can raise"
            )
            parts.append(
                f"{format_code_span(report.callee, 80)}{f' ({origin})' if origin else ''} {verb}:"
            )
            parts.append("\n".join(map(self._render_reachable_site, visible)))
            footer = [] if report.is_complete else [_INCOMPLETE_NOTE]
            if omitted_count := len(reachable_sites) - len(visible):
                url = errors_page.as_uri() if errors_page else None
                suffix = "" if url else ", which a code action lists"
                footer.insert(
                    0, f"{self._render_link(f'and {omitted_count:,} more', url)}{suffix}."
                )
            parts.append(" ".join(footer))
        return _join_paragraphs(*parts, *self._render_notes(report))

    def _render_reachable_site(self, reachable: ReachableSite) -> str:
        site, max_length = reachable.site, self._limits.condition_length
        line = "- " + self._render_link(
            f"**{format_prose(site.error_class or 'error', 60)}**", _get_site_url(site)
        )
        if site.templates and str(site.templates[0]).strip():
            line += f": {format_prose(str(site.templates[0]), max_length + 30)}"
        if site.guard:
            line += f" \N{EM DASH} if {format_code_span(site.guard, max_length)}"
        if advice := reachable.advice:
            summary = advice.solutions[0] if advice.solutions else advice.documentation
            tip = (
                format_prose(summary, self._limits.paragraph_length),
                f"({self._render_credit(advice)})",
            )
            line += "\n  - " + " ".join(filter(None, tip))
        return line

    def _render_notes(self, report: CallReport) -> Iterator[str]:
        for heading, text in report.notes:
            yield (
                f"**{format_prose(heading, 40)}:** "
                f"{format_prose(text, self._limits.paragraph_length)}"
            )

    def _render_advice_and_origin(self, site: Site | None, advice: Advice | None) -> Iterator[str]:
        """Yield the text of `advice`, then a paragraph that cites `site` and the record."""
        origins = [self._render_raise_site(site)] if site else []
        if advice:
            yield format_prose(advice.documentation, self._limits.paragraph_length)
            solutions = advice.solutions[: self._limits.item_count]
            yield "\n".join(
                f"- {format_prose(solution, self._limits.paragraph_length)}"
                for solution in solutions
            )
            origins.append(f"Advice from {self._render_credit(advice)}.")
        yield " ".join(origins)

    def _render_credit(self, advice: Advice) -> str:
        return self._render_link(format_prose(advice.credit, 80) or "a record", advice.url)

    def _render_message(self, label: str, message: str) -> str:
        lines = message.strip().split("\n")
        if len(lines) == 1:
            return f"**{label}:** {format_code_span(message, self._limits.message_length)}"
        visible = [
            line[: self._limits.message_length] for line in lines[: self._limits.message_lines]
        ]
        rest = ["…"] if len(lines) > len(visible) else []
        return f"**{label}:**\n\n" + format_code_block(textwrap.dedent("\n".join(visible + rest)))

    def _render_raise_site(self, site: Site) -> str:
        guard = (
            f" if {format_code_span(site.guard, self._limits.condition_length * 2)}"
            if site.guard
            else ""
        )
        return f"Raised{guard} at {format_site_link(site, use_link=self._use_links)}."

    def _render_location(self, location: Location) -> str:
        name = format_prose(self._sources.format_location(location, self._root))
        path = Path(location.path)
        if not path.is_absolute() or path.suffix == ".ipynb":
            return name
        return self._render_link(name, f"{path.as_uri()}#L{location.span.line}")

    def _render_link(self, label: str, url: str | None) -> str:
        return format_link(label, url) if self._use_links else label


_INCOMPLETE_NOTE = "*Some code could not be read, so there may be more.*"


def format_failure_headline(failure: Failure) -> str:
    return ": ".join(filter(None, (failure.error_class, failure.message)))


def format_site_link(site: Site, *, use_link: bool = True) -> str:
    location = format_link(
        format_prose(f"{site.short_path}:{site.line}"), _get_site_url(site) if use_link else None
    )
    return f"{location} ({format_prose(f'{site.package} {site.version}')})"


def _is_outside_call(location: Location | None, finding: Finding) -> TypeGuard[Location]:
    return location is not None and not (
        location.path == finding.location.path
        and finding.call.contains(location.span.line, location.span.column)
    )


def _get_site_url(site: Site) -> str:
    return f"{Path(site.path).as_uri()}#L{site.line}"


def _join_paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)
