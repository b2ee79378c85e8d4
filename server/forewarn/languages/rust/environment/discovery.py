"""Locates Cargo packages and the standard library's source on disk."""

from __future__ import annotations

import fnmatch
import os
import re
from collections import deque
from collections.abc import Container, Iterator
from pathlib import Path

from forewarn.base.filesystem import (
    is_directory,
    is_file,
    list_directory,
    path_exists,
    read_metadata,
)
from forewarn.languages.rust.environment.triples import get_interpreter_triple
from forewarn.project.path_classification import (
    DEPENDENCY_AND_BUILD_DIRECTORIES,
    ENVIRONMENT_MARKERS,
)

MAX_DIRECTORIES = 300
TOOLCHAIN_FILES = ("rust-toolchain", "rust-toolchain.toml")
_PYTHON_MARKERS = ENVIRONMENT_MARKERS | {"__init__.py"}


def get_cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def list_config_directories(root: Path) -> list[Path]:
    """Return the directories that Cargo searches for configuration, nearest to `root` first."""
    return [*(directory / ".cargo" for directory in (root, *root.parents)), get_cargo_home()]


def find_package_directories(root: Path, max_depth: int) -> Iterator[Path]:
    """Yield the directories under `root` that have a manifest, by bounded breadth-first search."""
    queue = deque([(str(root), 0)])
    for _ in range(MAX_DIRECTORIES):
        if not queue:
            return
        directory, level = queue.popleft()
        names = list_directory(directory)
        if "Cargo.toml" in names:
            yield Path(directory)
            names = [name for name in names if name != "src"]
        if level < max_depth and len(names) < MAX_DIRECTORIES and _PYTHON_MARKERS.isdisjoint(names):
            subdirectories = (
                name
                for name in names
                if "." not in name and name not in DEPENDENCY_AND_BUILD_DIRECTORIES
            )
            queue.extend((os.path.join(directory, name), level + 1) for name in subdirectories)


def list_sources(directory: str, skipped: Container[str] = ()) -> Iterator[str]:
    """Yield the Rust files under `directory`, outside links and the entries named in `skipped`."""
    paths = [
        os.path.join(directory, name) for name in list_directory(directory) if name not in skipped
    ]
    yield from (path for path in paths if path.endswith(".rs"))
    for path in paths:
        if not path.endswith(".rs") and not os.path.islink(path):
            yield from list_sources(path, skipped)


def match_paths(directory: Path, pattern: str) -> list[Path]:
    """Return the sorted matches of the glob `pattern` in `directory`, and record the reads."""
    paths = [directory]
    for part in Path(pattern).parts:
        if part == "**":
            for path in paths:
                children = (path / name for name in list_directory(path) if name[0] != ".")
                paths += (
                    child for child in children if is_directory(child) and not child.is_symlink()
                )
        elif any(wildcard in part for wildcard in "*?["):
            paths = [
                path / name
                for path in paths
                for name in fnmatch.filter(list_directory(path), part)
                if name[0] != "." or part[0] == "."
            ]
        else:
            paths = [path / part for path in paths if path_exists(path / part)]
    return sorted(paths)


def find_standard_library(project: Path) -> Path | None:
    """Return the `library` directory of rust-src, or None."""
    configured_path = os.environ.get("RUST_SRC_PATH")
    roots = [Path(configured_path).absolute()] if configured_path else []
    roots += [sysroot / "lib/rustlib/src/rust" for sysroot in _list_sysroots(project)]
    directories = (directory for root in roots for directory in (root, root / "library"))
    return next(
        (directory for directory in directories if is_file(directory / "core/src/lib.rs")), None
    )


def read_standard_version(library: Path) -> str:
    """Return the version that rustup or conda recorded for `library`; the source has none."""
    for directory in library.parents:
        for record in directory.glob("conda-meta/rust-src-*.json"):
            return record.name.split("-")[2]
        channel = read_metadata(directory / "multirust-channel-manifest.toml")
        if match := re.search(r'\[pkg\.rust-src\]\s+version = "([^ "]+)', channel):
            return match[1]
    return ""


def find_host_triple(project: Path) -> str:
    """Return the triple of the toolchain for `project`, or else of this Python's machine."""
    # Only the host's directory has tools in it.
    tools = (
        path for sysroot in _list_sysroots(project) for path in sysroot.glob("lib/rustlib/*/bin")
    )
    return next((path.parent.name for path in tools), None) or get_interpreter_triple()


def list_toolchain_targets(project: Path) -> list[str]:
    """Return the `targets` that the toolchain file for `project` installs."""
    match = re.search(r"^\s*targets\s*=\s*\[(.*?)\]", _read_toolchain_file(project), re.M | re.S)
    return re.findall(r"""["'](.+?)["']""", match[1]) if match else []


def _list_sysroots(project: Path) -> Iterator[Path]:
    import shutil

    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    channel = os.environ.get("RUSTUP_TOOLCHAIN") or _read_pinned_channel(project)
    if not channel:
        default = re.search(r'default_toolchain = "(.+)"', read_metadata(rustup / "settings.toml"))
        channel = default[1] if default else ""
    if channel:
        installed = match_paths(rustup, "toolchains/*")
        yield from (toolchain for toolchain in installed if toolchain.name.startswith(channel))
    if compiler := shutil.which("rustc"):
        yield Path(compiler).resolve().parent.parent


def _read_pinned_channel(project: Path) -> str:
    text = _read_toolchain_file(project)
    match = re.search(r"""channel\s*=\s*["'](.+?)["']""", text)
    return match[1] if match else text.strip()


def _read_toolchain_file(project: Path) -> str:
    paths = (
        directory / name for directory in (project, *project.parents) for name in TOOLCHAIN_FILES
    )
    return next(filter(None, map(read_metadata, paths)), "")
