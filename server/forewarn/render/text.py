"""Formats findings and call reports as text for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from forewarn.base.types import Advice, CallReport, Cause, Finding, Fix, ReachableSite, Site, Span
from forewarn.render.locations import SourceCache

# Control characters other than tab and newline, and those that reorder text.
_UNSAFE_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_EXCERPT_WIDTH = 160


def sanitize_text(text: str, *, one_line: bool = False) -> str:
    """Return untrusted `text` with terminal control characters escaped."""
    text = " ".join(text.split()) if one_line else text.replace("\r\n", "\n")
    return _UNSAFE_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


class Style:
    """Adds ANSI colours to sanitized text, if `use_color` is true."""

    def __init__(self, *, use_color: bool) -> None:
        self._use_color = use_color

    def format_error(self, text: str) -> str:
        return self._apply_color("1;31", text)

    def format_hint(self, text: str) -> str:
        return self._apply_color("1;36", text)

    def format_bold(self, text: str) -> str:
        return self._apply_color("1", text)

    def format_dim(self, text: str) -> str:
        return self._apply_color("2", text)

    def _apply_color(self, code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self._use_color else text


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_site(site: Site) -> str:
    """Return `site` in the form `torch/nn/modules/conv.py:91 (torch 2.13.0)`."""
    return f"{site.short_path}:{site.line} ({f'{site.package} {site.version}'.strip()})"


def format_headline(finding: Finding) -> str:
    return f"{finding.error_class}: {finding.message}" if finding.message else finding.error_class


def format_fix_title(fix: Fix) -> str:
    """Return the title of `fix` for a menu, labelled if it needs review."""
    return fix.title if fix.applicability == "safe" else f"{fix.title} (unsafe)"


def iterate_finding_notes(
    finding: Finding, sources: SourceCache, base: str | None = None
) -> Iterator[str]:
    """Yield the causes, call chain, raise site, fixes and advice of `finding`, unsanitized."""

    def format_cause(cause: Cause) -> str:
        location_suffix = (
            f" ({sources.format_location(cause.location, base)})" if cause.location else ""
        )
        return f"{cause.name} = {cause.value}{location_suffix}"

    if finding.causes:
        yield "because " + " and ".join(map(format_cause, finding.causes))
    if finding.intermediate_calls:
        yield "through " + ", ".join(
            sources.format_location(call, base) for call in finding.intermediate_calls
        )
    if finding.site:
        yield f"raised at {format_site(finding.site)}"
    for fix in finding.fixes:
        yield f"{'fix' if fix.applicability == 'safe' else 'unsafe fix'}: {fix.title}"
    if finding.advice:
        yield _format_advice(finding.advice)


def format_finding_message(finding: Finding, sources: SourceCache, base: str) -> str:
    """Return `finding` as a message for a code host, which shows locations but not cells."""
    is_in_cell = sources.locate_in_cell(finding.location)[0] is not None
    location_lines = [f"at {sources.format_location(finding.location, base)}"] if is_in_cell else []
    return sanitize_text(
        "\n".join(
            (
                format_headline(finding),
                *location_lines,
                *iterate_finding_notes(finding, sources, base),
            )
        )
    )


def format_finding(finding: Finding, sources: SourceCache, style: Style) -> str:
    location = finding.location
    label, colorize = (
        ("error", style.format_error)
        if finding.certainty == "certain"
        else ("hint", style.format_hint)
    )
    location_text = sanitize_text(f"{sources.format_location(location)}:{location.span.column}:")
    message = sanitize_text(format_headline(finding)).rstrip().replace("\n", "\n    ")
    rows = [f"{style.format_bold(location_text)} {colorize(label + ':')} {message}"]
    spans = (location.span, *finding.other_arguments)
    line_offset = location.span.line - sources.locate_in_cell(location)[1].line
    width = max(5, len(str(max(span.line for span in spans))))
    for line_number in sorted({span.line for span in spans}):
        if line := sources.get_lines(location.path).get_line(line_number):
            excerpt, carets = _underline_spans(
                line, [span for span in spans if span.line == line_number]
            )
            rows.append(f"{style.format_dim(f'{line_number - line_offset:>{width}} |')} {excerpt}")
            rows.append(f"{style.format_dim(' ' * width + ' |')} {colorize(carets)}")
    rows += (
        "  " + sanitize_text(note, one_line=True)
        for note in iterate_finding_notes(finding, sources)
    )
    return "\n".join(rows) + "\n"


def format_call_report(report: CallReport, style: Style) -> str:
    origin = f"{report.package} {report.version}".strip()
    title = style.format_bold(sanitize_text(report.callee)) + (
        f" ({sanitize_text(origin)})" if origin else ""
    )
    count = format_count(len(report.reachable_sites), "error")
    blocks = [
        f"{title} can raise {count}" if report.reachable_sites else f"{title}: no raise was found"
    ]
    blocks += (_format_reachable_site(reachable, style) for reachable in report.reachable_sites)
    blocks += (
        f"{style.format_bold(sanitize_text(heading))}\n{sanitize_text(text)}"
        for heading, text in report.notes
    )
    if not report.is_complete:
        blocks.append("Some of the code that it calls could not be read, so there may be more.")
    return "\n\n".join(blocks) + "\n"


def _format_reachable_site(reachable: ReachableSite, style: Style) -> str:
    site = reachable.site
    message = f": {site.templates[0]}" if site.templates else ""
    notes = [f"when {site.guard}"] if site.guard else []
    notes.append(f"raised {f'in {site.function} ' if site.function else ''}at {format_site(site)}")
    if reachable.advice:
        notes.append(_format_advice(reachable.advice))
    head = style.format_bold(sanitize_text(site.error_class or "error")) + sanitize_text(
        message, one_line=True
    )
    return "\n  ".join((head, *(sanitize_text(note, one_line=True) for note in notes)))


def _format_advice(advice: Advice) -> str:
    command = f"forewarn records show {advice.id}"
    summary = advice.solutions[0] if advice.solutions else advice.documentation
    return f"advice: {summary} ({advice.credit}; {command})" if summary else f"see: {command}"


def _underline_spans(line: str, spans: Sequence[Span]) -> tuple[str, str]:
    """Return `line`, truncated if it is long, and the carets that underline `spans`."""
    ranges = [
        (s.column - 1, s.end_column - 1 if s.end_line == s.line else len(line)) for s in spans
    ]
    start = max(0, min(ranges)[0] - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
    excerpt = "..." if start else ""
    carets = " " * len(excerpt)
    for index, character in enumerate(line[start : start + _EXCERPT_WIDTH], start):
        piece = "    " if character == "\t" else sanitize_text(character)
        is_underlined = any(low <= index < max(high, low + 1) for low, high in ranges)
        excerpt += piece
        carets += ("^" if is_underlined else " ") * sum(map(_get_display_width, piece))
    return excerpt + ("..." if start + _EXCERPT_WIDTH < len(line) else ""), carets.rstrip()


def _get_display_width(character: str) -> int:
    if character.isascii():
        return 1
    import unicodedata

    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
