"""Renders a whole record as a Markdown page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from forewarn.base.record_details import RecordDetails
from forewarn.base.types import Site
from forewarn.render.markdown import format_site_link
from forewarn.render.markdown_text import (
    format_code_block,
    format_code_span,
    format_link,
    format_prose,
)
from forewarn.render.record import HEADINGS

_CODE_FIELDS = (
    "exampleFix",
    "validationCode",
    "typeGuard",
    "tryCatchPattern",
    "snippets",
    "sourceCode",
)


def render_record_page(record: RecordDetails, sites: Sequence[Site]) -> str:
    advice, fields = record.advice, record.fields
    language = "rust" if fields.get("filePath", "").endswith(".rs") else "python"
    parts = [f"# {format_prose(advice.error_class or 'Error')}", format_code_block(advice.message)]
    parts.append(" · ".join(_render_attributes(record)))
    for name, heading in HEADINGS.items():
        if value := fields.get(name):
            parts += [f"## {heading}", *_render_field(name, value, language)]
    if sites:
        parts += ["## Installed sites", "\n".join(f"- {format_site_link(site)}" for site in sites)]
    return "\n\n".join(parts) + "\n"


def _render_attributes(record: RecordDetails) -> Iterator[str]:
    advice, fields = record.advice, record.fields
    yield f"Record {format_code_span(advice.id)}, from {format_prose(advice.credit)}"
    if location := format_prose(f"{advice.repo} {fields.get('filePath', '')}"):
        yield format_link(location, advice.url)
    if tags := fields.get("tags"):
        yield " ".join(map(format_code_span, tags))


def _render_field(name: str, value: str | Sequence[str], language: str) -> list[str]:
    if name in _CODE_FIELDS:
        return [
            format_code_block(text, language)
            for text in ([value] if isinstance(value, str) else value)
        ]
    if isinstance(value, str):
        return [
            format_prose(paragraph)
            for paragraph in value.replace("\r\n", "\n").split("\n\n")
            if paragraph.strip()
        ]
    return ["\n".join(f"- {format_prose(item)}" for item in value)]
