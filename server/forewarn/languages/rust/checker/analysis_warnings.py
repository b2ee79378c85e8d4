"""Warnings that explain why the analysis of a Rust file may be incomplete."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forewarn.base.types import AnalysisWarning, Document
from forewarn.languages.rust.environment.rust_environment import (
    NO_STANDARD_LIBRARY,
    RustEnvironment,
    describe_unfetched,
)
from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.semantics.items import Item


def list_environment_warnings(
    environment: RustEnvironment, unit: Unit, document: Document
) -> Iterator[AnalysisWarning]:
    """Yield a warning for each unreadable input of `document`, a file of `unit`."""
    if environment.standard_library is None:
        yield _create_environment_warning(NO_STANDARD_LIBRARY, None)
    if (crate := unit.crate) is None:
        reason = f"{document.path} is in no Cargo package, so its dependencies are not known"
        warning = environment.get_manifest_warning(document.path)
        yield warning or _create_environment_warning(reason, document.path)
        return
    project = environment.get_project(crate)
    missing = project.find_missing_sources([crate], includes_dev=False)
    yield from project.graph.warnings
    yield from dict.fromkeys([*project.config.warnings, *project.get_config(crate).warnings])
    yield from missing.unreadable_manifests
    if missing.names:
        manifest = str(crate.manifest.path)
        yield _create_environment_warning(describe_unfetched(missing.names), manifest)
    # An optional or dev-dependency matters only to a file that names it.
    reported = {
        entry.key.replace("-", "_")
        for entry in crate.manifest.requirements
        if entry.package in missing.names or project.graph.get_load_warning(entry.path)
    }
    for name, dependency in unit.dependencies.items():
        pattern = rf"(?<![\w:]){re.escape(name)}\s*::|\b(use|crate)\s+{re.escape(name)}\b"
        if not dependency and name not in reported and (match := re.search(pattern, document.text)):
            line = document.text.count("\n", 0, match.start()) + 1
            reason = (
                f"the source of the crate {name} is not fetched, cannot be read, or differs "
                "between builds"
            )
            yield _create_environment_warning(reason, document.path, line)


def create_internal_warning(function: Item, error: Exception) -> AnalysisWarning:
    detail = f"An internal error stopped the analysis of {function.label}: {error!r}."
    return AnalysisWarning("internal-error", detail, function.span.file.path, function.span.line)


def _create_environment_warning(
    reason: str, path: str | None, line: int | None = None
) -> AnalysisWarning:
    return AnalysisWarning("environment", f"Rust analysis is incomplete: {reason}.", path, line)
