"""Resolves imports under every way in which a file may be run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from forewarn.base.filesystem import is_file, resolve_links
from forewarn.languages.python.environment.module_finder import FoundModule, ModuleFinder
from forewarn.languages.python.environment.python_environment import PythonEnvironment
from forewarn.languages.python.project_index.import_scan import may_run_as_script


def find_import_root(path: Path) -> tuple[Path, str]:
    """Return the directory above the packages that contain `path`, and its dotted module name."""
    packages: list[str] = []
    directory = path.parent
    while is_file(directory / "__init__.py") and directory.parent != directory:
        packages.insert(0, directory.name)
        directory = directory.parent
    return directory, ".".join(packages if path.stem == "__init__" else [*packages, path.stem])


def list_default_directories(path: Path, text: str, root: Path) -> list[Path]:
    """Return the possible first `sys.path` entries when `path` is imported or run."""
    script_directory = [path.parent] if may_run_as_script(text) else []
    return [find_import_root(path)[0], root, root / "src", *script_directory]


class ProjectFinder:
    """Finds a module if all possible first `sys.path` entries that have it agree on its file.

    `find_added_directories` returns the directories that code may add to `sys.path` and that may
    contain a top-level name.
    """

    def __init__(
        self,
        environment: PythonEnvironment,
        default_directories: Sequence[Path],
        find_added_directories: Callable[[str], Iterable[str]] = lambda _: (),
    ) -> None:
        self._environment = environment
        self._defaults = list(dict.fromkeys(map(str, default_directories)))
        self._find_added_directories = find_added_directories
        self._installed = environment.create_finder()
        self._finders: dict[str, ModuleFinder] = {}
        self._chosen: dict[str, ModuleFinder | None] = {}

    def find_module(self, name: str) -> FoundModule | None:
        top_name = name.partition(".")[0]
        if top_name not in self._chosen:
            self._chosen[top_name] = self._choose_finder(top_name)
        finder = self._chosen[top_name]
        return finder.find_module(name) if finder else FoundModule(name, None, is_ambiguous=True)

    def mark_ambiguous(self, names: Iterable[str]) -> None:
        self._chosen.update(dict.fromkeys(names))

    def _choose_finder(self, name: str) -> ModuleFinder | None:
        """Return the finder for the top-level module `name`, or None if it is ambiguous."""
        python_path = map(str, self._environment.python_path)
        directories = list(
            dict.fromkeys((*self._defaults, *python_path, *self._find_added_directories(name)))
        )
        found = {directory: self._find_in_directory(directory, name) for directory in directories}
        paths = {_get_module_identity(module) for module in found.values() if module}
        # Nothing shadows a library unless the file's own import root does.
        installed = self._installed.find_module(name)
        if paths and not found[directories[0]] and installed and _is_regular(installed):
            paths.add(_get_module_identity(installed))
        if len(paths) > 1:
            return None
        containing_directories = [
            Path(d) for d in directories if self._finders[d].find_module(name) is not None
        ]
        return (
            self._environment.create_finder(containing_directories)
            if containing_directories
            else self._installed
        )

    def _find_in_directory(self, directory: str, name: str) -> FoundModule | None:
        if directory not in self._finders:
            self._finders[directory] = ModuleFinder([directory])
        found = self._finders[directory].find_module(name)
        return found if found and _is_regular(found) else None


def _is_regular(module: FoundModule) -> bool:
    """Return whether `module` is not a namespace package, which has the lowest precedence."""
    return module.path is not None or module.is_native


def _get_module_identity(module: FoundModule) -> str:
    return resolve_links(module.path) if module.path else module.name
