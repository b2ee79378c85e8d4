"""Groups lines by writer, and strips the prefix that a launcher added to each.

No prefix is known in advance. It is inferred from the text before an anchor: a pattern that
unambiguously starts a trace line, such as a traceback's `  File "`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from forewarn.logs.line_patterns import BOUNDARY, get_indent
from forewarn.logs.prefilter import Line
from forewarn.logs.wrapped_lines import unwrap_table_column

MAX_PREFIX_LENGTH = 300
_MAX_PATTERNS = 64
_MAX_NESTING = 3
_SAMPLED_LINES = 200

# (required substring, pattern), so that few patterns are ever compiled or run. Each pattern starts
# with a literal, which is many times faster than an alternation.
_ANCHORS = (
    # Python, rich and IPython
    ('"', r' File ".+", line \d'),
    ("+-", r"\+-(?:\+-{8}|-++ Traceback)"),
    ("Failed example:", r"Failed example:$"),
    ("  Traceback", r" Traceback \(most recent(?<= {8}Traceback \(most recent)(?! call last\)$)"),
    ("─", r"[╭┌]─++ Traceback"),
    ("--", r"--(?<!---)(?:-*+> \d+ |- FAIL: )"),
    # pytest
    ("E   ", r"E   (?<!\wE   ) *+[\w.]+(?:Error|Exception)"),
    ("===", r"===(?<!====)=*+ (?:FAILURES|ERRORS|short test summary)"),
    ("___", r"___(?<!____)_*+ \S.* ___"),
    # Java, Node and Go
    ("\t", r"\tat \S.*[\d)\]]$"),
    (" at ", r" at (?:(?<=  at )\S.*[\d)\]]|[\w$./<>]++ ?\(\S+:\d+\))$"),
    ("\u276f", r" \u276f \S.*:\d+:\d+$"),
    ("|", r" stack: \|-$"),
    ("`", r"\(Use `node --trace-uncaught"),
    ("goroutine ", r"goroutine \d+ \["),
    # Rust
    ("panicked at ", r"thread '.*' (?:\(\d+\) )?panicked at (?P<opening>)"),
    ("Caused by:", r"Caused by:$(?P<opening>)"),
)
_BARE_ERROR = re.compile(r"(?<![\w.])[\w.]*(?:Error|Exception): ")
_LAUNCHER_PREFIX = re.compile(r"\d[:.]\d|[:|\])]$")
# Prefixes of search results and of log levels below ERROR.
_NON_LAUNCHER_PREFIX = re.compile(r"\.\w+[:-]\d+[:-]$|\b(?:DEBUG|INFO|WARN|WARNING)\b(?!/)")
# Gutter characters that belong to the trace formats themselves.
_TRACE_GUTTER = re.compile(r"[\s|│+>]*|E")
_TOKEN = (
    r"(?P<address>\b\d+\.\d+\.\d+\.\d+\b)"
    r"|(?P<time>(?:\d+[-/:.])+\d+(?:T[\d:]+)?(?:[.,]\d+)?(?<=\d)|\d{10,})"
    r"|(?P<day>\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b)"
    r"|(?P<id>\b(?=[a-f]*\d)[\da-f]{8,}(?:-[\da-f]{4,})*\b)|(?P<number>\d+)|(?P<space>\s+)|."
)
_WILDCARDS = {
    "address": r"([\d.]+)",
    "time": r"\d(?:[-/:.,T]?\d)*+",
    "day": r"[A-Z][a-z][a-z]",
    "id": r"([\da-f]++(?:-[\da-f]{4,}+)*+)",
    "number": r" *+(\d++)",
    "space": r"\s++",
}


@dataclass(slots=True)
class LogStream:
    """One writer's lines. A parser consumes the lines it recognizes, hiding them from others."""

    line_numbers: list[int]
    texts: list[str]
    writer: str = ""
    # Indexes of a test's captured output. Traces are reported there, but bare messages are not.
    captured_indexes: set[int] = field(default_factory=set)

    def get_line(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else BOUNDARY

    def find_matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """Yield the index and match of each line that starts with `pattern` and is unconsumed."""
        for index, match in enumerate(map(pattern.match, self.texts)):
            if match:
                yield index, match

    def find_nonblank(self, index: int, step: int = 1) -> int:
        """Return the index of the first non-blank line from `index`, in the direction `step`."""
        while not self.get_line(index):
            index += step
        return index

    def consume_lines(self, start: int, end: int) -> None:
        for index in range(max(start, 0), min(end, len(self.texts))):
            self.texts[index] = BOUNDARY

    def create_substream(self, start: int, texts: list[str]) -> LogStream:
        """Return a stream of `texts`, with the line numbers from index `start` on."""
        return LogStream(self.line_numbers[start : start + len(texts)], texts, self.writer)


def split_streams(
    lines: list[Line], writer: str = "", depth: int = _MAX_NESTING
) -> list[LogStream]:
    streams: list[LogStream] = []
    for pattern in _infer_prefix_patterns(lines) if depth else ():
        matches = [pattern.match(text) for _, text in lines]
        prefixed = [(line[0], match) for line, match in zip(lines, matches, strict=True) if match]
        if len(prefixed) < 2:
            continue
        lines = [line for line, match in zip(lines, matches, strict=True) if not match]
        for name, writer_lines in _group_by_writer(prefixed).items():
            streams += split_streams(_dedent_lines(writer_lines), writer + name, depth - 1)
    if lines:
        if all(text[:1] in " \t" for _, text in lines) and _find_anchors(lines):
            lines = _dedent_lines(lines)
        lines = unwrap_table_column(lines)
        streams.append(
            LogStream([number for number, _ in lines], [text for _, text in lines], writer)
        )
    return streams


def _find_anchors(lines: list[Line]) -> list[tuple[str, re.Match[str]]]:
    """Return the preceding text and the match of the first anchor on each of `lines`."""
    text = "\n".join([text for _, text in lines])
    first_by_line: dict[int, re.Match[str]] = {}
    patterns = (anchor for substring, anchor in _ANCHORS if substring in text)
    matches = (match for anchor in patterns for match in re.finditer(anchor, text, re.MULTILINE))
    for match in sorted(matches, key=re.Match.start):
        first_by_line.setdefault(text.rfind("\n", 0, match.start()) + 1, match)
    return [(text[start : match.start()].rstrip(), match) for start, match in first_by_line.items()]


def _infer_prefix_patterns(lines: list[Line]) -> list[re.Pattern[str]]:
    """Return the prefix patterns, shortest first, since a longer one may be two nested prefixes."""
    prefixes: dict[str, int] = {}
    for prefix, match in _find_anchors(lines):
        if len(prefix) > MAX_PREFIX_LENGTH or _TRACE_GUTTER.fullmatch(prefix):
            continue
        # A logger may prefix only the first line of a message.
        end = match.string.find("\n", match.end()) + 1
        following = (
            match.string[end : end + 2 * MAX_PREFIX_LENGTH].partition("\n")[0] if end else ""
        )
        if not match.lastgroup or _has_similar_prefix(prefix, following):
            prefixes.setdefault(_generalize_prefix(prefix), len(prefix))
        if len(prefixes) >= _MAX_PATTERNS:
            break
    sources = sorted(prefixes, key=prefixes.__getitem__)
    return [
        re.compile(source)
        for source in sources or _infer_common_prefix([text for _, text in lines])
    ]


def _infer_common_prefix(texts: list[str]) -> list[str]:
    """Return the pattern of the text before a bare error, if nearly all `texts` start with it."""
    errors = (text for text in texts if "rror: " in text or "xception: " in text)
    match = _BARE_ERROR.search(next(errors, ""))
    prefix = match.string[: match.start()].rstrip() if match else ""
    if len(texts) < 3 or len(prefix) > MAX_PREFIX_LENGTH:
        return []
    if not _LAUNCHER_PREFIX.search(prefix) or _NON_LAUNCHER_PREFIX.search(prefix):
        return []
    pattern = re.compile(_generalize_prefix(prefix))
    sample = texts[:: len(texts) // _SAMPLED_LINES + 1]
    is_shared = sum(1 for text in sample if not text or pattern.match(text)) >= 0.9 * len(sample)
    return [pattern.pattern] if is_shared else []


def _has_similar_prefix(prefix: str, text: str) -> bool:
    if re.match(_generalize_prefix(prefix), text):
        return True
    # Another writer's line: a different name before the same closing delimiter.
    return prefix[-1] in "|])" and prefix[-1] in text[len(prefix) // 2 : 2 * len(prefix)]


@lru_cache(maxsize=256)
def _generalize_prefix(prefix: str) -> str:
    """Return a regex for `prefix`, with wildcards for the tokens that may vary between lines."""
    parts = [
        _WILDCARDS[token.lastgroup] if token.lastgroup else re.escape(token[0])
        for token in re.finditer(_TOKEN, prefix.lstrip())
    ]
    return r"\s*+" + "".join(parts) + (r"\b" if prefix[-1].isalpha() else "")


def _group_by_writer(prefixed: list[tuple[int, re.Match[str]]]) -> dict[str, list[Line]]:
    """Group `prefixed` lines by the values that recur, such as ranks, ignoring counters."""
    columns = zip(*(match.groups() for _, match in prefixed), strict=True)
    writer_groups = [
        group
        for group, values in enumerate(columns, 1)
        if len(set(values)) <= 0.6 * len(prefixed) or len(set(values)) == 1
    ]
    writers: dict[str, list[Line]] = defaultdict(list)
    for number, match in prefixed:
        name = " ".join(
            [str(_hash_pattern(match.re.pattern)), *(match[group] for group in writer_groups)]
        )
        writers[f"[{name}]"].append((number, match.string[match.end() :]))
    return writers


@lru_cache(maxsize=256)
def _hash_pattern(pattern: str) -> int:
    from zlib import crc32

    return crc32(pattern.encode(errors="replace"))


def _dedent_lines(lines: list[Line]) -> list[Line]:
    indent = min((get_indent(text) for _, text in lines if text), default=0)
    return [(number, text[indent:]) for number, text in lines]
