"""A project's dependencies: each language's environment, and the catalog of their raise sites."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from forewarn.base.read_set import ignore_reads
from forewarn.base.types import AnalysisWarning, Package
from forewarn.languages.protocols import Environment
from forewarn.languages.registry import LANGUAGES, find_language
from forewarn.project.settings import Settings
from forewarn.service.catalog import Catalog


class Dependencies:
    """Opens each part on first use. Internal to `service`; one thread uses it at a time."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings

    @cached_property
    def environments(self) -> Mapping[str, Environment]:
        # Their fingerprints decide when the front end opens the project again.
        with ignore_reads():
            return {
                name: language.find_environment(self.root, self.settings)
                for name, language in LANGUAGES.items()
            }

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.root, self.settings, self.environments)

    @cached_property
    def record_warnings(self) -> tuple[AnalysisWarning, ...]:
        """A warning for each unreadable record, which gives neither hints nor advice."""
        with ignore_reads():
            problems = self.catalog.list_record_problems()
        return tuple(AnalysisWarning("unreadable-records", problem) for problem in problems)

    def close(self) -> None:
        if "catalog" in vars(self):
            self.catalog.close()

    def find_package(self, path: str) -> Package | None:
        """Return the dependency that owns `path`; None for the user's own files."""
        language = find_language(path)
        return self.environments[language.name].find_package(path) if language else None

    def find_repository(self, package: Package) -> str | None:
        return self.environments[package.language].find_repository(package)

    def list_packages(self) -> list[Package]:
        environments = self.environments.values()
        return [package for environment in environments for package in environment.list_packages()]

    def find_installed_file(self, short_path: str) -> str | None:
        """Return the file that `short_path` names, as forewarn or a traceback prints it."""
        first, _, rest = short_path.partition("/")
        for environment in self.environments.values():
            for package in environment.list_packages():
                # A crate's files are named after the crate, and a model's after its module.
                is_named = first in (package.name, f"{package.name}-{package.version}")
                paths = [os.path.join(package.root, rest)] if is_named else []
                directories = (package.root, *dict.fromkeys(map(os.path.dirname, package.sources)))
                paths += (os.path.join(directory, short_path) for directory in directories)
                for path in map(os.path.normpath, paths):
                    if os.path.isfile(path) and environment.find_package(path) == package:
                        return path
        return None
