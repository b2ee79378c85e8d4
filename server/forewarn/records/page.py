"""Parses a record's web page, saved as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import quote

Fields = dict[str, object]

LINE_ENDING = re.compile(r"\r\n|\r|\n")
_HEADER = re.compile(r"([\w.-]+/[\w.-]+) · (\w+)(?: · (.+))?")
_FOOTER = "AI-assisted analysis of "
_GITHUB_LINK = "View on GitHub"
_SNIPPET_FIELDS = {
    "Validate before calling": "validationCode",
    "Type guard": "typeGuard",
    "Try / catch": "tryCatchPattern",
}
_DEFENSIVE_HEADINGS = ("Defensive patterns", *_SNIPPET_FIELDS, "Prevention")
_REQUIRED_HEADINGS = ("Error message", "What it means", "Source", _GITHUB_LINK)
_HEADINGS = (
    *_REQUIRED_HEADINGS,
    "Solutions",
    "Example fix",
    *_DEFENSIVE_HEADINGS,
    "When it happens",
    "Understand the failure class",
    "Related errors",
    _FOOTER,
)
_LIST_MARKER = re.compile(r"\s*(?:\d{1,3}[.)]|[•*-])\s+")


class PageError(ValueError):
    pass


def split_pages(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the lines of each page in `text`, without site menus."""
    # Browsers put no-break spaces into copied text.
    lines = LINE_ENDING.split(text.replace("\xa0", " "))
    starts = [
        index for index, line in enumerate(lines) if _HEADER.fullmatch(_normalize_whitespace(line))
    ]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield start + 1, lines[start:end]


def parse_page(lines: list[str]) -> Fields:
    header = _HEADER.fullmatch(_normalize_whitespace(lines[0]))
    assert header
    sections = _split_sections(lines[1:])
    if missing := next((name for name in _REQUIRED_HEADINGS if name not in sections), None):
        raise PageError(f'the page lacks its "{missing}" part')
    footer = _normalize_whitespace(sections.get(_FOOTER, ""))
    if not (record_id := re.search(r"/api/errors/([\w-]+)", footer)):
        raise PageError("id: the page lacks its last line, which gives the id")
    analysed = re.search(r"@(\w+) \(([\d-]+)\)", footer)
    sha, date = analysed.groups() if analysed else (None, None)
    title = _parse_list_items(sections[""])
    trigger, _, situations = sections.get("When it happens", "").partition("Common situations:")
    fields: Fields = {
        "id": record_id[1],
        "repo": header[1],
        "severity": header[2],
        "errorClass": header[3],
        # A code is both the title and the line under it.
        "errorCode": title[0] if len(title) == 2 and title[0] == title[1] else None,
        "errorMessage": sections["Error message"].strip(),
        "documentation": sections["What it means"].strip(),
        **_parse_source_section(sections["Source"], header[1], sha),
        **_parse_solution_sections(sections),
        "triggerScenarios": trigger.strip().removeprefix("Trigger:").strip(),
        "commonSituations": situations.strip(),
        "background": sections.get("Understand the failure class", "").strip(),
        "relatedErrors": _parse_list_items(sections.get("Related errors", "")),
        "analyzedSha": sha,
        "analyzedAt": date,
    }
    return {name: value for name, value in fields.items() if value}


def _split_sections(lines: list[str]) -> dict[str, str]:
    """Split `lines` by heading. Headings match only in order, so a body may contain their text."""
    sections: dict[str, list[str]] = {"": []}
    current, position = "", 0
    for line in lines:
        words = _normalize_whitespace(line)
        heading = next(
            (prefix for prefix in (_GITHUB_LINK, _FOOTER) if words.startswith(prefix)), words
        )
        end = position + 1 if position < len(_REQUIRED_HEADINGS) else None
        if heading in _HEADINGS[position:end]:
            current, position = heading, _HEADINGS.index(heading) + 1
            sections[current] = [words.removeprefix(heading)]
        else:
            sections[current].append(line.rstrip())
    return {heading: "\n".join(body).strip("\n") for heading, body in sections.items()}


def _parse_source_section(section: str, repo: str, sha: str | None) -> Fields:
    first, _, excerpt = section.partition("\n")
    if not (
        location := re.fullmatch(r"Thrown at (.+?)(?::(\d{1,9}))?", _normalize_whitespace(first))
    ):
        raise PageError('filePath: "Source" is not followed by "Thrown at"')
    path, line = location.groups()
    url = f"https://github.com/{repo}/blob/{sha}/{quote(path)}" + (f"#L{line}" if line else "")
    return {
        "filePath": path,
        "lineNumber": line and int(line),
        "sourceCode": excerpt.strip("\n"),
        "githubUrl": sha and url,
    }


def _parse_solution_sections(sections: dict[str, str]) -> Fields:
    solutions, after_solutions = _parse_numbered_list(sections.get("Solutions", ""))
    example, after_example = sections.get("Example fix", ""), ""
    if not any(heading in sections for heading in _DEFENSIVE_HEADINGS):
        example, after_example = _split_example(example)
    strategy, after_strategy = None, sections.get("Defensive patterns", "")
    if match := re.match(r"Strategy:\s*(\S+)", after_strategy):
        strategy, after_strategy = match[1], after_strategy[match.end() :]
    # Text after the pinned commit belongs to a section whose heading is missing.
    after_source = sections[_GITHUB_LINK].partition("\n")[2]
    unlabelled = "\n\n".join((after_source, after_solutions, after_example, after_strategy))
    return {
        "solutions": solutions,
        "exampleFix": example,
        "handlingStrategy": strategy,
        **{name: sections.get(heading) for heading, name in _SNIPPET_FIELDS.items()},
        "snippets": [block.strip("\n") for block in _split_blocks(unlabelled) if block.strip()],
        "preventionTips": _parse_list_items(sections.get("Prevention", "")),
    }


def _parse_numbered_list(section: str) -> tuple[list[str], str]:
    """Return the items of `section`, and the text after them. A browser may drop the numbers."""
    if not _LIST_MARKER.match(section):
        return _parse_list_items(section), ""
    lines = section.split("\n")
    items: list[list[str]] = []
    for index, line in enumerate(lines):
        if marker := _LIST_MARKER.match(line):
            items.append([line[marker.end() :]])
        elif line and not lines[index - 1]:
            return [" ".join(item) for item in items], "\n".join(lines[index:])
        elif line:
            items[-1].append(line.strip())
    return [" ".join(item) for item in items], ""


def _split_example(section: str) -> tuple[str, str]:
    """Split `section` after the block that starts with an `after` comment."""
    blocks = _split_blocks(section)
    for index, block in enumerate(blocks, 1):
        if re.search(r"(?im)^(?://|#|--) ?after\b", block):
            return "\n\n".join(blocks[:index]), "\n\n".join(blocks[index:])
    return section, ""


def _split_blocks(code: str) -> list[str]:
    return re.split(r"\n\n(?=\S)", code)


def _parse_list_items(section: str) -> list[str]:
    lines = filter(None, map(str.strip, section.split("\n")))
    return [
        line[marker.end() :] if (marker := _LIST_MARKER.match(line)) else line for line in lines
    ]


def _normalize_whitespace(text: str) -> str:
    return " ".join(text.split())
