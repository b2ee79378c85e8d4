"""The projects that a long-lived front end has open, and which one each file belongs to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from forewarn.base.types import AnalysisWarning
from forewarn.project.path_classification import strip_site_directory
from forewarn.project.roots import find_marked_root, find_root
from forewarn.project.settings import Settings
from forewarn.service.project_config import ProjectConfig, ScopeResolver
from forewarn.service.project_snapshot import ProjectKey, ProjectSnapshot, load_settings_or_defaults

if TYPE_CHECKING:
    from forewarn.service.dependencies import Dependencies
    from forewarn.service.records.browsing import RecordBrowser


_PROJECT_IDS = count()


class OpenProject:
    """A root under one set of settings. Each worker has a workspace for it, under its `id`."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.id = next(_PROJECT_IDS)
        self.root = root
        self.settings = settings
        self.config = ProjectConfig(root, settings)
        self.key = ProjectKey(root, settings.scope)
        self._dependencies: Dependencies | None = None
        self.snapshot: ProjectSnapshot | None = None
        # Warnings that concern no single file, such as those for unreadable records.
        self.warnings: list[AnalysisWarning] = []

    def browse_records(self) -> RecordBrowser:
        """Return a browser for one query. All browsers must be used on one thread."""
        from forewarn.service.dependencies import Dependencies
        from forewarn.service.records.browsing import RecordBrowser

        self._dependencies = self._dependencies or Dependencies(self.root, self.settings)
        return RecordBrowser(self.config, self._dependencies)


class ProjectRegistry:
    """Opens projects on demand. `get_options` returns the setting overrides for a root."""

    def __init__(
        self,
        get_options: Callable[[Path], Mapping[str, object]],
        on_opened: Callable[[OpenProject], object],
        on_dropped: Callable[[OpenProject], object],
    ) -> None:
        self._get_options = get_options
        self._on_opened = on_opened
        self._on_dropped = on_dropped
        self._projects: dict[ProjectKey, OpenProject] = {}
        self._keys: dict[str, ProjectKey] = {}
        # Files outside the workspace folders, which take the scope of a project that uses them.
        self._dependency_paths: set[str] = set()

    def __iter__(self) -> Iterator[OpenProject]:
        return iter(self._projects.values())

    def is_registered(self, path: str) -> bool:
        return path in self._keys

    def register_path(self, path: str, workspace_folder: Path | None) -> None:
        """Assign `path` to its nearest project, or failing that to `workspace_folder`."""
        if workspace_folder:
            # An installed package may ship a pyproject.toml, which marks no project of the user's.
            root = find_marked_root(Path(strip_site_directory(path))) or workspace_folder
        else:
            root = find_root(Path(path))
        self._keys[path] = self._create_key(root, path)

    def register_dependency(self, path: str, owner: OpenProject) -> None:
        """Assign `path` to `owner`, a project that depends on it."""
        self._dependency_paths.add(path)
        self._keys[path] = owner.key

    def unregister_path(self, path: str) -> None:
        self._dependency_paths.discard(path)
        if self._keys.pop(path, None):
            self._drop_unused_scopes()

    def open_project(self, path: str) -> OpenProject:
        """Return the project of the registered `path`, opening it if necessary."""
        key = self._keys[path]
        if key not in self._projects:
            self._projects[key] = OpenProject(key.root, self._load_settings(key))
            self._on_opened(self._projects[key])
        return self._projects[key]

    def find_main_project(self) -> OpenProject | None:
        """Return the project for work that names no file, if any is open."""
        unscoped = (project for project in self if not project.key.scope)
        return next(chain(unscoped, self), None)

    def is_current(self, project: OpenProject) -> bool:
        """Return whether `project` has been neither dropped nor replaced."""
        return self._projects.get(project.key) is project

    def apply_snapshot(self, project: OpenProject, snapshot: ProjectSnapshot) -> OpenProject:
        """Store `snapshot`. Return `project`, or its replacement if its results are outdated."""
        if project.snapshot is not None or snapshot.settings != project.settings:
            key = project.key
            project = self._projects[key] = OpenProject(key.root, snapshot.settings)
        project.snapshot = snapshot
        return project

    def drop_within(self, directory: Path) -> None:
        """Drop the projects in `directory`. One that is still needed is opened again."""
        self._keys.clear()
        for key in [key for key in self._projects if key.root.is_relative_to(directory)]:
            self._on_dropped(self._projects.pop(key))

    def update_scopes(self) -> bool:
        """Resolve the scope of each registered path again, and return whether any changed."""
        changed = {
            path: current
            for path, key in self._keys.items()
            if path not in self._dependency_paths
            and (current := self._create_key(key.root, path)) != key
        }
        if changed:
            self._keys |= changed
            self._drop_unused_scopes()
        return bool(changed)

    def _create_key(self, root: Path, path: str) -> ProjectKey:
        unscoped = self._projects.get(key := ProjectKey(root, None))
        settings = unscoped.settings if unscoped else self._load_settings(key)
        return ProjectKey(root, ScopeResolver(root, settings).find_file_scope(path))

    def _load_settings(self, key: ProjectKey) -> Settings:
        return load_settings_or_defaults(key, self._get_options(key.root))[0]

    def _drop_unused_scopes(self) -> None:
        in_use = set(self._keys.values())
        for key in [key for key in self._projects if key.scope and key not in in_use]:
            self._on_dropped(self._projects.pop(key))
