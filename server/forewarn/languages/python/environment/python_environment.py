"""A project's Python dependencies, found by reading files alone."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from forewarn.base.filesystem import fingerprint_file, is_within, list_directory, resolve_links
from forewarn.base.hashing import compute_digest
from forewarn.base.package_names import normalize_package_name
from forewarn.base.read_cache import ReadCache
from forewarn.base.read_set import ignore_reads
from forewarn.base.types import EnvironmentReport, Package
from forewarn.languages.python.environment.discovery.selection import find_layout
from forewarn.languages.python.environment.distributions import (
    METADATA_SUFFIXES,
    Distribution,
    filter_outermost_paths,
)
from forewarn.languages.python.environment.layout import Layout
from forewarn.languages.python.environment.model_paths import MODEL_ROOTS, find_model_root
from forewarn.languages.python.environment.path_files import (
    PathFile,
    expand_sites,
    list_path_files,
    read_path_file,
)
from forewarn.project.path_classification import (
    NON_PACKAGE_DIRECTORIES,
    SITE_DIRECTORY_NAMES,
    is_environment,
)

if TYPE_CHECKING:
    from forewarn.languages.python.environment.module_finder import ModuleFinder

STDLIB = "stdlib"
_MAX_CACHED_LINKS = 4096
# Entries beside the packages of an editable checkout that are not part of the library.
_CHECKOUT_EXCLUDES = frozenset(
    {"build", "dist", "target", "doc", "docs", "examples", "benchmarks", "test", "tests"}
    | {"setup.py", "conftest.py", "noxfile.py"}
)


def find_environment(
    root: Path, python: str | None, scope: str | None = None, working_directory: str | None = None
) -> PythonEnvironment:
    """Return the environment of the project at `root`. The other parameters are `Settings`'."""
    root = Path(os.path.abspath(root))
    layout = find_layout(root, python, Path(scope) if scope else None)
    return PythonEnvironment(root, layout, _read_python_path(working_directory or ""))


def _read_python_path(working_directory: str) -> tuple[Path, ...]:
    """Return the entries of `PYTHONPATH`, resolved against `working_directory`."""
    value = os.environ.get("PYTHONPATH")
    entries = value.split(os.pathsep) if value else []
    paths = (os.path.abspath(os.path.join(working_directory, entry)) for entry in entries)
    return tuple(map(Path, dict.fromkeys(paths)))


class PythonEnvironment:
    """A lazily loaded, cached view. Create a new one when its fingerprint changes."""

    def __init__(self, root: Path, layout: Layout, python_path: tuple[Path, ...] = ()) -> None:
        self._root = str(root)
        self._sites = expand_sites(map(str, layout.site_directories))
        if layout.extends:
            # The layer is empty and has a new path in each run, which must not change the
            # fingerprint.
            self._sites = self._sites[len(layout.site_directories) :]
            origin = f"{layout.origin}, with the packages of `uv run --with`"
            layout = layout._replace(prefix=layout.extends, origin=origin)
        self._layout = layout
        # Every entry of `PYTHONPATH` in order. `search_paths` omits those inside the project.
        self.python_path = python_path
        self.stdlib = layout.stdlib
        self.version = layout.version
        self.platform = "win32" if layout.is_windows else sys.platform
        self._owners: dict[str, Package | None] = {}
        self._get_owner_by_real_path = ReadCache(self._find_owner_by_real_path, _MAX_CACHED_LINKS)
        self._packages: dict[Distribution | str, Package] = {}

    @cached_property
    def search_paths(self) -> tuple[Path, ...]:
        native = self.stdlib.parent / "DLLs" if self._layout.is_windows else None
        paths = (native or self.stdlib / "lib-dynload", *map(Path, self._library_directories))
        leading = map(Path, self._python_path_libraries)
        return tuple(dict.fromkeys((*leading, self.stdlib, *filter(os.path.isdir, paths))))

    def create_finder(self, extra_roots: Sequence[Path] = ()) -> ModuleFinder:
        # A cached check resolves no module.
        from forewarn.languages.python.environment.module_finder import ModuleFinder

        mapped = {name: target for file in self._path_files for name, target in file.mapped}
        return ModuleFinder((*extra_roots, *self.search_paths), mapped)

    def create_report(self) -> EnvironmentReport:
        layout = self._layout
        details = (
            ("environment", str(layout.prefix)),
            ("chosen by", layout.origin),
            ("standard library", str(self.stdlib)),
            *(("libraries", directory) for directory in self._library_directories),
        )
        label = f"Python {self.version[0]}.{self.version[1]} ({layout.prefix.name})"
        advice = (
            f"The environment is {layout.prefix} (Python {self.version[0]}.{self.version[1]}), "
            f"chosen by {layout.origin}. Install the project's dependencies, or choose another "
            "environment with --python or the `python` setting."
        )
        return EnvironmentReport("python", label, details, layout.problems, advice)

    def compute_fingerprint(self) -> str:
        parts = [fingerprint_file(self.stdlib / "os.py"), *map(str, self.python_path)]
        # The environment report is cached under this fingerprint too.
        parts += (str(self._layout.prefix), self._layout.origin, *self._layout.problems)
        # A path file's directory may appear, and an import hook's table may change.
        parts += map(repr, self._path_files)
        for directory in self._library_directories:
            if directory not in self._sites and not self._is_project_path(directory):
                parts += (name for name in list_directory(directory) if _affects_imports(name))
        for site in self._sites:
            # Not the directory's own mtime, which changes when Python adds a `__pycache__`.
            for name in list_directory(site):
                if name.endswith((*METADATA_SUFFIXES, ".pth")):
                    parts.append(fingerprint_file(os.path.join(site, name)))
                elif name != "__pycache__":
                    parts.append(name)
        return compute_digest(parts)

    def list_packages(self) -> Sequence[Package]:
        with ignore_reads():
            return self._all_packages

    def find_package(self, path: str) -> Package | None:
        if (owner := self._owners.get(path)) is not None:
            return owner
        # `compute_fingerprint` covers the metadata, and a caller's read of `path` covers its links.
        with ignore_reads():
            if path not in self._owners:
                self._owners[path] = self._find_owner(os.path.abspath(path))
            return self._owners[path] or self._get_owner_by_real_path(path)

    def find_repository(self, package: Package) -> str | None:
        if package.name == STDLIB:
            return "python/cpython"
        named = (
            distribution
            for distribution in self._distributions
            if distribution.name == package.name
        )
        return next((distribution.find_repository() for distribution in named), None)

    @cached_property
    def _path_files(self) -> list[PathFile]:
        with ignore_reads():
            return [read_path_file(path) for site in self._sites for path in list_path_files(site)]

    @cached_property
    def _library_directories(self) -> tuple[str, ...]:
        added = (directory for file in self._path_files for directory in file.directories)
        return tuple(dict.fromkeys((*self._python_path_libraries, *self._sites, *added)))

    @cached_property
    def _python_path_libraries(self) -> tuple[str, ...]:
        entries = (str(entry) for entry in self.python_path if entry != self.stdlib)
        return tuple(
            entry for entry in entries if os.path.isdir(entry) and not self._is_project_path(entry)
        )

    @cached_property
    def _distributions(self) -> list[Distribution]:
        return [
            Distribution(directory, name)
            for directory in self._library_directories
            if not self._is_project_path(directory)
            for name in list_directory(directory)
            if name.endswith(METADATA_SUFFIXES)
        ]

    @cached_property
    def _editable_sources(self) -> dict[Distribution, tuple[str, ...]]:
        """The source paths of each editable distribution, which has no files of its own."""
        found = {}
        for file in self._path_files:
            sources = [
                source
                for directory in file.directories
                if directory not in self._sites
                for source in _list_modules(directory, _CHECKOUT_EXCLUDES)
            ]
            for _, target in file.mapped:
                sources += filter(os.path.exists, (target, f"{target}.py"))
            name = os.path.basename(file.path)
            owners = (
                distribution
                for distribution in self._rank_distributions(name)
                if distribution.has_file(name)
            )
            owner = next(owners, None) if sources else None
            # Some ordinary wheels use a .pth file for a directory that they install.
            if owner and not all(is_within(source, owner.site) for source in sources):
                found[owner] = tuple(
                    filter_outermost_paths(s for s in sources if not self._is_project_path(s))
                )
        return found

    @cached_property
    def _all_packages(self) -> tuple[Package, ...]:
        packages = [self._stdlib_package]
        packages += [
            self._get_package(distribution)
            for distribution in self._distributions
            if self._editable_sources.get(distribution) != ()
        ]
        claimed = {source for package in packages for source in package.sources}
        claimed |= {
            source for distribution in self._editable_sources for source in distribution.sources
        }
        for source in list(claimed):
            while (source := os.path.dirname(source)) not in claimed:
                claimed.add(source)
        unmanaged = (
            self._get_unmanaged_package(source)
            for directory in self._library_directories
            if not self._is_project_path(directory)
            for source in _list_modules(
                directory, () if directory in self._sites else _CHECKOUT_EXCLUDES
            )
            if source not in claimed and not self._is_project_path(source)
        )
        return (*packages, *filter(None, unmanaged))

    def _find_owner(self, path: str) -> Package | None:
        if model_root := find_model_root(path):
            return (
                self._find_provider(_get_top_level_name(path, model_root)) or self._stdlib_package
            )
        if self._is_project_path(path):
            return None
        if not any(is_within(path, site) for site in self._sites):
            stdlib = str(self.stdlib)
            if (
                is_within(path, stdlib)
                and _get_top_level_name(path, stdlib) not in SITE_DIRECTORY_NAMES
            ):
                return self._stdlib_package
            for distribution, sources in self._editable_sources.items():
                if any(is_within(path, source) for source in sources):
                    return self._get_package(distribution)
        directories = [
            directory for directory in self._library_directories if is_within(path, directory)
        ]
        return self._find_installed_owner(path, directories) if directories else None

    def _find_installed_owner(self, path: str, directories: list[str]) -> Package | None:
        for directory in directories:
            relative = _get_relative_path(path, directory).replace(os.sep, "/")
            ranked = self._rank_distributions(relative.partition("/")[0])
            candidates = [distribution for distribution in ranked if distribution.site == directory]
            by_record = (
                distribution for distribution in candidates if distribution.has_file(relative)
            )
            by_source = (e for e in candidates if any(is_within(path, s) for s in e.sources))
            if owner := next(by_record, None) or next(by_source, None):
                return self._get_package(owner)
        directory = max(directories, key=len)
        top = _get_relative_path(path, directory).partition(os.sep)[0]
        return self._get_unmanaged_package(os.path.join(directory, top)) if top else None

    def _find_owner_by_real_path(self, path: str) -> Package | None:
        """Return the owner of a `path` that uses other symbolic links than the environment does."""
        real_path = resolve_links(path)
        with ignore_reads():
            for directory, real_directory in self._real_directories:
                if is_within(real_path, real_directory):
                    return self._find_owner(directory + real_path[len(real_directory) :])
        return None

    @cached_property
    def _real_directories(self) -> list[tuple[str, str]]:
        directories = (*self._library_directories, str(self.stdlib), *MODEL_ROOTS)
        return [(directory, os.path.realpath(directory)) for directory in directories]

    def _is_project_path(self, path: str) -> bool:
        """Return whether `path` is the user's. The project and the environment may be nested."""
        external_sites = (
            str(entry) for entry in self.python_path if entry.name in SITE_DIRECTORY_NAMES
        )
        libraries = (*self._sites, *external_sites, str(self.stdlib))
        if any(is_within(path, directory) for directory in libraries):
            return False
        prefix = str(self._layout.prefix)
        if is_within(path, prefix) and not is_within(self._root, prefix):
            return False
        return any(is_within(path, root) for root in self._root_paths)

    @cached_property
    def _root_paths(self) -> set[str]:
        return {self._root, os.path.realpath(self._root)}

    def _rank_distributions(self, entry: str) -> list[Distribution]:
        name = normalize_package_name(entry.removesuffix(".py"))
        return sorted(
            self._distributions,
            key=lambda distribution: (
                distribution.name != name,
                name not in distribution.name and distribution.name not in name,
            ),
        )

    def _find_provider(self, module: str) -> Package | None:
        found = self._finder.find_module(module)
        if found is None or not (found.path or found.directories):
            return None
        return self._find_owner(found.path or found.directories[0])

    @cached_property
    def _finder(self) -> ModuleFinder:
        return self.create_finder()

    def _get_package(self, distribution: Distribution) -> Package:
        if distribution not in self._packages:
            checkout = self._editable_sources.get(distribution)
            sources = checkout or distribution.sources
            root = os.path.dirname(checkout[0]) if checkout else distribution.site
            fingerprints = [distribution.compute_fingerprint()]
            # An installer rewrites the file list; other sources may change while it stays the same.
            if checkout or not distribution.has_file_list:
                fingerprints += _fingerprint_sources(sources)
            self._packages[distribution] = _create_package(
                distribution.name, distribution.version, root, sources, fingerprints
            )
        return self._packages[distribution]

    def _get_unmanaged_package(self, source: str) -> Package | None:
        """Return the package of a module at `source` that belongs to no distribution."""
        if source not in self._packages:
            if not (fingerprints := list(_fingerprint_sources([source]))):
                return None
            root, name = os.path.split(source)
            self._packages[source] = _create_package(
                name.removesuffix(".py"), "", root, (source,), fingerprints
            )
        return self._packages[source]

    @cached_property
    def _stdlib_package(self) -> Package:
        # Models of uninstalled libraries are omitted, so that no message is matched to them.
        models = [
            source
            for name, source in _list_models().items()
            if name in sys.stdlib_module_names or name.startswith("_")
        ]
        sources = (*_list_modules(str(self.stdlib), ("test",)), *models)
        fingerprints = [fingerprint_file(self.stdlib / "os.py"), *_fingerprint_sources(models)]
        version = ".".join(map(str, self.version))
        return Package(
            "python", STDLIB, version, str(self.stdlib), sources, compute_digest(fingerprints)
        )


def _affects_imports(name: str) -> bool:
    """Return whether the directory entry `name` can be a module, a package or its metadata."""
    if name.endswith((".py", ".so", ".pyd", *METADATA_SUFFIXES)):
        return True
    return name.isidentifier() and name not in NON_PACKAGE_DIRECTORIES


def _create_package(
    name: str, version: str, root: str, sources: Sequence[str], fingerprints: list[str]
) -> Package:
    provided = {
        os.path.basename(s).removesuffix(".py") for s in sources if os.path.dirname(s) == root
    }
    models = [
        source
        for module, source in _list_models().items()
        if module in provided and module not in sys.stdlib_module_names
    ]
    fingerprint = compute_digest((version, *fingerprints, *_fingerprint_sources(models)))
    return Package("python", name, version, root, (*sources, *models), fingerprint)


def _list_models() -> dict[str, str]:
    paths = (path for root in MODEL_ROOTS for path in _list_modules(root, ("stdlib",)))
    return {os.path.basename(path).removesuffix(".py"): path for path in paths}


def _list_modules(directory: str, excluded_names: Iterable[str]) -> list[str]:
    skipped = NON_PACKAGE_DIRECTORIES.union(excluded_names)
    prefix = os.path.join(directory, "")
    return [
        prefix + name
        for name in list_directory(directory)
        if name not in skipped
        and name.removesuffix(".py").isidentifier()
        and (
            name.endswith(".py")
            or (os.path.isdir(prefix + name) and not is_environment(prefix + name))
        )
    ]


def _fingerprint_sources(sources: Iterable[str]) -> Iterator[str]:
    for source in sources:
        if source.endswith(".py"):
            yield fingerprint_file(source)
        for directory, directories, files in os.walk(source):
            directories[:] = sorted(
                n for n in directories if n.isidentifier() and n not in NON_PACKAGE_DIRECTORIES
            )
            yield from (
                fingerprint_file(f"{directory}{os.sep}{n}")
                for n in sorted(files)
                if n.endswith(".py")
            )


def _get_relative_path(path: str, directory: str) -> str:
    return path[len(directory) :].lstrip(os.sep)


def _get_top_level_name(path: str, directory: str) -> str:
    return _get_relative_path(path, directory).partition(os.sep)[0].removesuffix(".py")
