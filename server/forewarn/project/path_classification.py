"""Distinguishes the user's source from libraries, environments and tool output, by path."""

from __future__ import annotations

import os
import re
from pathlib import Path

SITE_DIRECTORY_NAMES = frozenset({"site-packages", "dist-packages"})
# Directories that are never part of the Python package that contains them.
NON_PACKAGE_DIRECTORIES = SITE_DIRECTORY_NAMES | {"__pycache__", "node_modules"}
# Directories that file discovery skips.
TOOL_DIRECTORIES = NON_PACKAGE_DIRECTORIES | {
    *(".git", ".hg", ".svn", ".jj", ".tox", ".nox", ".eggs", ".pixi", ".ipynb_checkpoints"),
    "__pypackages__",
}
# Directories that a search for the user's files or crates skips, without reading `.gitignore`.
DEPENDENCY_AND_BUILD_DIRECTORIES = frozenset(
    {"site-packages", "__pycache__", "node_modules", "target", "vendor"}
)

# A directory that contains one of these is a Python environment, whatever its name.
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
# A directory that contains one of these is an environment or a cache.
TOOL_MARKERS = ENVIRONMENT_MARKERS | {"CACHEDIR.TAG"}

# The patterns are compiled on first use, as no command needs all of them.
_SITE_DIRECTORY_SUFFIX = r"(?s)[/\\](site|dist)-packages[/\\].*"
_LIBRARY_PATH = r"""(?x)
    (?:^|/)(?: (?:site|dist)-packages | node_modules | __pypackages__ | [^/]+\.(?:egg|whl|zip)
             | lib(?:64)?/(?:python|pypy)[\d.]+t? | (?i:python[\d.-]*|\w*conda\d?|envs/[^/]+)/Lib
             | \.?cargo/(?:registry|git) | registry/src/[^/]+-[\da-f]{4,} | rustlib/src
             | pkg/mod | [^/]+@v\d[^/]* | vendor )/
    | ^(?: /rustc/ | /rust/deps/ | library/(?:core|std|alloc|test)/ | src/lib(?:core|std|alloc)/
         | node: | internal/.*\.js$ | < )
    # Go's standard library, wherever it is installed. `/go/src/shop` would be a project.
    | /(?:go|golang)[^/]*/(?:[^/]+/){0,2}src/
      (?: runtime | testing | internal | reflect | sync | net | os | io | fmt | time | strings
        | bytes | strconv | sort | slices | maps | math | regexp | log | context | encoding
        | database | crypto | text | html | bufio | container | path | syscall )/
    """


def is_environment(directory: str | Path) -> bool:
    """Return whether `directory` is a virtual environment or a conda environment."""
    return any(os.path.exists(os.path.join(directory, name)) for name in ENVIRONMENT_MARKERS)


def is_library_path(path: str) -> bool:
    """Return whether `path`, with forward slashes, is typical of a library in any language.

    Only the text is examined, so `path` may come from another machine's log.
    """
    return re.search(_LIBRARY_PATH, path) is not None


def strip_site_directory(path: str) -> str:
    """Return the parent of the outermost site directory that contains `path`, or else `path`."""
    return re.sub(_SITE_DIRECTORY_SUFFIX, "", path)
