"""Extracts the panic and error sites from a crate's files."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from forewarn.base.types import ForewarnError, Package, Site
from forewarn.languages.rust.environment.rust_environment import STANDARD
from forewarn.languages.rust.extraction.context import ContextCursor, SiteContext, is_excluded_by
from forewarn.languages.rust.extraction.errors import ErrorDisplay, extract_error_displays
from forewarn.languages.rust.extraction.messages import (
    Piece,
    build_panic_message,
    build_template,
    collapse_whitespace,
    extract_message,
    negate_condition,
    parse_format_arguments,
    split_arguments,
)
from forewarn.languages.rust.extraction.sites import PANIC, create_site
from forewarn.languages.rust.syntax.documents import read_source
from forewarn.languages.rust.syntax.formats import COMPARISON_ASSERTS, PANIC_MACROS
from forewarn.languages.rust.syntax.parsing import get_text, parse_source, strip_unstable_syntax

_ASSERTS = {"assert": "", **COMPARISON_ASSERTS}
_ERROR_MACROS = frozenset({"bail", "ensure", "anyhow", "eyre", "format_err", "whatever"})
_NOT_SITES = frozenset({"format", "write", "writeln", "println", "eprintln", "vec", "matches"})
# Each starts with a literal character, which the regex engine scans for quickly.
_MACRO_CALL = re.compile(rb"!(?<=\w!)\s*[(\[{]")
_OTHER_CALL = re.compile(
    rb"\((?:(?<=\bErr\()|(?<=\.expect\()|(?<=\.unwrap\()|(?<=\.ok_or\()|(?<=\.ok_or_else\()|(?<=\.context\()|(?<=\.with_context\())"
)
_LAST_WORD = re.compile(rb"\w+$")
_MACRO_RULES = re.compile(r"macro_rules!\s*(\w+)\s*[{(]")
_FAILURE = re.compile(r"\b(?:(Err)\(|(?:panic|unimplemented|unreachable|assert\w*|bail)\s*!)")
_TEST_MODULE = re.compile(r"(#\[cfg\([^\]]*\)\])\s*(?:pub(?:\([^)]*\))?\s+)?mod (\w+);")
_VARIANT = re.compile(r"\b([A-Z]\w*)(?:::([A-Z]\w*))?\s*(::|[({])?")
_NON_LIBRARY_DIRECTORIES = frozenset({"tests", "benches", "examples", "target", "bin"})
_MAX_CALL_BYTES = 20_000


class _Failure(NamedTuple):
    error_class: str | None
    messages: list[list[Piece]]
    condition: str = ""


class _CrateMacro(NamedTuple):
    panics: bool
    # The first argument is a condition that must hold.
    is_assertion: bool
    body: str


class RustSiteExtractor:
    def __init__(self, package: Package) -> None:
        self._package = package

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        for source in self._package.sources:
            for directory, subdirectories, names in os.walk(source):
                excluded = set(_NON_LIBRARY_DIRECTORIES)
                paths = [
                    os.path.join(directory, name) for name in sorted(names) if name.endswith(".rs")
                ]
                directory_texts = {
                    path: text for path in paths if (text := _try_read_source(path)) is not None
                }
                for text in [*directory_texts.values(), texts.get(directory + ".rs", "")]:
                    modules = _TEST_MODULE.findall(text) if "cfg(" in text else ()
                    excluded.update(
                        name for attribute, name in modules if is_excluded_by(attribute)
                    )
                subdirectories[:] = sorted(set(subdirectories) - excluded)
                excluded -= _NON_LIBRARY_DIRECTORIES - {"tests"}
                texts |= {
                    p: t
                    for p, t in directory_texts.items()
                    if os.path.basename(p)[:-3] not in excluded
                }
        return texts

    def list_files(self) -> Sequence[str]:
        return list(self._texts)

    @cached_property
    def _messages(self) -> dict[str, list[ErrorDisplay]]:
        """The messages of the crate's error types, by variant or struct name."""
        displays: dict[str, list[ErrorDisplay]] = {}
        for text in self._texts.values():
            for message in extract_error_displays(text):
                displays.setdefault(message.variant or message.type, []).append(message)
        return displays

    @cached_property
    def _crate_macros(self) -> dict[str, _CrateMacro]:
        macros = {}
        for text in self._texts.values():
            for definition in _MACRO_RULES.finditer(text):
                body = text[definition.end() : split_arguments(text, definition.end())[1]]
                failure_match = _FAILURE.search(body)
                if (
                    failure_match
                    and not re.search(r"\b(?:fn|impl)\b", body)
                    and "debug" not in definition[1]
                ):
                    is_assertion = bool(re.search(r"(?:if !|assert!\()\s*\(?\$", body))
                    macros[definition[1]] = _CrateMacro(
                        not failure_match[1] and "bail" not in failure_match[0], is_assertion, body
                    )
        return macros

    def extract_sites(self, path: str) -> Sequence[Site]:
        text = self._texts.get(path)
        if text is None or any(map(is_excluded_by, re.findall(r"#!\[cfg\(.*\)\]", text))):
            return []
        data = text.encode()
        calls = sorted(self._scan_calls(data))
        messages = list(extract_error_displays(text))
        if not calls and not messages:
            return []
        root = parse_source(strip_unstable_syntax(data) if self._package.name == STANDARD else data)
        starts = [0, *(match.end() for match in re.finditer(rb"\n", data))]
        sites = []

        def add_site(start: int, end: int, function: str, failure: _Failure, guard: str) -> None:
            templates = (build_template(pieces) for pieces in failure.messages)
            nonblank_templates = tuple(
                dict.fromkeys(
                    template for template in templates if "".join(template.literals).strip()
                )
            )
            lines = bisect_right(starts, start), bisect_right(starts, end - 1)
            sites.append(
                create_site(
                    self._package,
                    path,
                    lines,
                    function,
                    failure.error_class,
                    nonblank_templates,
                    guard,
                )
            )

        cursor, covered_end = ContextCursor(root), 0
        for start, name, arguments_start in calls:
            context = cursor.get_context(start) if start >= covered_end else None
            if context is None:
                continue
            code = data[
                arguments_start : arguments_start
                + (8 if name == "unwrap" else _get_arguments_length(context, arguments_start))
            ]
            call = code.decode(errors="ignore")
            arguments, length = split_arguments(call, 0)
            end = arguments_start + len(call[:length].encode())
            if name == "Err" and _is_pattern(data, end):
                continue
            if failure := self._read_call(name, arguments, context):
                covered_end = end if failure.error_class != PANIC and any(failure.messages) else 0
                add_site(
                    start, end, context.function, failure, context.format_guard(failure.condition)
                )
        cursor = ContextCursor(root)
        for message in sorted(messages, key=lambda display: display.start):
            start, end = (len(text[:offset].encode()) for offset in (message.start, message.end))
            if cursor.is_library_code(start):
                add_site(start, end, message.name, _Failure(message.name, [message.pieces]), "")
        return sorted(sites, key=lambda site: site.line)

    def _scan_calls(self, data: bytes) -> Iterator[tuple[int, str, int]]:
        """Yield the start offset, name and arguments offset of each call that may be a site."""
        for pattern in (_MACRO_CALL, _OTHER_CALL):
            for match in pattern.finditer(data):
                word = _LAST_WORD.search(data, max(match.start() - 40, 0), match.start())
                name = word[0].decode() if word else ""
                if word and (pattern is _OTHER_CALL or self._is_failing_macro(name)):
                    line = data[data.rfind(b"\n", 0, word.start()) + 1 : word.start()]
                    if not line.lstrip().startswith(b"//"):
                        yield word.start(), name + "!" * (pattern is _MACRO_CALL), match.end()

    def _is_failing_macro(self, name: str) -> bool:
        name = name.removeprefix("const_").removeprefix("debug_")
        if name in PANIC_MACROS or name in _ASSERTS or name in _ERROR_MACROS:
            return True
        return name not in _NOT_SITES and name in self._crate_macros

    def _read_call(self, name: str, arguments: list[str], context: SiteContext) -> _Failure | None:
        if name.endswith("!"):
            return self._read_macro(name[:-1], arguments)
        if name == "Err":
            return self._read_error_value(arguments[0], "") if arguments else None
        receiver = _get_receiver_text(context)
        condition = f"{receiver} is None or Err" if receiver else ""
        if name == "unwrap":
            return _Failure(PANIC, [], condition)
        message = extract_message(arguments[0]) if arguments else []
        if name == "expect":
            return (
                _Failure(PANIC, [message, [*message, ": ", ("error",)]], condition)
                if message
                else None
            )
        return self._read_error_value(arguments[0], condition) if arguments else None

    def _read_macro(self, name: str, arguments: list[str]) -> _Failure | None:
        if name.startswith("const_") and self._package.name == STANDARD:
            # The first message is for compile time; later arguments declare the values of the
            # second.
            skipped = int(name == "const_assert")
            arguments = arguments[:skipped] + arguments[skipped + 1 : skipped + 2]
        base_name = name.removeprefix("const_").removeprefix("debug_")
        if base_name in PANIC_MACROS:
            return _Failure(PANIC, [build_panic_message(base_name, arguments)])
        if base_name in _ASSERTS:
            asserted = f" {_ASSERTS[base_name]} ".join(arguments[: 1 + bool(_ASSERTS[base_name])])
            return (
                _Failure(
                    PANIC, [build_panic_message(base_name, arguments)], negate_condition(asserted)
                )
                if asserted
                else None
            )
        crate_macro = self._crate_macros.get(name)
        condition = ""
        if arguments and (name == "ensure" or (crate_macro and crate_macro.is_assertion)):
            condition = negate_condition(arguments[0])
            arguments = arguments[1:] or (
                []
                if crate_macro
                else [f'"Condition failed: `{collapse_whitespace(arguments[0])}`"']
            )
        if arguments and arguments[0].endswith(('"', "#")):
            failure = _Failure(None, [parse_format_arguments(arguments)], condition)
        else:
            failure = self._read_error_value(", ".join(arguments), condition) or _Failure(
                None, [], condition
            )
        if crate_macro and not any(failure.messages):
            failure = failure._replace(messages=[extract_message(crate_macro.body)])
        return (
            failure._replace(error_class=PANIC) if crate_macro and crate_macro.panics else failure
        )

    def _read_error_value(self, code: str, condition: str) -> _Failure | None:
        """Return the failure that `code` constructs; None if it only propagates an error."""
        inline_message = extract_message(code)
        variant_match = _VARIANT.search(code.partition('"')[0])
        if not variant_match:
            has_call = "(" in code and not re.match(r"\w+\.into\(\)", code)
            return (
                _Failure(None, [inline_message], condition) if inline_message or has_call else None
            )
        type, variant, bracket = variant_match[1], variant_match[2] or "", variant_match[3] or ""
        if bracket == "::":
            return _Failure(type, [inline_message], condition)
        displays = self._messages.get(variant or type, [])
        if variant and type != "Self":
            displays = [display for display in displays if display.type == type]
        messages = [
            _fill_placeholders(display.pieces, inline_message, code) for display in displays[:1]
        ]
        if not messages or (
            inline_message and not any(isinstance(p, tuple) for p in displays[0].pieces)
        ):
            messages.append(inline_message)
        if not inline_message and type not in ("Some", "None", "Self"):
            messages.append(_build_debug_message(variant or type, bracket))
        name = displays[0].name if displays else f"{type}::{variant}".removesuffix("::")
        return _Failure(name, messages, condition)


def _build_debug_message(name: str, bracket: str) -> list[Piece]:
    """Return the derived `Debug` output of the error `name`, which `main` and `unwrap` print."""
    forms: dict[str, list[Piece]] = {"(": ["(", ("fields",), ")"], "{": [" { ", ("fields",), " }"]}
    return [name, *forms.get(bracket, [])]


def _fill_placeholders(pieces: list[Piece], inline_message: list[Piece], code: str) -> list[Piece]:
    """Return the message `pieces` with placeholders replaced by the text that `code` passes."""
    placeholders = [piece for piece in pieces if isinstance(piece, tuple)]
    filled: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str):
            filled.append(piece)
        elif field_match := re.search(rf'\b{re.escape(piece[0])}: ("[^"\\]*")\s*[,}}]', code):
            filled += extract_message(field_match[1])
        else:
            filled += (
                inline_message
                if inline_message and len(placeholders) == 1 and "{" not in code.partition('"')[0]
                else [piece]
            )
    return filled


def _get_arguments_length(context: SiteContext, arguments_start: int) -> int:
    """Return an upper bound on the byte length of the arguments at `arguments_start`."""
    node = context.node
    while node.parent and node.end_byte <= arguments_start:
        node = node.parent
    return min(node.end_byte - arguments_start + 1, _MAX_CALL_BYTES)


def _get_receiver_text(context: SiteContext) -> str:
    parent = context.node.parent
    text = collapse_whitespace(get_text(parent.child_by_field_name("value") if parent else None))
    return text.replace(" .", ".") if len(text) < 100 else ""


def _is_pattern(data: bytes, end: int) -> bool:
    """Return whether the `Err(...)` that ends at `end` is a pattern, even in a token tree."""
    return bool(re.match(rb"\s*(?:=>|=[^=]|\|[^|]|if\b)", data[end : end + 12]))


def _try_read_source(path: str) -> str | None:
    try:
        return read_source(path).replace("\r\n", "\n")
    except ForewarnError:
        return None
