"""Locates a module's source by the import system's rules, without importing it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from forewarn.base.filesystem import is_directory, list_directory

_NATIVE_SUFFIXES = (".so", ".pyd")


@dataclass(frozen=True, slots=True)
class FoundModule:
    name: str
    # Its .py source; None for a namespace package or an extension module.
    path: str | None
    # The search path of its submodules; empty unless it is a package.
    directories: tuple[str, ...] = ()
    is_native: bool = False
    # Which module the name means depends on how the program is run.
    is_ambiguous: bool = False


class ModuleFinder:
    """Caches its results: create a new finder when one of its recorded reads changes.

    `mapped` gives the file or directory of modules that an editable install's import hook provides.
    """

    def __init__(
        self, search_paths: Sequence[Path | str], mapped: Mapping[str, str] | None = None
    ) -> None:
        self._roots = tuple(dict.fromkeys(map(str, search_paths)))
        self._mapped = mapped or {}
        self._modules: dict[str, FoundModule | None] = {}

    def find_module(self, dotted_name: str) -> FoundModule | None:
        if dotted_name in self._modules:
            return self._modules[dotted_name]
        name, directories, found = "", self._roots, None
        for part in dotted_name.split("."):
            name = f"{name}.{part}" if name else part
            if name not in self._modules:
                self._modules[name] = self._search_module(name, part, directories) if part else None
            if (found := self._modules[name]) is None:
                break
            directories = found.directories
        self._modules[dotted_name] = found
        return found

    def _search_module(
        self, name: str, stem: str, directories: Sequence[str]
    ) -> FoundModule | None:
        found = self._search_directories(name, stem, directories)
        if found and (found.path or found.is_native):
            return found
        if target := self._mapped.get(name):
            directory, entry = os.path.split(target)
            return self._search_directories(name, entry.partition(".")[0], [directory]) or found
        if not found and any(mapped.startswith(name + ".") for mapped in self._mapped):
            return FoundModule(name, None)
        return found

    def _search_directories(
        self, name: str, stem: str, directories: Sequence[str]
    ) -> FoundModule | None:
        portions = []
        for directory in directories:
            if not (entries := _list_candidates(directory, stem)):
                continue
            base = os.path.join(directory, stem)
            has_directory = stem in entries and is_directory(base)
            if has_directory and (
                package := _select_file(name, base, _list_candidates(base, "__init__"), (base,))
            ):
                return package
            if module := _select_file(name, directory, entries, ()):
                return module
            if has_directory:
                portions.append(base)
        return FoundModule(name, None, tuple(portions)) if portions else None


def _list_candidates(directory: str, stem: str) -> list[str]:
    """Return the entries that may provide the module `stem`, and depend on no others."""
    return list_directory(directory, stem=stem, suffixes=(".py", *_NATIVE_SUFFIXES))


def _select_file(
    name: str, directory: str, entries: list[str], directories: tuple[str, ...]
) -> FoundModule | None:
    # An extension beside a source of the same name was compiled from it (mypyc, Cython).
    for entry in entries:
        if entry.partition(".")[2] == "py":
            return FoundModule(name, os.path.join(directory, entry), directories)
    if any(entry.endswith(_NATIVE_SUFFIXES) for entry in entries):
        return FoundModule(name, None, directories, is_native=True)
    return None
