"""Records what a computation reads, so that its result is reused until one of the reads changes.

The readers in `base.filesystem` record into the innermost `record_reads` block. A cache stores the
`ReadSet` beside its result, tests it with `is_current`, and calls `replay_reads` on each hit.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from types import MappingProxyType
from typing import Literal, NamedTuple

from forewarn.base.hashing import compute_checksum, compute_digest

NO_OPEN_TEXTS: Mapping[str, str] = MappingProxyType({})

# A second write within this time may leave a file's timestamps as they were. File systems that
# store no fraction of a second round to as much as two seconds.
_FINE_GRANULARITY_NS, _COARSE_GRANULARITY_NS = 100_000_000, 2_000_000_000
_MAX_HASHED_BYTES = 256 * 1024 * 1024
_MAX_CACHED_LISTINGS = 2048
_MAX_CACHED_TEXT_DIGESTS = 64
# Python creates it beside any module that it imports, and no analysis reads it.
_BYTECODE_DIRECTORY = "__pycache__"


class Query(NamedTuple):
    """One question about a path."""

    # Its content; its type; its real path; its entries; its text in the editor.
    kind: Literal["file", "type", "link", "listing", "text"]
    path: str
    # Restrict a listing to the name `stem`, and the names `stem.*` that end in one of `suffixes`.
    # An empty `stem` matches all names.
    stem: str = ""
    suffixes: tuple[str, ...] = ()


class Answer(NamedTuple):
    """An answer holds if its `fingerprint` is unchanged, or else if its `digest` is."""

    # None if the kind of query has none, or if the path was written too recently to trust it.
    fingerprint: str | None
    # None for a file with a fingerprint, so that reading a library costs no hashing.
    digest: str | None


_NEVER_CURRENT = Answer(None, None)


class ReadSet:
    """The queries of one computation with their answers. Instances compare by identity."""

    __slots__ = ("answers", "included")

    def __init__(self) -> None:
        self.answers: dict[Query, Answer] = {}
        # Nested and replayed sets, by reference: one that grows later makes this one stricter.
        self.included: dict[ReadSet, None] = {}

    def add_answer(self, query: Query, answer: Answer) -> None:
        first = self.answers.setdefault(query, answer)
        # The computation has seen two versions, so no state of the path reproduces its result.
        if first.digest != answer.digest and None not in (first.digest, answer.digest):
            self.answers[query] = _NEVER_CURRENT

    def is_current(self, open_texts: Mapping[str, str] = NO_OPEN_TEXTS) -> bool:
        """Return whether every read would give the same answer. See also `share_validation`."""
        return get_validator(open_texts).is_current(self)

    def list_sets(self) -> list[ReadSet]:
        """Return this set and those that it includes, transitively."""
        sets, visited = [self], {self}
        for read_set in sets:
            sets += (other for other in read_set.included if other not in visited)
            visited.update(read_set.included)
        return sets

    def list_paths(self, kind: str = "file") -> set[str]:
        """Return the paths of the queries of `kind`, also in the included sets."""
        queries = (query for read_set in self.list_sets() for query in read_set.answers)
        return {query.path for query in queries if query.kind == kind}


class FactSet(ReadSet):
    """Values derived from many files, such as a search of a project, for the document `path`.

    It stays current when `sources` change, as long as `derive` gives the same values.
    """

    __slots__ = ("derive", "digests", "open_texts", "path", "sources")

    def __init__(self, path: str, open_texts: Mapping[str, str], derive: FactDeriver) -> None:
        super().__init__()
        self.path = path
        # The texts of the other open documents, from which the values were derived too.
        self.open_texts = {other: text for other, text in open_texts.items() if other != path}
        self.derive = derive
        self.sources = ReadSet()
        # The digest of each value, by the name and the arguments of its query.
        self.digests: dict[tuple[str, ...], str] = {}


# Repeats the queries of a set under the given open texts. Returns None if a value differs.
FactDeriver = Callable[[FactSet, Mapping[str, str]], FactSet | None]

_recorder: ContextVar[ReadSet | None] = ContextVar("recorder", default=None)


@contextmanager
def record_reads(read_set: ReadSet | None = None) -> Iterator[ReadSet]:
    """Record the block's reads in `read_set` or a new set, which the enclosing block includes."""
    read_set = read_set or ReadSet()
    replay_reads(read_set)
    token = _recorder.set(read_set)
    try:
        yield read_set
    finally:
        _recorder.reset(token)


@contextmanager
def ignore_reads() -> Iterator[None]:
    """Hide the block's reads from the enclosing recorders, as for forewarn's own cache files."""
    token = _recorder.set(None)
    try:
        yield
    finally:
        _recorder.reset(token)


def replay_reads(read_set: ReadSet) -> None:
    """Make the computation in progress depend on `read_set`, in constant time."""
    if (recorder := _recorder.get()) is not None and recorder is not read_set:
        recorder.included[read_set] = None


def record_answer(query: Query, answer: Answer) -> None:
    if (recorder := _recorder.get()) is not None:
        recorder.add_answer(query, answer)


def record_file(path: str, status: os.stat_result | None) -> None:
    """Record a dependency on the content of `path`, which the caller has not read yet."""
    if (recorder := _recorder.get()) is not None:
        fingerprint = compute_stable_fingerprint(status)
        digest = None if fingerprint else _hash_file(path, status)
        recorder.add_answer(Query("file", path), Answer(fingerprint, digest))


def record_content(path: str, fingerprint: str | None, content: bytes) -> None:
    """Record a read. Take the stable `fingerprint` before `content`, so that any write shows."""
    if (recorder := _recorder.get()) is not None:
        digest = None if fingerprint else compute_checksum(content)
        recorder.add_answer(Query("file", path), Answer(fingerprint, digest))


def get_open_text(open_texts: Mapping[str, str], path: str) -> str | None:
    """Return the editor's text of `path`, and record it. That `path` is not open is a read too."""
    text = open_texts.get(path)
    if (recorder := _recorder.get()) is not None:
        recorder.add_answer(Query("text", path), Answer(None, hash_text(text)))
    return text


@lru_cache(_MAX_CACHED_TEXT_DIGESTS)
def hash_text(text: str | None) -> str:
    return "" if text is None else compute_digest([text])


def read_status(path: str | os.PathLike[str]) -> os.stat_result | None:
    """Return the status of `path`, or None if it has none. Nothing is recorded."""
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def format_status(status: os.stat_result | None) -> str:
    if status is None:
        return "absent"
    # The inode catches a retargeted link, and the change time a tool that preserves the mtime.
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def compute_stable_fingerprint(status: os.stat_result | None) -> str | None:
    """Return a string that every later write changes; None if the last write is too recent."""
    if status is not None:
        # On Windows, `st_ctime` is the time of creation.
        written = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
        granularity = _FINE_GRANULARITY_NS if written % 10**9 else _COARSE_GRANULARITY_NS
        if abs(time.time_ns() - written) < granularity:
            return None
    return format_status(status)


def get_file_type(status: os.stat_result | None) -> str:
    if status is None:
        return "absent"
    if stat.S_ISDIR(status.st_mode):
        return "directory"
    return "file" if stat.S_ISREG(status.st_mode) else "other"


def _hash_file(path: str, status: os.stat_result | None) -> str:
    if status is None or get_file_type(status) != "file" or status.st_size > _MAX_HASHED_BYTES:
        return format_status(status)
    try:
        with open(path, "rb") as file:
            return compute_checksum(file.read())
    except OSError:
        return "unreadable"


class _Listing:
    def __init__(self, directory: str) -> None:
        try:
            self.names = sorted(os.listdir(directory))
        except (OSError, ValueError):
            self.names = []
        self._by_stem: dict[str, list[str]] = {}

    def select_names(self, stem: str, suffixes: tuple[str, ...]) -> list[str]:
        if stem and not self._by_stem:
            for name in self.names:
                self._by_stem.setdefault(name.partition(".")[0], []).append(name)
        names = self._by_stem.get(stem, []) if stem else self.names
        return [name for name in names if not suffixes or name == stem or name.endswith(suffixes)]


@lru_cache(_MAX_CACHED_LISTINGS)
def _load_listing(directory: str, _fingerprint: str) -> _Listing:
    return _Listing(directory)


def answer_listing(query: Query, fingerprint: str | None) -> tuple[list[str], Answer]:
    """Return the names that `query` selects. `fingerprint` is the directory's stable one."""
    listing = _load_listing(query.path, fingerprint) if fingerprint else _Listing(query.path)
    names = listing.select_names(query.stem, query.suffixes)
    digest = "/".join(name for name in names if name != _BYTECODE_DIRECTORY)
    return names, Answer(fingerprint, digest if query.stem else compute_digest([digest]))


class _Fingerprints(dict[str, str | None]):
    def __missing__(self, path: str) -> str | None:
        fingerprint = self[path] = compute_stable_fingerprint(read_status(path))
        return fingerprint


class ReadValidator:
    """Tests read sets against one state of the files. It repeats no query."""

    def __init__(self, open_texts: Mapping[str, str] = NO_OPEN_TEXTS) -> None:
        self.open_texts = open_texts
        self._fingerprints = _Fingerprints()
        self._digests: dict[Query, str | None] = {}
        self._results: dict[ReadSet, bool] = {}
        # The sets that are current together with all that they include.
        self._current_sets: set[ReadSet] = set()
        # How many answers and facts held although their fingerprints had changed.
        self.refresh_count = 0

    def is_current(self, read_set: ReadSet) -> bool:
        pending, visited = [read_set], {read_set}
        for current in pending:
            if current not in self._current_sets:
                if not self._has_current_answers(current):
                    # So that the next test of `read_set` needs no traversal.
                    self._results[read_set] = False
                    return False
                pending += (other for other in current.included if other not in visited)
                visited.update(current.included)
        self._current_sets |= visited
        return True

    def _has_current_answers(self, read_set: ReadSet) -> bool:
        if read_set not in self._results:
            self._results[read_set] = (
                self._validate_facts(read_set)
                if isinstance(read_set, FactSet)
                else self._validate_answers(read_set.answers)
            )
        return self._results[read_set]

    def mark_current(self, read_set: ReadSet) -> None:
        """Accept the answers of `read_set`, which was recorded after this validator's creation."""
        self._results[read_set] = True

    def _validate_facts(self, facts: FactSet) -> bool:
        texts = {path: text for path, text in self.open_texts.items() if path != facts.path}
        if texts == facts.open_texts and self.is_current(facts.sources):
            return True
        with ignore_reads(), _install_validator(self):
            derived = facts.derive(facts, texts)
        if derived is not None:
            facts.sources, facts.open_texts = derived.sources, texts
            self.refresh_count += 1
        return derived is not None

    def _validate_answers(self, answers: dict[Query, Answer]) -> bool:
        fingerprints = self._fingerprints
        for query, (fingerprint, digest) in answers.items():
            if fingerprint is not None and fingerprint == fingerprints[query[1]]:
                continue
            current = None if query.kind in ("text", "link") else fingerprints[query.path]
            if digest is not None and query not in self._digests:
                self._digests[query] = self._compute_digest(query, current)
            if digest is None or digest != self._digests[query]:
                return False
            if current is not None:
                answers[query] = Answer(current, digest)
                self.refresh_count += 1
        return True

    def _compute_digest(self, query: Query, fingerprint: str | None) -> str | None:
        if query.kind == "file":
            return _hash_file(query.path, read_status(query.path))
        if query.kind == "type":
            return get_file_type(read_status(query.path))
        if query.kind == "listing":
            return answer_listing(query, fingerprint)[1].digest
        if query.kind == "link":
            return os.path.realpath(query.path)
        return hash_text(self.open_texts.get(query.path))


_validator: ContextVar[ReadValidator | None] = ContextVar("validator", default=None)


def get_validator(open_texts: Mapping[str, str] | None = None) -> ReadValidator:
    """Return the shared validator, or a new one. Omit `open_texts` for sets that read none."""
    shared = _validator.get()
    if shared is not None and (open_texts is None or shared.open_texts == open_texts):
        return shared
    return ReadValidator(open_texts or NO_OPEN_TEXTS)


def share_validation(open_texts: Mapping[str, str]) -> AbstractContextManager[ReadValidator]:
    """Examine each path at most once in the block. A write during it shows after the block."""
    return _install_validator(get_validator(open_texts))


@contextmanager
def _install_validator(validator: ReadValidator) -> Iterator[ReadValidator]:
    token = _validator.set(validator)
    try:
        yield validator
    finally:
        _validator.reset(token)
