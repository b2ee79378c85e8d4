"""Quotes untrusted text from source, records or terminals so that Markdown shows it literally.

Anything that could be markup goes in a code span. Backslash escapes and entities work in VS Code,
but Neovim and Helix show them verbatim.
"""

from __future__ import annotations

import re
from urllib.parse import quote, urlsplit

from forewarn.render.text import sanitize_text

_BACKTICKS = re.compile(r"`+")
# A word, including any code span that is already in it.
_WORD = re.compile(r"(?:`[^`]{1,200}`|\S)+")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$@#]|(?<![^\W_])_|_(?![^\W_])|:/|www\.", re.IGNORECASE)
_STARTS_BLOCK = re.compile(r"[-+=:]+|\d+[.)]")
_CODE_SPAN = re.compile(r"`([^`]+)`")


def format_one_line(text: str, limit: int | None = None) -> str:
    """Return `text` on one line, truncated to `limit` at a nearby sentence or word boundary."""
    line = sanitize_text(text, one_line=True)
    if limit is None or len(line) <= limit:
        return line
    if (end := line.rfind(". ", limit // 4, limit)) > 0:
        return line[: end + 1] + " …"
    end = line.rfind(" ", limit * 3 // 4, limit)
    return line[: end if end > 0 else limit - 1] + "…"


def format_code_span(text: str, limit: int | None = None) -> str:
    line = format_one_line(text, limit)
    if not line:
        return ""
    fence = _choose_fence(line, 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def format_code_block(text: str, language: str = "text") -> str:
    fence = _choose_fence(text, 3)
    return f"{fence}{language}\n{sanitize_text(text).rstrip()}\n{fence}"


def format_prose(text: str, limit: int | None = None) -> str:
    """Return `text` as a paragraph in which only the words that could be markup are code spans."""
    return _WORD.sub(_quote_word, format_one_line(text, limit))


def format_link(label: str, url: str | None) -> str:
    """Return a link with the quoted `label`; only `label` unless `url` is HTTP(S) or file."""
    try:
        is_allowed = url is not None and urlsplit(url).scheme in ("https", "http", "file")
    except ValueError:
        is_allowed = False
    if url is None or not is_allowed:
        return label
    return f"[{label}]({quote(url, safe='%/:?#=&@+,;', errors='replace')})"


def _quote_word(match: re.Match[str]) -> str:
    word = match[0]
    if match.start() == 0 and _STARTS_BLOCK.fullmatch(word):
        return format_code_span(word)
    if not _MARKUP.search(word):
        return word
    # Sentence punctuation stays outside the code span.
    core = word.rstrip(".,;:")
    if core.endswith(")") and core.count(")") > core.count("("):
        core = core[:-1]
    start = int(core.startswith("(") and core.count("(") > core.count(")"))
    code_span = _CODE_SPAN.fullmatch(core, start)
    return (
        word[:start]
        + format_code_span(code_span[1] if code_span else core[start:])
        + word[len(core) :]
    )


def _choose_fence(text: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
