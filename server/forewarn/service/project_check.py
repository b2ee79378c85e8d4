"""Checks the files under a list of paths, reusing cached results and computing the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from forewarn.base.read_set import NO_OPEN_TEXTS, share_validation
from forewarn.base.types import (
    AnalysisWarning,
    EnvironmentReport,
    Finding,
    ProgressCallback,
    ignore_progress,
)
from forewarn.languages.registry import Language
from forewarn.service.project_config import ProjectConfig, ProjectOptions, load_project_settings
from forewarn.service.result_cache import CachedResult, ResultCache
from forewarn.service.source_files import get_language
from forewarn.service.targets import CheckTarget, find_targets

if TYPE_CHECKING:
    from forewarn.service.analysis_worker import FileResult


class CheckOutcome(NamedTuple):
    # By path, for each file that could be checked.
    findings: dict[str, tuple[Finding, ...]]
    # By path, the reason why each other file was skipped.
    skipped: dict[str, str]
    # Has a key for each environment in use, even one without warnings.
    warnings: dict[EnvironmentReport, list[AnalysisWarning]]
    # From file discovery, so they belong to no environment.
    search_warnings: list[AnalysisWarning]


class _TargetGroup:
    """The targets of one language in one project."""

    def __init__(self, targets: Sequence[CheckTarget], *, use_cache: bool) -> None:
        project, language = targets[0].project, get_language(targets[0].path)
        # Opened here even without a cache, so that a bad environment stops the whole run.
        environment = language.find_environment(project.root, project.settings)
        self.targets = targets
        self.cached: dict[str, CachedResult] = {}
        self.cache: ResultCache | None = None
        if use_cache:
            self.cache = ResultCache(project, language, environment)
            self.cached = self.cache.load_results(target.path for target in targets)
        self.report = (
            self.cache.get_environment_report() if self.cache else environment.create_report()
        )


def check_paths(
    paths: Sequence[str],
    options: ProjectOptions,
    *,
    force_exclude: bool = False,
    job_count: int | None = None,
    use_cache: bool = True,
    progress: ProgressCallback = ignore_progress,
) -> CheckOutcome:
    """Check the files and directories in `paths`, each file under its nearest project.

    With `force_exclude`, the `exclude` setting also applies to the files that `paths` names.
    """
    search_warnings: list[AnalysisWarning] = []

    def report_unreadable(directory: str, error: OSError) -> None:
        detail = f"the directory was not checked: {error.strerror}"
        search_warnings.append(AnalysisWarning("unchecked-source", detail, directory))

    targets = find_targets(
        paths,
        partial(load_project_settings, options),
        force_exclude=force_exclude,
        use_scopes=not options.python,
        on_error=report_unreadable,
    )
    if not targets and not force_exclude:
        detail = f"found no file to check in {', '.join(paths)}"
        search_warnings.append(AnalysisWarning("unchecked-source", detail))
    with share_validation(NO_OPEN_TEXTS):
        outcome = _check_targets(
            targets, job_count=job_count, use_cache=use_cache, progress=progress
        )
    return outcome._replace(search_warnings=search_warnings)


def _check_targets(
    targets: Sequence[CheckTarget],
    *,
    job_count: int | None,
    use_cache: bool,
    progress: ProgressCallback,
) -> CheckOutcome:
    """Check `targets` in `job_count` worker processes; None derives it from their size."""
    grouped: dict[tuple[ProjectConfig, Language], list[CheckTarget]] = {}
    for target in targets:
        grouped.setdefault((target.project, get_language(target.path)), []).append(target)
    groups = [_TargetGroup(members, use_cache=use_cache) for members in grouped.values()]
    missing = [t for group in groups for t in group.targets if t.path not in group.cached]
    computed = {result.path: result for result in _compute_results(missing, job_count, progress)}
    outcome = CheckOutcome({}, {}, {}, [])
    for group in groups:
        warnings = outcome.warnings.setdefault(group.report, [])
        cacheable: dict[str, CachedResult] = {}
        for path in (target.path for target in group.targets):
            if result := computed.get(path):
                findings, file_warnings = result.findings, result.warnings
                if result.reads and not result.has_internal_error:
                    cacheable[path] = CachedResult(findings, file_warnings, result.reads)
            else:
                findings, file_warnings, _ = group.cached[path]
            warnings += file_warnings
            if result and result.problem:
                outcome.skipped[path] = result.problem
            else:
                outcome.findings[path] = findings
        if group.cache:
            group.cache.save_results(cacheable)
    return outcome._replace(skipped=dict(sorted(outcome.skipped.items())))


def _compute_results(
    targets: Sequence[CheckTarget], job_count: int | None, progress: ProgressCallback
) -> Iterator[FileResult]:
    if not targets:
        return
    from forewarn.service.analysis_worker import check_targets, choose_worker_count

    worker_count = choose_worker_count(targets) if job_count is None else job_count
    for done_count, result in enumerate(check_targets(targets, worker_count), 1):
        progress(done_count, len(targets), result.path)
        yield result
