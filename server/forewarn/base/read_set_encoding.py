"""Converts read sets to plain data and back, for a pipe or a file. Shared sets stay shared."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from forewarn.base.read_set import NO_OPEN_TEXTS, Answer, FactDeriver, FactSet, Query, ReadSet

# The document's path, the digests, and the id of the sources.
_FactRow = tuple[str, dict[tuple[str, ...], str], str]


class ReadSetRow(NamedTuple):
    """A set, or what it has gained since its previous row."""

    set_id: str
    answers: list[tuple[Query, Answer]]
    included_ids: list[str]
    facts: _FactRow | None


class ReadSetEncoder:
    """Encodes sets that were recorded without open texts. Each answer is encoded once."""

    def __init__(self) -> None:
        # A decoder also receives the rows of a process that replaces this one.
        self._id_prefix = os.urandom(6).hex()
        self._ids: dict[ReadSet, str] = {}
        self._encoded_sizes: dict[ReadSet, tuple[int, int, int]] = {}
        # Pickle stores a repeated object as a reference.
        self._pairs: dict[tuple[Query, Answer], tuple[Query, Answer]] = {}

    def get_id(self, read_set: ReadSet) -> str:
        return self._ids.setdefault(read_set, f"{self._id_prefix}{len(self._ids)}")

    def encode_changes(self, read_sets: Iterable[ReadSet]) -> list[ReadSetRow]:
        """Return the rows that a decoder of all earlier rows lacks for `read_sets`."""
        rows, pending = [], list(read_sets)
        visited: set[ReadSet] = set()
        while pending:
            if (read_set := pending.pop()) in visited:
                continue
            visited.add(read_set)
            pending += read_set.included
            if isinstance(read_set, FactSet):
                pending.append(read_set.sources)
            if row := self._encode_change(read_set):
                rows.append(row)
        return rows

    def _encode_change(self, read_set: ReadSet) -> ReadSetRow | None:
        facts = None
        if isinstance(read_set, FactSet):
            facts = read_set.path, dict(read_set.digests), self.get_id(read_set.sources)
        sizes = len(read_set.answers), len(read_set.included), len(facts[1]) if facts else 0
        if (previous := self._encoded_sizes.get(read_set)) == sizes:
            return None
        self._encoded_sizes[read_set] = sizes
        answer_count, included_count, _ = previous or (0, 0, 0)
        pairs = islice(read_set.answers.items(), answer_count, None)
        return ReadSetRow(
            self.get_id(read_set),
            [self._pairs.setdefault(pair, pair) for pair in pairs],
            list(map(self.get_id, islice(read_set.included, included_count, None))),
            facts,
        )


class ReadSetDecoder:
    """Rebuilds sets from an encoder's rows, in their order. `derive` validates their facts."""

    def __init__(self, derive: FactDeriver) -> None:
        self._derive = derive
        self._sets: dict[str, ReadSet] = defaultdict(ReadSet)

    def get_set(self, set_id: str) -> ReadSet:
        return self._sets[set_id]

    def add_rows(self, rows: list[ReadSetRow]) -> None:
        sets = self._sets
        for row in rows:
            if row.facts and row.set_id not in sets:
                sets[row.set_id] = FactSet(row.facts[0], NO_OPEN_TEXTS, self._derive)
        for set_id, answers, included_ids, facts in rows:
            read_set = sets[set_id]
            read_set.answers.update(answers)
            read_set.included.update(dict.fromkeys(map(sets.__getitem__, included_ids)))
            if facts and isinstance(read_set, FactSet):
                read_set.digests, read_set.sources = facts[1], sets[facts[2]]


def reject_facts(_facts: FactSet, _open_texts: object) -> None:
    """A `FactDeriver` under which facts hold only as long as their sources do."""
