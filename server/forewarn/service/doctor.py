"""Collects the environments, records and cache that a project uses, and their problems."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from forewarn.base.types import EnvironmentReport, Package
from forewarn.records.readers import RecordProblem
from forewarn.records.repository import stream_copies
from forewarn.records.sources import Origin, get_seeds_directory, list_record_files
from forewarn.service.dependencies import Dependencies
from forewarn.service.project_config import ProjectConfig


class EnvironmentHealth(NamedTuple):
    report: EnvironmentReport
    packages: Sequence[Package]


class RecordsHealth(NamedTuple):
    record_count: int
    # A record that has several copies counts once for each.
    copy_counts: Mapping[Origin, int]
    problems: list[str]


class IndexHealth(NamedTuple):
    indexed_count: int
    package_count: int
    problems: list[str]


class ProjectHealth(NamedTuple):
    root: Path
    settings_file: str | None
    environments: list[EnvironmentHealth]
    records: RecordsHealth
    site_index: IndexHealth


def inspect_project(project: ProjectConfig) -> ProjectHealth:
    """Return the state of `project`, without indexing anything."""
    dependencies = Dependencies(project.root, project.settings)
    records = _inspect_records(project)
    environments = [
        EnvironmentHealth(environment.create_report(), environment.list_packages())
        for environment in dependencies.environments.values()
    ]
    indexed_count, package_count = dependencies.catalog.count_indexed_packages()
    reported = set(records.problems)
    problems = [
        problem for problem in dependencies.catalog.list_problems() if problem not in reported
    ]
    site_index = IndexHealth(indexed_count, package_count, problems)
    return ProjectHealth(project.root, project.settings.file, environments, records, site_index)


def _inspect_records(project: ProjectConfig) -> RecordsHealth:
    files = list_record_files(project.root, project.settings)
    origins, problems = {file.path: file.origin for file in files}, list[RecordProblem]()
    record_count, copy_counts = 0, Counter[Origin]()
    for copies in stream_copies(files, problems):
        record_count += 1
        copy_counts.update(origins[copy.location.path] for copy in copies)
    messages = [str(problem) for problem in problems]
    if not copy_counts["seed"]:
        messages.append(f"forewarn's own records are missing from {get_seeds_directory()}")
    return RecordsHealth(record_count, copy_counts, messages)
