"""Captures the settings, environments and record files of a project, to detect changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from forewarn.base.types import EnvironmentReport, ForewarnError
from forewarn.languages.registry import LANGUAGES
from forewarn.project.settings import Settings, load_settings
from forewarn.records.sources import list_record_files


class ProjectKey(NamedTuple):
    root: Path
    # As `Settings.scope`. A script or subdirectory with its own environment is a separate project.
    scope: str | None


@dataclass(frozen=True, slots=True)
class ProjectSnapshot:
    """Everything that a project's results depend on, besides its own source files."""

    settings: Settings
    fingerprint: tuple[object, ...]
    environments: tuple[EnvironmentReport, ...]
    # Configuration errors that the user must fix.
    errors: tuple[str, ...]


def load_settings_or_defaults(
    key: ProjectKey, options: Mapping[str, object]
) -> tuple[Settings, tuple[str, ...]]:
    """Return the settings and their errors.

    Invalid `options` fall back to the settings file, and an invalid file to the defaults.
    """
    errors: list[str] = []
    settings = Settings()
    for overrides in (options, {}):
        try:
            settings = load_settings(key.root, overrides)
            break
        except ForewarnError as error:
            errors.append(str(error))
    # A server's own working directory is arbitrary.
    settings = replace(settings, scope=key.scope, working_directory=str(key.root))
    return settings, tuple(dict.fromkeys(errors))


def take_snapshot(
    key: ProjectKey, options: Mapping[str, object], previous: ProjectSnapshot | None
) -> ProjectSnapshot:
    """Read the project's state from disk, reusing the reports of `previous` if they still hold."""
    root, (settings, errors) = key.root, load_settings_or_defaults(key, options)
    try:
        # Discovered again each time, since a virtual environment may have appeared.
        environments = [
            language.find_environment(root, settings) for language in LANGUAGES.values()
        ]
        fingerprints = (environment.compute_fingerprint() for environment in environments)
        fingerprint = (*fingerprints, *list_record_files(root, settings))
    except ForewarnError as error:
        return ProjectSnapshot(settings, (), (), (*errors, str(error)))
    if previous and previous.fingerprint == fingerprint:
        return ProjectSnapshot(settings, fingerprint, previous.environments, errors)
    reports = tuple(environment.create_report() for environment in environments)
    return ProjectSnapshot(settings, fingerprint, reports, errors)
