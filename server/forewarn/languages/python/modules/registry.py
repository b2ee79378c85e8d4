"""The modules that an import can find: an environment's, shadowed by a project's own."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple

from forewarn.absint.values import Value
from forewarn.base.filesystem import read_metadata
from forewarn.base.read_set import ReadSet, record_reads
from forewarn.base.types import ForewarnError
from forewarn.languages.python.domain.modules import Module, Namespace
from forewarn.languages.python.domain.unknowns import Native
from forewarn.languages.python.environment.model_paths import MODEL_ROOTS
from forewarn.languages.python.environment.module_finder import FoundModule, ModuleFinder
from forewarn.languages.python.environment.python_environment import PythonEnvironment
from forewarn.languages.python.project_index.effects import Effects
from forewarn.languages.python.project_index.index import ProjectView
from forewarn.languages.python.project_index.module_resolution import ProjectFinder
from forewarn.languages.python.replay.call_cache import CallCache
from forewarn.languages.python.replay.project_reads import Answers
from forewarn.languages.python.syntax.documents import read_source
from forewarn.languages.python.syntax.scan_cache import ScanCache
from forewarn.languages.python.syntax.source import Source, SourceKind

# Importing one of these fails here, so that its pure-Python equivalent is read instead.
ACCELERATORS = frozenset(
    {
        "_bisect",
        "_datetime",
        "_functools",
        "_heapq",
        "_json",
        "_operator",
        "_statistics",
        "_zoneinfo",
    }
)
_WINDOWS_ONLY = frozenset({"nt", "msvcrt", "winreg", "winsound", "_winapi", "_overlapped", "_wmi"})
_POSIX_ONLY = frozenset({"posix", "pwd", "grp", "fcntl", "termios", "resource", "_posixsubprocess"})


class LoaderHooks(NamedTuple):
    """The parts of loading a module that need the interpreter."""

    create_namespace: Callable[[Source, Module], Namespace]
    # Given a module's name, returns the members that take precedence over its source and model.
    create_native_members: Callable[[str, PythonEnvironment], dict[str, Value]]


class ModuleRegistry:
    """An environment's modules. Their evaluated state is cached for as long as `reads` holds."""

    # What the project's files may have changed before the evaluated code runs.
    effects = Effects()
    # What recorded calls have asked about the project's files, as answered for this snapshot.
    query_answers: Answers

    def __init__(
        self, environment: PythonEnvironment, hooks: LoaderHooks, set_variables: frozenset[str]
    ) -> None:
        self.environment = environment
        self._hooks = hooks
        self.reads = ReadSet()
        # Environment variables that are set, and those that import-time code assumed to be unset.
        self.set_variables = set_variables
        self.assumed_unset: set[str] = set()
        self.libraries: ModuleRegistry = self
        self.call_cache = CallCache()
        self._finder = environment.create_finder()
        self._models = ModuleFinder(MODEL_ROOTS)
        self._modules: dict[str, Module | None] = {}
        # The cached results of searches through all of a package's files.
        self.search_caches: dict[tuple[str, ...], ScanCache] = {}
        # The nesting depth of the top-level statements under evaluation.
        self.depth = 0

    def load_module(self, name: str) -> Module | None:
        if name not in self._modules:
            with record_reads(self.reads):
                self._modules[name] = self._create_module(name)
        return self._modules[name]

    def has_module(self, name: str) -> bool:
        """Return whether the module `name` is installed, without reading it."""
        with record_reads(self.reads):
            return self._finder.find_module(name) is not None

    def find_path(self, name: str) -> str | None:
        """Return the source file of the installed module `name`."""
        with record_reads(self.reads):
            found = self._finder.find_module(name)
        return found.path if found else None

    def is_for_another_platform(self, name: str) -> bool:
        return name in (_POSIX_ONLY if self.environment.platform == "win32" else _WINDOWS_ONLY)

    def is_mentioned(self, name: str) -> bool:
        """Return whether `name` occurs in another user file that may have been executed."""
        return False

    def _create_module(self, name: str) -> Module | None:
        if name in ACCELERATORS:
            return None
        if name == "os.path":
            return self.load_module(
                "ntpath" if self.environment.platform == "win32" else "posixpath"
            )
        if name == "collections.abc":
            return self.load_module("_collections_abc")
        found, model = self._finder.find_module(name), self._models.find_module(name)
        top = name.partition(".")[0]
        native_members = self._hooks.create_native_members(name, self.environment)
        if found is None and not (native_members or self._is_built_in(name)):
            is_part_of_model = model and model.path and top != name
            if not (is_part_of_model and self.load_module(top) is not None):
                return None
        module = Module(
            name,
            self,
            is_package=any(location and location.directories for location in (found, model)),
        )
        module.slots.update(native_members)
        if model and model.path:
            source = Source(model.path, read_source(model.path), SourceKind.MODEL)
            module.model = self._hooks.create_namespace(source, module)
        self._attach_source(module, found, _read_library_source)
        return module

    def _is_built_in(self, name: str) -> bool:
        return name in sys.stdlib_module_names and not self.is_for_another_platform(name)

    def _attach_source(
        self, module: Module, found: FoundModule | None, parse: Callable[[str], Source]
    ) -> None:
        if found and found.path:
            try:
                module.namespace = self._hooks.create_namespace(parse(found.path), module)
            except ForewarnError:
                module.compiled = Native(module.name)
        elif found is None or found.is_native:
            module.compiled = Native(module.name)


class ProjectModuleRegistry(ModuleRegistry):
    """The user's own modules, in the snapshot of one analysis."""

    def __init__(
        self, libraries: ModuleRegistry, finder: ProjectFinder, parse: Callable[[str], Source]
    ) -> None:
        self.environment = libraries.environment
        self.libraries = libraries
        self._hooks = libraries._hooks
        self.reads = ReadSet()
        self.view: ProjectView | None = None
        self.query_answers = {}
        self._project_finder = finder
        self._parse = parse
        self._modules = {}

    def _create_module(self, name: str) -> Module | None:
        found = self._project_finder.find_module(name)
        if found is not None and found.is_ambiguous:
            return None
        # An installed project's own files must not be read as a library's too: saving one would
        # discard the state of every library.
        if found is None or not self._is_project_module(found):
            installed = self.libraries.load_module(name)
            if found is None or installed is not None:
                return installed
        module = Module(name, self, is_package=bool(found.directories))
        self._attach_source(module, found, self._parse)
        return module

    def has_module(self, name: str) -> bool:
        with record_reads(self.reads):
            return self._project_finder.find_module(name) is not None

    def has_same_modules(self, earlier: ProjectModuleRegistry) -> bool:
        """Return whether each name that `earlier` looked up leads to the same source here."""
        return all(
            self._identify_module(self.load_module(name)) == earlier._identify_module(module)
            for name, module in earlier._modules.items()
        )

    def _identify_module(self, module: Module | None) -> object:
        if module is None or module.registry is not self:
            return module
        return (
            module.is_package,
            module.compiled is None,
            module.namespace and module.namespace.source,
        )

    def has_assumed_set_variable(self) -> bool:
        """Return whether a library took an environment variable that the project sets for unset."""
        assumed, view = self.libraries.assumed_unset, self.view
        return not assumed.isdisjoint(self.effects.environment_variables) or (
            view is not None and any(map(view.is_launch_variable, sorted(assumed)))
        )

    def is_mentioned(self, name: str) -> bool:
        return self.view is not None and self.view.is_mentioned(name)

    def _is_project_module(self, found: FoundModule) -> bool:
        return found.path is not None and self.environment.find_package(found.path) is None


def _read_library_source(path: str) -> Source:
    text = read_source(path)
    if path.endswith("__init__.py") and "attach_stub(__name__" in text:
        # With `lazy_loader`, the imports in the adjacent stub are executed on demand.
        text += "\n" + (read_metadata(path + "i") or "")
    return Source(path, text, SourceKind.LIBRARY)
