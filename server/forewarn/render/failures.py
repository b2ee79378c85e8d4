"""Formats failures as text for a terminal, and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from forewarn.base.trace import CellFrame, format_cell_path, parse_execution_count
from forewarn.base.types import Failure, Frame, Match
from forewarn.render.json import Json, serialize_site
from forewarn.render.locations import SourceCache, format_path
from forewarn.render.text import Style, format_count, format_site, sanitize_text

_MAX_MESSAGE_LINES = 12
_LINE_WIDTH = 400
_VALUE_WIDTH = 80
_MAX_LISTED_ITEMS = 5


def format_failures(failures: Sequence[Failure], sources: SourceCache, style: Style) -> str:
    return "\n".join(_format_failure(failure, sources, style) for failure in failures)


def serialize_failures(failures: Sequence[Failure]) -> Json:
    return {"failures": [_serialize_failure(failure) for failure in failures]}


def _format_failure(failure: Failure, sources: SourceCache, style: Style) -> str:
    frame = failure.user_frame
    location = _format_frame_location(frame) if frame else f"line {failure.log_line} of the output"
    first, *rest = _format_message_rows(failure)
    rows = [
        f"{style.format_bold(sanitize_text(location, one_line=True) + ':')} "
        f"{style.format_error('failed:')} {first}"
    ]
    rows += (f"    {row}".rstrip() for row in rest)
    if frame:
        rows += _format_source_rows(frame, sources, style)
    notes = [*_format_inferred_notes(failure.inferred_frames), *_format_match_notes(failure)]
    for cause in failure.causes[:_MAX_LISTED_ITEMS]:
        location_suffix = (
            f" at {_format_frame_location(cause.user_frame)}" if cause.user_frame else ""
        )
        notes.append(f"caused by {_format_message_rows(cause)[0]}{location_suffix}")
        notes += (f"  {note}" for note in _format_match_notes(cause))
    if omitted := failure.causes[_MAX_LISTED_ITEMS:]:
        notes.append(f"and {format_count(len(omitted), 'more cause')}")
    rows += (f"  {sanitize_text(note)}".replace("\n", "\n    ") for note in notes)
    return "\n".join(rows) + "\n"


def _format_message_rows(failure: Failure) -> list[str]:
    text = ": ".join(part for part in (failure.error_class, failure.message) if part)
    rows = [_truncate_text(row, _LINE_WIDTH) for row in sanitize_text(text).split("\n")]
    if omitted := rows[_MAX_MESSAGE_LINES + 1 :]:
        return [*rows[:_MAX_MESSAGE_LINES], f"... and {len(omitted) + 1} more lines"]
    return rows


def _format_source_rows(frame: Frame, sources: SourceCache, style: Style) -> Iterator[str]:
    if not frame.line:
        return
    source = frame.source or sources.get_lines(frame.path).get_line(frame.line).strip()
    if not source:
        return
    excerpt = _truncate_text(sanitize_text(source), _LINE_WIDTH)
    yield f"{style.format_dim(f'{frame.line:>5} |')} {excerpt}"
    underlined = sanitize_text(frame.underlined or "")
    if underlined and excerpt.isascii() and excerpt.count(underlined) == 1:
        carets = " " * excerpt.index(underlined) + "^" * len(underlined)
        yield f"{style.format_dim(' ' * 5 + ' |')} {style.format_error(carets)}"


def _format_inferred_notes(frames: Sequence[Frame]) -> Iterator[str]:
    if frames:
        omitted = (
            f" and {len(frames) - _MAX_LISTED_ITEMS} more"
            if len(frames) > _MAX_LISTED_ITEMS
            else ""
        )
        locations = ", ".join(map(_format_frame_location, frames[:_MAX_LISTED_ITEMS]))
        yield f"inferred, as the output shows no line of yours: reached from {locations}{omitted}"


def _format_match_notes(failure: Failure) -> Iterator[str]:
    if not failure.matches:
        return
    best, *others = failure.matches
    is_exact = best.kind == "exact"
    if best.captures and is_exact:
        values = (
            f"{placeholder} = {_truncate_text(_collapse_whitespace(text), _VALUE_WIDTH)}"
            for placeholder, text in best.captures
            if placeholder
        )
        if listed := ", ".join(values):
            yield f"with {_collapse_whitespace(listed)}"
    if site := best.site:
        if site.guard and is_exact:
            yield f"because {_truncate_text(_collapse_whitespace(site.guard), _LINE_WIDTH)}"
        function = f"in {site.function} " if site.function else ""
        verb = "raised" if is_exact else "a similar message is raised"
        yield f"{verb} {function}at {format_site(site)}"
        if best.is_other_version:
            yield f"the output is from another version of {site.package} than the one installed"
    alternatives = [match.site for match in others if match.site and match.score >= best.score]
    if alternatives and is_exact:
        yield "or at " + ", ".join(map(format_site, alternatives))
    match_with_advice = next(
        (match for match in failure.matches if match.advice and match.kind == best.kind), None
    )
    if match_with_advice:
        yield from _format_advice_notes(match_with_advice)


def _format_advice_notes(match: Match) -> Iterator[str]:
    if not (advice := match.advice):
        return
    if match.kind == "similar":
        yield f"a record has a similar message: {_collapse_whitespace(advice.message)}"
    yield from (f"try: {solution.strip()}" for solution in advice.solutions[:_MAX_LISTED_ITEMS])
    credit = f"from {advice.credit}; " if advice.credit else ""
    yield f"{credit}more: forewarn records show {advice.id}"


def _format_frame_location(frame: Frame) -> str:
    return f"{format_path(frame.path)}:{frame.line}" if frame.line else format_path(frame.path)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _truncate_text(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def _serialize_failure(failure: Failure) -> Json:
    frame = failure.user_frame
    cell = _serialize_cell(frame) if frame else None
    return {
        "log_line": failure.log_line,
        "error_class": failure.error_class,
        "message": failure.message,
        # A cell has no file, and paths are absolute.
        "user_frame": _serialize_frame(frame) if frame and not cell else None,
        **({"cell": cell} if cell else {}),
        "inferred_frames": [_serialize_frame(inferred) for inferred in failure.inferred_frames],
        "causes": [_serialize_failure(cause) for cause in failure.causes],
        "matches": [_serialize_match(match) for match in failure.matches],
    }


def _serialize_cell(frame: Frame) -> Json | None:
    if isinstance(frame, CellFrame):
        count = frame.execution_count
        return {
            "name": "Cell In[ ]" if count is None else format_cell_path(count),
            "line": frame.line or None,
            "path": frame.notebook_path,
            "number": frame.cell_number,
        }
    return (
        None if parse_execution_count(frame) is None else {"name": frame.path, "line": frame.line}
    )


def _serialize_frame(frame: Frame) -> Json:
    return {"path": frame.path, "line": frame.line, "function": frame.function}


def _serialize_match(match: Match) -> Json:
    return {
        "site": serialize_site(match.site) if match.site else None,
        "record": match.advice.id if match.advice else None,
        "score": round(match.score, 4),
        "kind": match.kind,
        "captures": dict(match.captures),
        "other_version": match.is_other_version,
    }
