"""Indexes the raise sites of all of a project's dependencies ahead of time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from forewarn.base.types import AnalysisWarning, CancellationCheck, ProgressCallback, never_cancel
from forewarn.service.dependencies import Dependencies
from forewarn.service.project_config import ProjectConfig


class IndexOutcome(NamedTuple):
    package_count: int
    # The number of packages that were already indexed.
    up_to_date_count: int
    # Invalid records, files that could not be indexed and an unusable cache.
    problems: list[str]


def index_dependencies(
    project: ProjectConfig,
    progress: ProgressCallback,
    check_cancelled: CancellationCheck = never_cancel,
    on_record_warnings: Callable[[Sequence[AnalysisWarning]], object] | None = None,
) -> IndexOutcome:
    """Index the missing packages. `on_record_warnings` is called first, as that may be slow."""
    with closing(Dependencies(project.root, project.settings)) as dependencies:
        if on_record_warnings:
            on_record_warnings(dependencies.record_warnings)
        catalog = dependencies.catalog
        up_to_date_count, package_count = catalog.count_indexed_packages()
        catalog.index_packages(progress, check_cancelled)
        return IndexOutcome(package_count, up_to_date_count, catalog.list_problems())
