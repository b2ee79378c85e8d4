"""Logs what a library call learns about the user's project, other than through its arguments."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Set
from typing import Any, NamedTuple, Protocol

from forewarn.languages.python.syntax.source import Source


class Query(NamedTuple):
    """A question about the user's file `path`: a member of its `WriteScanner`, or `MENTION`."""

    path: str
    member: str
    # None for a property.
    arguments: tuple[Hashable, ...] | None


MENTION = "<mention>"
Answers = dict[Query, object]


class _Project(Protocol):
    def is_mentioned(self, name: str) -> bool: ...


def answer_query(query: Query, source: Source, project: _Project) -> object:
    """Return the answer to `query`, whose path is that of `source`."""
    arguments: Any = query.arguments
    if query.member == MENTION:
        name, includes_source = arguments
        return (includes_source and name in source.text) or project.is_mentioned(name)
    member = getattr(source.writes, query.member)
    return member if arguments is None else member(*arguments)


class LoggingScanner:
    """Stands in for the `WriteScanner` of the file `path`, and adds its answers to `answers`."""

    def __init__(self, scanner: object, path: str, answers: Answers) -> None:
        self._scanner = scanner
        self._path = path
        self._answers = answers

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._scanner, name)
        if not callable(member):
            self._answers[Query(self._path, name, None)] = member
            return member

        def ask_scanner(*arguments: Hashable) -> object:
            answer = self._answers[Query(self._path, name, arguments)] = member(*arguments)
            return answer

        setattr(self, name, ask_scanner)
        return ask_scanner


class LoggingNames:
    """Stands in for the set `names`, and adds each name that is tested or added to `tested`."""

    __slots__ = ("_log_name", "added", "inserted", "names")

    def __init__(self, names: Set[str], tested: set[str]) -> None:
        self.names: Any = names
        self._log_name: Callable[[str], None] = tested.add
        # The names passed to `add`, and those of them that were new.
        self.added: set[str] = set()
        self.inserted: set[str] = set()

    def __contains__(self, name: str) -> bool:
        self._log_name(name)
        return name in self.names

    def isdisjoint(self, others: Iterable[str]) -> bool:
        return not [name for name in others if name in self]

    def add(self, name: str) -> None:
        self.added.add(name)
        if name not in self:
            self.inserted.add(name)
            self.names.add(name)

    def update(self, others: Iterable[str]) -> None:
        for name in others:
            self.add(name)

    def __or__(self, others: Set[str]) -> Set[str]:
        union: Set[str] = self.names | others
        return union
