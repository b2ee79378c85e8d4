"""Builds the modules and the external effects under which one file is evaluated."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from forewarn.base.read_cache import ReadCache
from forewarn.base.read_set import get_open_text, record_reads, replay_reads
from forewarn.languages.python.builtins.bootstrap import create_module_registry
from forewarn.languages.python.environment.python_environment import PythonEnvironment
from forewarn.languages.python.modules.registry import ModuleRegistry, ProjectModuleRegistry
from forewarn.languages.python.project_index.effects import (
    Effects,
    drop_call_effects,
    extract_effects,
    merge_effects,
)
from forewarn.languages.python.project_index.index import ProjectView
from forewarn.languages.python.project_index.module_resolution import (
    ProjectFinder,
    list_default_directories,
)
from forewarn.languages.python.project_index.path_edits import ANY_DIRECTORY, extract_path_edits
from forewarn.languages.python.project_index.syntax_index import SyntaxIndex, is_binding
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.documents import read_source
from forewarn.languages.python.syntax.source import Source, SourceKind

MAX_CACHED_SOURCES = 64
MAX_LIBRARY_VARIANTS = 2


class ProjectFactory:
    def __init__(self, root: Path, environment: PythonEnvironment) -> None:
        self._root = root
        self._environment = environment
        # Each registry is replaced when a file or a listing that it read changes.
        self._get_libraries = ReadCache(self._create_libraries)
        self._get_library_variant = ReadCache(self._create_libraries, MAX_LIBRARY_VARIANTS)
        self.parse_source: Callable[[str, str], Source] = lru_cache(MAX_CACHED_SOURCES)(
            lambda path, text: Source(path, text, SourceKind.USER)
        )

    def _create_libraries(self, variables: frozenset[str] = frozenset()) -> ModuleRegistry:
        libraries = create_module_registry(self._environment, variables)
        replay_reads(libraries.reads)
        return libraries

    def create_root_project(self) -> ProjectModuleRegistry:
        """Return the modules that a program in the project's root can import."""
        finder = ProjectFinder(self._environment, [self._root, self._root / "src"])
        return ProjectModuleRegistry(self._get_libraries(), finder, self._create_loader({}))

    def create_project(
        self,
        source: Source,
        index: SyntaxIndex,
        open_texts: Mapping[str, str],
        view: ProjectView | None,
        *,
        sets_variables: bool,
        generated_modules: Iterable[str],
    ) -> ProjectModuleRegistry:
        """Return the modules for `source`. Without `view`, other files have no effects.

        With `sets_variables`, libraries see the environment variables that the project sets.
        """
        edits = extract_path_edits(source.path, source.text, index)
        edits += view.list_path_edits() if view else ()

        def find_added_directories(name: str) -> Iterable[str]:
            if view is None or ANY_DIRECTORY not in edits:
                return filter(os.path.isabs, edits)
            return (*filter(os.path.isabs, edits), *view.list_import_directories(name))

        own = extract_effects(index)
        external = view.get_effects(own) if view else Effects()
        # The file's own assignments are evaluated, or found by its `Writes`.
        effects = drop_call_effects(merge_effects([own._replace(assigned=frozenset()), external]))
        with record_reads() as reads:
            directories = list_default_directories(Path(source.path), source.text, self._root)
            if sets_variables:
                launch_variables = view.get_launch_variables() if view else frozenset()
                variables = effects.environment_variables | launch_variables
                libraries = self._get_library_variant(variables)
            else:
                libraries = self._get_libraries()
            if view:
                replay_reads(view.facts)
        finder = ProjectFinder(self._environment, directories, find_added_directories)
        finder.mark_ambiguous(generated_modules)
        project = ProjectModuleRegistry(libraries, finder, self._create_loader(open_texts))
        project.reads, project.view = reads, view
        project.effects = merge_effects([effects, *_iter_plugin_effects(index, project)])
        return project

    def _create_loader(self, open_texts: Mapping[str, str]) -> Callable[[str], Source]:
        def load_source(path: str) -> Source:
            text = get_open_text(open_texts, path)
            return self.parse_source(path, read_source(path) if text is None else text)

        return load_source


def _iter_plugin_effects(index: SyntaxIndex, project: ProjectModuleRegistry) -> Iterator[Effects]:
    """Yield the effects of libraries that are imported but unused, presumably for their patches."""
    for name, target in index.imports.items():
        # The standard library patches no other package.
        if target.partition(".")[0] in sys.stdlib_module_names:
            continue
        if name == "*" or not all(map(is_binding, index.get_occurrences(name))):
            continue
        aliases = (getattr(node, "name", "") for node in index.get_occurrences(name))
        for module_name in {target, *(alias for alias in aliases if alias.startswith(target))}:
            module = project.load_module(module_name)
            if module is not None and module.namespace and module.registry is not project:
                yield _extract_library_effects(module.namespace.source.tree)


@ast_utils.cache_on_node
def _extract_library_effects(tree: ast.Module) -> Effects:
    effects = extract_effects(SyntaxIndex(tree))
    return Effects(patched=effects.patched, mutated=effects.mutated)
