"""Reads and writes the comment that suppresses a finding."""

from __future__ import annotations

import re
from collections.abc import Mapping

from forewarn.base.positions import LineIndex
from forewarn.base.read_set import get_open_text
from forewarn.base.types import Document, Edit, Finding, ForewarnError, Location, Span
from forewarn.languages.comments import CommentIndex
from forewarn.languages.registry import Language

IGNORE_DIRECTIVE = "forewarn: ignore"
_IGNORE_PATTERN = re.compile(r"\bforewarn:\s*ignore\b")


def create_ignore_edit(document: Document, finding: Finding, language: Language) -> Edit | None:
    """Return the edit that adds a comment to suppress `finding`; None if none can be added."""
    span = finding.location.span
    preferred_line = span.line if span.line == span.end_line else finding.call.end_line
    line = language.index_comments(document).find_comment_line(preferred_line)
    if line is None:
        return None
    end = len(LineIndex(document.text).get_line(line)) + 1
    comment = f"  {language.comment_prefix} {IGNORE_DIRECTIVE}"
    return Edit(Location(document.path, Span(line, end, line, end)), comment)


class IgnoreComments:
    """The ignore comments for the findings of `document`; `open_texts` overrides the disk."""

    def __init__(
        self, document: Document, open_texts: Mapping[str, str], language: Language
    ) -> None:
        self._document = document
        self._open_texts = open_texts
        self._language = language
        self._indexes: dict[str, CommentIndex | None] = {}

    def is_ignored(self, finding: Finding) -> bool:
        """Return whether `finding`, or any statement of its call chain, has the comment."""
        location = finding.location
        if self._has_comment(Location(location.path, finding.call), location.span.line):
            return True
        return any(map(self._has_comment, finding.intermediate_calls))

    def _has_comment(self, call: Location, *other_lines: int) -> bool:
        """Search `other_lines`, and the first and last line of `call` and of its statement."""
        if call.path not in self._indexes:
            self._indexes[call.path] = self._create_index(call.path)
        if (index := self._indexes[call.path]) is None:
            return False
        span = call.span
        lines = {*other_lines, span.line, span.end_line, *index.get_statement_lines(span)}
        lines.update([index.find_comment_line(line) or line for line in lines])
        return any(_IGNORE_PATTERN.search(index.get_comment(line)) for line in lines)

    def _create_index(self, path: str) -> CommentIndex | None:
        """Return the comment index of `path`; None, without a scan, if it lacks the directive."""
        if path == self._document.path:
            document = self._document
        elif (text := get_open_text(self._open_texts, path)) is not None:
            document = Document(path, text)
        else:
            try:
                document = self._language.read_document(path)
            except ForewarnError:
                return None
        has_marker = _IGNORE_PATTERN.search(document.text)
        return self._language.index_comments(document) if has_marker else None
