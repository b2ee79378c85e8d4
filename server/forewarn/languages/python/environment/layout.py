"""The version and library directories of a Python environment, from its files alone."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from forewarn.base.filesystem import list_directory, read_metadata

Version = tuple[int, int, int]

_OWN_STDLIB = Path(os.__file__).parent
_OWN_VERSION: Version = sys.version_info[:3]
_VERSIONED_NAME = r"(?:python|pypy)3\.(\d+)t?"


class Layout(NamedTuple):
    prefix: Path
    version: Version
    stdlib: Path
    site_directories: tuple[Path, ...]
    # Why this one was chosen.
    origin: str = ""
    problems: tuple[str, ...] = ()
    # The environment that this one is a temporary layer over, as `uv run --with` creates.
    extends: Path | None = None

    @property
    def is_windows(self) -> bool:
        return self.stdlib.name == "Lib"


def create_fallback_layout() -> Layout:
    """Return forewarn's own standard library, with no packages."""
    return Layout(
        Path(sys.base_prefix), _OWN_VERSION, _OWN_STDLIB, (), "default, as forewarn's own Python"
    )


def find_on_path(*names: str) -> Iterator[Path]:
    for directory in filter(os.path.isabs, os.get_exec_path()):
        for name in names:
            for path in (Path(directory, name), Path(directory, f"{name}.exe")):
                if os.path.isfile(path):
                    yield path


def read_layout(path: Path, root: Path) -> Layout | None:
    """Read the environment or interpreter at `path`. `root` selects a pyenv shim's version."""
    if os.path.isdir(path):
        prefix = path.parent if path.name in ("bin", "Scripts") else path
        return _read_virtual_environment(prefix) or _read_installation(prefix)
    if not path.name.lower().startswith(("python", "pypy")):
        return None
    if path.parent.name == "shims":
        return _resolve_pyenv_shim(path, root)
    # A venv's interpreter is a link to its base, so look before following it.
    if layout := _read_virtual_environment(path.parent.parent) or _read_virtual_environment(
        path.parent
    ):
        return layout
    real = Path(os.path.realpath(path))
    name = real.name.removesuffix(".exe")
    if name.startswith("python2"):
        return None
    return _read_installation(real.parent.parent, name) or _read_installation(real.parent, name)


def _resolve_pyenv_shim(shim: Path, root: Path) -> Layout | None:
    """Return the layout of the version that pyenv selects for `shim` in `root`."""
    home = shim.parent.parent
    files = [
        *(directory / ".python-version" for directory in (root, *root.parents)),
        home / "version",
    ]
    chosen = os.environ.get("PYENV_VERSION") or next(filter(None, map(read_metadata, files)), "")
    installed = sorted(list_directory(home / "versions"), key=_parse_numbers, reverse=True)
    for requested in chosen.replace(":", " ").split():
        for name in installed:
            prefix = home / "versions" / name
            if f"{name}.".startswith(f"{requested}.") and (
                os.path.lexists(prefix / "bin" / shim.name) or os.path.exists(prefix / "python.exe")
            ):
                return _read_virtual_environment(prefix) or _read_installation(prefix)
    return None


def _read_virtual_environment(prefix: Path) -> Layout | None:
    if not os.path.isfile(prefix / "pyvenv.cfg"):
        return None
    pairs = (line.partition("=") for line in read_metadata(prefix / "pyvenv.cfg").splitlines())
    config = {key.strip().lower(): value.strip() for key, _, value in pairs}
    stated = _parse_numbers(config.get("version_info") or config.get("version", ""))[:3]
    name = f"python{stated[0]}.{stated[1]}" if len(stated) > 1 else ""
    libraries = _list_library_directories(prefix, name) or _list_library_directories(prefix)
    if not stated and libraries:
        name = libraries[0].name
    newest = [library for library in libraries if library.name == libraries[0].name]
    sites = _filter_existing(*(library / "site-packages" for library in newest))
    base = _find_base_layout(prefix, config.get("home", ""), name)
    version = _pad_version(stated or _parse_numbers(name) or _OWN_VERSION)
    if base is None:
        problem = f"the base Python of {prefix} is missing; using forewarn's standard library"
        return Layout(prefix, version, _OWN_STDLIB, sites, problems=(problem,))
    if config.get("include-system-site-packages", "").lower() == "true":
        sites += base.site_directories
    version = version if len(stated) == 3 else base.version
    extends = Path(parent) if (parent := config.get("extends-environment")) else None
    return Layout(prefix, version, base.stdlib, sites, extends=extends)


def _find_base_layout(prefix: Path, home: str, name: str) -> Layout | None:
    homes = [Path(os.path.realpath(prefix / "bin" / "python")).parent]
    if home:
        homes += [prefix / home, Path(os.path.realpath(prefix / home / name)).parent]
    bases = (
        _read_installation(base, name)
        for directory in homes
        for base in (directory.parent, directory)
    )
    return next(filter(None, bases), None)


def _read_installation(prefix: Path, name: str = "") -> Layout | None:
    """Read the system, pyenv, uv or conda installation at `prefix`. `name` selects a version."""
    libraries = _list_library_directories(prefix, name)
    stdlib = next((library for library in libraries if os.path.isfile(library / "os.py")), None)
    if stdlib is None:
        return None
    version = _detect_version(prefix, stdlib)
    sites = _filter_existing(
        *_list_user_sites(stdlib, version),
        # Debian and Fedora keep what pip installs under /usr/local.
        *(prefix / "local" / lib / stdlib.name / "site-packages" for lib in ("lib64", "lib")),
        prefix / "local/lib" / stdlib.name / "dist-packages",
        prefix / "lib/python3/dist-packages",
        stdlib / "dist-packages",
        stdlib / "site-packages",
        prefix / "lib" / stdlib.name / "site-packages",
    )
    return Layout(prefix, version, stdlib, sites)


def _list_library_directories(prefix: Path, name: str = "") -> list[Path]:
    """Return the directories of `prefix` such as lib/python3.12, the newest first."""
    requested = _parse_numbers(name) if re.fullmatch(_VERSIONED_NAME, name) else None
    found = [
        prefix / lib / entry
        for lib in ("lib", "lib64")
        for entry in list_directory(prefix / lib)
        if entry.startswith("py")
        and re.fullmatch(_VERSIONED_NAME, entry)
        and requested in (None, _parse_numbers(entry))
    ]
    found.sort(key=lambda directory: _parse_numbers(directory.name), reverse=True)
    return found or list(
        _filter_existing(prefix / "Lib") if "Lib" in list_directory(prefix) else ()
    )


def _detect_version(prefix: Path, stdlib: Path) -> Version:
    if stdlib == _OWN_STDLIB:
        return _OWN_VERSION
    for header in (prefix / "include" / stdlib.name, prefix / "include"):
        text = read_metadata(header / "patchlevel.h")
        if stated := re.search(r'#define PY_VERSION\s+"(\d+\.\d+\.\d+)', text):
            return _pad_version(_parse_numbers(stated[1]))
    for name in (*list_directory(prefix / "conda-meta"), *list_directory(prefix)):
        if stated := re.match(r"python-(3\.\d+\.\d+)-|python(3)(\d+)\.dll", name):
            return _pad_version(_parse_numbers(".".join(filter(None, stated.groups()))))
    return _pad_version(_parse_numbers(stdlib.name) or _OWN_VERSION)


def _list_user_sites(stdlib: Path, version: Version) -> list[Path]:
    if os.environ.get("PYTHONNOUSERSITE"):
        return []
    base, (major, minor, _) = os.environ.get("PYTHONUSERBASE"), version
    if stdlib.name == "Lib":
        base = base or os.path.join(os.environ.get("APPDATA", ""), "Python")
        return [Path(base, f"Python{major}{minor}", "site-packages")]
    if "Python.framework" in stdlib.parts:
        base = base or os.path.expanduser(f"~/Library/Python/{major}.{minor}")
        return [Path(base, "lib/python/site-packages")]
    return [Path(base or os.path.expanduser("~/.local"), "lib", stdlib.name, "site-packages")]


def _filter_existing(*directories: Path) -> tuple[Path, ...]:
    """Return the `directories` that exist, deduplicated: lib64 is often a link to lib."""
    distinct: dict[str, Path] = {}
    for directory in filter(os.path.isdir, directories):
        distinct.setdefault(os.path.realpath(directory), directory)
    return tuple(distinct.values())


def _parse_numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", text)))


def _pad_version(numbers: tuple[int, ...]) -> Version:
    major, minor, micro, *_ = (*numbers, 0, 0)
    return major, minor, micro
