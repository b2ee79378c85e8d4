"""Caches the findings of each file until something that its check read changes."""

from __future__ import annotations

import io
import os
import pickle
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import forewarn
from forewarn.base import types
from forewarn.base.cache_file import read_cache_file, write_cache_file
from forewarn.base.directories import get_cache_directory
from forewarn.base.filesystem import fingerprint_file
from forewarn.base.hashing import compute_digest
from forewarn.base.read_set import Answer, Query, ReadSet, get_validator, record_reads
from forewarn.base.read_set_encoding import ReadSetDecoder, ReadSetEncoder, ReadSetRow
from forewarn.base.types import AnalysisWarning, EnvironmentReport, Finding
from forewarn.languages.protocols import Environment
from forewarn.languages.registry import Language
from forewarn.project.file_discovery import find_importable_files
from forewarn.records.sources import list_record_files
from forewarn.service.project_config import ProjectConfig

_PLAIN_CLASSES = {
    (candidate.__module__, candidate.__name__): candidate
    for candidate in (*vars(types).values(), Query, Answer, ReadSetRow)
    if isinstance(candidate, type) and candidate.__module__.startswith("forewarn.")
}


class CachedResult(NamedTuple):
    findings: tuple[Finding, ...]
    warnings: tuple[AnalysisWarning, ...]
    reads: ReadSet


class ResultCache:
    """The results for one language of one project.

    A change to forewarn, the settings, the installed packages or the records invalidates all.
    """

    def __init__(
        self, project: ProjectConfig, language: Language, environment: Environment
    ) -> None:
        self._path = (
            get_cache_directory() / "results" / compute_digest([repr((project, language.suffixes))])
        )
        self._environment = environment
        self._key = _compute_cache_key(project, environment)
        self._results: dict[str, CachedResult] = {}
        self._report: tuple[EnvironmentReport, ReadSet] | None = None
        self._has_changes = False
        self._read_file(ReadSetDecoder(language.create_fact_deriver(project.root)))

    def _read_file(self, decoder: ReadSetDecoder) -> None:
        if (payload := read_cache_file(self._path, self._key)) is None:
            return
        rows, (report, report_id), results = _RestrictedUnpickler(io.BytesIO(payload)).load()
        decoder.add_rows(rows)
        # A missing component may have been installed without changing any fingerprint.
        if report.problems and report.problems != self._create_report()[0].problems:
            return
        if not self._report and decoder.get_set(report_id).is_current():
            self._report = report, decoder.get_set(report_id)
        for path, (findings, warnings, set_id) in results.items():
            self._results[path] = CachedResult(findings, warnings, decoder.get_set(set_id))

    def _create_report(self) -> tuple[EnvironmentReport, ReadSet]:
        with record_reads() as reads:
            self._report = self._environment.create_report(), reads
        return self._report

    def get_environment_report(self) -> EnvironmentReport:
        """Return the stored report if it still holds, as creating one can be slow."""
        return (self._report or self._create_report())[0]

    def load_results(self, paths: Iterable[str]) -> dict[str, CachedResult]:
        """Return the stored results of `paths` that still hold."""
        validator, results = get_validator(), {}
        refresh_count = validator.refresh_count
        for path in paths:
            if (result := self._results.get(path)) and validator.is_current(result.reads):
                results[path] = result
        # Saving the new fingerprints spares the next run the same comparisons.
        self._has_changes = validator.refresh_count > refresh_count
        return results

    def save_results(self, new_results: Mapping[str, CachedResult]) -> None:
        if not (new_results or self._has_changes):
            return
        results = {path: result for path, result in self._results.items() if os.path.exists(path)}
        results.update(new_results)
        report, report_reads = self._report or self._create_report()
        encoder = ReadSetEncoder()
        stored = (
            encoder.encode_changes([report_reads, *(result.reads for result in results.values())]),
            (report, encoder.get_id(report_reads)),
            {
                path: (findings, warnings, encoder.get_id(reads))
                for path, (findings, warnings, reads) in results.items()
            },
        )
        write_cache_file(self._path, self._key, pickle.dumps(stored))


class _RestrictedUnpickler(pickle.Unpickler):
    """Instantiates only classes of plain data, since the file is untrusted."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) in _PLAIN_CLASSES:
            return _PLAIN_CLASSES[module, name]
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def _compute_cache_key(project: ProjectConfig, environment: Environment) -> str:
    own_sources = (
        find_importable_files(Path(forewarn.__file__).parent, (".py", ".rs"), sys.maxsize) or []
    )
    return compute_digest(
        (
            sys.version,
            repr(project),
            *map(fingerprint_file, own_sources),
            environment.compute_fingerprint(),
            *(file.fingerprint for file in list_record_files(project.root, project.settings)),
        )
    )
