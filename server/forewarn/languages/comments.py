"""Locates a file's comments, and the lines on which one can be added."""

from __future__ import annotations

from typing import Protocol

from forewarn.base.types import Span


class CommentIndex(Protocol):
    """One language's lexical view of one document."""

    def get_comment(self, line: int) -> str:
        """Return the text of the comments on `line`, which is empty if it has none."""

    def find_comment_line(self, line: int) -> int | None:
        """Return the first line from `line` at whose end a comment leaves the program unchanged.

        None if its statement has no such line.
        """

    def get_statement_lines(self, span: Span) -> tuple[int, int]:
        """Return the first and last line of the statement around `span`, less any nested block."""
