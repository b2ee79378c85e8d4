"""A regex index of a crate's source, which selects the few files that a query must parse."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from forewarn.base.filesystem import get_file_status, read_bytes
from forewarn.base.read_set import compute_stable_fingerprint, ignore_reads
from forewarn.base.types import ForewarnError
from forewarn.languages.rust.environment.discovery import list_sources
from forewarn.languages.rust.semantics.source_cache import SourceCache
from forewarn.languages.rust.syntax.documents import MAX_SOURCE_BYTES

T = TypeVar("T")

# Doc comments make up most of the standard library's text.
_COMMENT_LINES = re.compile(rb"//[/!].*+(?:\n *+//.*+)*+")
_MACRO_CALL = re.compile(rb"\n[ \t]*+(?:\$\(\s*+)?(?:[\w$]++::)*+(\w++)!")
_IMPL = re.compile(rb"impl[\s<][^{;]{0,600}")
_BEFORE_IMPL = re.compile(rb"(?:[^/]*[({}\]*;])?\s*(?:(?:unsafe|const|default) )*")
_MACRO = re.compile(rb"macro_rules!\s*(\w+)")
_ALIAS = re.compile(rb"\n(?:pub\S* )?type (\w++)(?:<[^;]*?>)?\s*+=\s*+(?:\w++::)*+(\w++)")
_TRAIT = re.compile(rb"trait (\w+)")
_WORD = re.compile(rb"\$?\w+|[\[(]")
_FOR = re.compile(rb"\sfor\b(?!\s*<)")
_SKIPPED_NAMES = frozenset({"tests.rs", "tests", "benches", "examples", "bin", "target"})


class _ImplHeader(NamedTuple):
    # The words before `for` (none in an inherent impl), and those of the self type's own name.
    trait: Sequence[str]
    subject: Sequence[str]
    # The self type is a parameter of the impl or of a macro.
    has_generic_subject: bool
    is_blanket: bool
    # The macro whose definition appears to contain the impl, if any.
    macro: str


class _FileScan(NamedTuple):
    # By each word of the trait, with `$` for a macro parameter. Each row is an `_ImplHeader`.
    headers: dict[str, list[Sequence[Any]]]
    traits: list[str]
    macros: list[str]
    # Each alias, with the name of its type.
    aliases: list[tuple[str, str]]
    # Each called macro, with the macro whose definition appears to contain the call.
    calls: list[tuple[str, str]]


class CrateTextIndex:
    """Every file is read, or found unchanged in `cache`, when the index is created."""

    def __init__(
        self,
        directory: str,
        skipped: frozenset[str],
        cache: SourceCache,
        get_open_text: Callable[[str], str | None],
    ) -> None:
        self._texts: dict[str, bytes] = {}
        self._scans = {
            path: self._load_scan(path, cache, get_open_text(path))
            for path in list_sources(directory, _SKIPPED_NAMES | skipped)
        }
        self._callers: dict[str, set[str]] = {}
        self._word_results: dict[tuple[str, str], bool] = {}

    def _load_scan(self, path: str, cache: SourceCache, open_text: str | None) -> _FileScan:
        if open_text is not None:
            self._texts[path] = _COMMENT_LINES.sub(b"", open_text.encode(errors="replace"))
            return _scan_text(self._texts[path])
        if (fingerprint := compute_stable_fingerprint(get_file_status(path))) is None:
            return _scan_text(self._get_text(path))
        entry = cache.get_entry(path, fingerprint)
        if (encoded := entry.get("")) is None:
            entry[""] = encoded = json.dumps(_scan_text(self._get_text(path)))
        return _FileScan(*json.loads(encoded))

    def _get_text(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = b""
            # `_load_scan` has recorded the read.
            with suppress(ForewarnError), ignore_reads():
                self._texts[path] = _COMMENT_LINES.sub(b"", read_bytes(path, MAX_SOURCE_BYTES))
        return self._texts[path]

    def has_file(self, path: str) -> bool:
        return path in self._scans

    @cached_property
    def trait_names(self) -> frozenset[str]:
        return frozenset(name for scan in self._scans.values() for name in scan.traits)

    @cached_property
    def macro_files(self) -> dict[str, list[str]]:
        return _group_values(
            (name, path) for path, scan in self._scans.items() for name in scan.macros
        )

    def find_files_containing(self, substring: str) -> list[str]:
        return [path for path in self._scans if self._has_word(path, substring)]

    def _has_word(self, path: str, word: str) -> bool:
        if (path, word) not in self._word_results:
            self._word_results[path, word] = word.encode(errors="replace") in self._get_text(path)
        return self._word_results[path, word]

    def expand_aliases(self, name: str) -> list[str]:
        """Return the type name `name` and the names of its transitive aliases."""
        names = [name]
        for known_name in names:
            names += [alias for alias in self._aliases.get(known_name, ()) if alias not in names]
        return names

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        scans = self._scans.values()
        return _group_values((name, alias) for scan in scans for alias, name in scan.aliases)

    def find_impl_files(self, trait: str, subject: str) -> list[str]:
        """Return the files that may implement `trait` (inherent, if empty) for `subject`.

        An empty `subject` matches any type.
        """
        files: set[str] = set()
        is_bracket = not subject.isalnum() and "_" not in subject
        for path, header in self._list_headers([trait, "$"] if trait else [""]):
            is_named = subject in header.subject
            if subject and not is_named and not header.has_generic_subject:
                continue
            if not trait and is_bracket and not is_named:
                continue
            if not (candidates := ({path} | self._find_calling_files(header.macro)) - files):
                continue
            # The value of a macro parameter appears in the file that calls or defines the macro.
            words = [trait] if trait and trait not in header.trait else []
            words += [subject] if not is_named and not header.is_blanket else []
            words = [word for word in words if not self._has_word(path, word)]
            files |= {
                candidate
                for candidate in candidates
                if all(self._has_word(candidate, word) for word in words)
            }
        return sorted(files)

    def _list_headers(self, trait_words: list[str]) -> Iterator[tuple[str, _ImplHeader]]:
        for word in trait_words:
            for path in self._files_by_trait.get(word, ()):
                yield from ((path, _ImplHeader(*row)) for row in self._scans[path].headers[word])

    @cached_property
    def _files_by_trait(self) -> dict[str, list[str]]:
        return _group_values(
            (word, path) for path, scan in self._scans.items() for word in scan.headers
        )

    def _find_calling_files(self, macro: str) -> set[str]:
        """Return the files that call `macro`, directly or through other macros."""
        if macro not in self._callers:
            files = self._callers[macro] = set()
            macros = [macro] if macro else []
            for name in macros:
                for path, caller in self._macro_calls.get(name, ()):
                    files.add(path)
                    macros += [caller] if caller and caller not in macros else []
        return self._callers[macro]

    @cached_property
    def _macro_calls(self) -> dict[str, list[tuple[str, str]]]:
        return _group_values(
            (name, (path, caller))
            for path, scan in self._scans.items()
            for name, caller in scan.calls
        )


def _group_values(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _scan_text(text: bytes) -> _FileScan:
    definitions = list(_MACRO.finditer(text))
    starts = [match.start() for match in definitions]
    # A definition ends at the next brace in the first column.
    ends = [text.find(b"\n}", start) % (len(text) + 1) for start in starts]

    def find_enclosing_macro(offset: int) -> str:
        index = bisect_left(starts, offset) - 1
        return definitions[index][1].decode() if index >= 0 and offset <= ends[index] else ""

    headers = dict.fromkeys(_scan_headers(text, find_enclosing_macro))
    calls = (
        (match[1].decode(), find_enclosing_macro(match.end()))
        for match in _MACRO_CALL.finditer(text)
    )
    return _FileScan(
        _group_values(
            (word, header)
            for header in headers
            for word in dict.fromkeys("$" if w[0] == "$" else w for w in header.trait) or [""]
        ),
        [name.decode() for name in _TRAIT.findall(text)],
        [match[1].decode() for match in definitions],
        [(alias.decode(), name.decode()) for alias, name in _ALIAS.findall(text)],
        list(dict.fromkeys(calls)),
    )


def _scan_headers(text: bytes, find_enclosing_macro: Callable[[int], str]) -> Iterator[_ImplHeader]:
    for match in _IMPL.finditer(text):
        start = match.start()
        line = text.rfind(b"\n", 0, start) + 1
        if start > line and not _BEFORE_IMPL.fullmatch(text, line, start):
            continue
        parameters, rest = _split_parameters(match[0].partition(b"where")[0])
        *trait, subject = _FOR.split(rest, 1)
        words = _list_words(subject.partition(b"<")[0]) or _list_words(subject)
        first = next((word for word in words if word not in ("mut", "a", "b", "_")), "")
        is_blanket = first in _list_words(parameters)
        yield _ImplHeader(
            _list_words(trait[0].partition(b"<")[0]) if trait else (),
            words,
            is_blanket or first.startswith("$") or b"!" in subject,
            is_blanket,
            find_enclosing_macro(start) if start > line else "",
        )


def _list_words(text: bytes) -> tuple[str, ...]:
    return tuple(map(bytes.decode, _WORD.findall(text)))


def _split_parameters(header: bytes) -> tuple[bytes, bytes]:
    """Split the impl `header` into its generic parameters and the remainder."""
    rest = header[4:].lstrip().replace(b"->", b"  ")
    depth = 0
    for match in re.finditer(rb"[<>]", rest) if rest.startswith(b"<") else ():
        depth += 1 if match[0] == b"<" else -1
        if not depth:
            return rest[: match.end()], rest[match.end() :]
    return b"", rest
